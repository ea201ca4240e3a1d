#include "core/analyses/power/kernel/interface.h"
#include "core/analyses/power/kernel/trial.h"
#include "core/analyses/power/settings/design/boundaries.h"
#include "core/analyses/power/settings/power_schema.h"
#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_tasks.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

#include <numbers>

namespace warpfit::test {
namespace {

using namespace power;

Result simulate(const std::string& keys, const std::vector<std::string>& overrides = {})
{
    return Workspace().run(concat("{analysis: power, type_one_error: false, ", keys, "}"), overrides);
}

Numbers byLook(const Result& result, const char* column)
{
    return TableRows(result.tables.at("looks")).numbers(column);
}

TrialCondition conditionOf(const std::string& keys)
{
    TrialCondition condition = Study({parseYaml(concat("{", keys, "}"), "job"), powerSchema(), {}}).condition(0);
    planSchedule(condition);
    return condition;
}

/// The sums of some trials, from one instruction set's kernels or from the scalar lane's.
Integers sumsOf(const TrialCondition& condition, std::optional<SimdSet> set, std::uint64_t first, int count)
{
    TrialTask task = taskFor(condition, {.summaries = true});
    task.firstTrial = first;
    task.count = count;
    TrialBatch batch{.tasks = {&task, 1}};
    batch.place(task, condition.looks);
    if (set) {
        const auto kernels = makeCpuTrialKernels(std::min(*set, supportedSimdSet()));
        const std::span<const std::int64_t> sums = kernels->run(batch, {}).sums;
        return {sums.begin(), sums.end()};
    }
    Integers sums(batch.sumCount);
    std::vector<float> scratch(task.scratch.length);
    const auto runAll = [&]<Method method>() {
        for (int trial = 0; trial < count; ++trial)
            RunOf<method, float>(task, {batch.looks.data()}, trial, {scratch.data()}, sums.data()).run([](int /*bin*/) {
            });
    };
    if (task.method == Method::ByArm)
        runAll.operator()<Method::ByArm>();
    else
        runAll.operator()<Method::General>();
    return sums;
}

const std::array awkwardTrials{
    "design: {n_total: 15, randomization: simple, looks: {patients: [6, 15]}}, truth: {effect: 1, covariate: 1}, "
    "priors: {effect: 'student_t(3, 0, 0.5)'}",
    "design: {n_total: 48, allocation: [1, 1, 1], follow_up: 1, dropout: {proportion: 0.1}}, truth: {effect: "
    "'normal(0.5, 0.5)'}, priors: {sigma: half_normal(2), effect: 'normal(0, 1)'}",
    "model: binary, design: {n_total: 70, randomization: simple, looks: {fractions: [0.3, 1]}}, truth: {intercept: -1, "
    "effect: 1.5, covariate: 1}",
    "model: binary, design: {n_total: 70, looks: {fractions: [0.3, 1]}}, truth: {control_rate: 0.3, effect: 1}",
    "model: survival, design: {n_total: 40, accrual: {rate: 5, pattern: poisson}, follow_up: 4, looks: {events: [5, "
    "20]}}, truth: {control_median: 5, hazard_ratio: 0.4}"};

class TrialScheduleTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void boundariesHaveThePublishedValues()
    {
        const Numbers times{0.2, 0.4, 0.6, 0.8, 1};
        const std::vector<std::pair<Boundary, Numbers>> cases{
            {{"obf", 0.025}, {4.877, 3.357, 2.680, 2.290, 2.031}},
            {{"hsd", 0.025, notANumber, -4}, {3.2527, 2.9860, 2.6917, 2.3737, 2.0253}},
            {{"wang_tsiatis", 0.025, notANumber, 0.5}, Numbers(5, 2.413)},
            // Lan and DeMets 1983, and Jennison and Turnbull 2000, table 2.3.
            {{"pocock", 0.025}, {2.438, 2.427, 2.410, 2.397, 2.386}},
            {{"wang_tsiatis", 0.025, notANumber, 0}, {4.562, 3.226, 2.634, 2.281, 2.040}}};
        for (const auto& [boundary, scores] : cases) {
            const Numbers tailThresholds = boundaryTailThresholds(boundary, times);
            for (std::size_t look = 0; look < times.size(); ++look)
                VERIFY_NEAR(-normalQuantile(tailThresholds[look]), scores[look], 0.001);
        }
    }

