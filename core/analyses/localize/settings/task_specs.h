#pragma once

// The spec of each task of a localize job. The functions that read them throw InputError.

#include "core/analyses/localize/settings/postprocess_spec.h"

namespace warpfit::localize {

/// In the order of the words of `task`.
enum class TaskKind : std::uint8_t { Fit, CalibrateZ, CalibrateCamera };
[[nodiscard]] TaskKind taskKindOf(const Settings& settings);

/// A job whose input is an earlier result, merged with the settings of that result's fit.
struct MergedJob {
    std::string yaml;                     ///< the job, with its fitting keys taken from the earlier result
    std::vector<std::string> ignoredKeys; ///< the job's fitting keys that differ from the earlier result's
};

struct SpotFitSpec {
    SpotSpec spots;
    PostprocessSpec postprocess;
    bool separatesMovies = false;
    std::vector<std::string> fittingKeys; ///< those that the job gives, and that another program's table has no use for
    std::function<MergedJob(const Node& earlierJob)> mergedWith;
};
[[nodiscard]] SpotFitSpec spotFitSpecOf(const Settings& settings);

struct ZCalibrationSpec {
    SpotSpec spots;
    double stepNm = 0;
    double framesPerStep = 1;
    Located<double> rangeNm; ///< each way from the focus
};
[[nodiscard]] ZCalibrationSpec zCalibrationSpecOf(const Settings& settings);

/// A job that fits these movies with a calibration, and with the camera of the job that made it.
[[nodiscard]] std::string jobInDepth(std::string_view calibrationJob, const std::vector<std::filesystem::path>& movies,
                                     PsfModel model, const std::filesystem::path& calibration);

struct CameraCalibrationSpec {
    ImageSpec dark;
    std::optional<InputList> lit;
    std::optional<double> saturationAdu;
};
[[nodiscard]] CameraCalibrationSpec cameraCalibrationSpecOf(const Settings& settings);

} // namespace warpfit::localize
