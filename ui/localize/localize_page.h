#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

[[nodiscard]] AnalysisPage localizePage();

} // namespace warpfit::ui
