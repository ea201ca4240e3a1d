#include "core/base/text.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>
#include <set>

#include <re2/re2.h>

namespace warpfit::tables {
namespace {

using enum Cell::Kind;

constexpr std::size_t maxClosingRows = 30;
constexpr std::size_t maxMetadataRows = 200;

/// Whether `row` has text where `below` has a number.
bool standsOver(const Row& row, const Row& below)
{
    for (std::size_t i = 0; i < row.width(); ++i) {
        if (row[i].isText() && below[i].isNumber())
            return true;
    }
    return false;
}

/// Rows such as "Gap;1;mm" look like a table until a real one turns up.
bool couldBeMetadata(const DataTable& table, bool hasHeader)
{
    const auto holdsNumbers = [](const DataColumn& column) { return column.numberCount > 0; };
    if (table.columns.empty() || table.rowCount() > maxMetadataRows)
        return false;
    if (table.columns.front().texts.size() < table.rowCount())
        return !hasHeader && table.rowCount() == 1;
    return std::ranges::count_if(table.columns, holdsNumbers) <= 1 || (!hasHeader && table.rowCount() <= 3);
}

/// Among rows that start with a name, one that starts with # is a row like any other.
bool isNumberedRow(const Row& row, bool rowsAreNamed)
{
    return rowsAreNamed && row.count(Number) > 0 && row.firstFilled().raw.size() > 1 &&
           row.firstFilled().raw[1] != ' ' && row.raw.find("# ") != 0;
}

bool isSummary(const Row& row)
{
    static const RE2 label(
        R"((?i)(mean|average|avg|median|sum|total|min(imum)?|max(imum)?|sd|sem?|st(d|andard)\.? ?(dev(iation)?|err(or)?)?|stdev|mittelwert|summe|moyenne)[.:]?)");
    return row[0].isText() && RE2::FullMatch({row[0].raw.data(), row[0].raw.size()}, label);
}

class PlainLayout {
public:
    PlainLayout(const Rows& rows, const Reading& reading) : m_rows(rows), m_reading(reading) {}

    FoundTables find() &&
    {
        std::size_t end = 0;
        for (std::optional<Start> start = firstStart(0, m_rows.size()); start;) {
            const std::string title = readPreamble(end, start->header ? start->header->firstRow : start->body);
            m_header = start->header;
            TableBuilder builder(m_reading, m_rows.separator(),
                                 m_header ? withRowNames(m_header->headings, m_rows[start->body])
                                          : std::vector<Heading>());
            if (m_header)
                builder.setWrittenWidth(m_rows[m_header->firstRow].writtenWidth());
            const std::size_t body = end = start->body;
            start = readBody(builder, end);
            m_found.tables.push_back(std::move(builder).finish(title, m_metadata));
            if (const FoundTable& found = m_found.tables.back(); couldBeMetadata(found.table, found.hasHeader))
                static_cast<void>(readPreamble(m_header ? m_header->firstRow : body, end));
        }
        dropMetadataTables();
        return std::move(m_found);
    }

private:
    struct Start {
        std::size_t body = 0;
        std::optional<Header> header;
    };

    /// The first row of numbers in the range, with the header above it.
    [[nodiscard]] std::optional<Start> firstStart(std::size_t from, std::size_t end) const
    {
        for (std::size_t index = from; index < end; ++index) {
            if (isData(index, from))
                return startAt(index, from);
        }
        return std::nullopt;
    }

    [[nodiscard]] Start startAt(std::size_t body, std::size_t from) const
    {
        const auto allMissing = [](const Row& row) { return row.count(Missing) == row.filled(); };
        while (body > from && m_rows[body - 1].isComment() && m_rows[body - 1].width() == m_rows[body].width() &&
               isNumberedRow(m_rows[body - 1], m_rows[body][0].isText()))
            --body;
        const std::size_t firstNumbers = body;
        while (body > from && allMissing(m_rows[body - 1]))
            --body;
        if (body > from && body + 1 == firstNumbers && looksLikeUnits(m_rows[body]) &&
            !looksLikeUnits(m_rows[body - 1]))
            ++body; // dashes, for no unit
        return {body, headerAbove(m_rows, from, body)};
    }

