#pragma once

#include "core/analyses/xpcs/correlate/q_map.h"
#include "core/io/images/image_series.h"

namespace warpfit::xpcs {

/// What reading some frames showed. Frames are numbered from 1, as in the movie.
struct FrameNotes {
    std::vector<ChecksumPart> checksums;
    std::vector<std::int64_t> blank;     ///< with no light at all
    std::vector<std::int64_t> saturated; ///< with a pixel at the largest 16-bit count

    void add(const FrameNotes& later);
};

/// The frames that a job correlates, with their q-map.
struct Movie {
    std::filesystem::path path; ///< of its first file
    ImageSeries images;
    IndexRange frames;
    double dt = 1;
    QMap qmap;
    double litShare = 1; ///< roughly how many of its samples are not 0
    Integers badFrames;  ///< from 1
    std::vector<std::string> warnings;

    /// A file with its bins, frames and dt, but no correlations.
    [[nodiscard]] MapFile emptyFile() const;
    /// These look at the pixels of an image that are not masked. The second throws InputError if one has no finite
    /// value.
    void examine(const std::uint16_t* samples, std::int64_t image, FrameNotes& notes) const;
    void examine(const float* samples, std::int64_t image, FrameNotes& notes) const;
    /// Its files and its q-map, for a result.
    [[nodiscard]] std::vector<InputRecord> records(const std::vector<ChecksumPart>& checksums) const;
};

/// Masks the pixels that the detector itself marks as dead. Throws InputError.
[[nodiscard]] Movie openMovie(const XpcsSpec& spec, const CorrelationSpec& correlation);

} // namespace warpfit::xpcs
