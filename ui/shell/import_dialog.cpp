#include "ui/shell/import_dialog.h"

#include "core/job/inspect.h"
#include "core/job/yaml_edit.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QPushButton>

namespace warpfit::ui {

ImportDialog::ImportDialog(const Desktop& desktop, QStringList files, QWidget* parent)
    : QDialog(parent), m_desktop(desktop), m_files(std::move(files)), m_facts(new FactsView), m_dataset(new QComboBox),
      m_message(makeLabel(tr("Reading…"), TextRole::Muted)), m_columns(new QHBoxLayout),
      m_create(new QPushButton(tr("Create Job")))
{
    setWindowTitle(tr("Import"));
    resize(920, 580);
    const QString first = QFileInfo(m_files.front()).fileName();
    auto* details = new QWidget;
    details->setFixedWidth(300);
    QBoxLayout* column = scrollingColumn(details, 8);
    column->setSpacing(10);
    column->addWidget(makeLabel(m_files.size() == 1 ? first : tr("%1 and %2 more").arg(first).arg(m_files.size() - 1),
                                TextRole::Heading));
    column->addWidget(m_facts);
    column->addWidget(m_dataset);
    column->addWidget(m_message);
    column->addStretch();
    m_dataset->setAccessibleName(tr("Dataset to read"));
    m_dataset->hide();
    m_columns->addWidget(details, 0, Qt::AlignLeft);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_create->setObjectName("create");
    m_create->setProperty("role", "primary");
    m_create->setEnabled(false);
    m_create->setDefault(true);
    buttons->addButton(m_create, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(m_columns, 1);
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_dataset, &QComboBox::activated, this, &ImportDialog::makeJob);

    m_inspecting.start([path = m_files.front().toStdString(), &workbench = desktop.workbench](
                           const std::stop_token& /*stop*/) { return inspectFile(path, workbench); },
                       [this](const Json& inspection) { showInspection(inspection); },
                       [this](const QString& message) { showProblem(message); });
}

void ImportDialog::showInspection(const Json& inspection)
{
    m_analysis = m_desktop.workbench.find(inspection.at("analysis").get<std::string>());
    Facts facts = inspectionFacts(inspection);
    const auto warnings = std::ranges::find(facts, "warnings", &Fact::label);
    setRole(m_message, TextRole::Warning);
    showText(m_message, warnings == facts.end() ? QString() : qString(warnings->value));
    std::erase_if(facts, [](const Fact& fact) {
        return fact.label == "path" || fact.label == "kind" || fact.label == "warnings";
    });
    for (Fact& fact : facts) {
        const QString label = qString(fact.label).replace("dtype", "pixel type").replace('_', ' ');
        fact.label = (label.left(1).toUpper() + label.mid(1)).toStdString();
    }
    m_facts->setFacts(facts);
    for (const Json& dataset : inspection.value("datasets", Json::array())) {
        if (!inspection.contains("dataset") && dataset.at("shape").size() >= 2)
            m_dataset->addItem(qString(dataset.at("name")));
    }
    m_dataset->setVisible(m_dataset->count() > 0);
    m_preview = m_desktop.pageOf(*m_analysis).makePreview();
    m_columns->addWidget(m_preview, 1);
    makeJob();
}

void ImportDialog::makeJob()
{
    const QFileInfo first(m_files.front());
    m_job = {m_analysis->identity().starterJob, first.completeBaseName().toStdString(),
             first.absolutePath().toStdString()};
    m_job.yaml = editedYaml(m_job.yaml, "input", filesNode(m_files, m_job.folder));
    if (m_dataset->count() > 0)
        m_job.yaml = editedYaml(m_job.yaml, "data.dataset", Node::string(m_dataset->currentText().toStdString()));
    if (const Outcome outcome = attempt([this] { m_preview->showJob(checkJob(m_job, m_desktop.workbench)); });
        outcome.isDone())
        m_create->setEnabled(true);
    else
        showProblem(qString(outcome.message));
}

void ImportDialog::showProblem(const QString& message)
{
    setRole(m_message, TextRole::Error);
    showText(m_message, message);
    m_create->setToolTip(toolTipOf(message));
}

} // namespace warpfit::ui
