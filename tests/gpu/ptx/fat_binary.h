#pragma once

#include <string>

namespace warpfit::ptx {

/// The PTX in the fat binary that one of nvcc's objects registers with the runtime. Throws Fault if it has none.
[[nodiscard]] std::string ptxOf(const void* wrapper);

} // namespace warpfit::ptx
