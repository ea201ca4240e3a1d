#pragma once

// A table as a layout finds it, before its columns' decimal marks and times are settled.

#include "core/tables/data_table.h"
#include "core/tables/time_text.h"

#include <stop_token>

namespace warpfit::tables {

/// The cells of one kind in a column.
struct Tally {
    std::size_t count = 0;
    std::size_t firstRow = 0;

    void add(std::size_t row) { firstRow = count++ == 0 ? row : firstRow; }
};

/// How a column's numbers are written. Until it is settled, 1,234 and 1.234 both have the value 1.234.
struct Spelling {
    Tally needPoint; ///< numbers only with a decimal point, like 2.5 and 1,234,567
    Tally needComma;
    std::vector<std::uint32_t> doubtfulPoints; ///< the rows with numbers like 1.234
    std::vector<std::uint32_t> doubtfulCommas;
    Tally percents;
    Tally formulas;
    Tally bareNumbers; ///< other than 0, that are neither percentages nor times
    std::vector<std::pair<std::uint32_t, TimeText>> times;
    bool holdsLabels = false;
};

struct FoundTable {
    DataTable table;
    std::vector<Spelling> spellings; ///< of each column
    std::int64_t digits = 0;         ///< in its numbers; counted only in a trial
    std::size_t rowsWithStrays = 0;  ///< whose text holds a likelier separator; likewise

    /// Gives the column a problem, unless it has one: "the cell "x" on line 3 in column "y" `complaint`".
    void blame(std::size_t column, std::size_t row, std::string_view complaint, std::string key = {});
};

/// All that one layout finds in some rows.
struct FoundTables {
    std::string layout; ///< the instrument's name; empty for a plain table
    std::vector<FoundTable> tables;
    std::vector<std::string> warnings;
};

/// What all the tables of a file are read with.
struct Reading {
    std::string source;
    ReadOptions options;
    std::stop_token stop;
    bool isTrial = false;              ///< of a separator
    mutable std::size_t usedBytes = 0; ///< by all that has been read

    /// Throws InputError if that outgrows the memory budget.
    void reserve(std::size_t bytes, int line) const;
};

/// Settles each column's decimal mark, times and percentages, and moves the tables and warnings to `file`. A column
/// that stays ambiguous gets a problem, which is an error only if a job uses that column.
void settleTables(FoundTables found, TableFile& file);

} // namespace warpfit::tables
