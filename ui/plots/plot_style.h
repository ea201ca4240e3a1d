#pragma once

// How QCustomPlot's parts are made to look.

#include <qcustomplot.h>

namespace warpfit::ui {

void stylePlot(QCustomPlot& plot);
void styleAxis(QCPAxis& axis, const QString& label, bool logarithmic);
/// Shows the legend under the axes, where it covers no data, or hides it.
void placeLegend(QCustomPlot& plot, bool shown);
void setTitle(QCustomPlot& plot, const QString& title);

} // namespace warpfit::ui
