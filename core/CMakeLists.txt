# core/math is headers only. Each target links just those that it stands on.

# warpfit_folder(<name> <folder> ...) is warpfit_library with the sources in and under the folder, but for its *_routines.cpp, which
# are compiled for each instruction set.
function(warpfit_folder name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    set(routines ${sources})
    list(FILTER sources EXCLUDE REGEX "_routines.cpp$")
    list(FILTER routines INCLUDE REGEX "_routines.cpp$")
    warpfit_library(${name} SOURCES ${sources} ${ARGN})
    if(routines)
        warpfit_simd_source(warpfit_${name} ${routines})
    endif()
endfunction()

warpfit_folder(base base PUBLIC Threads::Threads PRIVATE PkgConfig::xxhash ${CMAKE_DL_LIBS})
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS WARPFIT_VERSION="${PROJECT_VERSION}")
warpfit_folder(engine engine PUBLIC warpfit_base PRIVATE TBB::tbb)
warpfit_folder(formula formula PUBLIC warpfit_engine PRIVATE PkgConfig::re2)
warpfit_folder(solvers solvers PUBLIC warpfit_base PRIVATE Boost::headers Eigen3::Eigen)
warpfit_folder(io io PUBLIC warpfit_engine nlohmann_json::nlohmann_json PRIVATE dragonbox::dragonbox HDF5::HDF5 PkgConfig::blosc PkgConfig::cairo
    PkgConfig::lz4 PkgConfig::lzf PkgConfig::magic PkgConfig::re2 PkgConfig::zip PkgConfig::zstd pugixml::pugixml TIFF::TIFF yaml-cpp ZLIB::ZLIB)
warpfit_folder(tables tables PUBLIC warpfit_io PRIVATE HDF5::HDF5 PkgConfig::freexl PkgConfig::re2 PkgConfig::utf8proc pugixml::pugixml
    ${READSTAT_LIBRARY})
warpfit_folder(job job PUBLIC warpfit_tables PRIVATE PkgConfig::re2 yaml-cpp)
warpfit_folder(curves curves PUBLIC warpfit_job warpfit_formula PRIVATE PkgConfig::re2)
warpfit_folder(signal signal PUBLIC warpfit_curves warpfit_solvers PRIVATE Eigen3::Eigen)
warpfit_folder(benchmark benchmark PUBLIC warpfit_job)
warpfit_folder(localize analyses/localize PUBLIC warpfit_job PRIVATE Eigen3::Eigen HDF5::HDF5)
warpfit_folder(curve_fit analyses/curve_fit PUBLIC warpfit_signal PRIVATE Eigen3::Eigen)
# For the sampler. With the sanitizers, GCC 12 crashes on it at that level.
set_source_files_properties(analyses/curve_fit/kernel/cpu_driver.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
warpfit_folder(transform analyses/transform PUBLIC warpfit_signal)
warpfit_folder(power analyses/power PUBLIC warpfit_curves warpfit_solvers PRIVATE Boost::headers Eigen3::Eigen HDF5::HDF5)
warpfit_folder(xpcs analyses/xpcs PUBLIC warpfit_job warpfit_solvers PRIVATE Eigen3::Eigen HDF5::HDF5)

# RE2 asks for -pthread, so those that use it cannot share with the rest.
set(headers <algorithm> <chrono> <cmath> <filesystem> <functional> <mutex> <nlohmann/json.hpp> <sstream> <stop_token> <variant>)
warpfit_share_headers(HEADERS ${headers} TARGETS warpfit_io warpfit_tables warpfit_job warpfit_curves)
warpfit_share_headers(HEADERS ${headers}
    TARGETS warpfit_benchmark warpfit_signal warpfit_localize warpfit_curve_fit warpfit_transform warpfit_power warpfit_xpcs)

# Their sources use the same templates, which a unity build compiles once for several.
foreach(library benchmark curve_fit curves io job localize power signal tables transform xpcs)
    set_target_properties(warpfit_${library} PROPERTIES UNITY_BUILD ${WARPFIT_UNITY} UNITY_BUILD_BATCH_SIZE 14)
endforeach()
