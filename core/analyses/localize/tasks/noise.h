#pragma once

#include "core/analyses/localize/input/camera.h"

namespace warpfit::localize {

/// For each noise tile of a frame: the variance seen over the variance that the camera's numbers predict, or NaN.
/// It is the median of squared second differences, which smooth backgrounds and sparse spots hardly move.
[[nodiscard]] std::vector<float> noiseRatios(const ImageBatch& frames, int frame, const Camera& camera);

} // namespace warpfit::localize