    void boundariesWithoutSpendingFollowTheirFormulas()
    {
        const auto first = [](const char* boundary) {
            return byLook(simulate(concat("n_sims: 1, truth: {effect: 0}, design: {n_total: 80, looks: {patients: [20, "
                                          "80]}}, decision: {efficacy: {probability: ",
                                          boundary, "}}")),
                          "threshold")[0];
        };
        VERIFY_NEAR(first("{type: linear, start: 0.99, end: 0.95}"), 0.98, 1e-12);
        VERIFY_NEAR(first("{type: power, final: 0.96, rho: 3}"), 0.995, 1e-12);
        VERIFY_NEAR(first("{type: wang_tsiatis, final: 0.8413447461, delta: 0}"), 0.9772498681, 1e-9);
        VERIFY_NEAR(first("{type: obf, final: 0.95}"), 1 - 2 * 7.366808e-6, 1e-10); // 2 − 2Φ(4.482805)
    }

    void spendingHoldsTheTypeOneErrorInEitherDirection()
    {
        for (const char* direction : {"higher", "lower"}) {
            const Result result = simulate(concat(
                "n_sims: 2e6, truth: {effect: 0}, priors: {sigma: constant(1)}, design: {n_total: 300, allocation: [1, "
                "2], looks: {fractions: [0.1, 0.5, 1]}}, ",
                "decision: {direction: ", direction,
                ", efficacy: {probability: {type: pocock, alpha: 0.05}}, futility: {probability: [0.5, 0.5, null]}}"));
            VERIFY_NEAR(cell(result, "p_efficacy_nonbinding"), 0.05, 6.2e-4); // four standard errors
            QVERIFY(cell(result, "p_efficacy") < 0.045);
            // Only the first crossing counts, and the power is the sum over the looks.
            const Numbers shares = byLook(result, "p_efficacy");
            VERIFY_NEAR(shares[0], 0.05 * std::log1p(0.1 * (std::numbers::e - 1)), 2.6e-4);
            VERIFY_NEAR(shares[0] + shares[1] + shares[2], cell(result, "p_efficacy"), 1e-12);
            VERIFY_NEAR(byLook(result, "p_futility")[0], 0.5, 0.0015);
            QCOMPARE(byLook(result, "p_futility")[2], 0.0);
        }
    }

    void theDesignOfGsbDesignHasItsPublishedProbabilities()
    {
        const Result result = simulate("n_sims: 1e6, design: {n_total: 120, allocation: [1, 2], looks: {patients: [30, "
                                       "60, 90, 120]}}, truth: {sigma: 7}, grid: {truth.effect: [0, 2, 7]}, "
                                       "priors: {sigma: constant(7), effect: 'normal(3, 5.8566)'}, decision: "
                                       "{efficacy: [{margin: 0, probability: 0.8}, {margin: 7, probability: 0.5}], "
                                       "futility: {margin: 2, probability: 0.8}}");
        for (std::size_t row = 0;
             const auto& [efficacy, futility] : {std::pair{0.002, 0.804}, {0.017, 0.335}, {0.637, 0.002}}) {
            VERIFY_NEAR(cell(result, "p_efficacy", row), efficacy, 0.004);
            VERIFY_NEAR(cell(result, "p_futility", row++), futility, 0.004);
        }
    }

    void blockedRandomizationFollowsItsRule()
    {
        for (const std::array<int, 3> weights : {std::array{1, 1, 1}, {1, 2, 2}, {3, 1, 7}}) {
            const int total = weights[0] + weights[1] + weights[2];
            std::array<int, 3> counts{};
            for (int patient = 1; patient < 40; ++patient) {
                std::array<int, 3> owed{};
                std::ranges::transform(weights, counts, owed.begin(),
                                       [&](int weight, int count) { return patient * weight - count * total; });
                ++counts.at(std::ranges::max_element(owed) - owed.begin());
                const TrialCondition condition = conditionOf(
                    concat("truth: {effect: 0}, design: {n_total: 40, looks: {patients: [", patient,
                           ", 40]}, allocation: [0.", weights[0], ", 0.", weights[1], ", 0.", weights[2], "]}"));
                QVERIFY(std::equal(counts.begin(), counts.end(), condition.looks[0].patients));
            }
        }
    }

