#include "core/io/images/tiff/json_members.h"

#include "core/base/text.h"

#include <algorithm>
#include <cstdint>

namespace warpfit {
namespace {

std::string_view withoutJsonSpace(std::string_view text)
{
    const auto isSpace = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (!text.empty() && isSpace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string_view withoutJsonQuotes(std::string_view text)
{
    return text.size() >= 2 && text.front() == '"' ? text.substr(1, text.size() - 2) : text;
}

/// The position of the quote that closes the string which opens at `at`, or one beyond the text.
std::size_t endOfJsonString(std::string_view text, std::size_t at)
{
    for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    return at;
}

} // namespace

JsonMembers::JsonMembers(std::string_view object)
{
    object = withoutJsonSpace(object);
    std::int64_t depth = object.starts_with('{') ? 1 : 0;
    std::size_t start = 1;
    std::string_view name;
    for (std::size_t at = 1; at < object.size() && depth > 0 && m_members.size() < maxMembers; ++at) {
        const char c = object[at];
        if (c == '"') {
            at = endOfJsonString(object, at);
            continue;
        }
        if (depth == 1 && (c == ':' || c == ',' || c == '}')) {
            const std::string_view part = withoutJsonSpace(object.substr(start, at - start));
            if (c != ':' && !name.empty())
                m_members.emplace_back(withoutJsonQuotes(name), part);
            name = c == ':' ? part : std::string_view();
            start = at + 1;
        }
        if (c == '{' || c == '[')
            ++depth;
        else if (c == '}' || c == ']')
            --depth;
    }
}

std::string_view JsonMembers::text(std::string_view name) const
{
    const auto found = std::ranges::find_if(m_members, [name](const auto& member) { return member.first == name; });
    return found == m_members.end() ? std::string_view() : found->second;
}

std::string_view JsonMembers::unquoted(std::string_view name) const
{
    return withoutJsonQuotes(text(name));
}

std::optional<double> JsonMembers::number(std::string_view name) const
{
    return parseNumber(unquoted(name));
}

} // namespace warpfit
