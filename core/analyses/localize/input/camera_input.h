#pragma once

#include "core/analyses/localize/input/camera.h"
#include "core/analyses/localize/settings/spot_spec.h"
#include "core/io/images/samples.h"
#include "core/io/results/result.h"

namespace warpfit::localize {

/// The job's camera, for pixels of type `stored`. Reads its maps, and adds them to `inputs`.
[[nodiscard]] Camera loadCamera(const CameraSpec& spec, SampleType stored, std::vector<InputRecord>& inputs);

} // namespace warpfit::localize
