#include "core/io/results/result_store.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/data/csv_writer.h"
#include "core/io/files/vouched_files.h"
#include "core/io/images/tiff.h"
#include "core/io/results/result_file.h"
#include <future>
#include <utility>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* looksName = "looks.csv";
constexpr const char* driftName = "drift.csv";

/// The files that only some results have, and that would mislead beside a later one. What other jobs may name, such as
/// a network or a camera's maps, is not among them.
constexpr std::array occasionalNames{renderFileName,     bandsFileName, pointsFileName, looksName,
                                     reportFileName,     driftName,     "locs.hdf5",    "locs.yaml",
                                     "thunderstorm.csv", "figure.png",  "figure.pdf"};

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

ResultStore::ResultStore(OutputFolder& folder, const std::vector<std::string>& extraFiles, std::vector<fs::path> inputs)
    : m_folder(folder), m_names{summaryFileName, resultFileName, tableFileName}, m_inputs(std::move(inputs))
{
    m_names.insert(m_names.end(), extraFiles.begin(), extraFiles.end());
    for (const std::string& name : m_names)
        requireNoInput(name);
    folder.requireRoom(m_names);
    std::vector<std::string> all = m_names;
    all.insert(all.end(), occasionalNames.begin(), occasionalNames.end());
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
    m_clearsEarlierResult = false;
}

void ResultStore::store(Result& result, int threads, const std::stop_token& stop,
                        const std::function<void()>& lastCheck)
{
    const fs::path& folder = m_folder.path();
    for (const InputRecord& input : result.inputs)
        m_inputs.emplace_back(input.path);
    for (const auto& [name, isWritten] :
         {std::pair(looksName, result.tables.contains("looks")), std::pair(driftName, result.tables.contains("drift")),
          std::pair(reportFileName, !result.report.empty())}) {
        if (isWritten)
            result.summary["extra_files"].push_back(name);
    }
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
    const auto extra = [&](const char* name) -> PendingFile& {
        return extras.try_emplace(name, folder / name).first->second;
    };
    if (const auto& picture = result.render) {
        writeTiff(extra(renderFileName), {1, picture->height, picture->width, SampleType::F32},
                  std::as_bytes(std::span(picture->pixels)), picture->pixelNm);
    }
    for (const char* name : {bandsFileName, looksName, driftName}) {
        if (const auto rows = result.tables.find(fs::path(name).stem()); rows != result.tables.end())
            writeCsv(extra(name), TableRows(rows->second), threads, stop);
    }
    if (const auto points = std::exchange(result.points, {}))
        writeCsv(extra(pointsFileName), TableRows(*points), threads, stop);
    if (!result.report.empty())
        extra(reportFileName).append(result.report);
    for (const auto& [name, write] : result.files)
        write(extra(name.c_str()), result);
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
    for (const char* name : occasionalNames) {
        if (m_clearsEarlierResult && !isInput(name))
            m_folder.remove(name);
    }
    std::ranges::for_each(files, &PendingFile::publish);
}

} // namespace warpfit
