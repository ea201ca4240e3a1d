#include "ui/shell/file_opener.h"

#include "core/io/results/result_file.h"
#include "core/job/inspect.h"
#include "ui/common/widgets.h"
#include "ui/shell/import_dialog.h"
#include "ui/shell/job_page.h"

#include <QDir>

namespace warpfit::ui {

namespace fs = std::filesystem;

FileOpener::FileOpener(const Desktop& desktop, TaskQueue& queue, QWidget* window)
    : m_desktop(desktop), m_queue(queue), m_window(window)
{
}

void FileOpener::open(const QStringList& paths)
{
    QStringList used;
    QStringList data;
    for (const QString& path : paths) {
        const fs::path file = path.toStdString();
        FileRole role{};
        if (const Outcome outcome = attempt([&] { role = roleOf(file); }); !outcome.isDone()) {
            showError(m_window, tr("Open"), qString(outcome.message));
            continue;
        }
        used.push_back(path);
        if (role == FileRole::Data) {
            data.push_back(path);
            continue;
        }
        load([file, role] {
            if (role == FileRole::Job)
                return Contents{file, readJob(file)};
            const auto result = std::make_shared<Result>(readResultFile(file));
            return Contents{file, {result->job, file.string(), file.parent_path()}, result};
        });
    }
    Q_EMIT filesUsed(used);
    if (!data.isEmpty())
        importData(data);
}

void FileOpener::openExample(const QString& name)
{
    const std::vector<Example> examples = m_desktop.workbench.examples();
    load([example = *std::ranges::find(examples, name.toStdString(), &Example::name),
          examplesFolder = m_desktop.resultsFolder / "examples"] {
        // The job is written last, so its data are there if it is. The user may have saved changes to it.
        const fs::path file = examplesFolder / example.name / "job.yaml";
        if (!fs::exists(file))
            writeExample(example, file.parent_path());
        return Contents{file, readJob(file)};
    });
}

void FileOpener::newJob(const QString& analysis)
{
    const std::string starter = m_desktop.workbench.find(analysis.toStdString())->identity().starterJob;
    makePage({starter, {}, QDir::homePath().toStdString()}, {}, tr("untitled"));
}

void FileOpener::restore(const Json& state)
{
    makePage({state.at("yaml"), {}, state.at("folder").get<std::string>()}, state.at("file").get<std::string>(),
             qString(state.at("name")))
        ->restore(state);
}

void FileOpener::load(std::function<Contents()> read)
{
    m_loads.emplace_back().start(
        [read = std::move(read), results = m_desktop.resultsFolder](const std::stop_token& /*stop*/) {
            Contents contents = read();
            if (!contents.result)
                contents.runs = earlierRuns(results / jobNameFor(contents.file).toStdString(), contents.file);
            return contents;
        },
        [this](const Contents& contents) {
            JobPage* page =
                makePage(contents.job, contents.result ? fs::path() : contents.file, jobNameFor(contents.file));
            if (contents.result)
                page->adoptResult(contents.result, contents.file);
            else
                page->adoptRuns(contents.runs);
        },
        [this](const QString& message) { showError(m_window, tr("Open"), message); });
}

void FileOpener::importData(const QStringList& paths)
{
    auto* dialog = new ImportDialog(m_desktop, paths, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        // The choices made here are in no file yet.
        makePage(dialog->job(), {}, qString(dialog->job().source))->document().text()->setModified(true);
    });
    dialog->open();
}

JobPage* FileOpener::makePage(const JobText& job, const fs::path& file, const QString& name)
{
    auto* page = new JobPage(m_desktop, m_queue, std::make_unique<JobDocument>(m_desktop.workbench, job, file, name));
    connect(page, &JobPage::newJobRequested, this,
            [this](const JobText& next) { makePage(next, {}, qString(next.source))->run({}); });
    Q_EMIT opened(page);
    return page;
}

} // namespace warpfit::ui
