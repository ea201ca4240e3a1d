#include "ui/shell/job_editor.h"

#include "core/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"
#include "ui/shell/setting_field.h"

#include <QCheckBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QRegularExpression>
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
    m_advanced->setObjectName("advanced");
    m_column->addWidget(m_advanced);
    m_column->addStretch();

    connect(tabs, &QTabWidget::currentChanged, this, [this] {
        flush();
        showProblem();
    });
    connect(m_advanced, &QCheckBox::toggled, this, &JobEditor::refresh);
    connect(&document, &JobDocument::changed, this, &JobEditor::refresh);
    connect(&document, &JobDocument::checked, this, &JobEditor::showProblem);
    connect(&document, &JobDocument::checked, this, &JobEditor::findOffers);
    m_context.offers = std::bind_front(&JobEditor::offersIn, this);
    m_reordering.setSingleShot(true);
    connect(&m_reordering, &QTimer::timeout, this, &JobEditor::orderTabs);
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
    m_context.schema = &m_analysis->schema();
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
    int place = 0; // in the form
    const QLabel* heading = nullptr;
    for (Row& row : m_rows) {
        if (std::exchange(heading, row.heading) != row.heading) {
            m_form->getWidgetPosition(row.heading, &place, nullptr);
            ++place;
        }
        const bool shown = isShown(row, *job);
        if (shown && !row.field)
            addField(row, place);
        if (!row.field)
            continue;
        row.field->showValue(*job);
        m_form->setRowVisible(place++, shown);
        if (shown)
            headingsInUse.insert(row.heading);
    }
    for (const Row& row : m_rows)
        m_form->setRowVisible(row.heading, headingsInUse.contains(row.heading));
}

bool JobEditor::isShown(const Row& row, const Node& job) const
{
    const Schema& schema = m_analysis->schema();
    const Setting& setting = *row.setting;
    const auto isGiven = [&job, &schema](const Setting& one) {
        return job.find(one.key) || std::ranges::any_of(job.entries, [&](const Entry& entry) {
                   const Setting* holder = schema.find(entry.key);
                   return holder && holder->dottedKeys && entry.value.entry(one.key);
               });
    };
    if (const Node* value = job.find(setting.key); value && value->isMap() && setting.type == SettingType::Files)
        return false; // its longer form has rows of its own
    // A value that is given stays in sight, even where it does not apply: the user must be able to remove it.
    if (isGiven(setting))
        return true;
    if (setting.rivalOf.empty())
        return (row.field && row.field->isAncestorOf(focusWidget())) ||
               (applies(setting, job, schema) && (!setting.advanced || m_advanced->isChecked()));

    // Of rivals that have no value, one stands for all: the last that was chosen, or else the first that applies.
    const Setting* standing = nullptr;
    const auto chosen = m_chosenRivals.find(setting.rivalOf);
    for (const Row& other : m_rows) {
        const Setting& rival = *other.setting;
        if (rival.rivalOf != setting.rivalOf)
            continue;
        if (isGiven(rival))
            return false;
        const bool isChosen = chosen != m_chosenRivals.end() && chosen->second == rival.key;
        if (applies(rival, job, schema) && (isChosen || (!standing && (!rival.advanced || m_advanced->isChecked()))))
            standing = &rival;
    }
    return standing == &setting;
}

void JobEditor::addField(Row& row, int place)
{
    row.field = new SettingField(*row.setting, m_context, m_document);
    if (QWidget* label = row.field->label())
        m_form->insertRow(place, label, row.field);
    else
        m_form->insertRow(place, row.field);
    connect(row.field, &SettingField::reshaped, &m_reordering, qOverload<>(&QTimer::start));
    connect(row.field, &SettingField::rivalChosen, this, [this, group = row.setting->rivalOf](const std::string& key) {
        m_chosenRivals[group] = key;
        refresh();
        for (const Row& other : m_rows) {
            if (other.field && other.setting->key == key)
                other.field->takeFocus();
        }
    });
    m_reordering.start();
}

void JobEditor::findOffers()
{
    const auto keep = [this](const Offers& offers) {
        for (const auto& [list, values] : offers)
            m_offers[list] = values;
    };
    const auto ignore = [](const QString& /*message*/) {}; // the check or the preview says what is wrong
    const std::optional<Node>& root = m_document.root();
    if (const Node* input = root ? root->find("input") : nullptr;
        input && std::exchange(m_offeredInput, inlineYaml(*input)) != inlineYaml(*input)) {
        m_offers.clear();
        m_readingInput.start([input = *input, folder = m_document.folder()](
                                 const std::stop_token& stop) { return offersOfInput(input, folder, stop); },
                             keep, ignore);
    }
    if (const std::optional<Job>& job = m_document.job())
        m_readingModel.start(
            [job = *job](const std::stop_token& /*stop*/) { return job.analysis->offers(job.settings); }, keep, ignore);
}

std::vector<Offer> JobEditor::offersIn(const std::string& list) const
{
    // "labels of" a setting means those of the column that it names.
    constexpr std::string_view labels = "labels of ";
    const std::optional<Node>& job = m_document.root();
    const Node* column = job && list.starts_with(labels) ? job->find(list.substr(labels.size())) : nullptr;
    const auto found = m_offers.find(column ? concat(labels, column->text) : list);
    return found == m_offers.end() ? std::vector<Offer>() : found->second;
}

QString JobEditor::inFormsWords(const InputError& problem) const
{
    QString text = qString(problem.cause());
    for (const Row& row : m_rows) {
        // A key that is a plain word is one only where the message starts with it.
        const std::string& key = row.setting->key;
        const bool isPlain = key.find_first_of("._") == std::string::npos;
        if (problem.cause().find(key) != std::string::npos)
            text.replace(QRegularExpression((isPlain ? "^" : R"((?<![\w.'"/]))") +
                                            QRegularExpression::escape(qString(key)) + R"((?![\w/]|\.\w))"),
                         "“" + qString(row.setting->label) + "”");
    }
    return text;
}

void JobEditor::orderTabs()
{
    QWidget* last = findChild<QScrollArea*>();
    for (const Row& row : m_rows) {
        for (QWidget* control : row.field ? row.field->controls() : QWidgetList())
            setTabOrder(std::exchange(last, control), control);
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
        row.field->showProblem(blamed ? inFormsWords(*problem) : QString());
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
