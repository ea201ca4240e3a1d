#pragma once

#include "core/base/errors.h"
#include "core/tables/row.h"

namespace warpfit::tables {

/// Splits one record, with the quotes of RFC 4180, and returns the length that it took from `text`. A quote that is not
/// closed at the end of a cell is an ordinary character.
std::size_t splitRecord(std::string_view text, char separator, std::vector<Cell>* cells);

/// The records of text whose lines end in LF.
class DelimitedRows final : public Rows {
public:
    /// `start` gives the file, and the line at which the text begins. Throws InputError for a line over the limit.
    DelimitedRows(std::string text, char separator, const Place& start);
    DelimitedRows(const DelimitedRows&) = delete;
    DelimitedRows& operator=(const DelimitedRows&) = delete;

    [[nodiscard]] std::size_t size() const override { return m_records.size(); }
    void read(std::size_t index, Row& row) const override;
    [[nodiscard]] std::string text(std::size_t index, std::size_t column) const override;
    [[nodiscard]] char separator() const override { return m_separator; }

private:
    struct Record {
        const char* start;
        std::uint32_t length : 31;
        bool hasDittos : 1; ///< so that its quotes are ordinary characters
        int line;
        int blanksSoFar;

        [[nodiscard]] std::string_view text() const { return {start, length}; }
    };

    void splitAtSpaces(std::size_t index, Row& row) const;

    std::string m_text;
    std::vector<Record> m_records;
    char m_separator;
};

} // namespace warpfit::tables
