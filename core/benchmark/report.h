#pragma once

#include "core/benchmark/measurements.h"
#include "core/io/charts/chart.h"

#include <filesystem>

namespace warpfit {

/// What `bench --json` prints.
[[nodiscard]] Json benchmarkJson(const Measurements& measurements);

/// A page that needs no other file. `drawChart` gives the markup that shows a chart.
[[nodiscard]] std::string benchmarkHtml(const Measurements& measurements,
                                        const std::function<std::string(const Chart&)>& drawChart = svgChart);

/// Every timing, one a row.
[[nodiscard]] std::string benchmarkCsv(const Measurements& measurements);

} // namespace warpfit
