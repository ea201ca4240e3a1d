#pragma once

#include "core/analyses/localize/input/camera.h"
#include "core/io/images/samples.h"
#include "core/io/results/result.h"
#include "core/job/settings/settings.h"

namespace warpfit::localize {

/// Throws InputError for camera keys that contradict each other.
void checkCamera(const Settings& settings);

/// The job's camera, for pixels of type `stored`. Reads its maps, and adds them to `inputs`.
[[nodiscard]] Camera loadCamera(const Settings& settings, SampleType stored, std::vector<InputRecord>& inputs);

} // namespace warpfit::localize
