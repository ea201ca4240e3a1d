#include "core/solvers/quantiles.h"
#include "tests/support/testing.h"
#include "tests/support/trial_jobs.h"

#include <numeric>

namespace warpfit::test {
namespace {

/// Whether each row's value is within Monte Carlo error of its reference, which has three decimals.
bool isNear(const Numbers& values, const Numbers& references)
{
    return std::ranges::equal(values, references, [](double value, double reference) {
        return std::abs(value - reference) <= slackOf(reference) + 6e-4;
    });
}

class PublishedDesignsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void binaryTrialsMatchRBesT()
    {
        std::string rates;
        for (int tenths = 1; tenths <= 6; ++tenths)
            rates += concat("{truth.control_rate: 0.", tenths, ", truth.treated_rate: 0.", tenths + 3, "}, ");
        const std::string job = trialJob(concat("model: binary, design: {n_total: 80}, scenarios: [", rates, "]"));
        const Result uniform = Workspace().run(job);
        QVERIFY(isNear(uniform.kept().numbers("type_one_error"), {0.019, 0.025, 0.024, 0.026, 0.028, 0.026}));
        QVERIFY(isNear(uniform.kept().numbers("p_efficacy"), {0.901, 0.817, 0.796, 0.796, 0.817, 0.901}));
        const Result borrowing =
            Workspace().run(job, {"design={n_total: 60, allocation: [1, 2]}", "priors.control='beta(4, 16)'"});
        QVERIFY(isNear(borrowing.kept().numbers("type_one_error"), {0.001, 0.017, 0.061, 0.134, 0.261, 0.449}));
        QVERIFY(isNear(borrowing.kept().numbers("p_efficacy"), {0.815, 0.872, 0.932, 0.979, 0.997, 1}));
    }

    void borrowingOfAMeanMatchesGsbDesign()
    {
        const Result result = Workspace().run(trialJob(
            "design: {n_total: 60, allocation: [1, 2], looks: {patients: [30, 60]}}, truth: {sigma: 88, intercept: "
            "50}, "
            "priors: {sigma: constant(88), control: 'normal(49, 19.68)'}, grid: {truth.effect: [0, 40, 50, 60, 70]}, "
            "decision: {efficacy: [{margin: 0, probability: 0.975}, {margin: 50, probability: 0.5}], futility: "
            "{margin: 40, probability: 0.9}}"));
        QVERIFY(isNear(result.kept().numbers("p_efficacy"), {0.013, 0.424, 0.639, 0.819, 0.930}));
        QVERIFY(isNear(result.kept().numbers("p_futility"), {0.839, 0.102, 0.035, 0.010, 0.002}));
    }

    void nonInferiorityMatchesEnumeration()
    {
        const Result result =
            Workspace().run(trialJob("model: binary, decision: {efficacy: {difference: -0.1}}, truth: {odds_ratio: 1}, "
                                     "scenarios: [{design.n_total: 552, truth.control_rate: 0.85}, {design.n_total: "
                                     "200, truth.control_rate: 0.95}]"));
        QVERIFY(isNear(result.kept().numbers("p_efficacy"), {0.909, 0.860}));
        QVERIFY(isNear(result.kept().numbers("type_one_error"), {0.0262, 0.0280}));
        QCOMPARE(valueOf(result, "type_one_error_at"), -0.1);
    }

    void aDelayedEffectMatchesSimtrial()
    {
        const auto threshold = [](double z) { return exactNumber(std::erfc(-z / std::sqrt(2.0)) / 2); };
        const Result result =
            Workspace().run(trialJob(concat("model: survival, type_one_error: false, truth: {control_median: 10, "
                                            "periods: {from: [0, 3], hazard_ratio: [1, 0.6]}}, "
                                            "design: {n_total: 362, accrual: {rate: 30.1667}, follow_up: 100, dropout: "
                                            "{hazard: 0.001}, looks: {events: [106, 227, 287]}}, "
                                            "decision: {efficacy: {probability: [",
                                            threshold(3.508), ", ", threshold(2.269), ", ", threshold(2.023), "]}}")));
        Numbers stopped = columnOf(result, "looks", "p_efficacy");
        std::partial_sum(stopped.begin(), stopped.end(), stopped.begin());
        QVERIFY(isNear(stopped, {0.009, 0.655, 0.895}));
        const Numbers planned{106, 227, 287};
        for (std::size_t look = 0; look < planned.size(); ++look) // a tied time adds an event to a rare trial
            VERIFY_NEAR(columnOf(result, "looks", "events_mean")[look], planned[look], 0.001);
    }

