#pragma once

#include "core/engine/block_output.h"
#include "core/io/data/json.h"

#include <filesystem>
#include <fstream>
#include <optional>

namespace warpfit {

constexpr const char* checkpointFileName = "checkpoint.h5";
constexpr int checkpointFormatVersion = 2;

/// A small HDF5 file that is written once, followed by records that each carry a length, their job's digest and a
/// checksum. HDF5's own appends would not survive a kill; here one costs only the record that was being written.
class CheckpointFile {
public:
    struct Header {
        std::string job;      ///< with every default filled in
        std::string givenJob; ///< without them; empty in format 1
        Json inputs;
        int formatVersion = checkpointFormatVersion; ///< if it is a later one, nothing else is read
    };

    struct Entry {
        std::uint64_t jobDigest = 0;
        BlockOutput bytes;
    };

    /// Makes the file, replacing any other. Throws OutputError.
    CheckpointFile(std::filesystem::path path, Header header);
    /// Opens it to read its records. Throws InputError.
    explicit CheckpointFile(std::filesystem::path path);
    /// Whether the file is plainly something else, and not a damaged checkpoint.
    [[nodiscard]] static bool isForeign(const std::filesystem::path& path);

    [[nodiscard]] const Header& header() const { return m_header; }
    /// Nothing at the end, or at a damaged record. Only for today's format.
    [[nodiscard]] std::optional<Entry> peek();
    /// Moves past the record that `peek` gave.
    void accept() { m_end = m_peekedEnd; }
    /// Writes after the last record that was accepted or appended, and waits for the disk. Throws OutputError.
    void append(std::uint64_t jobDigest, const std::vector<BlockOutput>& records);

private:
    std::filesystem::path m_path;
    Header m_header;
    std::ifstream m_reader;
    std::uint64_t m_size = 0; ///< when it was opened
    std::uint64_t m_end = 0;
    std::uint64_t m_peekedEnd = 0;
};

} // namespace warpfit
