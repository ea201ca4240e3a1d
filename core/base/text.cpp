#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace warpfit {
namespace {

template <class... Format>
std::string printed(double value, Format... format)
{
    std::array<char, 64> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format...).ptr};
}

std::string withPrefix(double value, double base, const std::array<std::string_view, 5>& prefixes)
{
    std::size_t step = 0;
    for (; std::abs(value) >= 999.5 && step + 1 < prefixes.size(); ++step)
        value /= base;
    return concat(roundedNumber(value), prefixes[step]);
}

std::size_t editDistance(std::string_view a, std::string_view b)
{
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
            const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row.back();
}

} // namespace

std::string exactNumber(double value)
{
    const bool whole = value == std::floor(value) && std::abs(value) < 1e15;
    return whole ? printed(value, std::chars_format::fixed) : printed(value);
}

std::string roundedNumber(double value, int digits)
{
    if (std::abs(value) >= std::pow(10.0, digits) - 0.5 && std::abs(value) < 1e15)
        return printed(value, std::chars_format::fixed, 0);
    return printed(value, std::chars_format::general, digits);
}

std::string withUncertainty(double value, double uncertainty)
{
    if (!(uncertainty > 0) || !std::isfinite(value + uncertainty))
        return roundedNumber(value, 6);
    const auto decade = [](double number) { return static_cast<int>(std::floor(std::log10(number))); };
    const int lead = decade(std::max(std::abs(value), uncertainty));
    const int last = std::max(decade(uncertainty * 1.005) - 1, lead - 14);
    const int exponent = lead < -4 || lead > 6 || last > 3 ? lead : 0;
    const auto digits = [&](double number) {
        const double rounded = std::round(number / std::pow(10.0, last)) * std::pow(10.0, last - exponent) + 0.0;
        std::array<char, 64> text{};
        return std::string(text.data(), std::to_chars(text.begin(), text.end(), rounded, std::chars_format::fixed,
                                                      std::max(exponent - last, 0))
                                            .ptr);
    };
    const std::string both = concat(digits(value), " ± ", digits(uncertainty));
    return exponent == 0 ? both : concat("(", both, ")e", exponent);
}

std::string scaledNumber(double value)
{
    return withPrefix(value, 1000, {"", " k", " M", " G", " T"});
}

std::string groupedNumber(std::int64_t value)
{
    std::string text = std::to_string(value);
    for (auto at = std::ssize(text) - 3; at > (value < 0 ? 1 : 0); at -= 3)
        text.insert(at, ",");
    return text;
}

std::string counted(std::int64_t count, std::string_view noun)
{
    return concat(groupedNumber(count), " ", noun, count == 1 ? "" : "s");
}

std::string byteSize(double bytes)
{
    return withPrefix(bytes, 1024, {" bytes", " KiB", " MiB", " GiB", " TiB"});
}

std::string duration(double seconds)
{
    if (seconds < 0.995)
        return concat(roundedNumber(seconds * 1000, 2), " ms");
    if (seconds < 59.5)
        return concat(roundedNumber(seconds, 2), " s");
    const auto whole = std::llround(std::min(seconds, 1e15));
    if (whole < 3600)
        return concat(whole / 60, " min ", whole % 60, " s");
    return concat(whole / 3600, " h ", whole % 3600 / 60, " min");
}

std::optional<double> parseNumber(std::string_view text)
{
    if (text.starts_with('+') && !text.starts_with("+-"))
        text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
    if (error == std::errc() && end == text.data() + text.size())
        return whole;
    constexpr double largestExact = 0x1p53;
    const auto number = parseNumber(text);
    if (!number || *number != std::floor(*number) || std::abs(*number) > largestExact)
        return std::nullopt;
    return static_cast<std::int64_t>(*number);
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return lower;
}

std::vector<std::string> split(std::string_view text, char separator)
{
    std::vector<std::string> parts;
    for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
        parts.emplace_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    parts.emplace_back(text);
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i)
        text.append(i == 0 ? "" : separator).append(parts[i]);
    return text;
}

std::string alternatives(const std::vector<std::string>& choices)
{
    if (choices.size() < 2)
        return join(choices, "");
    return concat(join({choices.begin(), choices.end() - 1}, ", "), " or ", choices.back());
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates)
{
    word = word.substr(0, 100);
    std::optional<std::string> best;
    std::size_t bestDistance = std::max<std::size_t>(2, word.size() / 3) + 1;
    for (const std::string& candidate : candidates) {
        // A key typed without its unit is nearer than its count of missing letters says.
        const bool shortened = word.size() > 2 && candidate.starts_with(word);
        const std::size_t distance = shortened ? 1 : editDistance(word, candidate);
        if (distance < bestDistance) {
            best = candidate;
            bestDistance = distance;
        }
    }
    return best;
}

std::string inQuotes(std::string_view text)
{
    std::size_t length = std::min<std::size_t>(text.size(), 60);
    while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U)
        --length; // do not cut a UTF-8 character in two
    std::string shown(text.substr(0, length));
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return letter < ' '; }, ' ');
    return concat('"', shown, length < text.size() ? "...\"" : "\"");
}

std::string escapedHtml(std::string_view text)
{
    constexpr std::string_view special = "&<>\"'";
    constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    std::string html;
    for (const char letter : text) {
        if (const auto at = special.find(letter); at != std::string_view::npos)
            html += entities[at];
        else
            html += letter;
    }
    return html;
}

} // namespace warpfit
