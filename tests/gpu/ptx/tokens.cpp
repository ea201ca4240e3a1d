#include "tests/gpu/ptx/tokens.h"

#include "core/base/text.h"
#include "tests/gpu/ptx/fault.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace warpfit::ptx {
namespace {

bool isDigit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool isInWord(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || isDigit(letter) || letter == '_' ||
           letter == '.' || letter == '%' || letter == '$' || letter == '-';
}

} // namespace

std::string_view Tokens::take()
{
    if (m_next.empty())
        throw Fault("the PTX ends too soon", cudaErrorInvalidPtx);
    const std::string_view token = m_next;
    advance();
    return token;
}

bool Tokens::takeIf(std::string_view token)
{
    if (m_next != token)
        return false;
    advance();
    return true;
}

void Tokens::skipLine()
{
    m_position = std::min(m_text.find('\n', m_position), m_text.size());
    advance();
}

void Tokens::skipPast(std::string_view token)
{
    while (!takeIf(token))
        take();
}

std::string_view Tokens::takeBlock()
{
    const std::size_t first = m_position - 1;
    for (int depth = 1; depth > 0 && m_position < m_text.size(); ++m_position)
        depth += (m_text[m_position] == '{' ? 1 : 0) - (m_text[m_position] == '}' ? 1 : 0);
    const std::string_view block = m_text.substr(first, m_position - first);
    advance();
    return block;
}

void Tokens::advance()
{
    const auto after = [this](std::string_view end) {
        return std::min(m_text.find(end, m_position + 1), m_text.size() - end.size()) + end.size();
    };
    while (m_position < m_text.size()) {
        const std::string_view rest = m_text.substr(m_position);
        if (rest.front() <= ' ' || rest.front() == ',')
            ++m_position;
        else if (rest.starts_with("//") || rest.starts_with("/*"))
            m_position = after(rest[1] == '/' ? "\n" : "*/");
        else
            break;
    }
    std::size_t end = m_position;
    while (end < m_text.size() && isInWord(m_text[end]))
        ++end;
    if (end == m_position && end < m_text.size())
        end = m_text[end] == '"' ? after("\"") : end + 1;
    m_next = m_text.substr(m_position, end - m_position);
    m_position = end;
}

bool isLiteral(std::string_view token)
{
    return isDigit(token.front()) || token.front() == '-';
}

std::uint64_t literalBits(std::string_view token)
{
    std::string_view digits = token.substr(token.starts_with('-') ? 1 : 0);
    const bool isHexadecimal = digits.size() > 2 && digits[0] == '0' && !isDigit(digits[1]);
    digits.remove_prefix(isHexadecimal ? 2 : 0);
    digits.remove_suffix(digits.ends_with('U') ? 1 : 0);
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, isHexadecimal ? 16 : 10);
    if (error != std::errc() || end != digits.end())
        throw Fault(concat("the PTX has ", inQuotes(token), " for a number"), cudaErrorInvalidPtx);
    return token.starts_with('-') ? -bits : bits;
}

} // namespace warpfit::ptx
