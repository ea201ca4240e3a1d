#pragma once

#include "core/io/arrays/dataset_list.h"
#include "core/io/images/image_file.h"

namespace warpfit {

/// The named dataset, or the file's only 3-D one, with the placements in its siblings `x_corner`, `y_corner` and
/// `frame`.
[[nodiscard]] std::unique_ptr<ImageFile> openHdf5Images(const std::filesystem::path& path, const std::string& dataset);

/// Writes regions as `/rois`, with their placements.
void writeHdf5Regions(const std::filesystem::path& path, const ImageShape& shape, std::span<const std::byte> samples,
                      std::span<const Placement> placements);

} // namespace warpfit
