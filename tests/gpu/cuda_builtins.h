#pragma once

// What nvcc declares for every .cu file, so that clang-tidy can read those as C++. Nothing is built with it.

#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>

#define WARPFIT_LINT_AS_CUDA
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __shared__
#define __shared__ static

// NOLINTBEGIN(readability-identifier-naming)
long long clock64();
void __syncthreads();
void __syncwarp();
unsigned __ballot_sync(unsigned mask, int predicate);
int __popc(unsigned bits);
unsigned __sad(int a, int b, unsigned sum);
template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32);
template <class T>
T __shfl_up_sync(unsigned mask, T value, int distance, int width = 32);
template <class T>
T __shfl_down_sync(unsigned mask, T value, int distance, int width = 32);
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = 32);
template <class T>
T atomicAdd(T* total, T value);
template <class T>
T atomicMax(T* greatest, T value);
// NOLINTEND(readability-identifier-naming)
