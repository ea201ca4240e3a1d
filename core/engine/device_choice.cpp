#include "core/engine/device_choice.h"

#include "core/base/errors.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit {
namespace {

/// About what it takes to load the driver, start a context and pin the first buffers.
constexpr double gpuStartSeconds = 0.4;

const GpuInfo* firstUsable(const GpuSurvey& survey)
{
    const auto found = std::ranges::find_if(survey.gpus, &GpuInfo::isUsable);
    return found == survey.gpus.end() ? nullptr : &*found;
}

/// Why the request cannot be met, if it cannot.
std::optional<std::string> obstacle(const DeviceRequest& request, const GpuSurvey& survey)
{
    if (auto none = diagnosis(survey))
        return none;
    for (const int index : request.gpuIndices) {
        const auto gpu = std::ranges::find(survey.gpus, index, &GpuInfo::index);
        if (gpu == survey.gpus.end())
            return concat("There is no gpu:", index, ". `warpfit-cli devices` lists the cards.");
        if (!gpu->isUsable())
            return cardProblem(survey, *gpu);
    }
    return std::nullopt;
}

DeviceChoice demandedGpu(const Performance& performance, const GpuSurvey& survey)
{
    const std::vector<int>& indices = performance.device.gpuIndices;
    if (const auto why = obstacle(performance.device, survey)) {
        const std::string problem = concat("A GPU was asked for, but cannot be used. ", *why);
        if (!performance.allowFallback) {
            throw DeviceError(concat(problem, " To run on the CPU instead, choose the device auto, or set "
                                              "performance.device.allow_fallback."));
        }
        return {.reason = problem, .warnings = {concat(problem, " The run falls back to the CPU.")}};
    }
    DeviceChoice choice{.gpuIndex = indices.empty() ? firstUsable(survey)->index : indices.front(),
                        .reason = "This GPU was asked for."};
    if (indices.size() > 1)
        choice.warnings.push_back(concat("A job runs on one GPU, so only gpu:", indices.front(), " is used."));
    return choice;
}

} // namespace

DeviceChoice chooseDevice(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus)
{
    if (performance.device.kind == DeviceRequest::Kind::Cpu)
        return {.reason = "The CPU was asked for."};
    if (performance.device.kind == DeviceRequest::Kind::Gpu)
        return demandedGpu(performance, gpus.survey());

    const auto items = static_cast<double>(plan.items);
    const auto threads = static_cast<double>(std::clamp<std::int64_t>(plan.blocks, 1, performance.threads));
    // Even asking the driver takes a while, so a short job does not.
    if (items * plan.cpuSecondsPerItem / threads <= gpuStartSeconds + items * plan.gpuSecondsPerItem)
        return {.reason = "The CPU is expected to finish this job sooner than a GPU could start and do it."};
    const GpuSurvey survey = gpus.survey();
    if (const GpuInfo* gpu = firstUsable(survey))
        return {.gpuIndex = gpu->index, .reason = "The GPU is expected to finish first, its start-up included."};
    return {.reason = concat("No GPU can be used. ", diagnosis(survey).value_or(""))};
}

} // namespace warpfit
