#pragma once

#include "core/analyses/localize/input/movie_input.h"
#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/spot_spec.h"
#include "core/engine/performance.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result.h"

namespace warpfit::localize {

/// A job's data, opened, and all that fitting them needs.
struct LocalizeInput {
    SpotSpec spec; ///< the job's, with the pixel size, saturation and calibration that files give
    ImageSeries series;
    IndexRange images;
    bool isMovie = false;
    SpotSetup setup;
    std::vector<InputRecord> otherFiles; ///< the camera's maps and the calibration
    std::vector<std::string> warnings;
    double openSeconds = 0;
    std::string pixelSizeProblem; ///< in a preview, why the pixel size is only assumed
};

/// Throws InputError if the files cannot be read, or do not suit the settings.
[[nodiscard]] LocalizeInput openInput(SpotSpec spec, const Performance& performance);

/// The range that `data.frames` selects from `count` images. Throws InputError.
[[nodiscard]] IndexRange chosenImages(const ImageSpec& spec, std::int64_t count, std::vector<std::string>& warnings);
/// The records of the series' files. `checksums` is indexed by file number.
[[nodiscard]] std::vector<InputRecord> recordsOf(const ImageSeries& series, std::vector<std::uint64_t> checksums);

} // namespace warpfit::localize
