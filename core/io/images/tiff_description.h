#pragma once

#include "core/io/images/image_file.h"

#include <functional>

namespace warpfit {

/// What the text on a TIFF file's first page says of the file: ImageJ's, OME's XML, or the JSON of Python's tifffile.
struct TiffDescription {
    std::string format = "TIFF";
    std::int64_t images = 1; ///< that it promises
    ChannelLayout channels;
    std::optional<double> pixelNm;
    std::vector<std::string> warnings;
};

struct DescribedPage {
    std::filesystem::path file;
    std::string text;
    ImageShape shape;                      ///< with the number of pages that the file has
    std::array<double, 2> pixelsPerUnit{}; ///< 0 if not given
};

/// `textOf` gives the description in another file, to which OME's may refer. Throws InputError.
[[nodiscard]] TiffDescription describeTiff(const DescribedPage& page,
                                           const std::function<std::string(const std::filesystem::path&)>& textOf);

} // namespace warpfit
