#include "core/benchmark/benchmark_folder.h"

#include "core/io/files/vouched_files.h"
#include "core/io/results/result_store.h"

#include <deque>

namespace warpfit {

BenchmarkFolder::BenchmarkFolder(const std::filesystem::path& path) : m_folder(path, OutputFolder::Command::Bench)
{
    const std::vector<std::string> names{timingsFileName, "bench.csv", reportFileName};
    m_folder.requireRoom(names);
    removeDrafts(path, names);
}

void BenchmarkFolder::store(const Measurements& measurements, const std::string& report)
{
    std::deque<PendingFile> drafts;
    std::vector<PendingFile*> files;
    const auto add = [&](const char* name, const std::string& text) {
        files.emplace_back(&drafts.emplace_back(m_folder.path() / name))->append(text);
    };
    if (report.empty())
        m_folder.remove(reportFileName);
    else
        add(reportFileName, report);
    add("bench.csv", benchmarkCsv(measurements));
    add(timingsFileName, jsonText(benchmarkJson(measurements)));
    m_folder.publish(files);
}

} // namespace warpfit
