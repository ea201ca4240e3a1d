#pragma once

// What a job reads: a file, or an array that its caller holds in memory.

#include "core/io/images/samples.h"

#include <filesystem>
#include <map>
#include <vector>

namespace warpfit {

/// Numbers in this machine's byte order, with the last dimension varying fastest. It does not own them.
struct ArrayView {
    std::span<const std::byte> bytes;
    SampleType type = SampleType::F64;
    std::vector<std::uint64_t> dimensions;

    /// Converts `count` values, from the one numbered `first`.
    void read(std::size_t first, std::size_t count, double* out) const;
};

/// The arrays that a job may name in the place of files.
using NamedArrays = std::map<std::string, ArrayView>;

/// What a result records of something that it read.
struct InputRecord {
    std::string path;
    std::string checksum;
};

struct Input {
    Input(std::filesystem::path file) : path(std::move(file)) {}
    Input(const std::string& name, ArrayView values) : path(name), array(std::move(values)) {}

    std::filesystem::path path; ///< or the array's name
    std::optional<ArrayView> array;

    /// The absolute path, or the array's name.
    [[nodiscard]] std::string fullName() const { return array ? path : std::filesystem::absolute(path); }
};

/// Throws InputError unless the array's bytes are as many as its dimensions say, and there are some.
void requireWholeArray(const std::string& name, const ArrayView& array);

} // namespace warpfit
