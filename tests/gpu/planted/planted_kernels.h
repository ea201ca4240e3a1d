#pragma once

#include <string_view>

namespace warpfit::test {

/// The ints that each of a kernel's two arguments points to, and the threads of its block.
constexpr int plantedLength = 64;

/// A kernel that takes `(int* in, int* out)`, by its name.
[[nodiscard]] const void* plantedKernel(std::string_view name);

constexpr int functionCount = 14;

/// A kernel that takes `(const double* x, double* out)`, and writes `functionCount` functions of each thread's x.
[[nodiscard]] const void* functionsKernel();
/// The same functions, from the host's library.
void functionsOnHost(double x, double* out);

} // namespace warpfit::test
