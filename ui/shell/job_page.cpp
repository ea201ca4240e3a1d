#include "ui/shell/job_page.h"

#include "core/base/shell.h"
#include "core/base/text.h"
#include "core/io/results/checkpoint_file.h"
#include "core/io/results/result_file.h"
#include "core/io/results/result_store.h"
#include "core/job/settings/common_settings.h"
#include "core/job/settings/identity.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_editor.h"
#include "ui/shell/result_tabs.h"

#include <QBoxLayout>
#include <QSettings>
#include <QSplitter>

#include <ranges>

namespace warpfit::ui {

namespace fs = std::filesystem;

namespace {

constexpr const char* layoutKey = "job";

JobText onDevice(JobText job, const QString& device)
{
    if (!device.isEmpty())
        job.overrides.emplace_back(deviceKey, Node::plain(device.toStdString()));
    return job;
}

QString runNameOf(const fs::path& folder)
{
    return qString(folder.filename().string()).replace('-', ' ');
}

bool holdsCheckpoint(const fs::path& folder)
{
    std::error_code ignored;
    return fs::exists(folder / checkpointFileName, ignored);
}

/// The shown run if it can be resumed, else the last that can; −1 if none can.
int resumable(const std::vector<JobPage::Run>& runs, int shown)
{
    if (shown >= 0 && runs[shown].hasCheckpoint)
        return shown;
    return static_cast<int>(runs.rend() -
                            std::find_if(runs.rbegin(), runs.rend(), std::mem_fn(&JobPage::Run::hasCheckpoint))) -
           1;
}

} // namespace

JobPage::JobPage(const Desktop& desktop, TaskQueue& queue, std::unique_ptr<JobDocument> document)
    : m_desktop(desktop), m_queue(queue), m_document(std::move(document)), m_editor(new JobEditor(*m_document)),
      m_tabs(new ResultTabs(desktop)), m_banner(makeLabel({})), m_splitter(new QSplitter)
{
    m_banner->setObjectName("banner");
    auto* results = new QWidget;
    auto* column = new QVBoxLayout(results);
    column->setContentsMargins({});
    column->addWidget(m_tabs, 1);
    column->addWidget(m_banner);
    m_banner->hide();

    m_splitter->setHandleWidth(1);
    m_splitter->setChildrenCollapsible(false);
    m_splitter->addWidget(m_editor);
    m_splitter->addWidget(results);
    m_splitter->setStretchFactor(1, 1);
    resetLayout();
    m_splitter->restoreState(QSettings().value(layoutKey).toByteArray());
    connect(m_splitter, &QSplitter::splitterMoved, this,
            [this] { QSettings().setValue(layoutKey, m_splitter->saveState()); });
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_splitter);

    connect(m_document.get(), &JobDocument::checked, this, [this] {
        if (const std::optional<Job>& job = m_document->job())
            m_tabs->showJob(*job);
        showBanner();
    });
    connect(m_document.get(), &JobDocument::fileTouched, this, [this] {
        if (m_document->changeOnDisk()) // else a half-typed field is left alone
            catchUp();
    });
    connect(m_tabs, &ResultTabs::edited, this, [this](const std::string& key, const std::optional<Node>& value) {
        if (const Outcome outcome = attempt([&] { m_document->setValue(key, value); }); !outcome.isDone())
            showError(this, tr("Edit Job"), qString(outcome.message));
    });
    connect(&queue, &TaskQueue::changed, this, &JobPage::followTrace);
    connect(&queue, &TaskQueue::ended, this, &JobPage::onTaskEnded);
}

JobPage::~JobPage()
{
    delete m_editor; // while the document that it edits is still there
}

void JobPage::resetLayout()
{
    m_splitter->setSizes({400, 690});
}

void JobPage::forgetLayout()
{
    QSettings().remove(layoutKey);
}

void JobPage::catchUp()
{
    m_editor->flush();
    m_document->followFile(); // a network drive does not report changes
}

JobText JobPage::snapshot(const QString& device)
{
    catchUp();
    return onDevice(m_document->snapshot(), device);
}

QString JobPage::command(const QString& device)
{
    catchUp();
    const fs::path folder = nextRunFolder();
    fs::path file = m_document->file();
    if (const std::optional<Node>& job = m_document->root(); job && (file.empty() || m_document->isModified())) {
        file = folder / "job.yaml";
        writeTextFile(file, blockYaml(withPaths(*job, m_document->analysis()->schema(), [this](const fs::path& path) {
                          return pathFrom(m_document->folder(), path);
                      })));
    }
    return qString(concat("warpfit-cli run ", shellWord(fs::absolute(file).string()), " --output-dir ",
                          shellWord(folder.string()),
                          device.isEmpty() ? "" : " --device " + shellWord(device.toStdString())));
}

