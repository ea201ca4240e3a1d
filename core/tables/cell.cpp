#include "core/tables/cell.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace warpfit::tables {
namespace {

using namespace std::string_view_literals;

constexpr std::array blanks{" "sv, "\t"sv, "\u00A0"sv, "\u202F"sv, "\u2009"sv, "\u200B"sv, "\uFEFF"sv};

bool isDigit(char letter)
{
    return letter >= '0' && letter <= '9';
}

std::string_view withoutBlanks(std::string_view text)
{
    const auto isPlain = [](char letter) { return letter > ' ' && letter <= '~'; };
    for (std::size_t before = 0; before != text.size() && !text.empty();) {
        if (isPlain(text.front()) && isPlain(text.back()))
            break;
        before = text.size();
        for (const std::string_view blank : blanks) {
            text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
            text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
        }
    }
    return text;
}

bool meansMissing(std::string_view text)
{
    constexpr std::array words{"nan"sv, "-nan"sv,     "na"sv,        "n/a"sv,    "#n/a"sv,   "#div/0!"sv,
                               "-"sv,   "--"sv,       "---"sv,       "inf"sv,    "+inf"sv,   "-inf"sv,
                               "#nv"sv, "infinity"sv, "-infinity"sv, "\u2212"sv, "\u2013"sv, "\u2014"sv};
    return std::ranges::any_of(words, [text](std::string_view word) {
        return std::ranges::equal(text, word, {}, [](unsigned char letter) { return std::tolower(letter); });
    });
}

/// The characters of a number in ASCII, with `'` for every mark that can only group thousands. Empty if it has others.
std::string plainSpelling(std::string_view text)
{
    constexpr std::array<std::pair<std::string_view, char>, 9> others{{{"\u2212", '-'},
                                                                       {"\u2019", '\''},
                                                                       {"\u00A0", '\''},
                                                                       {"\u202F", '\''},
                                                                       {"\u2009", '\''},
                                                                       {" ", '\''},
                                                                       {"E", 'e'},
                                                                       {"D", 'e'},
                                                                       {"d", 'e'}}};
    std::string plain;
    while (!text.empty()) {
        const bool asItIs = isDigit(text.front()) || ".,'+-e"sv.find(text.front()) != std::string_view::npos;
        const auto* other =
            asItIs ? others.end()
                   : std::ranges::find_if(others, [text](const auto& one) { return text.starts_with(one.first); });
        if (!asItIs && other == others.end())
            return {};
        plain += asItIs ? text.front() : other->second;
        text.remove_prefix(asItIs ? 1 : other->first.size());
    }
    return plain;
}

/// Whether `digits` are grouped in threes by `mark`, as in 12,345,678.
bool isGrouped(std::string_view digits, char mark)
{
    if (digits.size() % 4 == 0 || digits.front() == '0')
        return false;
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if ((digits.size() - i) % 4 == 0 ? digits[i] != mark : !isDigit(digits[i]))
            return false;
    }
    return true;
}

double valueOf(std::string plain, char decimal)
{
    const std::size_t sign = plain.starts_with('-') || plain.starts_with('+') ? 1 : 0;
    const std::size_t end = std::min({plain.find(decimal), plain.find('e'), plain.size()});
    const std::string_view whole = std::string_view(plain).substr(sign, end - sign);
    if (const auto* mark = std::ranges::find_if_not(whole, isDigit); mark != whole.end()) {
        const char letter = *mark;
        if (letter == '-' || letter == '+' || !isGrouped(whole, letter) ||
            plain.find(letter, end) != std::string::npos || (end < plain.size() && plain[end] == 'e'))
            return notANumber;
        std::erase(plain, letter);
    } else if (plain.find(decimal == '.' ? ',' : '.') != std::string::npos) {
        return notANumber;
    }
    if (plain.ends_with(','))
        return notANumber;
    std::ranges::replace(plain, ',', '.');
    return parseNumber(plain).value_or(notANumber);
}

} // namespace

Cell Cell::parse(std::string_view text, bool quoted)
{
    Cell cell{.quoted = quoted, .raw = withoutBlanks(text)};
    text = cell.raw;
    if (text.empty())
        return cell;
    cell.kind = Kind::Number;
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size() && std::isfinite(value)) {
        const std::size_t point = text.find('.');
        cell.withPoint = value;
        if (point == std::string_view::npos || point + 4 == text.size())
            cell.withComma = point == std::string_view::npos ? value : valueOf(plainSpelling(text), ',');
        return cell;
    }
    if (const std::string plain = plainSpelling(text); !plain.empty()) {
        cell.withPoint = valueOf(plain, '.');
        cell.withComma = valueOf(plain, ',');
    }
    if (std::isnan(cell.withPoint) && std::isnan(cell.withComma))
        cell.kind = meansMissing(text) ? Kind::Missing : Kind::Text;
    return cell;
}

std::string Cell::text() const
{
    std::string text;
    for (std::size_t i = 0; i < raw.size(); i += quoted && raw[i] == '"' ? 2 : 1)
        text += raw[i];
    return text;
}

const Cell& Row::operator[](std::size_t column) const
{
    static constexpr Cell none;
    return column < cells.size() ? cells[column] : none;
}

std::size_t Row::count(Cell::Kind kind) const
{
    return std::ranges::count(cells, kind, &Cell::kind);
}

const Cell& Row::firstFilled() const
{
    return (*this)[std::ranges::find_if_not(cells, &Cell::isEmpty) - cells.begin()];
}

std::size_t Row::writtenWidth() const
{
    return width() + std::ranges::count(raw.substr(raw.find_last_not_of(", ") + 1), ',');
}

bool Row::isComment() const
{
    const Cell& first = firstFilled();
    if (!first.isText() || !first.raw.starts_with('#'))
        return false;
    const bool isError =
        first.raw.find(' ') == std::string_view::npos && (first.raw.ends_with('!') || first.raw.ends_with('?') ||
                                                          first.raw.find_first_not_of('#') == std::string_view::npos);
    const bool isCell = first.quoted || (isError && first.raw.size() > 2);
    return isCell ? count(Cell::Kind::Number) == 0
                  : filled() == 1 || (!raw.starts_with("#,") && !raw.starts_with("#;"));
}

bool Row::isLabelled() const
{
    const Cell& first = firstFilled();
    return first.isText() && (first.raw.ends_with(':') || first.raw.find(": ") != std::string_view::npos);
}

} // namespace warpfit::tables
