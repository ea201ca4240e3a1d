warpfit_library(workbench SOURCES workbench.cpp PUBLIC warpfit_benchmark PRIVATE warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs)
if(WARPFIT_HAS_CUDA)
    target_link_libraries(warpfit_workbench PRIVATE warpfit_gpu)
    target_compile_definitions(warpfit_workbench PRIVATE WARPFIT_HAS_CUDA)
endif()

add_executable(warpfit-cli cli_main.cpp commands.cpp console.cpp)
target_link_libraries(warpfit-cli PRIVATE warpfit_workbench CLI11::CLI11)

if(WARPFIT_DESKTOP)
    add_executable(warpfit desktop_main.cpp)
    target_link_libraries(warpfit PRIVATE warpfit_workbench warpfit_pages)
endif()
