#pragma once

#include "core/benchmark/report.h"
#include "core/io/files/output_folder.h"

namespace warpfit {

/// Where a benchmark keeps bench.json, bench.csv and report.html. Every failure is an OutputError.
class BenchmarkFolder {
public:
    /// Throws InTheWay unless there is room for all three.
    explicit BenchmarkFolder(const std::filesystem::path& path);

    [[nodiscard]] std::vector<std::string> warnings() const { return m_folder.warnings(); }
    /// With no `report`, an earlier benchmark's is removed.
    void store(const Measurements& measurements, const std::string& report = {});

private:
    OutputFolder m_folder;
};

} // namespace warpfit
