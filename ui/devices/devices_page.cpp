#include "ui/devices/devices_page.h"

#include "ui/common/widgets.h"
#include "ui/devices/gpu_card.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QPushButton>

namespace warpfit::ui {

DevicesPage::DevicesPage(const Workbench& workbench, DeviceMonitor& monitor)
    : m_workbench(workbench), m_monitor(monitor), m_diagnosis(makeLabel(tr("Looking for GPUs…"), TextRole::Note)),
      m_cpuTitle(makeLabel({}, TextRole::Heading)), m_cpuFacts(new FactsView), m_gpuColumn(new QVBoxLayout)
{
    m_diagnosis->setObjectName("diagnosis");
    auto* copy = new QPushButton(tr("Copy Diagnostics"));
    copy->setObjectName("copyDiagnostics");
    copy->setToolTip(tr("Copies what warpfit-cli devices --json prints"));
    auto* head = new QHBoxLayout;
    head->addWidget(makeLabel(tr("Devices"), TextRole::Title), 1);
    head->addWidget(copy);
    QFrame* cpu = makeCard();
    cpu->layout()->addWidget(m_cpuTitle);
    cpu->layout()->addWidget(m_cpuFacts);

    QBoxLayout* column = scrollingColumn(this);
    column->addLayout(head);
    column->addWidget(m_diagnosis);
    column->addLayout(m_gpuColumn);
    column->addWidget(cpu);
    column->addStretch();
    connect(copy, &QPushButton::clicked, this,
            [this] { QGuiApplication::clipboard()->setText(qString(m_diagnostics)); });
    connect(&monitor, &DeviceMonitor::surveyed, this, &DevicesPage::showReport);
}

void DevicesPage::showEvent(QShowEvent* event)
{
    m_monitor.setWatched(true);
    QWidget::showEvent(event);
}

void DevicesPage::hideEvent(QHideEvent* event)
{
    m_monitor.setWatched(false);
    QWidget::hideEvent(event);
}

void DevicesPage::showReport(const DevicesReport& report)
{
    m_diagnostics = jsonText(devicesJson(report));
    const std::optional<std::string> problem = diagnosis(report.survey);
    showText(m_diagnosis, problem ? tr("Everything runs on the CPU. %1").arg(qString(*problem)) : QString());
    m_cpuTitle->setText(QString("cpu  ·  %1").arg(qString(report.cpu.name)));
    m_cpuFacts->setFacts(cpuFacts(report));
    if (m_cards.size() != report.survey.gpus.size()) {
        clearLayout(m_gpuColumn);
        m_cards.resize(report.survey.gpus.size());
        for (GpuCard*& card : m_cards) {
            card = new GpuCard(m_workbench);
            m_gpuColumn->addWidget(card);
        }
    }
    for (std::size_t i = 0; i < m_cards.size(); ++i)
        m_cards[i]->showReadings(report, i);
}

} // namespace warpfit::ui
