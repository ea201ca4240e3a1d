#include "tests/support/plain_trials.h"
#include "tests/support/testing.h"
#include "tests/support/trial_jobs.h"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/binomial.hpp>

#include <random>

namespace warpfit::test {
namespace {

constexpr const char* binaryJob =
    "task: analyse, model: binary, input: a.csv, columns: {arm: arm, control: 0, outcome: y, by: set}, ";
constexpr const char* survivalJob = "task: analyse, model: survival, input: a.csv, columns: {arm: arm, control: 0, "
                                    "outcome: time, event: event, by: set}, ";

/// The patients and events of the control, and of the treated arm.
using Counts = std::array<int, 4>;

std::string rowsOf(const std::vector<Counts>& sets)
{
    std::string csv = "set,arm,y\n";
    for (std::size_t set = 0; set < sets.size(); ++set) {
        for (const std::size_t arm : {0, 1}) {
            for (int i = 0; i < sets[set].at(2 * arm); ++i)
                csv += concat(set, ",", arm, ",", i < sets[set].at(2 * arm + 1) ? 1 : 0, "\n");
        }
    }
    return csv;
}

std::string rowsOf(const std::vector<std::vector<Survivor>>& sets)
{
    std::string csv = "set,arm,time,event\n";
    for (std::size_t set = 0; set < sets.size(); ++set) {
        for (const Survivor& one : sets[set])
            csv += concat(set, ",", one.arm, ",", exactNumber(one.time), ",", one.hasEvent ? 1 : 0, "\n");
    }
    return csv;
}

double betaBinomial(int count, int draws, double a, double b)
{
    return boost::math::binomial_coefficient<double>(draws, count) * boost::math::beta(a + count, b + draws - count) /
           boost::math::beta(a, b);
}

/// Follows the trial until it has so many events, with a hazard ratio and a hazard drawn from their posterior.
bool winsInOneFuture(std::vector<Survivor> patients, double theta, int events, std::mt19937& random)
{
    double exposure = 0;
    const auto seen = std::ranges::count_if(patients, &Survivor::hasEvent);
    for (const Survivor& one : patients)
        exposure += one.time * std::exp(theta * one.arm);
    const double hazard = std::gamma_distribution<>(static_cast<double>(seen))(random) / exposure;
    Numbers waits(patients.size());
    std::ranges::transform(patients, waits.begin(), [&](const Survivor& one) {
        return one.hasEvent ? 1e300 : std::exponential_distribution<>(hazard * std::exp(theta * one.arm))(random);
    });
    Numbers sorted = waits;
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < patients.size(); ++i) {
        if (const double cut = sorted[events - seen - 1]; !patients[i].hasEvent)
            patients[i] = {patients[i].time + std::min(waits[i], cut), waits[i] <= cut, patients[i].arm};
    }
    return coxProbability(patients, 0) >= 0.975;
}

class InterimAnalysisTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void binaryProbabilitiesAreThoseOfTwoBetas()
    {
        const std::vector<Counts> sets{{1, 0, 1, 1},      {4, 0, 9, 0},       {20, 20, 7, 7},      {400, 0, 3, 1},
                                       {12, 3, 900, 420}, {100, 95, 100, 88}, {3000, 30, 3000, 51}};
        const Workspace space;
        space.write("a.csv", rowsOf(sets));
        const Result result =
            space.run(trialJob(concat(binaryJob, "priors: {control: 'beta(2, 7)', treated: 'beta(1, 1.5)'}, "
                                                 "decision: {efficacy: [{ratio: 0.5}, {difference: -0.1}], futility: "
                                                 "{difference: 0.004, probability: 0.5}}")));
        for (std::size_t row = 0; const auto& [controls, controlEvents, treated, events] : sets) {
            const std::array shapes{2.0 + controlEvents, 7.0 + controls - controlEvents, 1.0 + events,
                                    1.5 + treated - events};
            const auto above = [&shapes](double margin, bool isDifference) {
                return betaContrast(shapes[0], shapes[1], shapes[2], shapes[3], margin, isDifference);
            };
            VERIFY_NEAR(valueOf(result, "prob_efficacy", row), above(std::log(0.5), false), 1e-4);
            VERIFY_NEAR(valueOf(result, "prob_efficacy_2", row), above(-0.1, true), 1e-4);
            VERIFY_NEAR(valueOf(result, "prob_futility", row), 1 - above(0.004, true), 1e-4);
            QCOMPARE(valueOf(result, "rate_treated", row++), 1.0 * events / treated);
        }
    }

