#pragma once

#include "core/base/errors.h"

#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

namespace warpfit {

/// A file that appears whole or not at all. It is written under a hidden name beside its own, which is removed unless
/// `publish` is called. Every failure is an OutputError.
class PendingFile {
public:
    explicit PendingFile(std::filesystem::path destination);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    [[nodiscard]] std::string name() const { return m_destination.filename(); }
    /// Where a library should write it.
    [[nodiscard]] const std::filesystem::path& path() const { return m_draft; }
    void append(std::string_view bytes);
    /// Waits until all of it is on disk.
    void finish();
    /// Finishes it and gives it its name, replacing any file of that name and taking its mode.
    void publish();

    /// The error for this file, with the operating system's last complaint as its cause.
    [[nodiscard]] OutputError error() const;

private:
    std::filesystem::path m_destination;
    std::filesystem::path m_draft;
    std::ofstream m_stream;
};

void writeTextFile(const std::filesystem::path& path, std::string_view text);
/// Removes what killed processes left of pending files with these names.
void removeDrafts(const std::filesystem::path& folder, const std::vector<std::string>& names);

/// Makes the folder and those above it, and proves that it takes files. Throws OutputError.
void makeOutputFolder(const std::filesystem::path& folder);

} // namespace warpfit
