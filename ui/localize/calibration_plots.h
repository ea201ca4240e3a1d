#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

/// The curves of a z calibration, or a camera's maps.
[[nodiscard]] QWidget* makeCalibrationPlots(const ShownResult& shown);

} // namespace warpfit::ui
