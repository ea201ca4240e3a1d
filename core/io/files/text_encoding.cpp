#include "core/io/files/text_encoding.h"

#include "core/base/text.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace warpfit {
namespace {

class Decoder {
public:
    explicit Decoder(const std::string& encoding) : m_handle(iconv_open("UTF-8", encoding.c_str())) {}
    ~Decoder()
    {
        if (isOpen())
            iconv_close(m_handle);
    }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    [[nodiscard]] bool isOpen() const { return reinterpret_cast<std::intptr_t>(m_handle) != -1; }

    /// Appends to `text` up to the first bad byte, and returns the bytes from there on.
    std::string_view decode(std::string_view bytes, std::string* text) const
    {
        auto* from = const_cast<char*>(bytes.data()); // NOLINT(*-const-cast): iconv only reads it
        std::size_t left = bytes.size();
        for (std::array<char, 1 << 14> buffer{}; left > 0;) {
            char* to = buffer.data();
            std::size_t room = buffer.size();
            const int error = iconv(m_handle, &from, &left, &to, &room) == static_cast<std::size_t>(-1) ? errno : 0;
            if (text)
                text->append(buffer.data(), to);
            if (error == EILSEQ)
                return {from, left};
            if (error == EINVAL)
                break;
        }
        return {};
    }

private:
    iconv_t m_handle;
};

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
