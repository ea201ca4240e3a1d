#include "core/base/system.h"
#include "core/base/errors.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <memory>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

/// Repeats pread or pwrite for as long as it gets on. Returns the bytes moved; errno is 0 unless it failed.
template <class Call, class Byte>
std::size_t transfer(const Call& call, int descriptor, std::uint64_t offset, std::span<Byte> bytes)
{
    std::size_t done = 0;
    while (done < bytes.size()) {
        errno = 0;
        const ssize_t moved =
            call(descriptor, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (moved <= 0 && errno != EINTR)
            break;
        done += std::max<ssize_t>(moved, 0);
    }
    return done;
}

std::string firstLine(const fs::path& path)
{
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

/// Our cgroup's folder and all above it, since a limit on any of them applies. Covers versions 1 and 2.
std::vector<fs::path> cgroupFolders()
{
    std::vector<fs::path> folders;
    std::ifstream memberships("/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const auto fields = split(line, ':'); // id:controllers:path
        if (fields.size() < 3)
            continue;
        folders.push_back(fs::path("/sys/fs/cgroup") / fields[1]);
        for (const fs::path& part : fs::path(fields[2]).relative_path())
            folders.push_back(folders.back() / part);
    }
    return folders;
}

} // namespace

std::optional<std::string> environmentVariable(const char* name)
{
    const char* value = std::getenv(name);
    return value ? std::optional<std::string>(value) : std::nullopt;
}

std::int64_t countIn(const char* variable)
{
    return std::clamp<std::int64_t>(parseInteger(environmentVariable(variable).value_or("")).value_or(0), 0, INT_MAX);
}

fs::path userFolder(const char* variable, const char* usual)
{
    const fs::path named = environmentVariable(variable).value_or("");
    return (named.empty() ? fs::path(environmentVariable("HOME").value_or("/")) / usual : named) / "warpfit";
}

void* loadSymbol(const fs::path& library, const char* symbol)
{
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* address = handle ? dlsym(handle, symbol) : nullptr;
    if (!address)
        throw DeviceError(dlerror());
    return address;
}

void fallBackOnArchiveFonts()
{
    std::error_code ignored;
    const fs::path settings = programPath().parent_path() / "../lib/fonts/fonts.conf";
    if (!fs::exists("/etc/fonts/fonts.conf", ignored) && fs::exists(settings, ignored))
        setenv("FONTCONFIG_FILE", settings.c_str(), 0); // NOLINT(concurrency-mt-unsafe): there is one thread
}

std::string processorName()
{
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
        if (line.starts_with("model name"))
            return std::string(trimmed(std::string_view(line).substr(line.find(':') + 1)));
    }
    return "CPU";
}

std::vector<int> allowedProcessors()
{
    cpu_set_t allowed;
    const bool isKnown = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    std::vector<int> numbers;
    for (int i = 0; i < (isKnown ? CPU_SETSIZE : static_cast<int>(std::thread::hardware_concurrency())); ++i) {
        if (!isKnown || CPU_ISSET(i, &allowed))
            numbers.push_back(i);
    }
    return numbers;
}

fs::path programPath()
{
    std::error_code ignored;
    return fs::read_symlink("/proc/self/exe", ignored);
}

int availableThreads(int sharers)
{
    std::int64_t threads = std::ssize(allowedProcessors());
    const auto limitTo = [&threads](std::string_view quotaText, std::string_view periodText) {
        const std::int64_t quota = parseInteger(quotaText).value_or(0);
        const std::int64_t period = parseInteger(periodText).value_or(0);
        if (quota > 0 && period > 0)
            threads = std::min(threads, (quota + period - 1) / period);
    };
    for (const fs::path& folder : cgroupFolders()) {
        if (const auto fields = split(firstLine(folder / "cpu.max"), ' '); fields.size() == 2)
            limitTo(fields[0], fields[1]);
        limitTo(firstLine(folder / "cpu.cfs_quota_us"), firstLine(folder / "cpu.cfs_period_us"));
    }
    limitTo(environmentVariable("SLURM_CPUS_PER_TASK").value_or(""), "1");
    if (const std::int64_t onNode = countIn("SLURM_CPUS_ON_NODE"); onNode > 0)
        threads = std::min(threads, onNode / sharers);
    return static_cast<int>(std::max<std::int64_t>(threads, 1));
}

