#include "core/tables/layout/table_start.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

using enum Cell::Kind;

/// Whether `row` has text where `below` has a number.
bool standsOver(const Row& row, const Row& below)
{
    for (std::size_t i = 0; i < row.width(); ++i) {
        if (row[i].isText() && below[i].isNumber())
            return true;
    }
    return false;
}

/// Whether it names columns of plain numbers by times or percentages.
bool namesByConditions(const Row& row, const Row& below)
{
    return row.width() > 1 && std::ranges::none_of(row.cells, &Cell::isPlainNumber) &&
           std::ranges::all_of(below.cells, &Cell::isPlainNumber) && below.width() == row.width() &&
           row.cells.back().isNumber() && row.cells.back().form != Cell::Form::Formula;
}

bool hasOneSlip(const Row& row, const Row& below)
{
    return row.count(Text) == 1 && row.width() == below.width() && standsOver(row, below) &&
           std::ranges::any_of(row.cells, &Cell::isSlip);
}

/// Whether `above` has a name for each cell of `row`.
bool isUnderNames(const Row& row, const Row& above, char separator)
{
    const bool isMetadata = above.startsWithKey() && above.firstFilled().raw.ends_with(':');
    return isPlateHeader(above, row) ||
           (above.count(Number) == 0 && above.width() >= std::max<std::size_t>(row.width(), 2) && !isMetadata &&
            !above.isComment() && (separator != ' ' || above.width() == row.width()));
}

bool isHeader(const Row& row, const Row& below, bool isFirst)
{
    const bool isOverUnits =
        row[0].isText() && below.count(Number) == 0 && below.width() == row.width() && looksLikeUnits(below);
    const bool namesAnIndex =
        isFirst && row[0].isEmpty() && row.filled() + 1 == below.filled() && below[0].isNumber(); // as pandas does
    return (standsOver(row, below) && looksLikeUnits(row)) || isOverUnits || namesAnIndex;
}

bool isData(const Rows& rows, std::size_t index, std::size_t limit, bool wantsLabels)
{
    const Row row = rows[index];
    if (row.count(Number) == 0 && (row.width() != 1 || !row[0].isSlip()))
        return false;
    const Row below = rows[index + 1];
    if (hasOneSlip(row, below))
        return true;
    if (row.count(Number) == 0 || isHeader(row, below, index == 0))
        return false;
    Row above = index > limit ? rows[index - 1] : Row();
    if (index > limit + 1 && above.width() < row.width() && looksLikeUnits(above))
        above = rows[index - 2];
    const bool underNames = isUnderNames(row, above, rows.separator());
    const bool fillsColumns = underNames && (row.width() == above.width() || (wantsLabels && row.width() > 1));
    if (isPlateHeader(row, below) && (!underNames || row.width() != above.width()))
        return false;
    if (row.isComment())
        return fillsColumns && (wantsLabels || (startsWithNumberSign(row) && !standsOver(row, below)));
    if (row.startsWithKey())
        return !row.firstFilled().raw.ends_with(':') && (fillsColumns || (wantsLabels && row.count(Number) > 1));
    const bool isAboveTable =
        standsOver(row, below) || (row.width() == 1 && below.width() > 1) || namesByConditions(row, below);
    return underNames || !isAboveTable;
}

} // namespace

bool startsWithNumberSign(const Row& row)
{
    const std::string_view first = row.firstFilled().raw;
    return row.count(Number) > 0 && first.size() > 1 && first[1] != ' ';
}

std::optional<TableStart> tableStartingAt(const Rows& rows, std::size_t index, std::size_t limit, bool wantsLabels)
{
    if (!isData(rows, index, limit, wantsLabels))
        return std::nullopt;
    // Rows of missing values above the first numbers belong to the table, but for dashes that stand for no unit.
    const auto allMissing = [](const Row& row) { return row.count(Missing) == row.filled(); };
    const auto lacksItsNumbers = [&](const Row& row) {
        const Row first = rows[index];
        return row.width() == first.width() && row.count(Missing) > 0 && row.count(Number) == 0 &&
               first.count(Text) > 0 && !standsOver(row, first);
    };
    std::size_t body = index;
    while (body > limit && (allMissing(rows[body - 1]) || (body > limit + 1 && lacksItsNumbers(rows[body - 1]))))
        --body;
    if (body > limit && body + 1 == index && allMissing(rows[body]) && looksLikeUnits(rows[body]) &&
        (body == limit + 1 || !looksLikeUnits(rows[body - 1])))
        ++body;
    TableStart start{body, headerAbove(rows, limit, body)};
    if (start.header)
        start.body = start.header->endRow;
    return start;
}

} // namespace warpfit::tables
