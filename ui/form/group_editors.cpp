// The editors of a fixed set of parts.

#include "ui/common/widgets.h"
#include "ui/form/value_editor.h"

#include <QBoxLayout>
#include <QLabel>

#include <algorithm>

namespace warpfit::ui {
namespace {

class TupleEditor final : public ValueEditor {
public:
    explicit TupleEditor(const Plan& plan) : ValueEditor(plan)
    {
        auto* row = new QHBoxLayout(this);
        row->setSpacing(4);
        for (const Shape& part : plan.shape.parts) {
            m_parts.push_back(makePart(plan.forPart(part, QString::number(m_parts.size()), qString(part.label))));
            m_parts.back()->setHint(qString(part.hint.empty() ? part.label : part.hint));
            m_parts.back()->setToolTip(qString(part.label));
            row->addWidget(m_parts.back(), 1);
        }
    }

    /// A part that is missing and has no gap is null, so that the job's check says what it needs.
    [[nodiscard]] std::optional<Node> value() const override
    {
        Node list = Node::list({});
        bool hasAny = false;
        for (std::size_t i = 0; i < m_parts.size(); ++i) {
            const std::optional<Node> own = m_parts[i]->value();
            hasAny = hasAny || own;
            list.items.push_back(own ? *own : valueOfYaml(m_plan.shape.parts[i].gap).value_or(Node()));
        }
        return hasAny ? std::optional(list) : std::nullopt;
    }

    /// A hint with a value for each part, such as a default, is shared out.
    void setHint(const QString& hint) override
    {
        const QStringList each = hint.split(", ");
        for (std::size_t i = 0; each.size() == std::ssize(m_parts) && i < m_parts.size(); ++i) {
            if (m_plan.shape.parts[i].hint.empty())
                m_parts[i]->setHint(each[static_cast<qsizetype>(i)]);
        }
    }

private:
    void display(const Node* value) override
    {
        for (std::size_t i = 0; i < m_parts.size(); ++i)
            m_parts[i]->showValue(value && value->items[i].text != m_plan.shape.parts[i].gap ? &value->items[i]
                                                                                             : nullptr);
    }

    std::vector<ValueEditor*> m_parts;
};

/// Short parts stand side by side under their captions. Each of the others has a line of its own.
class RecordEditor final : public ValueEditor {
public:
    explicit RecordEditor(const Plan& plan) : ValueEditor(plan)
    {
        constexpr int mostInLine = 4;
        auto* column = new QVBoxLayout(this);
        column->setSpacing(2);
        QBoxLayout* line = nullptr;
        for (const Shape& part : plan.shape.parts) {
            ValueEditor* editor = makePart(plan.forPart(part, qString(part.key), qString(part.label)));
            const bool isShort = isCompact(part);
            auto* cell = new QWidget;
            auto* inside = new QBoxLayout(isShort ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight, cell);
            inside->setContentsMargins({});
            inside->setSpacing(isShort ? 0 : 6);
            if (plan.shape.parts.size() > 1) {
                QLabel* caption = makeLabel(qString(part.label), TextRole::Muted);
                caption->setWordWrap(false);
                caption->setContentsMargins(0, isShort ? 0 : 4, 0, 0);
                inside->addWidget(caption, 0, Qt::AlignTop);
            }
            inside->addWidget(editor, 1);
            if (!line || !isShort || line->count() == mostInLine) {
                line = new QHBoxLayout;
                line->setSpacing(4);
                column->addLayout(line);
            }
            line->addWidget(cell, part.kind == Shape::Kind::Flag ? 0 : 1);
            line = isShort ? line : nullptr;
            m_parts.push_back({&part, editor, cell});
        }
        connect(this, &ValueEditor::settled, this, &RecordEditor::showThoseThatApply);
        showThoseThatApply();
    }

    /// It keeps the order of the keys that it was shown.
    [[nodiscard]] std::optional<Node> value() const override
    {
        Node map{.kind = Node::Kind::Map};
        for (const Part& part : m_parts) {
            if (const std::optional<Node> own = applies(*part.shape) ? part.editor->value() : std::nullopt)
                map.entries.push_back({part.shape->key, {}, *own});
        }
        std::ranges::stable_sort(map.entries, {},
                                 [this](const Entry& entry) { return std::ranges::find(m_order, entry.key); });
        return map.entries.empty() ? valueOfYaml(m_plan.shape.gap) : map;
    }

private:
    struct Part {
        const Shape* shape;
        ValueEditor* editor;
        QWidget* cell;
    };

