#pragma once

#include "core/tables/cell.h"

namespace warpfit::tables {

struct Row {
    std::vector<Cell> cells; ///< up to the last that is not empty
    int line = 0;
    int blanksSoFar = 0;  ///< the blank lines above it, from the top
    std::string_view raw; ///< the whole line, in a text file

    /// Empty beyond the last.
    [[nodiscard]] const Cell& operator[](std::size_t column) const
    {
        static constexpr Cell none;
        return column < cells.size() ? cells[column] : none;
    }
    [[nodiscard]] std::size_t width() const { return cells.size(); }
    [[nodiscard]] std::size_t count(Cell::Kind kind) const;
    [[nodiscard]] std::size_t filled() const { return width() - count(Cell::Kind::Empty); }
    [[nodiscard]] const Cell& firstFilled() const;
    /// With the empty cells at its end, in a comma-separated file.
    [[nodiscard]] std::size_t writtenWidth() const;
    /// A column called # and a cell that is too narrow to show (####) start with that sign too, but are no comments.
    [[nodiscard]] bool isComment() const;
    /// Whether it starts as "key: value" does.
    [[nodiscard]] bool startsWithKey() const;
    /// Whether it starts with a word such as Mean or Total.
    [[nodiscard]] bool isSummary() const;
};

/// The rows of a text file or a sheet, without the blank ones.
class Rows {
public:
    virtual ~Rows() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    virtual void read(std::size_t index, Row& row) const = 0;
    /// One cell's text, which may take less than reading its row.
    [[nodiscard]] virtual std::string text(std::size_t index, std::size_t column) const
    {
        return (*this)[index][column].text();
    }
    /// ' ' for runs of spaces; 0 in a sheet.
    [[nodiscard]] virtual char separator() const = 0;

    /// Empty beyond the last.
    [[nodiscard]] Row operator[](std::size_t index) const
    {
        Row row;
        if (index < size())
            read(index, row);
        return row;
    }
};

} // namespace warpfit::tables
