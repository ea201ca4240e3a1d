#pragma once

#include "ui/common/page.h"

namespace warpfit::ui {

[[nodiscard]] AnalysisPage xpcsPage();

} // namespace warpfit::ui
