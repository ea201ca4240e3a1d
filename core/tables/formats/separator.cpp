#include "core/tables/formats/separator.h"

#include "core/base/text.h"
#include "core/tables/formats/delimited_rows.h"
#include "core/tables/layout/layouts.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace warpfit::tables {
namespace {

constexpr std::array<std::pair<std::string_view, char>, 7> separatorNames{
    {{"tab", '\t'}, {"semicolon", ';'}, {"comma", ','}, {"pipe", '|'}, {"space", ' '}, {"spaces", ' '}, {"\\t", '\t'}}};

constexpr std::array separators{'\t', ';', '|', ',', ' '};

struct Candidate {
    char separator = ',';
    std::int64_t digits = 0;
    bool isInstrument = false;
    bool isConsistent = true;
    bool hasColumns = false;
    bool hasHeader = false;
    bool looksLikeDecimals = false; ///< two columns of whole numbers that are in no order
    bool risesEvenly = false;       ///< in its first column, as the whole parts of measured numbers would not

    /// Between those that read as many digits.
    [[nodiscard]] auto merit() const
    {
        return std::tuple(isInstrument, hasColumns && (hasHeader || separator != ',' || risesEvenly), isConsistent,
                          hasHeader, hasColumns && !looksLikeDecimals);
    }
};

Candidate tryOut(const SharedRows& text, const Reading& trial)
{
    const char separator = text->separator();
    const FoundTables findings = findTables(text, trial);
    Candidate candidate{separator, 0, !findings.layout.empty()};
    std::size_t rows = 0;
    std::size_t rowsWithStrays = 0;
    for (const FoundTable& found : findings.tables) {
        rows += found.table.rowCount();
        rowsWithStrays += found.rowsWithStrays;
        candidate.digits += found.digits;
        candidate.isConsistent = candidate.isConsistent && !found.table.problem;
        candidate.hasColumns = candidate.hasColumns || found.table.columns.size() > 1;
        candidate.hasHeader = candidate.hasHeader || found.table.hasHeader;
        if (separator == ',' && found.table.columns.size() == 2) {
            const Numbers& x = found.table.columns.front().values;
            candidate.looksLikeDecimals =
                !std::ranges::is_sorted(x) && !std::ranges::is_sorted(x, std::greater()) && found.table.breaks.empty();
        }
        if (found.table.rowCount() >= 4 && !found.table.columns.empty()) {
            const Numbers& x = found.table.columns.front().values;
            candidate.risesEvenly = x[1] > x[0] && std::ranges::adjacent_find(x, [&](double a, double b) {
                                                       return b - a != x[1] - x[0];
                                                   }) == x.end();
        }
    }
    // Spaces and commas occur inside the cells of other files. Spaces also find the digits in titles and in names such
    // as "load 1", but then leave the rows uneven.
    if ((separator == ' ' || separator == ',') && 2 * rowsWithStrays > rows)
        candidate.digits /= separator == ' ' ? 16 : 4;
    else if (separator == ' ' && !candidate.isConsistent)
        candidate.digits /= 4;
    return candidate;
}

/// Whether every cell splits into two whole numbers, and a header does not say otherwise. One name is taken for a title
/// if the first of them rises all the way.
bool couldBeTwoColumns(const DataTable& table)
{
    static const RE2 pair(R"(-?\d+,(0|[1-9]\d*))");
    const DataColumn& column = table.columns.front();
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        if (!RE2::FullMatch(table.written(row, column), pair) || table.isQuoted(row, column))
            return false;
    }
    const auto doesNotRise = [](double before, double after) { return std::trunc(after) <= std::trunc(before); };
    return table.rowCount() > 0 &&
           (!table.hasHeader || std::ranges::adjacent_find(column.values, doesNotRise) == column.values.end());
}

} // namespace

char judgeSeparator(std::string_view text, const Place& start, const ReadOptions& options)
{
    const Reading trial{start.source, {.labelColumns = options.labelColumns}, {}, true};
    std::vector<Candidate> candidates;
    for (const char separator : separators) {
        const auto rows = std::make_shared<DelimitedRows>(std::string(text), separator, start);
        if (keyRow(*rows, options.keyColumn))
            return separator;
        candidates.push_back(tryOut(rows, trial));
    }
    const std::int64_t most = std::ranges::max(candidates, {}, &Candidate::digits).digits;
    std::erase_if(candidates, [most](const Candidate& one) { return 10 * one.digits < 9 * most; });
    return std::ranges::max_element(candidates, {}, &Candidate::merit)->separator;
}

void doubtLoneColumns(FoundTables& found)
{
    for (FoundTable& one : found.tables) {
        if (one.table.columns.size() == 1 && couldBeTwoColumns(one.table)) {
            one.blame(0, 0,
                      "is ambiguous: its comma may be a decimal mark, or may separate two columns. Set read.decimal to "
                      "comma for one column, or read.separator to comma for two.",
                      "read.decimal");
        }
    }
}

std::optional<char> parseSeparator(std::string_view text)
{
    for (const auto& [name, letter] : separatorNames) {
        if (text == name || text == std::string_view(&letter, 1))
            return letter;
    }
    return std::nullopt;
}

std::string separatorName(char separator)
{
    return std::string(std::ranges::find(separatorNames, separator, [](const auto& one) { return one.second; })->first);
}

} // namespace warpfit::tables
