# Compiles through ccache where it is installed. Its hashes depend on the checkout's path only for unity files and tests.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
    # Otherwise each miss preprocesses all that the precompiled header holds.
    list(INSERT CMAKE_CXX_COMPILER_LAUNCHER 3 CCACHE_DEPEND=1)
endif()
