#include "core/tables/formats/delimited_rows.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <functional>

namespace warpfit::tables {
namespace {

constexpr auto nowhere = std::string_view::npos;

class Splitter {
public:
    Splitter(std::string_view text, char separator, bool hasQuotes = true)
        : m_text(text), m_separator(separator), m_hasQuotes(hasQuotes)
    {
    }

    std::size_t split(std::vector<Cell>* cells) const
    {
        for (std::size_t at = 0;; ++at) {
            at = afterPadding(at);
            const std::size_t close =
                at < m_text.size() && m_text[at] == '"' && m_hasQuotes ? closingQuote(at) : nowhere;
            std::size_t end = close == nowhere ? at : close + 1;
            while (!endsCell(end))
                ++end;
            if (cells) {
                cells->push_back(close == nowhere ? Cell::parse(m_text.substr(at, end - at))
                                                  : Cell::parse(m_text.substr(at + 1, close - at - 1), true));
            }
            if (end == m_text.size() || m_text[end] == '\n') {
                while (cells && !cells->empty() && cells->back().isEmpty())
                    cells->pop_back();
                return end;
            }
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
    bool m_hasQuotes;
};

bool hasNoCells(std::string_view record, char separator)
{
    if (std::ranges::any_of(record, [](unsigned char letter) { return letter < 128 && std::isalnum(letter); }))
        return false;
    std::vector<Cell> cells;
    splitRecord(record, separator, &cells);
    return cells.empty();
}

/// Nothing but separators, spaces of any kind and empty quotes, or a ruled line or Markdown's fence.
bool isBlank(std::string_view record, char separator)
{
    const auto holdsOnly = [&](std::string_view letters) {
        return std::ranges::all_of(record,
                                   [&](char letter) { return letter == separator || letters.find(letter) != nowhere; });
    };
    return holdsOnly(" \t\"\x1A") || record.starts_with("```") || hasNoCells(record, separator) ||
           (holdsOnly(" \t-=_+*:") && (record.find("----") != nowhere || record.find("====") != nowhere ||
                                       (separator == '|' && record.starts_with('|'))));
}

Row firstLineAlone(std::string_view text, char separator)
{
    Row row;
    splitRecord(text.substr(0, text.find('\n')), separator, &row.cells);
    return row;
}

/// Whether lines that a pair of quotes would join are rows of their own, as they are between two ditto marks: a later
/// one has numbers where the first has, or all have the same cells with a lone quote among them.
bool areRows(std::string_view record, char separator)
{
    const Row first = firstLineAlone(record, separator);
    const auto hasDitto = [](const Row& row) { return std::ranges::count(row.cells, "\"", &Cell::raw) > 0; };
    for (std::size_t end = record.find('\n'); end != nowhere; end = record.find('\n', end + 1)) {
        const Row later = firstLineAlone(record.substr(end + 1), separator);
        std::size_t alike = 0;
        std::size_t unlike = 0;
        for (std::size_t i = 0; i < later.width(); ++i) {
            alike += first[i].isNumber() && later[i].isNumber() ? 1 : 0;
            unlike += first[i].isNumber() && later[i].isText() && later[i].raw != "\"" ? 1 : 0;
        }
        const bool hasSameCells = later.width() > 1 && later.width() == first.width();
        if ((alike > unlike && (later.width() > 1 || hasDitto(first))) ||
            (hasSameCells && hasDitto(first) && (alike > 0 || hasDitto(later))))
            return true;
    }
    return false;
}

/// Two ditto marks in one line look like a quoted cell that starts with a separator. They are dittos if the line then
/// has as many cells as `plainLine`, which has no quotes.
bool hasTwoDittos(std::string_view line, char separator, std::string_view plainLine)
{
    const std::array<char, 3> ditto{separator, '"', separator};
    const std::string_view marks(ditto.data(), ditto.size());
    return (line.starts_with(marks.substr(1)) || line.find(marks) != nowhere) && std::ranges::count(line, '"') > 1 &&
           std::ranges::count(line, separator) == std::ranges::count(plainLine, separator);
}

} // namespace

std::size_t splitRecord(std::string_view text, char separator, std::vector<Cell>* cells)
{
    return Splitter(text, separator).split(cells);
}

DelimitedRows::DelimitedRows(std::string text, char separator, const Place& start)
    : m_text(std::move(text)), m_separator(separator)
{
    constexpr std::size_t longestLine = std::size_t{16} << 20U;
    std::string_view rest = m_text;
    std::string_view plainLine;
    for (int line = start.line, blanks = 0; !rest.empty(); ++line) {
        std::string_view record = rest.substr(0, rest.find('\n'));
        const bool hasQuotes = record.find('"') != nowhere && !record.starts_with('#');
        const bool hasDittos = hasQuotes && hasTwoDittos(record, separator, plainLine);
        if (hasQuotes && !hasDittos) {
            const std::string_view joined = rest.substr(0, splitRecord(rest, separator, nullptr));
            record = joined.size() > record.size() && !areRows(joined, separator) ? joined : record;
        }
        if (record.size() > longestLine)
            throw InputError({start.source, line, 1}, "this line is longer than the limit of 16 MB.");
        if (isBlank(record, separator)) {
            ++blanks;
        } else {
            m_records.push_back({record.data(), static_cast<std::uint32_t>(record.size()), hasDittos, line, blanks});
            plainLine = hasQuotes ? plainLine : record;
        }
        line += hasQuotes ? static_cast<int>(std::ranges::count(record, '\n')) : 0;
        rest.remove_prefix(std::min(record.size() + 1, rest.size()));
    }
}

void DelimitedRows::read(std::size_t index, Row& row) const
{
    const Record& record = m_records[index];
    row.raw = record.text();
    row.line = record.line;
    row.blanksSoFar = record.blanksSoFar;
    row.cells.clear();
    Splitter(row.raw, m_separator, !record.hasDittos).split(&row.cells);
    if (m_separator == '\t' && row.raw.find(' ') != nowhere)
        splitAtSpaces(index, row);
}

std::string DelimitedRows::text(std::size_t index, std::size_t column) const
{
    std::string_view rest = m_records[index].text();
    if (rest.find('"') != nowhere || m_separator == ' ' || (m_separator == '\t' && rest.find(' ') != nowhere))
        return Rows::text(index, column);
    for (; column > 0 && !rest.empty(); --column)
        rest.remove_prefix(std::min(rest.find(m_separator), rest.size() - 1) + 1);
    return std::string(withoutBlanks(rest.substr(0, rest.find(m_separator))));
}

/// A space may stand in the place of a tab. It does if the row then has only numbers, and as many as a row nearby.
void DelimitedRows::splitAtSpaces(std::size_t index, Row& row) const
{
    const auto hasSpace = [](const Cell& cell) { return cell.raw.find(' ') != nowhere; };
    if (std::ranges::none_of(row.cells, hasSpace))
        return;
    std::vector<Cell> cells;
    for (const Cell& cell : row.cells) {
        if (!hasSpace(cell) || cell.quoted) {
            cells.push_back(cell);
            continue;
        }
        const std::size_t before = cells.size();
        splitRecord(cell.raw, ' ', &cells);
        if (!std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(before), cells.end(),
                         std::mem_fn(&Cell::isPlainNumber)))
            return;
    }
    const auto tabsIn = [this](std::size_t other) {
        return std::ranges::count(trimmed(m_records[other].text()), '\t');
    };
    const auto isAsWide = [&](std::size_t other) { return other < size() && tabsIn(other) + 1 == std::ssize(cells); };
    const std::array nearby{index - 1, index + 1, index - 2, index + 2, size() / 2, size() - 1};
    if (std::ranges::count(row.raw, '\t') + 1 < std::ssize(cells) && std::ranges::any_of(nearby, isAsWide))
        row.cells = std::move(cells);
}

} // namespace warpfit::tables
