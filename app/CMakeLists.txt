warpfit_library(workbench SOURCES gpu_module.cpp workbench.cpp PUBLIC warpfit_benchmark PRIVATE warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs)
if(WARPFIT_HAS_CUDA)
    target_compile_definitions(warpfit_workbench PRIVATE WARPFIT_HAS_CUDA)
endif()

warpfit_library(command_line SOURCES command_line.cpp commands.cpp console.cpp PUBLIC warpfit_workbench PRIVATE CLI11::CLI11)
add_executable(warpfit-cli cli_main.cpp)
target_link_libraries(warpfit-cli PRIVATE warpfit_command_line)

if(MPI_CXX_FOUND)
    add_executable(warpfit-mpi mpi_main.cpp mpi_peers.cpp)
    target_link_libraries(warpfit-mpi PRIVATE warpfit_command_line MPI::MPI_CXX)
endif()

if(WARPFIT_DESKTOP)
    add_executable(warpfit desktop_main.cpp)
    target_link_libraries(warpfit PRIVATE warpfit_workbench warpfit_pages)
endif()

foreach(program warpfit warpfit-cli warpfit-mpi)
    if(TARGET ${program} AND WARPFIT_HAS_CUDA)
        add_dependencies(${program} warpfit-gpu)
    endif()
endforeach()
