#include "ui/shell/job_editor.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"
#include "ui/shell/setting_field.h"

#include <QCheckBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QTabWidget>
#include <QTextBlock>

namespace warpfit::ui {

JobEditor::JobEditor(JobDocument& document)
    : m_document(document), m_advanced(new QCheckBox(tr("Show advanced and performance settings"))),
      m_yaml(new QPlainTextEdit), m_problem(makeLabel({}, TextRole::Error))
{
    auto* formPage = new QWidget;
    m_column = scrollingColumn(formPage, 12);
    m_yaml->setObjectName("yaml");
    m_yaml->setAccessibleName(tr("The job as YAML"));
    m_yaml->setDocument(document.text());
    document.text()->setDefaultFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_yaml->setAcceptDrops(false); // a dropped file is for the window to open
    m_yaml->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_yaml->setFrameShape(QFrame::NoFrame);
    m_problem->setObjectName("problem");

    auto* tabs = new QTabWidget;
    tabs->setObjectName("editorTabs");
    tabs->setDocumentMode(true);
    tabs->addTab(formPage, tr("Form"));
    tabs->addTab(m_yaml, tr("YAML"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(tabs);
    layout->addWidget(m_problem);
    m_problem->hide();
    m_column->addWidget(m_advanced);
    m_column->addStretch();

    connect(tabs, &QTabWidget::currentChanged, this, [this] {
        flush();
        showProblem();
    });
    connect(m_advanced, &QCheckBox::toggled, this, &JobEditor::refresh);
    connect(&document, &JobDocument::changed, this, &JobEditor::refresh);
    connect(&document, &JobDocument::checked, this, &JobEditor::showProblem);
    // The form is made once the page is in its window: Qt styles every field again at each move to a new parent.
    QTimer::singleShot(0, this, [this] {
        refresh();
        showProblem();
    });
}

void JobEditor::flush()
{
    for (const Row& row : m_rows) {
        if (row.field)
            row.field->flush();
    }
}

void JobEditor::buildForm()
{
    if (m_form)
        delete m_form->parentWidget();
    m_rows.clear();
    m_analysis = m_document.analysis();
    auto* content = new QWidget;
    m_form = new QFormLayout(content);
    m_form->setContentsMargins({});
    m_form->setVerticalSpacing(4);
    m_form->setHorizontalSpacing(10);
    for (const Section& section : m_analysis->schema().sections) {
        QLabel* heading = makeLabel(qString(section.title), TextRole::Heading);
        heading->setContentsMargins(0, m_rows.empty() ? 0 : 8, 0, 0);
        m_form->addRow(heading);
        for (const Setting& setting : section.settings) {
            if (setting.key != "analysis")
                m_rows.push_back({&setting, nullptr, heading});
        }
    }
    m_column->insertWidget(0, content);
}

void JobEditor::refresh()
{
    if (m_document.analysis() != m_analysis)
        buildForm();
    if (!m_form)
        return;
    const std::optional<Node>& job = m_document.root();
    m_form->parentWidget()->setEnabled(job.has_value());
    if (!job)
        return;
    QSet<QLabel*> headingsInUse;
    bool grew = false;
    int place = 0; // in the form
    const QLabel* heading = nullptr;
    for (Row& row : m_rows) {
        const Setting& setting = *row.setting;
        if (std::exchange(heading, row.heading) != row.heading) {
            m_form->getWidgetPosition(row.heading, &place, nullptr);
            ++place;
        }
        // A value that is given stays in sight, even where it does not apply: the user must be able to remove it.
        const bool shown =
            job->find(setting.key) || (row.field && row.field->isAncestorOf(focusWidget())) ||
            (applies(setting, *job, m_analysis->schema()) && (!setting.advanced || m_advanced->isChecked()));
        if (shown && !row.field) {
            row.field = new SettingField(setting, m_analysis->schema(), m_document);
            m_form->insertRow(place, row.field->label(), row.field);
            grew = true;
        }
        if (!row.field)
            continue;
        row.field->showValue(*job);
        m_form->setRowVisible(place++, shown);
        if (shown)
            headingsInUse.insert(row.heading);
    }
    for (const Row& row : m_rows)
        m_form->setRowVisible(row.heading, headingsInUse.contains(row.heading));
    if (grew)
        orderTabs();
}

void JobEditor::orderTabs()
{
    QWidget* last = findChild<QScrollArea*>();
    for (const Row& row : m_rows) {
        for (QWidget* control :
             row.field ? row.field->findChildren<QWidget*>(Qt::FindDirectChildrenOnly) : QWidgetList()) {
            if ((control->focusPolicy() & Qt::TabFocus) != 0)
                setTabOrder(std::exchange(last, control), control);
        }
    }
    setTabOrder(last, m_advanced);
}

void JobEditor::showProblem()
{
    const std::optional<InputError>& problem = m_document.problem();
    bool shownInForm = false;
    for (const Row& row : m_rows) {
        if (!row.field)
            continue;
        const bool blamed = problem && (problem->key() + ".").starts_with(row.field->setting().key + ".");
        row.field->showProblem(blamed ? qString(problem->cause()) : QString());
        if (blamed && !row.field->visibleRegion().isEmpty()) {
            shownInForm = true;
            // Once the layout has made room for the message.
            QTimer::singleShot(50, row.field, [this, field = row.field] {
                findChild<QScrollArea*>()->ensureWidgetVisible(field, 0, 8);
            });
        }
    }
    showText(m_problem, problem && !shownInForm ? QString(problem->what()) : QString());

    QList<QTextEdit::ExtraSelection> marks;
    if (const QTextBlock line = m_yaml->document()->findBlockByNumber(problem ? problem->place().line - 1 : -1);
        line.isValid()) {
        QTextEdit::ExtraSelection& mark = marks.emplace_back();
        mark.cursor = QTextCursor(line);
        mark.format.setBackground(toneOf(Tone::ErrorBack));
        mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    }
    m_yaml->setExtraSelections(marks);
}

} // namespace warpfit::ui
