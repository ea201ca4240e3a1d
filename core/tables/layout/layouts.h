#pragma once

// The ways in which tables are laid out in rows.

#include "core/tables/columns/table_builder.h"

namespace warpfit::tables {

/// Titles and metadata, then a header, units and numbers, perhaps several times over.
[[nodiscard]] FoundTables plainTables(const SharedRows& rows, const Reading& reading);

/// The first row, near the top, that has several cells and this name among them.
[[nodiscard]] std::optional<std::size_t> keyRow(const Rows& rows, const std::string& name);
/// One table, under the row that names the reading's key column. It finds nothing without that.
[[nodiscard]] FoundTables keyedTable(const SharedRows& shared, const Reading& reading);

/// These two find nothing in other files.
[[nodiscard]] FoundTables triosTables(const SharedRows& shared, const Reading& reading);
[[nodiscard]] FoundTables rheoCompassTables(const SharedRows& shared, const Reading& reading);
/// Throws an InputError for SoftMax Pro's plate format, which has a plate map for each time.
void refusePlateFormat(const Rows& rows, const Reading& reading);

/// By whichever layout the rows have.
[[nodiscard]] inline FoundTables findTables(const SharedRows& rows, const Reading& reading)
{
    refusePlateFormat(*rows, reading);
    for (const auto layout : {keyedTable, triosTables, rheoCompassTables}) {
        if (FoundTables findings = layout(rows, reading); !findings.tables.empty())
            return findings;
    }
    return plainTables(rows, reading);
}

} // namespace warpfit::tables
