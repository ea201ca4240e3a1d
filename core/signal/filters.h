#pragma once

#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// The kernel operation that performs this smoothing, with its weights.
[[nodiscard]] PlannedOperation smoothingOperation(const Smoothing& smoothing);

/// The least-squares Chebyshev coefficients, from the sums of Action::Project. The result is empty if the points do not
/// determine them.
[[nodiscard]] Numbers fitChebyshev(int degree, std::span<const double> sums);

/// The asymmetric least squares of Eilers and Boelens (2005), for 3 points or more.
[[nodiscard]] Numbers alsBaseline(const Numbers& y, const Baseline& options, const std::stop_token& stop);

} // namespace warpfit::dsp
