#include "core/analyses/power/output/power_table.h"

#include "core/analyses/power/output/share_error.h"
#include "core/analyses/power/settings/design/expected_course.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/base/text.h"
#include "core/io/data/row_table.h"
#include <numeric>

namespace warpfit::power {
namespace {

/// The sizes and duration of the trials, at the looks that decided them.
struct Sizes {
    double mean = 0;
    double variance = 0;
    double median = 0;
    double enrolled = 0;
    double gaps = 0; ///< the duration, in mean gaps between patients
};

Sizes sizesOf(TrialCondition condition, const Tally& tally)
{
    const auto trials = static_cast<double>(tally.trials);
    if (!condition.design.schedule.isFixed) {
        const long double mean = tally.sums[sumIndex(Sum::Patients)] / trials;
        return {static_cast<double>(mean),
                static_cast<double>(tally.sums[sumIndex(Sum::PatientSquares)] / trials - mean * mean),
                tally.medianPatients, tally[Sum::Enrolled] / trials, tally[Sum::Duration] / trials / tally.timeUnits};
    }
    planSchedule(condition);
    Numbers patients;
    Numbers counts;
    Sizes sizes;
    for (int number = 0; const Look& look : condition.looks) {
        patients.push_back(std::accumulate(std::begin(look.patients), std::end(look.patients), 0.0));
        const double share = counts.emplace_back(tally.at(number++, LookSum::Settled)) / trials;
        sizes.mean += share * patients.back();
        sizes.enrolled += share * look.enrolled;
        sizes.gaps += share * look.time;
    }
    for (std::size_t i = 0; i < counts.size(); ++i)
        sizes.variance += counts[i] / trials * std::pow(patients[i] - sizes.mean, 2);
    sizes.median = medianOfCounts(patients, counts);
    return sizes;
}

double inTime(double gaps, const TrialCondition& condition)
{
    return condition.rate > 0 ? gaps / condition.rate : notANumber;
}

std::vector<NamedCell> outcomeCells(const TrialCondition& condition, const Tally& tally)
{
    const auto trials = static_cast<double>(tally.trials);
    const auto error = [trials](double count) { return shareError(count / trials, trials); };
    const double efficacy = tally.overLooks(LookSum::Efficacy);
    const double futility = tally.overLooks(LookSum::Futility);
    const Sizes sizes = sizesOf(condition, tally);
    return {
        {"n_total", std::int64_t{condition.design.schedule.patients}, "patients"},
        {"n_sims", tally.trials, "trials"},
        {"p_efficacy", efficacy / trials},
        {"p_futility", futility / trials},
        {"p_none", (trials - efficacy - futility) / trials},
        {"se_efficacy", error(efficacy)},
        {"se_futility", error(futility)},
        {"p_efficacy_nonbinding", tally[Sum::Nonbinding] / trials},
        {"p_early", (trials - tally.at(tally.looks() - 1, LookSum::Settled)) / trials},
        {"n_mean", sizes.mean, "patients"},
        {"se_n_mean", std::sqrt(std::max(sizes.variance, 0.0) / trials), "patients"},
        {"n_median", sizes.median, "patients"},
        {"enrolled_mean", sizes.enrolled, "patients"},
        {"events_mean", condition.design.model.family == Family::Linear ? notANumber : tally[Sum::Events] / trials,
         "events"},
        {"dropped_mean", tally[Sum::Dropped] / trials, "patients"},
        {"duration_mean", inTime(sizes.gaps, condition)},
        {"p_short", condition.design.schedule.lookUnit == LookUnit::Events ? tally[Sum::Short] / trials : notANumber},
        {"p_skipped", tally[Sum::Skipped] / trials},
        {"threshold", condition.thresholds.front().back()},
        {"prob_mean", tally[Sum::Probability] / tally[Sum::Judged] / probabilityUnits}};
}

std::vector<NamedCell> summaryCells(const TrialCondition& condition, const Tally& tally)
{
    const auto mean = [&](int index) {
        return static_cast<double>(tally.sums[index]) / tally[Sum::Judged] / effectUnits * condition.unit;
    };
    const int first = sumIndex(Sum::Summary);
    const bool hasOneEffect = std::ranges::none_of(condition.design.truth.survival.logRatios, std::identity());
    return {{"post_mean", mean(first)},
            {"post_sd", tally[Sum::Unbounded] > 0 ? notANumber : mean(first + 1)},
            {"post_q025", mean(first + 2)},
            {"post_q500", mean(first + 3)},
            {"post_q975", mean(first + 4)},
            {"bias", hasOneEffect ? mean(first) - mean(sumIndex(Sum::TrueEffect)) : notANumber},
            {"coverage", hasOneEffect ? tally[Sum::Covered] / tally[Sum::Judged] : notANumber}};
}

/// At the looks that settled the trials. `condition` must have its schedule planned.
double meanPatientsOf(int arm, const TrialCondition& condition, const Tally& tally)
{
    double sum = tally.ofArm(arm, ArmSum::Patients);
    if (!condition.design.schedule.isFixed && tally.ofArm(0, ArmSum::Patients) + tally.ofArm(1, ArmSum::Patients) == 0)
        return notANumber;
    for (int look = 0; condition.design.schedule.isFixed && look < tally.looks(); ++look)
        sum += tally.at(look, LookSum::Settled) * condition.looks[look].patients[arm];
    return sum / static_cast<double>(tally.trials);
}

} // namespace

Table powerTable(const Study& study, const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                 const std::vector<TypeOneError>& errors)
{
    const Variations& variations = study.variations();
    std::vector<bool> isNumeric;
    for (const std::string& key : variations.keys())
        isNumeric.push_back(std::ranges::all_of(
            variations.valuesOf(key), [](const Node& value) { return value.isNull() || parseNumber(value.text); }));
    RowTable rows;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        std::vector<NamedCell> cells{{"condition", static_cast<std::int64_t>(i + 1)}};
        for (std::size_t k = 0; k < isNumeric.size(); ++k) {
            const Node value = variations.valueOf(variations.keys()[k], i);
            NamedCell& cell =
                cells.emplace_back(NamedCell{variations.keys()[k], parseNumber(value.text).value_or(notANumber)});
            if (!isNumeric[k])
                cell.value = value.isScalar() ? value.text : inlineYaml(value);
        }
        std::ranges::move(outcomeCells(conditions[i], tallies[i]), std::back_inserter(cells));
        if (tallies[i].record.summaries > 0)
            std::ranges::move(summaryCells(conditions[i], tallies[i]), std::back_inserter(cells));
        cells.insert(cells.end(), {{"p_stop_accrual", tallies[i].overLooks(LookSum::StopAccrual) /
                                                          static_cast<double>(tallies[i].trials)},
                                   {"type_one_error", errors.empty() ? notANumber : errors[i].tally.nonbinding()},
                                   {"type_one_error_at", errors.empty() ? notANumber : errors[i].margin}});
        rows.add(cells);
    }
    return std::move(rows).table();
}

