#pragma once

#include "core/curves/settings/curve_spec.h"
#include "core/signal/settings/steps.h"

namespace warpfit::transform {

struct TransformSpec {
    curves::CurveSpec curves;
    std::vector<dsp::Step> steps;
    std::int64_t draws = 0; ///< the number of noisy copies from which y_sd is estimated; 0 for none
    dsp::Chunking chunking;
};

/// Reads and checks a transform job's settings. Throws InputError.
[[nodiscard]] TransformSpec transformSpecOf(const Settings& settings);

} // namespace warpfit::transform
