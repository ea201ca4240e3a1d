#include "core/analyses/power/power_views.h"

#include "core/analyses/power/power_table.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace warpfit::power {
namespace {

constexpr const char* sizeKey = "design.n_total";
constexpr double usualPower = 0.8;
constexpr std::size_t mostSeries = 14;

/// The conditions that differ only in one key, in its order.
struct Curve {
    std::string name;
    std::vector<std::size_t> rows;
};

const Column& axisColumn(const Table& table, const std::string& key)
{
    return table.column(key == sizeKey ? "n_total" : key);
}

/// "effect", "effect prior", "efficacy margin"
std::string wordsFor(const std::string& key)
{
    std::vector<std::string> parts = split(key == sizeKey ? "design.patients" : key, '.');
    if (parts.front() == "priors")
        parts.emplace_back("prior");
    std::string words = join({parts.begin() + 1, parts.end()}, " ");
    std::ranges::replace(words, '_', ' ');
    return words;
}

std::vector<Curve> curvesAlong(const Table& table, const std::string& key)
{
    const std::vector<const Column*> varied = variedColumns(table);
    std::vector<Curve> curves;
    std::map<std::string, std::size_t> indices;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        std::vector<std::string> values;
        for (const Column* column : varied) {
            if (column->name != key)
                values.push_back(
                    concat(wordsFor(column->name), " ", column->text(row).empty() ? "none" : column->text(row)));
        }
        const auto [entry, isNew] = indices.try_emplace(join(values, ", "), curves.size());
        if (isNew)
            curves.push_back({entry->first});
        if (!std::isnan(axisColumn(table, key).number(row)))
            curves[entry->second].rows.push_back(row);
    }
    const Column& axis = axisColumn(table, key);
    for (Curve& curve : curves)
        std::ranges::stable_sort(curve.rows, {}, [&axis](std::size_t row) { return axis.number(row); });
    return curves;
}

std::string percent(double share)
{
    return concat(std::round(1000 * share) / 10, "%");
}

std::string capitalised(std::string text)
{
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z')
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    return text;
}

} // namespace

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
    return key == sizeKey ? "Patients in both arms" : capitalised(wordsFor(key));
}

Chart powerChart(const Table& table, const std::string& key, bool futility)
{
    Chart chart{.x = {.label = keyLabel(key)},
                .y = {.label = futility ? "Probability of futility" : "Power (probability of efficacy)",
                      .range = {{-0.02, 1.02}}},
                .guideY = futility ? std::nullopt : std::optional(usualPower)};
    const Column& share = table.column(futility ? "p_futility" : "p_efficacy");
    const Column& error = table.column(futility ? "se_futility" : "se_efficacy");
    std::vector<Curve> curves = curvesAlong(table, key);
    if (curves.size() > mostSeries) {
        chart.title = concat("The first ", mostSeries, " of ", curves.size(), " curves; the table has all");
        curves.resize(mostSeries);
    }
    for (const Curve& curve : curves) {
        Series& series = chart.series.emplace_back(Series{.name = curve.name});
        for (const std::size_t row : curve.rows) {
            series.x.push_back(axisColumn(table, key).number(row));
            series.y.push_back(share.number(row));
            series.low.push_back(std::max(share.number(row) - 1.96 * error.number(row), 0.0));
            series.high.push_back(std::min(share.number(row) + 1.96 * error.number(row), 1.0));
        }
    }
    return chart;
}

Facts powerHeadline(const Table& table)
{
    const Column& power = table.column("p_efficacy");
    const Column& patients = table.column("n_total");
    const auto powerAt = [&](std::size_t row) {
        return concat(percent(power.number(row)), " (standard error ",
                      roundedNumber(100 * table.column("se_efficacy").number(row), 2), "%) with ", patients.text(row),
                      " patients");
    };
    const std::vector<Curve> curves = curvesAlong(table, sizeKey);
    Facts facts;
    for (const Curve& curve : std::span(curves).first(std::min(curves.size(), mostSeries))) {
        const auto enough =
            std::ranges::find_if(curve.rows, [&](std::size_t row) { return power.number(row) >= usualPower; });
        std::string answer = powerAt(enough == curve.rows.end() ? curve.rows.back() : *enough);
        if (curve.rows.size() > 1)
            answer += enough == curve.rows.end() ? ", the most tried"
                                                 : concat(", the fewest tried that reach ", percent(usualPower));
        facts.push_back({curve.name.empty() ? "Power" : "Power at " + curve.name, std::move(answer)});
    }
    if (curves.size() > mostSeries)
        facts.push_back(
            {"More", concat("the table has all ", counted(static_cast<std::int64_t>(table.rowCount()), "condition"))});
    return facts;
}

} // namespace warpfit::power
