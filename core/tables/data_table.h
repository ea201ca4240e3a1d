#pragma once

// What the table reader finds in a file.

#include "core/base/errors.h"
#include "core/base/fact.h"
#include "core/io/data/table.h"

namespace warpfit::tables {

struct DataColumn {
    struct TextCell {
        std::size_t row = 0;
        std::string text;
    };

    std::string name;
    std::string unit;
    std::string header;          ///< as it is written, unit and all
    int position = 0;            ///< in the file, from 1
    Numbers values;              ///< NaN where there is no number
    std::vector<TextCell> texts; ///< the cells that are neither numbers nor missing, by row
    std::size_t numberCount = 0;

    /// Whether it holds numbers, perhaps with some mistakes among them.
    [[nodiscard]] bool isNumeric() const
    {
        return numberCount > 0 ? numberCount >= texts.size() : texts.empty() && !unit.empty();
    }
    [[nodiscard]] const TextCell* textAt(std::size_t row) const;
    [[nodiscard]] std::string text(std::size_t row) const;
};

struct DataTable {
    std::string source; ///< the file, and a sheet in brackets
    std::string name;
    Facts metadata;
    std::vector<DataColumn> columns;   ///< at least one
    std::vector<int> lines;            ///< of each row
    std::optional<InputError> problem; ///< why its cells cannot be matched to its columns

    [[nodiscard]] std::size_t rowCount() const { return lines.size(); }
    /// The columns with exactly this name or, if there are none, with it but for case, spaces, `_` and the unit.
    [[nodiscard]] std::vector<const DataColumn*> named(std::string_view wanted) const;
    /// The column's values. Throws an InputError at the first cell that holds text.
    [[nodiscard]] const Numbers& numbers(const DataColumn& column) const;
};

/// How a text file is spelled. What is not given is judged from the file.
struct ReadOptions {
    std::optional<char> separator; ///< ' ' for runs of spaces
    std::optional<char> decimal;
    std::string encoding;
    std::optional<int> skipRows;
    /// A column's name. If a row has it, that row is the header and every row below is data, even if it is all text.
    std::string keyColumn;
    std::size_t maxBytes = SIZE_MAX; ///< to read only the start of a text file
    std::size_t memoryBytes = SIZE_MAX;
};

struct TableFile {
    std::string format;  ///< "TA TRIOS text"
    ReadOptions options; ///< as they were used
    std::vector<DataTable> tables;
    std::vector<std::string> warnings;
    std::string head; ///< the first lines of a text file
    bool isWhole = true;
    std::string checksum;
};

} // namespace warpfit::tables
