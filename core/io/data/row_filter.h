#pragma once

#include "core/io/data/table.h"

#include <array>
#include <map>

namespace warpfit {

/// What a row must have, by the names of columns.
struct RowFilter {
    std::map<std::string, std::array<double, 2>>
        limits; ///< inclusive; an open end is infinite. No empty cell is within
    std::map<std::string, std::string> texts;

    [[nodiscard]] bool isEmpty() const { return limits.empty() && texts.empty(); }
    /// The table's numbers for those that pass.
    [[nodiscard]] Integers passing(const TableRows& rows) const;
};

} // namespace warpfit
