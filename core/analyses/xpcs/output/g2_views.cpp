#include "core/analyses/xpcs/output/g2_views.h"

#include "core/base/text.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

bool isOfSource(const Table& table, std::size_t row, const std::string& source)
{
    return table.columns.back().name != "source" || sourceOfRow(table, row) == source;
}

/// Adds a curve's points and its fit. Long lags are averaged in bins about a tenth of the lag wide.
void addCurve(Chart& chart, const G2Curve& curve, std::string name, int colour)
{
    Series points{.style = Series::Style::Points, .colour = colour};
    Series fit{.style = Series::Style::Line, .colour = colour};
    for (std::size_t first = 0, end = 0; first < curve.lags.size(); first = end) {
        end = std::lower_bound(&curve.lags[first] + 1, curve.lags.data() + curve.lags.size(), 1.1 * curve.lags[first]) -
              curve.lags.data();
        const auto meanOf = [&](const Numbers& values) {
            return std::accumulate(&values[first], values.data() + end, 0.0) / static_cast<double>(end - first);
        };
        if (!(curve.lags[first] > 0) || !std::isfinite(meanOf(curve.values)))
            continue;
        // Neighbouring lags are correlated, so their mean has about the error of one.
        const double error = std::fmax(meanOf(curve.errors), 0);
        points.x.push_back(meanOf(curve.lags));
        points.y.push_back(meanOf(curve.values));
        points.low.push_back(points.y.back() - error);
        points.high.push_back(points.y.back() + error);
        if (std::isfinite(meanOf(curve.fitted))) {
            fit.x.push_back(points.x.back());
            fit.y.push_back(meanOf(curve.fitted));
        }
    }
    points.name = std::move(name);
    chart.series.push_back(std::move(points));
    if (!fit.x.empty())
        chart.series.push_back(std::move(fit));
}

} // namespace

std::string sourceOfRow(const Table& table, std::size_t row)
{
    return table.columns.back().name == "source" ? table.columns.back().text(row) : "";
}

std::vector<G2Curve> curvesOf(const Result& result, const std::string& source)
{
    std::vector<G2Curve> curves;
    if (!result.tables.contains("g2"))
        return curves;
    const Table& table = result.tables.at("g2");
    const Numbers& fitted = result.arrays.at("g2_fit").values;
    const std::array columns{&table.column("q"), &table.column("phi"), &table.column("lag"), &table.column("g2"),
                             &table.column("g2_se")};
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        if (!isOfSource(table, row, source))
            continue;
        const Bin bin{columns[0]->number(row), columns[1]->number(row)};
        const double lag = columns[2]->number(row);
        if (curves.empty() || lag <= curves.back().lags.back() || bin.q != curves.back().bin.q ||
            bin.phi != curves.back().bin.phi)
            curves.push_back({.bin = bin});
        curves.back().lags.push_back(lag);
        curves.back().values.push_back(columns[3]->number(row));
        curves.back().errors.push_back(columns[4]->number(row));
        curves.back().fitted.push_back(fitted.at(row));
    }
    return curves;
}

Chart g2Chart(std::span<const G2Curve> curves)
{
    Chart chart{.x = {.label = "Lag (s)", .logarithmic = true}, .y = {.label = "g2"}};
    if (curves.empty())
        return chart;
    const bool isOneRing = curves.size() == 1 || (curves.back().bin.q < 1.021 * curves.front().bin.q &&
                                                  curves[0].bin.phi != curves[1].bin.phi);
    if (isOneRing)
        chart.title = concat("q ", roundedNumber(curves.front().bin.q), " 1/Å");
    for (int number = 0; const G2Curve& curve : curves) {
        addCurve(chart, curve,
                 isOneRing ? concat("phi ", roundedNumber(curve.bin.phi), "°")
                           : concat("q ", roundedNumber(curve.bin.q)),
                 number++ % static_cast<int>(seriesColours.size()));
    }
    return chart;
}

std::vector<Chart> g2Charts(const std::vector<G2Curve>& curves)
{
    std::vector<Bin> bins(curves.size());
    std::ranges::transform(curves, bins.begin(), &G2Curve::bin);
    const Numbers rings = ringsOf(bins);
    std::vector<Chart> charts;
    for (std::span rest(curves); !rest.empty();) {
        const auto next = std::ranges::upper_bound(rings, rest.front().bin.q);
        const bool takesAll = rings.size() == curves.size() || next == rings.end();
        const auto count = static_cast<std::size_t>(
            std::ranges::find_if(rest.subspan(1), [&](const G2Curve& one) { return !takesAll && one.bin.q >= *next; }) -
            rest.begin());
        // They are split evenly, so that no chart repeats a colour.
        const std::size_t shown = divideUp(count, divideUp(count, seriesColours.size()));
        charts.push_back(g2Chart(rest.first(shown)));
        rest = rest.subspan(shown);
    }
    return charts;
}

std::vector<Chart> chartsAgainstQ(const Result& result, const std::string& source)
{
    const Table& table = result.table;
    std::map<std::string, Series> points;
    std::map<std::string, double> law;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        if (!isOfSource(table, row, source) ||
            table.column("flags").text(row).find("unidentified") != std::string::npos)
            continue;
        const auto number = [&](const char* column) { return table.column(column).number(row); };
        const std::string name = table.column("name").text(row);
        law[name] = number("value");
        Series& own = points[name];
        own.x.push_back(number("q"));
        own.y.push_back(number("value"));
        own.low.push_back(std::fmin(number("lower"), number("value")));
        own.high.push_back(std::fmax(number("upper"), number("value")));
    }
    for (auto& [name, series] : points)
        series.style = Series::Style::Points;
    points["rate"].name = "with 95% intervals";
    const ChartAxis q{.label = "q (1/Å)", .logarithmic = true};
    std::vector<Chart> charts{{.x = q, .y = {.label = "Rate (1/s)", .logarithmic = true}, .series = {points["rate"]}},
                              {.x = q, .y = {.label = "Exponent"}, .series = {points["exponent"]}, .guideY = 1}};
    if (law.contains("q_exponent")) {
        const auto [low, high] = std::ranges::minmax(points["rate"].x);
        const auto rateAt = [&law](double at) { return law["rate_at_q1"] * std::pow(at, law["q_exponent"]); };
        charts.front().series.push_back({.name = concat("q to the power ", roundedNumber(law["q_exponent"])),
                                         .style = Series::Style::Line,
                                         .x = {low, high},
                                         .y = {rateAt(low), rateAt(high)},
                                         .colour = 1});
    }
    return charts;
}

} // namespace warpfit::xpcs