    /// Titles and headers may hold numbers too.
    [[nodiscard]] bool isData(std::size_t index, std::size_t from) const
    {
        const Row row = m_rows[index];
        if (row.count(Number) == 0 || row.isComment() || row.isLabelled())
            return false;
        const Row below = m_rows[index + 1];
        const Row above = index > from ? m_rows[index - 1] : Row();
        const bool isOverUnits =
            row[0].isText() && below.count(Number) == 0 && below.width() == row.width() && looksLikeUnits(below);
        const bool namesAnIndex = index == 0 && row[0].isEmpty() && row.filled() + 1 == below.filled() &&
                                  below[0].isNumber(); // as pandas does
        if ((standsOver(row, below) && looksLikeUnits(row)) || isOverUnits || namesAnIndex)
            return false;
        const bool underNames = above.count(Number) == 0 && above.width() >= std::max<std::size_t>(row.width(), 2) &&
                                !above.isLabelled() && !above.isComment() &&
                                (m_rows.separator() != ' ' || above.width() == row.width());
        const bool isAboveTable = standsOver(row, below) || (row.width() == 1 && below.width() > 1);
        return underNames || !isAboveTable;
    }

    /// Notes the metadata in the range, and returns the last title there.
    [[nodiscard]] std::string readPreamble(std::size_t from, std::size_t end)
    {
        std::string title;
        for (std::size_t index = from; index < end; ++index) {
            const Row row = m_rows[index];
            if (const std::optional<Fact> fact = metadataIn(row, m_rows.separator()))
                remember(m_metadata, *fact);
            if (m_rows.separator() == ' ' || row.filled() == 1)
                title = m_rows.separator() == ' ' ? trimmed(row.raw) : row.firstFilled().text();
        }
        return std::string(trimmed(title.erase(0, title.find_first_not_of('#'))));
    }

    /// Whether the row goes on the table: it has a number where the table's numbers begin, or no text among them.
    [[nodiscard]] bool continues(const Row& row, const DataTable& table) const
    {
        if (row.count(Number) > 1 && (!m_header || row.width() > m_header->headings.size()) &&
            table.columns.front().numberCount == 0 && couldBeMetadata(table, true))
            return false;
        if (table.columns.front().numberCount == 0 && table.rowCount() > 1 && isSummary(row))
            return false;
        bool isFirst = true;
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
            if (table.columns[i].numberCount == 0 ||
                (i == 0 && !table.columns[i].texts.empty() && table.columns[i].texts.front().row == 0))
                continue; // names, of which some may look like numbers: 1C1, 1D1
            if (row[i].isText() || (isFirst && row[i].isNumber()))
                return row[i].isNumber();
            isFirst = false;
        }
        return row.count(Number) + row.count(Missing) > 0 || row[0].isEmpty();
    }

    /// Adds rows from `index` on, and leaves it beyond the last. Returns where the next table starts.
    std::optional<Start> readBody(TableBuilder& builder, std::size_t& index)
    {
        builder.add(m_rows[index++]);
        for (Row row; index < m_rows.size();) {
            m_rows.read(index, row);
            if (row.isComment() && !isNumberedRow(row, builder.table().columns.front().numberCount == 0)) {
                if (m_header && m_header->isComment && row.raw == m_rows[m_header->firstRow].raw)
                    return firstStart(index, m_rows.size());
                ++index;
                continue;
            }
            if (continues(row, builder.table())) {
                builder.add(row);
                ++index;
                continue;
            }
            if (couldBeMetadata(builder.table(), m_header.has_value()) &&
                builder.table().columns.front().numberCount == 0) {
                if (std::optional<Start> next = firstStart(index, m_rows.size()))
                    return next;
            }
            std::size_t resumed = index + 1;
            while (resumed < m_rows.size() &&
                   (m_rows[resumed].isComment() || !continues(m_rows[resumed], builder.table())))
                ++resumed;
            std::optional<Start> next = newTable(index, resumed);
            if (next || resumed == m_rows.size()) {
                warnIfAbrupt(builder.table(), next);
                close(builder, index, next ? next->header->firstRow : resumed, next.has_value());
                return next;
            }
            addAll(builder, index, resumed); // mistakes, which are errors only in a column that is used
        }
        return std::nullopt;
    }

