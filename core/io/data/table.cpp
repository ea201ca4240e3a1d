#include "core/io/data/table.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace warpfit {

Labels Labels::of(const std::vector<std::string_view>& cells)
{
    Labels labels;
    std::map<std::string_view, std::uint32_t> codes;
    for (const std::string_view cell : cells) {
        const auto [entry, isNew] = codes.try_emplace(cell, static_cast<std::uint32_t>(codes.size()));
        if (isNew)
            labels.texts.emplace_back(cell);
        labels.codes.push_back(entry->second);
    }
    return labels;
}

std::size_t Column::size() const
{
    if (const auto* labels = std::get_if<Labels>(&values))
        return labels->codes.size();
    const auto* numbers = std::get_if<Numbers>(&values);
    return numbers ? numbers->size() : std::get<Integers>(values).size();
}

double Column::number(std::size_t row) const
{
    if (const auto* numbers = std::get_if<Numbers>(&values))
        return (*numbers)[row];
    const auto* integers = std::get_if<Integers>(&values);
    return integers ? static_cast<double>((*integers)[row]) : notANumber;
}

std::string Column::text(std::size_t row) const
{
    if (const auto* labels = std::get_if<Labels>(&values))
        return labels->texts[labels->codes[row]];
    if (const auto* integers = std::get_if<Integers>(&values))
        return std::to_string((*integers)[row]);
    return std::isnan(number(row)) ? "" : exactNumber(number(row));
}

const Column& Table::column(std::string_view name) const
{
    const auto found = std::ranges::find(columns, name, &Column::name);
    if (found == columns.end())
        throw std::out_of_range(concat("the table has no column ", name));
    return *found;
}

Numbers TableRows::numbers(std::string_view column) const
{
    const Column& source = m_table->column(column);
    Numbers values(size());
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = source.number((*this)[i]);
    return values;
}

Integers sortedRows(const TableRows& rows, std::size_t column, bool descending)
{
    const Column& values = rows.table().columns.at(column);
    Numbers labelRanks;
    const auto* labels = std::get_if<Labels>(&values.values);
    if (labels) {
        std::vector<std::string> texts = labels->texts;
        std::ranges::sort(texts);
        for (const std::string& text : labels->texts)
            labelRanks.push_back(static_cast<double>(std::ranges::lower_bound(texts, text) - texts.begin()));
    }
    std::vector<std::pair<double, std::int64_t>> keys(rows.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const double key = labels ? labelRanks[labels->codes[rows[i]]] : values.number(rows[i]);
        keys[i] = {std::isnan(key) ? HUGE_VAL : key * (descending ? -1 : 1), rows[i]};
    }
    std::ranges::sort(keys);
    Integers order(keys.size());
    std::ranges::transform(keys, order.begin(), [](const auto& key) { return key.second; });
    return order;
}

} // namespace warpfit
