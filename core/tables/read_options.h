#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfit::tables {

/// What a job says of 03/04/2024 and of 1:30.
struct TimeFormat {
    std::optional<bool> isDayFirst;
    std::optional<bool> isHoursFirst;
};

/// Whether labels that differ only in case are the same. If the job does not say, they are an error.
enum class LabelCase : std::uint8_t { Exact, Ignored, Unstated };

/// A column or a table by its name, or by its number from 1.
struct NameOrNumber {
    std::string name;
    std::int64_t number = 0; ///< 0 for a name
};

/// How a file is spelled, and what a job wants of it. What is not given is judged from the file.
struct ReadOptions {
    std::optional<char> separator; ///< ' ' for runs of spaces
    std::optional<char> decimal;
    std::string encoding;
    std::optional<int> skipRows;
    TimeFormat timeFormat;
    LabelCase labelCase = LabelCase::Unstated;

    /// A column's name. If a row has it, that row is the header and every row below is data, even if it is all text.
    std::string keyColumn;
    /// Whatever these columns hold is a label, so it says nothing of a table's end or of the decimal mark.
    std::vector<NameOrNumber> labelColumns;
    /// A row with a number in this column is data, whatever stands before it.
    std::optional<NameOrNumber> xColumn;
    /// A hidden sheet is read only if one of these patterns names it.
    std::vector<std::string> tableNames;

    std::size_t maxBytes = SIZE_MAX; ///< to read only the start of a text file
    std::size_t memoryBytes = SIZE_MAX;
};

} // namespace warpfit::tables
