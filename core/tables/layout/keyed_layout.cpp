#include "core/tables/layout/layouts.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

constexpr std::size_t maxTitleRows = 200;

bool isCalled(const Cell& cell, std::string_view name)
{
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const Heading heading = splitHeading(cell.text());
    return std::ranges::equal(heading.name, name, {}, lower, lower) || heading.written == name;
}

} // namespace

std::optional<std::size_t> keyRow(const Rows& rows, const std::string& name)
{
    for (std::size_t index = 0; !name.empty() && index < std::min(rows.size(), maxTitleRows); ++index) {
        const Row row = rows[index];
        if (row.filled() > 1 && !row.isLabelled() && !row.raw.starts_with("# ") &&
            std::ranges::any_of(row.cells, [&name](const Cell& cell) { return isCalled(cell, name); }))
            return index;
    }
    return std::nullopt;
}

FoundTables keyedTable(const Rows& rows, const Reading& reading)
{
    const std::optional<std::size_t> header = keyRow(rows, reading.keyColumn);
    if (!header)
        return {};
    const Row names = rows[*header];
    const Row next = rows[*header + 1];
    const Cell& underKey =
        next[std::ranges::find_if(names.cells, [&](const Cell& cell) { return isCalled(cell, reading.keyColumn); }) -
             names.cells.begin()];
    const bool hasUnits = next.count(Cell::Kind::Number) == 0 && next.filled() > 0 && looksLikeUnits(next) &&
                          (!underKey.isText() || underKey.raw.find_first_of("([-") == 0);
    const std::size_t body = *header + (hasUnits ? 2 : 1);
    TableBuilder builder(reading, rows.separator(),
                         withRowNames(headingsOf(names, hasUnits ? &next : nullptr), rows[body]));
    builder.setWrittenWidth(names.writtenWidth());
    Row row;
    for (std::size_t index = body; index < rows.size(); ++index) {
        rows.read(index, row);
        const bool isRemark = row.isComment() && (row.raw.starts_with("# ") || row.filled() == 1);
        if (!isRemark && !std::ranges::equal(row.cells, names.cells, {}, &Cell::raw, &Cell::raw))
            builder.add(row);
    }
    FoundTables findings;
    findings.tables.push_back(std::move(builder).finish({}, {}));
    return findings;
}

} // namespace warpfit::tables
