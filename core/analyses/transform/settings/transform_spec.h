#pragma once

#include "core/curves/settings/curve_spec.h"
#include "core/signal/settings/steps.h"

namespace warpfit::transform {

struct TransformSpec {
    curves::CurveSpec curves;
    std::vector<dsp::Step> steps;
    std::int64_t draws = 0; ///< of noisy copies, for y_sd; 0 for none
    dsp::Chunking chunking;
};

/// Throws InputError.
[[nodiscard]] TransformSpec transformSpecOf(const Settings& settings);

} // namespace warpfit::transform
