#pragma once

#include "core/analyses/localize/input/camera.h"
#include "core/engine/stage.h"

#include <span>

namespace warpfit::localize {

/// Consecutive frames whose static background is equally strong.
struct SteadyRun {
    IndexRange frames;
    float strength = 1; ///< against the one that was measured
};

/// Follows the structure of `light` through these frames, as it bleaches or the laser changes.
[[nodiscard]] std::vector<SteadyRun> steadyRunsOf(const ImageBatch& frames, const Camera& camera,
                                                  std::span<const float> light, std::span<const float> hot);

} // namespace warpfit::localize
