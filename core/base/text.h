#pragma once

// Numbers to text and back, the same in every locale, and small helpers for messages.

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

/// The shortest text that reads back as exactly `value`.
[[nodiscard]] std::string exactNumber(double value);
/// `value` to `digits` significant digits, for people. Whole digits are never rounded away.
[[nodiscard]] std::string roundedNumber(double value, int digits = 3);
/// "4.441 ± 0.018": the uncertainty to two digits, and the value to match. With none, the value to six digits.
[[nodiscard]] std::string withUncertainty(double value, double uncertainty);
/// "8.1 M"
[[nodiscard]] std::string scaledNumber(double value);
/// "1,234,567"
[[nodiscard]] std::string groupedNumber(std::int64_t value);
/// "1 frame", "1,200 frames"
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
/// "3.1 GiB"
[[nodiscard]] std::string byteSize(double bytes);
/// "12 ms", "4.2 s", "3 min 5 s"
[[nodiscard]] std::string duration(double seconds);

/// A finite decimal number that is the whole of `text`: "+1", ".5", "1e5".
[[nodiscard]] std::optional<double> parseNumber(std::string_view text);
/// A whole number in any spelling that `parseNumber` takes.
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text);

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Only ASCII letters change.
[[nodiscard]] std::string lowerCase(std::string_view text);
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "a, b or c"
[[nodiscard]] std::string alternatives(const std::vector<std::string>& choices);
/// The candidate that `word` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates);
/// Users' text for a message: in quotes, on one line, and cut short if long.
[[nodiscard]] std::string inQuotes(std::string_view text);
[[nodiscard]] std::string escapedHtml(std::string_view text);

/// Joins text and numbers. Floating-point numbers keep every digit.
template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts)
{
    std::string text;
    const auto append = [&text]<class Part>(const Part& part) {
        if constexpr (std::floating_point<Part>)
            text += exactNumber(part);
        else if constexpr (std::integral<Part> && !std::same_as<Part, char>)
            text += std::to_string(part);
        else
            text += part;
    };
    (append(parts), ...);
    return text;
}

} // namespace warpfit
