// The editors that are one control.

#include "core/base/not_a_number.h"
#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/form/value_editor.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QRegularExpression>

#include <cmath>

namespace warpfit::ui {
namespace {

Node scalarOf(const QString& typed)
{
    const std::string text = typed.trimmed().toStdString();
    return parseNumber(text) ? Node::plain(text) : Node::string(text);
}

/// The numbers that "100 to 500 by 50" stands for; none if the text has another form.
std::vector<Node> sequenceOf(const QString& typed)
{
    static const QRegularExpression form(R"(^\s*(\S+)\s+to\s+(\S+)\s+by\s+(\S+)\s*$)");
    const QRegularExpressionMatch match = form.match(typed);
    const auto part = [&match](int number) {
        return parseNumber(match.captured(number).toStdString()).value_or(notANumber);
    };
    const double steps = std::floor((part(2) - part(1)) / part(3) + 1e-9);
    std::vector<Node> values;
    for (int i = 0; steps < 1000 && i <= steps; ++i) {
        const double value = part(1) + i * part(3);
        values.push_back(Node::plain(std::abs(value) < 1e-9 * std::abs(part(3)) ? "0" : roundedNumber(value, 12)));
    }
    return values;
}

/// A box to type in, whose list is filled each time that it opens.
class OfferingBox final : public CalmComboBox {
public:
    explicit OfferingBox(std::function<std::vector<Offer>()> offers) : m_offers(std::move(offers))
    {
        setEditable(true);
        setInsertPolicy(NoInsert);
        setCompleter(nullptr);
    }

    void showPopup() override
    {
        const QString text = currentText();
        clear();
        for (const Offer& offer : m_offers())
            addItem(qString(offer.label), qString(offer.value));
        setCurrentIndex(findData(text));
        setEditText(text);
        CalmComboBox::showPopup();
    }

private:
    std::function<std::vector<Offer>()> m_offers;
};

class LineEditor final : public ValueEditor {
public:
    explicit LineEditor(const Plan& plan) : ValueEditor(plan)
    {
        auto* row = new QHBoxLayout(this);
        if (plan.shape.offers.empty() && plan.shape.choices.empty()) {
            m_line = new QLineEdit;
            row->addWidget(m_line);
        } else {
            auto* box = new OfferingBox([this] { return offers(); });
            m_line = box->lineEdit();
            nameControl(box);
            row->addWidget(box);
            connect(box, &QComboBox::activated, this, [this, box](int index) {
                m_line->setText(box->itemData(index).toString());
                Q_EMIT settled();
            });
        }
        nameControl(m_line);
        m_line->setAcceptDrops(false); // a dropped file is for the window to open
        connect(m_line, &QLineEdit::textEdited, this, [this] {
            m_line->setModified(true);
            Q_EMIT typed();
        });
        connect(m_line, &QLineEdit::editingFinished, this, [this] {
            if (m_line->isModified())
                Q_EMIT settled();
            m_line->setModified(false);
        });
    }

    [[nodiscard]] std::optional<Node> value() const override
    {
        const QString text = m_line->text().trimmed();
        if (text.isEmpty())
            return std::nullopt;
        if (m_shown && text == textOf(*m_shown))
            return m_shown; // with its quotes
        if (m_plan.shape.kind == Shape::Kind::Line)
            return scalarOf(text);
        Node list = Node::list(sequenceOf(text));
        for (const QString& item : list.items.empty() ? text.split(qString(m_plan.shape.separator)) : QStringList()) {
            if (!item.trimmed().isEmpty())
                list.items.push_back(scalarOf(item));
        }
        return m_plan.shape.collapses && list.items.size() == 1 ? list.items.front() : list;
    }

    void setHint(const QString& hint) override { m_line->setPlaceholderText(hint); }

private:
    void display(const Node* value) override
    {
        m_shown = value ? std::optional(*value) : std::nullopt;
        const QString text = value ? textOf(*value) : QString();
        if (text == m_line->text())
            return;
        m_line->setText(text);
        if (!text.contains('/') || m_plan.shape.kind == Shape::Kind::Line)
            m_line->setCursorPosition(0); // of a path, the end says more
    }

