#pragma once

#include "core/job/settings/schema.h"

#include <QTimer>
#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QToolButton;

namespace warpfit::ui {

class JobDocument;

/// The control for one setting, made from its declaration. Its editor's object name is the setting's key.
class SettingField : public QWidget {
    Q_OBJECT

public:
    SettingField(const Setting& setting, const Schema& schema, JobDocument& document);

    [[nodiscard]] const Setting& setting() const { return m_setting; }
    /// For the form to place.
    [[nodiscard]] QLabel* label() const { return m_label; }

    /// Shows the job's value, unless the user is typing one.
    void showValue(const Node& job);
    /// Empty for none.
    void showProblem(const QString& message);
    /// Puts what has been typed into the job now, without waiting for a pause.
    void flush();

private:
    [[nodiscard]] QWidget* makeEditor();
    [[nodiscard]] std::optional<Node> typedValue() const;
    void showTyped(const Node* value, const QString& placeholder);
    void commit(const std::string& key, const std::optional<Node>& value);
    void browse();

    const Setting& m_setting;
    const Schema& m_schema;
    JobDocument& m_document;
    std::string m_optionalGroup; ///< that this setting's choice switches off, if any
    QLabel* m_label;
    QLabel* m_problem;
    QToolButton* m_reset;
    QCheckBox* m_check = nullptr;
    QComboBox* m_combo = nullptr;
    QLineEdit* m_line = nullptr;
    QPlainTextEdit* m_lines = nullptr;
    QWidget* m_editor = nullptr;
    QTimer m_pause;
};

} // namespace warpfit::ui
