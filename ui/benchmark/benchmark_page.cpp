#include "ui/benchmark/benchmark_page.h"

#include "core/benchmark/comparison.h"
#include "core/benchmark/overlay.h"
#include "ui/benchmark/report_export.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>

namespace warpfit::ui {
namespace {

std::vector<std::string> checkedNames(const QList<QCheckBox*>& boxes)
{
    std::vector<std::string> names;
    for (const QCheckBox* box : boxes) {
        if (box->isChecked())
            names.push_back(box->objectName().toStdString());
    }
    return names;
}

} // namespace

BenchmarkPage::BenchmarkPage(const Workbench& workbench, TaskQueue& queue, DeviceMonitor& devices)
    : m_workbench(workbench), m_queue(queue), m_deviceRow(new QHBoxLayout), m_length(new QComboBox),
      m_start(new QPushButton(tr("Start"))), m_stop(new QPushButton(tr("Stop"))),
      m_export(new QPushButton(tr("Export Report…"))), m_charted(new QComboBox), m_againstTime(new PlotWidget),
      m_againstSize(new PlotWidget), m_table(new QTableWidget), m_remarks(makeLabel({}, TextRole::Muted))
{
    m_length->addItems({tr("Quick"), tr("Full")});
    m_length->setAccessibleName(tr("Length"));
    m_start->setProperty("role", "primary");
    m_charted->setAccessibleName(tr("Workload to chart"));
    m_charted->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_againstTime->addControl(m_charted);
    m_table->setAccessibleName(tr("Benchmark results"));
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setShowGrid(false);
    m_table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_table->setMinimumHeight(90);
    m_table->setAlternatingRowColors(true);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    m_table->horizontalHeader()->setStretchLastSection(true);
    for (const auto& [widget, name] :
         std::initializer_list<std::pair<QWidget*, const char*>>{{m_start, "start"},
                                                                 {m_stop, "stop"},
                                                                 {m_againstTime, "againstTime"},
                                                                 {m_againstSize, "againstSize"},
                                                                 {m_table, "comparison"}})
        widget->setObjectName(name);

    auto* head = new QHBoxLayout;
    head->addWidget(makeLabel(tr("Benchmark"), TextRole::Title), 1);
    auto* overlay = new QPushButton(tr("Overlay…"));
    overlay->setObjectName("overlay");
    overlay->setToolTip(tr("Show the timings in another machine's JSON beside these"));
    connect(overlay, &QPushButton::clicked, this, &BenchmarkPage::askForOverlay);
    for (QWidget* control : std::initializer_list<QWidget*>{m_length, m_start, m_stop, overlay, m_export})
        head->addWidget(control);
    auto* charts = new QHBoxLayout;
    for (PlotWidget* plot : {m_againstTime, m_againstSize}) {
        plot->setMinimumHeight(270);
        charts->addWidget(plot, 1);
    }
    QBoxLayout* column = scrollingColumn(this);
    column->setSpacing(8);
    column->addLayout(head);
    column->addLayout(makeChoices());
    column->addLayout(charts, 3);
    column->addWidget(m_table, 2);
    column->addWidget(m_remarks);

    connect(m_start, &QPushButton::clicked, this, [this] { start(options()); });
    connect(m_stop, &QPushButton::clicked, this, [this] { m_queue.cancel(m_taskId); });
    connect(m_export, &QPushButton::clicked, this, &BenchmarkPage::exportContent);
    connect(m_charted, &QComboBox::activated, this, [this](int index) {
        m_following = index == m_charted->count() - 1;
        drawCharts();
    });
    connect(&queue, &TaskQueue::changed, this, &BenchmarkPage::poll);
    connect(&queue, &TaskQueue::ended, this, &BenchmarkPage::onTaskEnded);
    connect(&devices, &DeviceMonitor::surveyed, this, [this](const DevicesReport& report) {
        for (const GpuInfo& gpu : report.survey.gpus) {
            if (gpu.isUsable())
                addDeviceChoice(qString(gpuId(gpu)), qString(gpu.name));
        }
        if (m_devices.size() == 1)
            m_devices.front()->setText(tr("cpu: with no GPU, one thread is compared with all"));
    });
    drawCharts();
    fillTable();
    refreshButtons();
}

QLayout* BenchmarkPage::makeChoices()
{
    auto* workloadRow = new QGridLayout;
    constexpr int perRow = 6;
    for (const Workload& workload : m_workbench.workloads()) {
        const QString name = qString(workload.name);
        if (!m_workloads.isEmpty() && m_workloads.back()->objectName() == name)
            continue;
        QCheckBox* box = m_workloads.emplace_back(new QCheckBox(name));
        box->setObjectName(name);
        box->setChecked(true);
        connect(box, &QCheckBox::toggled, this, &BenchmarkPage::refreshButtons);
        workloadRow->addWidget(box, workloadRow->count() / perRow, workloadRow->count() % perRow);
    }
    workloadRow->setColumnStretch(perRow, 1);
    workloadRow->setHorizontalSpacing(16);
    workloadRow->setVerticalSpacing(4);
    m_deviceRow->setSpacing(16);
    m_deviceRow->addStretch();
    addDeviceChoice("cpu", {});

    auto* choices = new QFormLayout;
    choices->setVerticalSpacing(4);
    choices->setHorizontalSpacing(12);
    choices->addRow(tr("Workloads"), workloadRow);
    choices->addRow(tr("Devices"), m_deviceRow);
    return choices;
}

void BenchmarkPage::addDeviceChoice(const QString& id, const QString& name)
{
    if (std::ranges::count(m_devices, id, &QObject::objectName) > 0)
        return;
    QCheckBox* box = m_devices.emplace_back(new QCheckBox((id + ' ' + name).trimmed()));
    box->setObjectName(id);
    box->setChecked(true);
    connect(box, &QCheckBox::toggled, this, &BenchmarkPage::refreshButtons);
    m_deviceRow->insertWidget(m_deviceRow->count() - 1, box);
}

BenchmarkOptions BenchmarkPage::options() const
{
    BenchmarkOptions options{
        .workloads = checkedNames(m_workloads), .full = m_length->currentIndex() == 1, .withSlowVariants = false};
    for (const std::string& device : checkedNames(m_devices))
        options.devices.push_back(parseDeviceRequest(device).value_or(DeviceRequest{}));
    return options;
}

void BenchmarkPage::startJob(const JobText& job)
{
    m_queue.cancel(m_taskId);
    BenchmarkOptions chosen = options();
    chosen.job = job;
    start(chosen);
}

void BenchmarkPage::askForOverlay()
{
    askWhatToOpen(this, tr("Overlay Another Machine's JSON"), {}, [this](const QStringList& paths) {
        for (const QString& path : paths) {
            if (const Outcome outcome =
                    attempt([&] { m_others = overlaid(m_others, readOverlay(path.toStdString())); });
                !outcome.isDone())
                showError(this, tr("Overlay"), qString(outcome.message));
        }
        showMeasurements();
    });
}

void BenchmarkPage::start(const BenchmarkOptions& chosen)
{
    m_monitor = std::make_shared<BenchmarkMonitor>();
    m_following = true;
    m_charted->clear();
    m_taskId = m_queue.add({tr("Benchmark"), [options = chosen, monitor = m_monitor, &workbench = m_workbench](
                                                 Progress& progress, const std::stop_token& stop) {
                                runBenchmark(options, workbench, *monitor, progress, stop);
                            }});
    poll();
}

void BenchmarkPage::onTaskEnded(const Task& task)
{
    if (task.id != m_taskId)
        return;
    poll();
    m_taskId = 0;
    refreshButtons();
    if (task.state == Task::State::Failed) {
        setRole(m_remarks, TextRole::Error);
        if (m_own.failures.empty()) // else the remarks have the cause, beside what they say of the other devices
            showText(m_remarks, task.message);
    }
}

void BenchmarkPage::refreshButtons()
{
    const auto allow = [](QPushButton* button, const QString& obstacle) {
        button->setEnabled(obstacle.isEmpty());
        button->setToolTip(obstacle);
    };
    const bool chosen = !checkedNames(m_workloads).empty() && !checkedNames(m_devices).empty();
    const QString unchosen = chosen ? QString() : tr("Choose a workload and a device.");
    allow(m_start, m_taskId != 0 ? tr("A benchmark is already in the queue.") : unchosen);
    allow(m_stop, m_taskId != 0 ? QString() : tr("No benchmark is running."));
    allow(m_export, comparisonTable(m_own).size() > 1 ? QString() : tr("Run the benchmark first."));
}

void BenchmarkPage::poll()
{
    if (m_taskId == 0)
        return;
    m_own = m_monitor->poll();
    showMeasurements();
}

void BenchmarkPage::showMeasurements()
{
    m_measurements = overlaid(m_own, m_others);
    int count = 0;
    for (const WorkloadResults& workload : m_measurements.workloads) {
        if (workload.samples.empty() && workload.points.empty())
            break;
        if (count == m_charted->count())
            m_charted->addItem({});
        m_charted->setItemText(count++, qString(workload.title));
    }
    while (m_charted->count() > count)
        m_charted->removeItem(count);
    if (m_following && count > 0)
        m_charted->setCurrentIndex(std::clamp(static_cast<int>(m_own.workloads.size()), 1, count) - 1);
    drawCharts();
    fillTable();
    refreshButtons();
}

void BenchmarkPage::drawCharts()
{
    const int index = m_charted->currentIndex();
    const WorkloadResults none{.title = tr("Throughput").toStdString(),
                               .unit = tr("items").toStdString(),
                               .itemUnit = tr("items").toStdString()};
    const WorkloadResults& workload = index < 0 ? none : m_measurements.workloads[index];
    m_charted->setVisible(index >= 0);
    m_againstTime->setChart(rateAgainstTime(workload));
    m_againstSize->setChart(rateAgainstSize(workload));
}

void BenchmarkPage::fillTable()
{
    const std::vector<std::vector<std::string>> rows = comparisonTable(m_measurements);
    const bool grew = m_table->rowCount() + 1 < std::ssize(rows);
    m_table->setColumnCount(static_cast<int>(rows.front().size()));
    m_table->setRowCount(static_cast<int>(rows.size() - 1));
    for (int column = 0; column < m_table->columnCount(); ++column) {
        m_table->setHorizontalHeaderItem(column, new QTableWidgetItem(qString(rows.front()[column])));
        for (int row = 0; row < m_table->rowCount(); ++row)
            m_table->setItem(row, column, new QTableWidgetItem(qString(rows[row + 1][column])));
    }
    m_table->resizeColumnsToContents();
    if (grew && m_following)
        m_table->scrollToBottom();

    QStringList sentences;
    for (const std::string& remark : remarks(m_measurements))
        sentences.push_back(qString(remark));
    if (m_table->rowCount() == 0 && m_taskId == 0)
        sentences.push_back(
            tr("Press Start. Quick takes under half a minute; Full tries more sizes and takes several minutes."));
    setRole(m_remarks, TextRole::Muted);
    showText(m_remarks, sentences.join(' '));
}

void BenchmarkPage::exportContent()
{
    if (!m_export->isEnabled()) {
        showError(this, tr("Export Report"), m_export->toolTip());
        return;
    }
    askWhereToSave(this, tr("Export Report"), "benchmark.html", {tr("Web page (*.html)"), tr("PDF document (*.pdf)")},
                   [this](const std::filesystem::path& path) {
                       m_exporting.start(
                           [own = m_own, others = m_others, path](const std::stop_token& /*stop*/) {
                               exportReport(own, others, path);
                               return path;
                           },
                           [this](const std::filesystem::path& saved) { announceSaved(this, saved); },
                           [this](const QString& message) { showError(this, tr("Export Report"), message); });
                   });
}

} // namespace warpfit::ui
