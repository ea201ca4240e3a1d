#include "ui/curves/fit_page.h"

#include "ui/curves/fit_plots.h"
#include "ui/curves/fit_preview.h"

namespace warpfit::ui {

AnalysisPage curveFitPage()
{
    return {"curve_fit", FitPreview::tr("Data"), [] { return new FitPreview; },
            [](ShownResult shown) { return new FitPlots(std::move(shown)); }};
}

} // namespace warpfit::ui
