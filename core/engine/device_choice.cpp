#include "core/engine/device_choice.h"

#include "core/base/errors.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

/// About what it takes to load the driver, start a context and pin the first buffers.
constexpr double gpuStartSeconds = 0.4;

std::vector<int> dealt(const std::vector<int>& cards, const Seat& seat)
{
    std::vector<int> own;
    for (std::size_t i = seat.localRank % cards.size(); i < cards.size(); i += seat.localRanks)
        own.push_back(cards[i]);
    return own;
}

/// As many as save more time than they take to start. They are of one model, so that the results repeat exactly.
std::vector<int> cardsWorthStarting(const StagePlan& plan, const GpuSurvey& survey, const Seat& seat)
{
    const auto first = std::ranges::find_if(survey.gpus, &GpuInfo::isUsable);
    std::vector<int> cards;
    for (const GpuInfo& gpu : survey.gpus) {
        if (gpu.isUsable() && gpu.name == first->name)
            cards.push_back(gpu.device().index);
    }
    cards = dealt(cards, seat);
    const double seconds = static_cast<double>(plan.items) * plan.gpuSecondsPerItem / seat.ranks;
    const double wanted = std::min(std::sqrt(seconds / gpuStartSeconds), static_cast<double>(plan.blocks));
    cards.resize(static_cast<std::size_t>(std::clamp(std::round(wanted), 1.0, static_cast<double>(cards.size()))));
    return cards;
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

DeviceChoice demandedGpu(const StagePlan& plan, const Performance& performance, const GpuSurvey& survey,
                         const Seat& seat)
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
    return {indices.empty() ? cardsWorthStarting(plan, survey, seat) : dealt(indices, seat),
            indices.size() > 1 ? "These GPUs were asked for." : "This GPU was asked for."};
}

} // namespace

DeviceChoice chooseDevice(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus, const Seat& seat)
{
    if (performance.device.kind == DeviceRequest::Kind::Cpu)
        return {.reason = "The CPU was asked for."};
    if (performance.device.kind == DeviceRequest::Kind::Gpu)
        return demandedGpu(plan, performance, gpus.survey(), seat);

    const double items = static_cast<double>(plan.items) / seat.ranks;
    const auto threads = static_cast<double>(std::clamp<std::int64_t>(plan.blocks, 1, performance.threads));
    // Even asking the driver takes a while, so a short job does not.
    if (items * plan.cpuSecondsPerItem / threads <= gpuStartSeconds + items * plan.gpuSecondsPerItem)
        return {.reason = "The CPU is expected to finish this job sooner than a GPU could start and do it."};
    const GpuSurvey survey = gpus.survey();
    if (std::ranges::any_of(survey.gpus, &GpuInfo::isUsable))
        return {cardsWorthStarting(plan, survey, seat), "The GPU is expected to finish first, its start-up included."};
    return {.reason = concat("No GPU can be used. ", diagnosis(survey).value_or(""))};
}

} // namespace warpfit