    void aBinaryPredictionIsExact()
    {
        const std::vector<Counts> sets{{10, 3, 10, 6}, {12, 2, 9, 7}, {15, 8, 16, 8}};
        const Workspace space;
        space.write("a.csv", rowsOf(sets));
        const Result result =
            space.run(trialJob(concat(binaryJob, "design: {n_total: 50}, priors: {control: 'beta(3, 7)'}")));
        for (std::size_t row = 0; const auto& [controls, controlEvents, treated, events] : sets) {
            double chance = 0;
            for (int more = 0; more <= 25 - controls; ++more) {
                for (int others = 0; others <= 25 - treated; ++others) {
                    if (betaContrast(3 + controlEvents + more, 32 - controlEvents - more, 1 + events + others,
                                     26 - events - others, 0, false) >= 0.975)
                        chance += betaBinomial(more, 25 - controls, 3 + controlEvents, 7 + controls - controlEvents) *
                                  betaBinomial(others, 25 - treated, 1 + events, 1 + treated - events);
                }
            }
            VERIFY_NEAR(valueOf(result, "prob_predictive", row++), chance, 1e-6);
        }
    }

    /// The example of Lee and Liu (2008), Clinical Trials 5, 93.
    void aSingleArmHasThePublishedPrediction()
    {
        const Workspace space;
        std::string csv = "patient,y\n";
        for (int i = 0; i < 26; ++i)
            csv += concat(i, ",", i < 23 ? (i < 16 ? "1" : "0") : "NA", "\n");
        space.write("a.csv", csv);
        const Result result = space.run(
            trialJob("task: analyse, model: binary, input: a.csv, columns: {outcome: y}, design: {n_total: 40}, "
                     "priors: {treated: 'beta(0.6, 0.4)'}, decision: {efficacy: {rate: 0.6, probability: 0.9}}"));
        VERIFY_NEAR(valueOf(result, "prob_predictive"), 0.5656, 1e-4);
        VERIFY_NEAR(valueOf(result, "prob_efficacy"), boost::math::ibetac(16.6, 7.4, 0.6), 1e-4);
    }

    void aCoxPredictionAgreesWithNestedSimulation()
    {
        constexpr int futures = 4000;
        std::mt19937 random(std::mt19937::default_seed + 5 * repeats());
        std::vector<Survivor> patients(90);
        for (int i = 0; Survivor & one : patients) {
            const double life = std::exponential_distribution<>(i % 2 == 0 ? 0.1 : 0.06)(random);
            const double followed = 0.2 * (90 - i);
            one = {std::min(life, followed), life < followed, i++ % 2};
        }
        const Workspace space;
        space.write("a.csv", rowsOf({patients}));
        const Result result =
            space.run(trialJob(concat(survivalJob, "look: 1, design: {n_total: 140, looks: {events: [40, 100]}}")));
        for (int i = 90; i < 140; ++i)
            patients.push_back({0, false, i % 2});
        double chance = 0;
        double theta = -3;
        for (int future = 0; future < futures; ++future) {
            while (coxProbability(patients, theta) < (future + 0.5) / futures)
                theta += 0.002;
            chance += winsInOneFuture(patients, theta, 100, random) ? 1.0 / futures : 0;
        }
        QVERIFY(chance > 0.1 && chance < 0.9);
        VERIFY_NEAR(valueOf(result, "prob_predictive"), chance, 0.03);
    }

    void coxAgreesWithIntegrationWhereTimesAreTied()
    {
        std::mt19937 random(std::mt19937::default_seed + 3 * repeats());
        std::vector<std::vector<Survivor>> sets(60);
        for (std::size_t set = 0; set < sets.size(); ++set) {
            for (int i = 0; i < static_cast<int>(6 + set); ++i) {
                const double life =
                    std::exponential_distribution<>(i % 2 == 0 ? 0.3 : 0.1 * static_cast<double>(1 + set % 4))(random);
                const double followed = std::exponential_distribution<>(set % 3 == 0 ? 1 : 0.1)(random);
                sets[set].push_back({std::ceil(std::min(life, followed)), life < followed, i % 2});
            }
        }
        const Workspace space;
        space.write("a.csv", rowsOf(sets));
        const Result result = space.run(trialJob(concat(survivalJob, "decision: {efficacy: {ratio: 0.9}}")));
        for (std::size_t set = 0; set < sets.size(); ++set)
            VERIFY_NEAR(valueOf(result, "prob_efficacy", set), coxProbability(sets[set], std::log(0.9)), 0.004);
    }

    void coxHoldsItsLevelWhereSurvivalIsNotExponential_data()
    {
        QTest::addColumn<double>("shape");
        QTest::addColumn<double>("cured");
        QTest::newRow("a falling hazard") << 0.7 << 0.0;
        QTest::newRow("a rising hazard") << 2.5 << 0.0;
        QTest::newRow("a cured share") << 1.0 << 0.4;
    }

