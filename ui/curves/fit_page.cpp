#include "ui/curves/fit_page.h"

#include "ui/curves/fit_plots.h"
#include "ui/curves/fit_preview.h"
#include "ui/plots/row_chart.h"

namespace warpfit::ui {

AnalysisPage curveFitPage()
{
    return {"curve_fit", FitPreview::tr("Data"), [] { return new FitPreview; },
            [](ShownResult shown) { return new FitPlots(std::move(shown)); },
            [](std::shared_ptr<const Result> result) {
                return new RowChart(
                    [fitted = std::make_shared<const curve_fit::FittedCurves>(std::move(result))](
                        std::int64_t row, const std::stop_token& stop) { return fitted->fitCharts(row, stop)[0]; });
            }};
}

} // namespace warpfit::ui
