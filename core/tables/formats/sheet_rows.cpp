#include "core/tables/formats/sheet_rows.h"

#include "core/base/text.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>

namespace warpfit::tables {

std::string_view CellTexts::keep(std::string_view text)
{
    auto* const place = static_cast<char*>(m_memory.allocate(text.size() + 1, 1));
    return {place, text.copy(place, text.size())};
}

void SheetRows::add(int line, std::size_t column, const Cell& cell, const Reading& reading)
{
    if (cell.isEmpty())
        return;
    if (m_lines.empty() || m_lines.back().number != line) {
        const std::size_t usualWidth = m_lines.empty() ? 0 : m_lines.back().cells.size();
        m_lines.push_back({line, line - 1 - static_cast<int>(m_lines.size())});
        m_lines.back().cells.reserve(usualWidth);
        reading.usedBytes += sizeof(Line);
    }
    reading.reserve(sizeof(std::pair<std::size_t, Cell>) + cell.raw.size(), line);
    m_lines.back().cells.emplace_back(column, cell);
}

void SheetRows::merge(const CellRange& range, const Reading& reading)
{
    auto line = std::ranges::lower_bound(m_lines, range.firstLine, {}, &Line::number);
    if (line == m_lines.end() || line->number != range.firstLine)
        return;
    reading.reserve(line->cells.size(), line->number); // which bounds the time of the search
    const auto first = std::ranges::find(line->cells, range.firstColumn, [](const auto& one) { return one.first; });
    if (first == line->cells.end() || range.lastColumn < range.firstColumn)
        return;
    const Cell cell = first->second;
    const std::size_t lastColumn = line->cells.size() == 1 && cell.isText() ? range.firstColumn : range.lastColumn;
    for (; line != m_lines.end() && line->number <= range.lastLine; ++line) {
        reading.reserve((lastColumn - range.firstColumn + 1) * sizeof line->cells.front(), line->number);
        for (std::size_t column = range.firstColumn; column <= lastColumn; ++column) {
            if (column > range.firstColumn || line->number > range.firstLine)
                line->cells.emplace_back(column, cell);
        }
    }
}

std::size_t SheetRows::remove(const std::vector<int>& lines)
{
    return std::erase_if(m_lines,
                         [&lines](const Line& line) { return std::ranges::binary_search(lines, line.number); });
}

void SheetRows::removeTop(int lines)
{
    std::erase_if(m_lines, [lines](const Line& line) { return line.number <= lines; });
}

void SheetRows::read(std::size_t index, Row& row) const
{
    row.line = m_lines[index].number;
    row.blanksSoFar = m_lines[index].blanksSoFar;
    row.raw = {};
    row.cells.clear();
    for (const auto& [column, cell] : m_lines[index].cells) {
        row.cells.resize(std::max(row.width(), column + 1));
        row.cells[column] = cell;
    }
}

TableFile sheetFile(std::string format, ReadOptions options)
{
    options.separator.reset();
    options.encoding.clear();
    return {.format = std::move(format), .options = std::move(options)};
}

void addTablesOfSheet(const std::string& name, const std::shared_ptr<SheetRows>& rows, const Reading& reading,
                      FoundTables& all)
{
    rows->removeTop(reading.options.skipRows.value_or(0));
    FoundTables found = findTables(rows, reading);
    for (FoundTable& one : found.tables) {
        if (found.layout.empty())
            one.table.name =
                found.tables.size() > 1 && !one.table.name.empty() ? concat(name, " / ", one.table.name) : name;
        all.tables.push_back(std::move(one));
    }
    std::ranges::move(found.warnings, std::back_inserter(all.warnings));
    all.layout = std::max(all.layout, found.layout);
}

} // namespace warpfit::tables
