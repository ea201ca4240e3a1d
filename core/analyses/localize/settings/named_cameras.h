#pragma once

// The cameras that the user has named. cameras.yaml, beside the preferences, has a job's `camera` section for each.

#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

/// Throws InputError if the file is damaged.
[[nodiscard]] std::vector<Entry> namedCameras();

/// Replaces the camera of this name, or forgets it if there is no `camera`. Throws InputError or OutputError.
void rememberCamera(const std::string& name, const std::optional<Node>& camera);

/// The job's `camera` section with its paths made absolute, and with the gain and offset of `found` where it has none.
[[nodiscard]] Node cameraSectionOf(const Settings& settings, const std::optional<CameraSpec>& found);

} // namespace warpfit::localize
