#include "ui/power/power_page.h"

#include "core/analyses/power/neural/network_file.h"
#include "core/analyses/power/output/boundary_table.h"
#include "core/analyses/power/output/stored_trials.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/analyses/power/settings/training_spec.h"
#include "core/analyses/power/tasks/preview.h"
#include "ui/common/widgets.h"
#include "ui/power/design_preview.h"
#include "ui/power/design_sliders.h"
#include "ui/power/view_pane.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QDesktopServices>
#include <QPushButton>
#include <QTextBrowser>
#include <QUrl>

namespace warpfit::ui {
namespace {

/// A result's views. Where it holds its trials, sliders decide them again.
class PowerPlots final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(PowerPlots)

public:
    explicit PowerPlots(ShownResult shown)
        : m_shown(std::move(shown)), m_pane(new ViewPane), m_status(makeLabel({}, TextRole::Muted)),
          m_keep(new QPushButton(tr("Keep as a Result")))
    {
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_pane, 1);
        m_pane->showResult(m_shown.result);
        if (power::hasStoredTrials(*m_shown.result))
            column->addWidget(makeSliders());

        auto* row = new QHBoxLayout;
        row->addWidget(m_status, 1);
        row->addWidget(m_keep);
        m_keep->setObjectName("keepRescore");
        m_keep->hide();
        connect(m_keep, &QPushButton::clicked, this, [this] { keep(); });
        if (const Json& own = m_shown.result->summary.at("result"); own.at("task") == "train")
            row->addWidget(makeUseButton(own.at("calibration").at("passed")));
        if (const std::filesystem::path report = m_shown.file.parent_path() / "report.html";
            std::filesystem::exists(report)) {
            auto* open = new QPushButton(tr("Open Report"));
            connect(open, &QPushButton::clicked, this,
                    [report] { QDesktopServices::openUrl(QUrl::fromLocalFile(qString(report.string()))); });
            row->addWidget(open);
        }
        column->addLayout(row);
    }

private:
    QWidget* makeUseButton(bool passed)
    {
        const std::filesystem::path file = m_shown.file.parent_path() / power::networkFileName;
        auto* use = new QPushButton(tr("Use in a Job"));
        use->setObjectName("useNetwork");
        use->setEnabled(passed && std::filesystem::exists(file));
        if (!use->isEnabled())
            m_status->setText(passed ? tr("network.h5 is no longer beside this result.")
                                     : tr("The network failed its calibration. Train it with more steps."));
        const JobText job{blockYaml(power::jobForNetwork(power::settingsOf(*m_shown.result), file)), "neural_power",
                          file.parent_path()};
        connect(use, &QPushButton::clicked, this, [this, job] { m_shown.runNewJob(job); });
        return use;
    }

    QWidget* makeSliders()
    {
        const Settings settings = power::settingsOf(*m_shown.result).with({{"task", Node::plain("simulate")}});
        m_job.set("analysis", Node::plain("power"));
        m_job.set("task", Node::plain("rescore"));
        m_job.set("input", Node::string(m_shown.file.string()));
        m_job.set("decision", settings.resolved().child("decision", {}));
        auto* sliders = new DesignSliders(false);
        sliders->showJob(settings);
        m_status->setText(tr("Drag a threshold to decide the stored trials again."));
        connect(sliders, &DesignSliders::moved, this, [this](const std::string& key, const Node& value) {
            m_job.set(key, value);
            rescore();
        });
        return sliders;
    }

    void rescore()
    {
        m_rescoring.start(
            [stored = m_shown.result, decision = *m_job.find("decision")](const std::stop_token& stop) {
                return std::make_shared<const Result>(power::previewRescore(*stored, decision, stop));
            },
            [this](std::shared_ptr<const Result> result) {
                m_pane->showResult(std::move(result));
                m_status->setText(tr("Rescored. The other tabs and the report still show the run."));
                m_keep->show();
            },
            [this](const QString& message) { m_status->setText(message); });
    }

    void keep() const { m_shown.runNewJob({blockYaml(m_job), "rescore", m_shown.file.parent_path()}); }

    ShownResult m_shown;
    ViewPane* m_pane;
    QLabel* m_status;
    QPushButton* m_keep;
    Node m_job; ///< that would rescore as the sliders say
    BackgroundTask m_rescoring;
};

/// What became of one condition's trials at each look.
class ConditionLooks final : public RowView {
    Q_DECLARE_TR_FUNCTIONS(ConditionLooks)

public:
    explicit ConditionLooks(std::shared_ptr<const Result> result)
        : m_result(std::move(result)), m_study(power::studyOf(*m_result)), m_sheet(new QTextBrowser)
    {
        m_sheet->setObjectName("conditionLooks");
        m_sheet->setAccessibleName(tr("The looks of the chosen condition"));
        m_sheet->setFrameShape(QFrame::NoFrame);
        (new QVBoxLayout(this))->addWidget(m_sheet);
    }

    void showRow(std::int64_t row) override
    {
        const Outcome outcome =
            attempt([&] { m_sheet->setHtml(qString(sheetHtml(power::looksSheet(*m_result, m_study, row)))); });
        if (!outcome.isDone())
            m_sheet->setPlainText(qString(outcome.message));
    }

private:
    std::shared_ptr<const Result> m_result;
    power::Study m_study;
    QTextBrowser* m_sheet;
};

RowView* makePowerRowView(std::shared_ptr<const Result> result)
{
    return result->tables.contains("looks") ? new ConditionLooks(std::move(result)) : nullptr;
}

} // namespace

AnalysisPage powerPage()
{
    return {"power", DesignPreview::tr("Design"), [] { return new DesignPreview; },
            [](ShownResult shown) { return new PowerPlots(std::move(shown)); }, makePowerRowView};
}

} // namespace warpfit::ui
