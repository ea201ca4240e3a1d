#pragma once

#include "core/curves/curve_input.h"
#include "core/signal/signals.h"

namespace warpfit::dsp {

struct SignalInput {
    curves::CurveLabels labels;
    Signals series;
};

/// Scratch files go in `folder`, unless the job wants all in memory.
[[nodiscard]] Storage storageFor(const Performance& performance, const std::filesystem::path& folder);

/// Reads the curves, of which there must be at least one. An array is read a part at a time. Throws InputError or
/// Cancelled.
[[nodiscard]] SignalInput readSignals(const curves::CurveSpec& spec, const Performance& performance,
                                      const Storage& storage, const std::stop_token& stop,
                                      const curves::PixelStack* stack = nullptr);

} // namespace warpfit::dsp
