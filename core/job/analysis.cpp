#include "core/job/analysis.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/output_folder.h"

#include <algorithm>
#include <deque>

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

std::vector<std::string> Workbench::companionFiles() const
{
    return fromAll(*this, &Analysis::companionFiles);
}

std::filesystem::path writeExample(const Example& example, const std::filesystem::path& folder)
{
    OutputFolder output(folder, OutputFolder::Command::Example);
    std::filesystem::path job = folder / "job.yaml";
    if (output.holds("job.yaml") &&
        (!is_regular_file(job) || InputFile(job).head(example.job.size() + 1) != example.job))
        throw InTheWay(concat(job.string(), " already holds another job. Choose another folder."));
    for (const Example::DataFile& file : example.data)
        output.requireRoom({file.name});

    std::vector<Example::DataFile> files = example.data;
    files.push_back({"job.yaml", [&example](const std::filesystem::path& path) { writeTextFile(path, example.job); }});
    std::deque<PendingFile> drafts;
    std::vector<PendingFile*> missing;
    for (const Example::DataFile& file : files) {
        removeDrafts(folder, {file.name});
        if (!output.holds(file.name))
            file.write(missing.emplace_back(&drafts.emplace_back(folder / file.name))->path());
    }
    output.publish(missing);
    return job;
}

} // namespace warpfit
