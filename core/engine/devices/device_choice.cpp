#include "core/engine/devices/device_choice.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/engine/devices/time_estimates.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

/// The time that a device is expected to take for this rank's share of a stage.
struct Forecast {
    double startSeconds = 0;
    double seconds = 0;
    bool isMeasured = false;
};

class DeviceChooser {
public:
    DeviceChooser(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus, const RankInfo& rankInfo)
        : m_plan(plan), m_performance(performance), m_gpus(gpus), m_rankInfo(rankInfo)
    {
    }

    [[nodiscard]] DeviceChoice demandedGpu() const
    {
        const GpuSurvey survey = m_gpus.survey();
        if (const auto why = obstacle(survey)) {
            const std::string problem = concat("A GPU was asked for, but cannot be used. ", *why);
            if (!m_performance.allowFallback) {
                throw DeviceError(concat(problem, " To run on the CPU instead, choose the device auto, or set "
                                                  "performance.device.allow_fallback."));
            }
            return {.reason = problem, .warnings = {concat(problem, " The run falls back to the CPU.")}};
        }
        std::vector<GpuInfo> named;
        named.reserve(m_performance.device.gpuIndices.size());
        for (const int index : m_performance.device.gpuIndices)
            named.push_back(*std::ranges::find(survey.gpus, index, &GpuInfo::index));
        return {named.empty() ? cardsWorthStarting(survey) : dealt(named),
                named.size() > 1 ? "These GPUs were asked for." : "This GPU was asked for."};
    }

    [[nodiscard]] DeviceChoice quickest() const
    {
        const Forecast cpu = onCpu();
        if (cpu.seconds <= usualGpuStartSeconds && m_gpus.isSlowToSurvey())
            return {.reason = "The CPU is expected to finish this job sooner than a GPU could start."};
        const GpuSurvey survey = m_gpus.survey();
        if (const auto problem = diagnosis(survey))
            return {.reason = concat("No GPU can be used. ", *problem)};
        std::vector<GpuInfo> cards = cardsWorthStarting(survey);
        if (cards.front().isInterpreted())
            return {.reason = "The only GPUs are interpreted ones, which are used only when they are asked for."};

        const Forecast gpu = onCard(cards.front());
        const auto count = static_cast<double>(cards.size());
        const double gpuSeconds = gpu.startSeconds * count + gpu.seconds / count;
        const std::string gpuTime = concat(duration(gpuSeconds), " on ", cards.front().device().id(),
                                           count > 1 ? " and the others" : "", ", start-up included");
        const std::string cpuTime = concat(duration(cpu.seconds), " on the CPU");
        const char* basis = gpu.isMeasured ? "By measured rates" : "By an estimate from the card's properties";
        if (cpu.seconds <= gpuSeconds)
            return {.reason =
                        concat(basis, ", the CPU is expected to finish sooner: ", cpuTime, ", against ", gpuTime, ".")};
        return {std::move(cards),
                concat(basis, ", the GPU is expected to finish sooner: ", gpuTime, ", against ", cpuTime, ".")};
    }

private:
    [[nodiscard]] Forecast onCpu() const
    {
        return {.seconds = corrected(estimatedCpuSeconds(m_plan, m_performance.threads, m_rankInfo.ranks),
                                     m_gpus.history().timing(cpuIdentity(), m_plan.work))};
    }

    [[nodiscard]] Forecast onCard(const GpuInfo& card) const
    {
        const std::optional<Timing> start = m_gpus.history().timing(card.identity, gpuStartWork);
        const std::optional<Timing> earlier = m_gpus.history().timing(card.identity, m_plan.work);
        return {corrected(usualGpuStartSeconds, start) + (card.needsCompiling && !earlier ? compilingSeconds : 0),
                corrected(estimatedGpuSeconds(m_plan, card.speed, m_performance.threads, m_rankInfo.ranks), earlier),
                earlier.has_value()};
    }

    [[nodiscard]] std::vector<GpuInfo> dealt(const std::vector<GpuInfo>& cards) const
    {
        std::vector<GpuInfo> own;
        for (std::size_t i = m_rankInfo.cardRank % cards.size(); i < cards.size(); i += m_rankInfo.cardRanks)
            own.push_back(cards[i]);
        return own;
    }

    /// The cards that save more time than they take to start. They are all of one model, so that the results repeat
    /// exactly.
    [[nodiscard]] std::vector<GpuInfo> cardsWorthStarting(const GpuSurvey& survey) const
    {
        const auto first = std::ranges::find_if(survey.gpus, &GpuInfo::isUsable);
        std::vector<GpuInfo> cards = survey.gpus;
        std::erase_if(cards, [&first](const GpuInfo& gpu) { return !gpu.isUsable() || gpu.name != first->name; });
        cards = dealt(cards);
        const Forecast alone = onCard(cards.front());
        const double wanted =
            std::min(std::sqrt(alone.seconds / alone.startSeconds), static_cast<double>(m_plan.blocks));
        cards.resize(static_cast<std::size_t>(std::clamp(std::round(wanted), 1.0, static_cast<double>(cards.size()))));
        return cards;
    }

    /// Why the request cannot be met, if it cannot.
    [[nodiscard]] std::optional<std::string> obstacle(const GpuSurvey& survey) const
    {
        if (auto none = diagnosis(survey))
            return none;
        for (const int index : m_performance.device.gpuIndices) {
            const auto gpu = std::ranges::find(survey.gpus, index, &GpuInfo::index);
            if (gpu == survey.gpus.end())
                return concat("There is no gpu:", index, ". `warpfit-cli devices` lists the cards.");
            if (!gpu->isUsable())
                return cardProblem(survey, *gpu);
        }
        return std::nullopt;
    }

    const StagePlan& m_plan;
    const Performance& m_performance;
    GpuRuntime& m_gpus;
    const RankInfo& m_rankInfo;
};

} // namespace

DeviceChoice chooseDevice(const StagePlan& plan, const Performance& performance, GpuRuntime& gpus,
                          const RankInfo& rankInfo)
{
    if (performance.device.kind == DeviceRequest::Kind::Cpu)
        return {.reason = "The CPU was asked for."};
    const DeviceChooser chooser(plan, performance, gpus, rankInfo);
    return performance.device.kind == DeviceRequest::Kind::Gpu ? chooser.demandedGpu() : chooser.quickest();
}

} // namespace warpfit
