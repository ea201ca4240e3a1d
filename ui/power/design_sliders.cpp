#include "ui/power/design_sliders.h"

#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/simulation_spec.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"
#include "ui/common/widgets.h"

#include <QGridLayout>
#include <QSlider>

#include <numbers>

namespace warpfit::ui {
namespace {

/// Positions are hundredths of a threshold's normal score, or of a size's natural logarithm.
constexpr double stepsPerUnit = 100;

/// The number in a value that a slider moves: a boundary's alpha, or a list's last threshold. Null if there is none.
Node* movedPart(Node& value)
{
    if (value.isMap())
        return value.find("alpha") ? &value.child("alpha", {}) : nullptr;
    const auto last = std::find_if(value.items.rbegin(), value.items.rend(), std::mem_fn(&Node::isScalar));
    if (last != value.items.rend())
        return &*last;
    return parseNumber(value.text) ? &value : nullptr;
}

} // namespace

DesignSliders::DesignSliders(bool offersSize)
{
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(2);
    grid->setColumnStretch(1, 1);
    if (offersSize)
        addRow(power::sizeKey, tr("Patients"));
    addRow("decision.efficacy.probability", tr("Efficacy threshold"));
    addRow("decision.futility.probability", tr("Futility threshold"));
    m_throttle.setSingleShot(true);
    m_throttle.setInterval(200);
    connect(&m_throttle, &QTimer::timeout, this, [this] { Q_EMIT moved(m_pending->key, m_pending->value); });
}

void DesignSliders::addRow(const std::string& key, const QString& name)
{
    Row& row = m_rows.emplace_back(Row{key, new QLabel(name), new QSlider(Qt::Horizontal), new QLabel});
    row.slider->setObjectName(qString(key) + ".slider");
    row.slider->setAccessibleName(name);
    row.slider->setRange(key == power::sizeKey ? 230 : -100, key == power::sizeKey ? 921 : 400);
    row.number->setTextFormat(Qt::PlainText);
    row.number->setMinimumWidth(fontMetrics().horizontalAdvance("alpha 0.000000"));
    auto* grid = qobject_cast<QGridLayout*>(layout());
    for (int column = 0; QWidget * widget : std::initializer_list<QWidget*>{row.name, row.slider, row.number})
        grid->addWidget(widget, static_cast<int>(m_rows.size()), column++);
    connect(row.slider, &QSlider::valueChanged, this, [this, &row] { takePosition(row); });
}

void DesignSliders::takePosition(Row& row)
{
    const double place = row.slider->value() / stepsPerUnit;
    const double tail = 0.5 * std::erfc(place / std::numbers::sqrt2);
    std::string text = row.value.isMap() ? roundedNumber(tail, 3) : power::thresholdText(1 - tail);
    if (row.key == power::sizeKey)
        text = concat(2 * std::llround(std::exp(place) / 2));
    *movedPart(row.value) = Node::plain(text);
    row.number->setText(row.value.isMap() ? tr("alpha %1").arg(qString(text)) : qString(text));
    m_pending = &row;
    if (!m_throttle.isActive())
        m_throttle.start();
}

void DesignSliders::showJob(const Settings& settings)
{
    for (Row& row : m_rows) {
        if (row.slider->isSliderDown() || (m_throttle.isActive() && m_pending == &row))
            continue;
        row.value = power::adjustableValue(settings, row.key);
        const Node* part = movedPart(row.value);
        for (QWidget* widget : std::initializer_list<QWidget*>{row.name, row.slider, row.number})
            widget->setVisible(part != nullptr);
        const QString shown =
            part ? (row.value.isMap() ? tr("alpha %1") : QString("%1")).arg(qString(part->text)) : QString();
        if (!part || shown == row.number->text())
            continue;
        const double number = parseNumber(part->text).value_or(0.5);
        const double place =
            row.key == power::sizeKey ? std::log(number) : normalQuantile(row.value.isMap() ? 1 - number : number);
        const QSignalBlocker quiet(row.slider);
        row.slider->setValue(static_cast<int>(std::lround(stepsPerUnit * place)));
        row.number->setText(shown);
    }
}

} // namespace warpfit::ui
