#pragma once

// psf.h5, which holds a spline PSF, and the reading of either kind of calibration.

#include "core/analyses/localize/settings/spot_spec.h"
#include "core/io/files/pending_file.h"

namespace warpfit::localize {

constexpr const char* psfFileName = "psf.h5";

/// `knots` are [z][y][x], and `view` gives their number and places.
[[nodiscard]] SplineTable splineTableOf(SplineView view, std::span<const float> knots);

/// `astigmatism` is the text of the astigmatism.yaml that belongs to it, which gives the limits and the rough widths.
void writePsfFile(PendingFile& file, const SplineTable& spline, const std::string& astigmatism);

/// Completes `psf` from the file that it names, and adds that to `inputs`. Throws InputError.
void readCalibration(PsfSpec& psf, std::vector<InputRecord>& inputs);

} // namespace warpfit::localize
