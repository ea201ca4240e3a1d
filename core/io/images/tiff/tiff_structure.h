#pragma once

// The directories of a TIFF or BigTIFF file and the values of their tags (TIFF 6.0, section 2). libtiff is left only
// the decoding of pixels, because it stops at 2²⁰ directories, and drops the repeated and miscounted tags that
// Micro-Manager and MetaMorph write.

#include "core/base/errors.h"
#include "core/base/system.h"

#include <array>

namespace warpfit {

struct TiffEntry {
    std::uint16_t tag = 0;
    std::uint16_t type = 0;
    std::uint64_t count = 0;
    std::array<char, 8> field{}; ///< the values if they fit, or else their offset
};

struct TiffDirectory {
    std::vector<TiffEntry> entries;
    std::uint64_t lastFieldOffset = 0; ///< of the last entry's `field`
    std::optional<std::uint64_t> next; ///< 0 after the last directory; nothing if the file ends before it says

    /// The first entry with this tag, or null.
    [[nodiscard]] const TiffEntry* find(std::uint16_t tag) const;
};

/// An open TIFF file, for one thread. Every failure is an InputError.
class TiffStructure {
public:
    static constexpr std::uint64_t maxTextBytes = 1 << 28;

    explicit TiffStructure(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] Place place() const { return {m_path.string()}; }
    [[nodiscard]] std::uint64_t size() const { return m_file.size(); }
    [[nodiscard]] bool isBigEndian() const { return m_isBigEndian; }
    [[nodiscard]] std::uint64_t firstOffset() const { return m_firstOffset; }

    /// Nothing if there is no whole directory there.
    [[nodiscard]] std::optional<TiffDirectory> directoryAt(std::uint64_t offset);

    /// Fewer bytes if the file ends. They are valid until the next call that reads.
    [[nodiscard]] std::string_view bytesAt(std::uint64_t offset, std::uint64_t length);
    /// The unsigned number that these bytes are, in the file's byte order.
    [[nodiscard]] std::uint64_t numberIn(std::string_view bytes) const;
    /// The 32-bit number at an offset, or 0 beyond the end.
    [[nodiscard]] std::uint32_t wordAt(std::uint64_t offset);
    /// Whether an entry's values are in the entry itself.
    [[nodiscard]] bool holdsValues(const TiffEntry& entry) const;
    /// Where an entry's values are, if they do not fit in the entry.
    [[nodiscard]] std::uint64_t offsetOf(const TiffEntry& entry) const;

    /// The bytes of an entry's first `count` values, like `bytesAt`. The entry must outlive them.
    [[nodiscard]] std::string_view valuesOf(const TiffEntry& entry, std::uint64_t count);
    /// The first `count` values of a tag, or fewer if it lacks them.
    [[nodiscard]] std::vector<std::uint64_t> integers(const TiffDirectory& directory, std::uint16_t tag,
                                                      std::uint64_t count);
    [[nodiscard]] std::uint64_t integer(const TiffDirectory& directory, std::uint16_t tag, std::uint64_t usual);
    /// NaN if the directory lacks the tag.
    [[nodiscard]] double real(const TiffDirectory& directory, std::uint16_t tag);
    /// The text up to its first zero byte, like `valuesOf`.
    [[nodiscard]] std::string_view textOf(const TiffEntry& entry);

private:
    std::filesystem::path m_path;
    InputFile m_file;
    bool m_isBigEndian = false;
    std::size_t m_offsetBytes = 4;
    std::uint64_t m_firstOffset = 0;
    std::string m_window;
    std::uint64_t m_windowOffset = 0;
    std::uint64_t m_bytesAsked = 0;
};

} // namespace warpfit
