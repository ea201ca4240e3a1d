#pragma once

#include "core/base/errors.h"

#include <string_view>

namespace warpfit {

/// What libmagic calls the bytes: "utf-8", "utf-16le", "utf-16be" or "windows-1252".
[[nodiscard]] std::string encodingOf(std::string_view bytes);
[[nodiscard]] bool isKnownEncoding(const std::string& name);

/// Text as UTF-8, with no byte-order mark.
struct DecodedText {
    std::string text;
    std::size_t bytesLeft = 0; ///< from the first that does not decode
};
[[nodiscard]] DecodedText decodeText(std::string bytes, const std::string& encoding);

/// With U+FFFD for each byte that is not UTF-8, as those of a file's name may not be.
[[nodiscard]] std::string validUtf8(std::string_view bytes);

} // namespace warpfit
