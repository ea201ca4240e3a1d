#pragma once

#include "core/base/errors.h"

#include <string_view>

namespace warpfit {

/// "utf-16le" or "utf-16be", by the mark or by where the zero bytes are; empty if it is neither.
[[nodiscard]] std::string_view utf16Encoding(std::string_view bytes);
/// UTF-16, UTF-8 if the bytes are valid as that, else "windows-1252".
[[nodiscard]] std::string_view guessEncoding(std::string_view bytes);
[[nodiscard]] bool isKnownEncoding(const std::string& name);

/// The text as UTF-8, with no mark. A character that is cut short by the end is left out, and a byte that the encoding
/// does not have becomes U+FFFD. Throws an InputError at `file` if the encoding is unknown.
[[nodiscard]] std::string decodeText(std::string bytes, const std::string& encoding, const Place& file);

} // namespace warpfit
