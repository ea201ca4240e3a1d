#pragma once

#include "core/io/images/image_file.h"

namespace warpfit {

struct DatasetInfo {
    std::string path;
    std::vector<std::uint64_t> dimensions;
    std::string type; ///< "uint16", "text"

    /// Whether it is numbers in one or two dimensions.
    [[nodiscard]] bool holdsCurves() const;
    /// "1000 × 11 × 11"
    [[nodiscard]] std::string shapeText() const;
};

/// Every dataset in every group. Throws InputError.
[[nodiscard]] std::vector<DatasetInfo> listDatasets(const std::filesystem::path& path);

/// The named dataset, or the file's only 3-D one, with the placements in its siblings `x_corner`, `y_corner` and
/// `frame`.
[[nodiscard]] std::unique_ptr<ImageFile> openHdf5Images(const std::filesystem::path& path, const std::string& dataset);

/// Writes regions as `/rois`, with their placements.
void writeHdf5Regions(const std::filesystem::path& path, const ImageShape& shape, std::span<const std::byte> samples,
                      std::span<const Placement> placements);

} // namespace warpfit
