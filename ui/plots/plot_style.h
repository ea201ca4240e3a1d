#pragma once

// How QCustomPlot's parts are made to look.

#include <qcustomplot.h>

namespace warpfit::ui {

void stylePlot(QCustomPlot& plot);
void colourPlot(QCustomPlot& plot, bool dark, QCPColorScale* colourBar);
[[nodiscard]] bool isDark(const QCustomPlot& plot);
/// Breaks a label that is too long for its axis in two, or joins it again. Returns whether it changed.
bool fitLabel(QCPAxis& axis);
/// Gives a narrow axis fewer ticks, so that their labels stay apart. Returns whether it changed.
bool fitTicks(QCPAxis& axis);
void styleAxis(QCPAxis& axis, const QString& label, bool logarithmic);
/// Shows the legend under the axes, where it covers no data, or hides it.
void placeLegend(QCustomPlot& plot, bool shown);
void setTitle(QCustomPlot& plot, const QString& title);

} // namespace warpfit::ui
