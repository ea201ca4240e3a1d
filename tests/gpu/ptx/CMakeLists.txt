# The PTX interpreter, which takes the place of the CUDA runtime in lib/warpfit/gpu-ptx.so.
pkg_check_modules(fat_binary_codecs REQUIRED IMPORTED_TARGET liblz4 libzstd)
set(CMAKE_AUTOMOC OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_routines.cpp$")
warpfit_library(ptx SOURCES ${sources}
    PUBLIC warpfit_engine CUDA::toolkit PRIVATE nlohmann_json::nlohmann_json PkgConfig::fat_binary_codecs)
set_target_properties(warpfit_ptx PROPERTIES UNITY_BUILD ${WARPFIT_UNITY})
target_compile_options(warpfit_ptx PRIVATE $<$<CONFIG:Release>:-O3>)
warpfit_simd_source(warpfit_ptx lane_routines.cpp)
set_source_files_properties(lane_routines.cpp PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

warpfit_gpu_module(gpu-ptx warpfit_ptx)