    void coxHoldsItsLevelWhereSurvivalIsNotExponential()
    {
        QFETCH(double, shape);
        QFETCH(double, cured);
        std::mt19937 random(std::mt19937::default_seed + 1 * repeats());
        std::vector<std::vector<Survivor>> sets(4000, std::vector<Survivor>(100));
        for (std::vector<Survivor>& set : sets) {
            for (int i = 0; Survivor & one : set) {
                const double life =
                    std::bernoulli_distribution(cured)(random) ? 1e9 : std::weibull_distribution<>(shape, 10)(random);
                one = {std::min(life, 60.0 + i), life < 60 + i, i % 2};
                ++i;
            }
        }
        const Workspace space;
        space.write("a.csv", rowsOf(sets));
        const Result result = space.run(trialJob(survivalJob));
        double wrong = 0;
        double covered = 0;
        for (std::size_t set = 0; set < sets.size(); ++set) {
            wrong += result.table.column("verdict").text(set) == "efficacy" ? 1 : 0;
            covered += valueOf(result, "q025", set) < 0 && valueOf(result, "q975", set) > 0 ? 1 : 0;
        }
        VERIFY_NEAR(wrong / 4000, 0.025, slackOf(0.025, 4000));
        VERIFY_NEAR(covered / 4000, 0.95, slackOf(0.95, 4000));
    }

    void publishedTrialsHaveTheirAdjustedEffects()
    {
        NEED_DATA();
        const Workspace space;
        const std::string veteran =
            trialJob(concat("task: analyse, model: survival, input: '", (dataFolder() / "power/veteran.csv").string(),
                            "', columns: {arm: trt, control: 1, outcome: time, event: status}"));
        const std::string indomethacin =
            trialJob(concat("task: analyse, model: binary, input: '", (dataFolder() / "power/indo_rct.csv").string(),
                            "', columns: {arm: rx, control: 0_placebo, outcome: outcome, success: 1_yes}, "
                            "decision: {direction: lower, efficacy: [{margin: 0}, {difference: -0.05}]}"));
        for (const auto& [job, covariates, mean, sd, probability] :
             {std::tuple{veteran, "null", 0.017, 0.181, 0.462},
              {veteran, "[karno, celltype]", 0.257, 0.200, 0.099},
              {indomethacin, "null", -0.696, 0.251, 0.9977},
              {indomethacin, "[risk, gender]", -0.750, 0.255, 0.9988}}) {
            const Result result = space.run(job, {concat("columns.covariate=", covariates)});
            VERIFY_NEAR(valueOf(result, "mean"), mean, 0.002);
            VERIFY_NEAR(valueOf(result, "sd"), sd, 0.002);
            VERIFY_NEAR(valueOf(result, "prob_efficacy"), probability, 0.002);
        }
        VERIFY_NEAR(valueOf(space.run(indomethacin), "prob_efficacy_2"), 0.8416, 2e-4);
        VERIFY_NEAR(valueOf(space.run(indomethacin, {"columns.covariate=[risk, gender]"}), "prob_efficacy_2"), 0.869,
                    0.003);
        QCOMPARE(valueOf(space.run(veteran), "rate_control"), 64.0 / 7945);
    }

    void aVerdictNeedsItsLook()
    {
        const Workspace space;
        space.write("a.csv", rowsOf({Counts{40, 10, 40, 21}}));
        const std::string job = trialJob(concat(
            binaryJob,
            "design: {looks: {fractions: [0.25, 1]}}, decision: {efficacy: {probability: {type: obf, alpha: 0.025}}}"));
        const Result unsaid = space.run(job);
        QCOMPARE(unsaid.table.column("verdict").text(0), "");
        VERIFY_CONTAINS(warningsOf(unsaid), "with look");
        QCOMPARE(space.run(job, {"look=1"}).table.column("verdict").text(0), "continue");
        QCOMPARE(space.run(job, {"look=2"}).table.column("verdict").text(0), "efficacy");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"look=3"}); }), "look is 3");
        // 2 - 2 Φ(2.241403 / √0.25) is spent.
        VERIFY_NEAR(valueOf(space.run(job, {"look=1"}), "threshold"), 1 - 7.366808e-6, 1e-9);
        VERIFY_CONTAINS(warningsOf(space.run(job, {"look=2", "design.n_total=5000"})), "planned at 5000 outcomes");
    }

    void aCovariateOfNumbersAndTextIsRefused()
    {
        const Workspace space;
        space.write("a.csv", "arm,y,age\n0,1.5,61\n1,2.5,old\n0,1.2,40\n1,3.1,52\n0,1.0,33\n");
        VERIFY_CONTAINS(
            errorOf([&] {
                space.run(trialJob(
                    "task: analyse, input: a.csv, columns: {arm: arm, control: 0, outcome: y, covariate: [age]}"));
            }),
            "a.csv:3: column \"age\" has \"old\"");
    }
};

WARPFIT_TEST(InterimAnalysisTest);

} // namespace
} // namespace warpfit::test

#include "interim_analysis_test.moc"
