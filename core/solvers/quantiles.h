#pragma once

// Quantile functions (inverse distribution functions) and upper tail probabilities in double precision, computed by
// Boost.Math.

namespace warpfit {

[[nodiscard]] double normalQuantile(double probability);
/// The quantile of Student's t, which is the normal quantile for infinite degrees of freedom.
[[nodiscard]] double studentQuantile(double probability, double degrees);

/// The probability of a larger value. They give NaN for a NaN.
[[nodiscard]] double chiSquaredTail(double value, double degrees);
[[nodiscard]] double fisherTail(double ratio, double upperDegrees, double lowerDegrees);

} // namespace warpfit
