#pragma once

#include "core/job/analysis.h"

namespace warpfit::xpcs {

/// The job that a homodyne configuration in `folder` stands for; nothing if it is not one. Throws InputError.
[[nodiscard]] std::optional<Translation> translateHomodyne(const Node& file, const std::filesystem::path& folder);

} // namespace warpfit::xpcs
