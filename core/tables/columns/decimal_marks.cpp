#include "core/tables/columns/decimal_marks.h"

#include <cmath>

namespace warpfit::tables {
namespace {

/// Columns of labels or with text have no say, since 1.1 may name a sample in any locale. A comma in a column that is
/// mostly empty, which may be a note such as "3,4", only raises a doubt.
std::optional<char> markOfFile(const std::vector<FoundTable>& tables)
{
    bool needsPoint = false;
    bool needsComma = false;
    bool hasDoubtfulCommas = false;
    for (const FoundTable& found : tables) {
        for (std::size_t i = 0; i < found.spellings.size(); ++i) {
            const Spelling& spelling = found.spellings[i];
            const DataColumn& column = found.table.columns[i];
            if (spelling.holdsLabels || !column.texts.empty())
                continue;
            const bool isSparse = spelling.needComma.count == 1 && 2 * column.numberCount < column.values.size();
            needsPoint = needsPoint || spelling.needPoint.count > 0;
            needsComma = needsComma || (spelling.needComma.count > 0 && !isSparse);
            hasDoubtfulCommas = hasDoubtfulCommas || isSparse || !spelling.doubtfulCommas.empty();
        }
    }
    if (needsPoint != needsComma)
        return needsPoint ? '.' : ',';
    return needsPoint || hasDoubtfulCommas ? std::nullopt : std::optional('.');
}

std::optional<char> markOfColumn(const Spelling& spelling, std::optional<char> ofFile)
{
    if (spelling.needPoint.count + spelling.needComma.count == 0)
        return ofFile;
    return spelling.needComma.count > spelling.needPoint.count ? ',' : '.';
}

void applyMark(FoundTable& found, std::size_t column, char mark, bool isGiven)
{
    const Spelling& spelling = found.spellings[column];
    if (const Tally& others = mark == '.' ? spelling.needComma : spelling.needPoint; others.count > 0) {
        found.blame(column, others.firstRow,
                    isGiven ? "does not have the decimal mark that read.decimal gives. Mend one or the other."
                            : "does not have the decimal mark of the rest of its column. Mend it.",
                    "read.decimal");
    }
    Numbers& values = found.table.columns[column].values;
    for (const std::uint32_t row : mark == '.' ? spelling.doubtfulCommas : spelling.doubtfulPoints)
        values[row] = std::round(1000 * values[row]);
}

} // namespace

std::optional<char> settleDecimalMarks(std::vector<FoundTable>& tables, std::optional<char> given)
{
    const std::optional<char> ofFile = given ? given : markOfFile(tables);
    for (FoundTable& found : tables) {
        for (std::size_t column = 0; column < found.spellings.size(); ++column) {
            const Spelling& spelling = found.spellings[column];
            const auto& doubtful = spelling.doubtfulCommas.empty() ? spelling.doubtfulPoints : spelling.doubtfulCommas;
            if (const std::optional<char> mark = given ? given : markOfColumn(spelling, ofFile)) {
                applyMark(found, column, *mark, given.has_value());
            } else if (!doubtful.empty()) {
                found.blame(column, doubtful.front(),
                            "is ambiguous: its mark may be decimal or may group thousands, and no other cell settles "
                            "it. Set read.decimal to the file's decimal mark, point or comma.",
                            "read.decimal");
            }
        }
    }
    return ofFile;
}

} // namespace warpfit::tables
