#include "ui/shell/setting_field.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QStyle>
#include <QToolButton>
#include <QWheelEvent>

namespace warpfit::ui {
namespace {

/// Scrolling the form past it changes nothing.
class CalmComboBox final : public QComboBox {
public:
    CalmComboBox() { setFocusPolicy(Qt::StrongFocus); }

protected:
    void wheelEvent(QWheelEvent* event) override { hasFocus() ? QComboBox::wheelEvent(event) : event->ignore(); }
};

/// Text that is not YAML goes into the job as text, so that it is kept, and the check says what is wrong with it.
Node structured(const std::string& text)
{
    try {
        return parseValue(text, "form");
    } catch (const InputError&) {
        return Node::string(text);
    }
}

QString linesOf(const Node& map)
{
    QStringList lines;
    for (const Entry& entry : map.entries)
        lines.push_back(qString(concat(inlineYaml(Node::plain(entry.key)), ": ", inlineYaml(entry.value))));
    return lines.join('\n');
}

} // namespace

SettingField::SettingField(const Setting& setting, const Schema& schema, JobDocument& document)
    : m_setting(setting), m_schema(schema), m_document(document), m_label(new QLabel(qString(setting.label))),
      m_problem(makeLabel({}, TextRole::Error)), m_reset(makeSignButton("↺", tr("Reset to the default")))
{
    for (const std::string& group : schema.optional) {
        if (setting.type == SettingType::Choice && setting.key.starts_with(group + '.'))
            m_optionalGroup = group;
    }
    m_editor = makeEditor();
    m_editor->setObjectName(qString(setting.key));
    m_editor->setAccessibleName(m_label->text());
    m_label->setBuddy(m_editor);
    const QString help =
        toolTipOf(tr("%1\n\n%2: %3").arg(qString(setting.help), qString(setting.key), qString(setting.expectation())));
    setToolTip(help);
    m_label->setToolTip(help);

    auto* row = new QHBoxLayout;
    row->setSpacing(4);
    row->addWidget(m_editor, 1);
    if (!setting.unit.empty())
        m_label->setText(tr("%1 (%2)").arg(m_label->text(), qString(setting.unit)));
    if (setting.type == SettingType::Files || setting.type == SettingType::NumberOrFile)
        addBrowseAction(m_line, setting.type == SettingType::Files ? tr("Choose files") : tr("Choose a map"),
                        [this] { browse(); });
    QSizePolicy keepsItsRoom = m_reset->sizePolicy();
    keepsItsRoom.setRetainSizeWhenHidden(true);
    m_reset->setSizePolicy(keepsItsRoom);
    row->addWidget(m_reset, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(row);
    column->addWidget(m_problem);
    m_problem->hide();

    m_pause.setSingleShot(true);
    m_pause.setInterval(400);
    connect(&m_pause, &QTimer::timeout, this, [this] { commit(m_setting.key, typedValue()); });
    connect(m_reset, &QToolButton::clicked, this, [this] { commit(m_setting.key, std::nullopt); });
}

QWidget* SettingField::makeEditor()
{
    if (m_setting.type == SettingType::Boolean) {
        m_check = new QCheckBox;
        connect(m_check, &QCheckBox::clicked, this,
                [this](bool on) { commit(m_setting.key, Node::plain(on ? "true" : "false")); });
        return m_check;
    }
    if (m_setting.type == SettingType::Choice) {
        m_combo = new CalmComboBox;
        if (!m_optionalGroup.empty())
            m_combo->addItem(tr("none"));
        else if (m_setting.defaultValue.empty())
            m_combo->addItem(qString(m_setting.whenUnset));
        m_combo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        for (const std::string& choice : m_setting.choices)
            m_combo->addItem(qString(choice));
        connect(m_combo, &QComboBox::activated, this, [this](int index) {
            if (index == 0 && !m_optionalGroup.empty())
                commit(m_optionalGroup, std::nullopt);
            else if (index == 0 && m_setting.defaultValue.empty())
                commit(m_setting.key, std::nullopt);
            else
                commit(m_setting.key, Node::plain(m_combo->itemText(index).toStdString()));
        });
        return m_combo;
    }
    if (m_setting.type == SettingType::Mapping || m_setting.type == SettingType::List) {
        m_lines = new QPlainTextEdit;
        m_lines->setAcceptDrops(false);
        m_lines->setTabChangesFocus(true);
        const auto fitText = [this] {
            const int lines = std::clamp(static_cast<int>(m_lines->document()->size().height()), 1, 9);
            m_lines->setFixedHeight(fontMetrics().lineSpacing() * lines + 14);
        };
        fitText();
        connect(m_lines->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, fitText,
                Qt::QueuedConnection);
        connect(m_lines->verticalScrollBar(), &QScrollBar::rangeChanged, this, fitText, Qt::QueuedConnection);
        m_lines->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        connect(m_lines, &QPlainTextEdit::textChanged, &m_pause, qOverload<>(&QTimer::start));
        return m_lines;
    }
    m_line = new QLineEdit;
    m_line->setAcceptDrops(false); // a dropped file is for the window to open
    connect(m_line, &QLineEdit::textEdited, &m_pause, qOverload<>(&QTimer::start));
    connect(m_line, &QLineEdit::editingFinished, this, &SettingField::flush);
    return m_line;
}

std::optional<Node> SettingField::typedValue() const
{
    const std::string text = (m_lines ? m_lines->toPlainText() : m_line->text()).trimmed().toStdString();
    if (text.empty())
        return std::nullopt;
    switch (m_setting.type) {
    case SettingType::NumberList:
    case SettingType::Interval:
        return structured(text.starts_with('[') ? text : concat("[", text, "]"));
    case SettingType::Files:
        return text.starts_with('[') ? structured(text) : Node::string(text);
    case SettingType::Mapping:
    case SettingType::List:
        return structured(text);
    case SettingType::Value:
        if (text.starts_with('[') || text.starts_with('{') || text.starts_with('"'))
            return structured(text);
        [[fallthrough]];
    default:
        return parseNumber(text) ? Node::plain(text) : Node::string(text);
    }
}

void SettingField::showValue(const Node& job)
{
    const Node* value = job.find(m_setting.key);
    const std::string text = value ? value->text : m_setting.defaultValue;
    const bool differs = value && (!m_optionalGroup.empty() || inlineYaml(*value) != m_setting.defaultValue);
    if (m_label->property("changed") != differs) {
        m_label->setProperty("changed", differs);
        setRole(m_label, TextRole::Body);
    }
    m_reset->setVisible(differs && !m_setting.required);

    const Node* parent = job.find(m_setting.key.substr(0, m_setting.key.rfind('.')));
    const bool inList = parent && parent != value && parent->isList();
    m_editor->setEnabled(!inList);
    if (m_check) {
        m_check->setChecked(parseBoolean(text).value_or(false));
    } else if (m_combo) {
        m_combo->setCurrentIndex(text.empty() || (!m_optionalGroup.empty() && !job.entry(m_optionalGroup))
                                     ? 0
                                     : m_combo->findText(qString(text)));
    } else if (!m_pause.isActive()) {
        QString placeholder =
            m_setting.required ? tr("required") : qString(m_setting.defaultValue + m_setting.whenUnset);
        for (const Setting* other : m_schema.settings()) {
            if (const Node* mapping = job.find(other->key);
                other->dottedKeys && mapping && mapping->entry(m_setting.key))
                placeholder = tr("set by the %1").arg(qString(other->label).toLower());
        }
        showTyped(value, inList ? tr("a list: see YAML") : placeholder);
    }
}

void SettingField::showTyped(const Node* value, const QString& placeholder)
{
    if (m_line)
        m_line->setPlaceholderText(placeholder);
    else
        m_lines->setPlaceholderText(placeholder);
    const std::optional<Node> typed = typedValue();
    if (typed && value && sameContent(*typed, *value))
        return;
    QString text;
    if (value && value->isMap() && m_lines)
        text = linesOf(*value);
    else if (value && value->isList() && m_lines)
        text = qString(blockYaml(*value)).trimmed();
    else if (value)
        text = qString(value->isScalar() ? value->text : inlineYaml(*value));
    const QSignalBlocker quiet(m_editor);
    if (m_lines) {
        m_lines->setPlainText(text);
        return;
    }
    m_line->setText(text);
    if (m_setting.type != SettingType::Files && m_setting.type != SettingType::NumberOrFile)
        m_line->setCursorPosition(0); // of a path, the end says more
}

void SettingField::showProblem(const QString& message)
{
    if (message == m_problem->text())
        return;
    showText(m_problem, message);
    markInvalid(m_editor, !message.isEmpty());
}

void SettingField::flush()
{
    if (m_pause.isActive())
        commit(m_setting.key, typedValue());
}

void SettingField::commit(const std::string& key, const std::optional<Node>& value)
{
    m_pause.stop();
    if (const Outcome outcome = attempt([&] { m_document.setValue(key, value); }); !outcome.isDone())
        showProblem(qString(outcome.message));
}

void SettingField::browse()
{
    askWhatToOpen(this, m_label->text(), qString(m_document.folder().string()),
                  [this](const QStringList& paths) { commit(m_setting.key, filesNode(paths, m_document.folder())); });
}

} // namespace warpfit::ui
