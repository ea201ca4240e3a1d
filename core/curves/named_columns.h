#pragma once

#include "core/base/text.h"
#include "core/curves/settings/curve_choice.h"
#include "core/tables/data_table.h"

namespace warpfit::curves {

/// The one column that is meant; null if there is none. Throws an InputError if several have that name.
[[nodiscard]] const tables::DataColumn* findColumn(const tables::DataTable& table, const ColumnChoice& choice);
/// The same, but a missing column is an InputError that lists the others.
[[nodiscard]] const tables::DataColumn& requireColumn(const tables::DataTable& table, const ColumnChoice& choice);

/// The first of many names, for a message.
template <class Named>
[[nodiscard]] std::string namesOf(const std::vector<Named>& all)
{
    constexpr std::size_t most = 50;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(all.size(), most); ++i)
        names.push_back(inQuotes(all[i].name));
    return concat(join(names, ", "), all.size() > most ? concat(" and ", all.size() - most, " more") : "");
}

} // namespace warpfit::curves
