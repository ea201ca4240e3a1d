# Enables CUDA where nvcc is found, and sets WARPFIT_HAS_CUDA.
set(WARPFIT_HAS_CUDA OFF)

# The compute capabilities of this machine's cards, as 86;90.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE local_cards ERROR_QUIET)
string(REGEX MATCHALL "[0-9]+\\.[0-9]" local_cards "${local_cards}")
string(REPLACE "." "" local_cards "${local_cards}")
list(REMOVE_DUPLICATES local_cards)

if(WARPFIT_CUDA)
    find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

set(nvcc_version 0)
if(WARPFIT_CUDA AND CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" nvcc_banner "${nvcc_banner}")
    set(nvcc_version ${CMAKE_MATCH_1})
endif()

if(nvcc_version VERSION_LESS 12)
    if(NOT WARPFIT_CUDA)
        message(STATUS "Warpfit: CUDA is switched off, so this build is CPU-only.")
        return()
    endif()
    unset(CMAKE_CUDA_COMPILER CACHE) # look again next time
    message(NOTICE "Warpfit: no nvcc of CUDA 12 or newer was found, so this build is CPU-only.")
    file(GLOB pci_devices /sys/bus/pci/devices/*)
    foreach(device IN LISTS pci_devices)
        file(STRINGS ${device}/vendor vendor)
        file(STRINGS ${device}/class class)
        if(vendor STREQUAL "0x10de" AND class MATCHES "^0x03")
            list(APPEND local_cards unknown)
        endif()
    endforeach()
    if(local_cards)
        message(NOTICE "This machine has an NVIDIA card. To get a compiler and build for it:\n"
            "  micromamba create -y -p ~/cuda -c conda-forge cuda-nvcc-impl=12.9 cuda-cudart-static=12.9\n"
            "  CUDA_HOME=~/cuda packaging/bootstrap build\n"
            "conda and mamba take the same words. See docs/gpu.md.")
    endif()
    return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_cards)
    set(architectures "")
    foreach(card IN LISTS local_cards)
        if(known_cards MATCHES "sm_${card}\n")
            list(APPEND architectures ${card}-real)
        endif()
    endforeach()
    if(NOT architectures)
        set(architectures 90-real)
    endif()
    set(ptx 75-virtual)
    if(WARPFIT_ALL_GPUS) # a card runs the code of its generation's first
        string(REGEX MATCHALL "sm_(75|[89]0|1[0-9]0)" architectures "${known_cards}")
        list(TRANSFORM architectures REPLACE "sm_(.*)" "\\1-real")
        list(SORT architectures COMPARE NATURAL)
        list(GET architectures -1 ptx)
        string(REPLACE real virtual ptx ${ptx})
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} ${ptx} CACHE STRING "GPU architectures to build for")
endif()
enable_language(CUDA)
# CMake 3.25.1 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # gpu/ links it, so that tests can put the interpreter in its place
find_package(CUDAToolkit REQUIRED)
set(WARPFIT_HAS_CUDA ON)
message(STATUS "Warpfit: CUDA ${nvcc_version}, for ${CMAKE_CUDA_ARCHITECTURES}")
