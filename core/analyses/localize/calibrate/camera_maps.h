#pragma once

#include "core/job/analysis.h"

namespace warpfit::localize {

/// The names of the files that `task: calibrate_camera` writes.
[[nodiscard]] std::vector<std::string> cameraMapFiles(const Settings& settings);

/// Each pixel's offset and variance from dark frames, and its gain from how the variance grows with light (Huang et
/// al. 2013). The result has them as the arrays `offset_adu`, `variance_adu2` and `adu_per_electron`.
[[nodiscard]] AnalysisOutput calibrateCamera(const Settings& settings, Dispatcher& dispatcher);

[[nodiscard]] Facts cameraHeadline(const Json& summary);

} // namespace warpfit::localize
