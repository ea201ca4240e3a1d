#pragma once

#include "core/analyses/localize/postprocess/drift_curve.h"

#include <stop_token>
#include <variant>

namespace warpfit::localize {

constexpr std::size_t minBlinksForDrift = 600;

/// Why there is no drift curve.
enum class NoDrift : std::uint8_t { TooFewBlinks, NoSharper };

/// Estimates the sample's drift, up to a constant, from how blinks in different parts of the movie fall on the same
/// structure. `axes` is 2 or 3.
[[nodiscard]] std::variant<DriftCurve, NoDrift> estimateDrift(std::span<const SpotPlace> spots, int axes, int threads,
                                                              const std::stop_token& stop);

} // namespace warpfit::localize
