#include "core/job/analysis.h"

#include "core/io/pending_file.h"

#include <algorithm>

namespace warpfit {
namespace {

template <class T>
std::vector<T> fromAll(const Workbench& workbench, std::vector<T> (Analysis::*list)() const)
{
    std::vector<T> all;
    for (const auto& analysis : workbench.analyses)
        std::ranges::move(std::invoke(list, *analysis), std::back_inserter(all));
    return all;
}

} // namespace

const Analysis* Workbench::find(std::string_view name) const
{
    const auto found =
        std::ranges::find(analyses, name, [](const auto& analysis) { return analysis->identity().name; });
    return found == analyses.end() ? nullptr : found->get();
}

std::vector<Example> Workbench::examples() const
{
    return fromAll(*this, &Analysis::examples);
}

std::vector<Workload> Workbench::workloads() const
{
    return fromAll(*this, &Analysis::workloads);
}

std::filesystem::path writeExample(const Example& example, const std::filesystem::path& folder)
{
    makeOutputFolder(folder);
    if (example.writeData)
        example.writeData(folder);
    std::filesystem::path job = folder / "job.yaml";
    writeTextFile(job, example.job);
    return job;
}

} // namespace warpfit
