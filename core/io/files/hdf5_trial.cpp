#include "core/io/files/hdf5_trial.h"

#include "core/base/c_library.h"
#include "core/base/file_version.h"
#include "core/base/second_process.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/files/hdf5_external.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace warpfit::h5 {
namespace {

constexpr const char* trialArgument = "--try-hdf5-files";

/// The answer for a file that is sound enough, but on which some call failed. HDF5 may be in a bad state after that.
constexpr const char* passedWithErrors = "passed";

/// Touches all that describes a file's data, as any reader here might, but not the bulk of the numbers.
class Walk {
public:
    /// Throws if a group cannot be listed. An object that merely cannot be read may be one that nobody asks for.
    explicit Walk(const std::filesystem::path& path)
    {
        if (std::error_code gone; std::filesystem::is_regular_file(path, gone))
            m_stepSeconds += static_cast<int>(std::filesystem::file_size(path, gone) >> 26U);
        allowOneStep();
        Handle file = openUntried(path);
        for (m_waiting = {"/"}; !m_waiting.empty();) {
            const std::string name = std::move(m_waiting.back());
            m_waiting.pop_back();
            allowOneStep();
            if (const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT); object >= 0)
                visit(Handle(object), name);
            else
                noteFailure(name);
        }
        file.close();
    }

    [[nodiscard]] bool metErrors() const { return m_metErrors; }

private:
    /// Most steps take microseconds. But a large file may have millions of chunks, and one on a busy server is slow to
    /// come.
    void allowOneStep() const { SecondProcess::allow(m_stepSeconds, 120 + 10 * m_stepSeconds); }

    /// An object that is merely too new leaves HDF5 in good order, so the next file needs no fresh process.
    void noteFailure(const std::string& name)
    {
        try {
            throwLastError();
        } catch (const Error& error) {
            if (name == "/")
                throw;
            m_metErrors = m_metErrors || std::string_view(error.what()).find("newer HDF5") == std::string_view::npos;
        }
    }

    void visit(hid_t object, const std::string& name)
    {
        if (!m_seen.insert(identityOf(object)).second)
            return;
        H5O_info_t info{};
        checked(H5Oget_info2(object, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS));
        for (hsize_t i = 0; i < info.num_attrs; ++i)
            tolerating([&] { readAttribute(object, i); });
        if (info.type == H5O_TYPE_DATASET)
            tolerating([&] { readDataset(object); });
        if (info.type != H5O_TYPE_GROUP)
            return;
        for (const std::string& member : members(object, H5_INDEX_NAME))
            m_waiting.push_back(concat(name, name == "/" ? "" : "/", member));
        unsigned order = 0;
        checked(H5Pget_link_creation_order(Handle(H5Gget_create_plist(object)), &order));
        if (order != 0)
            static_cast<void>(members(object));
    }

    /// Text of any length is kept in a heap, which has no checksum. `read` is given room for the values, if they are
    /// few and of that kind.
    static void readTexts(hid_t type, hid_t space, const std::function<herr_t(void*)>& read)
    {
        const hssize_t count = checked(H5Sget_simple_extent_npoints(space));
        if (H5Tis_variable_str(type) <= 0 || count == 0 || count > 4096)
            return;
        std::vector<char*> texts(count);
        checked(read(static_cast<void*>(texts.data())));
        std::ranges::for_each(texts, H5free_memory);
    }

    static void readAttribute(hid_t object, hsize_t index)
    {
        const Handle attribute(
            H5Aopen_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_NATIVE, index, H5P_DEFAULT, H5P_DEFAULT));
        const Handle type(H5Aget_type(attribute));
        readTexts(type, Handle(H5Aget_space(attribute)), [&](void* out) { return H5Aread(attribute, type, out); });
    }

    static void readDataset(hid_t dataset)
    {
        const Handle creation(H5Dget_create_plist(dataset));
        static_cast<void>(H5Dget_storage_size(dataset)); // which follows the index of the chunks
        const Handle type(H5Dget_type(dataset));
        const Handle space(H5Dget_space(dataset));
        const auto read = [&](void* out) { return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out); };
        readTexts(type, space, read);
        // Records may have such text too.
        const hssize_t count = checked(H5Sget_simple_extent_npoints(space));
        if (H5Tget_class(type) != H5T_COMPOUND || count == 0 || count > 4096 || H5Tget_size(type) > 4096)
            return;
        std::vector<std::byte> records(count * H5Tget_size(type));
        checked(read(records.data()));
        checked(H5Dvlen_reclaim(type, space, H5P_DEFAULT, records.data()));
    }

    void tolerating(const std::function<void()>& step)
    {
        allowOneStep();
        try {
            step();
        } catch (const Error&) {
            m_metErrors = true;
        }
    }

    std::vector<std::string> m_waiting;
    std::set<std::string> m_seen;
    int m_stepSeconds = 3; ///< of processor time, and one more for each 64 MiB
    bool m_metErrors = false;
};

/// Empty for a sound file.
std::string faultOf(const std::string& path)
{
    try {
        return Walk(path).metErrors() ? passedWithErrors : "";
    } catch (const Error& error) {
        return error.what();
    }
}

class Trials {
public:
    /// Empty for a sound file.
    [[nodiscard]] std::string verdictOn(const std::filesystem::path& path)
    {
        const std::scoped_lock lock(m_mutex);
        Verdict& verdict = m_verdicts[path];
        const std::optional<std::string> version = versionOfFile(path);
        if (!version)
            return "it is not a plain file";
        if (*version != verdict.version)
            verdict = {*version, tryFile(path)};
        return verdict.fault;
    }

private:
    struct Verdict {
        std::string version;
        std::string fault;
    };

    [[nodiscard]] std::string tryFile(const std::filesystem::path& path)
    {
        const bool isFresh = !m_process;
        const std::optional<std::string> answer = (m_process ? *m_process : m_process.emplace(trialArgument)).ask(path);
        if (answer != "")
            m_process.reset();
        if (!answer && !isFresh) // it may have been killed while it was idle
            return tryFile(path);
        return answer == passedWithErrors ? "" : answer.value_or("it is damaged, and may have been cut short");
    }

    std::mutex m_mutex;
    std::optional<SecondProcess> m_process;
    std::map<std::filesystem::path, Verdict> m_verdicts;
};

} // namespace

void requireSound(const std::filesystem::path& path)
{
    static Trials trials;
    if (const std::string fault = trials.verdictOn(std::filesystem::absolute(path)); !fault.empty())
        throw Error(fault);
}

void serveTrialsIfAsked(int argc, char** argv)
{
    // HDF5 1.10 locks the files that it opens for links and virtual datasets, whatever their parent's settings. That
    // fails if they are open without a lock, and a virtual dataset then silently reads as its fill value.
    setDefaultVariable("HDF5_USE_FILE_LOCKING", "FALSE");
    seekRawFilesBesideTheirOwner();
    if (argc == 2 && std::string_view(argv[1]) == trialArgument)
        SecondProcess::serve(faultOf);
}

} // namespace warpfit::h5
