#pragma once

// The trees of typed records that hold an ND2 file's metadata. A record is a byte for its type, a byte for the length
// of its name in UTF-16 units, the name, and a value. All numbers are little-endian.

#include "core/base/errors.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpfit {

/// The limit for a chunk of metadata, before and after it is inflated.
constexpr std::size_t maxNd2MetadataBytes = 1 << 26;

struct Nd2Record {
    std::string name;
    double number = 0; ///< 0 for texts and groups
    std::string bytes; ///< of a byte array, or of a text in UTF-16
    std::vector<Nd2Record> members;

    /// Null if there is no such member.
    [[nodiscard]] const Nd2Record* find(std::string_view member) const;
    /// An empty record if there is no such member.
    [[nodiscard]] const Nd2Record& operator[](std::string_view member) const;
    /// The number as a count, which is kept within 0 and 2³² − 1.
    [[nodiscard]] std::int64_t count() const;
};

/// The one record that a chunk holds. Throws an InputError at `file` if it is broken or beyond the limits.
[[nodiscard]] Nd2Record parseNd2Records(std::string_view chunk, const Place& file);

/// The number that up to 8 bytes are.
[[nodiscard]] std::uint64_t littleEndianNumber(std::string_view bytes);

} // namespace warpfit
