#pragma once

// What the table reader finds in a file.

#include "core/base/errors.h"
#include "core/base/fact.h"
#include "core/tables/read_options.h"
#include "core/tables/row.h"

#include <functional>
#include <map>
#include <memory>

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
    bool isUnnamed = false; ///< under a header that names other columns
    bool holdsTimes = false;
    bool hasUncalculatedFormulas = false;
    std::map<std::string, std::string> valueLabels; ///< of the codes in a statistics package's file
    std::optional<InputError> problem;              ///< why its values cannot be trusted

    /// Whether it holds numbers, perhaps with some mistakes among them.
    [[nodiscard]] bool isNumeric() const { return numberCount > 0 && numberCount >= texts.size(); }
    [[nodiscard]] const TextCell* textAt(std::size_t row) const;
};

struct DataTable {
    static constexpr std::uint32_t noOrigin = UINT32_MAX; ///< of a row that stands for a blank line

    std::string source; ///< the file, and a sheet in brackets
    std::string name;
    Facts metadata;
    std::vector<DataColumn> columns;   ///< at least one
    std::vector<int> lines;            ///< of each row
    std::vector<std::size_t> breaks;   ///< the rows that blank lines set off from the row before
    std::optional<InputError> problem; ///< why its cells cannot be matched to its columns
    bool hasHeader = false;
    /// Where its cells can be read again as they are written. There is none for an array or a result.
    std::shared_ptr<const Rows> origin;
    std::vector<std::uint32_t> originRows;

    [[nodiscard]] std::size_t rowCount() const { return lines.size(); }
    [[nodiscard]] Place placeOf(std::size_t row, const DataColumn& column) const;
    /// The columns with exactly this name or, if there are none, with it but for case, spaces, `_` and the unit.
    [[nodiscard]] std::vector<const DataColumn*> named(std::string_view wanted) const;
    /// The column's values. Throws an InputError if a cell holds text, or if the values are ambiguous.
    [[nodiscard]] const Numbers& numbers(const DataColumn& column) const;
    /// A cell as the file has it.
    [[nodiscard]] std::string written(std::size_t row, const DataColumn& column) const;
    [[nodiscard]] bool isQuoted(std::size_t row, const DataColumn& column) const;
};

struct TableFile {
    std::string format;  ///< "TA TRIOS text"
    ReadOptions options; ///< as they were used
    std::vector<DataTable> tables;
    std::vector<std::string> warnings;
    std::string head; ///< the first lines of a text file
    bool isWhole = true;
    std::string checksum;
    std::string advice; ///< that every warning and error about this file ends with
};

/// Runs `work`, and adds `advice` to an InputError that it throws.
void withAdvice(const std::string& advice, const std::function<void()>& work);

} // namespace warpfit::tables
