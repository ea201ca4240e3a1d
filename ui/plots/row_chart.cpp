#include "ui/plots/row_chart.h"

#include "ui/plots/plot_widget.h"

#include <QVBoxLayout>

namespace warpfit::ui {

RowChart::RowChart(std::function<Chart(std::int64_t, const std::stop_token&)> chartOf)
    : m_chartOf(std::move(chartOf)), m_plot(new PlotWidget)
{
    m_plot->setObjectName("rowChart");
    m_plot->makeCompact();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_plot);
}

void RowChart::showRow(std::int64_t row)
{
    m_making.start([chartOf = m_chartOf, row](const std::stop_token& stop) { return chartOf(row, stop); },
                   [this](const Chart& chart) { m_plot->setChart(chart); },
                   [this](const QString& message) { m_plot->setChart({.title = message.toStdString()}); });
}

} // namespace warpfit::ui
