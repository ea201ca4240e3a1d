#pragma once

#include <string>

namespace warpfit {

/// This release: "0.1.0".
[[nodiscard]] std::string version();

} // namespace warpfit
