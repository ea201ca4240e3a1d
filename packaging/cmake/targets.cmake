# What every target of ours is compiled with.
add_library(warpfit_options INTERFACE)
target_include_directories(warpfit_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_options(warpfit_options INTERFACE
    # Contraction would let the same source round differently from one call site to the next.
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>" # GCC 12 sees overlaps in std::string that are not there
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo>")
target_compile_definitions(warpfit_options INTERFACE H5_USE_110_API) # which later versions of HDF5 keep on request
if(NOT WARPFIT_ALL_SIMD)
    target_compile_definitions(warpfit_options INTERFACE WARPFIT_BASELINE_ONLY)
endif()
if(WARPFIT_WERROR)
    target_compile_options(warpfit_options INTERFACE
        "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

# warpfit_library(<name> SOURCES ... [PUBLIC <library>...] [PRIVATE <library>...]) makes warpfit_<name>.
function(warpfit_library name)
    cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
    add_library(warpfit_${name} STATIC ${arg_SOURCES})
    target_link_libraries(warpfit_${name} PUBLIC warpfit_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# warpfit_share_headers(HEADERS ... TARGETS ...) precompiles the headers once for targets that have the same flags.
function(warpfit_share_headers)
    cmake_parse_arguments(arg "" "" "HEADERS;TARGETS" ${ARGN})
    list(POP_FRONT arg_TARGETS first)
    target_precompile_headers(${first} PRIVATE ${arg_HEADERS})
    foreach(target IN LISTS arg_TARGETS)
        target_precompile_headers(${target} REUSE_FROM ${first})
    endforeach()
endfunction()

# Adds the other arguments, which are sources, to <target> once for each instruction set; see core/engine/simd.h.
function(warpfit_simd_source target)
    set(baseline_flags "")
    set(sets baseline)
    if(WARPFIT_ALL_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        set(avx2_flags -mavx2 -mfma)
        set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
        list(APPEND sets avx2 avx512)
    endif()
    foreach(set IN LISTS sets)
        add_library(${target}_${set} OBJECT ${ARGN})
        target_link_libraries(${target}_${set} PRIVATE warpfit_options xsimd Eigen3::Eigen)
        target_compile_definitions(${target}_${set} PRIVATE WARPFIT_SIMD_SET=${set})
        # Always optimised: an inline function left out of line could be shared with another set's object.
        # GCC 12 sees uninitialised values in its own AVX-512 headers.
        target_compile_options(${target}_${set} PRIVATE -O3 -fno-sanitize=all ${${set}_flags}
            "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${set}>)
        set_property(GLOBAL APPEND PROPERTY WARPFIT_SIMD_OBJECTS $<TARGET_OBJECTS:${target}_${set}>)
    endforeach()
endfunction()

# The Qt features that our code does without. `emit` breaks oneTBB's headers.
add_library(warpfit_qt_options INTERFACE)
target_compile_definitions(warpfit_qt_options INTERFACE
    QT_NO_EMIT QT_NO_NARROWING_CONVERSIONS_IN_CONNECT QT_DISABLE_DEPRECATED_BEFORE=0x060000)
