#pragma once

#include "core/base/text.h"
#include "core/tables/row.h"

namespace warpfit::tables {

/// Counts the rows of one kind that a table does not take, so that a warning can account for them.
class LeftOutRows {
public:
    /// The warning says "skipped 3 `noun`s `reason`".
    LeftOutRows(std::string_view noun, std::string_view reason) : m_noun(noun), m_reason(reason) {}

    [[nodiscard]] static LeftOutRows closing() { return {"closing row", "with text among the numbers"}; }
    [[nodiscard]] static LeftOutRows comments() { return {"row", "of numbers behind a #"}; }

    void add(const Row& row, std::size_t count = 1)
    {
        if (m_count == 0)
            m_first = concat(inQuotes(row.firstFilled().raw), " on line ", row.line);
        m_count += static_cast<std::int64_t>(count);
    }

    void report(const std::string& source, std::vector<std::string>& warnings) const
    {
        if (m_count > 0)
            warnings.push_back(
                concat(source, ": skipped ", counted(m_count, m_noun), " ", m_reason, ", from ", m_first, "."));
    }

private:
    std::string_view m_noun;
    std::string_view m_reason;
    std::int64_t m_count = 0;
    std::string m_first;
};

} // namespace warpfit::tables
