#include "core/tables/columns/table_builder.h"

#include "core/base/text.h"
#include "core/engine/progress.h"

#include <algorithm>
#include <cmath>

namespace warpfit::tables {
namespace {

constexpr std::size_t bytesPerColumn = sizeof(DataColumn) + sizeof(Spelling);

} // namespace

TableBuilder::TableBuilder(const Reading& reading, SharedRows rows, std::vector<Heading> headings)
    : m_reading(reading), m_separator(rows->separator()),
      m_width(headings.size()), m_found{.table = {.source = reading.source,
                                                  .hasHeader = !headings.empty(),
                                                  .origin = std::move(rows)}}
{
    for (Heading& heading : headings) {
        reading.usedBytes += bytesPerColumn + heading.name.size() + heading.unit.size() + heading.written.size();
        m_found.table.columns.push_back({std::move(heading.name), std::move(heading.unit), std::move(heading.written)});
    }
    m_found.spellings.resize(headings.size());
    findJobsColumns(0);
}

/// A job's numbers do not count the `margin` of empty columns at the left.
void TableBuilder::findJobsColumns(std::size_t margin)
{
    const ReadOptions& options = m_reading.options;
    m_labelColumns.clear();
    for (const NameOrNumber& wanted : options.labelColumns) {
        if (const std::optional<std::size_t> column = find(wanted, margin))
            m_labelColumns.push_back(*column);
    }
    m_xColumn = options.xColumn ? find(*options.xColumn, margin).value_or(0) : 0;
}

std::optional<std::size_t> TableBuilder::find(const NameOrNumber& wanted, std::size_t margin) const
{
    if (wanted.number > 0)
        return margin + wanted.number - 1;
    const std::vector<const DataColumn*> named = m_found.table.named(wanted.name);
    return named.empty() ? std::nullopt : std::optional<std::size_t>(named.front() - m_found.table.columns.data());
}

bool TableBuilder::holdsLabels(std::size_t column) const
{
    return std::ranges::count(m_labelColumns, column) > 0;
}

bool TableBuilder::startsWithLabel(const Row& row) const
{
    return row.width() > 0 && holdsLabels(&row.firstFilled() - row.cells.data());
}

bool TableBuilder::isSetOff(const Row& row) const
{
    return row.blanksSoFar - m_blanksSoFar > (m_fewestBlanks == INT_MAX ? 0 : m_fewestBlanks);
}

void TableBuilder::add(std::size_t index, const Row& row)
{
    DataTable& table = m_found.table;
    const std::size_t count = table.rowCount();
    throwIfStopped(m_reading.stop);
    checkWidth(row);
    const std::size_t added = row.width() - std::min(row.width(), table.columns.size());
    m_reading.reserve(added * (bytesPerColumn + count * sizeof(double)) +
                          (table.columns.size() + added + 1) * sizeof(double),
                      row.line);
    while (table.columns.size() < row.width()) {
        table.columns.push_back({.values = Numbers(count, notANumber)});
        m_found.spellings.emplace_back();
    }
    if (count > 0) {
        m_fewestBlanks = std::min(m_fewestBlanks, row.blanksSoFar - m_blanksSoFar);
        if (row.blanksSoFar > m_blanksSoFar)
            m_gaps.emplace_back(count, row.blanksSoFar - m_blanksSoFar);
    } else if (row[0].isEmpty()) {
        std::size_t margin = 0;
        while (margin < row.width() && row[margin].isEmpty() && table.columns[margin].name.empty())
            ++margin;
        findJobsColumns(margin);
    }
    m_blanksSoFar = row.blanksSoFar;
    table.lines.push_back(row.line);
    table.originRows.push_back(static_cast<std::uint32_t>(index));
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const Cell& cell = row[i];
        DataColumn& column = table.columns[i];
        if (cell.isNumber()) {
            addNumber(i, cell);
            continue;
        }
        column.values.push_back(notANumber);
        if (cell.isText())
            m_reading.reserve(sizeof(DataColumn::TextCell) + column.texts.emplace_back(count, cell.text()).text.size(),
                              row.line);
    }
    if (m_reading.isTrial)
        weigh(row);
}

inline void TableBuilder::addNumber(std::size_t column, const Cell& cell)
{
    Numbers& values = m_found.table.columns[column].values;
    Spelling& spelling = m_found.spellings[column];
    const auto row = static_cast<std::uint32_t>(values.size());
    ++m_found.table.columns[column].numberCount;
    double value = cell.withPoint;
    if (cell.form == Cell::Form::Time) {
        spelling.times.emplace_back(row, parseTime(cell.raw).value());
        m_reading.usedBytes += sizeof spelling.times.back();
    } else if (cell.form == Cell::Form::Formula) {
        spelling.formulas.add(row);
    } else if (std::isnan(cell.withComma)) {
        spelling.needPoint.add(row);
    } else if (std::isnan(cell.withPoint)) {
        spelling.needComma.add(row);
        value = cell.withComma;
    } else if (std::abs(cell.withComma) < std::abs(cell.withPoint)) {
        spelling.doubtfulCommas.push_back(row);
        value = cell.withComma;
    } else if (cell.withComma != cell.withPoint) {
        spelling.doubtfulPoints.push_back(row);
    }
    if (cell.form == Cell::Form::Percent)
        spelling.percents.add(row);
    else if (cell.form == Cell::Form::Plain && value != 0)
        spelling.bareNumbers.add(row);
    values.push_back(value);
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

void TableBuilder::weigh(const Row& row)
{
    bool hasStrays = false;
    for (const Cell& cell : row.cells) {
        if (cell.isNumber())
            m_found.digits +=
                std::ranges::count_if(cell.raw, [](char letter) { return letter >= '0' && letter <= '9'; });
        hasStrays =
            hasStrays || (cell.isText() && !cell.quoted &&
                          cell.raw.find_first_of(m_separator == ' ' ? ",;|" : "\t;|") != std::string_view::npos);
    }
    m_found.rowsWithStrays += hasStrays ? 1 : 0;
}

FoundTable TableBuilder::finish(std::string name, Facts metadata) &&
{
    DataTable& table = m_found.table;
    std::size_t bytes = sizeof(FoundTable) + name.size();
    for (const Fact& fact : metadata)
        bytes += sizeof fact + fact.label.size() + fact.value.size();
    m_reading.reserve(bytes, table.lines.empty() ? 0 : table.lines.back());
    table.name = std::move(name);
    table.metadata = std::move(metadata);
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        table.columns[i].position = static_cast<int>(i) + 1;
        m_found.spellings[i].holdsLabels = holdsLabels(i);
    }
    for (const auto& [row, blanks] : m_gaps) {
        if (blanks > m_fewestBlanks)
            table.breaks.push_back(row);
    }
    // An empty column among others keeps its number.
    const auto isVoid = [](const DataColumn& column) {
        return column.name.empty() && column.numberCount == 0 && column.texts.empty();
    };
    const auto margin = std::ranges::find_if_not(table.columns, isVoid) - table.columns.begin();
    table.columns.erase(table.columns.begin(), table.columns.begin() + margin);
    m_found.spellings.erase(m_found.spellings.begin(), m_found.spellings.begin() + margin);
    for (int number = 0; DataColumn & column : table.columns) {
        column.isUnnamed = table.hasHeader &&
                           (column.name.empty() || column.name.starts_with("Unnamed: 0") || column.name == "rownames");
        if (++number; column.name.empty())
            column.name = column.header = concat("column ", number);
    }
    return std::move(m_found);
}

} // namespace warpfit::tables
