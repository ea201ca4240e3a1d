#include "ui/curves/transform_page.h"

#include "core/analyses/transform/transform_result.h"
#include "ui/curves/curve_list.h"
#include "ui/curves/trace_plot.h"
#include "ui/curves/transform_preview.h"

#include <QBoxLayout>

namespace warpfit::ui {
namespace {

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
        const Json& own = m_result->summary.at("result");
        const auto label = [&](const std::string& axis) {
            return curves::withUnit(own.at(axis), own.at(axis + "_unit"));
        };
        const Chart frame{m_result->table.column("name").text(m_curves->curve()),
                          {label("x")},
                          {curves::withUnit("y", own.at("y_unit"))}};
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
            [](ShownResult shown) { return new TransformPlots(std::move(shown.result)); }};
}

} // namespace warpfit::ui