Json JobPage::state() const
{
    Json runs = Json::array();
    for (const Run& run : m_runs) {
        if (!run.text.yaml.empty() && (run.state != Task::State::Failed || run.hasCheckpoint)) {
            runs.push_back({{"folder", run.folder.string()},
                            {"yaml", run.text.yaml},
                            {"job_folder", run.text.folder.string()},
                            {"device", run.device.toStdString()},
                            {"cancelled", run.state == Task::State::Cancelled || run.hasCheckpoint},
                            {"earlier", run.isEarlier}});
        }
    }
    return {{"name", m_document->name().toStdString()},
            {"file", m_document->file().empty() ? "" : fs::absolute(m_document->file()).string()},
            {"folder", m_document->folder().string()},
            {"yaml", m_document->snapshot().yaml},
            {"modified", m_document->isModified()},
            {"saved_yaml", m_document->savedYaml()},
            {"runs", runs}};
}

void JobPage::restore(const Json& state)
{
    m_document->text()->setModified(state.at("modified"));
    m_document->setSavedYaml(state.value("saved_yaml", m_document->savedYaml()));
    m_document->followFile();
    for (const Json& saved : state.at("runs")) {
        const fs::path folder = saved.at("folder").get<std::string>();
        Run run{.name = runNameOf(folder),
                .folder = folder,
                .taskId = -1,
                .text = {saved.at("yaml"), state.at("name"), saved.at("job_folder").get<std::string>()},
                .device = qString(saved.at("device")),
                .isEarlier = saved.value("earlier", false)};
        static_cast<void>(attempt([&] { run.job = parseJob(run.text, m_desktop.workbench).job; }));
        if (std::error_code ignored; fs::exists(run.folder / "summary.json", ignored)) {
            run.state = Task::State::Done;
            m_runs.push_back(std::move(run));
            showRun(static_cast<int>(m_runs.size()) - 1);
        } else if (!saved.at("cancelled")) {
            enqueue(std::move(run));
        } else if (holdsCheckpoint(run.folder)) {
            run.state = Task::State::Cancelled;
            run.hasCheckpoint = true;
            m_runs.push_back(std::move(run));
        }
    }
    Q_EMIT runsChanged();
}

void JobPage::run(const QString& device)
{
    const JobText text = snapshot({});
    enqueue({.folder = nextRunFolder(), .job = m_document->root(), .text = text, .device = device});
}

bool JobPage::canResume() const
{
    return resumable(m_runs, m_shownRun) >= 0;
}

void JobPage::resume()
{
    Run& run = m_runs.at(resumable(m_runs, m_shownRun));
    start(run);
    showBanner();
    Q_EMIT runsChanged();
}

bool JobPage::isRunning() const
{
    return std::ranges::count(m_runs, Task::State::Waiting, &Run::state) > 0;
}

void JobPage::cancelRuns()
{
    for (const Run& run : std::views::reverse(m_runs)) {
        if (run.state == Task::State::Waiting)
            m_queue.cancel(run.taskId);
    }
}

void JobPage::enqueue(Run run)
{
    start(m_runs.emplace_back(std::move(run)));
    Q_EMIT runsChanged();
}

void JobPage::start(Run& run)
{
    run.state = Task::State::Waiting;
    run.message.clear();
    run.hasTrace = run.hasCheckpoint = false;
    const JobText job = onDevice(run.text, run.device);
    run.name = runNameOf(run.folder);
    run.fresh = std::make_shared<Result>();
    const auto work = [job, folder = run.folder, result = run.fresh,
                       &workbench = m_desktop.workbench](Progress& progress, const std::stop_token& stop) {
        try {
            *result =
                runJob(checkJob(job, workbench), {.folder = folder, .resume = true}, *workbench.gpus, progress, stop);
        } catch (const AlreadyFinished&) { // by another window, or by warpfit-cli
            *result = readResultFile(folder / resultFileName);
        }
    };
    run.taskId = m_queue.add({tr("%1, %2").arg(m_document->name(), run.name), work});
}

fs::path JobPage::nextRunFolder() const
{
    return makeRunFolder(m_desktop.resultsFolder / m_document->name().toStdString(), m_runs.size() + 1,
                         m_document->file());
}

void JobPage::adoptRuns(const std::vector<EarlierRun>& runs)
{
    for (const EarlierRun& earlier : runs) {
        Run run{.name = runNameOf(earlier.folder),
                .folder = earlier.folder,
                .taskId = -1,
                .state = earlier.isDone ? Task::State::Done : Task::State::Cancelled,
                .text = {earlier.yaml, m_document->snapshot().source, m_document->folder()},
                .hasCheckpoint = !earlier.isDone,
                .isEarlier = true};
        static_cast<void>(attempt([&] {
            const Node& job = run.job.emplace(parseJob(run.text, m_desktop.workbench).job);
            if (&analysisOf(job, m_desktop.workbench) == m_document->analysis())
                m_runs.push_back(std::move(run));
        }));
    }
    Q_EMIT runsChanged();
}

