#include "core/analyses/power/tasks/trial_samples.h"

#include "core/base/text.h"
#include "core/engine/progress.h"

#include <algorithm>
#include <map>

namespace warpfit::power {
namespace {

constexpr int sampleTrials = 32;
/// The benchmark's tolerance.
constexpr double probabilityTolerance = 0.003;

/// Both devices draw the same patients, so a trial's record differs only by rounding.
void addRecord(SampleItem& item, std::span<const float> record, const TrialTask& task, double tolerance)
{
    for (int field = 0; field < task.record.summary(0); ++field) {
        const double value = record[field];
        const bool isProbability = field >= FirstProbability && field < task.record.armSize(0);
        item.values.push_back(value);
        item.tolerances.push_back(isProbability ? tolerance : 1e-3 * (std::abs(value) + 1));
        item.isTelling = item.isTelling || (isProbability && value > 1e-3 && value < 1 - 1e-3);
    }
}

/// Rounding soon makes two devices' chains diverge, so only the first draws are compared, relative to the spread of the
/// draws.
void addDraws(SampleItem& item, std::span<const float> draws)
{
    const auto [low, high] = std::ranges::minmax(draws);
    item.values.insert(item.values.end(), draws.begin(), draws.end());
    item.tolerances.resize(item.values.size(), 0.05 * (high - low) + 1e-5 * (std::abs(high) + 1));
    item.isTelling = true;
}

SampleItem trialItem(int trial, std::span<const float> values, const TrialTask& task, bool isMixed)
{
    SampleItem item{.key = trial};
    for (int look = 0; look < task.design.schedule.looks; ++look) {
        const std::span<const float> own = values.subspan(look * task.valuesPerLook(), task.valuesPerLook());
        if (task.method == Method::Example) {
            for (const float value : own) {
                item.values.push_back(value);
                item.tolerances.push_back(probabilityTolerance * (std::abs(value) + 1));
            }
            item.isTelling = true;
        } else if (task.method != Method::Sampled) {
            // The tolerance is doubled for 16-bit weights, which can move a probability by as much again.
            addRecord(item, own, task, probabilityTolerance * (isMixed ? 2 : 1));
        } else if (own[State] == lookAnalysed && item.values.empty()) {
            addDraws(item, own.subspan(task.record.length()));
        }
    }
    return item;
}

std::vector<SampleItem> computeSample(const TrialCondition& condition, RunOptions options, std::int64_t round,
                                      TrialKernels& kernels, Slot& slot, const std::stop_token& stop)
{
    options.keepsRecords = options.minExamplePatients == 0;
    options.keepsDraws = true;
    options.sampler = {.chains = 1, .warmup = 0, .draws = 4, .maxDepth = 4};
    TrialTask& task = *std::construct_at(reinterpret_cast<TrialTask*>(slot.lendInput(sizeof(TrialTask)).data()),
                                         taskFor(condition, options));
    task.firstTrial = round * sampleTrials;
    task.count = condition.given && task.method != Method::Sampled ? 1 : sampleTrials;
    TrialBatch batch{.tasks = {&task, 1}, .network = options.network.get(), .mixedPrecision = options.mixedPrecision};
    batch.place(task, condition.looks,
                condition.given ? std::span(condition.given->scratch) : std::span<const float>());
    const TrialOutput output = kernels.run(batch, stop);
    throwIfStopped(stop);

    std::vector<SampleItem> items;
    const std::size_t length = output.values.size() / task.count;
    items.reserve(task.count);
    for (int trial = 0; trial < task.count; ++trial)
        items.push_back(trialItem(trial, output.values.subspan(trial * length, length), task, options.mixedPrecision));
    return items;
}

} // namespace

std::vector<KernelSample> trialSamples(const std::vector<TrialCondition>& conditions, const RunOptions& options,
                                       const TrialFactories& kernels, const std::stop_token& stop)
{
    constexpr std::size_t maxConditions = 64;
    constexpr std::array familyNames{"continuous", "binary", "survival", "Cox survival"};
    std::map<std::tuple<Method, Family, bool>, std::vector<const TrialCondition*>> users;
    for (const TrialCondition& condition : conditions) {
        auto& alike = users[{taskFor(condition, options).method, condition.design.model.family,
                             condition.design.rules.isAdaptive()}];
        if (alike.size() < maxConditions)
            alike.push_back(&condition);
    }
    std::vector<KernelSample> samples;
    for (const auto& [kind, alike] : users) {
        const auto compute = [own = alike, &options, &kernels, &stop](Slot& slot, std::int64_t part) {
            return computeSample(*own[part % own.size()], options, part / std::ssize(own), *kernels.make(slot), slot,
                                 stop);
        };
        const auto [method, family, isAdaptive] = kind;
        const bool isSampled = method == Method::Sampled;
        const bool isGiven = alike.front()->given.has_value();
        samples.push_back(
            {.kernel = concat(isAdaptive ? "adaptive " : "", familyNames.at(static_cast<int>(family)), " ",
                              nameOf(method), method == Method::Neural && options.mixedPrecision ? " in 16 bits" : ""),
             .parts = std::max<std::int64_t>(std::ssize(alike), isGiven ? 1 : 4),
             .timedItems = isSampled || isGiven || users.size() > 1 ? 0 : sampleTrials,
             .strayShare = isSampled ? 0.4 : 0.125,
             .compute = compute});
    }
    return samples;
}

} // namespace warpfit::power
