#pragma once

#include <cstdint>
#include <filesystem>

namespace warpfit {

/// An exclusive lock on a file that exists only to be locked. It ends with this object or with the process, however
/// that ends. No child inherits it, and two in one process exclude each other.
class FileLock {
public:
    enum class State : std::uint8_t { Held, HeldByAnother, Unsupported };

    /// Makes the file, and does not wait for the lock. Throws OutputError.
    explicit FileLock(std::filesystem::path path);
    /// Removes the file, unless another holds it.
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    [[nodiscard]] State state() const { return m_state; }

private:
    std::filesystem::path m_path;
    int m_descriptor = -1;
    State m_state = State::Held;
};

} // namespace warpfit
