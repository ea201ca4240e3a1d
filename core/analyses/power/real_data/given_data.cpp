#include "core/analyses/power/real_data/given_data.h"

#include <numeric>

// Tied events follow Efron (1977): at the j-th of d, counted from 0, each of the d patients is at risk by 1 − j/d.
//
// For a prediction, the patients whose outcome is missing keep their arm. The rest of the plan's patients are allocated
// as the plan says. In a survival trial they all enter now, and those who are censored are still followed.

#include <utility>

namespace warpfit::power {
namespace {

void addSums(const DataSet& set, const DataSums& sums, const Model& model, const Scales& scales, GivenData& given)
{
    const auto scaledCovariate = [&](double x) { return (x - sums.meanCovariate) / scales.covariateUnit; };
    for (int index = 0; index < model.arms; ++index) {
        const DataSums::Arm& arm = sums.arms[index];
        double eventCovariates = 0;
        for (const Patient& patient : set.patients) {
            if (patient.arm == index && model.keepsCovariates()) {
                given.scratch.push_back(static_cast<float>(scaledCovariate(patient.covariate)));
                eventCovariates += patient.hasEvent ? given.scratch.back() : 0;
            }
        }
        given.statistics.arms[index] = {
            .patients = static_cast<float>(arm.patients),
            .events = static_cast<float>(arm.events),
            .exposure = static_cast<float>(model.isSurvival() ? arm.patients * arm.meanOutcome : 0),
            .meanOutcome = static_cast<float>((arm.meanOutcome - scales.centre) / scales.unit),
            .meanCovariate = static_cast<float>(scaledCovariate(arm.meanCovariate)),
            .eventCovariates = static_cast<float>(eventCovariates),
            .rows = model.keepsCovariates() ? static_cast<int>(arm.patients) : 0};
    }
    if (model.family == Family::Linear) {
        given.statistics.spread = static_cast<float>(sums.spread / square(scales.covariateUnit));
        given.statistics.slope = static_cast<float>(sums.slope * scales.covariateUnit / scales.unit);
        given.statistics.residualSquares = static_cast<float>(sums.residualSquares / square(scales.unit));
    }
}

void addRiskSets(const DataSet& set, double unitOfTime, GivenData& given)
{
    const std::vector<std::size_t> order = longestFirst(set);
    Numbers atRisk(set.arms.size());
    for (auto next = order.begin(); next != order.end();) {
        const double time = set.patients[*next].outcome;
        Numbers events(atRisk.size());
        for (; next != order.end() && set.patients[*next].outcome == time; ++next) {
            ++atRisk[set.patients[*next].arm];
            events[set.patients[*next].arm] += set.patients[*next].hasEvent ? 1 : 0;
        }
        const double tied = std::reduce(events.begin(), events.end());
        for (int j = 0; j < tied; ++j, ++given.statistics.riskSets.rows) {
            given.scratch.insert(given.scratch.end(), {1, static_cast<float>(time / unitOfTime)});
            for (std::size_t arm = 0; arm < atRisk.size(); ++arm)
                given.scratch.push_back(static_cast<float>(atRisk[arm] - events[arm] * j / tied));
        }
    }
}

Outlook<float> outlookOf(const DataSet& set, const DataSums& sums, const TrialSchedule& schedule, bool isSurvival)
{
    const float kept = isSurvival ? 1 : std::exp(-schedule.lossHazard);
    Outlook<float> outlook{{0, 0}, {kept, kept}, 0, kept};
    std::int64_t left = schedule.patients - std::ssize(set.patients) - set.unusable;
    for (int arm = 0; arm < 2; ++arm) {
        const auto awaited = set.awaited.find(set.arms[arm]);
        outlook.coming[arm] =
            awaited == set.awaited.end()
                ? 0
                : static_cast<float>(std::min<std::int64_t>(awaited->second, std::max<std::int64_t>(left, 0)));
        left -= std::llround(outlook.coming[arm]);
    }
    if (!schedule.isBlocked && !isSurvival)
        outlook.unassigned = static_cast<float>(std::exchange(left, 0));
    for (; left > 0; --left) {
        const auto placesOf = [&](int arm) { return sums.arms[arm].patients + outlook.coming[arm]; };
        const double treatedOwed = schedule.share(1) * (placesOf(0) + placesOf(1) + 1) - placesOf(1);
        ++outlook.coming[treatedOwed > 0.5 ? 1 : 0];
    }
    outlook.unassigned = std::max(outlook.unassigned, 0.0F);
    return outlook;
}

/// The arrays of Enrolment and SurvivalOutcomes, with now as the time 0. Returns the number of patients.
int addPatients(const DataSet& set, double unitOfTime, GivenData& given)
{
    std::vector<Patient> all = set.patients;
    for (int arm = 0; arm < 2; ++arm)
        all.insert(all.end(), std::llround(given.outlook.coming[arm]), Patient{.arm = arm});
    const auto add = [&](const auto& valueOf) {
        std::ranges::transform(all, std::back_inserter(given.scratch), valueOf);
    };
    add([unitOfTime](const Patient& patient) { return static_cast<float>(-patient.outcome / unitOfTime); });
    add([](const Patient& patient) { return static_cast<float>(patient.arm); });
    add([](const Patient& /*patient*/) { return infinity; });
    add([](const Patient& patient) { return patient.hasEvent ? 0 : infinity; });
    return static_cast<int>(all.size());
}

} // namespace

std::vector<std::size_t> longestFirst(const DataSet& set)
{
    std::vector<std::size_t> order(set.patients.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&set](std::size_t i) { return set.patients[i].outcome; });
    return order;
}

TrialCondition givenCondition(TrialCondition plan, const DataSet& set, const DataSums& sums, const Scales& scales,
                              bool predicts)
{
    const Model& model = plan.design.model;
    const TrialSchedule planned = plan.design.schedule;
    TrialSchedule& schedule = plan.design.schedule;
    GivenData& given = plan.given.emplace();
    const double unitOfTime = sums.meanOutcome > 0 ? sums.meanOutcome : 1;
    schedule = {.patients = static_cast<int>(set.patients.size()), .lookUnit = planned.lookUnit};
    std::ranges::copy(planned.weights, schedule.weights);
    if (predicts)
        given.outlook = outlookOf(set, sums, planned, model.isSurvival());
    if (predicts && model.family == Family::Cox) {
        schedule.patients = addPatients(set, unitOfTime, given);
        schedule.gap = static_cast<float>(unitOfTime);
        schedule.followUp = 1e30F;
        schedule.lossHazard = planned.lossHazard / planned.gap * schedule.gap;
    }
    addSums(set, sums, model, scales, given);
    if (model.family == Family::Cox)
        addRiskSets(set, unitOfTime, given);

    Look now = plan.looks.back();
    now.futileBelow = predicts ? 0 : Look::untested;
    plan.looks = {now, plan.looks.back()};
    plan.looks.resize(predicts ? 2 : 1);
    plan.design.rules.predictsFutility = predicts;
    return plan;
}

} // namespace warpfit::power
