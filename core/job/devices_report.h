#pragma once

#include "core/job/analysis.h"

namespace warpfit {

/// What `batch_size: auto` would give an analysis's typical large job now.
struct BatchAdvice {
    std::string analysis;
    std::string title;
    std::int64_t items = 0;
    std::string unit;
};

struct DevicesReport {
    CpuInfo cpu;
    GpuSurvey survey;
    std::vector<BatchAdvice> cpuBatches;
    std::vector<std::vector<BatchAdvice>> gpuBatches; ///< for each of `survey.gpus`; empty if it cannot be used
};

/// Takes fresh readings, and allocates nothing on any card.
[[nodiscard]] DevicesReport surveyDevices(const Workbench& workbench);

/// What `devices --json` prints.
[[nodiscard]] Json devicesJson(const DevicesReport& report);

/// For people. A reading that is missing is "n/a".
[[nodiscard]] Facts cpuFacts(const DevicesReport& report);
[[nodiscard]] Facts gpuFacts(const DevicesReport& report, std::size_t card);
/// "gpu:0", or "GPU" for a card that CUDA has not numbered.
[[nodiscard]] std::string gpuId(const GpuInfo& gpu);
/// "3.1 GiB of 24 GiB used"
[[nodiscard]] std::string memoryText(const GpuInfo& gpu);

} // namespace warpfit
