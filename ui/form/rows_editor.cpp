// The editor of a list, or of a mapping whose names the user chooses.

#include "ui/common/widgets.h"
#include "ui/form/value_editor.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLabel>
#include <QToolButton>

#include <algorithm>

namespace warpfit::ui {
namespace {

class RowsEditor final : public ValueEditor {
public:
    explicit RowsEditor(const Plan& plan)
        : ValueEditor(plan), m_nameShape(nameShapeOf(plan.shape)), m_column(new QVBoxLayout(this)),
          m_add(makeSignButton("+", ValueEditor::tr("%1: add a row").arg(plan.spoken))),
          m_empty(makeLabel({}, TextRole::Muted)), m_foot(new QHBoxLayout)
    {
        m_add->setObjectName(plan.name + "/add");
        m_column->setSpacing(isWide(plan.shape) ? 8 : 3);
        m_foot->addWidget(m_empty, 1);
        m_column->addLayout(m_foot);
        connect(m_add, &QToolButton::clicked, this, &RowsEditor::addFreshRow);
        setRowCount(0);
    }

    [[nodiscard]] std::optional<Node> value() const override
    {
        Node whole{.kind = isNamed() ? Node::Kind::Map : Node::Kind::List};
        bool hasAny = false;
        for (const Row& row : m_rows) {
            const std::optional<Node> own = row.editor ? row.editor->value() : std::nullopt;
            const std::optional<Node> name = row.name ? row.name->value() : std::nullopt;
            if (name && own && !whole.entry(name->text))
                whole.entries.push_back({name->text, {}, *own});
            if (const std::optional<Node> item = own ? own : valueOfYaml(m_plan.shape.parts.front().gap);
                item && !isNamed())
                whole.items.push_back(*item);
            hasAny = hasAny || (own && (name || !isNamed()));
        }
        if (!hasAny)
            return std::nullopt;
        return m_plan.shape.collapses && whole.items.size() == 1 && !whole.items.front().isList() ? whole.items.front()
                                                                                                  : whole;
    }

    void setHint(const QString& hint) override
    {
        m_empty->setText(hint);
        if (m_plan.shape.collapses && !hint.isEmpty())
            m_rows.front().editor->setHint(hint);
    }

private:
    struct Row {
        QWidget* box;
        QGridLayout* grid;
        QToolButton* remove;
        ValueEditor* name = nullptr;
        ValueEditor* editor = nullptr; ///< null until a name from a closed set is chosen
        const Shape* shape = nullptr;
    };

    static Shape nameShapeOf(const Shape& shape)
    {
        Shape name{.hint = ValueEditor::tr("name").toStdString(), .offers = shape.offers};
        if (shape.parts.front().key.empty())
            return name;
        name = {.kind = Shape::Kind::Choice, .hint = ValueEditor::tr("Choose a setting").toStdString()};
        for (const Shape& part : shape.parts)
            name.choices.push_back(part.key);
        return name;
    }

    [[nodiscard]] bool isNamed() const { return m_plan.shape.kind == Shape::Kind::NamedRows; }

    void display(const Node* value) override
    {
        const std::span items = value && !value->isList() ? std::span(value, 1)
                                                          : (value ? std::span(value->items) : std::span<const Node>());
        setRowCount(isNamed() ? entriesOf(value).size() : items.size());
        for (std::size_t i = 0; i < m_rows.size(); ++i) {
            if (isNamed()) {
                const Entry& entry = entriesOf(value)[i];
                const Node name = Node::string(entry.key);
                m_rows[i].name->showValue(&name);
                showInRow(i, &entry.value);
            } else {
                showInRow(i, i < items.size() ? &items[i] : nullptr);
            }
        }
    }

    /// Gives a row the editor that its name calls for, and a value.
    void showInRow(std::size_t index, const Node* value)
    {
        Row& row = m_rows[index];
        const Shape* shape = &m_plan.shape.parts.front();
        if (!shape->key.empty() && row.name)
            shape = m_plan.shape.part(row.name->value().value_or(Node()).text);
        if (std::exchange(row.shape, shape) != shape) {
            delete std::exchange(row.editor, nullptr);
            if (!shape)
                return;
            // Where one item is the usual value, the first row goes by the setting's own name.
            const QString step = index == 0 && m_plan.shape.collapses ? QString() : QString::number(index);
            row.editor = makePart(m_plan.forPart(*shape, step, step.isEmpty() ? step : QString::number(index + 1)));
            const bool isBelow = row.name && !isCompact(*shape);
            row.grid->addWidget(row.editor, isBelow ? 1 : 0, isBelow ? 0 : 1, 1, isBelow ? 2 : 1);
            row.grid->removeWidget(row.remove); // so that it comes last for the keyboard
            row.grid->addWidget(row.remove, 0, 2, Qt::AlignTop);
        }
        if (row.editor)
            row.editor->showValue(value);
    }

