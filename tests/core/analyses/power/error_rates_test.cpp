#include "core/analyses/power/output/headline.h"
#include "core/solvers/quantiles.h"
#include "tests/support/cases.h"
#include "tests/support/trial_jobs.h"

namespace warpfit::test {
namespace {

/// A copy of one of the reported cases.
class ReportedCase : public Workspace {
public:
    explicit ReportedCase(const std::string& name) : isThere(copyCase(*this, "power/" + name)) {}

    bool isThere;

    Result runFile(const std::string& file = "job.yaml", const std::vector<std::string>& overrides = {}) const
    {
        return run(read(file), overrides);
    }

    /// Keeps the last run's folder under another name.
    void keepAs(const std::string& folder) const { std::filesystem::rename(path("out"), path(folder)); }
};

class ErrorRatesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase()
    {
        if (!ReportedCase("criteria-order").isThere)
            SKIP_VISIBLY("the reported cases are not here; set WARPFIT_TEST_DATA");
    }

    void oneUselessArmIsANullWhereAllAreNeeded()
    {
        const ReportedCase own("all-arms-alpha");
        const Result found = own.runFile();
        VERIFY_NEAR(valueOf(found, "threshold"), 0.975, slackOf(0.025));
        VERIFY_NEAR(valueOf(found, "n_total"), 369, 9);
        VERIFY_NEAR(valueOf(own.runFile("check.yaml"), "type_one_error"), 1 - 0.91632, slackOf(0.084));
    }

    void aSearchKeepsTheShapeOfABoundary()
    {
        const ReportedCase own("alpha-discards-boundary");
        const Result result = own.runFile();
        const Numbers thresholds = columnOf(result, "looks", "threshold");
        const double factor = normalQuantile(thresholds.back()) / 2.014;
        VERIFY_NEAR(factor, 1, 0.02);
        for (std::size_t look = 0; const double z : {4.333, 2.963, 2.359})
            VERIFY_NEAR(normalQuantile(thresholds[look++]), factor * z, 0.02);
        VERIFY_NEAR(valueOf(result, "n_total"), 270, 4);
        const Result late = own.runFile("futility_only.yaml");
        QCOMPARE(std::ranges::count(columnOf(late, "looks", "p_efficacy"), 0), 3);
        VERIFY_NEAR(valueOf(late, "threshold"), 0.975, slackOf(0.025));
    }