std::uint64_t physicalMemoryBytes()
{
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

std::uint64_t availableMemoryBytes()
{
    std::uint64_t bytes = physicalMemoryBytes();
    for (const fs::path& folder : cgroupFolders()) {
        for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
            if (const std::int64_t limit = parseInteger(firstLine(folder / name)).value_or(0); limit > 0)
                bytes = std::min(bytes, static_cast<std::uint64_t>(limit));
        }
    }
    for (const std::int64_t mebibytes :
         {countIn("SLURM_MEM_PER_NODE"), countIn("SLURM_MEM_PER_CPU") * countIn("SLURM_CPUS_ON_NODE")}) {
        if (mebibytes > 0) // 0 is all of it
            bytes = std::min(bytes >> 20U, static_cast<std::uint64_t>(mebibytes)) << 20U;
    }
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0)
            bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
    }
    return bytes;
}

bool hasNvidiaCard()
{
    return std::ranges::any_of(matchingFiles("/sys/bus/pci/devices/*"), [](const fs::path& device) {
        return firstLine(device / "vendor") == "0x10de" && firstLine(device / "class").starts_with("0x03");
    });
}

int processId()
{
    return getpid();
}

std::string timestamp()
{
    const std::time_t now = std::time(nullptr);
    std::tm utc{};
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M UTC", gmtime_r(&now, &utc))};
}

std::vector<fs::path> matchingFiles(const std::string& pattern)
{
    glob_t found{};
    std::vector<fs::path> paths;
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0)
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

void flushToDisk(const fs::path& path)
{
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const bool flushed = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    const std::string cause = lastSystemError();
    if (descriptor >= 0)
        close(descriptor);
    if (!flushed)
        throw OutputError(concat(path.string(), ": cannot be written: ", cause, "."));
}

std::string lastSystemError()
{
    return std::generic_category().message(errno);
}

constexpr std::size_t largePage = 1 << 21;

void preferLargePages(void* memory, std::size_t bytes)
{
    if (std::align(largePage, largePage, memory, bytes))
        madvise(memory, bytes / largePage * largePage, MADV_HUGEPAGE);
}

std::shared_ptr<std::byte> allocateUncleared(std::size_t bytes)
{
    const std::size_t alignment = bytes >= largePage ? largePage : 64;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    auto* memory = static_cast<std::byte*>(operator new (bytes, std::align_val_t{alignment}));
    preferLargePages(memory, bytes);
    return {memory, [alignment](std::byte* owned) { operator delete (owned, std::align_val_t{alignment}); }};
}

ScratchFile::ScratchFile(fs::path folder) : m_folder(std::move(folder))
{
    std::string name = m_folder / ".warpfit-XXXXXX";
    m_descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (m_descriptor < 0)
        fail();
    unlink(name.c_str());
}

ScratchFile::~ScratchFile()
{
    close(m_descriptor);
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> out) const
{
    if (transfer(pread, m_descriptor, offset, out) < out.size())
        fail();
}

void ScratchFile::write(std::uint64_t offset, std::span<const std::byte> bytes)
{
    if (transfer(pwrite, m_descriptor, offset, bytes) < bytes.size())
        fail();
}

void ScratchFile::fail() const
{
    const std::string cause = lastSystemError();
    throw OutputError(concat(m_folder.string(), ": a scratch file there cannot be used: ", cause, "."));
}

InputFile::InputFile(fs::path path) : m_path(std::move(path))
{
    std::error_code error;
    const fs::file_status status = fs::status(m_path, error);
    if (!error && !fs::is_regular_file(status))
        throw InputError({m_path.string()},
                         fs::is_directory(status) ? "is a folder, not a file." : "is not a plain file.");
    m_descriptor = open(m_path.c_str(), O_RDONLY | O_CLOEXEC);
    if (m_descriptor < 0)
        throw InputError({m_path.string()}, concat("cannot be opened: ", lastSystemError(), "."));
    m_size = static_cast<std::uint64_t>(std::max<off_t>(lseek(m_descriptor, 0, SEEK_END), 0));
}

InputFile::~InputFile()
{
    close(m_descriptor);
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> out) const
{
    if (const std::size_t got = transfer(pread, m_descriptor, offset, out); got < out.size()) {
        const std::string cause = errno == 0 ? "the file ends there" : lastSystemError();
        throw InputError({m_path.string()}, concat("cannot be read at byte ", offset + got, ": ", cause, "."));
    }
}

std::string InputFile::head(std::size_t length) const
{
    std::string text(std::min<std::uint64_t>(length, m_size), '\0');
    read(0, std::as_writable_bytes(std::span(text)));
    return text;
}

} // namespace warpfit
