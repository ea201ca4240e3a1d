#pragma once

// Which of a table's columns are x and y, by the job's keys and by default.

#include "core/curves/named_columns.h"

namespace warpfit::curves {

struct CurveColumns {
    std::vector<const tables::DataColumn*> x; ///< none for a grid, and several for a formula's x1 to x4
    const tables::DataColumn* y = nullptr;
};

struct ColumnRoles {
    std::vector<CurveColumns> curves; ///< at least one
    bool arePairs = false;            ///< with an x each, and so with lengths of their own
    const tables::DataColumn* sigma = nullptr;
    /// Those that the default for y passes over, with the reason: "\"note\" (text)".
    std::vector<std::string> leftOut;
};

/// `firstRows` are those of the first group, or null for all. Throws InputError if a column is missing, or if the
/// default would be a guess.
[[nodiscard]] ColumnRoles columnRolesOf(const tables::DataTable& table, const CurveChoice& choice,
                                        const std::vector<std::size_t>* firstRows);

} // namespace warpfit::curves
