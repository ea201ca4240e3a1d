#pragma once

#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// The operation that smooths so.
[[nodiscard]] PlannedOperation smoothingOperation(const Smoothing& smoothing);

/// The Chebyshev coefficients that fit best, from the sums of Action::Project; none if the points cannot settle them.
[[nodiscard]] Numbers fitChebyshev(int degree, std::span<const double> sums);

/// The asymmetric least squares of Eilers and Boelens (2005), for 3 points or more.
[[nodiscard]] Numbers alsBaseline(const Numbers& y, const Baseline& options, const std::stop_token& stop);

} // namespace warpfit::dsp
