#pragma once

#include "core/tables/columns/found_table.h"

#include <memory_resource>

namespace warpfit::tables {

/// Holds the text of a file's cells for as long as its tables need it.
class CellTexts {
public:
    [[nodiscard]] std::string_view keep(std::string_view text);
    [[nodiscard]] Cell textCell(std::string_view text) { return Cell::parse(keep(text)); }
    [[nodiscard]] Cell numberCell(double value) { return Cell::stored(value, keep(shownNumber(value))); }

private:
    std::pmr::monotonic_buffer_resource m_memory;
};

/// Lines and columns, with both ends included. Lines count from 1, and columns from 0.
struct CellRange {
    int firstLine = 0;
    int lastLine = 0;
    std::size_t firstColumn = 0;
    std::size_t lastColumn = 0;
};

/// The cells of a sheet, or of any other file that is not text. Those that change it charge the reading's budget.
class SheetRows final : public Rows {
public:
    explicit SheetRows(std::shared_ptr<CellTexts> texts) : m_texts(std::move(texts)) {}

    /// Lines come in rising order.
    void add(int line, std::size_t column, const Cell& cell, const Reading& reading);
    /// Repeats the range's first cell all over it, in the lines that have other cells. A title stays one cell.
    void merge(const CellRange& range, const Reading& reading);
    /// Removes lines without leaving blank ones in their place. `lines` is sorted. Returns how many had cells.
    std::size_t remove(const std::vector<int>& lines);
    void removeTop(int lines);

    [[nodiscard]] std::size_t size() const override { return m_lines.size(); }
    [[nodiscard]] char separator() const override { return 0; }
    void read(std::size_t index, Row& row) const override;

private:
    struct Line {
        int number = 0;
        int blanksSoFar = 0;
        std::vector<std::pair<std::size_t, Cell>> cells;
    };

    std::shared_ptr<CellTexts> m_texts;
    std::vector<Line> m_lines;
};

/// A file with no tables yet, and without the options that only text has.
[[nodiscard]] TableFile sheetFile(std::string format, ReadOptions options);

/// Adds a sheet's tables to `all`, named after the sheet.
void addTablesOfSheet(const std::string& name, const std::shared_ptr<SheetRows>& rows, const Reading& reading,
                      FoundTables& all);

} // namespace warpfit::tables
