#pragma once

#include "core/analyses/xpcs/correlate/q_map.h"
#include "core/io/images/image_series.h"

namespace warpfit::xpcs {

/// The frames that a job correlates, with their q-map.
struct Movie {
    std::filesystem::path path; ///< of its first file
    ImageSeries images;
    IndexRange frames;
    double dt = 1;
    QMap qmap;
    double litShare = 1; ///< roughly how many of its samples are not 0
    std::vector<std::string> warnings;

    /// A file with its bins, frames and dt, but no correlations.
    [[nodiscard]] MapFile emptyFile() const;
    /// Throws InputError if a pixel of these images that is not masked has no finite value.
    void requireFinite(const float* samples, IndexRange numbers) const;
    /// Its files and its q-map, for a result.
    [[nodiscard]] std::vector<InputRecord> records(const std::vector<ChecksumPart>& checksums) const;
};

/// Masks the pixels that the detector itself marks as dead. Throws InputError.
[[nodiscard]] Movie openMovie(const XpcsSpec& spec, const CorrelationSpec& correlation);

} // namespace warpfit::xpcs
