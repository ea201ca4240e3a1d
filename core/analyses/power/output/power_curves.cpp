#include "core/analyses/power/output/power_curves.h"

#include "core/analyses/power/output/power_table.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace warpfit::power {
namespace {

/// A key in words, such as "effect", "effect prior" or "efficacy margin".
std::string wordsFor(const std::string& key)
{
    std::vector<std::string> parts = split(key == sizeKey ? "design.patients" : key, '.');
    if (parts.front() == "priors")
        parts.emplace_back("prior");
    std::string words = join({parts.begin() + 1, parts.end()}, " ");
    std::ranges::replace(words, '_', ' ');
    return words;
}

} // namespace

std::vector<Curve> curvesAlong(const Table& table, const std::string& key)
{
    const Column& axis = axisColumn(table, key);
    std::vector<Curve> curves;
    std::map<std::string, std::size_t> indices;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        const auto [entry, isNew] = indices.try_emplace(conditionName(table, row, key), curves.size());
        if (isNew)
            curves.push_back({entry->first});
        if (axis.isText() || !std::isnan(axis.number(row)))
            curves[entry->second].rows.push_back(row);
    }
    for (Curve& curve : curves)
        std::ranges::stable_sort(curve.rows, {},
                                 [&axis](std::size_t row) { return axis.isText() ? 0 : axis.number(row); });
    return curves;
}

const Column& axisColumn(const Table& table, const std::string& key)
{
    return table.column(key == sizeKey ? "n_total" : key);
}

std::vector<std::string> plottableKeys(const Table& table)
{
    std::vector<std::string> keys;
    for (const Column* column : variedColumns(table)) {
        if (!column->isText())
            keys.insert(column->name == sizeKey ? keys.begin() : keys.end(), column->name);
    }
    return keys.empty() ? std::vector<std::string>{sizeKey} : keys;
}

std::string keyLabel(const std::string& key)
{
    std::string words = key == sizeKey ? "patients in all arms" : wordsFor(key);
    words.front() = static_cast<char>(std::toupper(words.front()));
    return words;
}

std::string conditionName(const Table& table, std::size_t row, const std::string& except)
{
    std::vector<std::string> values;
    for (const Column* column : variedColumns(table)) {
        if (column->name != except)
            values.push_back(
                concat(wordsFor(column->name), " ", column->text(row).empty() ? "none" : column->text(row)));
    }
    return join(values, ", ");
}

Chart curveChart(const Table& table, const std::string& key, const std::string& column, const std::string& errors,
                 ChartAxis y)
{
    Chart chart{.x = {.label = keyLabel(key)}, .y = std::move(y)};
    std::vector<Curve> curves = curvesAlong(table, key);
    if (curves.size() > maxSeries) {
        chart.title = concat("The first ", maxSeries, " of ", curves.size(), " curves; the table has all");
        curves.resize(maxSeries);
    }
    for (const Curve& curve : curves) {
        Series& series = chart.series.emplace_back(Series{.name = curve.name});
        for (const std::size_t row : curve.rows) {
            series.x.push_back(axisColumn(table, key).number(row));
            const double value = series.y.emplace_back(table.column(column).number(row));
            if (!errors.empty()) {
                const double reach = 1.96 * table.column(errors).number(row);
                series.low.push_back(std::max(value - reach, 0.0));
                series.high.push_back(chart.y.range ? std::min(value + reach, 1.0) : value + reach);
            }
        }
    }
    return chart;
}

} // namespace warpfit::power
