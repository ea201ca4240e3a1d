#include "ui/shell/cluster_dialog.h"

#include "core/io/files/pending_file.h"
#include "core/job/run_job.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QSettings>

namespace warpfit::ui {
namespace {

namespace fs = std::filesystem;

/// Not the script's name with .yaml, which may be the user's own job.
fs::path jobBeside(const fs::path& script)
{
    return script.string() + ".yaml";
}

} // namespace

ClusterDialog::ClusterDialog(Job job, fs::path suggestion, QWidget* parent)
    : QDialog(parent), m_job(std::move(job)), m_suggestion(std::move(suggestion)),
      m_others(new QLineEdit(QSettings().value("cluster/sbatch").toString())),
      m_array(new QCheckBox(tr("A task for each input file"))), m_script(new QPlainTextEdit),
      m_problem(makeLabel({}, TextRole::Error))
{
    setWindowTitle(tr("Export for Cluster"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(1000, 560);
    auto* form = new QFormLayout;
    const ClusterOptions usual;
    for (const ClusterOptions::Field& field : ClusterOptions::fields()) {
        QLineEdit* line = m_lines.emplace_back(
            new QLineEdit(QSettings().value("cluster/" + qString(field.name), qString(usual.*field.value)).toString()));
        line->setObjectName(qString(field.name));
        line->setAccessibleName(qString(field.label));
        line->setToolTip(toolTipOf(qString(field.help)));
        if ((usual.*field.value).empty())
            line->setPlaceholderText(field.value == &ClusterOptions::programs ? tr("as here")
                                                                              : tr("the cluster's default"));
        form->addRow(qString(field.label), line);
        connect(line, &QLineEdit::textChanged, this, &ClusterDialog::preview);
    }
    m_others->setObjectName("sbatch");
    m_others->setAccessibleName(tr("Other options"));
    m_others->setPlaceholderText(tr("such as --constraint=a100"));
    form->addRow(tr("Other options"), m_others);
    connect(m_others, &QLineEdit::textChanged, this, &ClusterDialog::preview);
    m_array->setEnabled(m_job.settings.has("input"));
    form->addRow(m_array);
    form->addRow(makeLabel(tr("The job is saved beside the script. The nodes must see both, and the input, at the same "
                              "paths as this machine. Submit the script with sbatch."),
                           TextRole::Muted));
    form->addRow(m_problem);
    m_script->setObjectName("script");
    m_script->setAccessibleName(tr("Script"));
    m_script->setReadOnly(true);
    m_script->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));

    // Not the accepting button, which Return in any field would press.
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_save = buttons->addButton(tr("Save…"), QDialogButtonBox::ActionRole);
    for (QPushButton* button : buttons->findChildren<QPushButton*>())
        button->setAutoDefault(false);
    m_save->setObjectName("saveScript");
    auto* grid = new QGridLayout(this);
    grid->addLayout(form, 0, 0);
    grid->addWidget(m_script, 0, 1);
    grid->addWidget(buttons, 1, 0, 1, 2);
    grid->setColumnStretch(0, 2);
    grid->setColumnStretch(1, 3);

    connect(m_array, &QCheckBox::toggled, this, &ClusterDialog::preview);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_save, &QPushButton::clicked, this, [this] {
        askWhereToSave(this, windowTitle(), qString(m_suggestion.string()), {tr("SLURM script (*.sbatch)")},
                       [this](const fs::path& path) { save(path); });
    });
    preview();
}

std::string ClusterDialog::scriptAt(const fs::path& path) const
{
    ClusterOptions options{.array = m_array->isChecked()};
    for (std::size_t i = 0; i < m_lines.size(); ++i)
        options.*ClusterOptions::fields()[i].value = m_lines[i]->text().trimmed().toStdString();
    for (const QString& word : QProcess::splitCommand(m_others->text())) {
        if (word.startsWith('-') || options.others.empty())
            options.others.push_back(word.toStdString());
        else
            options.others.back() += " " + word.toStdString(); // as in -C a100
    }
    return slurmScript(m_job, jobBeside(path), {}, path.parent_path() / (path.stem().string() + "-result"), options);
}

void ClusterDialog::preview()
{
    const Outcome outcome = attempt([this] { m_script->setPlainText(qString(scriptAt(m_suggestion))); });
    showText(m_problem, qString(outcome.message));
    m_save->setEnabled(outcome.isDone());
}

void ClusterDialog::save(const fs::path& path)
{
    const Outcome outcome = attempt([&] {
        // This machine's preferences say nothing of the cluster's nodes.
        Node job = m_job.settings.resolved();
        for (const char* key : {"performance.device", "performance.threads", "performance.host_memory_mb"})
            job.remove(key);
        writeTextFile(jobBeside(path), blockYaml(job));
        writeTextFile(path, scriptAt(path));
    });
    showText(m_problem, qString(outcome.message));
    if (!outcome.isDone())
        return;
    for (const QLineEdit* line : m_lines)
        QSettings().setValue("cluster/" + line->objectName(), line->text());
    QSettings().setValue("cluster/sbatch", m_others->text());
    announceSaved(parentWidget(), path);
    accept();
}

} // namespace warpfit::ui
