#include "core/tables/formats/separator.h"

#include "core/base/text.h"
#include "core/tables/formats/delimited_rows.h"
#include "core/tables/layout/layouts.h"

#include <algorithm>

namespace warpfit::tables {
namespace {

struct Candidate {
    char separator = ',';
    std::int64_t digits = 0;
    bool isInstrument = false;
    bool isConsistent = true;
    bool hasColumns = false;
    bool hasHeader = false;
    bool risesEvenly = false; ///< in its first column, as the whole parts of measured numbers would not

    /// Between those that read as many digits.
    [[nodiscard]] auto merit() const
    {
        return std::tuple(isInstrument, hasColumns && (hasHeader || separator != ',' || risesEvenly), isConsistent,
                          hasHeader, hasColumns);
    }
};

Candidate tryOut(std::string_view text, char separator, const Place& start)
{
    const FoundTables findings = findTables(DelimitedRows(text, separator, start), {start.source});
    const Evidence evidence = findings.evidence();
    Candidate candidate{separator, evidence.digits, !findings.layout.empty()};
    std::size_t rows = 0;
    for (const FoundTable& found : findings.tables) {
        rows += found.table.rowCount();
        candidate.isConsistent = candidate.isConsistent && !found.table.problem;
        candidate.hasColumns = candidate.hasColumns || found.table.columns.size() > 1;
        candidate.hasHeader = candidate.hasHeader || found.hasHeader;
        if (found.table.rowCount() >= 4 && !found.table.columns.empty()) {
            const Numbers& x = found.table.columns.front().values;
            candidate.risesEvenly = x[1] > x[0] && std::ranges::adjacent_find(x, [&](double a, double b) {
                                                       return b - a != x[1] - x[0];
                                                   }) == x.end();
        }
    }
    // Spaces and commas occur inside the cells of other files.
    if ((separator == ' ' || separator == ',') && 2 * static_cast<std::size_t>(evidence.rowsWithStrays) > rows)
        candidate.digits /= 4;
    return candidate;
}

} // namespace

char judgeSeparator(std::string_view text, const Place& start)
{
    std::vector<Candidate> candidates;
    for (const char separator : {'\t', ';', '|', ',', ' '})
        candidates.push_back(tryOut(text, separator, start));
    const std::int64_t most = std::ranges::max(candidates, {}, &Candidate::digits).digits;
    std::erase_if(candidates, [most](const Candidate& one) { return 10 * one.digits < 9 * most; });
    return std::ranges::max_element(candidates, {}, &Candidate::merit)->separator;
}

char judgeDecimal(const Evidence& evidence, char separator)
{
    if (evidence.needComma != evidence.needPoint)
        return evidence.needComma > evidence.needPoint ? ',' : '.';
    return separator != ',' && evidence.doubtfulCommas > evidence.doubtfulPoints ? ',' : '.';
}

void readWithBestDecimal(TableFile& file, const std::string& source, char guess,
                         const std::function<FoundTables(char decimal)>& read)
{
    const std::optional<char> given = file.options.decimal;
    const char separator = file.options.separator.value_or(0);
    FoundTables findings = read(given.value_or(guess));
    const Evidence evidence = findings.evidence();
    const char decimal = given.value_or(judgeDecimal(evidence, separator));
    if (decimal != given.value_or(guess))
        findings = read(decimal);
    file.options.decimal = decimal;

    const bool unproven = evidence.needPoint + evidence.needComma == 0 &&
                          (evidence.doubtfulCommas > 0 || (evidence.doubtfulPoints > 0 && separator == ';'));
    const bool contested = decimal == '.' ? (evidence.needComma > 0 || separator == ';') && evidence.doubtfulCommas > 0
                                          : evidence.needPoint > 0 && evidence.doubtfulPoints > 0;
    if (!given && (unproven || contested)) {
        file.warnings.push_back(concat(source, ": numbers like ", evidence.doubtfulCell,
                                       " are ambiguous. They were read with a decimal ",
                                       decimal == '.' ? "point, and commas" : "comma, and points",
                                       " as thousands marks. If that is wrong, set read.decimal."));
    }
    const auto isOneColumn = [](const FoundTable& found) { return found.table.columns.size() == 1; };
    if (!given && separator != 0 && evidence.needComma > 0 && std::ranges::all_of(findings.tables, isOneColumn)) {
        file.warnings.push_back(
            concat(source, ": its commas are ambiguous. It was read as one column with a decimal comma. If it has two "
                           "columns, set read.separator to comma; if not, set read.decimal to comma."));
    }
    if (!findings.layout.empty())
        file.format = concat(findings.layout, ", ", file.format);
    std::ranges::move(findings.warnings, std::back_inserter(file.warnings));
    for (FoundTable& found : findings.tables) {
        if (found.table.columns.empty())
            file.warnings.push_back(concat(found.table.source, ": the table ", inQuotes(found.table.name),
                                           " has no columns and was left out. The file may be cut short."));
        else
            file.tables.push_back(std::move(found.table));
    }
}

} // namespace warpfit::tables