    void aFixedScheduleHasItsTimesAndSizes()
    {
        const std::string job = "n_sims: 1e4, design: {n_total: 200, accrual: {rate: 10}, follow_up: 3, looks: "
                                "{fractions: [0.5, 1]}}, truth: {effect: 0.4}";
        const Result result = simulate(job);
        const double early = cell(result, "p_early");
        QCOMPARE(byLook(result, "time_mean"), (Numbers{12.9, 22.9}));
        VERIFY_NEAR(cell(result, "n_mean"), 200 - 100 * early, 1e-9);
        VERIFY_NEAR(cell(result, "se_n_mean"), std::sqrt(early * (1 - early)), 1e-9);
        VERIFY_NEAR(cell(result, "enrolled_mean"), 200 - 70 * early, 1e-9);
        VERIFY_NEAR(cell(result, "duration_mean"), 22.9 - 10 * early, 1e-9);
        QCOMPARE(cell(result, "n_median"), early > 0.5 ? 100.0 : 200.0);
        VERIFY_NEAR(byLook(simulate(job, {"design.accrual.pattern=ramp"}), "time_mean")[0],
                    20 * std::sqrt(99.0 / 200) + 3, 1e-5);
        VERIFY_NEAR(byLook(simulate(job, {"design.accrual.pattern=poisson"}), "time_mean")[0], 13,
                    0.04); // four standard errors

        // The first look has no outcome yet, the third is after the end, and the final one is at the end.
        const Result timed = simulate(
            job, {"design.looks={times: [2, 7.3, 30, 40]}", "decision.efficacy.probability=[0.5, null, 0.01, 0.975]"});
        QCOMPARE(byLook(timed, "n_mean")[1], 44.0);
        QVERIFY(std::isnan(byLook(timed, "n_mean")[2]));
        QCOMPARE(cell(timed, "p_skipped"), 1.0);
        QCOMPARE(cell(timed, "p_early"), 0.0);
        QCOMPARE(cell(timed, "duration_mean"), 22.9);
    }

    void dropoutsAreMissingAndNotReplaced()
    {
        const std::string job = "n_sims: 1e5, design: {n_total: 100, accrual: {rate: 10}, follow_up: 2, dropout: "
                                "{proportion: 0.2}, looks: {patients: [40, 95, 100]}}, truth: {effect: 0}, "
                                "decision: {efficacy: {probability: [null, 0.01, 0.975]}}";
        for (const char* dropout : {"{proportion: 0.2}", "{hazard: 0.11157178}"}) {
            const Result result = simulate(job, {concat("design.dropout=", dropout)});
            VERIFY_NEAR(cell(result, "n_mean"), 80, 0.051); // four standard errors, as below
            VERIFY_NEAR(cell(result, "se_n_mean"), 4 / std::sqrt(1e5), 2e-4);
            QCOMPARE(cell(result, "n_median"), 80.0);
            VERIFY_NEAR(cell(result, "dropped_mean"), 20, 0.051);
            VERIFY_NEAR(cell(result, "p_efficacy"), 0.025, 0.002);
            VERIFY_NEAR(byLook(result, "time_mean")[0], (40 / 0.8 - 1) / 10 + 2, 0.0045);
        }
    }

    void simpleRandomizationCanLeaveAnArmEmpty()
    {
        const Result result = simulate("n_sims: 1e5, model: binary, design: {n_total: 4, allocation: [1, 3], "
                                       "randomization: simple}, truth: {effect: 0}");
        VERIFY_NEAR(cell(result, "p_skipped"), (1 + 81) / 256.0, 0.006);
    }

    void survivalEventsHaveTheirExpectedNumber()
    {
        const Result result =
            simulate("n_sims: 2e4, model: survival, design: {n_total: 101, accrual: {rate: 4}, follow_up: 6, dropout: "
                     "{hazard: 0.02}}, truth: {control_median: 10, treated_median: 20}");
        double events = 0;
        double lost = 0;
        for (int i = 0; i < 101; ++i) {
            const double hazard = std::numbers::ln2 / (i % 2 == 0 ? 10 : 20);
            const double gone = -std::expm1(-(hazard + 0.02) * (31 - i / 4.0));
            events += gone * hazard / (hazard + 0.02);
            lost += gone * 0.02 / (hazard + 0.02);
        }
        VERIFY_NEAR(cell(result, "events_mean"), events, 0.14); // four standard errors
        VERIFY_NEAR(cell(result, "dropped_mean"), lost, 0.12);
        QCOMPARE(cell(result, "duration_mean"), 31.0);
    }

