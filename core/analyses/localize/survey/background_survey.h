#pragma once

#include "core/analyses/localize/input/localize_input.h"

#include <stop_token>

namespace warpfit::localize {

/// A first static background, from a low quantile of some frames.
[[nodiscard]] StaticBackground roughBackground(const LocalizeInput& input, int threads, const std::stop_token& stop);

/// A better one than the input has, from frames less their fitted spots.
[[nodiscard]] StaticBackground refinedBackground(const LocalizeInput& input, int threads, const std::stop_token& stop);

} // namespace warpfit::localize
