#pragma once

#include "core/base/errors.h"
#include "core/tables/cell.h"

namespace warpfit::tables {

/// Splits one record, with the quotes of RFC 4180, and returns the length that it took from `text`. A quote that is not
/// closed at the end of a cell is an ordinary character.
std::size_t splitRecord(std::string_view text, char separator, std::vector<Cell>* cells);

/// The records of text whose lines end in LF. It does not own the text.
class DelimitedRows final : public Rows {
public:
    /// `start` gives the file, and the line at which the text begins. Throws InputError for a line over the limit.
    DelimitedRows(std::string_view text, char separator, const Place& start);

    [[nodiscard]] std::size_t size() const override { return m_records.size(); }
    void read(std::size_t index, Row& row) const override;
    [[nodiscard]] char separator() const override { return m_separator; }

private:
    struct Record {
        std::string_view text;
        int line;
    };

    std::vector<Record> m_records;
    char m_separator;
};

} // namespace warpfit::tables
