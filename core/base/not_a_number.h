#pragma once

#include <limits>

namespace warpfit {

/// A missing value, such as an empty cell in a column of numbers. Code in float has the standard NAN.
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

} // namespace warpfit
