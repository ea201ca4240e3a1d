#pragma once

#include <string>
#include <string_view>

namespace warpfit {

/// Text as one word of a POSIX shell's command.
[[nodiscard]] std::string shellWord(std::string_view text);

} // namespace warpfit
