#pragma once

#include "core/benchmark/report.h"
#include "core/io/files/output_folder.h"

namespace warpfit {

/// Where a benchmark keeps bench.json, bench.csv and report.html. Every failure is an OutputError.
class BenchmarkFolder {
public:
    /// Throws InTheWay if something is in the way of any of the three files.
    explicit BenchmarkFolder(const std::filesystem::path& path);

    [[nodiscard]] std::vector<std::string> warnings() const { return m_folder.warnings(); }
    /// Writes the files. If `report` is empty, an earlier benchmark's report is removed.
    void store(const Measurements& measurements, const std::string& report = {});

private:
    OutputFolder m_folder;
};

} // namespace warpfit
