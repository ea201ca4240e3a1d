#include "ui/curves/transform_page.h"

#include "core/analyses/transform/output/transform_result.h"
#include "ui/curves/curve_list.h"
#include "ui/curves/trace_plot.h"
#include "ui/curves/transform_preview.h"
#include "ui/plots/row_chart.h"

#include <QBoxLayout>

namespace warpfit::ui {
namespace {

/// A curve's title and axes.
Chart frameOf(const Result& result, std::int64_t curve)
{
    const Json& own = result.summary.at("result");
    return {result.table.column("name").text(curve),
            {curves::withUnit(own.at("x"), own.at("x_unit"))},
            {curves::withUnit("y", own.at("y_unit"))}};
}

RowView* makeTransformRowView(std::shared_ptr<const Result> result)
{
    return new RowChart([result = std::move(result)](std::int64_t row, const std::stop_token& stop) {
        Chart chart = frameOf(*result, row);
        chart.series = {dsp::Envelope(transform::storedTrace(*result, row), stop).whole()};
        return chart;
    });
}

class TransformPlots final : public QWidget {
public:
    explicit TransformPlots(std::shared_ptr<const Result> result)
        : m_result(std::move(result)),
          m_curves(new CurveList(m_result, m_result->summary.at("result").at("conditions"))), m_plot(new TracePlot)
    {
        m_plot->setObjectName("trace");
        m_plot->setContentsMargins(9, 9, 9, 9);
        m_curves->placeBeside(m_plot, this);
        connect(m_curves, &CurveList::curveChosen, this, &TransformPlots::draw);
        draw();
    }

private:
    void draw()
    {
        const Chart frame = frameOf(*m_result, m_curves->curve());
        m_reading.start(
            [result = m_result, curve = m_curves->curve()](const std::stop_token& stop) {
                return std::make_shared<const dsp::Envelope>(transform::storedTrace(*result, curve), stop);
            },
            [this, frame](std::shared_ptr<const dsp::Envelope> envelope) {
                m_plot->showTrace(std::move(envelope), frame, 0);
            },
            [this](const QString& message) { m_plot->setChart({.title = message.toStdString()}); });
    }

    std::shared_ptr<const Result> m_result;
    CurveList* m_curves;
    TracePlot* m_plot;
    BackgroundTask m_reading;
};

} // namespace

AnalysisPage transformPage()
{
    return {"transform", TransformPreview::tr("Data"), [] { return new TransformPreview; },
            [](ShownResult shown) { return new TransformPlots(std::move(shown.result)); }, makeTransformRowView};
}

} // namespace warpfit::ui
