#pragma once

// What a TIFF file's metadata say of its pages, whichever program wrote them.

#include "core/io/images/image_file.h"

namespace warpfit {

class OmeCompanions;
class TiffStructure;
struct TiffDirectory;

constexpr double largestPixelByResolutionNm = 5000;
/// A resolution is the pixel size's reciprocal, which writers keep to about six digits.
constexpr int resolutionDigits = 5;

struct TiffDescription {
    std::string format = "TIFF";
    std::int64_t images = 1;           ///< that it promises
    std::optional<PlaneLayout> layout; ///< nothing if each page is a frame
    CameraMetadata camera;
    bool isOffsetSigned = false; ///< 32768 was added to signed samples, as ImageJ does
    std::vector<std::string> warnings;
};

/// The complete pages of a file.
struct TiffPages {
    ImageShape shape;
    std::vector<std::uint64_t> directories; ///< their offsets
    std::vector<std::int64_t> thumbnails;   ///< the numbers of the directories that are no pages, rising
};

/// A description on the first page, with the tags that it depends on.
struct DescribedPage {
    std::filesystem::path file;
    std::string text;
    std::array<double, 2> pixelsPerUnit{}; ///< NaN if not given
    bool isPerCentimetre = false;
    bool hasLabels = false; ///< ImageJ's, for its planes
};

/// Reads ImageJ's text, OME's XML, or the JSON of Python's tifffile. Throws InputError.
[[nodiscard]] TiffDescription describeText(const DescribedPage& page, const TiffPages& pages,
                                           OmeCompanions& companions);

/// Reads all the file's metadata. Micro-Manager's and MetaMorph's own count before the descriptions, and those before
/// the resolution. Throws InputError.
[[nodiscard]] TiffDescription describeTiff(TiffStructure& tiff, const TiffDirectory& first, const TiffPages& pages,
                                           OmeCompanions& companions);

} // namespace warpfit
