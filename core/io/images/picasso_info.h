#pragma once

#include <filesystem>
#include <optional>

namespace warpfit {

/// What the .yaml file beside a table of Picasso's says of its movie.
struct PicassoInfo {
    std::optional<double> pixelNm;
    std::optional<double> width; ///< in pixels
    std::optional<double> height;
    std::optional<double> frames;
};

/// Each step of Picasso's adds a document to the file, and later ones go before earlier ones. A file that does not
/// exist gives nothing. Throws InputError.
[[nodiscard]] PicassoInfo readPicassoInfo(const std::filesystem::path& path);

} // namespace warpfit
