#include "core/analyses/power/tasks/stress.h"

#include "core/analyses/power/tasks/type_one_error.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

#include <numeric>

namespace warpfit::power {
namespace {

struct Variation {
    const char* name;
    double value;
    TrialCondition condition;
};

/// The control's level is held at its median, and then moved.
TrialCondition shifted(TrialCondition condition, double shift)
{
    Truth& truth = condition.design.truth;
    truth.intercept = {.a = static_cast<float>(condition.typicalIntercept)};
    truth.shift = static_cast<float>(shift);
    condition.typicalIntercept += shift;
    return condition;
}

void varyNormal(const TrialCondition& condition, std::vector<Variation>& all)
{
    for (const double factor : {0.75, 1.5}) {
        all.push_back({"sigma", factor * condition.unit, condition});
        all.back().condition.design.truth.sigma = {.a = static_cast<float>(factor)};
    }
    for (const double shift : {-0.5, -0.25, 0.25, 0.5}) {
        if (condition.hasControlPrior)
            all.push_back(
                {"intercept", (condition.typicalIntercept + shift) * condition.unit, shifted(condition, shift)});
    }
}

void varyBinary(const TrialCondition& condition, std::vector<Variation>& all)
{
    for (const double odds : {0.25, 0.5, 2.0, 4.0}) {
        if (condition.design.model.hasControl && (condition.hasControlPrior || odds == 0.5 || odds == 2))
            all.push_back({"control_rate", 1 / (1 + std::exp(-condition.typicalIntercept) / odds),
                           shifted(condition, std::log(odds))});
    }
}

void varySurvival(const TrialCondition& condition, std::vector<Variation>& all)
{
    const SurvivalShape& shape = condition.design.truth.survival;
    for (const double factor : {0.7, 1.4}) {
        all.push_back({"hazard", factor, shifted(condition, 0)});
        all.back().condition.design.truth.survival.hazardFactor = static_cast<float>(factor);
    }
    for (const double factor : {0.7, 1.4}) {
        if (!shape.hasHazards) {
            all.push_back({"shape", std::round(1e6 * factor * shape.weibull) / 1e6, condition});
            all.back().condition.design.truth.survival.weibull *= static_cast<float>(factor);
        }
    }
}

std::vector<std::size_t> chosenConditions(const std::vector<Tally>& tallies)
{
    std::vector<std::size_t> chosen(tallies.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    std::ranges::stable_sort(chosen, {}, [&tallies](std::size_t i) { return std::abs(tallies[i].power() - 0.8); });
    chosen.resize(std::min<std::size_t>(chosen.size(), 3));
    std::ranges::sort(chosen);
    return chosen;
}

} // namespace

std::int64_t stressTrials(std::int64_t trials)
{
    return divideUp(std::min(trials, maxNullTrials), 5);
}

Table stressTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                  const RunOptions& options, TrialRunner& runner)
{
    std::vector<Variation> variations;
    Integers numbers;
    for (const std::size_t index : chosenConditions(tallies)) {
        const Family family = conditions[index].design.model.family;
        (family == Family::Linear ? varyNormal : (family == Family::Logistic ? varyBinary : varySurvival))(
            conditions[index], variations);
        numbers.resize(variations.size(), static_cast<std::int64_t>(index + 1));
    }
    std::vector<TrialCondition> varied(variations.size());
    std::vector<std::string_view> names(variations.size());
    std::vector<std::string> keys(variations.size());
    Numbers values(variations.size());
    for (std::size_t i = 0; i < variations.size(); ++i) {
        varied[i] = std::move(variations[i].condition);
        names[i] = variations[i].name;
        keys[i] = concat(i);
        values[i] = variations[i].value;
    }
    const RunOptions fewer{.trials = stressTrials(options.trials), .seed = options.seed};
    Numbers powers(varied.size());
    Numbers errors(varied.size());
    std::ranges::transform(runner.run(varied, fewer, "Varying the assumptions"), powers.begin(), &Tally::power);
    std::ranges::transform(
        typeOneErrors(varied, keys, {}, fewer, runner), errors.begin(),
        [](const TypeOneError& error) { return error.tally.trials > 0 ? error.tally.nonbinding() : notANumber; });
    return {{{"condition", "", numbers},
             {"varied", "", Labels::of(names)},
             {"value", "", values},
             {"type_one_error", "", errors},
             {"power", "", powers}}};
}

} // namespace warpfit::power
