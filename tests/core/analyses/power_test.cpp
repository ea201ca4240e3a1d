#include "core/analyses/power/conditions.h"
#include "core/analyses/power/power_views.h"
#include "core/base/text.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

constexpr const char* trial = "analysis: power\nn_sims: 2e6\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n";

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
                                               "truth={control_rate: 0.3, effect: 0.8, covariate: 0.5}"}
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
    }

    void powerHasTheReferenceValues()
    {
        QFETCH(QStringList, changes);
        QFETCH(double, power);
        QFETCH(double, digits);
        std::vector<std::string> overrides;
        for (const QString& change : changes)
            overrides.push_back(change.toStdString());
        const Result result = Workspace().run(trial, overrides);
        const double error = std::sqrt(power * (1 - power) / first(result, "n_sims"));
        VERIFY_NEAR(first(result, "p_efficacy"), power, 4 * error + digits);
        VERIFY_NEAR(first(result, "se_efficacy") / error, 1, 0.01);
    }

    void rulesCombineAsTheySay()
    {
        // With sigma known and n = 100 the estimate is N(0.3, 0.2²). Efficacy needs it above 0.392 and above 0.5;
        // futility holds below 0.6, but efficacy wins.
        const Result result =
            Workspace().run(trial, {"design.n_total=100", "truth.effect=0.3", "priors.sigma=constant(1)",
                                    "decision.efficacy=[{probability: 0.975}, {margin: 0.5, probability: 0.5}]",
                                    "decision.futility={margin: 0.6, probability: 0.5}"});
        VERIFY_NEAR(first(result, "p_efficacy"), 0.158655, 0.001); // Φ(−1), within four standard errors
        VERIFY_NEAR(first(result, "p_futility"), 0.841345, 0.001);
        QCOMPARE(first(result, "p_none"), 0.0);
        VERIFY_NEAR(first(result, "prob_mean"), 0.855578, 0.001); // Φ(1.5/√2)
    }

    void binaryTrialsHaveTheirExpectedEvents()
    {
        const Result result = Workspace().run(trial, {"model=binary", "n_sims=2e4", "design.n_total=201",
                                                      "truth={control_rate: 0.25, effect: 1.0986123}"});
        VERIFY_NEAR(first(result, "events_mean"), 101 * 0.25 + 100 * 0.5, 0.19); // four standard errors
    }

    void blockedRandomizationFollowsItsRule()
    {
        const Workbench workbench = testWorkbench();
        for (const auto& [control, treated] : {std::pair{1, 1}, {1, 2}, {3, 1}, {3, 7}}) {
            std::array<int, 2> counts{};
            for (int patient = 1; patient < 40; ++patient) {
                const int total = control + treated;
                ++counts.at(patient * control - counts[0] * total >= patient * treated - counts[1] * total ? 0 : 1);
                if (patient < 2)
                    continue;
                const std::string yaml = concat("{analysis: power, truth: {effect: 0}, design: {n_total: ", patient,
                                                ", allocation: [", control, ", ", treated, "]}}");
                QCOMPARE(power::conditionsOf(checkJob({yaml}, workbench).settings).front().design.patients[0],
                         counts[0]);
            }
        }
    }

    void aGridCrossesItsKeysAndChangesNoCondition()
    {
        const Workspace space;
        const Result grid =
            space.run(trial, {"n_sims=20001", "grid={design.n_total: [2, 128], truth.effect: [0, 0.5]}"});
        QCOMPARE(
            split(space.read("out/table.csv"), '\n').front(),
            "condition,design.n_total,truth.effect,n_total,n_sims,p_efficacy,p_futility,p_none,se_efficacy,se_futility,"
            "p_efficacy_nonbinding,p_early,n_mean,se_n_mean,n_median,enrolled_mean,events_mean,dropped_mean,"
            "duration_mean,p_short,p_skipped,threshold,prob_mean");
        QCOMPARE(grid.kept().numbers("truth.effect"), (Numbers{0, 0.5, 0, 0.5}));
        QCOMPARE(grid.kept().numbers("p_skipped"), (Numbers{1, 1, 0, 0}));
        const Result alone = space.run(trial, {"n_sims=20001", "performance={threads: 3, batch_size: 1e6}"});
        QVERIFY(grid.table.column("prob_mean").number(3) == first(alone, "prob_mean"));
        QVERIFY(first(space.run(trial, {"n_sims=20001", "seed=2"}), "prob_mean") != first(alone, "prob_mean"));

        const Series curve = power::powerChart(grid.table, "design.n_total", false).series.at(1);
        QCOMPARE(curve.name, "effect 0.5");
        QCOMPARE(curve.x, (Numbers{2, 128}));
        VERIFY_NEAR(curve.high[1] - curve.y[1], 1.96 * std::sqrt(0.8 * 0.2 / 20001), 1e-4);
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
            {"truth.effect=null", "truth.effect is missing"},
            {"grid={truth.efect: [1]}", "Did you mean truth.effect?"},
            {"grid={truth.sigma: [1, -1]}", "in condition 2, truth.sigma is -1"},
            {"grid={truth.effect: 1}", "must have a list"},
            {concat("grid={truth.effect: ", hundred, ", truth.sigma: ", hundred, ", design.n_total: ", hundred, "}"),
             "limit is 100,000"}};
        const Workspace space;
        for (const auto& [change, message] : cases)
            VERIFY_CONTAINS(errorOf([&] { space.run(trial, {change}); }), message);
        QCOMPARE(space.list(""), "");
    }

    void doubtfulJobsAreWarnedOf()
    {
        const std::string warnings =
            warningsOf(Workspace().run(trial, {"n_sims=100", "priors.effect='normal(0, 0.04)'"}));
        VERIFY_CONTAINS(warnings, "n_sims is 100");
        VERIFY_CONTAINS(warnings, "priors.effect is under a quarter");
    }
};

WARPFIT_TEST(PowerTest);

} // namespace
} // namespace warpfit::test

#include "power_test.moc"
