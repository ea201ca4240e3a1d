#include "core/io/files/vouched_files.h"

#include "core/io/files/hdf5.h"
#include "core/io/results/result_store.h"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

/// Null unless the file is a JSON object with all of `keys`.
Json objectWith(const fs::path& path, std::initializer_list<const char*> keys)
{
    if (std::error_code notPlain; fs::file_size(path, notPlain) > 1U << 28U || notPlain)
        return {};
    Json object = Json::parse(std::ifstream(path), nullptr, false);
    if (!std::ranges::all_of(keys, [&object](const char* key) { return object.contains(key); }))
        return {};
    return object;
}

bool holdsTimings(const fs::path& folder)
{
    return !objectWith(folder / timingsFileName, {"version", "hardware", "results", "sweep"}).is_null();
}

/// The summaries of Warpfit 0.1.0 leave three files out of `extra_files`, and result.h5 shows whether they were
/// written.
std::vector<std::string> unlistedFiles(const fs::path& folder)
{
    std::vector<std::string> names;
    try {
        const h5::Handle result = h5::openFile(folder / resultFileName);
        if (h5::exists(result, "render"))
            names.emplace_back("render.tif");
        if (h5::exists(result, "bands"))
            names.emplace_back("bands.csv");
        // A curve fit keeps its points in /curves too, but writes no file of them.
        if (summaryIn(folder).at("analysis") == "transform" &&
            h5::shapeOf(h5::open(result, "curves/y")).at(0) <= 2'000'000)
            names.emplace_back("points.csv");
    } catch (const h5::Error&) {
        return {};
    }
    return names;
}

/// A run and a benchmark both write report.html, so where both have been, it is the later one's.
bool reportIsBenchmarks(const fs::path& folder)
{
    std::error_code ignored;
    std::string start(200, '\0');
    if (fs::is_regular_file(folder / reportFileName, ignored))
        std::ifstream(folder / reportFileName).read(start.data(), std::ssize(start));
    return start.find("<title>Warpfit benchmark</title>") != std::string::npos;
}

std::vector<std::string> listedFiles(const Json& summary)
{
    std::vector<std::string> names;
    if (const auto listed = summary.find("extra_files"); listed != summary.end()) {
        for (const Json& name : *listed) {
            if (name.is_string() && name.get<std::string>().find_first_of("/ \t\n") == std::string::npos)
                names.push_back(name);
        }
    }
    return names;
}

} // namespace

Json summaryIn(const fs::path& folder)
{
    return objectWith(folder / summaryFileName, {"analysis", "format_version", "version", "timing"});
}

std::vector<std::string> filesOfSummary(const fs::path& folder)
{
    const Json summary = summaryIn(folder);
    if (summary.is_null())
        return {};
    std::vector<std::string> names = listedFiles(summary);
    if (reportIsBenchmarks(folder))
        std::erase(names, reportFileName);
    names.insert(names.end(), {summaryFileName, resultFileName, tableFileName});
    std::ranges::move(unlistedFiles(folder), std::back_inserter(names));
    return names;
}

std::vector<std::string> filesOfTimings(const fs::path& folder)
{
    if (!holdsTimings(folder))
        return {};
    if (std::ranges::count(listedFiles(summaryIn(folder)), reportFileName) > 0 && !reportIsBenchmarks(folder))
        return {timingsFileName, "bench.csv"};
    return {timingsFileName, "bench.csv", reportFileName};
}

} // namespace warpfit
