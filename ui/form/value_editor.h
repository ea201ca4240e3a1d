#pragma once

#include "core/job/offers.h"
#include "core/job/settings/schema.h"

#include <QComboBox>
#include <QWidget>

namespace warpfit::ui {

/// What the editors of one form share. It outlives them.
struct FormContext {
    const Schema* schema = nullptr;
    /// The values on offer now in one of the job's lists.
    std::function<std::vector<Offer>(const std::string& list)> offers;
};

/// The control for a value of one shape. The parts of a value are editors too, whose object names are the whole's with
/// a slash and their key or number.
class ValueEditor : public QWidget {
    Q_OBJECT

public:
    /// What an editor is made from. The shape and the context must outlive it.
    struct Plan {
        const Shape& shape;
        const FormContext& context;
        QString name;   ///< the object name
        QString spoken; ///< the accessible name

        [[nodiscard]] Plan forPart(const Shape& part, const QString& step, const QString& label) const;
    };

    [[nodiscard]] static ValueEditor* make(const Plan& plan);

    /// Shows a value that fits its shape, or none if that is null.
    void showValue(const Node* value);
    /// Nothing while it is empty or incomplete.
    [[nodiscard]] virtual std::optional<Node> value() const = 0;
    /// Says what applies while it is empty.
    virtual void setHint(const QString& /*hint*/) {}
    /// The first of its controls that takes the keyboard; null if it has none.
    [[nodiscard]] QWidget* firstControl() const;

Q_SIGNALS:
    /// The user is in the middle of typing.
    void typed();
    /// The user has finished a change, or left a box.
    void settled();
    /// Controls were added or taken away.
    void reshaped();

protected:
    explicit ValueEditor(Plan plan) : m_plan(std::move(plan)) {}

    /// The value has its shorthand written out.
    virtual void display(const Node* value) = 0;
    /// Makes the editor of a part, whose signals become this one's.
    [[nodiscard]] ValueEditor* makePart(const Plan& plan);
    /// Gives a control this editor's names.
    void nameControl(QWidget* control) const;

    Plan m_plan;
};

/// Scrolling the form past it changes nothing, and it takes only the room that it is given.
class CalmComboBox : public QComboBox {
public:
    CalmComboBox();

    void showPopup() override;

protected:
    void wheelEvent(QWheelEvent* event) override;
};

/// Whether an editor of this shape is no taller than a line, and fits beside others.
[[nodiscard]] bool isCompact(const Shape& shape);
/// Whether it needs the whole width of a form.
[[nodiscard]] bool isWide(const Shape& shape);
/// The controls in a layout that take the keyboard, in the order in which they stand.
[[nodiscard]] QWidgetList controlsIn(const QLayout* layout);
/// The value of some YAML of a shape; nothing if that is empty.
[[nodiscard]] std::optional<Node> valueOfYaml(const std::string& yaml);

// The editors of each kind, which `make` chooses from.
[[nodiscard]] ValueEditor* makeSimpleEditor(const ValueEditor::Plan& plan);
[[nodiscard]] ValueEditor* makeDistributionEditor(const ValueEditor::Plan& plan);
[[nodiscard]] ValueEditor* makeGroupEditor(const ValueEditor::Plan& plan);
[[nodiscard]] ValueEditor* makeRowsEditor(const ValueEditor::Plan& plan);

} // namespace warpfit::ui
