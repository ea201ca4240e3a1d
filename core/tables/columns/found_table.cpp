#include "core/tables/columns/found_table.h"

#include "core/base/text.h"
#include "core/tables/columns/decimal_marks.h"
#include "core/tables/columns/time_columns.h"

#include <algorithm>
#include <climits>

namespace warpfit::tables {
namespace {

void settleFormulas(FoundTable& found, std::size_t column)
{
    if (const Tally& formulas = found.spellings[column].formulas; formulas.count > 0) {
        found.table.columns[column].hasUncalculatedFormulas = true;
        found.blame(column, formulas.firstRow,
                    "is a formula that was never calculated. Open the file in a spreadsheet, recalculate it, and save "
                    "it again.");
    }
}

void settlePercentages(FoundTable& found, std::size_t column)
{
    const Spelling& spelling = found.spellings[column];
    std::string& unit = found.table.columns[column].unit;
    if (spelling.percents.count == 0 || unit.find('%') != std::string::npos)
        return;
    if (spelling.bareNumbers.count > spelling.percents.count)
        found.blame(column, spelling.percents.firstRow, "is a percentage, but the column's other numbers are not.");
    else if (spelling.bareNumbers.count > 0)
        found.blame(column, spelling.bareNumbers.firstRow, "has no %, but the column's other numbers do.");
    else
        unit = "%";
}

/// In a table of one column, a blank line is an empty cell. Passing over it would move every later point.
void fillGapsOfLoneColumn(DataTable& table)
{
    if (table.columns.size() != 1 || table.breaks.empty() || !table.columns.front().texts.empty())
        return;
    int spacing = INT_MAX;
    for (std::size_t row = 1; row < table.rowCount(); ++row)
        spacing = std::min(spacing, table.lines[row] - table.lines[row - 1]);
    const std::size_t mostRows = 3 * table.rowCount() + 1000;
    Numbers values;
    std::vector<int> lines;
    std::vector<std::uint32_t> originRows;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        const bool isSetOff = std::ranges::binary_search(table.breaks, row);
        while (isSetOff && table.lines[row] - lines.back() >= 2 * spacing && values.size() < mostRows) {
            values.push_back(notANumber);
            lines.push_back(lines.back() + spacing);
            originRows.push_back(DataTable::noOrigin);
        }
        values.push_back(table.columns.front().values[row]);
        lines.push_back(table.lines[row]);
        originRows.push_back(table.originRows[row]);
    }
    if (values.size() >= mostRows)
        table.problem.emplace(Place{table.source, table.lines.front(), 1},
                              "this column is mostly blank lines. Remove them, or add a column for x.");
    table.columns.front().values = std::move(values);
    table.lines = std::move(lines);
    table.originRows = std::move(originRows);
    table.breaks.clear();
}

} // namespace

void FoundTable::blame(std::size_t column, std::size_t row, std::string_view complaint, std::string key)
{
    DataColumn& blamed = table.columns[column];
    if (!blamed.problem) {
        blamed.problem.emplace(table.placeOf(row, blamed),
                               concat("the cell ", inQuotes(table.written(row, blamed)), " on line ", table.lines[row],
                                      " in column ", inQuotes(blamed.name), " ", complaint),
                               std::move(key));
    }
}

void Reading::reserve(std::size_t bytes, int line) const
{
    usedBytes += bytes;
    if (usedBytes > options.memoryBytes) {
        throw InputError({source, line, 1},
                         concat("here the table outgrows the memory limit of ",
                                byteSize(static_cast<double>(options.memoryBytes)), " (performance.host_memory_mb)."));
    }
}

void settleTables(FoundTables found, TableFile& file)
{
    for (FoundTable& one : found.tables) {
        for (std::size_t column = 0; column < one.spellings.size(); ++column) {
            settleFormulas(one, column);
            settlePercentages(one, column);
        }
        settleTimes(one, file.options.timeFormat);
    }
    file.options.decimal = settleDecimalMarks(found.tables, file.options.decimal);

    if (!found.layout.empty())
        file.format = concat(found.layout, ", ", file.format);
    std::ranges::move(found.warnings, std::back_inserter(file.warnings));
    for (FoundTable& one : found.tables) {
        fillGapsOfLoneColumn(one.table);
        if (one.table.columns.empty())
            file.warnings.push_back(concat(one.table.source, ": the table ", inQuotes(one.table.name),
                                           " has no columns and was left out. The file may be cut short."));
        else
            file.tables.push_back(std::move(one.table));
    }
}

} // namespace warpfit::tables
