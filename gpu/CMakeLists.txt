set(sources cuda_engine.cpp cuda_runtime.cpp cuda_slot.cpp cufft.cpp nvml.cpp curve_fit.cu learning.cu localize.cu power.cu probe.cu signal.cu xpcs.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(WARPFIT_GPU_SOURCES ${sources} PARENT_SCOPE)

# The runtime is linked statically and NVML is loaded by name, so the programs start where there is no driver.
warpfit_library(gpu SOURCES ${sources} PUBLIC warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
set_source_files_properties(cuda_runtime.cpp PROPERTIES COMPILE_DEFINITIONS WARPFIT_CUDA_ARCHITECTURES="${architectures}")
