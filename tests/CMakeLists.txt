set(CMAKE_AUTOMOC ON)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
warpfit_library(test_support SOURCES ${sources} PUBLIC warpfit_benchmark warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs warpfit_qt_options Qt6::Test PRIVATE Boost::headers HDF5::HDF5 TIFF::TIFF)
set(common_headers <QtTest/QTest> <QTemporaryDir> <nlohmann/json.hpp> <random> <stop_token>)
target_precompile_headers(warpfit_test_support PRIVATE ${common_headers})

# warpfit_add_tests(<prefix> <name> <folder> <label> [<VARIABLE=value>...]) makes a CTest test of each of the folder's
# *_test.cpp, which warpfit-test-<name> runs.
function(warpfit_add_tests prefix name folder label)
    file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    foreach(test IN LISTS tests)
        cmake_path(GET test STEM stem)
        add_test(NAME ${prefix}/${stem} COMMAND warpfit-test-${name} ${stem})
        # Both limits are only for a hang. Qt Test's own five minutes are too few on a busy machine.
        set_tests_properties(${prefix}/${stem} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${label}" TIMEOUT 1000
            ENVIRONMENT "QTEST_FUNCTION_TIMEOUT=900000;${ARGN}")
    endforeach()
endfunction()

# warpfit_tests(<name> <folder> [LABEL <label>] [SOURCES ...] [LIBRARIES ...]) makes the program
# warpfit-test-<name> of the folder's *_test.cpp, and a CTest test of each.
function(warpfit_tests name folder)
    cmake_parse_arguments(arg "" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
    file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(warpfit-test-${name} ${tests} ${arg_SOURCES})
    target_link_libraries(warpfit-test-${name} PRIVATE warpfit_test_support ${arg_LIBRARIES})
    target_compile_options(warpfit-test-${name} PRIVATE -O1)
    warpfit_add_tests(${name} ${name} ${folder} "${arg_LABEL}")
endfunction()

warpfit_tests(core core SOURCES main.cpp core/analyses/localize/exact_spot.cpp core/analyses/power/exact_posterior.cpp LIBRARIES Eigen3::Eigen HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB)
add_test(NAME core-sse2/released_test COMMAND ${CMAKE_COMMAND} -E env WARPFIT_SIMD=sse2 $<TARGET_FILE:warpfit-test-core> released_test)
warpfit_tests(cli app SOURCES main.cpp app/programs.cpp LIBRARIES HDF5::HDF5)
add_dependencies(warpfit-test-cli warpfit-cli)
set_target_properties(warpfit_test_support warpfit-test-core warpfit-test-cli PROPERTIES UNITY_BUILD ${WARPFIT_UNITY} UNITY_BUILD_BATCH_SIZE 10)
# The longest start first.
set_tests_properties(core/posterior_test core/power_tasks_test cli/cluster_test cli/damaged_files_test PROPERTIES COST 1)
if(TARGET warpfit-mpi)
    add_dependencies(warpfit-test-cli warpfit-mpi)
endif()

if(WARPFIT_DESKTOP)
    warpfit_tests(ui ui SOURCES ui/main.cpp ui/window_benchmark.cpp ui/window_driver.cpp LIBRARIES warpfit_pages warpfit_workbench)
    target_precompile_headers(warpfit-test-ui PRIVATE ${common_headers} <QtWidgets>)
    set_target_properties(warpfit-test-ui PROPERTIES UNITY_BUILD ${WARPFIT_UNITY})
    set_tests_properties(ui/error_recovery_test PROPERTIES COST 1)
    add_dependencies(warpfit-test-ui warpfit warpfit-cli)
endif()

set(plain_tests warpfit-test-core warpfit-test-cli)
if(WARPFIT_HAS_CUDA)
    add_subdirectory(gpu/ptx)
    add_dependencies(warpfit-test-cli warpfit-gpu-ptx)
    if(WARPFIT_DESKTOP)
        add_dependencies(warpfit-test-ui warpfit-gpu-ptx)
    endif()

    # These run on a card, where there is one, and again on the interpreter.
    list(APPEND plain_tests warpfit-test-gpu)
    warpfit_tests(gpu gpu/kernels LABEL gpu SOURCES main.cpp gpu/kernels/gpu_test_base.cpp LIBRARIES warpfit_workbench)
    warpfit_add_tests(gpu-ptx gpu gpu/kernels gpu WARPFIT_GPU_MODULE=$<TARGET_FILE:warpfit-gpu-ptx>)
    add_dependencies(warpfit-test-gpu warpfit-gpu warpfit-gpu-ptx)
    set_target_properties(warpfit-test-gpu PROPERTIES UNITY_BUILD ${WARPFIT_UNITY} UNITY_BUILD_BATCH_SIZE 12)
    set_tests_properties(gpu-ptx/trials_test gpu-ptx/curves_test cli/launch_bound_test PROPERTIES COST 1)

    # The interpreter's own tests, in each instruction set.
    add_executable(warpfit-test-ptx main.cpp gpu/planted/interpreter_test.cpp gpu/planted/planted_kernels.cu)
    target_link_libraries(warpfit-test-ptx PRIVATE warpfit_test_support warpfit_ptx)
    foreach(set sse2 avx2 avx512)
        warpfit_add_tests(ptx-${set} ptx gpu/planted gpu WARPFIT_SIMD=${set} WARPFIT_PTX_CARDS=2)
    endforeach()
endif()
warpfit_share_headers(HEADERS ${common_headers} TARGETS ${plain_tests})

add_library(warpfit_fuzz_parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(warpfit_fuzz_parsers PUBLIC warpfit_test_support HDF5::HDF5)
if(WARPFIT_FUZZ)
    foreach(library base curves formula io job localize solvers tables xpcs)
        target_compile_options(warpfit_${library} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    # These two share their precompiled headers with plain targets.
    set_target_properties(warpfit_localize warpfit_xpcs PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
    add_executable(warpfit-fuzz)
    target_link_libraries(warpfit-fuzz PRIVATE warpfit_fuzz_parsers -fsanitize=fuzzer)
endif()

get_property(simd_objects GLOBAL PROPERTY WARPFIT_SIMD_OBJECTS)
add_test(NAME simd_objects_share_no_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_simd_objects ${simd_objects} COMMAND_EXPAND_LISTS)
add_test(NAME only_settings_read_keys COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_key_readers)
add_test(NAME settings_page_is_current
         COMMAND sh -c "\"$0\" settings | diff -u \"$1\" -" $<TARGET_FILE:warpfit-cli> ${PROJECT_SOURCE_DIR}/docs/settings.md)
