#include "ui/curves/step_list.h"

#include "core/signal/settings/step_schema.h"
#include "ui/common/widgets.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QMenu>
#include <QToolButton>

namespace warpfit::ui {
namespace {

/// Text that is no step goes into the job as it is, so that the check can say what is wrong.
Node stepOf(const QListWidgetItem& item)
{
    try {
        Node step = dsp::normalStep(parseValue(item.text().toStdString(), "steps"));
        if (item.checkState() == Qt::Unchecked)
            step.entries.front().value.set("enabled", Node::plain("false"));
        return step;
    } catch (const InputError&) {
        return Node::string(item.text().toStdString());
    }
}

} // namespace

StepList::StepList() : m_list(new QListWidget)
{
    m_list->setObjectName("stepList");
    m_list->setAccessibleName(tr("Steps"));
    m_list->setToolTip(tr("Drag to reorder, untick to skip, and double-click to edit."));
    m_list->setDragDropMode(QAbstractItemView::InternalMove);
    m_list->setSpacing(1);
    hintWhileEmpty(m_list, tr("There are no steps yet: + adds one."));

    auto* add = makeSignButton("+", tr("Add a step"));
    add->setObjectName("addStep");
    add->setPopupMode(QToolButton::InstantPopup);
    add->setMenu(new QMenu(add));
    for (const dsp::StepKind& kind : dsp::stepKinds()) {
        add->menu()->addAction(qString(kind.name), this, [this, &kind] {
            addItem(qString(kind.name + ": " + kind.example), true);
            m_list->setCurrentRow(m_list->count() - 1);
            report();
        });
    }
    auto* buttons = new QVBoxLayout;
    buttons->setSpacing(0);
    buttons->addWidget(add);
    const auto addButton = [&](const char* name, const QString& sign, const QString& purpose,
                               const std::function<void()>& act) {
        QToolButton* button = makeSignButton(sign, purpose);
        button->setObjectName(name);
        connect(button, &QToolButton::clicked, this, act);
        buttons->addWidget(button);
    };
    addButton("stepUp", "↑", tr("Move the step up"), [this] { move(-1); });
    addButton("stepDown", "↓", tr("Move the step down"), [this] { move(1); });
    addButton("removeStep", "✕", tr("Remove the step"), [this] {
        delete m_list->takeItem(m_list->currentRow());
        report();
    });
    buttons->addStretch();
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 4, 0, 0);
    row->addWidget(m_list, 1);
    row->addLayout(buttons);

    connect(m_list, &QListWidget::itemChanged, this, &StepList::report);
    connect(m_list->model(), &QAbstractItemModel::rowsMoved, this, &StepList::report);
}

void StepList::showSteps(const std::vector<Node>& steps)
{
    const QSignalBlocker quiet(m_list);
    const int current = m_list->currentRow();
    m_list->clear();
    for (const Node& given : steps) {
        Entry step = dsp::normalStep(given).entries.front();
        const Node* enabled = step.value.find("enabled");
        const bool isEnabled = !enabled || parseBoolean(enabled->text) != false;
        step.value.remove("enabled");
        addItem(qString(step.value.entries.empty() ? step.key : step.key + ": " + inlineYaml(step.value)), isEnabled);
    }
    m_list->setCurrentRow(std::min(current, m_list->count() - 1));
}

void StepList::addItem(const QString& text, bool isEnabled)
{
    auto* item = new QListWidgetItem(text);
    item->setFlags(item->flags() | Qt::ItemIsEditable);
    item->setCheckState(isEnabled ? Qt::Checked : Qt::Unchecked);
    m_list->addItem(item);
}

void StepList::move(int by)
{
    const int row = m_list->currentRow();
    if (row < 0 || row + by < 0 || row + by >= m_list->count())
        return;
    m_list->insertItem(row + by, m_list->takeItem(row));
    m_list->setCurrentRow(row + by);
    report();
}

void StepList::report()
{
    Node steps = Node::list({});
    for (int row = 0; row < m_list->count(); ++row)
        steps.items.push_back(stepOf(*m_list->item(row)));
    Q_EMIT edited(steps);
}

} // namespace warpfit::ui
