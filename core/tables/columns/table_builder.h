#pragma once

#include "core/tables/data_table.h"
#include "core/tables/layout/header.h"

#include <stop_token>

namespace warpfit::tables {

/// What a file's numbers say about its spelling.
struct Evidence {
    std::int64_t needPoint = 0; ///< cells that are numbers only with a decimal point
    std::int64_t needComma = 0;
    std::int64_t doubtfulPoints = 0; ///< like 1.234
    std::int64_t doubtfulCommas = 0;
    std::string doubtfulCell;        ///< the first, with its line
    std::int64_t digits = 0;         ///< in numbers
    std::int64_t rowsWithStrays = 0; ///< whose text holds a likelier separator

    void operator+=(const Evidence& other);
};

/// What all the tables of a file are read with.
struct Reading {
    std::string source;
    char decimal = '.';
    std::size_t memoryBytes = SIZE_MAX;
    std::stop_token stop;
    std::string keyColumn;             ///< as in ReadOptions
    mutable std::size_t usedBytes = 0; ///< by the tables made so far
};

struct FoundTable {
    DataTable table;
    Evidence evidence;
    bool hasHeader = false;
};

/// All that one layout finds in some rows.
struct FoundTables {
    std::string layout; ///< the instrument's name; empty for a plain table
    std::vector<FoundTable> tables;
    std::vector<std::string> warnings;

    [[nodiscard]] Evidence evidence() const;
};

/// Turns rows into columns.
class TableBuilder {
public:
    TableBuilder(const Reading& reading, char separator, std::vector<Heading> headings);

    /// Says how many cells the header has, with the empty ones at its end.
    void setWrittenWidth(std::size_t cells) { m_writtenWidth = cells; }
    /// Throws InputError if the tables outgrow the memory budget, and Cancelled.
    void add(const Row& row);
    [[nodiscard]] const DataTable& table() const { return m_found.table; }
    /// Leaves out empty columns at the left, and names those that have no name.
    [[nodiscard]] FoundTable finish(std::string name, Facts metadata) &&;

private:
    void reserve(std::size_t bytes, int line) const;
    void checkWidth(const Row& row);
    void weigh(const Cell& cell, int line);

    const Reading& m_reading;
    char m_separator;
    std::size_t m_width; ///< of the header, or else of the first row
    std::size_t m_writtenWidth = 0;
    FoundTable m_found;
};

} // namespace warpfit::tables
