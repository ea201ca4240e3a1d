#include "ui/shell/home_page.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QGridLayout>
#include <QPushButton>
#include <QSettings>

namespace warpfit::ui {
namespace {

constexpr const char* recentKey = "recentFiles";
constexpr int maxRecentFiles = 10;

} // namespace

HomePage::HomePage(const Workbench& workbench)
    : m_devices(makeLabel(tr("Looking for GPUs…"), TextRole::Note)), m_recent(new QVBoxLayout)
{
    QBoxLayout* column = scrollingColumn(this);
    column->addWidget(makeLabel(tr("Warpfit"), TextRole::Title));
    column->addWidget(makeLabel(
        tr("Fits and power analyses on your CPU or GPU. Open data, a job or a result, or drop one on this window."),
        TextRole::Muted));

    auto* starts = new QHBoxLayout;
    auto* open = new QPushButton(tr("Open…"));
    open->setProperty("role", "primary");
    connect(open, &QPushButton::clicked, this, &HomePage::openRequested);
    starts->addWidget(open);
    starts->addSpacing(16);
    starts->addWidget(new QLabel(tr("New job:")));
    for (const auto& analysis : workbench.analyses) {
        const Analysis::Identity identity = analysis->identity();
        auto* button = new QPushButton(qString(identity.title));
        button->setObjectName("new_" + qString(identity.name));
        connect(button, &QPushButton::clicked, this,
                [this, name = qString(identity.name)] { Q_EMIT newJobRequested(name); });
        starts->addWidget(button);
    }
    starts->addStretch();
    column->addLayout(starts);
    column->addWidget(m_devices);

    column->addWidget(makeLabel(tr("Examples"), TextRole::Heading));
    auto* cards = new QGridLayout;
    cards->setSpacing(12);
    for (const Example& example : workbench.examples())
        cards->addWidget(exampleCard(example), cards->count() / 2, cards->count() % 2);
    column->addLayout(cards);

    column->addWidget(makeLabel(tr("Recent files"), TextRole::Heading));
    m_recent->setSpacing(2);
    column->addLayout(m_recent);
    column->addStretch();
}

QWidget* HomePage::exampleCard(const Example& example)
{
    auto* card = new QPushButton;
    card->setObjectName(qString(example.name));
    card->setAccessibleName(qString(example.title));
    card->setProperty("role", "card");
    card->setCursor(Qt::PointingHandCursor);
    card->setMinimumHeight(fontMetrics().height() * 4 + 24);
    auto* layout = new QVBoxLayout(card);
    layout->setContentsMargins(16, 12, 16, 10);
    for (QLabel* label : {makeLabel(qString(example.title), TextRole::Heading),
                          makeLabel(qString(example.description), TextRole::Muted)}) {
        label->setAttribute(Qt::WA_TransparentForMouseEvents);
        label->setTextInteractionFlags(Qt::NoTextInteraction);
        layout->addWidget(label);
    }
    layout->addStretch();
    connect(card, &QPushButton::clicked, this, [this, card] { Q_EMIT exampleChosen(card->objectName()); });
    return card;
}

void HomePage::showDevices(const DevicesReport& report)
{
    QStringList usable;
    for (const GpuInfo& gpu : report.survey.gpus) {
        if (gpu.isUsable())
            usable.push_back(qString(gpu.name));
    }
    const QString cpu = tr("%1 with %2").arg(qString(report.cpu.name), qString(counted(report.cpu.threads, "thread")));
    m_devices->setText(
        usable.isEmpty()
            ? tr("Everything runs on the CPU, %1. %2").arg(cpu, qString(diagnosis(report.survey).value_or("")))
            : tr("Ready: %1, and %2.").arg(usable.join(", "), cpu));
}

void HomePage::remember(const QStringList& paths)
{
    QSettings settings;
    QStringList recent = settings.value(recentKey).toStringList();
    for (const QString& path : paths)
        recent.push_front(QFileInfo(path).absoluteFilePath());
    recent.removeDuplicates();
    settings.setValue(recentKey, recent.mid(0, maxRecentFiles));
}

void HomePage::showEvent(QShowEvent* event)
{
    listRecentFiles();
    QWidget::showEvent(event);
}

void HomePage::listRecentFiles()
{
    clearLayout(m_recent);
    const QStringList recent = QSettings().value(recentKey).toStringList();
    if (recent.isEmpty())
        m_recent->addWidget(makeLabel(tr("Files that you open will be listed here."), TextRole::Muted));
    for (const QString& path : recent) {
        auto* link = new QPushButton(fontMetrics().elidedText(path, Qt::ElideMiddle, 800).replace('&', "&&"));
        link->setProperty("role", "link");
        link->setEnabled(QFileInfo::exists(path));
        link->setToolTip(link->isEnabled() ? toolTipOf(path) : tr("This file is no longer there."));
        connect(link, &QPushButton::clicked, this, [this, path] { Q_EMIT fileChosen(path); });
        m_recent->addWidget(link, 0, Qt::AlignLeft);
    }
}

} // namespace warpfit::ui
