#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

[[nodiscard]] AnalysisPage curveFitPage();

} // namespace warpfit::ui
