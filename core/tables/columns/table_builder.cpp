#include "core/tables/columns/table_builder.h"

#include "core/base/text.h"
#include "core/engine/progress.h"

#include <algorithm>
#include <cmath>

namespace warpfit::tables {

void Evidence::operator+=(const Evidence& other)
{
    needPoint += other.needPoint;
    needComma += other.needComma;
    doubtfulPoints += other.doubtfulPoints;
    doubtfulCommas += other.doubtfulCommas;
    digits += other.digits;
    rowsWithStrays += other.rowsWithStrays;
    if (doubtfulCell.empty())
        doubtfulCell = other.doubtfulCell;
}

Evidence FoundTables::evidence() const
{
    Evidence all;
    for (const FoundTable& found : tables)
        all += found.evidence;
    return all;
}

TableBuilder::TableBuilder(const Reading& reading, char separator, std::vector<Heading> headings)
    : m_reading(reading), m_separator(separator),
      m_width(headings.size()), m_found{.table = {.source = reading.source}, .hasHeader = !headings.empty()}
{
    for (Heading& heading : headings) {
        reading.usedBytes += sizeof(DataColumn) + heading.name.size() + heading.unit.size() + heading.written.size();
        m_found.table.columns.push_back({std::move(heading.name), std::move(heading.unit), std::move(heading.written)});
    }
}

void TableBuilder::add(const Row& row)
{
    DataTable& table = m_found.table;
    const std::size_t index = table.rowCount();
    throwIfStopped(m_reading.stop);
    checkWidth(row);
    const std::size_t added = row.width() - std::min(row.width(), table.columns.size());
    reserve(added * (sizeof(DataColumn) + index * sizeof(double)) + (table.columns.size() + added) * sizeof(double),
            row.line);
    while (table.columns.size() < row.width())
        table.columns.push_back({.values = Numbers(index, notANumber)});
    bool hasStrays = false;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const Cell& cell = row[i];
        DataColumn& column = table.columns[i];
        const double value = m_reading.decimal == '.' ? cell.withPoint : cell.withComma;
        column.values.push_back(value);
        if (cell.isNumber())
            weigh(cell, row.line);
        if (!std::isnan(value))
            ++column.numberCount;
        else if (cell.isNumber() || cell.isText())
            reserve(sizeof(DataColumn::TextCell) + column.texts.emplace_back(index, cell.text()).text.size(), row.line);
        hasStrays =
            hasStrays || (cell.isText() && !cell.quoted &&
                          cell.raw.find_first_of(m_separator == ' ' ? ",;|" : "\t;|") != std::string_view::npos);
    }
    m_found.evidence.rowsWithStrays += hasStrays ? 1 : 0;
    table.lines.push_back(row.line);
}

void TableBuilder::reserve(std::size_t bytes, int line) const
{
    m_reading.usedBytes += bytes;
    if (m_reading.usedBytes > m_reading.memoryBytes) {
        throw InputError({m_reading.source, line, 1}, concat("here the table outgrows the memory limit of ",
                                                             byteSize(static_cast<double>(m_reading.memoryBytes)),
                                                             " (performance.host_memory_mb)."));
    }
}

/// A stray comma or a missing value between spaces shifts cells into other columns, and only the count shows it.
void TableBuilder::checkWidth(const Row& row)
{
    if (m_width == 0) {
        m_width = row.width();
        m_writtenWidth = row.writtenWidth();
    }
    const bool tooMany = row.width() > m_width && m_separator == ',' && row.writtenWidth() > m_writtenWidth;
    const bool isShifted = tooMany || (m_separator == ' ' && row.width() != m_width);
    if (m_found.table.problem || !isShifted)
        return;
    m_found.table.problem.emplace(
        Place{m_reading.source, row.line, 1},
        concat("line ", row.line, " has ", counted(std::ssize(row.cells), "cell"), ", but the table has ",
               counted(static_cast<std::int64_t>(m_width), "column"), ", so it is ambiguous which is which. ",
               tooMany ? "If commas are both separators and marks within numbers, save the file with ; between cells. "
                         "If the line above the table is a title, set read.skip_rows."
                       : "Between spaces, write NaN for a missing value; or set read.separator."));
}

void TableBuilder::weigh(const Cell& cell, int line)
{
    Evidence& evidence = m_found.evidence;
    evidence.digits += std::ranges::count_if(cell.raw, [](char letter) { return letter >= '0' && letter <= '9'; });
    if (std::isnan(cell.withComma) || std::isnan(cell.withPoint)) {
        ++(std::isnan(cell.withComma) ? evidence.needPoint : evidence.needComma);
    } else if (cell.withComma != cell.withPoint) {
        ++(cell.raw.find(',') == std::string_view::npos ? evidence.doubtfulPoints : evidence.doubtfulCommas);
        if (evidence.doubtfulCell.empty())
            evidence.doubtfulCell = concat(inQuotes(cell.raw), " on line ", line);
    }
}

FoundTable TableBuilder::finish(std::string name, Facts metadata) &&
{
    DataTable& table = m_found.table;
    std::size_t bytes = sizeof(FoundTable) + name.size();
    for (const Fact& fact : metadata)
        bytes += sizeof fact + fact.label.size() + fact.value.size();
    reserve(bytes, table.lines.empty() ? 0 : table.lines.back());
    table.name = std::move(name);
    table.metadata = std::move(metadata);
    for (int position = 0; DataColumn & column : table.columns)
        column.position = ++position;
    // An empty column among others keeps its number.
    const auto isVoid = [](const DataColumn& column) {
        return column.name.empty() && column.numberCount == 0 && column.texts.empty();
    };
    table.columns.erase(table.columns.begin(), std::ranges::find_if_not(table.columns, isVoid));
    for (int number = 0; DataColumn & column : table.columns) {
        if (++number; column.name.empty())
            column.name = column.header = concat("column ", number);
    }
    return std::move(m_found);
}

} // namespace warpfit::tables
