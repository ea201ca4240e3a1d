#include "core/tables/cell.h"

#include "core/base/text.h"
#include "core/tables/time_text.h"

#include <re2/re2.h>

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

/// Whether it is a word for no value, an instrument's marker for a reading out of range, or a spreadsheet's error.
bool meansMissing(std::string_view text)
{
    static const RE2 marker(R"((?i)[+-]?(nan|inf|infinity)|n/?a|-{1,3}|[−–—]|ovrflw|over|\?{5}|blq|)"
                            R"((?:[<>]=?|[≤≥]) ?(?:[lu]?lo[qd]|[+-]?[.,]?\d[\d.,]*(?:e[+-]?\d+)?)|)"
                            R"(#(?:sat|n/[ad]|nv|getting_data|[¡¿]?[\pL/_]+0?[!?]))");
    constexpr std::size_t longest = 32;
    const bool isOtherWord = std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
                             "nNiIoObB"sv.find(text.front()) == std::string_view::npos;
    return !isOtherWord && text.size() <= longest && RE2::FullMatch({text.data(), text.size()}, marker);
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

/// The value of `text` if its only mark groups thousands, given the value with that mark as decimal.
double withMarkAsThousands(std::string_view text, char mark, double value)
{
    if (text.find(mark) == std::string_view::npos)
        return value;
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    return isGrouped(text, mark) ? std::round(1000 * value) : notANumber;
}

/// Reads the usual spelling with a decimal comma, which stands at `comma`, as quickly as that with a point.
bool readWithComma(Cell& cell, std::size_t comma)
{
    std::array<char, 32> text{};
    const std::size_t length = cell.raw.copy(text.data(), text.size());
    if (length == text.size() || comma + 1 >= length || cell.raw[comma] != ',' || !isDigit(cell.raw[comma + 1]))
        return false;
    text[comma] = '.';
    double value = 0;
    if (const auto [end, error] = std::from_chars(text.data(), text.data() + length, value);
        error != std::errc() || end != text.data() + length)
        return false;
    cell.kind = Cell::Kind::Number;
    cell.withComma = value;
    cell.withPoint = withMarkAsThousands(cell.raw, ',', value);
    return true;
}

/// Reads what `from_chars` does not. The cell is left as it is if it holds no number.
void readLocalNumber(Cell& cell)
{
    const bool isPercent = cell.raw.ends_with('%');
    const std::string plain = plainSpelling(withoutBlanks(cell.raw.substr(0, cell.raw.size() - (isPercent ? 1 : 0))));
    if (plain.empty())
        return;
    cell.withPoint = valueOf(plain, '.');
    cell.withComma = valueOf(plain, ',');
    if (!std::isnan(cell.withPoint) || !std::isnan(cell.withComma)) {
        cell.kind = Cell::Kind::Number;
        cell.form = isPercent ? Cell::Form::Percent : Cell::Form::Plain;
    }
}

} // namespace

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

std::string shownNumber(double value)
{
    const bool isWhole = std::abs(value) < 1e18 && value == std::trunc(value);
    return isWhole ? std::to_string(static_cast<std::int64_t>(value)) : exactNumber(value);
}

Cell Cell::parse(std::string_view text, bool quoted)
{
    Cell cell{.quoted = quoted, .raw = withoutBlanks(text)};
    text = cell.raw;
    if (text.empty())
        return cell;
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size() && std::isfinite(value)) {
        cell.kind = Kind::Number;
        cell.withPoint = value;
        cell.withComma = withMarkAsThousands(text, '.', value);
        return cell;
    }
    if (!readWithComma(cell, end - text.data()))
        readLocalNumber(cell);
    if (cell.isNumber())
        return cell;
    if (parseTime(text)) {
        cell.kind = Kind::Number;
        cell.form = Form::Time;
    } else {
        cell.kind = meansMissing(text) ? Kind::Missing : Kind::Text;
    }
    return cell;
}

Cell Cell::stored(double value, std::string_view shown, Form form)
{
    if (!std::isfinite(value) && form != Form::Formula)
        return {.kind = Kind::Missing};
    return {.kind = Kind::Number, .form = form, .raw = shown, .withPoint = value, .withComma = value};
}

bool Cell::isSlip() const
{
    constexpr std::size_t longest = 24;
    if (!isText() || raw.size() > longest || raw.starts_with('#'))
        return false;
    const bool hasMark = raw.find_first_of(".,") != std::string_view::npos;
    for (std::size_t i = 0; i < raw.size(); ++i) {
        const bool isAtEnd = i == 0 || i + 1 == raw.size();
        const bool looksLikeDigit = (hasMark ? "OolI"sv : i > 0 ? "Oo"sv : ""sv).find(raw[i]) != std::string_view::npos;
        const bool mayBeName = isAtEnd && std::isalpha(static_cast<unsigned char>(raw[i])) != 0 && !looksLikeDigit;
        const bool joinsNumbers = !isAtEnd && "-_/x: "sv.find(raw[i]) != std::string_view::npos; // 1-2, 8x12
        if (!mayBeName && !joinsNumbers && parse(concat(raw.substr(0, i), raw.substr(i + 1))).isPlainNumber())
            return true;
    }
    return false;
}

std::string Cell::text() const
{
    if (!quoted)
        return std::string(raw);
    std::string text;
    for (std::size_t i = 0; i < raw.size(); i += raw[i] == '"' ? 2 : 1)
        text += raw[i];
    return text;
}

} // namespace warpfit::tables
