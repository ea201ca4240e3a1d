set(CMAKE_AUTOMOC ON)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
warpfit_library(test_support SOURCES ${sources} PUBLIC warpfit_benchmark warpfit_curve_fit warpfit_localize warpfit_power warpfit_transform warpfit_xpcs warpfit_qt_options Qt6::Test PRIVATE Boost::headers)
set(common_headers <QtTest/QTest> <QTemporaryDir> <nlohmann/json.hpp> <random> <stop_token>)
target_precompile_headers(warpfit_test_support PRIVATE ${common_headers})

# warpfit_tests(<name> <folder> [LABEL <label>] [SOURCES ...] [LIBRARIES ...]) makes the program
# warpfit-test-<name> of the folder's *_test.cpp, and a CTest test of each.
function(warpfit_tests name folder)
    cmake_parse_arguments(arg "" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
    file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(warpfit-test-${name} ${tests} ${arg_SOURCES})
    target_link_libraries(warpfit-test-${name} PRIVATE warpfit_test_support ${arg_LIBRARIES})
    target_compile_options(warpfit-test-${name} PRIVATE -O1)
    foreach(test IN LISTS tests)
        cmake_path(GET test STEM stem)
        add_test(NAME ${name}/${stem} COMMAND warpfit-test-${name} ${stem})
        # Both limits are only for a hang. Qt Test's own five minutes are too few on a busy machine.
        set_tests_properties(${name}/${stem} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${arg_LABEL}" TIMEOUT 1000
            ENVIRONMENT QTEST_FUNCTION_TIMEOUT=900000)
    endforeach()
endfunction()

warpfit_tests(core core SOURCES main.cpp core/analyses/exact_spot.cpp core/analyses/exact_posterior.cpp LIBRARIES HDF5::HDF5 TIFF::TIFF)
warpfit_tests(cli app SOURCES main.cpp app/programs.cpp)
add_dependencies(warpfit-test-cli warpfit-cli)
set_target_properties(warpfit_test_support warpfit-test-core warpfit-test-cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
# The longest start first.
set_tests_properties(core/posterior_test core/power_tasks_test cli/cluster_test PROPERTIES COST 1)
if(TARGET warpfit-mpi)
    add_dependencies(warpfit-test-cli warpfit-mpi)
endif()

if(WARPFIT_DESKTOP)
    warpfit_tests(ui ui SOURCES ui/main.cpp ui/window_benchmark.cpp ui/window_driver.cpp LIBRARIES warpfit_pages)
    target_precompile_headers(warpfit-test-ui PRIVATE ${common_headers} <QtWidgets>)
    set_target_properties(warpfit-test-ui PROPERTIES UNITY_BUILD ON)
    set_tests_properties(ui/mishaps_test PROPERTIES COST 1)
    add_dependencies(warpfit-test-ui warpfit warpfit-cli)
endif()

set(plain_tests warpfit-test-core warpfit-test-cli)
if(WARPFIT_HAS_CUDA)
    list(APPEND plain_tests warpfit-test-gpu warpfit-test-gpu-on-host)
    warpfit_tests(gpu gpu LABEL gpu SOURCES main.cpp LIBRARIES warpfit_gpu)

    # The same tests with gpu/ compiled as C++ over a stand-in for the CUDA runtime. They check its bookkeeping on
    # machines with no card, and say nothing of how it runs on one.
    set_source_files_properties(${WARPFIT_GPU_SOURCES} PROPERTIES LANGUAGE CXX SKIP_PRECOMPILE_HEADERS ON SKIP_AUTOMOC ON)
    warpfit_tests(gpu-on-host gpu SOURCES main.cpp gpu/host/cuda_stand_in.cpp ${WARPFIT_GPU_SOURCES} LIBRARIES ${CMAKE_DL_LIBS})
    target_include_directories(warpfit-test-gpu-on-host BEFORE PRIVATE gpu/host)
    target_include_directories(warpfit-test-gpu-on-host SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(warpfit-test-gpu-on-host PRIVATE WARPFIT_CUDA_ARCHITECTURES="90-real")
    set_tests_properties(gpu-on-host/cuda_test PROPERTIES COST 1)
endif()
warpfit_share_headers(HEADERS ${common_headers} TARGETS ${plain_tests})

add_library(warpfit_fuzz_parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(warpfit_fuzz_parsers PUBLIC warpfit_test_support HDF5::HDF5)
if(WARPFIT_FUZZ)
    foreach(library base curves formula io job solvers tables xpcs)
        target_compile_options(warpfit_${library} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    set_target_properties(warpfit_xpcs PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # it shares them with plain targets
    add_executable(warpfit-fuzz)
    target_link_libraries(warpfit-fuzz PRIVATE warpfit_fuzz_parsers -fsanitize=fuzzer)
endif()

get_property(simd_objects GLOBAL PROPERTY WARPFIT_SIMD_OBJECTS)
add_test(NAME simd_objects_share_no_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_simd_objects ${simd_objects} COMMAND_EXPAND_LISTS)
add_test(NAME settings_page_is_current
         COMMAND sh -c "\"$0\" settings | diff -u \"$1\" -" $<TARGET_FILE:warpfit-cli> ${PROJECT_SOURCE_DIR}/docs/settings.md)
