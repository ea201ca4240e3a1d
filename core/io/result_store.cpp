#include "core/io/result_store.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/csv_writer.h"
#include "core/io/result_file.h"
#include "core/io/tiff.h"
#include <fstream>
#include <future>
#include <utility>

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* tableName = "table.csv";
constexpr const char* summaryName = "summary.json";
constexpr const char* renderName = "render.tif";
constexpr const char* bandsName = "bands.csv";
constexpr const char* pointsName = "points.csv";
constexpr const char* looksName = "looks.csv";
constexpr const char* driftName = "drift.csv";
constexpr const char* reportName = "report.html";
constexpr std::array resultNames{summaryName, resultFileName, tableName, renderName, bandsName, pointsName};

/// Those that only some results have, and that would mislead beside a later one. What other jobs may name, such as a
/// network or a camera's maps, is not among them.
constexpr std::array occasionalNames{looksName,   reportName,         driftName,    "locs.hdf5",
                                     "locs.yaml", "thunderstorm.csv", "figure.png", "figure.pdf"};

/// Whether the folder's summary lists the file. Users have files of these names too, which must not be removed.
bool wasWrittenEarlier(const fs::path& folder, const char* name)
{
    const Json summary = Json::parse(std::ifstream(folder / summaryName), nullptr, false);
    const Json files = summary.is_object() ? summary.value("extra_files", Json()) : Json();
    return std::find(files.begin(), files.end(), name) != files.end();
}

} // namespace

void prepareResultFolder(const fs::path& folder, bool overwrite, const std::vector<std::string>& extraFiles)
{
    std::vector<std::string> names(resultNames.begin(), resultNames.end());
    names.insert(names.end(), extraFiles.begin(), extraFiles.end());
    std::error_code ignored;
    for (const std::string& name : names) {
        if (!overwrite && fs::exists(folder / name, ignored)) {
            throw OutputError(concat(folder.string(), " already holds a result (", name,
                                     "). Choose another folder, or replace it with --overwrite."));
        }
    }
    makeOutputFolder(folder);
}

void storeResult(const fs::path& folder, Result& result, int threads, const std::stop_token& stop)
{
    std::vector<const char*> names(resultNames.begin(), resultNames.end());
    for (const auto& [name, isWritten] :
         {std::pair(looksName, result.tables.contains("looks")), std::pair(driftName, result.tables.contains("drift")),
          std::pair(reportName, !result.report.empty())}) {
        if (isWritten)
            result.summary["extra_files"].push_back(names.emplace_back(name));
    }
    for (const auto& [name, write] : result.files)
        result.summary["extra_files"].push_back(names.emplace_back(name.c_str()));
    for (const char* name : occasionalNames) {
        if (std::ranges::count(names, std::string_view(name)) == 0 && wasWrittenEarlier(folder, name))
            names.push_back(name);
    }
    for (const InputRecord& input : result.inputs) {
        for (const char* name : names) {
            if (std::error_code ignored; fs::equivalent(folder / name, input.path, ignored))
                throw OutputError(
                    concat(input.path, " is an input, and the result would replace it. Choose another folder."));
        }
    }
    const Stopwatch clock;
    PendingFile table(folder / tableName);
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
        writeTiff(extra(renderName), {1, picture->height, picture->width, SampleType::F32},
                  std::as_bytes(std::span(picture->pixels)), picture->pixelNm);
    }
    for (const char* name : {bandsName, looksName, driftName}) {
        if (const auto rows = result.tables.find(fs::path(name).stem()); rows != result.tables.end())
            writeCsv(extra(name), TableRows(rows->second), threads, stop);
    }
    if (const auto points = std::exchange(result.points, {}))
        writeCsv(extra(pointsName), TableRows(*points), threads, stop);
    if (!result.report.empty())
        extra(reportName).append(result.report);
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
    PendingFile summary(folder / summaryName);
    summary.append(jsonText(result.summary));
    summary.finish();
    throwIfStopped(stop);

    // An earlier summary must not vouch for a mixture of old and new files.
    std::error_code ignored;
    fs::remove(folder / summaryName, ignored);
    table.publish();
    whole.publish();
    for (const std::string_view name : names) {
        if (const auto file = extras.find(std::string(name)); file != extras.end())
            file->second.publish();
        else if (name != tableName && name != resultFileName)
            fs::remove(folder / name, ignored);
    }
    summary.publish();
}

} // namespace warpfit
