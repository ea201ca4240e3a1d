#include "ui/shell/setting_field.h"

#include "core/base/text.h"
#include "core/job/run_job.h"
#include "core/job/settings/settings.h"
#include "ui/common/widgets.h"
#include "ui/shell/job_document.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QStyle>
#include <QToolButton>

#include <algorithm>

namespace warpfit::ui {
namespace {

QString titleOf(const Setting& setting)
{
    return qString(setting.unit.empty() ? setting.label : concat(setting.label, " (", setting.unit, ")"));
}

} // namespace

SettingField::SettingField(const Setting& setting, const FormContext& context, JobDocument& document)
    : m_setting(setting), m_schema(*context.schema), m_document(document), m_shape(setting.shapeOfValue()),
      m_title(makeTitle()),
      m_editor(ValueEditor::make({m_shape, context, qString(setting.key), qString(setting.label)})),
      m_elsewhere(makeLabel(tr("Set in the YAML tab"), TextRole::Muted)), m_problem(makeLabel({}, TextRole::Error)),
      m_reset(makeSignButton("↺", tr("Reset to the default")))
{
    for (const std::string& group : m_schema.optional) {
        if (setting.type == SettingType::Choice && setting.key.starts_with(group + '.'))
            m_optionalGroup = group;
    }
    const QString help = toolTipOf(tr("%1\n\nIn a job file: %2").arg(qString(setting.help), qString(setting.key)));
    setToolTip(help);
    m_title->setToolTip(help);
    if (auto* label = qobject_cast<QLabel*>(m_title))
        label->setBuddy(m_editor->firstControl());
    if (setting.type == SettingType::Files || setting.type == SettingType::NumberOrFile)
        addBrowseAction(m_editor->findChild<QLineEdit*>(),
                        setting.type == SettingType::Files ? tr("Choose files") : tr("Choose a map"),
                        [this] { browse(); });

    auto* column = new QVBoxLayout(this);
    auto* row = new QHBoxLayout;
    column->setContentsMargins({});
    column->setSpacing(2);
    row->setSpacing(0);
    column->addLayout(row);
    row->addWidget(isWide(m_shape) ? m_title : m_editor, 1);
    if (isWide(m_shape))
        column->addWidget(m_editor);
    (isWide(m_shape) ? static_cast<QBoxLayout*>(column) : row)->addWidget(m_elsewhere, 1);
    if (gridSetting()) {
        m_vary = makeSignButton("⋯", tr("Vary %1…").arg(qString(setting.label)));
        m_vary->setObjectName(qString(setting.key + "/vary"));
        row->addWidget(m_vary, 0, Qt::AlignTop);
        connect(m_vary, &QToolButton::clicked, this, &SettingField::vary);
    }
    QSizePolicy keepsItsRoom = m_reset->sizePolicy();
    keepsItsRoom.setRetainSizeWhenHidden(true);
    m_reset->setSizePolicy(keepsItsRoom);
    m_reset->setObjectName(qString(setting.key + "/reset"));
    row->addWidget(m_reset, 0, Qt::AlignTop);
    column->addWidget(m_problem);
    m_problem->hide();
    m_elsewhere->hide();

    m_pause.setSingleShot(true);
    m_pause.setInterval(400);
    connect(&m_pause, &QTimer::timeout, this, [this] { commit(m_editor->value()); });
    connect(m_editor, &ValueEditor::typed, &m_pause, qOverload<>(&QTimer::start));
    connect(m_editor, &ValueEditor::settled, this, [this] { commit(m_editor->value()); });
    connect(m_editor, &ValueEditor::reshaped, this, &SettingField::reshaped);
    connect(m_reset, &QToolButton::clicked, this, [this] { commit(std::nullopt); });
}

QWidget* SettingField::makeTitle()
{
    if (m_setting.rivalOf.empty())
        return new QLabel(titleOf(m_setting));
    auto* ways = new CalmComboBox;
    ways->setObjectName(qString(m_setting.rivalOf + "/rivals"));
    ways->setAccessibleName(tr("%1, or another way to give it").arg(qString(m_setting.label)));
    ways->setMinimumContentsLength(10);
    ways->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    connect(ways, &QComboBox::activated, this, [this, ways] {
        if (const std::string key = ways->currentData().toString().toStdString(); key != m_setting.key) {
            commit(std::nullopt);
            Q_EMIT rivalChosen(key);
        }
    });
    return ways;
}

QWidget* SettingField::label() const
{
    return isWide(m_shape) ? nullptr : m_title;
}

QWidgetList SettingField::controls() const
{
    return (label() && !m_setting.rivalOf.empty() ? QWidgetList{m_title} : QWidgetList()) + controlsIn(layout());
}

void SettingField::takeFocus()
{
    if (QWidget* first = m_editor->firstControl())
        first->setFocus();
}

void SettingField::offerRivals(const Node& job)
{
    auto* ways = qobject_cast<QComboBox*>(m_title);
    if (!ways)
        return;
    ways->clear();
    for (const Setting* other : m_schema.settings()) {
        if (other == &m_setting || (other->rivalOf == m_setting.rivalOf && applies(*other, job, m_schema)))
            ways->addItem(titleOf(*other), qString(other->key));
    }
    ways->setCurrentIndex(ways->findData(qString(m_setting.key)));
}

QString SettingField::hintFor(const Node& job) const
{
    if (const Setting* grid = gridSetting(); grid && job.find(grid->key) && job.find(grid->key)->entry(m_setting.key))
        return tr("varied");
    if (!m_optionalGroup.empty())
        return tr("none");
    if (m_setting.required)
        return tr("required");
    const std::string text = m_setting.unsetIn ? m_setting.unsetIn(job) : m_setting.defaultValue + m_setting.whenUnset;
    return qString(text.starts_with('[') ? text.substr(1, text.size() - 2) : text);
}

void SettingField::showValue(const Node& job)
{
    const Node* value = job.find(m_setting.key);
    const Node usual = Node::plain(m_setting.defaultValue);
    if (!value && !m_optionalGroup.empty() && job.entry(m_optionalGroup))
        value = &usual;
    const bool differs = value && (!m_optionalGroup.empty() || inlineYaml(*value) != m_setting.defaultValue);
    if (m_title->property("changed") != differs) {
        m_title->setProperty("changed", differs);
        m_title->style()->unpolish(m_title);
        m_title->style()->polish(m_title);
    }
    m_reset->setVisible(differs && !m_setting.required);
    offerRivals(job);
    if (const Setting* grid = gridSetting())
        m_vary->setVisible(applies(*grid, job, m_schema));
    m_editor->setHint(hintFor(job));
    if (m_pause.isActive())
        return;

    // What the user is in the middle of stays as it is, even if the job cannot hold it yet.
    const std::optional<Node> own = m_editor->value();
    const bool isShown = own && value ? sameContent(*own, *value) : !own && !value;
    const Node* parent = job.find(m_setting.key.substr(0, m_setting.key.rfind('.')));
    const bool isElsewhere =
        (parent && parent != value && parent->isList()) || (value && !isShown && !m_shape.fitted(*value));
    m_editor->setHidden(isElsewhere);
    m_elsewhere->setHidden(!isElsewhere);
    if (!isShown) {
        m_editor->showValue(value);
        Q_EMIT reshaped();
    }
}

void SettingField::showProblem(const QString& message)
{
    if (message == m_problem->text())
        return;
    showText(m_problem, message);
    if (const QList<QLineEdit*> lines = m_editor->findChildren<QLineEdit*>(); lines.size() == 1 || message.isEmpty()) {
        for (QLineEdit* line : lines)
            markInvalid(line, !message.isEmpty());
    }
}

void SettingField::flush()
{
    if (m_pause.isActive())
        commit(m_editor->value());
}

const Setting* SettingField::gridSetting() const
{
    for (const Setting* other : m_schema.settings()) {
        if (other->dottedKeys && other->shape && other->shape->part(m_setting.key))
            return other;
    }
    return nullptr;
}

/// Moves the value into the grid, as the first of a list.
void SettingField::vary()
{
    flush();
    const std::string& key = gridSetting()->key;
    const Node job = m_document.root().value_or(Node());
    Node grid = job.find(key) ? *job.find(key) : Node{.kind = Node::Kind::Map};
    if (!grid.entry(m_setting.key)) {
        const std::optional<Node> first =
            job.find(m_setting.key) ? *job.find(m_setting.key) : valueOfYaml(m_setting.defaultValue);
        grid.entries.push_back({m_setting.key, {}, Node::list(first ? std::vector{*first} : std::vector<Node>())});
    }
    const auto row = grid.entry(m_setting.key) - grid.entries.data();
    if (const Outcome outcome = attempt([&] {
            m_document.setValues({{m_setting.key, std::nullopt}, {key, grid}});
        });
        !outcome.isDone())
        showProblem(qString(outcome.message));
    else if (auto* line = parentWidget()->findChild<QLineEdit*>(qString(concat(key, "/", row))))
        line->setFocus(Qt::TabFocusReason);
}

void SettingField::commit(const std::optional<Node>& value)
{
    m_pause.stop();
    const std::optional<Node>& job = m_document.root();
    const Node* now = job ? job->find(m_setting.key) : nullptr;
    const bool switchesOff = !value && !m_optionalGroup.empty();
    if (!switchesOff && (value && now ? sameContent(*value, *now) : !value && !now))
        return;
    if (const Outcome outcome =
            attempt([&] { m_document.setValue(switchesOff ? m_optionalGroup : m_setting.key, value); });
        !outcome.isDone())
        showProblem(qString(outcome.message));
}

void SettingField::browse()
{
    askWhatToOpen(this, qString(m_setting.label), qString(m_document.folder().string()),
                  [this](const QStringList& paths) { commit(filesNode(paths, m_document.folder())); });
}

} // namespace warpfit::ui
