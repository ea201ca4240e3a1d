#include "ui/curves/transform_preview.h"

#include "core/analyses/transform/settings/transform_spec.h"
#include "core/job/settings/common_settings.h"
#include "core/signal/signal_input.h"
#include "core/signal/step_pipeline.h"
#include "ui/curves/file_view.h"
#include "ui/curves/preview_parts.h"
#include "ui/curves/step_list.h"
#include "ui/curves/trace_plot.h"

#include <QBoxLayout>
#include <QSplitter>
#include <QTabWidget>

namespace warpfit::ui {

/// It keeps whatever of an earlier one still holds.
struct TransformPreview::Shown {
    std::string source;
    std::shared_ptr<const dsp::SignalInput> input;
    std::size_t curve;
    std::array<std::shared_ptr<const dsp::Envelope>, 2> envelopes;
    std::array<Chart, 2> frames;
    std::vector<std::string> warnings;

    Shown(const Settings& settings, std::size_t wanted, const Shown* earlier, const std::stop_token& stop)
        : source(sourceOf(settings, {"steps", "propagate", "chunk_points"}))
    {
        const transform::TransformSpec spec = transform::transformSpecOf(settings);
        const Performance performance = performanceOf(settings);
        const dsp::Storage storage = dsp::storageFor(performance, std::filesystem::temp_directory_path());
        const bool isRead = earlier && earlier->source == source;
        input =
            isRead
                ? earlier->input
                : std::make_shared<const dsp::SignalInput>(dsp::readSignals(spec.curves, performance, storage, stop));
        curve = std::min(wanted, input->series.curves.size() - 1);
        envelopes[0] = isRead && earlier->curve == curve
                           ? earlier->envelopes[0]
                           : std::make_shared<const dsp::Envelope>(dsp::Trace::of(input->series, curve), stop);

        const std::vector<dsp::Step>& steps = spec.steps;
        const dsp::Transformed output =
            dsp::transformOnCpu(input->series.only(curve), steps, performance, storage, stop);
        envelopes[1] = std::make_shared<const dsp::Envelope>(dsp::Trace::of(output.series, 0), stop);
        warnings = output.warnings;
        warnings.insert(warnings.end(), input->labels.warnings.begin(), input->labels.warnings.end());

        const curves::Units before = input->labels.unitsOf(curve);
        const curves::Units after = dsp::unitsAfter(steps, before);
        frames[0] = {.x = {curves::withUnit(dsp::xNameAfter({}, input->labels.xLabel), before[0])},
                     .y = {curves::withUnit("Before", before[1])}};
        frames[1] = {.x = {curves::withUnit(dsp::xNameAfter(steps, input->labels.xLabel), after[0])},
                     .y = {curves::withUnit("After", after[1])}};
    }
};

TransformPreview::TransformPreview()
    : m_before(new TracePlot), m_after(new TracePlot), m_curve(new CurveChooser), m_message(new PreviewMessage),
      m_steps(new StepList), m_file(new FileView)
{
    m_before->setObjectName("before");
    m_after->setObjectName("after");
    m_before->addControl(m_curve);
    m_after->makeCompact();
    m_before->link(*m_after);
    m_after->link(*m_before);
    auto* top = new QWidget;
    auto* column = new QVBoxLayout(top);
    column->setContentsMargins(0, 0, 0, 4);
    column->setSpacing(0);
    column->addWidget(m_before, 7);
    column->addWidget(m_after, 6);
    column->addWidget(m_message);

    auto* tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    tabs->addTab(m_steps, tr("Steps"));
    auto* holder = new QWidget; // in which the file's view can hide
    (new QVBoxLayout(holder))->addWidget(m_file);
    holder->layout()->setContentsMargins(0, 4, 0, 0);
    tabs->addTab(holder, tr("File"));
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(1);
    splitter->addWidget(top);
    splitter->addWidget(tabs);
    splitter->setSizes({7000, 2800});
    (new QVBoxLayout(this))->addWidget(splitter);

    connect(m_curve, &QSpinBox::valueChanged, this, &TransformPreview::refresh);
    connect(m_steps, &StepList::edited, this, [this](const Node& steps) { Q_EMIT edited("steps", steps); });
    connect(m_file, &FileView::edited, this, &JobPreview::edited);
}

void TransformPreview::showJob(const Job& job)
{
    m_settings = job.settings;
    const Node* steps = job.settings.root().find("steps");
    m_steps->showSteps(steps ? steps->items : std::vector<Node>());
    m_file->showJob(job.settings);
    refresh();
}

void TransformPreview::refresh()
{
    m_working.start(
        [settings = *m_settings, curve = m_curve->value(), earlier = m_shown](const std::stop_token& stop) {
            return std::make_shared<const Shown>(settings, curve, earlier.get(), stop);
        },
        [this](std::shared_ptr<const Shown> shown) {
            m_shown = std::move(shown);
            m_before->showTrace(m_shown->envelopes[0], m_shown->frames[0], 6);
            m_after->showTrace(m_shown->envelopes[1], m_shown->frames[1], 0);
            m_message->showWarnings(m_shown->warnings);
            m_curve->setCount(std::ssize(m_shown->input->series.curves));
        },
        [this](const QString& message) {
            m_before->clear();
            m_after->clear();
            m_message->showProblem(message);
        });
}

} // namespace warpfit::ui
