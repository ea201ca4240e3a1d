#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace warpfit {

enum class Palette : std::uint8_t { Hot, Grey, Even, Diverging, Rainbow };

/// Red, green and blue, from 0 to 1.
using Colour = std::array<double, 3>;

/// The colour at `share` of the way along a palette.
[[nodiscard]] Colour colourOf(Palette palette, double share);

} // namespace warpfit
