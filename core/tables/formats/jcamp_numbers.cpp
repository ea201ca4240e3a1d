#include "core/tables/formats/jcamp_numbers.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit::tables {
namespace {

struct JcampToken {
    enum class Kind : std::uint8_t { Value, Difference, Repeat };

    Kind kind = Kind::Value;
    double number = notANumber;
};

/// E is also the digit 5. It starts an exponent if a sign follows, or in a number with a point that is not the line's
/// x.
std::size_t lengthOfNumber(std::string_view line, bool isAbscissa)
{
    const auto endOfDigits = [line](std::size_t from) {
        return std::min(line.find_first_not_of("0123456789.", from), line.size());
    };
    const std::size_t end = endOfDigits(1);
    if (end + 1 >= line.size() || (line[end] != 'E' && line[end] != 'e') ||
        std::isalpha(static_cast<unsigned char>(line[0])) != 0)
        return end;
    if (line[end + 1] == '+' || line[end + 1] == '-')
        return endOfDigits(end + 2);
    return !isAbscissa && line.substr(0, end).find('.') != std::string_view::npos ? endOfDigits(end + 1) : end;
}

/// Takes the token that `line` starts with. Nothing if it is none.
std::optional<JcampToken> takeToken(std::string_view& line, bool isAbscissa)
{
    using enum JcampToken::Kind;
    // Each alphabet stands for the digits from 0 to 9, and then from −1 to −9.
    constexpr std::array<std::pair<std::string_view, JcampToken::Kind>, 3> alphabets{
        {{"@ABCDEFGHIabcdefghi", Value}, {"%JKLMNOPQRjklmnopqr", Difference}, {" STUVWXYZs", Repeat}}};
    std::string text(line.substr(0, line.starts_with('?') ? 1 : lengthOfNumber(line, isAbscissa)));
    line.remove_prefix(text.size());
    JcampToken token;
    if (text == "?")
        return token;
    for (const auto& [letters, kind] : alphabets) {
        if (const std::size_t digit = letters.find(text.front()); digit != std::string_view::npos) {
            text.replace(0, 1, digit < 10 ? concat(digit) : concat("-", digit - 9));
            token.kind = kind;
            break;
        }
    }
    const std::optional<double> number = parseNumber(text);
    token.number = number.value_or(0);
    return number ? std::optional(token) : std::nullopt;
}

std::vector<JcampToken> tokensOf(std::string_view line, bool hasAbscissa, const Place& place)
{
    std::vector<JcampToken> tokens;
    for (std::size_t start = 0; (start = line.find_first_not_of(" \t,;\x1A")) != std::string_view::npos;) {
        line.remove_prefix(start);
        const std::string_view rest = line;
        const std::optional<JcampToken> token = takeToken(line, hasAbscissa && tokens.empty());
        if (!token)
            throw InputError(place, concat("this is no number in JCAMP-DX: ", inQuotes(rest), "."));
        tokens.push_back(*token);
    }
    tokens.erase(tokens.begin(), tokens.begin() + (hasAbscissa && !tokens.empty() ? 1 : 0));
    return tokens;
}

} // namespace

void JcampNumbers::addLine(std::string_view line, const Place& place)
{
    using enum JcampToken::Kind;
    const std::vector<JcampToken> tokens = tokensOf(line, m_hasAbscissas, place);
    if (tokens.empty() || m_values.size() > m_most)
        return;
    if (tokens.front().kind != Value)
        throw InputError(place, "a line of JCAMP-DX values cannot start with a difference or a repeat.");
    const bool startsWithCheck = m_endsInDifference;
    // Some writers end with a check of 0.
    const bool isLastCheck = m_values.size() == m_most && tokens.size() == 1 && tokens.front().number == 0;
    if (startsWithCheck && !isLastCheck &&
        std::abs(tokens.front().number - m_values.back()) > 1e-9 * std::abs(m_values.back())) {
        throw InputError(place, concat("this line of JCAMP-DX should start with the last value of the line before, ",
                                       m_values.back(), ", but has ", tokens.front().number, ". The file is damaged."));
    }
    double step = 0;
    for (const JcampToken& token : tokens) {
        if (token.kind == Repeat) {
            for (std::size_t count = 1; static_cast<double>(count) < token.number && m_values.size() <= m_most; ++count)
                m_values.push_back(m_values.back() + step);
            continue;
        }
        m_endsInDifference = token.kind == Difference;
        step = m_endsInDifference ? token.number : 0;
        if (!startsWithCheck || &token != tokens.data())
            m_values.push_back(m_endsInDifference ? m_values.back() + step : token.number);
    }
}

} // namespace warpfit::tables
