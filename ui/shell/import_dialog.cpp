#include "ui/shell/import_dialog.h"

#include "core/base/text.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/image_file.h"
#include "core/job/inspect.h"
#include "core/job/settings/yaml_edit.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

namespace warpfit::ui {

namespace {

/// An HDF5 file's groups and datasets; of a great many, the first.
QTreeWidget* treeOf(std::span<const DatasetInfo> datasets)
{
    constexpr std::size_t maxShown = 1000;
    auto* tree = new QTreeWidget;
    tree->setObjectName("datasets");
    tree->setAccessibleName(ImportDialog::tr("The file's datasets"));
    tree->setHeaderLabels({ImportDialog::tr("Dataset"), ImportDialog::tr("Shape and type")});
    tree->setIndentation(10);
    tree->setMinimumHeight(220);
    tree->header()->resizeSection(0, 130);
    std::map<std::string, QTreeWidgetItem*> items;
    for (const DatasetInfo& dataset : datasets.first(std::min(datasets.size(), maxShown))) {
        QTreeWidgetItem* item = tree->invisibleRootItem();
        std::string path;
        for (const std::string& name : split(dataset.path, '/')) {
            if (name.empty())
                continue;
            QTreeWidgetItem*& known = items[path.append("/").append(name)];
            item = known = known ? known : new QTreeWidgetItem(item, {qString(name)});
        }
        item->setText(1, qString(concat(dataset.shapeText(), dataset.dimensions.empty() ? "" : ", ", dataset.type)));
        item->setToolTip(0, toolTipOf(qString(dataset.path)));
        item->setToolTip(1, toolTipOf(item->text(1)));
    }
    if (datasets.size() > maxShown)
        tree->addTopLevelItem(new QTreeWidgetItem({ImportDialog::tr("and %1 more").arg(datasets.size() - maxShown)}));
    tree->expandToDepth(0);
    return tree;
}

} // namespace

ImportDialog::ImportDialog(const Desktop& desktop, QStringList files, QWidget* parent)
    : QDialog(parent), m_desktop(desktop), m_files(std::move(files)), m_facts(new FactsView), m_analyses(new QComboBox),
      m_dataset(new QComboBox), m_message(makeLabel(tr("Reading…"), TextRole::Muted)), m_columns(new QHBoxLayout),
      m_create(new QPushButton(tr("Create Job")))
{
    setWindowTitle(tr("Import"));
    resize(1080, 660);
    const QString first = fontMetrics().elidedText(QFileInfo(m_files.front()).fileName(), Qt::ElideMiddle, 190);
    auto* details = new QWidget;
    details->setFixedWidth(300);
    QBoxLayout* column = scrollingColumn(details, 8);
    column->setSpacing(10);
    column->addWidget(makeLabel(m_files.size() == 1 ? first : tr("%1 and %2 more").arg(first).arg(m_files.size() - 1),
                                TextRole::Heading));
    column->addWidget(m_analyses);
    column->addWidget(m_dataset);
    column->addWidget(m_message);
    column->addWidget(m_facts);
    column->addStretch();
    m_dataset->setAccessibleName(tr("Dataset to read"));
    m_dataset->hide();
    m_analyses->setObjectName("analyses");
    m_analyses->setAccessibleName(tr("Analysis"));
    m_analyses->hide();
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
    connect(m_analyses, &QComboBox::activated, this, &ImportDialog::chooseAnalysis);
    connect(m_dataset, &QComboBox::activated, this, &ImportDialog::chooseAnalysis);

    m_inspecting.start([path = m_files.front().toStdString(), &workbench = desktop.workbench](
                           const std::stop_token& /*stop*/) { return inspectFile(path, workbench, 1 << 21); },
                       [this](const Json& inspection) { showInspection(inspection); },
                       [this](const QString& message) {
                           showProblem(message);
                           offerAnyway();
                       });
    m_listing.start(
        [path = m_files.front().toStdString()](const std::stop_token& /*stop*/) {
            return sniffFormat(path) == FileFormat::Hdf5 ? listDatasets(path) : std::vector<DatasetInfo>();
        },
        [column](const std::vector<DatasetInfo>& datasets) {
            if (!datasets.empty())
                column->insertWidget(column->count() - 1, treeOf(datasets), 1);
        },
        {});
}

void ImportDialog::showInspection(const Json& inspection)
{
    m_inspection = inspection;
    for (const std::string name : inspection.at("analyses"))
        m_analyses->addItem(qString(m_desktop.workbench.find(name)->identity().title), qString(name));
    m_analyses->setVisible(m_analyses->count() > 1);
    Json shown = inspection;
    for (const char* key : {"path", "kind", "analysis", "analyses", "suggested", "separator", "decimal", "encoding",
                            "skip_rows", "datasets"})
        shown.erase(key);
    Facts facts = inspectionFacts(shown);
    const auto warnings = std::ranges::find(facts, "warnings", &Fact::label);
    setRole(m_message, TextRole::Warning);
    showText(m_message, warnings == facts.end() ? QString() : qString(warnings->value));
    std::erase_if(facts, [](const Fact& fact) { return fact.label == "warnings"; });
    for (Fact& fact : facts) {
        const QString label = qString(fact.label).replace("dtype", "pixel type").replace('_', ' ');
        fact.label = (label.left(1).toUpper() + label.mid(1)).toStdString();
    }
    m_facts->setFacts(facts);
    for (const Json& dataset : inspection.value("datasets", Json::array())) {
        if (!inspection.contains("dataset") && dataset.at("shape").size() >= 2)
            m_dataset->addItem(qString(dataset.at("name")));
    }
    chooseAnalysis();
}

void ImportDialog::offerAnyway()
{
    FileFormat format = FileFormat::Unknown;
    static_cast<void>(attempt([&] { format = sniffFormat(m_files.front().toStdString()); }));
    for (const auto& analysis : m_desktop.workbench.analyses) {
        if (format == FileFormat::Text && analysis->schema().knows("read") && m_analyses->count() == 0) {
            m_analyses->addItem(qString(analysis->identity().title), qString(analysis->identity().name));
            m_inspection = Json::object();
            chooseAnalysis();
        }
    }
}

void ImportDialog::chooseAnalysis()
{
    const Analysis& analysis = *m_desktop.workbench.find(m_analyses->currentData().toString().toStdString());
    delete m_preview;
    m_preview = m_desktop.pageOf(analysis).makePreview();
    m_columns->addWidget(m_preview, 1);
    connect(m_preview, &JobPreview::edited, this, [this](const std::string& key, const std::optional<Node>& value) {
        edit(key, value);
        showJob();
    });

    const QFileInfo first(m_files.front());
    m_job = {analysis.identity().starterJob, first.completeBaseName().toStdString(),
             first.absolutePath().toStdString()};
    edit("input", filesNode(m_files, m_job.folder));
    const bool takesDataset = m_dataset->count() > 0 && analysis.schema().find("data.dataset");
    m_dataset->setVisible(takesDataset);
    if (takesDataset)
        edit("data.dataset", Node::string(m_dataset->currentText().toStdString()));
    const Json suggested = m_inspection.value("suggested", Json::object());
    for (const auto& [key, value] : suggested.items()) {
        if (analysis.schema().find(key))
            edit(key, value.is_string() ? Node::string(value) : Node::plain(value.dump()));
    }
    showJob();
}

void ImportDialog::edit(const std::string& key, const std::optional<Node>& value)
{
    m_job.yaml = editedYaml(m_job.yaml, key, value);
}

void ImportDialog::showJob()
{
    const Outcome outcome = attempt([this] { m_preview->showJob(checkJob(m_job, m_desktop.workbench)); });
    m_create->setEnabled(outcome.isDone());
    if (!outcome.isDone())
        showProblem(qString(outcome.message));
}

void ImportDialog::showProblem(const QString& message)
{
    setRole(m_message, TextRole::Error);
    showText(m_message, message);
    m_create->setToolTip(toolTipOf(message));
}

} // namespace warpfit::ui
