#pragma once

#include "core/io/data/table.h"

namespace warpfit::tables {

/// One cell of a file. A number has a value under each decimal mark, since only the whole file can say which is meant.
struct Cell {
    enum class Kind : std::uint8_t { Empty, Missing, Number, Text };

    Kind kind = Kind::Empty;
    bool quoted = false; ///< so that a quote in it is doubled
    std::string_view raw;
    double withPoint = notANumber; ///< NaN if it is no number under that mark
    double withComma = notANumber;

    [[nodiscard]] static Cell parse(std::string_view text, bool quoted = false);

    [[nodiscard]] bool isEmpty() const { return kind == Kind::Empty; }
    [[nodiscard]] bool isNumber() const { return kind == Kind::Number; }
    [[nodiscard]] bool isText() const { return kind == Kind::Text; }
    [[nodiscard]] std::string text() const;
};

struct Row {
    std::vector<Cell> cells; ///< up to the last that is not empty
    int line = 0;
    std::string_view raw; ///< the whole line, in a text file

    /// Empty beyond the last.
    [[nodiscard]] const Cell& operator[](std::size_t column) const;
    [[nodiscard]] std::size_t width() const { return cells.size(); }
    [[nodiscard]] std::size_t count(Cell::Kind kind) const;
    [[nodiscard]] std::size_t filled() const { return width() - count(Cell::Kind::Empty); }
    [[nodiscard]] const Cell& firstFilled() const;
    /// With the empty cells at its end, in a comma-separated file.
    [[nodiscard]] std::size_t writtenWidth() const;
    /// A spreadsheet's errors and a column called # start with that sign too, but are no comments.
    [[nodiscard]] bool isComment() const;
    /// Whether it starts as "key: value" does.
    [[nodiscard]] bool isLabelled() const;
};

/// The rows of a text file or a sheet, without the blank ones.
class Rows {
public:
    virtual ~Rows() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    virtual void read(std::size_t index, Row& row) const = 0;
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
