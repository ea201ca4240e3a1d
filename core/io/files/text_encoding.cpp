#include "core/io/files/text_encoding.h"

#include "core/base/c_library.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace warpfit {
namespace {

bool isAscii(std::string_view bytes)
{
    return std::ranges::none_of(bytes, [](unsigned char byte) { return byte >= 0x80; });
}

} // namespace

std::string_view utf16Encoding(std::string_view bytes)
{
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return bytes.front() == '\xFF' ? "utf-16le" : "utf-16be";
    const std::size_t pairs = std::min<std::size_t>(bytes.size() / 2, 2048);
    const auto isPlain = [](char letter) { return letter >= '\t' && letter <= '~'; };
    std::array<std::size_t, 2> plain{};
    for (std::size_t i = 0; i < 2 * pairs; ++i)
        plain[i % 2] += isPlain(bytes[i]) && bytes[i ^ 1U] == 0 ? 1 : 0;
    if (4 * std::max(plain[0], plain[1]) <= 3 * pairs || bytes.find_first_of("\r\n") == std::string_view::npos)
        return {};
    return plain[0] > plain[1] ? "utf-16le" : "utf-16be";
}

std::string_view guessEncoding(std::string_view bytes)
{
    if (const std::string_view wide = utf16Encoding(bytes); !wide.empty())
        return wide;
    const bool isUtf8 = bytes.starts_with("\xEF\xBB\xBF") || isAscii(bytes) ||
                        Decoder("utf-8").decode(concat(bytes, "\n"), nullptr).empty();
    return isUtf8 ? "utf-8" : "windows-1252";
}

bool isKnownEncoding(const std::string& name)
{
    return Decoder(name).isOpen();
}

std::string decodeText(std::string bytes, const std::string& encoding, const Place& file)
{
    if (encoding == "utf-8" && isAscii(bytes))
        return bytes;
    const Decoder decoder(encoding);
    if (!decoder.isOpen())
        throw InputError(file, concat("this system cannot decode ", inQuotes(encoding), ". Save the file as UTF-8."));
    const std::size_t unitBytes = encoding.find("16") == std::string::npos ? 1 : 2;
    std::string text;
    for (std::string_view rest = bytes; !(rest = decoder.decode(rest, &text)).empty();) {
        text += "\uFFFD";
        rest.remove_prefix(std::min(unitBytes, rest.size()));
    }
    if (text.starts_with("\uFEFF"))
        text.erase(0, 3);
    return text;
}

} // namespace warpfit
