#pragma once

#include "core/io/images/image_file.h"

namespace warpfit {

/// Bare frames, described by the .yaml file of the same name.
[[nodiscard]] std::unique_ptr<ImageFile> openPicassoRaw(const std::filesystem::path& path);

} // namespace warpfit
