#include "core/analyses/power/settings/design/design_settings.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit::power {
namespace {

/// Reads the allocation weights and returns the number of arms. The weights are scaled by a power of ten to whole
/// numbers, so that ties between arms are exact.
int readWeights(const Settings& settings, TrialSchedule& schedule)
{
    const Numbers weights = settings.numbers("design.allocation");
    if (weights.size() < 2 || weights.size() > maxArms)
        refuse(settings.value("design.allocation"), "design.allocation",
               concat("a list of 2 to ", maxArms, " weights, the control's first"));
    const double scale = std::pow(10, 12 - std::floor(std::log10(std::ranges::max(weights))));
    std::ranges::transform(weights, schedule.weights,
                           [scale](double weight) { return std::max<std::int64_t>(std::llround(weight * scale), 1); });
    return static_cast<int>(weights.size());
}

void readTiming(const Settings& settings, bool isSurvival, TrialCondition& condition)
{
    TrialSchedule& schedule = condition.design.schedule;
    if (!settings.has("design.accrual.rate") && (isSurvival || settings.has("design.accrual")))
        settings.fail("design.accrual.rate", concat("is missing. ", isSurvival ? "A survival trial" : "Accrual",
                                                    " needs the patients who enter in each unit of time."));
    if (isSurvival && !settings.has("design.follow_up"))
        settings.fail("design.follow_up",
                      "is missing. A survival trial needs the time from the last entry to its end.");
    condition.rate = settings.optionalNumber("design.accrual.rate").value_or(0);
    if (condition.rate > 0) {
        const std::string pattern = settings.text("design.accrual.pattern");
        schedule.accrual =
            pattern == "poisson" ? Accrual::Poisson : (pattern == "ramp" ? Accrual::Ramp : Accrual::Uniform);
        schedule.gap = static_cast<float>(1 / condition.rate);
        schedule.followUp =
            static_cast<float>(settings.optionalNumber("design.follow_up").value_or(0) * condition.rate);
    }
}

void readDropout(const Settings& settings, bool isSurvival, TrialCondition& condition)
{
    const auto hazard = settings.optionalNumber("design.dropout.hazard");
    const auto proportion = settings.optionalNumber("design.dropout.proportion");
    if (hazard && proportion)
        settings.fail("design.dropout.hazard",
                      "and design.dropout.proportion are two forms of one thing. Give only one.");
    if (!hazard && !proportion)
        return;
    const double followUp = settings.optionalNumber("design.follow_up").value_or(0);
    if (followUp == 0 && (proportion || !isSurvival))
        settings.fail("design.dropout", "needs a design.follow_up above 0, within which patients can be lost.");
    const double perFollowUp = proportion ? -std::log1p(-*proportion) : *hazard * followUp;
    condition.design.schedule.lossHazard =
        static_cast<float>(isSurvival ? hazard.value_or(perFollowUp / followUp) / condition.rate : perFollowUp);
}

/// The key that gives the job's looks; empty if it has only the final look.
std::string lookKeyOf(const Settings& settings)
{
    std::string found;
    for (const char* form : {"patients", "fractions", "events", "times"}) {
        if (const std::string key = concat("design.looks.", form); settings.has(key)) {
            if (!found.empty())
                settings.fail(key, concat("and ", found, " are two ways to place the looks. Give only one."));
            found = key;
        }
    }
    return found;
}

void readLooks(const Settings& settings, TrialCondition& condition)
{
    TrialSchedule& schedule = condition.design.schedule;
    const std::string key = lookKeyOf(settings);
    Numbers targets = key.empty() ? Numbers{static_cast<double>(schedule.patients)} : settings.numbers(key);
    const auto refuseLooks = [&](std::string_view wanted) { refuse(settings.value(key), key, wanted); };
    if (targets.size() > maxLooks)
        settings.fail(key, concat("has ", targets.size(), " looks, but the limit is ", maxLooks, "."));
    if (std::ranges::adjacent_find(targets, std::greater_equal()) != targets.end())
        refuseLooks("increasing");
    if (key.ends_with("patients") && targets.back() != schedule.patients) {
        refuseLooks(concat("a list that ends with design.n_total, which is ", schedule.patients,
                           ". design.looks.fractions suits every size"));
    } else if (key.ends_with("fractions")) {
        if (targets.back() != 1)
            refuseLooks("a list that ends with 1, for the final analysis");
        for (double& target : targets)
            target = std::floor(target * schedule.patients + 0.5 + 1e-9);
        if (targets.front() == 0 || std::ranges::adjacent_find(targets) != targets.end())
            refuseLooks(concat("far enough apart to give each look more of the ", schedule.patients, " patients"));
    } else if (key.ends_with("times")) {
        if (condition.rate == 0)
            settings.fail(key, "needs design.accrual, which says when patients enter.");
        for (double& target : targets)
            target *= condition.rate;
        schedule.lookUnit = LookUnit::Time;
    } else if (key.ends_with("events")) {
        schedule.lookUnit = LookUnit::Events;
    }
    schedule.looks = static_cast<int>(targets.size());
    for (const double target : targets)
        condition.looks.push_back({.target = static_cast<float>(target)});
    if (std::ranges::adjacent_find(condition.looks, {}, &Look::target) != condition.looks.end())
        refuseLooks("times that differ in their first seven digits");
}

} // namespace

int readSchedule(const Settings& settings, TrialCondition& condition)
{
    const bool isSurvival = familyOf(settings) == Family::Exponential;
    TrialSchedule& schedule = condition.design.schedule;
    schedule.patients = static_cast<int>(settings.integer("design.n_total"));
    schedule.isBlocked = settings.text("design.randomization") == "blocked";
    readTiming(settings, isSurvival, condition);
    readDropout(settings, isSurvival, condition);
    readLooks(settings, condition);
    schedule.isFixed =
        schedule.isBlocked && !isSurvival && schedule.lossHazard == 0 && schedule.accrual != Accrual::Poisson;
    return readWeights(settings, schedule);
}

} // namespace warpfit::power
