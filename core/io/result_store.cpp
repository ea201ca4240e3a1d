#include "core/io/result_store.h"

#include "core/base/text.h"
#include "core/engine/progress.h"
#include "core/io/csv_writer.h"
#include "core/io/result_file.h"
#include "core/io/tiff.h"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* tableName = "table.csv";
constexpr const char* summaryName = "summary.json";
constexpr const char* renderName = "render.tif";
constexpr const char* bandsName = "bands.csv";
constexpr const char* pointsName = "points.csv";
constexpr std::array resultNames{summaryName, resultFileName, tableName, renderName, bandsName, pointsName};

} // namespace

void prepareResultFolder(const fs::path& folder, bool overwrite)
{
    std::error_code ignored;
    for (const char* name : resultNames) {
        if (!overwrite && fs::exists(folder / name, ignored)) {
            throw OutputError(concat(folder.string(), " already holds a result (", name,
                                     "). Choose another folder, or replace it with --overwrite."));
        }
    }
    makeOutputFolder(folder);
}

void storeResult(const fs::path& folder, Result& result, int threads, const std::stop_token& stop)
{
    for (const InputRecord& input : result.inputs) {
        for (const char* name : resultNames) {
            if (std::error_code ignored; fs::equivalent(folder / name, input.path, ignored))
                throw OutputError(
                    concat(input.path, " is an input, and the result would replace it. Choose another folder."));
        }
    }
    const Stopwatch clock;
    PendingFile table(folder / tableName);
    writeCsv(table, result.kept(), threads, stop);
    table.finish();

    std::optional<PendingFile> render;
    if (const auto& picture = result.render) {
        writeTiff(render.emplace(folder / renderName), {1, picture->height, picture->width, SampleType::F32},
                  std::as_bytes(std::span(picture->pixels)), picture->pixelNm);
        render->finish();
    }

    const auto writeIfAny = [&](std::optional<PendingFile>& file, const char* name, const Table* rows) {
        if (!rows)
            return;
        writeCsv(file.emplace(folder / name), TableRows(*rows), threads, stop);
        file->finish();
    };
    std::optional<PendingFile> bands;
    std::optional<PendingFile> points;
    writeIfAny(bands, bandsName, result.tables.contains("bands") ? &result.tables.at("bands") : nullptr);
    writeIfAny(points, pointsName, result.points ? &*result.points : nullptr);
    result.points.reset();
    PendingFile whole(folder / resultFileName);
    const auto timedSummary = [&] {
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
    for (const auto& [file, name] :
         {std::pair(&render, renderName), std::pair(&bands, bandsName), std::pair(&points, pointsName)}) {
        if (*file)
            (*file)->publish();
        else
            fs::remove(folder / name, ignored);
    }
    summary.publish();
}

} // namespace warpfit
