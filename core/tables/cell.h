#pragma once

#include "core/io/data/table.h"

namespace warpfit::tables {

/// One cell of a file. A number has a value under each decimal mark, since only its column can say which is meant.
struct Cell {
    enum class Kind : std::uint8_t { Empty, Missing, Number, Text };
    /// How a number is written. A time has no value until its column is known, and a formula that was never calculated
    /// has none at all.
    enum class Form : std::uint8_t { Plain, Percent, Time, Formula };

    Kind kind = Kind::Empty;
    Form form = Form::Plain;
    bool quoted = false; ///< so that a quote in it is doubled
    std::string_view raw;
    double withPoint = notANumber; ///< NaN if it is no number under that mark
    double withComma = notANumber;

    [[nodiscard]] static Cell parse(std::string_view text, bool quoted = false);
    /// A number that a file stores in binary, with the text that shows it.
    [[nodiscard]] static Cell stored(double value, std::string_view shown, Form form = Form::Plain);

    [[nodiscard]] bool isEmpty() const { return kind == Kind::Empty; }
    [[nodiscard]] bool isNumber() const { return kind == Kind::Number; }
    [[nodiscard]] bool isPlainNumber() const { return isNumber() && form == Form::Plain; }
    [[nodiscard]] bool isText() const { return kind == Kind::Text; }
    /// Whether it is a number with one typing error, such as 1l.0. A name such as O2 or 5h is not.
    [[nodiscard]] bool isSlip() const;
    [[nodiscard]] std::string text() const;
};

/// Without the spaces of any kind at its ends.
[[nodiscard]] std::string_view withoutBlanks(std::string_view text);
/// A stored number as a spreadsheet shows it: 100000 and not 1e+05.
[[nodiscard]] std::string shownNumber(double value);

} // namespace warpfit::tables
