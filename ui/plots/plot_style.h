#pragma once

// How QCustomPlot's parts are made to look.

#include <qcustomplot.h>

namespace warpfit::ui {

void stylePlot(QCustomPlot& plot);
void styleAxis(QCPAxis& axis, const QString& label, bool logarithmic);
/// Shows the legend under the axes, where it covers no data, or hides it.
void placeLegend(QCustomPlot& plot, bool shown);
void setTitle(QCustomPlot& plot, const QString& title);
/// Colour, dashes and marker all differ from one series to the next.
void styleSeries(QCPGraph& graph, std::size_t index, bool marked);
[[nodiscard]] QColor seriesColour(std::size_t index);

} // namespace warpfit::ui
