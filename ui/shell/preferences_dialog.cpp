#include "ui/shell/preferences_dialog.h"

#include "core/job/run_job.h"
#include "core/job/settings/common_settings.h"
#include "ui/common/preferences.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QStyle>
#include <utility>

namespace warpfit::ui {

PreferencesDialog::PreferencesDialog(QWidget* parent) : QDialog(parent), m_problem(makeLabel({}, TextRole::Error))
{
    setWindowTitle(tr("Preferences"));
    setMinimumWidth(500);
    auto* form = new QFormLayout(this);
    for (const std::string key : {deviceKey, "performance.device.gpu_memory_fraction", threadsKey,
                                  "desktop.results_folder", "desktop.theme", "desktop.font_size", "desktop.digits"}) {
        const Setting& setting = *Preferences::current().settings.schema().find(key);
        if (key == deviceKey || key == "desktop.results_folder")
            form->addRow(
                makeLabel(key == deviceKey ? tr("Where a job does not say, here and in warpfit-cli") : tr("The window"),
                          TextRole::Heading));
        if (setting.type == SettingType::Choice) {
            auto* box = new QComboBox;
            for (const std::string& choice : setting.choices)
                box->addItem(qString(choice));
            connect(box, &QComboBox::activated, this, [this, box, key] { save(key, box->currentText()); });
            m_editors.push_back(box);
        } else {
            auto* line = new QLineEdit;
            line->setPlaceholderText(qString(setting.defaultValue + setting.whenUnset));
            line->setToolTip(toolTipOf(qString(setting.help.empty() ? setting.expectation() : setting.help)));
            connect(line, &QLineEdit::editingFinished, this, [this, line, key] { save(key, line->text().trimmed()); });
            m_editors.push_back(line);
        }
        m_editors.back()->setObjectName(qString(key));
        m_editors.back()->setAccessibleName(qString(setting.label));
        form->addRow(qString(setting.unit.empty() ? setting.label : setting.label + " (" + setting.unit + ")"),
                     m_editors.back());
    }
    auto* folder = findChild<QLineEdit*>("desktop.results_folder");
    addBrowseAction(folder, tr("Choose a folder"), [this, folder] {
        if (const QString chosen = QFileDialog::getExistingDirectory(this, tr("Results Folder"), folder->text());
            !chosen.isEmpty()) {
            folder->setText(chosen);
            save("desktop.results_folder", chosen);
        }
    });
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::RestoreDefaults | QDialogButtonBox::Close);
    form->addRow(m_problem);
    form->addRow(buttons);
    QPushButton* restore = buttons->button(QDialogButtonBox::RestoreDefaults);
    restore->setObjectName("restoreDefaults");
    restore->setAutoDefault(false);
    buttons->button(QDialogButtonBox::Close)->setAutoDefault(false);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(restore, &QPushButton::clicked, this, [this] {
        for (const QWidget* editor : std::as_const(m_editors))
            save(editor->objectName().toStdString(), {});
        showValues();
    });
    showText(m_problem, qString(Preferences::load().notice));
    showValues();
}

void PreferencesDialog::save(const std::string& key, const QString& text)
{
    Node value = key == "desktop.results_folder" ? Node::string(text.toStdString()) : Node::plain(text.toStdString());
    value.origin.source = std::make_shared<const std::string>(windowTitle().toStdString());
    const Outcome outcome =
        attempt([&] { Preferences::save(key, text.isEmpty() ? std::nullopt : std::optional(value)); });
    showText(m_problem, qString(outcome.message));
    Q_EMIT changed();
}

void PreferencesDialog::showValues()
{
    const Settings& settings = Preferences::current().settings;
    for (QWidget* editor : std::as_const(m_editors)) {
        const std::string key = editor->objectName().toStdString();
        if (auto* box = qobject_cast<QComboBox*>(editor))
            box->setCurrentText(qString(settings.text(key)));
        else
            qobject_cast<QLineEdit*>(editor)->setText(settings.has(key) ? qString(settings.text(key)) : QString());
    }
}

} // namespace warpfit::ui
