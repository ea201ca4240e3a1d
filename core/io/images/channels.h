#pragma once

#include "core/io/images/image_file.h"

namespace warpfit {

/// The files of one acquisition, each with only its images of `channel`. Throws InputError if they lack it, or if
/// none is chosen and they have several.
[[nodiscard]] std::vector<std::unique_ptr<ImageFile>> oneChannelOf(std::vector<std::unique_ptr<ImageFile>> files,
                                                                   std::optional<int> channel);

} // namespace warpfit
