// The editor of a distribution: its family, its numbers, and a sketch of its density.

#include "core/base/text.h"
#include "core/solvers/distribution_text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/form/value_editor.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace warpfit::ui {
namespace {

class DensityView final : public QWidget {
public:
    DensityView() { setFixedHeight(fontMetrics().height() + 24); }

    void showSketch(DensitySketch sketch)
    {
        m_sketch = std::move(sketch);
        setHidden(m_sketch.heights.empty());
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const double base = height() - fontMetrics().height();
        QPolygonF outline{{0, base}};
        for (std::size_t i = 0; i < m_sketch.heights.size(); ++i)
            outline << QPointF(width() * (static_cast<double>(i) + 0.5) / static_cast<double>(m_sketch.heights.size()),
                               base - (base - 2) * m_sketch.heights[i]);
        outline << QPointF(width(), base);
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        QColor colour = toneOf(Tone::LinkText);
        painter.setPen(colour);
        colour.setAlpha(60);
        painter.setBrush(colour);
        painter.drawPolygon(outline);
        painter.setPen(toneOf(Tone::MutedText));
        for (const auto& [share, side] :
             {std::pair{0.0, Qt::AlignLeft}, {0.5, Qt::AlignHCenter}, {1.0, Qt::AlignRight}}) {
            const double x = std::lerp(m_sketch.from, m_sketch.to, share);
            const bool isZero = std::abs(x) < 1e-9 * (m_sketch.to - m_sketch.from);
            painter.drawText(rect(), static_cast<int>(side | Qt::AlignBottom), qString(roundedNumber(isZero ? 0 : x)));
        }
    }

private:
    DensitySketch m_sketch;
};

class DistributionEditor final : public ValueEditor {
public:
    explicit DistributionEditor(const Plan& plan)
        : ValueEditor(plan), m_family(new CalmComboBox), m_row(new QHBoxLayout), m_below(new QHBoxLayout),
          m_density(new DensityView)
    {
        m_family->setObjectName(plan.name + "/family");
        m_family->setAccessibleName(ValueEditor::tr("%1, family").arg(plan.spoken));
        m_family->setMinimumContentsLength(5);
        if (plan.shape.choices.front() != Shape::plainNumber)
            m_family->addItem({}); // for no value
        for (const std::string& form : plan.shape.choices)
            m_family->addItem(qString(plan.context.schema->wordsFor(form.substr(0, form.find('(')))), qString(form));
        auto* column = new QVBoxLayout(this);
        for (QBoxLayout* layout : std::initializer_list<QBoxLayout*>{column, m_row, m_below})
            layout->setSpacing(3);
        m_row->addWidget(m_family, 1);
        column->addLayout(m_row);
        column->addLayout(m_below);
        column->addWidget(m_density);
        useFamily(0);
        connect(m_family, &QComboBox::activated, this, [this](int index) {
            useFamily(index);
            Q_EMIT reshaped();
            Q_EMIT settled();
        });
        for (const auto signal : {&ValueEditor::typed, &ValueEditor::settled})
            connect(this, signal, this, &DistributionEditor::sketch);
    }

    [[nodiscard]] std::optional<Node> value() const override
    {
        const std::string form = m_family->currentData().toString().toStdString();
        if (form == Shape::plainNumber)
            return m_arguments.front()->value();
        std::vector<std::string> arguments;
        for (const ValueEditor* argument : m_arguments) {
            const std::optional<Node> own = argument->value();
            if (!own)
                return std::nullopt;
            arguments.push_back(own->text);
        }
        if (form.empty())
            return std::nullopt;
        return Node::string(arguments.empty() ? form
                                              : concat(form.substr(0, form.find('(') + 1), join(arguments, ", "), ")"));
    }

    void setHint(const QString& hint) override
    {
        m_hint = hint;
        if (!m_family->itemData(0).isValid())
            m_family->setItemText(0, hint.isEmpty() ? ValueEditor::tr("none") : hint);
        else if (m_index == 0)
            m_arguments.front()->setHint(hint);
    }

private:
    void display(const Node* value) override
    {
        const bool isNumber = value && parseNumber(value->text);
        const Call call(value ? value->text : "");
        int index = 0;
        while (value && !isNumber && !call.hasForm(Call(m_family->itemData(index).toString().toStdString())) &&
               index + 1 < m_family->count())
            ++index;
        useFamily(index);
        for (std::size_t i = 0; i < m_arguments.size(); ++i) {
            const Node argument = Node::plain(i < call.arguments.size() ? call.arguments[i] : "");
            m_arguments[i]->showValue(isNumber || !value ? value : &argument);
        }
        sketch();
    }

    void useFamily(int index)
    {
        if (std::exchange(m_index, index) == index)
            return;
        m_family->setCurrentIndex(index);
        m_arguments.clear();
        qDeleteAll(std::exchange(m_cells, {}));
        const std::string form = m_family->currentData().toString().toStdString();
        if (form == Shape::plainNumber) {
            m_cells.push_back(m_arguments.emplace_back(makePart(m_plan.forPart(m_argumentShape, {}, {}))));
            m_row->addWidget(m_cells.back(), 1);
        }
        for (const std::string& name : Call(form).arguments) {
            auto* cell = new QHBoxLayout(m_cells.emplace_back(new QWidget));
            cell->setContentsMargins({});
            cell->setSpacing(3);
            QLabel* caption = makeLabel(qString(name), TextRole::Muted);
            caption->setWordWrap(false);
            // Three captions leave no room beside them.
            cell->setDirection(Call(form).arguments.size() > 2 ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
            cell->addWidget(caption);
            cell->addWidget(
                m_arguments.emplace_back(makePart(m_plan.forPart(m_argumentShape, qString(name), qString(name)))), 1);
            m_below->addWidget(m_cells.back(), 1);
        }
        setHint(m_hint);
        sketch();
    }

    void sketch() { m_density->showSketch(sketchOf(value().value_or(Node()).text)); }

    Shape m_argumentShape;
    QComboBox* m_family;
    QBoxLayout* m_row;
    QBoxLayout* m_below;
    DensityView* m_density;
    std::vector<ValueEditor*> m_arguments;
    QWidgetList m_cells;
    int m_index = -1;
    QString m_hint;
};

} // namespace

ValueEditor* makeDistributionEditor(const ValueEditor::Plan& plan)
{
    return new DistributionEditor(plan);
}

} // namespace warpfit::ui
