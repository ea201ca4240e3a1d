#pragma once

namespace warpfit {

[[nodiscard]] double normalQuantile(double probability);
/// Student's t; the normal for infinite degrees of freedom.
[[nodiscard]] double studentQuantile(double probability, double degrees);

} // namespace warpfit
