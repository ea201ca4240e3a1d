#include "ui/devices/gpu_card.h"

#include "core/benchmark/benchmark.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QPushButton>

namespace warpfit::ui {
namespace {

constexpr double historySeconds = 60;

} // namespace

GpuCard::GpuCard(const Workbench& workbench)
    : m_workbench(workbench), m_title(makeLabel({}, TextRole::Heading)), m_facts(new FactsView), m_plot(new PlotWidget),
      m_test(new QPushButton(tr("Test"))), m_verdict(makeLabel({}))
{
    m_test->setObjectName("test");
    m_verdict->setObjectName("verdict");
    auto* details = new QVBoxLayout;
    details->addWidget(m_title);
    details->addWidget(m_facts);
    details->addWidget(m_test, 0, Qt::AlignLeft);
    details->addWidget(m_verdict);
    details->addStretch();
    m_verdict->hide();
    auto* columns = new QHBoxLayout;
    columns->addLayout(details, 1);
    columns->addWidget(m_plot, 1);

    QFrame* card = makeCard();
    qobject_cast<QBoxLayout*>(card->layout())->addLayout(columns);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(card);
    connect(m_test, &QPushButton::clicked, this, &GpuCard::test);
}

void GpuCard::showReadings(const DevicesReport& report, std::size_t card)
{
    const GpuInfo& gpu = report.survey.gpus.at(card);
    m_title->setText(QString("%1  ·  %2").arg(qString(gpuId(gpu)), qString(gpu.name)));
    m_facts->setFacts(gpuFacts(report, card));
    m_test->setEnabled(gpu.isUsable());
    m_test->setToolTip(gpu.isUsable() ? tr("Run a small fit on this card and on the CPU, and compare them")
                                      : toolTipOf(qString(cardProblem(report.survey, gpu))));
    m_history.push_back({m_clock.seconds(), gpu});
    while (m_history.front().atSeconds < m_history.back().atSeconds - historySeconds)
        m_history.pop_front();
    drawHistory();
}

void GpuCard::drawHistory()
{
    Chart chart{.x = {.label = tr("Time before now (s)").toStdString(), .range = {{-historySeconds, 0}}},
                .y = {.label = tr("% or °C").toStdString(), .range = {{0, 102}}}};
    const auto addSeries = [&](const QString& name, const std::function<std::optional<double>(const GpuInfo&)>& read) {
        Series series{.name = name.toStdString(), .style = Series::Style::Line};
        for (const Reading& reading : m_history) {
            if (const std::optional<double> value = read(reading.gpu)) {
                series.x.push_back(reading.atSeconds - m_history.back().atSeconds);
                series.y.push_back(*value);
            }
        }
        if (!series.x.empty())
            chart.series.push_back(std::move(series));
    };
    addSeries(tr("Utilisation"), &GpuInfo::utilizationPercent);
    addSeries(tr("Memory"), [](const GpuInfo& gpu) -> std::optional<double> {
        if (!gpu.memoryFreeBytes || !gpu.memoryTotalBytes)
            return std::nullopt;
        return 100 - 100 * static_cast<double>(*gpu.memoryFreeBytes) / static_cast<double>(*gpu.memoryTotalBytes);
    });
    addSeries(tr("Temperature"), &GpuInfo::temperatureC);
    m_plot->setVisible(!chart.series.empty());
    m_plot->setChart(chart);
}

void GpuCard::test()
{
    const auto say = [this](TextRole role, const QString& text) {
        setRole(m_verdict, role);
        showText(m_verdict, text);
    };
    say(TextRole::Muted, tr("Testing…"));
    m_testing.start([index = m_history.back().gpu.device().index,
                     &workbench = m_workbench](const std::stop_token& /*stop*/) { return testGpu(index, workbench); },
                    [say](const std::string& verdict) { say(TextRole::Note, qString(verdict)); },
                    [say](const QString& message) { say(TextRole::Error, message); });
}

} // namespace warpfit::ui
