#include "ui/curves/fit_preview.h"

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/analyses/curve_fit/output/fit_views.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include "ui/common/widgets.h"
#include "ui/curves/file_view.h"
#include "ui/curves/preview_parts.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QSplitter>
#include <QToolButton>

namespace warpfit::ui {

struct FitPreview::Loaded {
    std::string source; ///< all that the curves depend on
    std::shared_ptr<const curve_fit::FitInput> input;
    std::shared_ptr<const curve_fit::FitInput> withoutRange;
    std::optional<curve_fit::CurveModel> model;

    /// Reads the files again only if the job now means other points.
    Loaded(const Settings& settings, const Loaded* earlier, const std::stop_token& stop)
    {
        curve_fit::CurveFitSpec spec = curve_fit::curveFitSpecOf(settings);
        const curves::PointRules rules = spec.fit.pointRules();
        source = concat(sourceOf(settings, {"model", "terms", "shape", "background", "formula", "parameters", "method",
                                            "search", "compare", "sampler", "derived", "predict", "level", "interval"}),
                        static_cast<int>(rules.x), rules.positiveY, join(spec.fit.channels, ","),
                        spec.curves.choice.y.empty() ? "" : spec.curves.choice.y.front().node.text);
        if (earlier && earlier->source == source) {
            input = earlier->input;
            withoutRange = earlier->withoutRange;
        } else {
            const auto read = [&] {
                return std::make_shared<const curve_fit::FitInput>(curve_fit::readFitInput(
                    spec, performanceOf(settings), std::filesystem::temp_directory_path(), stop));
            };
            input = read();
            curves::CurveChoice& choice = spec.curves.choice;
            const bool leavesOut = choice.range || !choice.excluded.ranges.empty() || !choice.excluded.points.empty();
            choice.range.reset();
            choice.excluded = {};
            withoutRange = leavesOut ? read() : input;
        }
        model.emplace(curve_fit::adaptedTo(*input, std::move(spec.fit)));
    }
};

FitPreview::FitPreview()
    : m_plot(new PlotWidget), m_curve(new CurveChooser), m_selecting(new QToolButton), m_message(new PreviewMessage),
      m_file(new FileView)
{
    m_selecting->setObjectName("selectRange");
    m_selecting->setText(tr("Select Range"));
    m_selecting->setToolTip(tr("Then drag across the points to fit. Ctrl+drag does the same at any time."));
    m_selecting->setCheckable(true);
    m_plot->addControl(m_curve);
    m_plot->addControl(m_selecting);
    m_plot->allowSelecting(m_selecting);

    auto* top = new QWidget;
    auto* column = new QVBoxLayout(top);
    column->setContentsMargins(0, 0, 0, 6);
    column->addWidget(m_plot, 1);
    column->addWidget(m_message);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(1);
    splitter->addWidget(top);
    splitter->addWidget(m_file);
    m_file->setContentsMargins(0, 6, 0, 0);
    splitter->setSizes({6000, 3600});
    (new QVBoxLayout(this))->addWidget(splitter);

    connect(m_curve, &QSpinBox::valueChanged, this, &FitPreview::draw);
    connect(m_plot, &PlotWidget::rangeSelected, this, &FitPreview::setRange);
    connect(m_file, &FileView::edited, this, &JobPreview::edited);
}

void FitPreview::showJob(const Job& job)
{
    m_file->showJob(job.settings);
    m_loading.start(
        [settings = job.settings, earlier = m_loaded](const std::stop_token& stop) {
            return std::make_shared<const Loaded>(settings, earlier.get(), stop);
        },
        [this](std::shared_ptr<const Loaded> loaded) {
            m_loaded = std::move(loaded);
            const curve_fit::FitInput& input = *m_loaded->input;
            std::vector<std::string> warnings = curve_fit::modelWarnings(m_loaded->model->spec, input);
            warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
            m_message->showWarnings(warnings);
            m_curve->setCount(input.size());
            draw();
        },
        [this](const QString& message) { showProblem(message); });
}

void FitPreview::draw()
{
    m_drawing.start(
        [loaded = m_loaded, curve = m_curve->value()](const std::stop_token& /*stop*/) {
            Chart chart = curve_fit::startChart(*loaded->model, *loaded->input, *loaded->withoutRange, curve);
            chart.title = loaded->input->size() > 1 ? loaded->input->names.text(curve) : "";
            return chart;
        },
        [this](const Chart& chart) { m_plot->setChart(chart); },
        [this](const QString& message) { showProblem(message); });
}

void FitPreview::setRange(double low, double high)
{
    // As many digits as a drag can mean.
    const double finest = m_plot->chart().x.logarithmic ? 1 : std::max(std::abs(low), std::abs(high)) / (high - low);
    const int digits = 3 + static_cast<int>(std::max(std::log10(finest), 0.0));
    Q_EMIT edited("range",
                  Node::list({Node::plain(roundedNumber(low, digits)), Node::plain(roundedNumber(high, digits))}));
}

void FitPreview::showProblem(const QString& message)
{
    m_drawing.cancel();
    m_plot->setChart({.title = tr("The curve appears here once it can be read").toStdString()});
    m_curve->hide();
    m_message->showProblem(message);
}

} // namespace warpfit::ui
