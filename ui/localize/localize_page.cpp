#include "ui/localize/localize_page.h"

#include "ui/localize/calibration_plots.h"
#include "ui/localize/frame_preview.h"
#include "ui/localize/spot_plots.h"

namespace warpfit::ui {

AnalysisPage localizePage()
{
    return {"localize", FramePreview::tr("Data"), [] { return new FramePreview; },
            [](ShownResult shown) -> QWidget* {
                if (shown.result->summary.at("result").contains("status_counts"))
                    return new SpotPlots(std::move(shown));
                return makeCalibrationPlots(shown);
            }};
}

} // namespace warpfit::ui
