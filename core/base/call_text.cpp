#include "core/base/call_text.h"

#include "core/base/text.h"

namespace warpfit {

Call parseCall(std::string written)
{
    // What is pasted from a protocol has typographic spaces and minus signs.
    for (const auto& [fancy, plain] : {std::pair<std::string_view, const char*>{"\u00A0", " "}, {"\u2212", "-"}}) {
        for (auto at = written.find(fancy); at != std::string::npos; at = written.find(fancy, at))
            written.replace(at, fancy.size(), plain);
    }
    const std::string_view text = trimmed(written);
    const auto open = text.find('(');
    Call call{std::string(trimmed(text.substr(0, open)))};
    if (open == std::string_view::npos)
        return call;
    if (!text.ends_with(')'))
        return {};
    for (const std::string& argument : split(text.substr(open + 1, text.size() - open - 2), ',')) {
        const auto number = parseNumber(trimmed(argument));
        if (!number)
            return {};
        call.arguments.push_back(*number);
    }
    return call;
}

} // namespace warpfit
