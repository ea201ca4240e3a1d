#pragma once

// The parts of OME's XML that place and scale planes.

#include "core/io/images/planes.h"

#include <filesystem>
#include <memory>

namespace warpfit {

/// An `Image`, which is one position.
struct OmeImage {
    std::vector<PlaneLoop> loops;
    CameraMetadata camera;
    std::vector<std::string> channelNames; ///< each with its wavelength; empty if no channel has either
};

/// A `TiffData`: consecutive directories of one file that are consecutive planes of one image.
struct OmeBlock {
    std::int32_t image = 0;
    std::int64_t firstDirectory = 0;
    std::int64_t firstPlane = 0;
    std::optional<std::int64_t> count; ///< nothing for all that are left
};

struct OmeFile {
    std::string name; ///< may be empty
    std::vector<OmeBlock> blocks;
};

struct OmeXml {
    std::string uuid;                        ///< of the file that holds this XML
    std::optional<std::string> metadataFile; ///< where the rest is, if this is `BinaryOnly`
    std::vector<OmeImage> images;
    std::string foldedAxis; ///< the `Type` of an axis that a `Modulo` folds into time or z; empty if there is none
    std::vector<OmeBlock> ownBlocks; ///< those that name no file
    std::vector<OmeFile> files;
    std::map<std::string, std::size_t> fileByName;
    std::map<std::string, std::size_t> fileByUuid;
};

[[nodiscard]] bool isOmeXml(std::string_view text);
/// Null if the XML is broken.
[[nodiscard]] std::shared_ptr<const OmeXml> parseOmeXml(std::string_view text);

/// The XML in a TIFF file's description, or all of a companion file; empty if there is none. Throws InputError.
[[nodiscard]] std::string omeTextIn(const std::filesystem::path& path, std::size_t maxBytes);
/// The UUID that a file gives itself; empty if there is none. Throws InputError.
[[nodiscard]] std::string omeUuidOf(const std::filesystem::path& path);

} // namespace warpfit
