#include "core/analyses/power/settings/design/design_settings.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace warpfit::power {
namespace {

/// Reads the allocation weights and returns the number of arms. The weights are scaled by a power of ten to whole
/// numbers, so that ties between arms are exact.
int readWeights(const Settings& settings, TrialSchedule& schedule)
{
    const Numbers weights = settings.numbers("design.allocation");
    if (weights.size() > maxArms || (weights.size() < 2 && familyOf(settings) != Family::Logistic))
        refuse(
            settings.value("design.allocation"), "design.allocation",
            concat("a list of 2 to ", maxArms, " weights, the control's first. Only a binary trial may have one arm"));
    const double scale = std::pow(10, 12 - std::floor(std::log10(std::ranges::max(weights))));
    std::ranges::transform(weights, schedule.weights + (weights.size() == 1 ? 1 : 0),
                           [scale](double weight) { return std::max<std::int64_t>(std::llround(weight * scale), 1); });
    return static_cast<int>(weights.size());
}

/// Sets the periods of accrual, and returns its mean rate.
double readAccrual(const Settings& settings, TrialSchedule& schedule)
{
    const std::string key = "design.accrual.rate";
    const Node given = settings.value(key);
    if (!given.isList() && !settings.has("design.accrual.from"))
        return checkedNumber(given, key, {1e-12, 1e12});
    if (schedule.accrual == Accrual::Ramp)
        settings.fail("design.accrual.pattern", "is ramp, which takes one rate and no design.accrual.from.");
    const std::span<const Node> items = given.isList() ? std::span<const Node>(given.items) : std::span(&given, 1);
    const Numbers starts = periodStarts(settings, "design.accrual", key, items.size());
    std::vector<std::array<double, 3>> periods;
    double due = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
        const double rate = checkedNumber(items[i], key, {i + 1 < items.size() ? 0 : 1e-12, 1e12});
        if (rate > 0 && due < schedule.patients)
            periods.push_back({starts[i], due, rate});
        due += i + 1 < items.size() ? rate * (starts[i + 1] - starts[i]) : 0;
    }
    const auto [lastStart, lastDue, lastRate] = periods.back();
    const double mean = schedule.patients / (lastStart + (schedule.patients - lastDue) / lastRate);
    schedule.periodCount = static_cast<int>(periods.size());
    std::ranges::transform(periods, schedule.periods, [mean](const std::array<double, 3>& period) {
        return AccrualPeriod{static_cast<float>(period[0] * mean), static_cast<float>(period[1]),
                             static_cast<float>(mean / period[2])};
    });
    return mean;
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
    if (settings.has("design.accrual.rate")) {
        const std::string pattern = settings.text("design.accrual.pattern");
        schedule.accrual =
            pattern == "poisson" ? Accrual::Poisson : (pattern == "ramp" ? Accrual::Ramp : Accrual::Uniform);
        condition.rate = readAccrual(settings, schedule);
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
    const auto by = settings.optionalNumber("design.dropout.by");
    if (by && !proportion)
        settings.fail("design.dropout.by", "needs design.dropout.proportion, the share that is lost by then.");
    if (!hazard && !proportion)
        return;
    if (isSurvival && proportion && !by)
        settings.fail("design.dropout.by", "is missing. In a survival trial, design.dropout.proportion needs the time "
                                           "from entry by which that share is lost.");
    const double followUp = settings.optionalNumber("design.follow_up").value_or(0);
    if (followUp == 0 && !isSurvival)
        settings.fail("design.dropout", "needs a design.follow_up above 0, within which patients can be lost.");
    const double perTime = proportion ? -std::log1p(-*proportion) / by.value_or(followUp) : *hazard;
    condition.design.schedule.lossHazard =
        static_cast<float>(isSurvival ? perTime / condition.rate : perTime * followUp);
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

/// The job's looks at events, scaled to end at `last`.
Numbers scaledEvents(const Settings& settings, const std::string& key, double last)
{
    if (!key.empty() && !key.ends_with("events"))
        settings.fail(key, "does not go with search.events, which needs design.looks.events or a single look.");
    Numbers events = key.empty() ? Numbers{1} : settings.numbers(key);
    const double given = events.back();
    for (double& count : events)
        count = std::floor(count * last / given + 0.5 + 1e-9);
    if (events.front() == 0 || std::ranges::adjacent_find(events) != events.end())
        refuse(settings.value(key), key, concat("far enough apart to give each look more of the ", last, " events"));
    return events;
}

void readLooks(const Settings& settings, TrialCondition& condition, std::int64_t lastEvents)
{
    TrialSchedule& schedule = condition.design.schedule;
    const std::string key = lookKeyOf(settings);
    Numbers targets = key.empty() ? Numbers{static_cast<double>(schedule.patients)} : settings.numbers(key);
    const auto refuseLooks = [&](std::string_view wanted) { refuse(settings.value(key), key, wanted); };
    if (targets.size() > maxLooks)
        settings.fail(key, concat("has ", targets.size(), " looks, but the limit is ", maxLooks, "."));
    if (std::ranges::adjacent_find(targets, std::greater_equal()) != targets.end())
        refuseLooks("increasing");
    if (lastEvents > 0) {
        targets = scaledEvents(settings, key, static_cast<double>(lastEvents));
        schedule.lookUnit = LookUnit::Events;
    } else if (key.ends_with("patients") && targets.back() != schedule.patients) {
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

Adaptation adaptationOf(const Settings& settings)
{
    using enum Adaptation::Kind;
    Adaptation adaptation;
    for (const auto& [name, kind, option] : {std::tuple{"keep_best", KeepBest, "at_look"},
                                             {"drop", DropFutile, ""},
                                             {"allocation", ByProbability, "min_share"}}) {
        const std::string key = concat("design.adapt.", name);
        if (const std::string optionKey = concat("design.adapt.", option);
            *option != 0 && settings.has(optionKey) && !settings.has(key))
            settings.fail(optionKey, concat("needs ", key, "."));
        if (settings.has(key) && std::exchange(adaptation.kind, kind) != None)
            settings.fail(key, "is a second way to adapt. Give only one of keep_best, drop and allocation.");
    }
    adaptation.kept = static_cast<int>(settings.optionalNumber("design.adapt.keep_best").value_or(1));
    adaptation.look = static_cast<int>(settings.optionalNumber("design.adapt.at_look").value_or(1)) - 1;
    adaptation.minShare = static_cast<float>(settings.optionalNumber("design.adapt.min_share").value_or(0));
    return adaptation;
}

} // namespace

Numbers periodStarts(const Settings& settings, const std::string& group, const std::string& valuesKey,
                     std::size_t count)
{
    const std::string key = group + ".from";
    if (!settings.has(key))
        settings.fail(key, concat("is missing. It must list the time at which each value of ", valuesKey, " starts."));
    Numbers starts = settings.numbers(key);
    if (starts.front() != 0 || std::ranges::adjacent_find(starts, std::greater_equal()) != starts.end())
        refuse(settings.value(key), key, "increasing from 0");
    if (starts.size() > maxPeriods)
        settings.fail(key, concat("has ", starts.size(), " periods, but the limit is ", maxPeriods, "."));
    if (count != starts.size())
        refuse(settings.value(valuesKey), valuesKey,
               concat("a list with a value for each time in ", key, ", which has ", starts.size()));
    return starts;
}

int readSchedule(const Settings& settings, TrialCondition& condition, std::int64_t lastEvents)
{
    const bool isSurvival = settings.text("model") == "survival";
    TrialSchedule& schedule = condition.design.schedule;
    if (!settings.has("design.n_total"))
        settings.fail("design.n_total",
                      concat("is missing. It must be ", settings.schema().find("design.n_total")->expectation(), "."));
    schedule.patients = static_cast<int>(settings.integer("design.n_total"));
    schedule.isBlocked = settings.text("design.randomization") == "blocked";
    readTiming(settings, isSurvival, condition);
    readDropout(settings, isSurvival, condition);
    readLooks(settings, condition, lastEvents);
    condition.design.rules.adaptation = adaptationOf(settings);
    schedule.isFixed =
        schedule.isBlocked && !isSurvival && schedule.lossHazard == 0 && schedule.accrual != Accrual::Poisson;
    return readWeights(settings, schedule);
}

} // namespace warpfit::power
