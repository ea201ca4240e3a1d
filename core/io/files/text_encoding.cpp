#include "core/io/files/text_encoding.h"

#include "core/base/c_library.h"

#include <magic.h>

#include <algorithm>
#include <memory>

namespace warpfit {
namespace {

std::size_t asciiLength(std::string_view bytes)
{
    return std::ranges::find_if(bytes, [](unsigned char byte) { return byte >= 0x80; }) - bytes.begin();
}

} // namespace

std::string encodingOf(std::string_view bytes)
{
    // libmagic takes several bytes of memory for each that it sees, so it is not shown the ASCII at the start.
    constexpr std::size_t window = 1 << 20;
    const std::size_t ascii = asciiLength(bytes);
    const std::string_view shown =
        bytes.substr(ascii == bytes.size() ? ascii : ascii - std::min<std::size_t>(ascii, 2), window);
    const std::unique_ptr<magic_set, void (*)(magic_t)> magic(magic_open(MAGIC_MIME_ENCODING), magic_close);
    magic_setparam(magic.get(), MAGIC_PARAM_ENCODING_MAX, &window);
    magic_load(magic.get(), "/dev/null");
    const char* const answer = magic_buffer(magic.get(), shown.data(), shown.size());
    const std::string name = answer ? answer : "binary";
    return name == "binary" ? "utf-8" : (name == "utf-8" || name.starts_with("utf-16") ? name : "windows-1252");
}

bool isKnownEncoding(const std::string& name)
{
    return Decoder(name).isOpen();
}

DecodedText decodeText(std::string bytes, const std::string& encoding)
{
    if (encoding == "utf-8" && asciiLength(bytes) == bytes.size())
        return {std::move(bytes)};
    DecodedText decoded;
    decoded.text.reserve(bytes.size());
    decoded.bytesLeft = Decoder(encoding).decode(bytes, decoded.text).size();
    if (decoded.text.starts_with("\uFEFF"))
        decoded.text.erase(0, 3);
    return decoded;
}

std::string validUtf8(std::string_view bytes)
{
    if (asciiLength(bytes) == bytes.size())
        return std::string(bytes);
    const Decoder decoder("utf-8");
    std::string text;
    for (; !(bytes = decoder.decode(bytes, text)).empty(); bytes.remove_prefix(1))
        text += "\uFFFD";
    return text;
}

} // namespace warpfit
