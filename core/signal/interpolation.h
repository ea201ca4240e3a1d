#pragma once

#include "core/signal/settings/steps.h"

namespace warpfit::dsp {

/// Writes a curve of 2 points or more, whose x is monotonic, at the step's x. Returns how many of those lie outside it.
std::int64_t interpolate(const Signals& series, const Signal& curve, const Interpolate& step, SignalWriter& writer,
                         const std::stop_token& stop);

} // namespace warpfit::dsp
