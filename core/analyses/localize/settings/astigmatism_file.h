#pragma once

// astigmatism.yaml, which holds the keys of psf.astigmatism. Format 2 adds the calibration's limits and its depth
// curve.

#include "core/analyses/localize/calibrate/defocus_fit.h"
#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

constexpr const char* astigmatismFileName = "astigmatism.yaml";

[[nodiscard]] std::string astigmatismText(const Defocus& curves, const CalibrationLimits& limits,
                                          const DepthCurve& depthCurve);
/// Completes `psf` from the text of such a file. Throws InputError.
void parseAstigmatism(const std::string& text, const std::string& source, PsfSpec& psf);

} // namespace warpfit::localize
