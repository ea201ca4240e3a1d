#include "core/curves/curve_labels.h"

#include "core/base/text.h"

#include <numeric>

namespace warpfit::curves {

void CurveLabels::addUnits(const Units& own)
{
    for (const int axis : {0, 1}) {
        std::vector<std::string>& texts = units[axis].texts;
        units[axis].codes.push_back(static_cast<std::uint32_t>(std::ranges::find(texts, own[axis]) - texts.begin()));
        if (units[axis].codes.back() < texts.size())
            continue;
        texts.push_back(own[axis]);
        (axis == 0 ? xUnit : yUnit) = texts.size() == 1 ? own[axis] : "";
    }
}

Units CurveLabels::unitsOf(std::size_t curve) const
{
    return {units[0].texts[units[0].codes[curve]], units[1].texts[units[1].codes[curve]]};
}

void CurveLabels::changeUnits(const std::function<Units(std::size_t curve)>& changed)
{
    CurveLabels fresh;
    for (std::size_t curve = 0; curve < dropped.size(); ++curve)
        fresh.addUnits(changed(curve));
    units = std::move(fresh.units);
    xUnit = fresh.xUnit;
    yUnit = fresh.yUnit;
}

Table CurveLabels::table(Labels statuses, Integers counts) const
{
    Integers numbers(counts.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return {{{"curve", "", std::move(numbers)},
             sources,
             names,
             {"status", "", std::move(statuses)},
             {"n_points", "", std::move(counts)},
             {"n_dropped", "", dropped}}};
}

void CurveLabels::addExtras(Table& table) const
{
    table.columns.insert(table.columns.end(), conditions.begin(), conditions.end());
    for (const int axis : {0, 1}) {
        if (units[axis].texts.size() > 1)
            table.columns.push_back({axis == 0 ? "x_unit" : "y_unit", "", units[axis]});
    }
}

ColumnNames::ColumnNames(const std::vector<std::string>& taken)
{
    m_taken.insert(taken.begin(), taken.end());
}

void ColumnNames::claim(const SettingPlace& entry, const std::string& name, const std::vector<std::string>& suffixes)
{
    for (const std::string& suffix : suffixes) {
        if (!m_taken.insert(name + suffix).second)
            entry.fail(concat("needs another name: the table already has a column ", name, suffix, "."));
    }
}

Json statusCounts(const Table& table)
{
    const auto& statuses = std::get<Labels>(table.column("status").values);
    Json counts = Json::object();
    for (std::uint32_t code = 0; code < statuses.texts.size(); ++code) {
        if (const auto count = std::ranges::count(statuses.codes, code); count > 0)
            counts[statuses.texts[code]] = count;
    }
    return counts;
}

std::string statusText(const Json& counts)
{
    std::vector<std::string> parts;
    for (const auto& [status, count] : counts.items())
        parts.push_back(concat(groupedNumber(count), " ", status));
    return join(parts, ", ");
}

std::string withUnit(const std::string& name, const std::string& unit)
{
    return unit.empty() ? name : concat(name, " (", unit, ")");
}

} // namespace warpfit::curves
