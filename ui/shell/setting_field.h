#pragma once

#include "ui/form/value_editor.h"

#include <QTimer>

class QLabel;
class QToolButton;

namespace warpfit::ui {

class JobDocument;

/// The control for one setting, made from its declaration. Its editor's object name is the setting's key.
class SettingField : public QWidget {
    Q_OBJECT

public:
    /// The context must outlive this.
    SettingField(const Setting& setting, const FormContext& context, JobDocument& document);

    [[nodiscard]] const Setting& setting() const { return m_setting; }
    /// For the form to place; null if the field takes the whole width, and has its label within it.
    [[nodiscard]] QWidget* label() const;
    /// Its controls, with those of its label, in the order for the keyboard.
    [[nodiscard]] QWidgetList controls() const;

    /// Shows the job's value, unless the user is typing one.
    void showValue(const Node& job);
    /// Empty for none.
    void showProblem(const QString& message);
    /// Puts what has been typed into the job now, without waiting for a pause.
    void flush();
    void takeFocus();

Q_SIGNALS:
    /// The user would rather give the value by this other setting.
    void rivalChosen(const std::string& key);
    void reshaped();

private:
    [[nodiscard]] QWidget* makeTitle();
    void offerRivals(const Node& job);
    [[nodiscard]] QString hintFor(const Node& job) const;
    /// The setting in whose mapping this one can be varied; null if there is none.
    [[nodiscard]] const Setting* gridSetting() const;
    void vary();
    void commit(const std::optional<Node>& value);
    void browse();

    const Setting& m_setting;
    const Schema& m_schema;
    JobDocument& m_document;
    Shape m_shape;
    std::string m_optionalGroup; ///< that this setting's choice switches off, if any
    QWidget* m_title;            ///< a label, or a choice among rivals
    ValueEditor* m_editor;
    QLabel* m_elsewhere; ///< stands in for the editor while the value has no shape that it can show
    QLabel* m_problem;
    QToolButton* m_reset;
    QToolButton* m_vary = nullptr;
    QTimer m_pause;
};

} // namespace warpfit::ui
