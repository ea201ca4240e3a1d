#include "core/analyses/power/kernel/prediction/count_prediction.h"

#include <algorithm>
#include <map>
#include <vector>

namespace warpfit::power {
namespace {

/// All the numbers that decide a last look from counts.
std::vector<float> identityOf(const Design& design, const Look& last)
{
    const Rules& rules = design.rules;
    std::vector<float> numbers{design.model.hasControl ? 1.0F : 0.0F, rules.isHigherBetter[0] ? 1.0F : 0.0F};
    numbers.reserve(6 * maxComponents + 3 * maxCriteria + 4);
    for (const ArmPrior* prior : {&design.model.control, &design.model.treated}) {
        numbers.push_back(static_cast<float>(prior->count));
        for (int i = 0; i < prior->count; ++i)
            numbers.insert(numbers.end(),
                           {prior->components[i].weight, prior->components[i].a, prior->components[i].b});
    }
    for (int i = 0; i < rules.efficacyCount; ++i) {
        const Margin margin = rules.margins[rules.marginOf[i]];
        numbers.insert(numbers.end(), {margin.value, margin.isDifference ? 1.0F : 0.0F, last.tailThresholds[i]});
    }
    return numbers;
}

/// The steps that have been found for one design, by the arms' final sizes. Those that have not are negative.
struct KnownSteps {
    static constexpr std::size_t maxCount = 1 << 22;

    std::vector<float> identity;
    std::map<std::pair<int, int>, std::vector<int>> bySizes;
    std::size_t count = 0;
};

class RememberedCounts {
public:
    RememberedCounts(const FinalCounts& decider, KnownSteps& known) : m_decider(decider), m_known(known) {}

    void resize(int controls, int treated)
    {
        m_decider.resize(controls, treated);
        if (m_known.count > KnownSteps::maxCount)
            m_known = {std::move(m_known.identity)};
        const auto [entry, isNew] = m_known.bySizes.try_emplace({controls, treated}, controls + 1, -1);
        m_known.count += isNew ? entry->second.size() : 0;
        m_steps = entry->second.data();
    }

    [[nodiscard]] int leastWinning(int controls, int guess) const
    {
        if (m_steps[controls] < 0)
            m_steps[controls] = m_decider.leastWinning(controls, guess);
        return m_steps[controls];
    }

private:
    FinalCounts m_decider;
    KnownSteps& m_known;
    int* m_steps = nullptr;
};

} // namespace

float predictCountsOnHost(const Design& design, const Look& last, const ArmCounts& counts)
{
    thread_local KnownSteps known;
    if (std::vector<float> identity = identityOf(design, last); identity != known.identity)
        known = {std::move(identity)};
    float tables[2 * maxComponents * LevelTable<float>::scratchLength];
    RememberedCounts staircase({design, last, {tables}}, known);
    return CountPrediction(design, counts, staircase).probability();
}

} // namespace warpfit::power
