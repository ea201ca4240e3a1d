#include "ui/localize/localize_page.h"

#include "ui/localize/frame_preview.h"
#include "ui/localize/spot_plots.h"

namespace warpfit::ui {

AnalysisPage localizePage()
{
    return {"localize", FramePreview::tr("Data"), [] { return new FramePreview; },
            [](std::shared_ptr<const Result> result) { return new SpotPlots(std::move(result)); }};
}

} // namespace warpfit::ui
