#pragma once

// Sample quantiles. Quantile q of n values lies at position q·(n − 1) in their sorted order, counted from 0, and is
// interpolated linearly between the two neighbours. This is the default definition in R and NumPy.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace warpfit {

/// The quantile of the values that are not NaN, interpolated between neighbours; NaN if there are none.
template <class T>
[[nodiscard]] double quantile(std::vector<T> values, double share)
{
    std::erase_if(values, [](T value) { return std::isnan(value); });
    if (values.empty())
        return std::numeric_limits<double>::quiet_NaN();
    const double position = share * static_cast<double>(values.size() - 1);
    const auto lower = values.begin() + static_cast<std::ptrdiff_t>(position);
    std::nth_element(values.begin(), lower, values.end());
    const double beyond = position - std::floor(position);
    return beyond == 0 ? *lower : std::lerp(double{*lower}, double{*std::min_element(lower + 1, values.end())}, beyond);
}

template <class T>
[[nodiscard]] double median(std::vector<T> values)
{
    return quantile(std::move(values), 0.5);
}

/// `count` / `size`, rounded up.
template <class T>
[[nodiscard]] constexpr T divideUp(T count, std::type_identity_t<T> size)
{
    return (count + size - 1) / size;
}

} // namespace warpfit
