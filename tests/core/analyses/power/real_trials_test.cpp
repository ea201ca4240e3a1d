#include "core/base/text.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

std::string jobOn(const std::string& file, const std::string& keys)
{
    return concat("{analysis: power, task: analyse, input: '", (dataFolder() / "power" / file).string(), "', ", keys,
                  "}");
}

constexpr const char* anorexia = "columns: {arm: Treat, control: Cont, outcome: Postwt, covariate: Prewt}";
constexpr const char* indomethacin = "model: binary, columns: {arm: rx, control: 0_placebo, outcome: outcome, success: "
                                     "1_yes}, decision: {direction: lower}, priors: {effect: 'student_t(3, 0, 1)'}";
constexpr const char* veteran =
    "model: survival, baseline: constant, columns: {arm: trt, control: 1, outcome: time, event: status}";
constexpr const char* small =
    "{analysis: power, task: analyse, input: data.csv, columns: {arm: arm, control: a, outcome: y}}";

class RealTrialsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void publishedTrialsGiveTheirAnswers_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<int>("row");
        QTest::addColumn<Numbers>("expected"); // n, mean, SD and probability
        QTest::addColumn<double>("tolerance");
        const auto job = [](const char* file, const char* keys) { return QString::fromStdString(jobOn(file, keys)); };
        QTest::newRow("anorexia CBT") << job("anorexia.csv", anorexia) << 0 << Numbers{72, 4.0971, 1.9220, 0.98300}
                                      << 1e-5;
        QTest::newRow("anorexia FT") << job("anorexia.csv", anorexia) << 1 << Numbers{72, 8.6601, 2.2261, 0.99991}
                                     << 1e-5;
        QTest::newRow("indomethacin") << job("indo_rct.csv", indomethacin) << 0 << Numbers{602, -0.6655, 0.2464, 0.9972}
                                      << 2e-4;
        QTest::newRow("veteran") << job("veteran.csv", veteran) << 0 << Numbers{137, -0.0921, 0.1766, 0.6994} << 2e-4;
        QTest::newRow("polyps") << job("polyps.csv", "columns: {arm: treatment, control: placebo, outcome: number12m, "
                                                     "covariate: baseline}, decision: {direction: lower}")
                                << 0 << Numbers{20, -23.839, 7.645, 0.99797} << 1e-5;
    }

    void publishedTrialsGiveTheirAnswers()
    {
        NEED_DATA();
        QFETCH(QString, job);
        QFETCH(int, row);
        QFETCH(Numbers, expected);
        QFETCH(double, tolerance);
        const Workspace space;
        const Result result = space.run(job.toStdString());
        QCOMPARE(cell(result, "n", row), expected[0]);
        VERIFY_NEAR(cell(result, "mean", row), expected[1], 10 * tolerance * expected[2]);
        VERIFY_NEAR(cell(result, "sd", row), expected[2], 10 * tolerance * expected[2]);
        VERIFY_NEAR(cell(result, "prob_efficacy", row), expected[3], tolerance);
        QVERIFY(std::isnan(cell(result, "rhat", row)));
        QCOMPARE(warningsOf(result).find("dropped 2 rows") != std::string::npos, expected[0] == 20);

        const Result sampled = space.run(job.toStdString(), {"engine=mcmc"});
        const double error = 1 / std::sqrt(cell(sampled, "ess", row));
        QVERIFY(error < 0.04 && cell(sampled, "rhat", row) < 1.01);
        VERIFY_NEAR(cell(sampled, "mean", row), expected[1], 4 * error * expected[2]);
        VERIFY_NEAR(cell(sampled, "prob_efficacy", row), expected[3],
                    4 * error * std::sqrt(expected[3] * (1 - expected[3])) + 0.001);
    }

    void pilotValuesAreTheDatasEstimates()
    {
        NEED_DATA();
        const Workspace space;
        const auto pilot = [&space](const std::string& job, const char* truth, std::string design = "{n_total: 100}") {
            return space.run(job, {"task=simulate", "n_sims=2e4", concat("truth=", truth), "design=" + design});
        };
        const Result weights = pilot(jobOn("anorexia.csv", anorexia), "{effect: pilot, sigma: pilot, covariate: pilot}",
                                     "{n_total: 90, allocation: [1, 1, 1]}");
        const Json& estimates = weights.summary.at("result").at("pilot");
        VERIFY_NEAR(estimates.at("sigma"), 6.9782, 5e-5);
        VERIFY_NEAR(estimates.at("effect").at(1), 8.6601, 5e-5);
        QCOMPARE(weights.inputs.size(), 1U);
        VERIFY_NEAR(cell(pilot(jobOn("anorexia.csv", anorexia), "{effect: 3.4891, sigma: pilot}", "{n_total: 128}"),
                         "p_efficacy"),
                    0.80146, 0.012);
        VERIFY_CONTAINS(errorOf([&] { pilot(jobOn("anorexia.csv", anorexia), "{effect: pilot}"); }), "2 treated arms");

        // Four standard errors.
        VERIFY_NEAR(cell(pilot(jobOn("indo_rct.csv", indomethacin), "{control_rate: pilot, treated_rate: pilot}"),
                         "events_mean"),
                    50 * (52 / 307.0 + 27 / 295.0), 0.1);
        const Json survival = pilot(jobOn("veteran.csv", veteran), "{control_median: pilot, effect: pilot}",
                                    "{n_total: 100, accrual: {rate: 1}, follow_up: 200}")
                                  .summary.at("result")
                                  .at("pilot");
        VERIFY_NEAR(survival.at("intercept"), std::log(64 / 7945.0), 1e-12);
        VERIFY_NEAR(survival.at("effect").at(0), std::log(7945 / 8718.0), 1e-12);
    }

    void aLogisticPilotIsTheMaximumLikelihoodFit()
    {
        // The odds are 1/3, 1, 1 and 3, which arm and x explain exactly.
        std::string csv = "arm,x,y\n";
        for (int i = 0; i < 16; ++i)
            csv += concat(i < 8 ? "a," : "b,", i / 4 % 2, ",", i % 4 < 1 + i / 8 + i / 4 % 2 ? 1 : 0, "\n");
        const Workspace space;
        space.write("data.csv", csv);
        const Json pilot = space
                               .run(small, {"task=simulate", "model=binary", "columns.covariate=x", "n_sims=10",
                                            "design.n_total=50", "truth={effect: pilot, covariate: pilot}"})
                               .summary.at("result")
                               .at("pilot");
        VERIFY_NEAR(pilot.at("effect").at(0), std::log(3.0), 1e-9);
        VERIFY_NEAR(pilot.at("covariate"), std::log(3.0) * std::sqrt(4.0 / 15), 1e-9);
    }

    void theInterceptsPriorIsOnTheMeanOverThePatients()
    {
        // A tight prior at the grand mean of 5 then says nothing of the effect, however far the covariate is from 0.
        const Workspace space;
        space.write("data.csv", "arm,x,y\na,101,1\na,102,3\na,103,2\nb,101,7\nb,102,9\nb,103,8\n");
        const Result result =
            space.run(small, {"columns.covariate=x", "priors={intercept: 'normal(5, 0.001)', sigma: constant(1)}"});
        VERIFY_NEAR(cell(result, "mean"), 6, 0.002);
        VERIFY_NEAR(cell(result, "sd"), std::sqrt(2.0 / 3), 0.002);
    }

    void eachDataSetStandsAlone()
    {
        const Workspace space;
        const std::string second = "B,a,0.2\nB,a,0.3\nB,t,0.5\nB,t,0.7\nB,t,0.6\n";
        space.write("data.csv", "site,arm,y\nA,a,0.9\nA,a,0.8\nA,t,0.1\nA,t,0.3\nC,t,0.5\n" + second);
        const std::vector<std::string> overrides{"model=proportion", "columns.by=site", "priors.effect='normal(0, 2)'"};
        const Result all = space.run(small, overrides);
        QCOMPARE(all.table.column("dataset").text(2), "B");
        QVERIFY(std::isnan(cell(all, "mean", 1)));
        VERIFY_CONTAINS(warningsOf(all), "lacks controls");
        space.write("data.csv", "site,arm,y\n" + second);
        QCOMPARE(cell(space.run(small, overrides), "mean"), cell(all, "mean", 2));
        VERIFY_NEAR(cell(space.run(small, {"model=proportion"}), "mean"), std::log(3.5) / 3 - std::log(3.0 / 28) / 2,
                    1e-6);
    }

    void everyRowUnderTheHeaderIsAPatient()
    {
        const Workspace space;
        for (const char* separator : {",", ";", "\t"}) {
            std::string csv = concat("Visit 2\nid", separator, "Arm", separator, "y\n");
            for (const auto& [id, arm, outcome] : {std::tuple{"Min", "a", "no"},
                                                   {"#2", "a", "no"},
                                                   {"3", "b", "yes"},
                                                   {"Max", "b", "NA"},
                                                   {"Sum", "b", "no"}})
                csv += concat(id, separator, arm, separator, outcome, "\n");
            space.write("data.csv", csv);
            const Result result = space.run(small, {"model=binary", "columns.success=yes"});
            QCOMPARE(cell(result, "n"), 4.0);
            VERIFY_CONTAINS(warningsOf(result), "dropped 1 row");
        }
    }

    void aMisspeltArmIsPointedOut()
    {
        const Workspace space;
        space.write("data.csv", "arm,y\na,1\na,2\na,4\na,3\nb,3\nb.,5\nb,4\nb,7\nb,6\n");
        VERIFY_CONTAINS(warningsOf(space.run(small)), "the arm \"b.\" has only 1 patient.");
    }

    void badDataAreRefusedByPlace()
    {
        struct Case {
            const char* csv;
            std::vector<std::string> overrides;
            const char* message;
        };
        const std::vector<Case> cases{
            {"arm,y\na,1\na,2\nb,oops\nb,3\nb,4\n", {}, "data.csv:4: column \"y\" has \"oops\""},
            {"arm,z\na,1\nb,2\n", {}, "columns.outcome names"},
            {"arm,y\nA,1\nb,2\n", {}, "It has \"A\", \"b\""},
            {"arm,y\na,1\nb,2\n", {}, "too few patients"},
            {"arm,y\na,1\na,1\nb,2\nb,2\n", {}, "no scatter"},
            {"arm,y\na,0.5\nb,1\n", {"model=proportion"}, "data.csv:3: column \"y\" has \"1\", but a proportion"},
            {"arm,y\na,0\nb,1\nb,2\n", {"model=binary"}, "data.csv:4"},
            {"arm,y\na,no\nb,yes\n", {"model=binary"}, "columns.success is \"1\""},
            {"arm,y,e\na,3,1\nb,4,2\n", {"model=survival", "columns.event=e"}, "1 for an event"},
            {"arm,y,e\na,3,1\nb,-4,1\n", {"model=survival", "columns.event=e"}, "survival time"},
            {"arm,y\na,1\nb,1\nc,1\nd,1\ne,1\nf,1\ng,1\n", {}, "at most 6 arms"}};
        const Workspace space;
        for (const Case& one : cases) {
            space.write("data.csv", one.csv);
            VERIFY_CONTAINS(errorOf([&] { space.run(small, one.overrides); }), one.message);
        }
    }
};

WARPFIT_TEST(RealTrialsTest);

} // namespace
} // namespace warpfit::test

#include "real_trials_test.moc"
