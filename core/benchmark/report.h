#pragma once

#include "core/benchmark/measurements.h"
#include "core/io/chart.h"

#include <filesystem>

namespace warpfit {

/// What `bench --json` prints.
[[nodiscard]] Json benchmarkJson(const Measurements& measurements);

/// A page that needs no other file. `drawChart` gives the markup that shows a chart.
[[nodiscard]] std::string benchmarkHtml(const Measurements& measurements,
                                        const std::function<std::string(const Chart&)>& drawChart = svgChart);

/// Writes every timing as `stem`.json and `stem`.csv. Throws OutputError.
void writeTimings(const Measurements& measurements, const std::filesystem::path& stem);

} // namespace warpfit
