#pragma once

#include "core/tables/columns/found_table.h"
#include "core/tables/layout/header.h"

#include <climits>

namespace warpfit::tables {

using SharedRows = std::shared_ptr<const Rows>;

/// Turns rows into columns.
class TableBuilder {
public:
    TableBuilder(const Reading& reading, SharedRows rows, std::vector<Heading> headings);

    /// Says how many cells the header has, with the empty ones at its end.
    void setWrittenWidth(std::size_t cells) { m_writtenWidth = cells; }
    /// `row` is number `index` of the rows. Throws InputError if the tables outgrow the memory budget, and Cancelled.
    void add(std::size_t index, const Row& row);

    [[nodiscard]] const DataTable& table() const { return m_found.table; }
    /// Whether the job takes labels from this column.
    [[nodiscard]] bool holdsLabels(std::size_t column) const;
    /// Whether it takes them from the column of this row's first cell.
    [[nodiscard]] bool startsWithLabel(const Row& row) const;
    /// The column that the job names as x, or else 0.
    [[nodiscard]] std::size_t xColumn() const { return m_xColumn; }
    /// Whether a blank line stands between the last row that was added and this one.
    [[nodiscard]] bool isSetOff(const Row& row) const;

    /// Leaves out empty columns at the left, and names those that have no name.
    [[nodiscard]] FoundTable finish(std::string name, Facts metadata) &&;

private:
    [[nodiscard]] std::optional<std::size_t> find(const NameOrNumber& wanted, std::size_t margin) const;
    void findJobsColumns(std::size_t margin);
    void checkWidth(const Row& row);
    void addNumber(std::size_t column, const Cell& cell);
    void weigh(const Row& row);

    const Reading& m_reading;
    char m_separator;
    std::size_t m_width; ///< of the header, or else of the first row
    std::size_t m_writtenWidth = 0;
    std::vector<std::size_t> m_labelColumns;
    std::size_t m_xColumn = 0;
    int m_blanksSoFar = 0;
    int m_fewestBlanks = INT_MAX;                    ///< between two rows; more than 0 in a file with double spacing
    std::vector<std::pair<std::size_t, int>> m_gaps; ///< the rows with blank lines before them, and how many
    FoundTable m_found;
};

} // namespace warpfit::tables
