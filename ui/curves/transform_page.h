#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

[[nodiscard]] AnalysisPage transformPage();

} // namespace warpfit::ui