    void appendRow()
    {
        const std::size_t index = m_rows.size();
        const QString number = QString::number(index + 1);
        auto* box = new QWidget;
        Row& row = m_rows.emplace_back(
            Row{box, new QGridLayout(box),
                makeSignButton("✕", ValueEditor::tr("%1: remove row %2").arg(m_plan.spoken, number))});
        row.grid->setContentsMargins({});
        row.grid->setSpacing(3);
        row.grid->setColumnStretch(1, 1);
        row.remove->setObjectName(QString("%1/%2/remove").arg(m_plan.name).arg(index));
        if (isNamed()) {
            row.name = make(
                m_plan.forPart(m_nameShape, QString::number(index) + "/name", ValueEditor::tr("name %1").arg(number)));
            row.grid->addWidget(row.name, 0, 0);
            row.grid->setColumnStretch(0, 1);
            connect(row.name, &ValueEditor::settled, this, [this, index] { rename(index); });
        } else if (const std::string& label = m_plan.shape.parts.front().label; !label.empty()) {
            QLabel* caption = makeLabel(qString(label) + ' ' + number, TextRole::Muted);
            caption->setWordWrap(false);
            row.grid->addWidget(caption, 0, 0);
        }
        row.grid->addWidget(row.remove, 0, 2, Qt::AlignTop);
        m_column->insertWidget(static_cast<int>(index), box);
        connect(
            row.remove, &QToolButton::clicked, this, [this, index] { removeRow(index); }, Qt::QueuedConnection);
        showInRow(index, nullptr);
    }

    void setRowCount(std::size_t count)
    {
        count = std::max<std::size_t>(count, m_plan.shape.collapses ? 1 : 0);
        m_foot->addWidget(m_add, 0, Qt::AlignRight); // out of any row that is about to go
        for (; m_rows.size() > count; m_rows.pop_back())
            delete m_rows.back().box;
        while (m_rows.size() < count)
            appendRow();
        // A lone row that cannot be removed has the button for another in its place.
        const bool isLone = m_plan.shape.collapses && count == 1;
        if (isLone)
            m_rows.front().grid->addWidget(m_add, 0, 2, Qt::AlignTop);
        if (count > 0)
            m_rows.front().remove->setHidden(isLone);
        m_add->show();
        m_empty->setHidden(count > 0);
    }

    void addFreshRow()
    {
        setRowCount(m_rows.size() + 1);
        const Shape& each = m_plan.shape.parts.front();
        if (const auto fresh = valueOfYaml(each.kind == Shape::Kind::OneOf ? each.parts.front().fresh : each.fresh);
            fresh && each.key.empty())
            showInRow(m_rows.size() - 1, &*fresh);
        Q_EMIT reshaped();
        if (QWidget* first = controlsIn(m_rows.back().grid).value(0))
            first->setFocus();
        Q_EMIT settled();
    }

    void rename(std::size_t index)
    {
        const std::optional<Node> kept = m_rows[index].editor ? m_rows[index].editor->value() : std::nullopt;
        if (!m_plan.shape.parts.front().key.empty()) {
            showInRow(index, kept ? &*kept : nullptr);
            Q_EMIT reshaped();
        }
        Q_EMIT settled();
    }

    /// The later rows' contents move up, so that each row keeps its names.
    void removeRow(std::size_t index)
    {
        for (; index + 1 < m_rows.size(); ++index) {
            const Row& next = m_rows[index + 1];
            if (const std::optional<Node> name = next.name ? next.name->value() : std::nullopt; next.name)
                m_rows[index].name->showValue(name ? &*name : nullptr);
            const std::optional<Node> own = next.editor ? next.editor->value() : std::nullopt;
            showInRow(index, own ? &*own : nullptr);
        }
        setRowCount(m_rows.size() - 1);
        m_add->setFocus();
        Q_EMIT reshaped();
        Q_EMIT settled();
    }

    Shape m_nameShape;
    QBoxLayout* m_column;
    QToolButton* m_add;
    QLabel* m_empty;
    QBoxLayout* m_foot;
    std::vector<Row> m_rows;
};

} // namespace

ValueEditor* makeRowsEditor(const ValueEditor::Plan& plan)
{
    return new RowsEditor(plan);
}

} // namespace warpfit::ui
