#pragma once

// What we ask of the operating system beyond the standard library.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfit {

/// The variable's value; nothing if it is not set.
[[nodiscard]] std::optional<std::string> environmentVariable(const char* name);

/// The number in an environment variable; 0 if it holds none.
[[nodiscard]] std::int64_t countIn(const char* variable);

/// Warpfit's folder under the one that an XDG variable names, or else under `usual` in the home folder.
[[nodiscard]] std::filesystem::path userFolder(const char* variable, const char* usual);

/// The address of a symbol in a shared library, which stays loaded. Throws DeviceError with the loader's words.
[[nodiscard]] void* loadSymbol(const std::filesystem::path& library, const char* symbol);

/// On a system with no fonts, chooses those of the archive that this program came in. Call it before threads start.
void fallBackOnArchiveFonts();

[[nodiscard]] std::string processorName();
/// The threads we may use, given CPU affinity, cgroup quotas and SLURM's allocation, which so many processes share.
[[nodiscard]] int availableThreads(int sharers = 1);
/// The numbers of the processors that CPU affinity allows.
[[nodiscard]] std::vector<int> allowedProcessors();
[[nodiscard]] std::filesystem::path programPath();
[[nodiscard]] std::uint64_t physicalMemoryBytes();
/// The least of physical memory, the cgroup's limits, SLURM's allocation and the process's own limits.
[[nodiscard]] std::uint64_t availableMemoryBytes();
/// Whether an NVIDIA display or compute card is on the PCI bus, with or without a driver.
[[nodiscard]] bool hasNvidiaCard();
[[nodiscard]] int processId();
/// Now, as "2026-01-31 14:05 UTC".
[[nodiscard]] std::string timestamp();

/// The files that match a shell pattern, in no particular order.
[[nodiscard]] std::vector<std::filesystem::path> matchingFiles(const std::string& pattern);
/// Waits until the file is on disk. Throws OutputError.
void flushToDisk(const std::filesystem::path& path);
/// The operating system's words for the last failed call on this thread.
[[nodiscard]] std::string lastSystemError();

/// Memory that is not cleared. Much of it comes in large pages, which take fewer faults. Throws std::bad_alloc.
[[nodiscard]] std::shared_ptr<std::byte> allocateUncleared(std::size_t bytes);
/// Asks that memory which has not been touched yet be mapped in large pages, which makes it quicker to fill.
void preferLargePages(void* memory, std::size_t bytes);

/// A file with no name, which goes when this does or the process ends. Threads may use different parts of it at once.
/// Every failure is an OutputError.
class ScratchFile {
public:
    explicit ScratchFile(std::filesystem::path folder);
    ~ScratchFile();
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;

    void read(std::uint64_t offset, std::span<std::byte> out) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path m_folder;
    int m_descriptor = -1;
};

/// A file that several threads read at once. Every failure is an InputError that names it.
class InputFile {
public:
    explicit InputFile(std::filesystem::path path);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    [[nodiscard]] std::uint64_t size() const { return m_size; }
    /// Fills all of `out`.
    void read(std::uint64_t offset, std::span<std::byte> out) const;
    /// Up to `length` bytes from the start.
    [[nodiscard]] std::string head(std::size_t length) const;

private:
    std::filesystem::path m_path;
    int m_descriptor = -1;
    std::uint64_t m_size = 0;
};

} // namespace warpfit
