#pragma once

#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QFormLayout;
class QLabel;
class QPlainTextEdit;

namespace warpfit {
class Analysis;
struct Setting;
} // namespace warpfit

namespace warpfit::ui {

class JobDocument;
class SettingField;

/// A job's settings as a form and as YAML, with what is wrong with them marked in place.
class JobEditor : public QWidget {
    Q_OBJECT

public:
    explicit JobEditor(JobDocument& document);

    /// Puts what is being typed into the job.
    void flush();

private:
    struct Row {
        const Setting* setting;
        SettingField* field; ///< null until it is first shown, since making all would hold up the window
        QLabel* heading;     ///< of its section
    };

    void buildForm();
    void refresh();
    void orderTabs();
    void showProblem();

    JobDocument& m_document;
    const Analysis* m_analysis = nullptr; ///< that the form is built for
    QBoxLayout* m_column = nullptr;
    QFormLayout* m_form = nullptr;
    QCheckBox* m_advanced;
    QPlainTextEdit* m_yaml;
    QLabel* m_problem;
    std::vector<Row> m_rows;
};

} // namespace warpfit::ui