    void weibullSurvivalMatchesRpact()
    {
        const std::string job = trialJob(
            "model: survival, design: {n_total: 200, accrual: {rate: 16.6667}, follow_up: 100, looks: {events: [40]}}, "
            "truth: {control_median: 3, treated_median: 5, shape: 2}");
        const Result result = Workspace().run(job);
        QVERIFY(isNear({valueOf(result, "p_efficacy"), valueOf(result, "type_one_error")}, {0.877, 0.025}));
        VERIFY_NEAR(valueOf(result, "duration_mean"), 6.19, 0.01);
        const Result found =
            Workspace().run(job, {"task=search", "n_sims=20000", "search={power: 0.877, events: [20, 100]}",
                                  "design.looks.events=[1, 2]", "decision.efficacy.probability=[null, 0.975]"});
        VERIFY_NEAR(valueOf(found, "events"), 40.5, 1);
        QCOMPARE(columnOf(found, "looks", "events_mean").front(), std::ceil(valueOf(found, "events") / 2));
    }

    void aGroupSequentialCoxTrialMatchesRpact()
    {
        const Result result = Workspace().run(
            trialJob("model: survival, type_one_error: false, truth: {control_median: 12, hazard_ratio: 0.75}, "
                     "decision: {efficacy: {probability: {type: obf, alpha: 0.025}}}, "
                     "design: {n_total: 420, accrual: {rate: 20}, follow_up: 60, dropout: {proportion: 0.05, by: 12}, "
                     "looks: {events: [100, 200, 300]}}"));
        QVERIFY(isNear({valueOf(result, "p_efficacy")}, {0.692}));
    }

    /// Two one-sided z tests of ±0.4 with 100 patients an arm: 2Φ(0.4/√0.02 − 1.644854) − 1.
    void twoDirectionsTestEquivalence()
    {
        const Result result =
            Workspace().run(trialJob("design: {n_total: 200}, truth: {effect: 0}, priors: {sigma: constant(1)}, "
                                     "decision: {efficacy: [{margin: -0.4, probability: 0.95}, {margin: 0.4, "
                                     "direction: lower, probability: 0.95}]}"));
        QVERIFY(isNear({valueOf(result, "p_efficacy"), valueOf(result, "type_one_error")}, {0.7634, 0.05}));
        QCOMPARE(std::abs(valueOf(result, "type_one_error_at")), 0.4);
    }

    /// With sigma taken as 1, a true one of s gives the level 1 − Φ(1.96/s), and the power 1 − Φ((1.96 − 0.4/√0.02)/s).
    void theStressTestVariesOneAssumption()
    {
        const Result result = Workspace().run(trialJob("design: {n_total: 200}, priors: {sigma: constant(1)}, grid: "
                                                       "{truth.effect: [0, 0.1, 0.35, 0.4, 0.45, 2]}"));
        QCOMPARE(columnOf(result, "stress", "condition"), (Numbers{3, 3, 4, 4, 5, 5}));
        for (const std::size_t row : {2, 3}) {
            const double sigma = columnOf(result, "stress", "value")[row];
            QCOMPARE(sigma, row == 2 ? 0.75 : 1.5);
            const auto above = [sigma](double z) { return std::erfc(z / sigma / std::sqrt(2.0)) / 2; };
            VERIFY_NEAR(columnOf(result, "stress", "type_one_error")[row], above(1.959964),
                        slackOf(above(1.959964), 20'000));
            VERIFY_NEAR(columnOf(result, "stress", "power")[row], above(-0.868463), slackOf(0.8, 20'000));
        }
    }
};

WARPFIT_TEST(PublishedDesignsTest);

} // namespace
} // namespace warpfit::test

#include "published_designs_test.moc"
