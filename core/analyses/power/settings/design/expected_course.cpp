#include "core/analyses/power/settings/design/expected_course.h"

#include "core/analyses/power/kernel/survival_curve.h"

#include <algorithm>
#include <span>

// The chance of an event by each time is a sum over steps that grow as the square of their number, since a hazard may
// be steep at first. Patients are taken at evenly spaced places in the order of entry.

namespace warpfit::power {
namespace {

constexpr int steps = 200;

/// The chance that a patient has had an event that was seen, after (i/steps)² of `longest`.
Numbers incidence(const TrialCondition& condition, double longest, bool isTreated)
{
    const TrialSchedule& schedule = condition.design.schedule;
    const SurvivalShape& shape = condition.design.truth.survival;
    const SurvivalCurve<float> curve(shape, static_cast<float>(condition.typicalIntercept));
    const double ratio = shape.hazardFactor * (isTreated ? std::exp(condition.typicalEffect) : 1);
    Numbers chances{0};
    chances.reserve(steps + 1);
    double surviving = 1;
    for (int i = 1; i <= steps; ++i) {
        const auto time = static_cast<float>(longest * square(1.0 * i / steps) * schedule.gap);
        const double later = std::exp(-ratio * curve.hazardBy(time, isTreated));
        chances.push_back(chances.back() +
                          (surviving - later) * std::exp(-schedule.lossHazard * longest * square((i - 0.5) / steps)));
        surviving = later;
    }
    return chances;
}

double eventsBy(const TrialCondition& condition, double time, bool isTreated)
{
    const TrialSchedule& schedule = condition.design.schedule;
    const double enrolled = expectedEnrolled(schedule, time);
    if (time <= 0 || enrolled == 0)
        return 0;
    const Numbers chances = incidence(condition, time, isTreated);
    const double lead = schedule.accrual == Accrual::Poisson ? 0 : 0.5; // the first patient enters at once
    double sum = 0;
    for (int i = 0; i < steps; ++i) {
        const double entry = schedule.timeOf(std::max(enrolled * (i + 0.5) / steps - lead, 0.0));
        const double place = steps * std::sqrt(std::max(1 - entry / time, 0.0));
        const int below = std::min(static_cast<int>(place), steps - 1);
        sum += std::lerp(chances[below], chances[below + 1], place - below);
    }
    return sum * enrolled / steps;
}

} // namespace

double expectedEnrolled(const TrialSchedule& schedule, double time)
{
    const double due = schedule.dueBy(time);
    if (time < schedule.periods[0].time)
        return 0;
    return std::min<double>(schedule.accrual == Accrual::Poisson ? due : std::floor(due) + 1, schedule.patients);
}

double expectedOutcomes(const TrialCondition& condition, double time)
{
    const TrialSchedule& schedule = condition.design.schedule;
    if (!condition.design.model.isSurvival())
        return expectedEnrolled(schedule, time * (1 + 0x1p-24) - schedule.followUp) *
               std::exp(-double{schedule.lossHazard});
    return std::lerp(eventsBy(condition, time, true), eventsBy(condition, time, false), condition.share(0));
}

Numbers informationFractions(const TrialCondition& condition)
{
    const TrialSchedule& schedule = condition.design.schedule;
    const bool isSurvival = condition.design.model.isSurvival();
    const bool isCounted = schedule.lookUnit == (isSurvival ? LookUnit::Events : LookUnit::Patients);
    const auto arrivalOf = [&schedule](double patient) {
        return schedule.timeOf(schedule.accrual == Accrual::Poisson ? patient : patient - 1) + schedule.followUp;
    };
    Numbers fractions(condition.looks.size(), 1);
    if (fractions.size() == 1)
        return fractions;
    std::ranges::transform(condition.looks, fractions.begin(), [&](const Look& look) -> double {
        if (isCounted)
            return look.target;
        const double time = std::min<double>(schedule.lookUnit == LookUnit::Time ? look.target : arrivalOf(look.target),
                                             arrivalOf(schedule.patients));
        return isSurvival ? eventsBy(condition, time, false) : expectedOutcomes(condition, time);
    });
    for (double& fraction : std::span(fractions).first(fractions.size() - 1))
        fraction = fraction > 0 ? fraction / fractions.back() : 0;
    fractions.back() = 1;
    return fractions;
}

} // namespace warpfit::power
