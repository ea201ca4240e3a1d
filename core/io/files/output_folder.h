#pragma once

#include "core/base/file_lock.h"
#include "core/io/files/pending_file.h"

#include <mutex>
#include <set>

namespace warpfit {

/// A command's refusal to write where another is writing, or over what is not its own to replace.
class InTheWay : public OutputError {
public:
    using OutputError::OutputError;
};

/// A command's hold on the folder that it writes to. Nobody else writes there meanwhile, and it replaces or removes
/// only what the same command wrote there earlier and nobody has changed since. A hidden file in the folder lists
/// those. Several threads may use it at once. Every failure is an OutputError.
class OutputFolder {
public:
    enum class Command : std::uint8_t { Run, Bench, Example };

    /// Makes the folder and locks it.
    OutputFolder(std::filesystem::path path, Command command);

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// That the folder could not be locked, if so.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// Whether anything has this name, even a broken link.
    [[nodiscard]] bool holds(const std::string& name) const;
    [[nodiscard]] bool owns(const std::string& name) const;
    /// Throws InTheWay if the folder holds one of these that the command does not own.
    void requireRoom(const std::vector<std::string>& names) const;
    [[noreturn]] void refuseToReplace(const std::string& name) const;

    /// Finishes the files, requires room for them, and lists them as the command's. They may then be published.
    void claim(const std::vector<PendingFile*>& files);
    /// Claims the files and publishes them, in order.
    void publish(const std::vector<PendingFile*>& files);
    /// Removes the file if the command owns it.
    void remove(const std::string& name) const;

    /// For a file that keeps changing, and so must be known by its name. That lasts until the next `claim`.
    void claimName(const std::string& name);
    [[nodiscard]] bool hasClaimedName(const std::string& name) const;

    /// The names of the files that runs and benchmarks wrote in a folder, and that nobody has changed since. It needs
    /// no hold on the folder.
    [[nodiscard]] static std::set<std::string> resultsIn(const std::filesystem::path& folder);

private:
    struct Claim {
        std::string command;
        std::string name;
        std::string fingerprint;

        auto operator<=>(const Claim&) const = default;
    };

    /// None if the folder's list is missing or cut short.
    [[nodiscard]] static std::set<Claim> readClaims(const std::filesystem::path& folder);
    void writeClaims() const;

    std::filesystem::path m_path;
    std::string m_command;
    FileLock m_lock;
    mutable std::recursive_mutex m_mutex; ///< for the claims
    std::set<Claim> m_claims;
};

} // namespace warpfit
