#pragma once

#include "core/analyses/localize/kernel/detection.h"
#include "core/job/settings/settings.h"

namespace warpfit::localize {

// Each of these throws InputError for keys that make no sense together.

[[nodiscard]] double pixelSizeNm(const Settings& settings);
[[nodiscard]] Psf psfOf(const Settings& settings);
[[nodiscard]] FitOptions fitOptionsOf(const Settings& settings, int width, int height);
[[nodiscard]] DetectOptions detectOptionsOf(const Settings& settings);

/// The settings of a job that is given as text and names no files.
[[nodiscard]] Settings localizeSettings(std::string_view yaml);

} // namespace warpfit::localize