Table looksTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies,
                 const std::vector<TypeOneError>& errors)
{
    RowTable rows;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        const Tally& tally = tallies[i];
        const Tally* null = errors.empty() ? nullptr : &errors[i].tally;
        const Numbers information = informationFractions(conditions[i]);
        const bool hasEvents = conditions[i].design.model.family != Family::Linear;
        for (int look = 0; look < tally.looks(); ++look) {
            const double held = tally.at(look, LookSum::Held);
            const auto share = [look](const Tally* of, LookSum sum) {
                return of ? of->at(look, sum) / static_cast<double>(of->trials) : notANumber;
            };
            rows.add({{"condition", static_cast<std::int64_t>(i + 1)},
                      {"look", std::int64_t{look + 1}},
                      {"threshold", conditions[i].thresholds.front()[look]},
                      {"p_efficacy", share(&tally, LookSum::Efficacy)},
                      {"p_futility", share(&tally, LookSum::Futility)},
                      {"n_mean", tally.at(look, LookSum::Patients) / held, "patients"},
                      {"time_mean", inTime(tally.at(look, LookSum::Time) / held / tally.timeUnits, conditions[i])},
                      {"p_stop_accrual", share(&tally, LookSum::StopAccrual)},
                      {"information", information[look]},
                      {"events_mean", hasEvents ? tally.at(look, LookSum::Events) / held : notANumber, "events"},
                      {"p_efficacy_null", share(null, LookSum::Efficacy)},
                      {"p_futility_null", share(null, LookSum::Futility)}});
        }
    }
    return std::move(rows).table();
}

Table armsTable(const std::vector<TrialCondition>& conditions, const std::vector<Tally>& tallies)
{
    RowTable rows;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        TrialCondition condition = conditions[i];
        planSchedule(condition);
        const Model& model = condition.design.model;
        const Tally& tally = tallies[i];
        const auto trials = static_cast<double>(tally.trials);
        for (int arm = model.hasControl ? 0 : 1; arm < model.arms; ++arm) {
            const double wins = model.effects() == 1 ? tally.power() : tally.ofArm(arm, ArmSum::Efficacy) / trials;
            rows.add({{"condition", static_cast<std::int64_t>(i + 1)},
                      {"arm", std::int64_t{arm}},
                      {"p_efficacy", arm == 0 ? notANumber : wins},
                      {"p_dropped", arm == 0 ? notANumber : tally.ofArm(arm, ArmSum::Dropped) / trials},
                      {"n_mean", meanPatientsOf(arm, condition, tally), "patients"}});
        }
    }
    return std::move(rows).table();
}

Table nullTable(const std::vector<TypeOneError>& errors)
{
    RowTable rows;
    for (std::int64_t number = 0; const TypeOneError& error : errors)
        rows.add({{"condition", ++number},
                  {"n_sims", error.tally.trials, "trials"},
                  {"p_efficacy", error.tally.power()},
                  {"p_efficacy_nonbinding", error.tally.nonbinding()}});
    return std::move(rows).table();
}

std::vector<const Column*> variedColumns(const Table& table)
{
    std::vector<const Column*> varied;
    for (const Column& column : table.columns) {
        if (column.name.find('.') != std::string::npos)
            varied.push_back(&column);
    }
    return varied;
}

} // namespace warpfit::power
