#pragma once

// Quantile functions (inverse distribution functions) in double precision, computed by Boost.Math.

namespace warpfit {

[[nodiscard]] double normalQuantile(double probability);
/// The quantile of Student's t, which is the normal quantile for infinite degrees of freedom.
[[nodiscard]] double studentQuantile(double probability, double degrees);

} // namespace warpfit
