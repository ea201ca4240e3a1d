#include "core/io/charts/palette.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace warpfit {

Colour colourOf(Palette palette, double share)
{
    // Evenly spaced, in the order of Palette. `Even` is viridis. `Rainbow` is bright throughout, for images that show
    // something else by brightness.
    static const std::array<std::vector<std::uint32_t>, 5> allStops{{
        {0x000000, 0xb40a00, 0xf54000, 0xff9c14, 0xfff53c, 0xffffff},
        {0x000000, 0xffffff},
        {0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725},
        {0x2166ac, 0xf7f7f7, 0xb2182b},
        {0x7a5cff, 0x28aaff, 0x20e6b4, 0xa4fc3c, 0xffc428, 0xff4830},
    }};
    const std::vector<std::uint32_t>& stops = allStops.at(static_cast<std::size_t>(palette));
    const double place = std::fmin(std::fmax(share, 0), 1) * static_cast<double>(stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    const auto mixed = [&](unsigned shift) {
        const auto part = [shift](std::uint32_t stop) { return (stop >> shift & 255U) / 255.0; };
        return std::lerp(part(stops[below]), part(stops[below + 1]), place - static_cast<double>(below));
    };
    return {mixed(16), mixed(8), mixed(0)};
}

} // namespace warpfit
