#include "core/base/text.h"
#include "core/tables/layout/layouts.h"
#include "core/tables/layout/left_out_rows.h"
#include "core/tables/layout/table_start.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace warpfit::tables {
namespace {

using enum Cell::Kind;

constexpr std::size_t maxClosingRows = 30;
constexpr std::size_t maxMetadataRows = 200;

bool startsWithNames(const DataTable& table)
{
    return !table.columns.empty() && table.columns.front().numberCount == 0;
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

/// The step of the table's first column of numbers into `row`, as a multiple of the step before. NaN if there is none.
double stepInto(const DataTable& table, const Row& row)
{
    const auto column = std::ranges::find_if(table.columns, &DataColumn::isNumeric);
    if (column == table.columns.end() || table.rowCount() < 2)
        return notANumber;
    const Numbers& x = column->values;
    const Cell& cell = row[column - table.columns.begin()];
    const double next = std::isnan(cell.withPoint) ? cell.withComma : cell.withPoint;
    return (next - x.back()) / (x.back() - x[x.size() - 2]);
}

/// Whether text among the numbers is a mistyped value, such as 3s, and not the name of a closing row.
bool isMistyped(const Cell& cell, const Row& row)
{
    return cell.isSlip() || (std::isdigit(static_cast<unsigned char>(cell.raw.front())) != 0 && row.count(Number) > 0 &&
                             cell.raw.find("% ") == std::string_view::npos);
}

class PlainLayout {
public:
    PlainLayout(const SharedRows& rows, const Reading& reading) : m_shared(rows), m_rows(*rows), m_reading(reading) {}

    FoundTables find() &&
    {
        std::size_t end = 0;
        for (std::optional<TableStart> start = firstStart(0); start;) {
            const std::string title = readPreamble(end, start->header ? start->header->firstRow : start->body);
            m_header = start->header;
            TableBuilder builder(m_reading, m_shared,
                                 m_header ? withRowNames(m_header->headings, m_rows[m_header->firstRow],
                                                         m_rows[start->body], m_rows.separator())
                                          : std::vector<Heading>());
            if (m_header)
                builder.setWrittenWidth(m_rows[m_header->firstRow].writtenWidth());
            const std::size_t body = end = start->body;
            m_rowsAreNamed = areRowsNamed(body);
            start = readBody(builder, end);
            if (builder.table().rowCount() == 0)
                continue;
            m_found.tables.push_back(std::move(builder).finish(title, m_metadata));
            if (isMetadata(m_found.tables.back()))
                static_cast<void>(readPreamble(m_header ? m_header->firstRow : body, end));
        }
        dropMetadataTables();
        m_closing.report(m_reading.source, m_found.warnings);
        m_comments.report(m_reading.source, m_found.warnings);
        return std::move(m_found);
    }

private:
    static bool isMetadata(const FoundTable& found) { return couldBeMetadata(found.table, found.table.hasHeader); }

    [[nodiscard]] std::optional<TableStart> startAt(std::size_t index, std::size_t limit) const
    {
        return tableStartingAt(m_rows, index, limit, !m_reading.options.labelColumns.empty());
    }

    [[nodiscard]] std::optional<TableStart> firstStart(std::size_t from) const
    {
        for (std::size_t index = from; index < m_rows.size(); ++index) {
            if (std::optional<TableStart> start = startAt(index, from))
                return start;
        }
        return std::nullopt;
    }

    /// Notes the metadata in the range, and returns the last title there.
    [[nodiscard]] std::string readPreamble(std::size_t from, std::size_t end)
    {
        std::string title;
        for (std::size_t index = from; index < end; ++index) {
            const Row row = m_rows[index];
            for (Fact& fact : allMetadataIn(row, m_rows.separator()))
                remember(m_metadata, std::move(fact));
            if (m_rows.separator() == ' ' || row.filled() == 1)
                title = m_rows.separator() == ' ' ? trimmed(row.raw) : row.firstFilled().text();
        }
        return std::string(trimmed(title.erase(0, title.find_first_not_of('#'))));
    }

    /// Where rows start with labels or names, one that starts with # may be a row like any other.
    [[nodiscard]] bool isComment(const Row& row, const TableBuilder& builder) const
    {
        if (!row.isComment())
            return false;
        const DataTable& table = builder.table();
        if (builder.startsWithLabel(row) && row.count(Number) > 0)
            return table.hasHeader && row.width() > table.columns.size();
        return !m_rowsAreNamed || !startsWithNumberSign(row) || row.width() != table.columns.size();
    }

    /// Whether the first row from `index` on that has no # starts with text. True if there is none.
    [[nodiscard]] bool areRowsNamed(std::size_t index) const
    {
        Row row;
        while ((row = m_rows[index++]).isComment()) {
        }
        return row.width() == 0 || row.firstFilled().isText();
    }

    void skipComment(const Row& row, const DataTable& table)
    {
        if (row.count(Text) == 1 && row.count(Number) > 0 && row.width() >= table.columns.size())
            m_comments.add(row);
    }

    /// Whether the row goes on the table: it has a number where the table's numbers begin, or no text among them.
    [[nodiscard]] bool continues(std::size_t index, const Row& row, const TableBuilder& builder) const
    {
        const DataTable& table = builder.table();
        if (table.rowCount() == 0)
            return true;
        if (isOtherThanData(index, row, table))
            return false;
        bool isFirst = true;
        for (std::size_t i = builder.isSetOff(row) ? 0 : builder.xColumn(); i < table.columns.size(); ++i) {
            const DataColumn& column = table.columns[i];
            // Some names look like numbers: 1C1, 1D1.
            const bool holdsNames = i == 0 && !column.texts.empty() && column.texts.front().row == 0;
            if (column.numberCount == 0 || holdsNames || builder.holdsLabels(i))
                continue;
            if (row[i].isText() || (isFirst && row[i].isNumber()))
                return row[i].isNumber() || (!builder.isSetOff(row) && isMistyped(row[i], row));
            isFirst = false;
        }
        return row.count(Number) + row.count(Missing) > 0 || row[0].isEmpty();
    }

    /// Whether the row is a summary, the top of a plate map, or the first of a real table under some metadata.
    [[nodiscard]] bool isOtherThanData(std::size_t index, const Row& row, const DataTable& table) const
    {
        if (startsWithNames(table) && (!m_header || row.width() > m_header->headings.size()) && row.count(Number) > 1 &&
            couldBeMetadata(table, true))
            return true;
        // A row whose x is the next in an even series is data, even if its name is Max or SD.
        if (table.rowCount() > 1 && row.isSummary())
            return !(std::abs(stepInto(table, row) - 1) < 0.01);
        const bool isApart = row.line > table.lines.back() + 1 || row.width() != table.columns.size();
        return isApart && (row[0].isEmpty() || row[0].raw == "<>") && isPlateHeader(row, m_rows[index + 1]);
    }

    /// Adds rows from `index` on, and leaves it beyond the last. Returns where the next table starts.
    std::optional<TableStart> readBody(TableBuilder& builder, std::size_t& index)
    {
        for (Row row; index < m_rows.size();) {
            m_rows.read(index, row);
            if (isComment(row, builder)) {
                if (m_header && m_header->isComment && row.raw == m_rows[m_header->firstRow].raw)
                    return firstStart(index);
                skipComment(row, builder.table());
                ++index;
                continue;
            }
            if (continues(index, row, builder)) {
                builder.add(index++, row);
                continue;
            }
            if (couldBeMetadata(builder.table(), m_header.has_value()) && startsWithNames(builder.table())) {
                if (std::optional<TableStart> next = firstStart(index))
                    return next;
            }
            const std::size_t resumed = nextRowOf(builder, index + 1);
            std::optional<TableStart> next = newTable(index, resumed, builder.table());
            if (next || resumed == m_rows.size()) {
                close(builder, index, next ? next->header->firstRow : resumed, next.has_value());
                return next;
            }
            addAll(builder, index, resumed); // mistakes, which are errors only in a column that is used
        }
        return std::nullopt;
    }

    [[nodiscard]] std::size_t nextRowOf(const TableBuilder& builder, std::size_t index) const
    {
        for (Row row; index < m_rows.size(); ++index) {
            if (m_rows.read(index, row); !isComment(row, builder) && continues(index, row, builder))
                break;
        }
        return index;
    }

    /// A table with a header, whose numbers start by the row `last`.
    [[nodiscard]] std::optional<TableStart> newTable(std::size_t from, std::size_t last, const DataTable& before) const
    {
        for (std::size_t index = from + 1; index <= last && index < m_rows.size(); ++index) {
            if (std::optional<TableStart> start = startAt(index, from); start && start->header && isNew(*start, before))
                return start;
        }
        return std::nullopt;
    }

    /// Some rows that look like a header are mistakes in the table before: one word all along, a row with numbers, or a
    /// remark with nothing to set it off, below which x goes on.
    [[nodiscard]] bool isNew(const TableStart& start, const DataTable& before) const
    {
        const Row names = m_rows[start.header->firstRow];
        const Row first = m_rows[start.body];
        if (isPlateHeader(names, first))
            return true;
        if (names.width() > 1 && std::ranges::count(names.cells, names[0].raw, &Cell::raw) == std::ssize(names.cells))
            return false;
        if (m_header && names.firstFilled().raw == m_rows[m_header->firstRow].firstFilled().raw)
            return true;
        const bool isRemark = names.line == before.lines.back() + 1 && start.body == start.header->firstRow + 1 &&
                              first.width() == before.columns.size() && stepInto(before, first) > 0;
        return names.count(Number) == 0 && !isRemark;
    }

    /// Skips the rows that close a table, such as "Mean". Rows that repeat a label, or go on for long, are its own.
    void close(TableBuilder& builder, std::size_t& index, std::size_t end, bool beforeTable)
    {
        std::vector<Row> closing;
        std::set<std::string_view> labels;
        std::size_t afterLast = index;
        for (std::size_t i = index; i < end && closing.size() <= maxClosingRows; ++i) {
            if (Row row = m_rows[i]; row.count(Number) > 0 && !row.isComment() && !row.startsWithKey()) {
                labels.insert(row.firstFilled().raw);
                closing.push_back(std::move(row));
                afterLast = i + 1;
            }
        }
        // Between two tables, rows that a blank line sets off are the second one's metadata.
        const bool isPreamble = beforeTable && !closing.empty() && builder.isSetOff(closing.front()) &&
                                !closing.front().isSummary() &&
                                closing.front().filled() < builder.table().columns.size();
        if (isPreamble)
            return;
        const auto repeatsLabel = [&labels](const DataColumn::TextCell& cell) { return labels.contains(cell.text); };
        const bool hasEarlierLabel = std::ranges::any_of(builder.table().columns, [&](const DataColumn& column) {
            return std::ranges::any_of(column.texts, repeatsLabel);
        });
        if (closing.size() > maxClosingRows || labels.size() < closing.size() || hasEarlierLabel)
            addAll(builder, index, beforeTable ? std::max(afterLast, end - 1) : end);
        else if (!closing.empty() || !beforeTable)
            m_closing.add(closing.empty() ? m_rows[index] : closing.front(),
                          beforeTable ? closing.size() : end - index);
    }

    void addAll(TableBuilder& builder, std::size_t& index, std::size_t end)
    {
        for (; index < end; ++index) {
            if (const Row row = m_rows[index]; isComment(row, builder))
                skipComment(row, builder.table());
            else
                builder.add(index, row);
        }
    }

    /// A block of results at the end stays a table if it has a header, so that a job can name it.
    void dropMetadataTables()
    {
        std::vector<FoundTable>& tables = m_found.tables;
        if (std::ranges::all_of(tables, isMetadata))
            return;
        const DataTable& last = tables.back().table;
        const bool keepsLast = !isMetadata(tables.back()) || (last.hasHeader && last.rowCount() > 1);
        if (!keepsLast)
            m_closing.add(m_rows[last.originRows.front()], last.rowCount());
        const auto end = tables.end() - (keepsLast ? 1 : 0);
        tables.erase(std::remove_if(tables.begin(), end, isMetadata), end);
    }

    const SharedRows& m_shared;
    const Rows& m_rows;
    const Reading& m_reading;
    std::optional<Header> m_header; ///< of the table being read
    bool m_rowsAreNamed = false;    ///< likewise
    Facts m_metadata;
    LeftOutRows m_closing = LeftOutRows::closing();
    LeftOutRows m_comments = LeftOutRows::comments();
    FoundTables m_found;
};

} // namespace

FoundTables plainTables(const SharedRows& rows, const Reading& reading)
{
    return PlainLayout(rows, reading).find();
}

} // namespace warpfit::tables
