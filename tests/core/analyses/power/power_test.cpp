#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/trial_stage.h"
#include "core/base/text.h"
#include "core/engine/cpu_engine.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

constexpr const char* plainTrial = "analysis: power\nn_sims: 2e6\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n";

double first(const Result& result, const char* column)
{
    return result.table.column(column).number(0);
}

class PowerTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void powerHasTheReferenceValues_data()
    {
        QTest::addColumn<QStringList>("changes");
        QTest::addColumn<double>("power");
        QTest::addColumn<double>("digits"); // half a unit of the reference's last
        QTest::newRow("128") << QStringList{} << 0.80146 << 5e-6;
        QTest::newRow("126") << QStringList{"design.n_total=126"} << 0.79517 << 5e-6;
        QTest::newRow("covariate") << QStringList{"design.n_total=100", "truth.covariate=0.7"} << 0.69236 << 5e-6;
        QTest::newRow("ancova") << QStringList{"design.n_total=200", "truth={effect: 0.4, covariate: 0.5}",
                                               "priors.effect='student_t(3,0,1)'"}
                                << 0.7943 << 5e-5;
        QTest::newRow("binary") << QStringList{"model=binary", "n_sims=4e5", "design.n_total=200",
                                               "truth={control_rate: 0.3, effect: 0.8, covariate: 0.5}",
                                               "priors.effect='student_t(3,0,1)'"}
                                << 0.735 << 5e-4;
        QTest::newRow("lower is better") << QStringList{"truth.effect=-0.5", "decision.direction=lower"} << 0.80146
                                         << 5e-6;
        QTest::newRow("other units and a margin")
            << QStringList{"truth={effect: 7e-9, sigma: 1e-8}", "decision.efficacy.margin=2e-9"} << 0.80146 << 5e-6;
        QTest::newRow("the level of a t test")
            << QStringList{"design.n_total=4", "truth={effect: 0, covariate: 1}"} << 0.025 << 0.0;
        // Φ(0.5/√(1/30 + 1/60) − 1.959964)
        QTest::newRow("a z test at 1:2") << QStringList{"design={n_total: 90, allocation: [1, 2]}",
                                                        "priors.sigma=constant(1)"}
                                         << 0.60877 << 5e-6;
        QTest::newRow("assurance") << QStringList{"priors.sigma=constant(1)", "design.n_total=200",
                                                  "truth.effect='normal(0.3, 0.2)'"}
                                   << 0.53711 << 5e-6;
        QTest::newRow("five naive looks")
            << QStringList{"priors.sigma=constant(1)", "truth.effect=0",
                           "design={n_total: 100, looks: {patients: [20, 40, 60, 80, 100]}}"}
            << 0.07086 << 5e-6;
        QTest::newRow("rctbayespower") << QStringList{"n_sims=4e5",
                                                      "design={n_total: 120, randomization: simple}",
                                                      "truth.covariate=0.3",
                                                      "decision.efficacy.margin=0.1",
                                                      "priors.intercept=normal(0,10)",
                                                      "priors.effect=student_t(3,0,1)",
                                                      "priors.covariate=student_t(3,0,1)",
                                                      "priors.sigma=half_normal(10)"}
                                       << 0.547 << 0.001;
        QTest::newRow("a proportion") << QStringList{"model=proportion"} << 0.80146 << 5e-6;
        // Stages must add up to the whole trial.
        QTest::newRow("looks that test nothing")
            << QStringList{"design={n_total: 100, looks: {patients: [1, 2, 3, 5, 50, 99, 100]}}", "truth.covariate=0.7",
                           "decision.efficacy.probability=[null, null, null, null, null, null, 0.975]"}
            << 0.69236 << 5e-6;
        QTest::newRow("the level after tiny stages")
            << QStringList{"design={n_total: 6, looks: {patients: [1, 3, 4, 6]}}", "truth={effect: 0, covariate: 2}",
                           "decision.efficacy.probability=[null, null, null, 0.975]"}
            << 0.025 << 0.0;
        // Two comparisons with one control have the correlation ½, so both are positive with the chance ⅓.
        QTest::newRow("all of two arms") << QStringList{"design={n_total: 90, allocation: [1, 1, 1]}", "truth.effect=0",
                                                        "decision={success: all, efficacy: {probability: 0.5}}"}
                                         << 1.0 / 3 << 0.0;
        QTest::newRow("any of five arms") << QStringList{"design={n_total: 90, allocation: [1, 1, 1, 1, 1, 1]}",
                                                         "truth.effect=0", "decision.efficacy.probability=0.5"}
                                          << 5.0 / 6 << 0.0;
        QTest::newRow("a treated rate")
            << QStringList{"model=binary", "n_sims=2e5", "design.n_total=200",
                           "truth={control_rate: 0.3, treated_rate: 0.48817774, covariate: 0.5}",
                           "priors.effect='student_t(3,0,1)'"}
            << 0.735 << 5e-4;
        // A huge trial of the margin 0.3 succeeds when the drawn effect is above it.
        for (const auto& [prior, share] : {std::pair{"uniform(0, 1)", 0.7},
                                           {"student_t(1, 0.1, 0.2)", 0.25},
                                           {"lognormal(-1.5039728, 0.3)", 0.158655},
                                           {"gamma(2, 5)", 0.557825},
                                           {"gamma(0.5, 1.6666667)", 0.317311},
                                           {"beta(2, 1)", 0.91}}) {
            QTest::newRow(prior) << QStringList{QString("truth={sigma: 0.01, effect: '%1'}").arg(prior),
                                                "design.n_total=1e4",
                                                "decision.efficacy={margin: 0.3, probability: 0.5}"}
                                 << share << 5e-6;
        }
    }

    void powerHasTheReferenceValues()
    {
        QFETCH(QStringList, changes);
        QFETCH(double, power);
        QFETCH(double, digits);
        std::vector<std::string> overrides;
        for (const QString& change : changes)
            overrides.push_back(change.toStdString());
        const Result result = Workspace().run(plainTrial, overrides);
        const double error = std::sqrt(power * (1 - power) / first(result, "n_sims"));
        VERIFY_NEAR(first(result, "p_efficacy"), power, 4 * error + digits);
        VERIFY_NEAR(first(result, "se_efficacy") / error, 1, 0.01);
    }

    void rulesCombineAsTheySay()
    {
        // With sigma known and n = 100 the estimate is N(0.3, 0.2²). Efficacy needs it above 0.392 and above 0.5;
        // futility holds below 0.6, but efficacy wins.
        const Result result =
            Workspace().run(plainTrial, {"design.n_total=100", "truth.effect=0.3", "priors.sigma=constant(1)",
                                         "decision.efficacy=[{probability: 0.975}, {margin: 0.5, probability: 0.5}]",
                                         "decision.futility={margin: 0.6, probability: 0.5}"});
        VERIFY_NEAR(first(result, "p_efficacy"), 0.158655, 0.001); // Φ(−1), within four standard errors
        VERIFY_NEAR(first(result, "p_futility"), 0.841345, 0.001);
        QCOMPARE(first(result, "p_none"), 0.0);
        VERIFY_NEAR(first(result, "prob_mean"), 0.855578, 0.001); // Φ(1.5/√2)
    }

    void binaryTrialsHaveTheirExpectedEvents()
    {
        const Result result = Workspace().run(plainTrial, {"model=binary", "n_sims=2e4", "design.n_total=201",
                                                           "truth={control_rate: 0.25, effect: 1.0986123}"});
        VERIFY_NEAR(first(result, "events_mean"), 101 * 0.25 + 100 * 0.5, 0.19); // four standard errors
    }

    void aGridCrossesItsKeysAndChangesNoCondition()
    {
        const Workspace space;
        const Result grid =
            space.run(plainTrial, {"n_sims=20001", "grid={design.n_total: [2, 128], truth.effect: [0, 0.5]}"});
        QCOMPARE(
            split(space.read("out/table.csv"), '\n').front(),
            "condition,design.n_total,truth.effect,n_total,n_sims,p_efficacy,p_futility,p_none,se_efficacy,se_futility,"
            "p_efficacy_nonbinding,p_early,n_mean,se_n_mean,n_median,enrolled_mean,events_mean,dropped_mean,"
            "duration_mean,p_short,p_skipped,threshold,prob_mean,p_stop_accrual,type_one_error,type_one_error_at");
        QCOMPARE(grid.kept().numbers("truth.effect"), (Numbers{0, 0.5, 0, 0.5}));
        QCOMPARE(grid.kept().numbers("p_skipped"), (Numbers{1, 1, 0, 0}));
        const Result alone = space.run(plainTrial, {"n_sims=20001", "performance={threads: 3, batch_size: 1e6}"});
        QVERIFY(grid.table.column("prob_mean").number(3) == first(alone, "prob_mean"));
        QVERIFY(first(space.run(plainTrial, {"n_sims=20001", "seed=2"}), "prob_mean") != first(alone, "prob_mean"));

        const Series curve =
            power::curveChart(grid.table, "design.n_total", "p_efficacy", "se_efficacy", {}).series.at(1);
        QCOMPARE(curve.name, "effect 0.5");
        QCOMPARE(curve.x, (Numbers{2, 128}));
        VERIFY_NEAR(curve.high[1] - curve.y[1], 1.96 * std::sqrt(0.8 * 0.2 / 20001), 1e-4);
    }

    void scenariosVaryKeysTogetherOutsideTheGrid()
    {
        const Result result =
            Workspace().run(plainTrial, {"n_sims=1e4", "decision.efficacy.probability={type: obf, alpha: 0.1}",
                                         "scenarios=[{truth.effect: 0.1, truth.sigma: 2}, {design: {n_total: 50}}]",
                                         "grid={decision.efficacy.probability.alpha: [0.025, 0.05]}"});
        QCOMPARE(result.kept().numbers("truth.effect"), (Numbers{0.1, 0.1, 0.5, 0.5}));
        QCOMPARE(result.kept().numbers("truth.sigma"), (Numbers{2, 2, 1, 1}));
        QCOMPARE(result.kept().numbers("n_total"), (Numbers{128, 128, 50, 50}));
        VERIFY_NEAR(result.table.column("threshold").number(3), 0.95, 1e-7);
    }

    void aKeyThatIsSetReplacesItsAxis()
    {
        const auto columnWith = [](const char* column, const std::string& setting) {
            const std::string job =
                "{analysis: power, n_sims: 100, type_one_error: false, scenarios: [truth: {sigma: 2}], "
                "grid: {design.n_total: [20, 40], truth.effect: [0.1, 0.2], design.allocation: [[1, 1]]}}";
            return Workspace().run(job, {setting}).kept().numbers(column);
        };
        QCOMPARE(columnWith("n_total", "design.n_total=30"), (Numbers{30, 30}));
        QCOMPARE(columnWith("truth.effect", "truth.effect=[0.3, 0.4, 0.5]"), (Numbers{0.3, 0.4, 0.5, 0.3, 0.4, 0.5}));
        QCOMPARE(columnWith("truth.effect", "truth={effect: 0.7}"), (Numbers{0.7, 0.7}));
        QCOMPARE(columnWith("n_total", "design.allocation=[1, 3]"), (Numbers{20, 20, 40, 40}));
        QCOMPARE(columnWith("n_total", "design.allocation=null"), (Numbers{20, 20, 40, 40}));
        QCOMPARE(columnWith("truth.sigma", "truth.sigma=3"), (Numbers{3, 3, 3, 3}));
    }

    void summariesAreThoseOfTheT()
    {
        // With n = 20, E s = 0.986214 and t(18) = 2.100922.
        const double error = 0.986214 * std::sqrt(0.2) * 3;
        for (const char* prior : {"flat", "'normal(0, 1e4)'"}) {
            const Result result =
                Workspace().run(plainTrial, {"n_sims=1e5", "summaries=true", "design.n_total=20",
                                             "truth={effect: 2, sigma: 3}", concat("priors.effect=", prior)});
            VERIFY_NEAR(first(result, "post_mean"), 2, 0.017); // four standard errors
            VERIFY_NEAR(first(result, "bias"), first(result, "post_q500") - 2, 1e-4);
            VERIFY_NEAR(first(result, "post_sd"), error * std::sqrt(18.0 / 16), 0.004);
            VERIFY_NEAR(first(result, "post_q975") - first(result, "post_q025"), 2 * 2.100922 * error, 0.015);
            VERIFY_NEAR(first(result, "coverage"), 0.95, 0.003);
        }
    }

    void countsPassTwoToThe32()
    {
        const Workbench workbench = testWorkbench();
        const Settings settings = checkJob({plainTrial}, workbench).settings;
        const power::TrialFactories kernels{power::cpuTrialKernels};
        power::TrialStage stage({power::Study(settings).condition(0)}, {.trials = 1LL << 33}, kernels);
        const std::int64_t blocks = stage.plan().blocks;
        const auto engine = makeCpuEngine(1);
        const auto worker = stage.makeWorker(engine->slot(0));
        const BlockOutput late = worker->compute({blocks / 2, 1}).front();
        QVERIFY(late != worker->compute({0, 1}).front());
        for (std::int64_t block = 0; block < blocks; ++block)
            stage.collect(block, late);
        const power::Tally tally = stage.takeTallies().front();
        QCOMPARE(tally.trials, 1LL << 33);
        VERIFY_NEAR(tally.power(), 0.80146, 4 * 0.4 / std::sqrt(stage.plan().itemsPerBlock));
        QCOMPARE(stage.plan().resultBytes, 0U);
    }

    void badDesignsAreRefusedByKey()
    {
        const std::string hundred = concat("[", join(std::vector<std::string>(100, "3"), ","), "]");
        const std::vector<std::pair<std::string, const char*>> cases{
            {"decision.efficacy.probability=97.5", "For 97.5%, write 0.975"},
            {"truth.sigma=0", "truth.sigma is 0"},
            {"truth.control_rate=0.3", "applies only where model is binary"},
            {"design.allocation=[1]", "a list of 2"},
            {"priors.effect='normal(0, -1)'", "above 0"},
            {"priors.effect='gauss(0, 1)'", "must be normal(mean, sd)"},
            {"decision.futility.margin=0", "decision.futility.probability is missing"},
            {"design.looks.patients=[64, 60, 128]", "design.looks.patients is [64, 60, 128], but must be increasing"},
            {"design.looks.patients=[64, 100]", "ends with design.n_total"},
            {"design.looks.fractions=[0.5, 0.9]", "ends with 1"},
            {"design.looks.fractions=[0.5, 0.501, 1]", "far enough apart"},
            {"design.looks.events=[10]", "design.looks.events applies only where model is survival"},
            {"design.looks.times=[10]", "needs design.accrual"},
            {"design.looks={patients: [128], fractions: [1]}", "Give only one"},
            {"design.dropout.proportion=0.1", "design.dropout needs a design.follow_up"},
            {"design.dropout.proportion=1", "below 1"},
            {"design.accrual.pattern=ramp", "design.accrual.rate is missing"},
            {"model=survival", "design.accrual.rate is missing"},
            {"truth.effect=[0.1, 0.2]", "one for each treated arm"},
            {"truth.effect='gauss(0, 1)'", "truth.effect is"},
            {"truth.effect='uniform(1, 0)'", "low below high"},
            {"truth.sigma='normal(1, 0.5)'", "stays above 0"},
            {"truth.sigma=pilot", "needs pilot data"},
            {"priors.sigma=half_normal(0)", "above 0"},
            {"decision.efficacy.probability=[0.9, 0.95]", "a value for each look"},
            {"decision.efficacy.probability={type: hsd, alpha: 0.025}", "alpha and gamma"},
            {"decision.efficacy.probability={type: obf, alpha: 2.5}", "decision.efficacy.probability.alpha is 2.5"},
            {"decision.efficacy.probability={type: ofb, alpha: 0.025}", "wang_tsiatis"},
            {"scenarios=[{truth.effect: 1}, {design.looks.patients: [50, 100]}]",
             "in condition 2, design.looks.patients"},
            {"scenarios=[{n_sims: 5}]", "cannot vary n_sims"},
            {"task=analyse", "input is missing"},
            {"task=rescore", "must name the one result.h5"},
            {"truth.effect=null", "truth.effect is missing"},
            {"grid={truth.efect: [1]}", "Did you mean truth.effect?"},
            {"grid={truth.sigma: [1, -1]}", "in condition 2, truth.sigma is -1"},
            {"grid={truth.effect: 1}", "must have a list"},
            {concat("grid={truth.effect: ", hundred, ", truth.sigma: ", hundred, ", design.n_total: ", hundred, "}"),
             "limit is 100,000"}};
        const Workspace space;
        for (const auto& [change, message] : cases)
            VERIFY_CONTAINS(errorOf([&] { space.run(plainTrial, {change}); }), message);
        QCOMPARE(space.list(""), "");
    }

    void doubtfulJobsAreWarnedOf()
    {
        const std::string warnings =
            warningsOf(Workspace().run(plainTrial, {"n_sims=100", "priors.effect='normal(0, 0.04)'"}));
        VERIFY_CONTAINS(warnings, "n_sims is 100");
        VERIFY_CONTAINS(warnings, "priors.effect is under a quarter");
    }
};

WARPFIT_TEST(PowerTest);

} // namespace
} // namespace warpfit::test

#include "power_test.moc"
