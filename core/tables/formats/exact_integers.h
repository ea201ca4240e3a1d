#pragma once

// A column's values are doubles, in which integers beyond 2⁵³ run together. Labels need all their digits.

#include "core/tables/data_table.h"

namespace warpfit::tables {

/// A column of 64-bit integers.
struct ExactIntegers {
    bool isSigned = true;
    std::vector<std::uint64_t> bits; ///< of each row
};

/// If a double cannot hold one of the integers, gives the table an `origin` that has their digits. That takes a copy of
/// the table, so `beforeCopying` is called first. `byColumn` counts columns from 0.
void keepExactIntegers(DataTable& table, std::map<std::size_t, ExactIntegers> byColumn,
                       const std::function<void()>& beforeCopying);

} // namespace warpfit::tables
