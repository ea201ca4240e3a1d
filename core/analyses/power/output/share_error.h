#pragma once

#include <cmath>

namespace warpfit::power {

/// The standard error of a share of simulated trials.
[[nodiscard]] inline double shareError(double share, double trials)
{
    return std::sqrt(share * (1 - share) / trials);
}

} // namespace warpfit::power
