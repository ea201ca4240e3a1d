#include "ui/shell/main_window.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "ui/benchmark/benchmark_page.h"
#include "ui/common/preferences.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/devices/devices_page.h"
#include "ui/shell/cluster_dialog.h"
#include "ui/shell/help_window.h"
#include "ui/shell/home_page.h"
#include "ui/shell/job_page.h"
#include "ui/shell/preferences_dialog.h"
#include "ui/shell/queue_panel.h"
#include "ui/shell/sidebar.h"

#include <QClipboard>
#include <QCloseEvent>
#include <QComboBox>
#include <QDir>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QStatusBar>
#include <QToolBar>

namespace warpfit::ui {

MainWindow::MainWindow(Desktop desktop)
    : m_desktop(std::move(desktop)), m_usualResultsFolder(m_desktop.resultsFolder),
      m_recovery(m_desktop.recoveryFolder,
                 [this] {
                     Json jobs = Json::array();
                     for (const JobPage* job : m_sidebar->jobs())
                         jobs.push_back(job->state());
                     return jobs;
                 }),
      m_devices(m_desktop.workbench), m_opener(m_desktop, m_queue, this), m_pages(new QStackedWidget),
      m_sidebar(new Sidebar(*m_pages)), m_across(new QSplitter), m_down(new QSplitter(Qt::Vertical)),
      m_deviceChoice(new QComboBox), m_deviceStatus(makeLabel({}, TextRole::Muted))
{
    applyPreferences();
    setWindowTitle(tr("Warpfit"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    buildPages();
    buildMenus();
    buildToolBar();
    m_deviceStatus->setWordWrap(false);
    statusBar()->addPermanentWidget(m_deviceStatus);

    resize(1280, 720);
    resetLayout();
    const QSettings settings;
    restoreGeometry(settings.value("geometry").toByteArray());
    m_across->restoreState(settings.value("across").toByteArray());
    m_down->restoreState(settings.value("down").toByteArray());

    connect(&m_devices, &DeviceMonitor::surveyed, this, &MainWindow::showDevices);
    connect(&m_queue, &TaskQueue::changed, this, &MainWindow::refreshActions);
    connect(m_pages, &QStackedWidget::currentChanged, this, &MainWindow::refreshActions);
    connect(&m_opener, &FileOpener::opened, this, [this](JobPage* page) {
        connect(&page->document(), &JobDocument::checked, this, &MainWindow::refreshActions);
        connect(page, &JobPage::runsChanged, this, &MainWindow::refreshActions);
        m_sidebar->addJob(page);
        statusBar()->clearMessage();
    });
    connect(&m_recovery, &Recovery::failed, this,
            [this](const QString& message) { statusBar()->showMessage(message); });
    statusBar()->showMessage(qString(Preferences::current().notice));
    QTimer::singleShot(0, this, &MainWindow::offerRecovery);
    refreshActions();
}

MainWindow::~MainWindow()
{
    // The pages refer to our members, which would otherwise go first.
    m_pages->disconnect(this);
    m_sidebar->blockSignals(true);
    delete takeCentralWidget();
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    BackgroundTask::waitForAll();
}

void MainWindow::buildPages()
{
    auto* home = new HomePage(m_desktop.workbench);
    m_sidebar->addPage(tr("Home"), home);
    m_sidebar->addJobsHeading();
    m_sidebar->addPage(tr("Devices"), new DevicesPage(m_desktop.workbench, m_devices));
    m_benchmark = new BenchmarkPage(m_desktop.workbench, m_queue, m_devices);
    m_sidebar->addPage(tr("Benchmark"), m_benchmark);
    m_sidebar->showPage(home);

    connect(home, &HomePage::openRequested, this, &MainWindow::askToOpen);
    connect(home, &HomePage::fileChosen, this, [this](const QString& path) { open({path}); });
    connect(home, &HomePage::newJobRequested, &m_opener, &FileOpener::newJob);
    connect(home, &HomePage::exampleChosen, this, [this](const QString& name) {
        statusBar()->showMessage(tr("Preparing the example…"));
        m_opener.openExample(name);
    });
    connect(&m_opener, &FileOpener::filesUsed, home, &HomePage::remember);
    connect(&m_devices, &DeviceMonitor::surveyed, home, &HomePage::showDevices);

    m_across->addWidget(m_sidebar);
    m_across->addWidget(m_pages);
    m_across->setStretchFactor(1, 1);
    m_down->addWidget(m_across);
    m_down->addWidget(new QueuePanel(m_queue));
    m_down->setStretchFactor(0, 1);
    for (QSplitter* splitter : {m_across, m_down})
        splitter->setHandleWidth(1);
    setCentralWidget(m_down);
}

void MainWindow::buildMenus()
{
    const auto add = [this](QMenu* menu, const char* name, const QString& text, const QKeySequence& keys,
                            const std::function<void()>& act) {
        QAction* action = menu->addAction(text, keys, this, act);
        action->setObjectName(name);
        return action;
    };
    QMenu* file = menuBar()->addMenu(tr("&File"));
    QMenu* newJob = file->addMenu(tr("&New Job"));
    for (const auto& analysis : m_desktop.workbench.analyses) {
        const Analysis::Identity identity = analysis->identity();
        add(newJob, "new", qString(identity.title), newJob->isEmpty() ? QKeySequence::New : QKeySequence(),
            [this, name = qString(identity.name)] { m_opener.newJob(name); });
    }
    m_open = add(file, "open", tr("&Open…"), QKeySequence::Open, [this] { askToOpen(); });
    m_jobActions << add(file, "save", tr("&Save"), QKeySequence::Save, [this] { currentJob()->save(false); })
                 << add(file, "saveAs", tr("Save &As…"), QKeySequence::SaveAs, [this] { currentJob()->save(true); });
    m_export = add(file, "export", tr("&Export…"), tr("Ctrl+E"), [this] { exportShown(); });
    file->addSeparator();
    m_jobActions << add(file, "close", tr("&Close Job"), QKeySequence::Close, [this] { closeJob(); });
    add(file, "quit", tr("&Quit"), tr("Ctrl+Q"), [this] { close(); });

    QMenu* edit = menuBar()->addMenu(tr("&Edit"));
    m_jobActions << add(edit, "undo", tr("&Undo"), QKeySequence::Undo, [this] {
        currentJob()->document().text()->undo();
    }) << add(edit, "redo", tr("&Redo"), QKeySequence::Redo, [this] { currentJob()->document().text()->redo(); });

    edit->addSeparator();
    add(edit, "preferences", tr("&Preferences…"), tr("Ctrl+,"), [this] { editPreferences(); });

    QMenu* job = menuBar()->addMenu(tr("&Job"));
    m_run = add(job, "run", tr("&Run"), tr("Ctrl+R"),
                [this] { currentJob()->run(m_deviceChoice->currentData().toString()); });
    m_cancel = add(job, "cancel", tr("&Cancel"), tr("Ctrl+."), [this] { m_queue.cancelRunning(); });
    m_resume = add(job, "resume", tr("Res&ume"), tr("Ctrl+Shift+R"), [this] { currentJob()->resume(); });
    job->addSeparator();
    m_soundJobActions << add(job, "copyCommand", tr("Copy Co&mmand"), {}, [this] { copyCommand(); })
                      << add(job, "exportForCluster", tr("&Export for Cluster…"), {}, [this] { exportForCluster(); })
                      << add(job, "benchmarkJob", tr("&Benchmark This Job"), {}, [this] {
                             m_benchmark->startJob(currentJob()->snapshot({}));
                             m_sidebar->showPage(m_benchmark);
                         });
    for (QMenu* menu : {file, edit, job})
        menu->setToolTipsVisible(true);

    add(menuBar()->addMenu(tr("&View")), "resetLayout", tr("&Reset Layout"), {}, [this] {
        JobPage::forgetLayout();
        resetLayout();
    });
    QMenu* help = menuBar()->addMenu(tr("&Help"));
    add(help, "help", tr("&Manual"), Qt::Key_F1, [this] { showHelp(); });
    add(help, "about", tr("&About Warpfit"), {}, [this] {
        QMessageBox::about(this, tr("About Warpfit"),
                           tr("Warpfit %1\n\nFits, signal processing and power analyses on the CPU and on NVIDIA "
                              "GPUs.\nBuilt with Qt and QCustomPlot.")
                               .arg(qString(version())));
    });
}

void MainWindow::buildToolBar()
{
    QToolBar* bar = addToolBar(tr("Job"));
    bar->setMovable(false);
    bar->setToolButtonStyle(Qt::ToolButtonTextOnly);
    m_run->setIconText(tr("▶ Run"));
    m_cancel->setIconText(tr("■ Cancel"));
    bar->addActions({m_open, m_export});
    bar->addSeparator();
    bar->addActions({m_run, m_cancel, m_resume});
    bar->addSeparator();
    bar->addWidget(new QLabel(tr("Device")));
    m_deviceChoice->setAccessibleName(tr("Device"));
    m_deviceChoice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_deviceChoice->addItem(tr("as the job says"), QString());
    for (const QString device : {"auto", "cpu"})
        m_deviceChoice->addItem(device, device);
    bar->addWidget(m_deviceChoice);
}

void MainWindow::resetLayout()
{
    m_across->setSizes({170, width() - 170});
    m_down->setSizes({height() - 90, 90});
    for (JobPage* job : m_sidebar->jobs())
        job->resetLayout();
}

void MainWindow::refreshActions()
{
    const JobPage* job = currentJob();
    QString obstacle = tr("Open a job or an example first.");
    const auto allow = [&obstacle](const QList<QAction*>& actions, bool allowed) {
        for (QAction* action : actions) {
            action->setEnabled(allowed);
            action->setToolTip(allowed ? QString() : toolTipOf(obstacle));
        }
    };
    allow(m_jobActions, job != nullptr);
    if (job) {
        const std::optional<InputError>& problem = job->document().problem();
        obstacle = problem ? QString(problem->what()) : tr("The settings are being checked.");
    }
    m_run->setEnabled(job && job->document().job());
    allow(m_soundJobActions, m_run->isEnabled());
    m_run->setToolTip(m_run->isEnabled() ? tr("Queue this job (Ctrl+R)") : toolTipOf(obstacle));
    m_cancel->setEnabled(m_queue.isBusy());
    m_cancel->setToolTip(m_cancel->isEnabled() ? tr("Stop what is running (Ctrl+.)") : tr("Nothing is running."));
    m_resume->setEnabled(job && job->canResume());
    m_resume->setToolTip(m_resume->isEnabled()
                             ? tr("Go on with the interrupted run, with the settings that it had (Ctrl+Shift+R)")
                             : tr("This job has no interrupted run."));
    m_export->setToolTip(tr("Save the plot, table or report that is shown (Ctrl+E)"));
}

void MainWindow::showDevices(const DevicesReport& report)
{
    QStringList parts;
    for (const GpuInfo& gpu : report.survey.gpus) {
        const QString id = qString(gpuId(gpu));
        parts.push_back(QString("%1 %2, %3").arg(id, qString(gpu.name), qString(memoryText(gpu))));
        if (gpu.isUsable() && m_deviceChoice->findData(id) < 0)
            m_deviceChoice->addItem(id, id);
    }
    if (std::ranges::count_if(report.survey.gpus, &GpuInfo::isUsable) > 1 && m_deviceChoice->findData("gpu") < 0)
        m_deviceChoice->addItem(tr("all GPUs"), "gpu");
    parts.push_back(tr("CPU, %1").arg(qString(counted(report.cpu.threads, "thread"))));
    m_deviceStatus->setText(parts.join("   |   "));
}

void MainWindow::askToOpen()
{
    askWhatToOpen(this, tr("Open Data, a Job or a Result"), {}, [this](const QStringList& paths) { open(paths); });
}

void MainWindow::exportShown()
{
    QWidget* page = m_pages->currentWidget();
    QList<QWidget*> widgets = page->findChildren<QWidget*>();
    widgets.push_front(page);
    for (QWidget* widget : std::as_const(widgets)) {
        if (auto* exportable = dynamic_cast<Exportable*>(widget); exportable && widget->isVisible()) {
            exportable->exportContent();
            return;
        }
    }
    statusBar()->showMessage(tr("Show a plot, a table or the benchmark to export it."), 5000);
}

void MainWindow::applyPreferences()
{
    const Settings& settings = Preferences::load().settings;
    applyTheme(settings.text("desktop.theme"), settings.optionalNumber("desktop.font_size"));
    m_desktop.resultsFolder =
        settings.has("desktop.results_folder")
            ? std::filesystem::path(QDir::homePath().toStdString()) / settings.text("desktop.results_folder")
            : m_usualResultsFolder;
    update();
}

void MainWindow::editPreferences()
{
    auto* dialog = new PreferencesDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &PreferencesDialog::changed, this, &MainWindow::applyPreferences, Qt::QueuedConnection);
    dialog->open();
}

void MainWindow::showHelp()
{
    auto* help = findChild<HelpWindow*>();
    help = help ? help : new HelpWindow(this);
    const Analysis* analysis = currentJob() ? currentJob()->document().analysis() : nullptr;
    help->showPage(analysis ? qString(analysis->identity().name)
                            : (m_benchmark->isVisible() ? "performance" : "desktop"));
    help->show();
    help->raise();
}

void MainWindow::copyCommand()
{
    const Outcome outcome = attempt([this] {
        QGuiApplication::clipboard()->setText(currentJob()->command(m_deviceChoice->currentData().toString()));
        statusBar()->showMessage(tr("Copied: %1").arg(QGuiApplication::clipboard()->text()));
    });
    if (!outcome.isDone())
        showError(this, tr("Copy Command"), qString(outcome.message));
}

void MainWindow::exportForCluster()
{
    const Outcome outcome = attempt([this] {
        const JobDocument& document = currentJob()->document();
        (new ClusterDialog(checkJob(currentJob()->snapshot({}), m_desktop.workbench),
                           document.folder() / (document.name().toStdString() + ".sbatch"), this))
            ->open();
    });
    if (!outcome.isDone())
        showError(this, tr("Export for Cluster"), qString(outcome.message));
}

void MainWindow::offerRecovery()
{
    const Json jobs = m_recovery.claimAbandoned();
    if (jobs.empty()) {
        m_recovery.dropClaimed();
        return;
    }
    auto* box = new QMessageBox(QMessageBox::Question, tr("Restore Work"),
                                tr("Warpfit ended with %1 open. Restore the edits, and go on with any unfinished runs?")
                                    .arg(qString(counted(std::ssize(jobs), "job"))),
                                {}, this);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* restore = box->addButton(tr("Restore"), QMessageBox::AcceptRole);
    restore->setObjectName("restore");
    box->setDefaultButton(restore);
    box->setEscapeButton(box->addButton(tr("Ask Next Time"), QMessageBox::RejectRole));
    connect(box->addButton(tr("Discard"), QMessageBox::DestructiveRole), &QPushButton::clicked, &m_recovery,
            &Recovery::dropClaimed);
    connect(restore, &QPushButton::clicked, this, [this, jobs] {
        const Outcome outcome = attempt([&] {
            for (const Json& job : jobs)
                m_opener.restore(job);
            m_recovery.dropClaimed();
        });
        if (!outcome.isDone())
            showError(this, tr("Restore Work"), qString(outcome.message));
    });
    box->open();
}

void MainWindow::closeJob()
{
    JobPage* job = currentJob();
    QStringList losses;
    if (job->isRunning())
        losses.push_back(tr("%1 is running, and will be cancelled.").arg(job->document().name()));
    if (job->document().isModified())
        losses.push_back(tr("%1 has changes that are not saved.").arg(job->document().name()));
    if (!losses.isEmpty() && !confirm(this, losses.join('\n'), tr("Close Anyway")))
        return;
    job->cancelRuns();
    m_sidebar->removeJob(job);
}

JobPage* MainWindow::currentJob() const
{
    return qobject_cast<JobPage*>(m_pages->currentWidget());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    QStringList losses;
    if (m_queue.isBusy())
        losses.push_back(tr("A run is under way, and will be cancelled."));
    for (const JobPage* job : m_sidebar->jobs()) {
        if (job->document().isModified())
            losses.push_back(tr("%1 has changes that are not saved.").arg(job->document().name()));
    }
    const auto isKept = [&] {
        const Outcome outcome = attempt([&] {
            m_recovery.finish(!losses.isEmpty() || std::ranges::any_of(m_sidebar->jobs(), &JobPage::canResume));
        });
        return outcome.isDone() ||
               confirm(this, tr("The work cannot be kept for next time. %1").arg(qString(outcome.message)),
                       tr("Quit Anyway"));
    };
    if ((!losses.isEmpty() &&
         !confirm(this, losses.join('\n') + tr("\n\nThe next start will offer to restore this."), tr("Quit"))) ||
        !isKept()) {
        event->ignore();
        return;
    }
    m_queue.cancelRunning();
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    settings.setValue("across", m_across->saveState());
    settings.setValue("down", m_down->saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    event->setAccepted(event->mimeData()->hasUrls());
}

void MainWindow::dropEvent(QDropEvent* event)
{
    QStringList paths;
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile())
            paths.push_back(url.toLocalFile());
    }
    open(paths);
}

} // namespace warpfit::ui
