#pragma once

// Small TIFF and ND2 files, written byte by byte from the formats' layouts.

#include "core/base/text.h"

#include <bit>
#include <map>

namespace warpfit::test {

inline std::string littleEndian(std::uint64_t value, int bytes = 4)
{
    std::string text;
    for (int i = 0; i < bytes; ++i, value >>= 8U)
        text += static_cast<char>(value);
    return text;
}

struct TagBytes {
    int type = 0;
    std::size_t count = 0;
    std::string values;
};
using TagsOfPage = std::map<int, TagBytes>;

inline TagBytes textTag(const std::string& text)
{
    return {2, text.size() + 1, text + '\0'};
}

inline TagBytes longTag(std::uint64_t value)
{
    return {4, 1, littleEndian(value)};
}

inline TagBytes fractionTag(std::uint32_t numerator, std::uint32_t denominator)
{
    return {5, 1, littleEndian(numerator) + littleEndian(denominator)};
}

/// A little-endian TIFF file in which each directory is followed by its values and its pixels.
class TiffBytes {
public:
    /// `afterHeader` starts at byte 8.
    explicit TiffBytes(int width = 1, int height = 1, int bits = 8, const std::string& afterHeader = {})
        : m_common{{256, longTag(width)}, {257, longTag(height)}, {258, longTag(bits)}, {262, longTag(1)}},
          m_bytes(std::string("II*\0\0\0\0\0", 8) + afterHeader)
    {
    }

    /// Returns the offset of the page's directory.
    std::size_t addPage(const std::string& pixels, TagsOfPage tags = {})
    {
        const std::size_t offset = m_bytes.size();
        m_bytes.replace(m_link, 4, littleEndian(offset));
        tags.insert(m_common.begin(), m_common.end());
        tags[279] = longTag(pixels.size());
        tags[273] = longTag(0);
        m_link = offset + 2 + 12 * tags.size();
        std::size_t pixelsOffset = m_link + 4;
        for (const auto& [tag, value] : tags)
            pixelsOffset += value.values.size() > 4 ? value.values.size() : 0;
        tags[273] = longTag(pixelsOffset);
        std::string values;
        m_bytes += littleEndian(tags.size(), 2);
        for (const auto& [tag, value] : tags) {
            const bool fits = value.values.size() <= 4;
            m_bytes += littleEndian(tag, 2) + littleEndian(value.type, 2) + littleEndian(value.count);
            m_bytes += fits ? (value.values + littleEndian(0)).substr(0, 4) : littleEndian(m_link + 4 + values.size());
            values += fits ? "" : value.values;
        }
        m_bytes += littleEndian(0) + values + pixels;
        return offset;
    }

    [[nodiscard]] const std::string& bytes() const { return m_bytes; }

private:
    TagsOfPage m_common;
    std::string m_bytes;
    std::size_t m_link = 4; ///< where the next directory's offset goes
};

/// Pages of one 8-bit pixel each, which is the letter, with these tags on the first.
inline std::string letterTiff(std::string_view letters, const TagsOfPage& first = {})
{
    TiffBytes tiff;
    for (std::size_t i = 0; i < letters.size(); ++i)
        tiff.addPage({letters[i]}, i == 0 ? first : TagsOfPage());
    return tiff.bytes();
}

inline std::string nd2Field(int type, std::string_view name, const std::string& value)
{
    std::string record = littleEndian(type, 1) + littleEndian(name.size() + 1, 1);
    for (const char letter : name)
        record += littleEndian(letter, 2);
    return record + littleEndian(0, 2) + value;
}

inline std::string nd2Count(std::string_view name, std::uint32_t value)
{
    return nd2Field(3, name, littleEndian(value));
}

inline std::string nd2Real(std::string_view name, double value)
{
    return nd2Field(6, name, littleEndian(std::bit_cast<std::uint64_t>(value), 8));
}

inline std::string nd2Group(std::string_view name, const std::vector<std::string>& members)
{
    const std::string inside = join(members, "");
    const std::size_t size = nd2Field(11, name, "").size() + 12 + inside.size();
    return nd2Field(11, name, littleEndian(members.size()) + littleEndian(size, 8) + inside) +
           std::string(8 * members.size(), '\0');
}

/// The chunks have their names without the closing '!'.
inline std::string nd2FileOf(const std::map<std::string, std::string>& chunks, const std::string& version = "Ver3.0")
{
    std::string file;
    const auto add = [&file](const std::string& name, const std::string& data) {
        file +=
            concat("\xda\xce\xbe\x0a", littleEndian(name.size() + 1), littleEndian(data.size(), 8), name, "!", data);
    };
    add("ND2 FILE SIGNATURE CHUNK NAME01", version + std::string(58, '\0'));
    std::string listing;
    for (const auto& [name, data] : chunks) {
        listing += concat(name, "!", littleEndian(file.size(), 8), littleEndian(data.size(), 8));
        add(name, data);
    }
    add("ND2 FILEMAP SIGNATURE NAME 0001",
        concat(listing, "ND2 CHUNK MAP SIGNATURE 0000001!", littleEndian(file.size(), 8)));
    return file;
}

} // namespace warpfit::test
