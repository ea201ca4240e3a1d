#pragma once

// Writers of microscopy data often keep an axis for the channel or the slice even where there is only one.

#include <cstddef>
#include <vector>

namespace warpfit {

/// The axes of length 1 that a shape must lose to be (image, row, column), from the last to the first.
template <class Length>
[[nodiscard]] std::vector<std::size_t> spareAxesOf(const std::vector<Length>& shape)
{
    std::vector<std::size_t> axes;
    for (std::size_t i = shape.size(); i-- > 0 && shape.size() - axes.size() > 3;) {
        if (shape[i] == 1)
            axes.push_back(i);
    }
    return axes;
}

/// The shape without those axes.
template <class Length>
[[nodiscard]] std::vector<Length> stackShape(std::vector<Length> shape)
{
    for (const std::size_t axis : spareAxesOf(shape))
        shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    return shape;
}

} // namespace warpfit
