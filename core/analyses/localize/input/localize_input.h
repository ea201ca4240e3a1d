#pragma once

#include "core/analyses/localize/input/movie_input.h"
#include "core/analyses/localize/input/static_background.h"
#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/settings/spot_spec.h"
#include "core/engine/performance.h"
#include "core/io/images/image_series.h"
#include "core/io/results/result.h"

namespace warpfit::localize {

/// Where the less certain of the gain and the offset comes from.
enum class CameraSource : std::uint8_t { Job, File, Measured };

/// A job's data, opened, and all that fitting them needs.
struct LocalizeInput {
    SpotSpec spec; ///< the job's, with all that files give and that was measured
    ImageSeries series;
    IndexRange images;
    bool isMovie = false;
    SpotSetup setup;
    std::vector<InputRecord> otherFiles; ///< the camera's maps and the calibration
    std::vector<std::string> warnings;
    double openSeconds = 0;
    StaticBackground background;
    CameraSource cameraSource = CameraSource::Job;
    std::optional<std::string> noiseProblem; ///< a warning that the camera's given numbers contradict the data
    bool isWidthGuessed = false;
    std::string problem; ///< in a preview, why the pixel size or the camera is only assumed

    /// The frame pixel of a movie's first pixel that is read.
    [[nodiscard]] Placement origin() const;
};

/// Measures nothing; see survey/survey.h. Throws InputError if the files cannot be read, or do not suit the settings.
[[nodiscard]] LocalizeInput openInput(SpotSpec spec, const Performance& performance);
/// Makes the setup anew from the spec, but for its camera. Throws InputError.
void applySpec(LocalizeInput& input);

/// The range that `data.frames` selects from `count` images. Throws InputError.
[[nodiscard]] IndexRange chosenImages(const ImageSpec& spec, std::int64_t count, std::vector<std::string>& warnings);
/// The records of the series' files. `checksums` is indexed by file number.
[[nodiscard]] std::vector<InputRecord> recordsOf(const ImageSeries& series, std::vector<std::uint64_t> checksums);

} // namespace warpfit::localize
