#include "ui/shell/job_page.h"

#include "core/base/shell.h"
#include "core/base/text.h"
#include "core/io/checkpoint_file.h"
#include "core/io/result_file.h"
#include "core/io/result_store.h"
#include "core/job/common_settings.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_editor.h"
#include "ui/shell/result_tabs.h"

#include <QBoxLayout>
#include <QSettings>
#include <QSplitter>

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

JobText JobPage::snapshot(const QString& device)
{
    m_editor->flush();
    return onDevice(m_document->snapshot(), device);
}

QString JobPage::command(const QString& device)
{
    m_editor->flush();
    const fs::path folder = nextRunFolder();
    fs::path file = m_document->file();
    if (const std::optional<Node>& job = m_document->root(); job && (file.empty() || m_document->isModified())) {
        file = folder / "job.yaml";
        writeTextFile(file, blockYaml(withPaths(*job, m_document->analysis()->schema(),
                                                [this](const fs::path& path) { return m_document->folder() / path; })));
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
                            {"cancelled", run.state == Task::State::Cancelled || run.hasCheckpoint}});
        }
    }
    return {{"name", m_document->name().toStdString()},
            {"file", m_document->file().empty() ? "" : fs::absolute(m_document->file()).string()},
            {"folder", m_document->folder().string()},
            {"yaml", m_document->snapshot().yaml},
            {"modified", m_document->isModified()},
            {"runs", runs}};
}

void JobPage::restore(const Json& state)
{
    m_document->text()->setModified(state.at("modified"));
    for (const Json& saved : state.at("runs")) {
        const fs::path folder = saved.at("folder").get<std::string>();
        Run run{.name = runNameOf(folder),
                .folder = folder,
                .taskId = -1,
                .text = {saved.at("yaml"), state.at("name"), saved.at("job_folder").get<std::string>()},
                .device = qString(saved.at("device"))};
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
        *result = runJob(checkJob(job, workbench), {.folder = folder, .resume = true}, *workbench.gpus, progress, stop);
    };
    run.taskId = m_queue.add({tr("%1, %2").arg(m_document->name(), run.name), work});
}

fs::path JobPage::nextRunFolder() const
{
    // Making the folder claims its name, among queued runs and other windows alike. If that fails, the run says why.
    const fs::path parent = m_desktop.resultsFolder / m_document->name().toStdString();
    std::error_code failure;
    fs::create_directories(parent, failure);
    for (std::size_t number = m_runs.size() + 1;; ++number) {
        fs::path folder = parent / concat("run-", number);
        if (fs::create_directory(folder, failure) || failure)
            return folder;
    }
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

void JobPage::showBanner()
{
    if (m_shownRun < 0)
        return;
    const Run& run = m_runs[m_shownRun];
    const std::optional<Node>& now = m_document->root();
    const bool outOfDate = run.state == Task::State::Done && !(now && run.job && sameContent(*now, *run.job));
    setRole(m_banner, run.message.isEmpty() ? TextRole::Warning : TextRole::Error);
    const QString kept = run.hasCheckpoint ? tr("The finished work is kept: Resume goes on from there.") : QString();
    showText(m_banner, outOfDate ? tr("Out of date: the settings have changed since %1.").arg(run.name)
                                 : (run.message + ' ' + kept).trimmed());
}

void JobPage::save(bool askName)
{
    m_editor->flush();
    const auto saveTo = [this](const fs::path& file) {
        if (const Outcome outcome = attempt([&] { m_document->saveAs(file); }); outcome.isDone())
            announceSaved(this, file);
        else
            showError(this, tr("Save Job"), qString(outcome.message));
    };
    if (!askName && !m_document->file().empty())
        saveTo(m_document->file());
    else
        askWhereToSave(this, tr("Save Job"),
                       qString((m_document->folder() / "").string()) + m_document->name() + ".yaml",
                       {tr("Job (*.yaml)")}, saveTo);
}

} // namespace warpfit::ui
