#pragma once

#include "core/job/settings/settings.h"

namespace warpfit::power {

/// How the numbers were found, for a protocol.
struct MethodsText {
    std::vector<std::string> paragraphs;
    std::vector<std::string> references; ///< those that the paragraphs cite
};

[[nodiscard]] MethodsText methodsInWords(const Settings& settings);

} // namespace warpfit::power
