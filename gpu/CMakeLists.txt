file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
add_library(warpfit_gpu_objects OBJECT ${sources})
target_link_libraries(warpfit_gpu_objects PUBLIC warpfit_engine ${CMAKE_DL_LIBS} PRIVATE CUDA::toolkit)
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_source_files_properties(cuda_runtime.cpp PROPERTIES COMPILE_DEFINITIONS WARPFIT_CUDA_ARCHITECTURES="${architectures}")
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS WARPFIT_VERSION="${PROJECT_VERSION}")

# warpfit_gpu_module(<name> <runtime>) links the device code against a CUDA runtime, as lib/warpfit/<name>.so.
function(warpfit_gpu_module name runtime)
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.map)
    add_library(warpfit-${name} MODULE)
    target_link_libraries(warpfit-${name} PRIVATE warpfit_gpu_objects ${runtime})
    target_link_options(warpfit-${name} PRIVATE LINKER:--no-undefined,--version-script=${exports})
    set_target_properties(warpfit-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" LINKER_LANGUAGE CXX
        LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpfit)
endfunction()

# The runtime is linked statically and NVML is loaded by name, so the module loads where there is no driver.
warpfit_gpu_module(gpu CUDA::cudart_static)
