#pragma once

#include "ui/common/background_task.h"
#include "ui/form/value_editor.h"

#include <QTimer>
#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QFormLayout;
class QLabel;
class QPlainTextEdit;

namespace warpfit {
class Analysis;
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
    [[nodiscard]] bool isShown(const Row& row, const Node& job) const;
    void addField(Row& row, int place);
    void findOffers();
    [[nodiscard]] std::vector<Offer> offersIn(const std::string& list) const;
    /// A message with the labels of settings in the place of their keys.
    [[nodiscard]] QString inFormsWords(const InputError& problem) const;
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
    FormContext m_context;
    std::map<std::string, std::string> m_chosenRivals; ///< by the first of each group
    std::string m_offeredInput;                        ///< the input that `m_offers` are of
    Offers m_offers;
    QTimer m_reordering;
    BackgroundTask m_readingInput;
    BackgroundTask m_readingModel;
};

} // namespace warpfit::ui