void JobPage::adoptResult(const std::shared_ptr<Result>& result, const fs::path& file)
{
    m_adoptedFile = file;
    m_runs.push_back({.name = qString(file.filename().string()),
                      .folder = fs::absolute(file).parent_path(),
                      .job = m_document->root(),
                      .state = Task::State::Done,
                      .fresh = result});
    Q_EMIT runsChanged();
    showRun(0);
}

void JobPage::followTrace()
{
    const auto task = std::ranges::find(m_queue.tasks(), Task::State::Running, &Task::state);
    if (task == m_queue.tasks().end() || (task->progress.trace.yLabel.empty() && !task->progress.image))
        return;
    const auto run = std::ranges::find(m_runs, task->id, &Run::taskId);
    if (run == m_runs.end())
        return;
    // It takes over once; then the user may look at another run.
    const auto index = static_cast<int>(run - m_runs.begin());
    if (!std::exchange(run->hasTrace, true))
        showRun(index);
    if (m_shownRun == index)
        m_tabs->showProgress(task->progress);
}

void JobPage::onTaskEnded(const Task& task)
{
    const auto run = std::ranges::find(m_runs, task.id, &Run::taskId);
    if (run == m_runs.end())
        return;
    run->state = task.state;
    run->message = task.message;
    if (std::error_code ignored; task.state != Task::State::Done)
        fs::remove(run->folder, ignored); // if it is empty
    run->hasCheckpoint = holdsCheckpoint(run->folder);
    Q_EMIT runsChanged();
    if (task.state != Task::State::Cancelled || m_shownRun == run - m_runs.begin())
        showRun(static_cast<int>(run - m_runs.begin()));
}

void JobPage::showRun(int index)
{
    Run& run = m_runs.at(index);
    m_shownRun = index;
    showBanner();
    const fs::path file = fs::absolute(run.taskId == 0 ? m_adoptedFile : run.folder / resultFileName);
    const auto show = [this, file](const std::shared_ptr<const Result>& result) {
        m_tabs->showResult({result, file, [this](const JobText& job) { Q_EMIT newJobRequested(job); },
                            [this] {
                                m_editor->flush();
                                return m_document->snapshot();
                            },
                            std::bind_front(&ResultTabs::edited, m_tabs)});
    };
    const auto explain = [this](const QString& message) { m_tabs->showNoResult(message); };
    m_loading.cancel();
    if (run.state != Task::State::Done) {
        explain(run.state == Task::State::Waiting ? tr("This run has not finished.") : tr("This run has no result."));
    } else if (run.fresh) {
        if (const Outcome outcome = attempt([&] { show(std::exchange(run.fresh, {})); }); !outcome.isDone())
            explain(qString(outcome.message));
    } else {
        m_loading.start(
            [file](const std::stop_token& /*stop*/) { return std::make_shared<const Result>(readResultFile(file)); },
            show, explain);
    }
}

bool JobPage::isOutOfDate(const Run& run) const
{
    const std::optional<Node>& now = m_document->root();
    if (!now || !run.job)
        return true;
    if (!run.isEarlier)
        return !sameContent(*now, *run.job);
    const std::optional<Job>& checked = m_document->job();
    return checked ? firstDifference(*run.job, checked->settings).has_value() : m_document->problem().has_value();
}

void JobPage::showBanner()
{
    if (m_shownRun < 0)
        return;
    const Run& run = m_runs[m_shownRun];
    const bool outOfDate = run.state == Task::State::Done && isOutOfDate(run);
    setRole(m_banner, run.message.isEmpty() ? TextRole::Warning : TextRole::Error);
    const QString kept = run.hasCheckpoint ? tr("The finished work is kept: Resume goes on from there.") : QString();
    showText(m_banner, outOfDate ? tr("Out of date: the settings have changed since %1.").arg(run.name)
                                 : (run.message + ' ' + kept).trimmed());
}

void JobPage::save(bool askName)
{
    catchUp();
    const auto saveTo = [this](const fs::path& file) {
        if (const Outcome outcome = attempt([&] { m_document->saveAs(file); }); outcome.isDone())
            announceSaved(this, file);
        else
            showError(this, tr("Save Job"), qString(outcome.message));
    };
    const QString loss = tr("%1 has been changed by another program. Saving replaces those changes with yours.");
    if (askName || m_document->file().empty())
        askWhereToSave(this, tr("Save Job"),
                       qString((m_document->folder() / "").string()) + m_document->name() + ".yaml",
                       {tr("Job (*.yaml)")}, saveTo);
    else if (!m_document->changeOnDisk() ||
             confirm(this, loss.arg(qString(m_document->file().string())), tr("Save Anyway")))
        saveTo(m_document->file());
}

} // namespace warpfit::ui
