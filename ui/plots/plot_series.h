#pragma once

#include "core/io/charts/chart.h"

class QCustomPlot;

namespace warpfit::ui {

/// Draws a chart's series number `index`, or if it is not `shown` only lists it in the legend. Returns how many of its
/// points a logarithmic axis cannot show.
std::int64_t addSeries(QCustomPlot& plot, const Chart& chart, std::size_t index, bool shown);

} // namespace warpfit::ui