    void aNullNeedsATreatedRateThatExists()
    {
        const Workspace space;
        const std::string job = trialJob("model: binary, n_sims: 2000, design: {n_total: 200}, truth: {control_rate: "
                                         "0.15, effect: 0}, decision: {efficacy: {difference: -0.1}}");
        const Result result = space.run(job);
        QVERIFY(columnOf(result, "stress", "value")[0] < 0.1);
        QVERIFY(std::isnan(columnOf(result, "stress", "type_one_error")[0]));
        QVERIFY(columnOf(result, "stress", "type_one_error")[1] < 0.06);
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"truth.control_rate=0.05"}); }),
                        "decision.efficacy.difference and the control rate");
    }

    void anAnalysisAppliesEveryRule()
    {
        const Result result = ReportedCase("analyse-ignores-rules").runFile();
        VERIFY_NEAR(valueOf(result, "prob_efficacy"), 0.987, 0.002);
        VERIFY_NEAR(valueOf(result, "prob_efficacy_2"), 0.213, 0.004);
        VERIFY_NEAR(valueOf(result, "prob_futility"), 0.787, 0.004);
        QCOMPARE(result.table.column("verdict").text(0), "futility");
    }

    void theDefaultBinaryPriorsFavourNeitherSide()
    {
        const ReportedCase own("binary-default-prior");
        const Result result = own.runFile();
        VERIFY_NEAR(valueOf(result, "type_one_error"), 0.029, slackOf(0.029) + 5e-4);
        VERIFY_NEAR(valueOf(result, "p_efficacy"), 0.471, slackOf(0.471));
        VERIFY_NEAR(valueOf(own.runFile("superiority.yaml"), "p_efficacy"), 0.796, slackOf(0.796));
    }

    void aCovariatesUnitChangesNothing()
    {
        const ReportedCase own("covariate-unit");
        for (const char* column : {"columns.covariate=hct_fraction", "columns.covariate=hct_percent"}) {
            const Result result = own.runFile("job.yaml", {column});
            VERIFY_NEAR(valueOf(result, "prob_efficacy"), 0.987, 0.002);
            VERIFY_NEAR(valueOf(result, "mean"), 0.881, 0.005);
            VERIFY_NEAR(valueOf(result, "sd"), 0.404, 0.005);
        }
    }

    void theOrderOfCriteriaChangesNothing()
    {
        const ReportedCase own("criteria-order");
        const Result result = own.runFile();
        VERIFY_NEAR(valueOf(result, "type_one_error"), 0.025, slackOf(0.025));
        QCOMPARE(valueOf(result, "type_one_error_at"), 0);
        const Result swapped = own.runFile(
            "job.yaml", {"decision.efficacy=[{margin: 0, probability: 0.975}, {margin: 0.2, probability: 0.5}]"});
        QCOMPARE(valueOf(swapped, "type_one_error"), valueOf(result, "type_one_error"));
    }

    void aNetworkHasThePowerOfAutoAtAHighThreshold()
    {
        const ReportedCase own("neural-high-threshold");
        own.runFile("train.yaml");
        own.keepAs("trained");
        VERIFY_NEAR(valueOf(own.runFile(), "p_efficacy"),
                    valueOf(own.runFile("job.yaml", {"engine=auto"}), "p_efficacy"), 0.005);
    }

    void aHazardRatioIsNotTakenForItsLogarithm()
    {
        const ReportedCase own("ratio-margin");
        VERIFY_CONTAINS(errorOf([&] { own.runFile(); }), "decision.efficacy.ratio");
        const Result result = own.runFile("job.yaml", {"decision.efficacy={ratio: 1.3}"});
        VERIFY_NEAR(valueOf(result, "p_efficacy"), 0.432, slackOf(0.432, 20'000));
        QCOMPARE(valueOf(result, "type_one_error_at"), 1.3);
        VERIFY_CONTAINS(power::powerHeadline(result).front().value, "margin: hazard ratio 1.3");
    }

    void aRescoreKeepsTheStoredDirection()
    {
        const ReportedCase own("rescore-direction");
        const std::string job = own.read("job.yaml");
        const std::string fresh = own.tableOf(own.read("stored.yaml"), {"decision.efficacy.probability=0.99"});
        own.runFile("stored.yaml");
        own.keepAs("stored");
        VERIFY_NEAR(valueOf(own.run(job), "p_efficacy"), 0.681, slackOf(0.681, 10'000));
        QVERIFY(own.read("out/table.csv") == fresh);
    }

    void aBoundaryAtTimesSpendsByInformation()
    {
        const Result result = ReportedCase("spending-at-times").runFile();
        VERIFY_NEAR(valueOf(result, "type_one_error"), 0.025, slackOf(0.025, 1e6));
        for (std::size_t look = 0; const double threshold : {0.9999926, 0.99848, 0.99084, 0.97800})
            VERIFY_NEAR(normalQuantile(columnOf(result, "looks", "threshold")[look++]), normalQuantile(threshold),
                        0.003);
    }

    void aSurvivalTrialsDropoutNeedsItsTime()
    {
        const ReportedCase own("survival-dropout-share");
        VERIFY_CONTAINS(errorOf([&] { own.runFile(); }), "design.dropout.by");
        const Result result = own.runFile("job.yaml", {"design.dropout.by=12"});
        VERIFY_NEAR(valueOf(result, "dropped_mean"), 67.6, 0.3);
        VERIFY_NEAR(valueOf(result, "p_efficacy"), 0.684, slackOf(0.684, 20'000));
        VERIFY_CONTAINS(own.read("out/report.html"), "Mean lost to dropout");
    }
};

WARPFIT_TEST(ErrorRatesTest);

} // namespace
} // namespace warpfit::test

#include "error_rates_test.moc"
