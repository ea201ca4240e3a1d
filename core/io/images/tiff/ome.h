#pragma once

// Which planes of an OME data set are in which pages of which files.

#include "core/io/images/tiff/ome_xml.h"
#include "core/io/images/tiff/tiff_description.h"

namespace warpfit {

/// Keeps the XML that `BinaryOnly` files refer to, so that a set of many files parses it once.
class OmeCompanions {
public:
    /// Null if the file is missing, or has no sound XML. Throws InputError.
    [[nodiscard]] std::shared_ptr<const OmeXml> xmlIn(const std::filesystem::path& path);

private:
    std::filesystem::path m_path;
    std::shared_ptr<const OmeXml> m_xml;
};

/// Throws InputError.
[[nodiscard]] TiffDescription describeOme(const DescribedPage& page, const TiffPages& pages, OmeCompanions& companions);

struct MoviePart {
    std::filesystem::path path;
    bool isPresent = true; ///< not so if it is missing, or another acquisition's file has its name
};

/// The files that the XML names for the positions in `file`, or for all positions, in the order of their planes. They
/// include `file`, even if it was renamed. There are none if it is no OME file. Throws InputError.
[[nodiscard]] std::vector<MoviePart> omePartsWith(const std::filesystem::path& file, bool ofAllPositions);

} // namespace warpfit
