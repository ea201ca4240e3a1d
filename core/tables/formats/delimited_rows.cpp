#include "core/tables/formats/delimited_rows.h"

#include "core/base/text.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

constexpr auto nowhere = std::string_view::npos;

class Splitter {
public:
    Splitter(std::string_view text, char separator) : m_text(text), m_separator(separator) {}

    std::size_t split(std::vector<Cell>* cells) const
    {
        for (std::size_t at = 0;; ++at) {
            at = afterPadding(at);
            const std::size_t close = at < m_text.size() && m_text[at] == '"' ? closingQuote(at) : nowhere;
            std::size_t end = close == nowhere ? at : close + 1;
            while (!endsCell(end))
                ++end;
            if (cells) {
                cells->push_back(close == nowhere ? Cell::parse(m_text.substr(at, end - at))
                                                  : Cell::parse(m_text.substr(at + 1, close - at - 1), true));
            }
            if (end == m_text.size() || m_text[end] == '\n')
                return end;
            at = end;
        }
    }

private:
    [[nodiscard]] bool endsCell(std::size_t at) const
    {
        return at == m_text.size() || m_text[at] == m_separator || m_text[at] == '\n' ||
               (m_separator == ' ' && m_text[at] == '\t');
    }

    [[nodiscard]] std::size_t afterPadding(std::size_t at) const
    {
        while (at < m_text.size() && (m_text[at] == ' ' || (m_text[at] == '\t' && m_separator != '\t')))
            ++at;
        return at;
    }

    [[nodiscard]] std::size_t closingQuote(std::size_t open) const
    {
        std::size_t close = m_text.find('"', open + 1);
        while (close != nowhere && m_text.substr(close).starts_with("\"\""))
            close = m_text.find('"', close + 2);
        return close != nowhere && (endsCell(close + 1) || endsCell(afterPadding(close + 1))) ? close : nowhere;
    }

    std::string_view m_text;
    char m_separator;
};

bool hasNoCells(std::string_view record, char separator)
{
    if (std::ranges::any_of(record, [](unsigned char letter) { return letter < 128 && std::isalnum(letter); }))
        return false;
    std::vector<Cell> cells;
    splitRecord(record, separator, &cells);
    return cells.empty();
}

/// Nothing but separators, spaces of any kind and empty quotes, or a ruled line.
bool isBlank(std::string_view record, char separator)
{
    const auto holdsOnly = [&](std::string_view letters) {
        return std::ranges::all_of(record,
                                   [&](char letter) { return letter == separator || letters.find(letter) != nowhere; });
    };
    return holdsOnly(" \t\"\x1A") || hasNoCells(record, separator) ||
           (holdsOnly(" \t-=_+*:") && (record.find("----") != nowhere || record.find("====") != nowhere ||
                                       (separator == '|' && record.starts_with('|'))));
}

} // namespace

std::size_t splitRecord(std::string_view text, char separator, std::vector<Cell>* cells)
{
    const std::size_t length = Splitter(text, separator).split(cells);
    while (cells && !cells->empty() && cells->back().isEmpty())
        cells->pop_back();
    return length;
}

DelimitedRows::DelimitedRows(std::string_view text, char separator, const Place& start) : m_separator(separator)
{
    constexpr std::size_t longestLine = std::size_t{16} << 20U;
    for (int line = start.line; !text.empty(); ++line) {
        std::string_view record = text.substr(0, text.find('\n'));
        if (record.size() > longestLine)
            throw InputError({start.source, line, 1}, "this line is longer than the limit of 16 MB.");
        const bool mayGoOn = record.find('"') != nowhere && !record.starts_with('#');
        if (mayGoOn)
            record = text.substr(0, splitRecord(text, separator, nullptr));
        if (!isBlank(record, separator))
            m_records.push_back({record, line});
        line += mayGoOn ? static_cast<int>(std::ranges::count(record, '\n')) : 0;
        text.remove_prefix(std::min(record.size() + 1, text.size()));
    }
}

void DelimitedRows::read(std::size_t index, Row& row) const
{
    row.raw = m_records[index].text;
    row.line = m_records[index].line;
    row.cells.clear();
    splitRecord(row.raw, m_separator, &row.cells);
}

} // namespace warpfit::tables
