#include "ui/power/design_preview.h"

#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/run_spec.h"
#include "core/analyses/power/tasks/preview.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/power/design_sliders.h"
#include "ui/power/view_pane.h"

#include <QBoxLayout>
#include <QSplitter>

namespace warpfit::ui {
namespace {

constexpr double firstSeconds = 0.05;
constexpr double longestSeconds = 4;
constexpr double refinement = 8;

struct Simulated {
    std::int64_t trials = 0;
    std::shared_ptr<const Result> result;
};

} // namespace

DesignPreview::DesignPreview()
    : m_pane(new ViewPane), m_sliders(new DesignSliders(true)), m_status(makeLabel({}, TextRole::Muted)),
      m_words(new FactsView)
{
    m_status->setObjectName("previewStatus");
    auto* top = new QWidget;
    auto* column = new QVBoxLayout(top);
    column->addWidget(m_pane, 1);
    column->addWidget(m_sliders);
    column->addWidget(m_status, 0, Qt::AlignTop);
    m_pane->hide();

    auto* bottom = new QWidget;
    QBoxLayout* words = scrollingColumn(bottom, 12);
    words->addWidget(m_words);
    words->addStretch();

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(1);
    splitter->addWidget(top);
    splitter->addWidget(bottom);
    splitter->setSizes({6800, 3200});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(splitter);
    connect(m_sliders, &DesignSliders::moved, this,
            [this](const std::string& key, const Node& value) { Q_EMIT edited(key, value); });
}

void DesignPreview::showJob(const Job& job)
{
    m_words->setFacts(power::designInWords(job.settings));
    m_sliders->showJob(job.settings);
    setRole(m_status, TextRole::Muted);
    m_status->setText(tr("Computing…"));
    simulate(job, firstSeconds, 0);
}

void DesignPreview::simulate(const Job& job, double seconds, std::int64_t shown)
{
    const auto work = [job, seconds, shown](const std::stop_token& stop) {
        const std::int64_t trials = power::previewTrials(job.settings, seconds);
        return Simulated{trials, trials > shown ? std::make_shared<const Result>(power::previewOf(job, trials, stop))
                                                : nullptr};
    };
    const auto done = [this, job, seconds](const Simulated& simulated) {
        if (simulated.trials == 0) {
            showStatus(tr("This job has no preview. Run it to see its result."), false);
            return;
        }
        if (simulated.result)
            m_pane->showResult(simulated.result);
        const power::RunSpec run = power::runSpecOf(job.settings);
        const bool isReal = run.task == power::TaskKind::Analyse;
        const bool refines = !isReal && simulated.trials < run.options.trials && seconds * refinement <= longestSeconds;
        const QString source =
            isReal ? tr("By the auto engine.")
                   : tr("Preview from %1 of each condition.").arg(qString(counted(simulated.trials, "trial")));
        showStatus(source + ' ' + (refines ? tr("Refining…") : tr("Run the job for its files and report.")), true);
        if (refines)
            simulate(job, seconds * refinement, simulated.trials);
    };
    m_simulation.start(work, done, [this](const QString& message) {
        setRole(m_status, TextRole::Error);
        showStatus(message, false);
    });
}

void DesignPreview::showStatus(const QString& text, bool hasResult)
{
    m_status->setText(text);
    m_pane->setVisible(hasResult);
}

} // namespace warpfit::ui
