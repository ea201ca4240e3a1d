#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

[[nodiscard]] AnalysisPage powerPage();

} // namespace warpfit::ui
