#include "core/job/devices_report.h"

#include "core/base/text.h"
#include "core/job/settings/common_settings.h"

namespace warpfit {
namespace {

constexpr const char* missing = "n/a";

std::vector<BatchAdvice> adviceFor(const Workbench& workbench, DeviceKind kind, std::uint64_t freeGpuBytes)
{
    const Performance performance = ambientPerformance();
    const int slotCount = kind == DeviceKind::Gpu ? gpuSlotCount(performance.threads) : performance.threads;
    const auto budget = static_cast<std::size_t>(performance.gpuMemoryFraction * static_cast<double>(freeGpuBytes));
    std::vector<BatchAdvice> advice;
    for (const auto& analysis : workbench.analyses) {
        const Workload typical = analysis->workloads().front();
        const StagePlan plan = typical.plan(typical.largestItems);
        const Batching batching = planBatching(plan, performance, kind, slotCount, budget);
        advice.push_back({analysis->identity().name, analysis->identity().title,
                          batching.blocksPerBatch * plan.itemsPerBlock, plan.unit});
    }
    return advice;
}

void addAdvice(Facts& facts, const std::vector<BatchAdvice>& advice)
{
    for (const BatchAdvice& one : advice)
        facts.push_back({one.title + " batch", concat(groupedNumber(one.items), " ", one.unit)});
}

std::string reading(const std::optional<double>& value, std::string_view unit)
{
    return value ? concat(roundedNumber(*value), unit) : missing;
}

std::optional<std::string> versionText(const std::optional<int>& version)
{
    return version ? std::optional(cudaVersionText(*version)) : std::nullopt;
}

} // namespace

DevicesReport surveyDevices(const Workbench& workbench)
{
    DevicesReport report{surveyCpu(), workbench.gpus->survey(), adviceFor(workbench, DeviceKind::Cpu, 0)};
    for (const GpuInfo& gpu : report.survey.gpus) {
        const auto freeBytes = gpu.memoryFreeBytes ? gpu.memoryFreeBytes : gpu.memoryTotalBytes;
        report.gpuBatches.push_back(gpu.isUsable() && freeBytes ? adviceFor(workbench, DeviceKind::Gpu, *freeBytes)
                                                                : std::vector<BatchAdvice>());
    }
    return report;
}

Json devicesJson(const DevicesReport& report)
{
    Json gpus = Json::array();
    for (std::size_t card = 0; card < report.survey.gpus.size(); ++card) {
        const GpuInfo& gpu = report.survey.gpus[card];
        Json batches = Json::object();
        for (const BatchAdvice& advice : report.gpuBatches[card])
            batches[advice.analysis] = advice.items;
        gpus.push_back({{"index", orNull(gpu.index)},
                        {"name", gpu.name},
                        {"uuid", gpu.uuid.empty() ? Json() : Json(gpu.uuid)},
                        {"compute_capability", orNull(gpu.computeCapability)},
                        {"memory_total_bytes", orNull(gpu.memoryTotalBytes)},
                        {"memory_free_bytes", orNull(gpu.memoryFreeBytes)},
                        {"utilization_percent", orNull(gpu.utilizationPercent)},
                        {"temperature_c", orNull(gpu.temperatureC)},
                        {"power_w", orNull(gpu.powerW)},
                        {"pcie_link", orNull(gpu.pcieLink)},
                        {"usable", gpu.isUsable()},
                        {"interpreted", gpu.isInterpreted()},
                        {"recommended_batch_size", batches}});
    }
    const CpuInfo& cpu = report.cpu;
    return {
        {"cpu", {{"name", cpu.name}, {"threads", cpu.threads}, {"simd", cpu.simd}, {"memory_bytes", cpu.memoryBytes}}},
        {"gpus", gpus},
        {"cuda",
         {{"built_with", orNull(versionText(report.survey.builtWithCuda))},
          {"driver_version", orNull(report.survey.driverVersion)},
          {"driver_supports", orNull(versionText(report.survey.driverCuda))}}},
        {"diagnosis", orNull(diagnosis(report.survey))}};
}

Facts cpuFacts(const DevicesReport& report)
{
    Facts facts{{"Threads", std::to_string(report.cpu.threads)},
                {"Instruction set", report.cpu.simd},
                {"Memory", byteSize(static_cast<double>(report.cpu.memoryBytes))}};
    addAdvice(facts, report.cpuBatches);
    return facts;
}

Facts gpuFacts(const DevicesReport& report, std::size_t card)
{
    const GpuSurvey& survey = report.survey;
    const GpuInfo& gpu = survey.gpus.at(card);
    const char* ready =
        gpu.isInterpreted() ? "ready; it is interpreted on the CPU, and auto never chooses it" : "ready";
    Facts facts{{"State", gpu.isUsable() ? ready : cardProblem(survey, gpu)},
                {"UUID", gpu.uuid.empty() ? missing : gpu.uuid},
                {"Compute capability", gpu.computeCapability.value_or(missing)},
                {"Memory", memoryText(gpu)},
                {"Link", gpu.pcieLink.value_or(missing)},
                {"Utilisation", reading(gpu.utilizationPercent, "%")},
                {"Temperature", reading(gpu.temperatureC, " °C")},
                {"Power", reading(gpu.powerW, " W")},
                {"Driver", survey.driverVersion.value_or(missing)},
                {"CUDA", concat("the driver supports ", versionText(survey.driverCuda).value_or(missing),
                                "; built with ", versionText(survey.builtWithCuda).value_or(missing))}};
    addAdvice(facts, report.gpuBatches.at(card));
    return facts;
}

std::string gpuId(const GpuInfo& gpu)
{
    return gpu.index ? gpu.device().id() : "GPU";
}

std::string memoryText(const GpuInfo& gpu)
{
    if (!gpu.memoryTotalBytes)
        return missing;
    const auto total = static_cast<double>(*gpu.memoryTotalBytes);
    if (!gpu.memoryFreeBytes)
        return byteSize(total);
    return concat(byteSize(total - static_cast<double>(*gpu.memoryFreeBytes)), " of ", byteSize(total), " used");
}

} // namespace warpfit