    void display(const Node* value) override
    {
        m_order.clear();
        for (const Entry& entry : entriesOf(value))
            m_order.push_back(entry.key);
        for (const Part& part : m_parts) {
            const Entry* entry = value ? value->entry(part.shape->key) : nullptr;
            part.editor->showValue(entry ? &entry->value : nullptr);
        }
        showThoseThatApply();
    }

    [[nodiscard]] bool applies(const Shape& part) const
    {
        const auto other = std::ranges::find(m_parts, part.when.key, [](const Part& one) { return one.shape->key; });
        if (other == m_parts.end())
            return true;
        const std::optional<Node> given = other->editor->value();
        return std::ranges::count(part.when.values, given ? given->text : other->shape->hint) > 0;
    }

    void showThoseThatApply()
    {
        for (const Part& part : m_parts)
            part.cell->setHidden(part.shape->kind == Shape::Kind::Constant || !applies(*part.shape));
    }

    std::vector<Part> m_parts;
    std::vector<std::string> m_order;
};

/// A choice of how the value is given, and the editor for that way. The editor keeps this one's object name.
class OneOfEditor final : public ValueEditor {
public:
    explicit OneOfEditor(const Plan& plan)
        : ValueEditor(plan), m_ways(new CalmComboBox), m_layout(new QBoxLayout(QBoxLayout::LeftToRight, this))
    {
        m_ways->setObjectName(plan.name + "/way");
        m_ways->setAccessibleName(ValueEditor::tr("%1, how it is given").arg(plan.spoken));
        m_ways->setMinimumContentsLength(5);
        for (const Shape& way : plan.shape.parts)
            m_ways->addItem(qString(way.label));
        m_layout->setSpacing(3);
        m_layout->addWidget(m_ways, 1);
        use(0);
        connect(m_ways, &QComboBox::activated, this, &OneOfEditor::change);
    }

    [[nodiscard]] std::optional<Node> value() const override { return m_editor->value(); }

    void setHint(const QString& hint) override
    {
        m_hint = hint;
        if (m_way == 0 && !hint.isEmpty())
            m_editor->setHint(hint);
    }

private:
    void display(const Node* value) override
    {
        const std::vector<Shape>& ways = m_plan.shape.parts;
        const auto fits = [value](const Shape& way) { return way.fitted(*value).has_value(); };
        if (!value)
            use(0);
        else if (!fits(ways[m_way]))
            use(static_cast<int>(std::ranges::find_if(ways, fits) - ways.begin()));
        m_editor->showValue(value);
    }

    void change(int way)
    {
        if (way == m_way)
            return;
        const Shape& shape = m_plan.shape.parts[way];
        std::optional<Node> kept = m_editor->value();
        if (!kept || !shape.fitted(*kept))
            kept = valueOfYaml(shape.fresh);
        use(way);
        m_editor->showValue(kept ? &*kept : nullptr);
        Q_EMIT reshaped();
        Q_EMIT settled();
    }

    void use(int way)
    {
        if (std::exchange(m_way, way) == way)
            return;
        const Shape& shape = m_plan.shape.parts[way];
        delete m_editor;
        m_editor = makePart(m_plan.forPart(shape, {}, {}));
        m_layout->setDirection(isCompact(shape) ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
        m_layout->addWidget(m_editor, 1);
        m_editor->setHidden(shape.kind == Shape::Kind::Constant);
        m_ways->setCurrentIndex(way);
        setHint(m_hint);
    }

    QComboBox* m_ways;
    QBoxLayout* m_layout;
    ValueEditor* m_editor = nullptr;
    int m_way = -1;
    QString m_hint;
};

} // namespace

ValueEditor* makeGroupEditor(const ValueEditor::Plan& plan)
{
    if (plan.shape.kind == Shape::Kind::OneOf)
        return new OneOfEditor(plan);
    return plan.shape.kind == Shape::Kind::Tuple ? static_cast<ValueEditor*>(new TupleEditor(plan))
                                                 : new RecordEditor(plan);
}

} // namespace warpfit::ui
