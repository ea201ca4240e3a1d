#include "core/io/charts/chart.h"

#include "core/math/statistics.h"

#include <initializer_list>

namespace warpfit {
namespace {

std::array<double, 2> limits(const Chart& chart, const ChartAxis& axis,
                             std::initializer_list<Numbers Series::*> members)
{
    if (axis.range)
        return *axis.range;
    const bool anchored = axis.fromZero && !axis.logarithmic;
    double low = anchored ? 0 : HUGE_VAL;
    double high = -HUGE_VAL;
    for (const Series& series : chart.series) {
        for (const auto member : members) {
            for (const double value : series.*member) {
                if (const double place = axis.logarithmic ? std::log10(value) : value; std::isfinite(place)) {
                    low = std::min(low, place);
                    high = std::max(high, place);
                }
            }
        }
    }
    if (low > high) {
        low = 0;
        high = 1;
    }
    const double room = high > low ? 0.05 * (high - low) : std::max(0.5, 0.05 * std::abs(high));
    low -= anchored && low == 0 ? 0 : room;
    high += room;
    return axis.logarithmic ? std::array{std::pow(10, low), std::pow(10, high)} : std::array{low, high};
}

} // namespace

std::array<double, 2> Chart::xLimits() const
{
    return limits(*this, x, {&Series::x});
}

std::array<double, 2> Chart::yLimits() const
{
    return limits(*this, y, {&Series::y, &Series::low, &Series::high});
}

Table Chart::table() const
{
    std::vector<std::string_view> names;
    std::array<Numbers, 4> values;
    for (const Series& one : series) {
        for (std::size_t i = 0; i < one.x.size(); ++i) {
            names.emplace_back(one.name);
            values[0].push_back(one.x[i]);
            values[1].push_back(one.y[i]);
            values[2].push_back(one.low.empty() ? notANumber : one.low[i]);
            values[3].push_back(one.high.empty() ? notANumber : one.high[i]);
        }
    }
    return {{{"series", "", Labels::of(names)},
             {x.label, "", values[0]},
             {y.label, "", values[1]},
             {"low", "", values[2]},
             {"high", "", values[3]}}};
}

Chart histogramChart(const Numbers& values, std::string label)
{
    Chart chart{.x = {.label = std::move(label)}, .y = {.label = "Count", .fromZero = true}};
    const double low = quantile(values, 0.005);
    const double high = quantile(values, 0.995);
    if (!std::isfinite(high - low))
        return chart;
    const auto bins = static_cast<std::size_t>(high > low ? std::clamp(std::sqrt(values.size()), 5.0, 80.0) : 1);
    const double width = (high - low) / static_cast<double>(bins);
    Series bars{.name = chart.x.label, .style = Series::Style::Bars, .y = Numbers(bins)};
    for (std::size_t bin = 0; bin < bins; ++bin)
        bars.x.push_back(low + (static_cast<double>(bin) + 0.5) * width);
    for (const double value : values) {
        if (value >= low && value <= high)
            ++bars.y[width > 0 ? std::min(static_cast<std::size_t>((value - low) / width), bins - 1) : 0];
    }
    chart.series.push_back(std::move(bars));
    return chart;
}

} // namespace warpfit
