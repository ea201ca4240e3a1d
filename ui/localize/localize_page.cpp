#include "ui/localize/localize_page.h"

#include "ui/localize/frame_preview.h"
#include "ui/localize/spot_plots.h"

namespace warpfit::ui {

AnalysisPage localizePage()
{
    return {"localize", FramePreview::tr("Data"), [] { return new FramePreview; },
            [](ShownResult shown) { return new SpotPlots(std::move(shown.result)); }};
}

} // namespace warpfit::ui
