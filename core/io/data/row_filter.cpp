#include "core/io/data/row_filter.h"

#include <algorithm>
#include <cmath>

namespace warpfit {

Integers RowFilter::passing(const TableRows& rows) const
{
    Integers numbers(rows.size());
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = static_cast<std::int64_t>(rows[i]);
    for (const auto& [name, text] : texts) {
        const auto& labels = std::get<Labels>(rows.table().column(name).values);
        const auto code = std::ranges::find(labels.texts, text) - labels.texts.begin();
        std::erase_if(numbers, [&](std::int64_t row) { return labels.codes[row] != code; });
    }
    for (const auto& [name, ends] : limits) {
        std::erase_if(numbers, [&column = rows.table().column(name), ends](std::int64_t row) {
            const double value = column.number(row);
            return std::isnan(value) || value < ends[0] || value > ends[1];
        });
    }
    return numbers;
}

} // namespace warpfit