    /// A table with a header, whose numbers start by the row `last`.
    [[nodiscard]] std::optional<Start> newTable(std::size_t from, std::size_t last) const
    {
        for (std::size_t index = from + 1; index <= last && index < m_rows.size(); ++index) {
            if (!isData(index, from))
                continue;
            Start start = startAt(index, from);
            if (!start.header)
                continue;
            // One word all along, such as OVER, is a mistake and not a header. So is a row with numbers, unless it
            // starts as the last header did.
            const Row names = m_rows[start.header->firstRow];
            if (names.width() > 1 &&
                std::ranges::count(names.cells, names[0].raw, &Cell::raw) == std::ssize(names.cells))
                continue;
            if (names.count(Number) == 0 || (m_header && names[0].raw == m_rows[m_header->firstRow][0].raw))
                return start;
        }
        return std::nullopt;
    }

    /// A row of words with nothing to set it off may be an instrument's remark.
    void warnIfAbrupt(const DataTable& table, const std::optional<Start>& next)
    {
        if (!next || next->header->line != table.lines.back() + 1 || next->body != next->header->firstRow + 1)
            return;
        const std::vector<Heading>& headings = next->header->headings;
        if (headings.size() <= table.columns.size() && headings.front().written != table.columns.front().header) {
            m_found.warnings.push_back(
                concat(m_reading.source, ": line ", next->header->line, " (", inQuotes(headings.front().written),
                       ") was taken as the header of a new table. If the data go on below it, remove that line."));
        }
    }

    /// Skips the rows that close a table, such as "Mean". Rows that repeat a label, or go on for long, are its own.
    void close(TableBuilder& builder, std::size_t& index, std::size_t end, bool beforeTable)
    {
        std::vector<Row> closing;
        std::set<std::string_view> labels;
        std::size_t afterLast = index;
        for (std::size_t i = index; i < end && closing.size() <= maxClosingRows; ++i) {
            if (Row row = m_rows[i]; row.count(Number) > 0 && !row.isComment() && !row.isLabelled()) {
                labels.insert(row.firstFilled().raw);
                closing.push_back(std::move(row));
                afterLast = i + 1;
            }
        }
        if (closing.size() > maxClosingRows || labels.size() < closing.size()) {
            addAll(builder, index, beforeTable ? std::max(afterLast, end - 1) : end);
        } else if (!closing.empty() || !beforeTable) {
            const Row first = closing.empty() ? m_rows[index] : closing.front();
            warnOfSkipping(beforeTable ? closing.size() : end - index, first.line, first.firstFilled().raw);
        }
    }

    void addAll(TableBuilder& builder, std::size_t& index, std::size_t end) const
    {
        for (; index < end; ++index) {
            if (const Row row = m_rows[index]; !row.isComment())
                builder.add(row);
        }
    }

    void warnOfSkipping(std::size_t count, int line, std::string_view label)
    {
        m_found.warnings.push_back(
            concat(m_reading.source, ": skipped ", counted(static_cast<std::int64_t>(count), "closing row"),
                   " with text among the numbers, from ", inQuotes(label), " on line ", line, "."));
    }

    void dropMetadataTables()
    {
        std::vector<FoundTable>& tables = m_found.tables;
        const auto isMetadata = [](const FoundTable& found) { return couldBeMetadata(found.table, found.hasHeader); };
        const auto firstReal = std::ranges::find_if_not(tables, isMetadata);
        if (firstReal == tables.end())
            return;
        if (const DataTable& last = tables.back().table; isMetadata(tables.back()))
            warnOfSkipping(last.rowCount(), last.lines.front(), last.columns.front().text(0));
        std::erase_if(tables, isMetadata);
    }

    const Rows& m_rows;
    const Reading& m_reading;
    std::optional<Header> m_header; ///< of the table being read
    Facts m_metadata;
    FoundTables m_found;
};

} // namespace

FoundTables plainTables(const Rows& rows, const Reading& reading)
{
    return PlainLayout(rows, reading).find();
}

} // namespace warpfit::tables