    void survivalPowerIsThatOfTheFTestInBothDirections()
    {
        // With everyone followed to the event, the ratio of the arms' mean times is the hazard ratio times an F(100,
        // 100) variable, whose 97.5 % point is 1.483251.
        const std::string job =
            "n_sims: 1e5, model: survival, baseline: constant, design: {n_total: 100, accrual: {rate: 100}, "
            "follow_up: 1e4, looks: {events: [30, 100]}}, truth: {control_median: 1}, "
            "priors: {effect: 'normal(0, 100)'}, decision: {efficacy: {probability: [null, 0.975]}}";
        const Result lower = simulate(job, {concat("truth.hazard_ratio=", 1 / 1.483251)});
        VERIFY_NEAR(cell(lower, "p_efficacy"), 0.5, 0.0065); // four standard errors
        QCOMPARE(cell(lower, "events_mean"), 100.0);
        QCOMPARE(cell(lower, "p_short"), 0.0);
        VERIFY_NEAR(cell(simulate(job, {"truth.hazard_ratio=1.483251", "decision.direction=higher"}), "p_efficacy"),
                    0.5, 0.0065);
        const Result harmful = simulate(job, {"truth.hazard_ratio=1.483251"});
        QVERIFY(cell(harmful, "p_efficacy") < 0.001);
        VERIFY_CONTAINS(warningsOf(harmful), "decision.direction calls worse");
    }

    void withNoEventsThePriorCarriesTheAnalysisAtTheEnd()
    {
        const Result result =
            simulate("n_sims: 1e3, model: survival, design: {n_total: 20, accrual: {rate: 1e3}, follow_up: 1e-3, "
                     "looks: {events: [5, 10]}}, truth: {intercept: -20, effect: 0}, "
                     "priors: {intercept: 'normal(-15, 1)', effect: 'normal(-1, 1)'}, decision: {efficacy: "
                     "{probability: [0.5, 0.8]}}");
        VERIFY_NEAR(cell(result, "prob_mean"), 0.841345, 0.004);
        QCOMPARE(byLook(result, "p_efficacy"), (Numbers{0, 1}));
        QCOMPARE(cell(result, "p_short"), 1.0);
        QCOMPARE(cell(result, "p_skipped"), 0.0);
    }

    void everyInstructionSetAgreesWithTheScalarLane()
    {
        for (const char* job : awkwardTrials) {
            const TrialCondition condition = conditionOf(job);
            const Integers scalar = sumsOf(condition, {}, 1ULL << 33U, 203);
            for (const SimdSet set : {SimdSet::Baseline, SimdSet::Avx2, SimdSet::Avx512}) {
                const Integers lanes = sumsOf(condition, set, 1ULL << 33U, 203);
                VERIFY_NEAR(static_cast<double>(lanes[sumIndex(Sum::Nonbinding)]),
                            static_cast<double>(scalar[sumIndex(Sum::Nonbinding)]), 1); // rounding may tip one trial
                for (const Sum sum : {Sum::Probability, Sum::Summary})
                    VERIFY_NEAR(static_cast<double>(lanes[sumIndex(sum)]) / static_cast<double>(scalar[sumIndex(sum)]),
                                1, 1e-4);
            }
        }
    }

    void aTrialDoesNotDependOnItsNeighbours()
    {
        for (const char* job : awkwardTrials) {
            const TrialCondition condition = conditionOf(job);
            Integers parts = sumsOf(condition, supportedSimdSet(), 0, 7);
            std::ranges::transform(parts, sumsOf(condition, supportedSimdSet(), 7, 493), parts.begin(), std::plus());
            QCOMPARE(parts, sumsOf(condition, supportedSimdSet(), 0, 500));
        }
    }
};

WARPFIT_TEST(TrialScheduleTest);

} // namespace
} // namespace warpfit::test

#include "trial_schedule_test.moc"
