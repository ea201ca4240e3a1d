#include "core/tables/layout/header.h"

#include "core/base/text.h"
#include "core/tables/formats/delimited_rows.h"
#include "core/tables/units.h"

#include <algorithm>
#include <array>

#include <re2/re2.h>
#include <utility>

namespace warpfit::tables {
namespace {

bool isBracketed(std::string_view text)
{
    return (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'));
}

bool looksLikeUnit(std::string_view text)
{
    static const RE2 word(
        R"((?i)(a\.?u\.?|arb\.?( units?)?|counts?|cts|db|px|pixels?|od|abs|m?au|rfu|ph|-|(wt|vol|mol|at)\.? ?%|)"
        R"((milli|micro|nano|kilo)?(seconds?|minutes?|hours?|days?|volts?|amps?|ohms?|grams?|met(er|re)s?))(/\pL+)?)");
    return isBracketed(text) || isKnownUnit(text) || RE2::FullMatch({text.data(), text.size()}, word);
}

/// Between runs of spaces a name may hold spaces itself. This finds a reading with a cell for each column.
Row respaced(Row row, std::size_t width)
{
    if (row.width() != width && row.raw.find('\t') != std::string_view::npos) {
        // Tabs in a header tell its names apart, and names beyond the numbers stand over nothing.
        Row tabbed{.line = row.line};
        splitRecord(trimmed(row.raw), '\t', &tabbed.cells);
        if (tabbed.width() >= width && tabbed.filled() == tabbed.width() && !tabbed.startsWithKey()) {
            tabbed.cells.resize(width);
            return tabbed;
        }
    }
    if (row.width() == width + 1 && row.startsWithKey())
        row.cells.erase(row.cells.begin());
    const auto joined = [&row](const auto& belongsToLast) {
        Row result{.line = row.line};
        for (const Cell& cell : row.cells) {
            const std::string_view last = result.cells.empty() ? "" : result.cells.back().raw;
            if (!last.empty() && !cell.quoted && belongsToLast(last, cell.raw))
                result.cells.back() = Cell::parse({last.begin(), cell.raw.end()});
            else
                result.cells.push_back(cell);
        }
        return result;
    };
    if (row.width() == width || (row.width() + 1 == width && row[0].quoted)) // R names no column of row names
        return row;
    const Row withUnits = joined([](std::string_view last, std::string_view text) {
        const auto brackets = [last](char open, char close) {
            return std::ranges::count(last, open) - std::ranges::count(last, close);
        };
        return brackets('(', ')') + brackets('[', ']') > 0 ||
               (!isBracketed(last) && (text.starts_with('(') || text.starts_with('[')));
    });
    const Row byWideGaps = joined([](std::string_view last, std::string_view text) {
        return last.data() + last.size() + 1 == text.data() && *(text.data() - 1) == ' ';
    });
    const Row byUnits = joined(
        [](std::string_view last, std::string_view /*text*/) { return !last.ends_with(')') && !last.ends_with(']'); });
    for (const Row* reading : {&withUnits, &byWideGaps, &byUnits}) {
        if (reading->width() == width)
            return *reading;
    }
    return {};
}

/// A header as NumPy and gnuplot write it, behind a `#`.
Row uncommented(const Row& row, char separator, std::size_t width)
{
    const std::string_view text = row.raw.substr(std::min(row.raw.find_first_not_of("# \t"), row.raw.size()));
    Row plain{.line = row.line};
    splitRecord(text, separator, &plain.cells);
    if (plain.width() == width && !plain.startsWithKey())
        return plain;
    if (plain.width() > 1 && separator != ' ')
        return row.width() == width ? row : Row();
    plain.cells.clear();
    splitRecord(text, ' ', &plain.cells);
    return plain.startsWithKey() ? Row() : respaced(plain, width);
}

/// A title is a single cell at the left. A name may hold a colon, as "Unnamed: 0" does, if every column has a name.
bool couldBeNames(const Row& row, std::size_t width)
{
    const bool isMetadata =
        row.startsWithKey() && (width == 1 || row.width() < width || row.firstFilled().raw.ends_with(':'));
    return (std::ranges::any_of(row.cells, [](const Cell& cell) { return !cell.isEmpty() && !cell.isPlainNumber(); }) ||
            row[0].isEmpty()) &&
           !isMetadata && (row.width() > 1 || width == 1);
}

/// "t / min" and "c / (mol/L)". Without the spaces a slash mostly belongs to the name, as in "Na/K".
std::optional<Heading> splitAtSlash(std::string_view written)
{
    static const RE2 quotient(R"((.+?) / ?(.+)|((?i:t|time))/(.+))");
    std::array<std::string, 4> parts;
    if (written.find('/') == std::string_view::npos ||
        !RE2::FullMatch({written.data(), written.size()}, quotient, parts.data(), &parts[1], &parts[2], &parts[3]))
        return std::nullopt;
    std::string unit = parts[1] + parts[3];
    if (isBracketed(unit))
        unit = unit.substr(1, unit.size() - 2);
    if (unit == "1" || unit == "-" || unit.ends_with(']') || isBracketed(unit) || !looksLikeUnit(unit))
        return std::nullopt;
    return Heading{std::string(trimmed(parts[0] + parts[2])), unit, std::string(written)};
}

} // namespace

Heading splitHeading(std::string_view written)
{
    if (std::optional<Heading> quotient = splitAtSlash(written))
        return *quotient;
    // pandas tells repeated names apart as "Time (s).1".
    if (const std::size_t point = written.find_last_not_of("0123456789");
        point > 0 && point + 1 < written.size() && point != std::string_view::npos && written[point] == '.' &&
        (written[point - 1] == ')' || written[point - 1] == ']')) {
        const Heading first = splitHeading(written.substr(0, point));
        return {concat(first.name, written.substr(point)), first.unit, std::string(written)};
    }
    Heading heading{std::string(written), "", std::string(written)};
    constexpr std::string_view wideOpen = "（";
    constexpr std::string_view wideClose = "）";
    if (const std::size_t open = written.rfind(wideOpen);
        open != std::string_view::npos && open > 0 && written.ends_with(wideClose)) {
        const std::string_view unit = written.substr(open + wideOpen.size());
        return {std::string(trimmed(written.substr(0, open))),
                std::string(trimmed(unit.substr(0, unit.size() - wideClose.size()))), heading.written};
    }
    if (!written.ends_with(')') && !written.ends_with(']'))
        return heading;
    const char close = written.back();
    int depth = 0;
    for (std::size_t at = written.size() - 1; at > 0; --at) {
        depth += static_cast<int>(written[at] == close) - static_cast<int>(written[at] == (close == ')' ? '(' : '['));
        if (depth == 0) {
            heading.name = trimmed(written.substr(0, at));
            heading.unit = trimmed(written.substr(at + 1, written.size() - at - 2));
            break;
        }
    }
    return heading;
}

std::vector<Heading> headingsOf(const Row& names, const Row* units)
{
    std::vector<Heading> headings;
    for (std::size_t i = 0; i < names.width(); ++i) {
        const std::string name = names[i].text();
        // A cell that is merged over both rows has the name in each.
        const std::string unit = units && (*units)[i].raw != "-" && (*units)[i].raw != name ? (*units)[i].text() : "";
        const std::string bare = isBracketed(unit) ? unit.substr(1, unit.size() - 2) : unit;
        const Heading own = splitHeading(name);
        const bool hasOwnUnit = (bare.empty() || bare == own.unit) && isKnownUnit(own.unit);
        const bool hasUnitRow = units && units->count(Cell::Kind::Missing) < units->filled();
        headings.push_back(hasUnitRow && !hasOwnUnit ? Heading{name, bare, name} : own);
    }
    return headings;
}

bool looksLikeUnits(const Row& row)
{
    std::size_t units = 0;
    bool hasSureUnit = false;
    bool restCouldBe = true;
    for (const Cell& cell : row.cells) {
        if (cell.isNumber() && cell.raw != "1")
            return false;
        const bool isUnit = !cell.isNumber() && looksLikeUnit(cell.raw);
        units += isUnit ? 1 : 0;
        hasSureUnit = hasSureUnit || (isUnit && (cell.raw.size() > 1 || cell.raw == "s")); // a letter may be a name
        restCouldBe = restCouldBe &&
                      (isUnit || (cell.raw.size() <= 8 && cell.raw.find_first_of(" ([") == std::string_view::npos));
    }
    return 2 * units > row.filled() ||
           (hasSureUnit && restCouldBe && 3 * units >= row.filled() && row.count(Cell::Kind::Missing) < units);
}

std::vector<Heading> withRowNames(std::vector<Heading> headings, const Row& names, const Row& first, char separator)
{
    if (first.width() != headings.size() + 1 || first.cells.back().quoted)
        return headings;
    // Any other program writes a separator for a last column with no name. An extra comma may be inside a number.
    const bool isUnquotedR = separator != 0 && separator != ',' && !names.raw.ends_with(separator) &&
                             names.width() == headings.size() && (first[0].raw == "1" || first[0].isText()) &&
                             first.cells.back().isNumber();
    if (first[0].quoted || isUnquotedR)
        headings.insert(headings.begin(), Heading());
    return headings;
}

bool isPlateHeader(const Row& row, const Row& below)
{
    const Cell& letter = below.firstFilled();
    if (!letter.isText() || letter.raw.size() != 1 || letter.raw < "A" || letter.raw > "P")
        return false;
    const std::size_t corner = &letter - below.cells.data();
    std::size_t wells = 0;
    while (row[corner + wells + 1].withPoint == row[corner + 1].withPoint + static_cast<double>(wells))
        ++wells;
    const bool hasCorner =
        row[corner].isEmpty() || row[corner].raw == "<>" || (wells >= 6 && row[corner].raw.size() > 1);
    return wells >= 2 && wells == row.count(Cell::Kind::Number) && hasCorner && row[corner + 1].withPoint >= 1 &&
           row[corner + 1].raw.size() <= 2;
}

std::optional<Header> headerAbove(const Rows& rows, std::size_t limit, std::size_t body)
{
    const std::size_t width = rows[body].width();
    const auto fitted = [&](std::size_t index) {
        return rows.separator() == ' ' ? respaced(rows[index], width) : rows[index];
    };
    std::size_t end = body;
    while (end > limit && rows[end - 1].isComment())
        --end;
    if (end > limit) {
        const Row last = fitted(end - 1);
        const Row above = end - 1 > limit && !rows[end - 2].isComment() ? fitted(end - 2) : Row();
        const auto areNamesAndUnits = [&](const Row& names, const Row& units) {
            const bool standTogether = units.line - names.line <= std::max(rows[body].line - units.line, 1) ||
                                       isBracketed(units.firstFilled().raw);
            return looksLikeUnits(units) && couldBeNames(names, width) &&
                   names.width() >= std::max(units.width(), width) && standTogether;
        };
        const bool isThirdRow =
            end > limit + 2 && last.filled() < above.filled() && areNamesAndUnits(fitted(end - 3), above);
        if (areNamesAndUnits(above, last) && !isThirdRow)
            return Header{headingsOf(above, &last), end - 2, end, above.line};
        if (end > limit + 2 && last.line == above.line + 1 &&
            areNamesAndUnits(fitted(end - 3), above)) // Origin adds a row of comments
            return Header{headingsOf(fitted(end - 3), &above), end - 3, end, rows[end - 3].line};
        if (couldBeNames(last, width) && (end == body || last.width() >= width))
            return Header{headingsOf(last, nullptr), end - 1, end, last.line};
    }
    if (end == body || rows.separator() == 0)
        return std::nullopt;
    const Row last = uncommented(rows[body - 1], rows.separator(), width);
    const Row above = body - 1 > end ? uncommented(rows[body - 2], rows.separator(), width) : Row();
    if (looksLikeUnits(last) && couldBeNames(above, width))
        return Header{headingsOf(above, &last), body - 2, body, above.line, true};
    if (couldBeNames(last, width))
        return Header{headingsOf(last, nullptr), body - 1, body, last.line, true};
    return std::nullopt;
}

std::optional<Fact> metadataIn(const Row& row, char separator)
{
    std::vector<std::string> parts;
    for (const char* last = nullptr; const Cell& cell : row.cells) {
        const bool isMerged = std::exchange(last, cell.raw.data()) == cell.raw.data();
        if (!cell.isEmpty() && !isMerged)
            parts.push_back(cell.text());
    }
    if (parts.empty())
        return std::nullopt;
    const bool hasMark = parts.front().find_first_of(":=") != std::string::npos;
    if (!hasMark && separator != ' ' && parts.size() > 1)
        parts.front() += ':';
    // A comma may have cut a value in two.
    const std::string text = join(parts, hasMark && separator == ',' && !parts.front().ends_with(':') ? "," : " ");
    const std::size_t mark = text.find_first_of(":=");
    const std::size_t start = text.find_first_not_of("# ");
    if (mark == std::string::npos || mark <= start)
        return std::nullopt;
    return Fact{std::string(trimmed(text.substr(start, mark - start))), std::string(trimmed(text.substr(mark + 1)))};
}

Facts allMetadataIn(const Row& row, char separator)
{
    Facts facts;
    for (const std::string& part : split(row.raw.empty() && row.filled() == 1 ? row.firstFilled().raw : row.raw, ';')) {
        const Row piece{{Cell::parse(part)}};
        if (piece[0].isEmpty())
            continue;
        const std::optional<Fact> fact = std::ranges::count(part, '=') == 1 ? metadataIn(piece, ';') : std::nullopt;
        if (!fact || fact->value.empty() || part.find_first_of(":\"\t") != std::string::npos || part.ends_with(',')) {
            facts.clear();
            break;
        }
        facts.push_back(*fact);
    }
    if (const std::optional<Fact> fact = facts.empty() ? metadataIn(row, separator) : std::nullopt)
        facts.push_back(*fact);
    return facts;
}

void remember(Facts& metadata, Fact fact)
{
    constexpr std::size_t maxFacts = 1000;
    if (const auto known = std::ranges::find(metadata, fact.label, &Fact::label); known != metadata.end())
        known->value = std::move(fact.value);
    else if (metadata.size() < maxFacts)
        metadata.push_back(std::move(fact));
}

} // namespace warpfit::tables
