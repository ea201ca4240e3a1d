#pragma once

// astigmatism.yaml, which holds the keys of psf.astigmatism.

#include "core/analyses/localize/calibrate/defocus_fit.h"
#include "core/analyses/localize/settings/spot_spec.h"

namespace warpfit::localize {

constexpr const char* calibrationFileName = "astigmatism.yaml";

[[nodiscard]] std::string astigmatismText(const Defocus& curves);
/// Adds the file to `inputs`. Throws InputError.
[[nodiscard]] AstigmatismSpec readAstigmatism(const InputList& calibration, std::vector<InputRecord>& inputs);

} // namespace warpfit::localize
