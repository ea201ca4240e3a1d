#pragma once

#include <cstddef>

namespace warpfit {

/// What `writeCsvNumber` may scribble on. The text itself is at most 24 characters.
constexpr std::size_t csvNumberRoom = 48;

/// Writes the shortest text that reads back as `number`, and returns its end. Whole numbers are written out, as 100000
/// and not 1e+05, and NaN is left empty.
[[nodiscard]] char* writeCsvNumber(char* text, double number);

} // namespace warpfit
