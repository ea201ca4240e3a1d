#include "core/base/shell.h"

#include "core/base/text.h"

namespace warpfit {

std::string shellWord(std::string_view text)
{
    constexpr std::string_view harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@";
    if (!text.empty() && text.find_first_not_of(harmless) == std::string_view::npos)
        return std::string(text);
    return concat('\'', join(split(text, '\''), R"('\'')"), '\'');
}

} // namespace warpfit
