#pragma once

#include "core/io/data/table.h"

#include <map>

namespace warpfit {

struct NamedCell {
    std::string name;
    std::variant<double, std::int64_t, std::string> value;
    const char* unit = "";
};

/// Makes a table row by row. Every row has the same cells.
class RowTable {
public:
    void add(const std::vector<NamedCell>& row);
    [[nodiscard]] Table table() && { return std::move(m_table); }

private:
    Table m_table;
    std::vector<std::map<std::string, std::uint32_t>> m_codes; ///< of each column's texts
};

} // namespace warpfit
