#pragma once

// Opens a job's images as one movie, and takes the camera's defaults from their metadata. Every failure is an
// InputError.

#include "core/analyses/localize/settings/spot_spec.h"
#include "core/io/data/json.h"
#include "core/io/images/image_series.h"

namespace warpfit::localize {

constexpr const char* pixelSizeKey = "camera.pixel_size_nm";

/// Whether `data.kind: auto` takes such images for a movie.
[[nodiscard]] bool looksLikeMovie(const ImageShape& shape);
[[nodiscard]] bool isMovie(ImageKind kind, const ImageShape& shape);

/// Opens `inputs` with the job's dataset and planes. A file that `isNamedAlone`, and not by a list or a pattern, brings
/// the other files of a split movie with it.
[[nodiscard]] ImageSeries openSeries(const ImageSpec& spec, const std::vector<Input>& inputs, bool isNamedAlone,
                                     std::vector<std::string>& warnings);

/// Throws unless the files give one pixel size that can be used.
[[nodiscard]] double pixelSizeOf(const ImageSeries& series);
/// The highest value of the files' bit depth, or else of their sample type. Throws if their bit depths differ.
[[nodiscard]] double saturationOf(const ImageSeries& series);

/// What `inspect` says of the movie that a job would read from this file.
[[nodiscard]] Json movieFacts(const std::filesystem::path& file, const Json& datasets);

} // namespace warpfit::localize
