#include "core/benchmark/overlay.h"

#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

/// The entry of `all` that matches `workload`. It is added if there is none.
WorkloadResults& likeIn(Measurements& all, const WorkloadResults& workload)
{
    const auto found = std::ranges::find_if(all.workloads, [&](const WorkloadResults& one) {
        return one.name == workload.name && (one.isJob ? one.title == workload.title : one.variant == workload.variant);
    });
    if (found != all.workloads.end())
        return *found;
    all.workloads.push_back(workload);
    all.workloads.back().points.clear();
    return all.workloads.back();
}

void addPoint(Measurements& all, const Json& entry, const std::string& machine, bool isHeadline)
{
    WorkloadResults workload{.name = entry.at("workload"), .unit = entry.at("unit"), .itemUnit = "items"};
    workload.variant = entry.at("variant").is_null() ? "" : entry.at("variant");
    workload.isJob = workload.name == "job";
    workload.title = workload.isJob
                         ? std::filesystem::path(workload.variant).filename().string()
                         : concat(workload.name, workload.variant.empty() ? "" : concat(" (", workload.variant, ")"));
    BenchmarkPoint point{.contender = {entry.at("device"), entry.at("threads"), entry.at("resident"), machine,
                                       entry.value("interpreted", false)},
                         .items = entry.at("size"),
                         .isHeadline = isHeadline,
                         .seconds = entry.at("runs_s"),
                         .correct = entry.at("correct")};
    if (point.items < 1 || point.seconds.empty() || std::ranges::min(point.seconds) <= 0)
        throw std::domain_error(concat("a size or a time of ", inQuotes(workload.name), " is not above 0"));
    point.yieldPerItem = entry.at("items").get<double>() / static_cast<double>(point.items);
    likeIn(all, workload).points.push_back(point);
}

} // namespace

Measurements readOverlay(const std::filesystem::path& path)
{
    const std::string text = InputFile(path).head(1 << 26);
    try {
        const Json json = Json::parse(text);
        const std::string machine = path.stem() == "bench"
                                        ? std::filesystem::absolute(path).parent_path().filename().string()
                                        : path.stem().string();
        Measurements other;
        for (const Json& entry : json.at("results"))
            addPoint(other, entry, machine, true);
        for (const Json& entry : json.at("sweep"))
            addPoint(other, entry, machine, false);
        std::vector<std::string> parts{json.at("hardware").at("cpu").at("name")};
        for (const Json& gpu : json.at("hardware").at("gpus"))
            parts.push_back(gpu.at("name"));
        other.notes = {concat(machine, " is another machine (", join(parts, ", "), "), measured on ",
                              json.at("date").get<std::string>(), " with Warpfit ",
                              json.at("version").get<std::string>(), ".")};
        return other;
    } catch (const std::exception& error) {
        const std::string_view cause = error.what();
        throw InputError({path.string()}, concat("this is not the JSON of a Warpfit benchmark: ",
                                                 trimmed(cause.substr(cause.find(']') + 1)), "."));
    }
}

Measurements overlaid(Measurements own, const Measurements& other)
{
    for (const WorkloadResults& workload : other.workloads)
        std::ranges::copy(workload.points, std::back_inserter(likeIn(own, workload).points));
    std::ranges::copy(other.notes, std::back_inserter(own.notes));
    return own;
}

} // namespace warpfit
