#include "ui/localize/localize_page.h"

#include "ui/localize/calibration_plots.h"
#include "ui/localize/frame_preview.h"
#include "ui/localize/spot_inspector.h"
#include "ui/localize/spot_plots.h"
#include <QVBoxLayout>

namespace warpfit::ui {

namespace {

/// A result holds no pixels, so this reads them from its input.
class SpotRowView final : public RowView {
public:
    explicit SpotRowView(std::shared_ptr<const Result> result)
        : m_result(std::move(result)), m_inspector(new SpotInspector), m_problem(makeLabel({}, TextRole::Note))
    {
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_problem);
        column->addWidget(m_inspector);
        m_problem->hide();
    }

    void showRow(std::int64_t row) override
    {
        m_reading.start(
            [result = m_result, input = m_input, row](const std::stop_token& stop) {
                const auto opened =
                    input ? input : std::make_shared<const localize::LocalizeInput>(localize::inputBehind(*result));
                return std::pair(opened, localize::closeUpOfRow(*opened, *result, row, stop));
            },
            [this](const auto& done) {
                m_input = done.first;
                m_inspector->showSpot(done.second);
                explain({});
            },
            [this](const QString& message) {
                explain(SpotInspector::tr("The spot's pixels cannot be shown. %1").arg(message));
            });
    }

private:
    void explain(const QString& problem)
    {
        showText(m_problem, problem);
        m_inspector->setVisible(problem.isEmpty());
    }

    std::shared_ptr<const Result> m_result;
    std::shared_ptr<const localize::LocalizeInput> m_input;
    SpotInspector* m_inspector;
    QLabel* m_problem;
    BackgroundTask m_reading;
};

} // namespace

AnalysisPage localizePage()
{
    return {"localize", FramePreview::tr("Data"), [] { return new FramePreview; },
            [](ShownResult shown) -> QWidget* {
                if (shown.result->summary.at("result").contains("status_counts"))
                    return new SpotPlots(std::move(shown));
                return makeCalibrationPlots(shown);
            },
            [](std::shared_ptr<const Result> result) {
                return result->summary.at("result").contains("status_counts") ? new SpotRowView(std::move(result))
                                                                              : nullptr;
            }};
}

} // namespace warpfit::ui
