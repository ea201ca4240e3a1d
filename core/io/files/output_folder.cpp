#include "core/io/files/output_folder.h"

#include "core/base/checksum.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/vouched_files.h"

#include <array>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* lockName = ".warpfit-lock";
constexpr const char* claimsName = ".warpfit-files";
constexpr const char* lastLine = "end"; ///< of that list, which is not trusted without it
constexpr const char* anyContent = "any";

fs::path lockIn(const fs::path& folder)
{
    makeOutputFolder(folder);
    return folder / lockName;
}

/// A file's size and a checksum of its two ends, which stay the same when it is copied, and take no time to find even
/// for a table of gigabytes. Empty for what is not a plain file that can be read.
std::string fingerprintOf(const fs::path& path)
{
    if (std::error_code ignored; !fs::is_regular_file(fs::symlink_status(path, ignored)))
        return {};
    try {
        const InputFile file(path);
        std::vector<std::byte> ends(std::min<std::uint64_t>(file.size(), 1 << 20));
        const std::span tail = std::span(ends).subspan(ends.size() / 2);
        file.read(0, std::span(ends).first(ends.size() / 2));
        file.read(file.size() - tail.size(), tail);
        return concat(file.size(), ":", checksumOf(ends));
    } catch (const InputError&) {
        return {};
    }
}

} // namespace

OutputFolder::OutputFolder(fs::path path, Command command)
    : m_path(std::move(path)), m_command(std::array{"run", "bench", "example"}.at(static_cast<std::size_t>(command))),
      m_lock(lockIn(m_path))
{
    if (m_lock.state() == FileLock::State::HeldByAnother)
        throw InTheWay(
            concat(m_path.string(), " is in use by another run. Wait for that to end, or choose another folder."));
    m_claims = readClaims(m_path);
    removeDrafts(m_path, {"warpfit-files", "probe"});

    // The list may be missing: version 0.1 kept none, and a copy of the visible files has none.
    const auto isListed = [this](const char* name) {
        return std::ranges::any_of(m_claims,
                                   [&](const Claim& one) { return one.command == m_command && one.name == name; });
    };
    std::vector<std::string> vouched;
    if (command == Command::Run && !isListed(summaryFileName))
        vouched = filesOfSummary(m_path);
    if (command == Command::Bench && !isListed(timingsFileName))
        vouched = filesOfTimings(m_path);
    for (const std::string& name : vouched) {
        if (std::string fingerprint = fingerprintOf(m_path / name); !fingerprint.empty())
            m_claims.insert({m_command, name, std::move(fingerprint)});
    }
}

std::vector<std::string> OutputFolder::warnings() const
{
    if (m_lock.state() == FileLock::State::Held)
        return {};
    return {concat(m_path.string(),
                   " cannot be locked on this file system. Do not start another run there while this one lasts.")};
}

bool OutputFolder::holds(const std::string& name) const
{
    std::error_code ignored;
    return fs::exists(fs::symlink_status(m_path / name, ignored));
}

bool OutputFolder::owns(const std::string& name) const
{
    const std::scoped_lock lock(m_mutex);
    return m_claims.contains({m_command, name, fingerprintOf(m_path / name)});
}

void OutputFolder::requireRoom(const std::vector<std::string>& names) const
{
    for (const std::string& name : names) {
        if (holds(name) && !owns(name))
            refuseToReplace(name);
    }
}

void OutputFolder::refuseToReplace(const std::string& name) const
{
    throw InTheWay(
        concat((m_path / name).string(), " is in the way: Warpfit's ", m_command,
               " command did not write it, or it has been changed since. Move it, or choose another folder."));
}

void OutputFolder::claim(const std::vector<PendingFile*>& files)
{
    const std::scoped_lock lock(m_mutex);
    for (const PendingFile* file : files)
        requireRoom({file->name()});
    // The earlier files stay listed, since a kill may leave any mixture of them and the new ones.
    std::erase_if(m_claims, [this](const Claim& claim) {
        return claim.command == m_command && claim.fingerprint != fingerprintOf(m_path / claim.name);
    });
    for (PendingFile* file : files) {
        file->finish();
        m_claims.insert({m_command, file->name(), fingerprintOf(file->path())});
    }
    writeClaims();
}

void OutputFolder::publish(const std::vector<PendingFile*>& files)
{
    claim(files);
    std::ranges::for_each(files, &PendingFile::publish);
}

void OutputFolder::remove(const std::string& name) const
{
    if (std::error_code ignored; owns(name))
        fs::remove(m_path / name, ignored);
}

void OutputFolder::claimName(const std::string& name)
{
    const std::scoped_lock lock(m_mutex);
    if (m_claims.insert({m_command, name, anyContent}).second)
        writeClaims();
}

bool OutputFolder::hasClaimedName(const std::string& name) const
{
    const std::scoped_lock lock(m_mutex);
    return m_claims.contains({m_command, name, anyContent});
}

std::set<std::string> OutputFolder::resultsIn(const fs::path& folder)
{
    std::set<std::string> listed;
    std::set<std::string> names;
    for (const Claim& claim : readClaims(folder)) {
        listed.insert(claim.name);
        if (claim.command != "example" &&
            (claim.fingerprint == anyContent || claim.fingerprint == fingerprintOf(folder / claim.name)))
            names.insert(claim.name);
    }
    if (!listed.contains(summaryFileName))
        std::ranges::move(filesOfSummary(folder), std::inserter(names, names.end()));
    if (!listed.contains(timingsFileName))
        std::ranges::move(filesOfTimings(folder), std::inserter(names, names.end()));
    return names;
}

std::set<OutputFolder::Claim> OutputFolder::readClaims(const fs::path& folder)
{
    std::set<Claim> claims;
    std::ifstream list(folder / claimsName);
    Claim claim;
    while (list >> claim.command && claim.command != lastLine && list >> claim.name >> claim.fingerprint)
        claims.insert(claim);
    return claim.command == lastLine ? claims : std::set<Claim>();
}

void OutputFolder::writeClaims() const
{
    std::string text;
    for (const Claim& claim : m_claims)
        text += concat(claim.command, " ", claim.name, " ", claim.fingerprint, "\n");
    writeTextFile(m_path / claimsName, concat(text, lastLine, "\n"));
}

} // namespace warpfit
