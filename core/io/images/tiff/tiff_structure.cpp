#include "core/io/images/tiff/tiff_structure.h"

#include "core/base/text.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <tiff.h>

namespace warpfit {
namespace {

/// The bytes in one value of a type, or 0 for an unknown type.
std::size_t tiffValueBytes(std::uint16_t type)
{
    constexpr std::array<std::uint8_t, 19> bytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < bytes.size() ? bytes[type] : 0;
}

} // namespace

const TiffEntry* TiffDirectory::find(std::uint16_t tag) const
{
    const auto found = std::ranges::find(entries, tag, &TiffEntry::tag);
    return found == entries.end() ? nullptr : &*found;
}

TiffStructure::TiffStructure(const std::filesystem::path& path) : m_path(path), m_file(path)
{
    m_isBigEndian = bytesAt(0, 2) == "MM";
    m_offsetBytes = numberIn(bytesAt(2, 2)) == TIFF_VERSION_BIG ? 8 : 4;
    m_firstOffset = numberIn(bytesAt(m_offsetBytes, m_offsetBytes));
}

std::optional<TiffDirectory> TiffStructure::directoryAt(std::uint64_t offset)
{
    constexpr std::uint64_t maxEntries = 4096; // as in libtiff
    const std::size_t countBytes = m_offsetBytes == 8 ? 8 : 2;
    const std::size_t entryBytes = 4 + 2 * m_offsetBytes;
    const std::uint64_t count = numberIn(bytesAt(offset, countBytes));
    if (offset < 2 * m_offsetBytes || count == 0 || count > maxEntries)
        return std::nullopt;
    std::string_view bytes = bytesAt(offset + countBytes, count * entryBytes + m_offsetBytes);
    if (bytes.size() < count * entryBytes)
        return std::nullopt;
    TiffDirectory directory{std::vector<TiffEntry>(count), offset + countBytes + count * entryBytes - m_offsetBytes};
    for (TiffEntry& entry : directory.entries) {
        entry.tag = static_cast<std::uint16_t>(numberIn(bytes.substr(0, 2)));
        entry.type = static_cast<std::uint16_t>(numberIn(bytes.substr(2, 2)));
        entry.count = numberIn(bytes.substr(4, m_offsetBytes));
        bytes.copy(entry.field.data(), m_offsetBytes, 4 + m_offsetBytes);
        bytes.remove_prefix(entryBytes);
    }
    if (bytes.size() == m_offsetBytes)
        directory.next = numberIn(bytes);
    return directory;
}

std::string_view TiffStructure::bytesAt(std::uint64_t offset, std::uint64_t length)
{
    if (offset >= size())
        return {};
    length = std::min(length, size() - offset);
    if (length > maxTextBytes) {
        throw InputError(place(), concat("one of its tags holds ", byteSize(static_cast<double>(length)),
                                         ", but the limit is ", byteSize(maxTextBytes), "."));
    }
    // Directories may share values, so without this limit the time could grow with the square of the file's size.
    constexpr std::uint64_t maxRereads = 64;
    m_bytesAsked += length;
    if (m_bytesAsked / maxRereads > size() + (1 << 20)) {
        throw InputError(place(), concat("its directories and their values overlap. The limit for them all is ",
                                         maxRereads, " times the file's size."));
    }
    if (offset < m_windowOffset || offset + length > m_windowOffset + m_window.size()) {
        constexpr std::uint64_t leastRead = 2048;
        m_window.resize(std::min(std::max(length, leastRead), size() - offset));
        m_windowOffset = offset;
        m_file.read(offset, std::as_writable_bytes(std::span(m_window)));
    }
    return std::string_view(m_window).substr(offset - m_windowOffset, length);
}

std::uint64_t TiffStructure::numberIn(std::string_view bytes) const
{
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        number = number << 8U | static_cast<unsigned char>(bytes[m_isBigEndian ? i : bytes.size() - 1 - i]);
    return number;
}

std::uint32_t TiffStructure::wordAt(std::uint64_t offset)
{
    const std::string_view bytes = bytesAt(offset, 4);
    return bytes.size() == 4 ? static_cast<std::uint32_t>(numberIn(bytes)) : 0;
}

bool TiffStructure::holdsValues(const TiffEntry& entry) const
{
    const std::size_t each = tiffValueBytes(entry.type);
    return each == 0 || entry.count <= m_offsetBytes / each;
}

std::uint64_t TiffStructure::offsetOf(const TiffEntry& entry) const
{
    return numberIn({entry.field.data(), m_offsetBytes});
}

std::string_view TiffStructure::valuesOf(const TiffEntry& entry, std::uint64_t count)
{
    const std::size_t each = tiffValueBytes(entry.type);
    const std::uint64_t length = std::min({count, entry.count, size()}) * each;
    if (holdsValues(entry))
        return {entry.field.data(), length};
    return bytesAt(offsetOf(entry), length);
}

std::vector<std::uint64_t> TiffStructure::integers(const TiffDirectory& directory, std::uint16_t tag,
                                                   std::uint64_t count)
{
    const TiffEntry* entry = directory.find(tag);
    const std::size_t each = entry ? tiffValueBytes(entry->type) : 0;
    if (each == 0)
        return {};
    const std::string_view bytes = valuesOf(*entry, count);
    std::vector<std::uint64_t> values(bytes.size() / each);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = numberIn(bytes.substr(i * each, each));
    return values;
}

std::uint64_t TiffStructure::integer(const TiffDirectory& directory, std::uint16_t tag, std::uint64_t usual)
{
    const TiffEntry* entry = directory.find(tag);
    const std::string_view bytes = entry ? valuesOf(*entry, 1) : std::string_view();
    return bytes.empty() ? usual : numberIn(bytes);
}

double TiffStructure::real(const TiffDirectory& directory, std::uint16_t tag)
{
    const TiffEntry* entry = directory.find(tag);
    const std::string_view bytes = entry ? valuesOf(*entry, 1) : std::string_view();
    if (bytes.empty() || bytes.size() < tiffValueBytes(entry->type))
        return std::numeric_limits<double>::quiet_NaN();
    switch (entry->type) {
    case TIFF_RATIONAL:
    case TIFF_SRATIONAL:
        return static_cast<double>(numberIn(bytes.substr(0, 4))) / static_cast<double>(numberIn(bytes.substr(4)));
    case TIFF_FLOAT:
        return std::bit_cast<float>(static_cast<std::uint32_t>(numberIn(bytes)));
    case TIFF_DOUBLE:
        return std::bit_cast<double>(numberIn(bytes));
    default:
        return static_cast<double>(numberIn(bytes));
    }
}

std::string_view TiffStructure::textOf(const TiffEntry& entry)
{
    const std::string_view bytes = valuesOf(entry, entry.count);
    return bytes.substr(0, bytes.find('\0'));
}

} // namespace warpfit
