#include "ui/form/value_editor.h"

#include <QAbstractItemView>
#include <QLayout>
#include <QWheelEvent>

#include <algorithm>

namespace warpfit::ui {

ValueEditor::Plan ValueEditor::Plan::forPart(const Shape& part, const QString& step, const QString& label) const
{
    return {part, context, step.isEmpty() ? name : name + '/' + step, label.isEmpty() ? spoken : spoken + ", " + label};
}

ValueEditor* ValueEditor::make(const Plan& plan)
{
    using enum Shape::Kind;
    const Shape::Kind kind = plan.shape.kind;
    ValueEditor* editor = nullptr;
    if (kind == Distribution)
        editor = makeDistributionEditor(plan);
    else if (kind == Tuple || kind == Record || kind == OneOf)
        editor = makeGroupEditor(plan);
    else
        editor = kind == Rows || kind == NamedRows ? makeRowsEditor(plan) : makeSimpleEditor(plan);
    if (QLayout* layout = editor->layout())
        layout->setContentsMargins({});
    editor->setHint(QString::fromStdString(plan.shape.hint));
    return editor;
}

void ValueEditor::showValue(const Node* value)
{
    const std::optional<Node> whole = value && !value->isNull() ? m_plan.shape.fitted(*value) : std::nullopt;
    const QSignalBlocker quiet(this);
    display(whole ? &*whole : nullptr);
}

QWidget* ValueEditor::firstControl() const
{
    return controlsIn(layout()).value(0);
}

ValueEditor* ValueEditor::makePart(const Plan& plan)
{
    ValueEditor* part = make(plan);
    for (const auto signal : {&ValueEditor::typed, &ValueEditor::settled, &ValueEditor::reshaped})
        connect(part, signal, this, signal);
    return part;
}

void ValueEditor::nameControl(QWidget* control) const
{
    control->setObjectName(m_plan.name);
    control->setAccessibleName(m_plan.spoken);
}

CalmComboBox::CalmComboBox()
{
    setFocusPolicy(Qt::StrongFocus);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
}

void CalmComboBox::showPopup()
{
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 24);
    QComboBox::showPopup();
}

void CalmComboBox::wheelEvent(QWheelEvent* event)
{
    hasFocus() ? QComboBox::wheelEvent(event) : event->ignore();
}

bool isCompact(const Shape& shape)
{
    using enum Shape::Kind;
    return shape.kind == Line || shape.kind == Flag || shape.kind == Choice || shape.kind == Constant ||
           shape.kind == Values;
}

bool isWide(const Shape& shape)
{
    using enum Shape::Kind;
    if (shape.kind != Rows)
        return shape.kind == NamedRows;
    const Shape& each = shape.parts.front();
    return each.kind == OneOf || each.kind == Record || isWide(each);
}

QWidgetList controlsIn(const QLayout* layout)
{
    QWidgetList controls;
    for (int i = 0; layout && i < layout->count(); ++i) {
        QWidget* widget = layout->itemAt(i)->widget();
        if (widget && (widget->focusPolicy() & Qt::TabFocus) != 0)
            controls.push_back(widget);
        else
            controls += controlsIn(widget ? widget->layout() : layout->itemAt(i)->layout());
    }
    return controls;
}

std::optional<Node> valueOfYaml(const std::string& yaml)
{
    return yaml.empty() ? std::nullopt : std::optional(parseValue(yaml, "form"));
}

} // namespace warpfit::ui
