#include "core/io/results/result_store.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/data/csv_writer.h"
#include "core/io/files/vouched_files.h"
#include "core/io/results/result_file.h"
#include <future>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

bool opens(const fs::path& result)
{
    try {
        static_cast<void>(readResultFile(result));
        return true;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

std::optional<std::string> finishedJobIn(const OutputFolder& folder)
{
    // A result.h5 to which its user has added is still whole.
    if (!folder.owns(summaryFileName) || !folder.owns(tableFileName) ||
        (!folder.owns(resultFileName) && !opens(folder.path() / resultFileName)))
        return std::nullopt;
    Json summary = summaryIn(folder.path());
    return summary["job_digest"].is_string() ? summary["job_digest"].get<std::string>() : "";
}

ResultStore::ResultStore(OutputFolder& folder, const std::vector<std::string>& extraFiles,
                         std::vector<std::string> staleFiles, std::vector<fs::path> inputs)
    : m_folder(folder), m_names{summaryFileName, resultFileName, tableFileName}, m_staleFiles(std::move(staleFiles)),
      m_inputs(std::move(inputs))
{
    m_names.insert(m_names.end(), extraFiles.begin(), extraFiles.end());
    for (const std::string& name : m_names)
        requireNoInput(name);
    folder.requireRoom(m_names);
    std::vector<std::string> all = m_names;
    all.insert(all.end(), m_staleFiles.begin(), m_staleFiles.end());
    removeDrafts(folder.path(), all);
}

bool ResultStore::isInput(const std::string& name) const
{
    return m_folder.holds(name) &&
           std::ranges::any_of(m_inputs, [file = m_folder.path() / name](const fs::path& input) {
               std::error_code ignored;
               return fs::equivalent(file, input, ignored);
           });
}

void ResultStore::requireNoInput(const std::string& name) const
{
    if (isInput(name))
        throw InTheWay(concat((m_folder.path() / name).string(),
                              " is an input, and the result would replace it. Choose another folder."));
}

void ResultStore::requireNoEarlierResult()
{
    for (const std::string& name : m_names) {
        if (m_folder.holds(name)) {
            throw InTheWay(concat(m_folder.path().string(), " already holds a result (", name,
                                  "). Choose another folder, or replace it with --overwrite."));
        }
    }
    m_staleFiles.clear();
}

void ResultStore::store(Result& result, int threads, const std::stop_token& stop,
                        const std::function<void()>& lastCheck)
{
    const fs::path& folder = m_folder.path();
    for (const InputRecord& input : result.inputs)
        m_inputs.emplace_back(input.path);
    for (const auto& [name, write] : result.files)
        result.summary["extra_files"].push_back(name);
    const Stopwatch clock;
    PendingFile table(folder / tableFileName);
    // Each of the two large files is made while the other waits for the disk.
    const TableRows kept = result.kept();
    if (threads == 1)
        writeCsv(table, kept, threads, stop);
    std::future<void> tableOnDisk = std::async(std::launch::async, [&] {
        if (threads > 1)
            writeCsv(table, kept, threads, stop);
        table.finish();
    });

    std::map<std::string, PendingFile> extras;
    for (const auto& [name, write] : result.files)
        write({extras.try_emplace(name, folder / name).first->second, result, threads, stop});
    for (auto& [name, file] : extras)
        file.finish();

    PendingFile whole(folder / resultFileName);
    const auto timedSummary = [&] {
        flushToDisk(whole.path());
        tableOnDisk.get();
        Json& timing = result.summary["timing"];
        timing["write_s"] = numberOrNan(timing["write_s"]) + clock.seconds();
        timing["total_s"] = numberOrNan(timing["total_s"]) + clock.seconds();
        return result.summary;
    };
    writeResultFile(whole, result, timedSummary, stop);
    whole.finish();
    PendingFile summary(folder / summaryFileName);
    summary.append(jsonText(result.summary));
    summary.finish();
    throwIfStopped(stop);
    lastCheck();

    std::vector<PendingFile*> files{&table, &whole};
    for (auto& [name, file] : extras)
        files.push_back(&file);
    files.push_back(&summary);
    publish(files);
}

void ResultStore::publish(const std::vector<PendingFile*>& files)
{
    for (const PendingFile* file : files)
        requireNoInput(file->name());
    m_folder.claim(files);
    // An earlier summary must not vouch for a mixture of old and new files.
    m_folder.remove(summaryFileName);
    for (const std::string& name : m_staleFiles) {
        if (!isInput(name))
            m_folder.remove(name);
    }
    std::ranges::for_each(files, &PendingFile::publish);
}

} // namespace warpfit
