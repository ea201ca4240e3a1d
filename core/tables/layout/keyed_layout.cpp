#include "core/tables/layout/layouts.h"
#include "core/tables/layout/left_out_rows.h"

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

/// Where rows such as "Mean" begin at the end. One that has the arm of another row is a patient, whatever its name.
std::size_t endOfPatients(const Rows& rows, std::size_t body, std::size_t armColumn)
{
    constexpr std::size_t maxSummaryRows = 10;
    const auto sharesItsArm = [&](std::size_t index) {
        const std::string arm = rows.text(index, armColumn);
        for (std::size_t other = body; other < index && !arm.empty(); ++other) {
            if (rows.text(other, armColumn) == arm)
                return true;
        }
        return false;
    };
    std::size_t end = rows.size();
    while (end > body + 1 && rows.size() - end < maxSummaryRows && rows[end - 1].isSummary() && !sharesItsArm(end - 1))
        --end;
    return end;
}

} // namespace

std::optional<std::size_t> keyRow(const Rows& rows, const std::string& name)
{
    for (std::size_t index = 0; !name.empty() && index < std::min(rows.size(), maxTitleRows); ++index) {
        const Row row = rows[index];
        if (row.filled() > 1 && !row.firstFilled().raw.ends_with(':') && !row.raw.starts_with("# ") &&
            std::ranges::any_of(row.cells, [&name](const Cell& cell) { return isCalled(cell, name); }))
            return index;
    }
    return std::nullopt;
}

FoundTables keyedTable(const SharedRows& shared, const Reading& reading)
{
    const Rows& rows = *shared;
    const std::optional<std::size_t> header = keyRow(rows, reading.options.keyColumn);
    if (!header)
        return {};
    const Row names = rows[*header];
    const Row next = rows[*header + 1];
    const std::size_t key =
        std::ranges::find_if(names.cells, [&](const Cell& cell) { return isCalled(cell, reading.options.keyColumn); }) -
        names.cells.begin();
    const Cell& underKey = next[key];
    const bool hasUnits = next.count(Cell::Kind::Number) == 0 && next.filled() > 0 && looksLikeUnits(next) &&
                          (!underKey.isText() || underKey.raw.find_first_of("([-") == 0);
    const std::size_t body = *header + (hasUnits ? 2 : 1);
    TableBuilder builder(
        reading, shared,
        withRowNames(headingsOf(names, hasUnits ? &next : nullptr), names, rows[body], rows.separator()));
    builder.setWrittenWidth(names.writtenWidth());
    const std::size_t end = endOfPatients(rows, body, key + builder.table().columns.size() - names.width());
    LeftOutRows comments = LeftOutRows::comments();
    Row row;
    for (std::size_t index = body; index < end; ++index) {
        rows.read(index, row);
        const bool hasAllCells = row.filled() > 1 && row.width() == names.width();
        if (row.isComment() &&
            (row.firstFilled().raw.starts_with("# ") || row.firstFilled().raw == "#" || row.filled() == 1) &&
            !(hasAllCells && builder.startsWithLabel(row))) {
            if (hasAllCells)
                comments.add(row);
        } else if (!std::ranges::equal(row.cells, names.cells, {}, &Cell::raw, &Cell::raw)) {
            builder.add(index, row);
        }
    }
    FoundTables findings;
    LeftOutRows closing = LeftOutRows::closing();
    closing.add(rows[end], rows.size() - end);
    closing.report(reading.source, findings.warnings);
    comments.report(reading.source, findings.warnings);
    findings.tables.push_back(std::move(builder).finish({}, {}));
    return findings;
}

} // namespace warpfit::tables