    [[nodiscard]] QString textOf(const Node& value) const
    {
        QStringList items;
        for (const Node& item : value.items)
            items.push_back(qString(item.text));
        return value.isList() ? items.join(qString(m_plan.shape.separator).trimmed() + ' ') : qString(value.text);
    }

    [[nodiscard]] std::vector<Offer> offers() const
    {
        std::vector<Offer> all =
            m_plan.shape.offers.empty() ? std::vector<Offer>() : m_plan.context.offers(m_plan.shape.offers);
        for (const std::string& choice : m_plan.shape.choices)
            all.push_back({choice, choice});
        return all;
    }

    QLineEdit* m_line = nullptr;
    std::optional<Node> m_shown;
};

class FlagEditor final : public ValueEditor {
public:
    explicit FlagEditor(const Plan& plan) : ValueEditor(plan), m_box(new QCheckBox)
    {
        nameControl(m_box);
        (new QHBoxLayout(this))->addWidget(m_box);
        connect(m_box, &QCheckBox::clicked, this, [this] {
            m_isSet = true;
            Q_EMIT settled();
        });
    }

    [[nodiscard]] std::optional<Node> value() const override
    {
        return m_isSet ? std::optional(Node::plain(m_box->isChecked() ? "true" : "false")) : std::nullopt;
    }

    void setHint(const QString& hint) override
    {
        m_isUsuallyOn = hint == "true";
        if (!m_isSet)
            m_box->setChecked(m_isUsuallyOn);
    }

private:
    void display(const Node* value) override
    {
        m_isSet = value != nullptr;
        m_box->setChecked(value ? parseBoolean(value->text) == true : m_isUsuallyOn);
    }

    QCheckBox* m_box;
    bool m_isSet = false;
    bool m_isUsuallyOn = false;
};

/// If its hint is one of its choices, that is shown while it is empty. Otherwise the hint is an item of its own.
class ChoiceEditor final : public ValueEditor {
public:
    explicit ChoiceEditor(const Plan& plan) : ValueEditor(plan), m_box(new CalmComboBox)
    {
        nameControl(m_box);
        for (const std::string& choice : plan.shape.choices)
            m_box->addItem(qString(plan.context.schema->wordsFor(choice)), qString(choice));
        (new QHBoxLayout(this))->addWidget(m_box);
        connect(m_box, &QComboBox::activated, this, [this] {
            m_chosen = m_box->currentData().toString();
            Q_EMIT settled();
        });
    }

    [[nodiscard]] std::optional<Node> value() const override
    {
        return m_chosen.isEmpty() ? std::nullopt : std::optional(Node::plain(m_chosen.toStdString()));
    }

    void setHint(const QString& hint) override
    {
        if (std::exchange(m_hint, hint) == hint)
            return;
        if (!m_box->itemData(0).isValid())
            m_box->removeItem(0);
        if (m_box->findData(hint) < 0)
            m_box->insertItem(0, hint);
        select();
    }

private:
    void display(const Node* value) override
    {
        m_chosen = value ? qString(value->text) : QString();
        select();
    }

    void select()
    {
        m_box->setCurrentIndex(std::max(m_box->findData(m_chosen.isEmpty() ? m_hint.value_or("") : m_chosen), 0));
    }

    QComboBox* m_box;
    QString m_chosen;
    std::optional<QString> m_hint;
};

class ConstantEditor final : public ValueEditor {
public:
    explicit ConstantEditor(const Plan& plan) : ValueEditor(plan) {}

    [[nodiscard]] std::optional<Node> value() const override { return valueOfYaml(m_plan.shape.fresh); }

private:
    void display(const Node* /*value*/) override {}
};

} // namespace

ValueEditor* makeSimpleEditor(const ValueEditor::Plan& plan)
{
    switch (plan.shape.kind) {
    case Shape::Kind::Flag:
        return new FlagEditor(plan);
    case Shape::Kind::Choice:
        return new ChoiceEditor(plan);
    case Shape::Kind::Constant:
        return new ConstantEditor(plan);
    default:
        return new LineEditor(plan);
    }
}

} // namespace warpfit::ui
