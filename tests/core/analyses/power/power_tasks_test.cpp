#include "core/analyses/power/output/headline.h"
#include "core/analyses/power/output/power_views.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

std::string powerJob(const std::string& keys)
{
    return concat("{analysis: power, ", keys, "}");
}

constexpr const char* sequential = "n_sims: 2e4, design: {n_total: 120, looks: {fractions: [0.5, 1]}, accrual: {rate: "
                                   "10}, follow_up: 3}, truth: {effect: 0.4}";

class PowerTasksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void bothEnginesAgreeOnTheSameTrials_data()
    {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<int>("patients");
        const std::vector<std::pair<const char*, const char*>> jobs{
            {"continuous", "truth: {effect: 0.4, covariate: 0.5}, priors: {intercept: 'normal(0,10)', effect: "
                           "'student_t(3,0,1)', covariate: 'student_t(3,0,1)', sigma: half_normal(10)}"},
            {"proportion", "design: {allocation: [1, 1, 1]}, truth: {effect: [0.2, 0.6]}"},
            {"binary", "truth: {control_rate: 0.3, effect: 0.8, covariate: 0.5}"},
            {"survival", "design: {accrual: {rate: 10}, follow_up: 6, looks: {fractions: [0.5, 1]}}, truth: "
                         "{control_median: 12, hazard_ratio: 0.6}"}};
        for (const auto& [model, keys] : jobs) {
            for (const int patients : {20, 200})
                QTest::addRow("%s %d", model, patients) << QString("model: %1, %2").arg(model, keys) << patients;
        }
    }

    void bothEnginesAgreeOnTheSameTrials()
    {
        QFETCH(QString, keys);
        QFETCH(int, patients);
        const Workspace space;
        const std::string job = powerJob("n_sims: 96, summaries: true, " + keys.toStdString());
        const std::string size = concat("design.n_total=", patients);
        const Result quick = space.run(job, {size, "audit={trials: 96}"});
        const Json& audit = quick.summary.at("result").at("audit");
        QVERIFY2(audit.at("within_sampling_error") == true, warningsOf(quick).c_str());
        QVERIFY(audit.at("trials") == 96);
        // Sampling error tips up to 1.6 % of trials at each look: 3 ± 1.7 of these.
        QVERIFY(audit.at("max_error") < 0.05 && audit.at("decisions_agree") > 0.89 && audit.at("max_rhat") < 1.02 &&
                audit.at("min_ess") > 400);

        // A thousand effective draws leave errors of 0.016 and 0.03 SD in each trial, and a tenth of that in their
        // mean.
        const Result sampled = space.run(job, {size, "engine=mcmc"});
        VERIFY_NEAR(cell(sampled, "prob_mean"), cell(quick, "prob_mean"), 0.006);
        for (const char* column : {"post_mean", "post_sd", "post_q025", "post_q975"})
            VERIFY_NEAR(cell(sampled, column), cell(quick, column), 0.04 * cell(quick, "post_sd"));
    }

    void anAuditWarnsWhereTheEnginesDiffer()
    {
        // Short chains stay in one of this posterior's two modes.
        const Result result = Workspace().run(
            powerJob("n_sims: 16, design: {n_total: 200}, truth: {effect: 0.7}, priors: {effect: 'cauchy(0, 1e-4)'}, "
                     "audit: {trials: 64}, "
                     "decision: {efficacy: {margin: 0.1}}, mcmc: {chains: 1, warmup: 100, draws: 400}"));
        VERIFY_CONTAINS(warningsOf(result), "The audit found a difference");
    }

    void rescoringEqualsAFreshRun_data()
    {
        QTest::addColumn<QStringList>("changes");
        QTest::newRow("fixed") << QStringList{"grid={design.n_total: [60, 120], truth.effect: [0, 0.4]}"};
        QTest::newRow("random") << QStringList{"summaries=true", "design.dropout.proportion=0.2",
                                               "design.allocation=[1, 1, 1]", "truth.effect='normal(0.3, 0.3)'"};
        QTest::newRow("survival") << QStringList{"model=survival", "design.looks={events: [20, 50, 70]}",
                                                 "truth={control_median: 6, effect: 0.5}"};
        QTest::newRow("sampled") << QStringList{"engine=mcmc", "n_sims=40", "mcmc={chains: 1}"};
    }

    void rescoringEqualsAFreshRun()
    {
        QFETCH(QStringList, changes);
        std::vector<std::string> overrides{
            "decision={efficacy: {margin: 0}, futility: {margin: 0.2, probability: 0.9}}"};
        for (const QString& change : changes)
            overrides.push_back(change.toStdString());
        const Workspace space;
        const std::string unstored = space.tableOf(powerJob(sequential), overrides);
        overrides.emplace_back("store=true");
        QCOMPARE(space.tableOf(powerJob(sequential), overrides), unstored);
        space.write("stored.h5", space.read("out/result.h5"));

        const std::string decision = "{direction: higher, efficacy: [{margin: 0.2, probability: 0.5}, {probability: "
                                     "{type: pocock, alpha: 0.05}}], futility: {probability: 0.4}}";
        overrides.back() = "decision=" + decision;
        const std::string fresh = space.tableOf(powerJob(sequential), overrides);
        const std::string freshLooks = space.read("out/looks.csv");
        const Result rescored = space.run(powerJob("task: rescore, input: stored.h5, decision: " + decision));
        QCOMPARE(space.read("out/table.csv"), fresh);
        QCOMPARE(space.read("out/looks.csv"), freshLooks);
        QCOMPARE(space.tableOf(rescored.job), fresh);
        QCOMPARE(warningsOf(space.run(rescored.job)), "");
    }

    void rescoringRefusesWhatItCannotDo()
    {
        const Workspace space;
        const auto rescore = [&space](const char* store) {
            space.run(powerJob(sequential), {store});
            space.write("stored.h5", space.read("out/result.h5"));
            return errorOf(
                [&] { space.run(powerJob("task: rescore, input: stored.h5, decision: {efficacy: {margin: 0.1}}")); });
        };
        VERIFY_CONTAINS(rescore("store=false"), "store: true");
        VERIFY_CONTAINS(rescore("store=true"), "only for the margin 0");
        VERIFY_CONTAINS(errorOf([&] { space.run(powerJob(sequential), {"store=true", "n_sims=1e11"}); }), "memory");
    }

    void calibrationFindsPococksLevel()
    {
        const std::string job = powerJob("task: calibrate, calibrate: {alpha: 0.025}, n_sims: 1e6, priors: {sigma: "
                                         "constant(1)}, truth: {effect: 0}, "
                                         "design: {n_total: 100, looks: {patients: [20, 40, 60, 80, 100]}}, decision: "
                                         "{futility: {probability: 0.5}}");
        const Workspace space;
        const Result result = space.run(job);
        VERIFY_NEAR(cell(result, "threshold"), 0.99209, 2.3e-4); // Φ(2.413), within four standard errors
        VERIFY_NEAR(cell(result, "p_efficacy_nonbinding"), 0.025, 4 * std::sqrt(2 * 0.025 * 0.975 / 1e6));
        const std::string table = space.read("out/table.csv");
        QCOMPARE(
            space.tableOf(job, {"task=simulate", concat("decision.efficacy.probability=", cell(result, "threshold"))}),
            table);
    }

    void calibrationIsTheLowestThresholdWhereProbabilitiesAreTied()
    {
        const std::string job = powerJob("task: calibrate, calibrate: {alpha: 0.05}, n_sims: 2e4, model: binary, "
                                         "truth: {effect: 0, control_rate: 0.3}, design: {n_total: 24}");
        const Result result = Workspace().run(job);
        QVERIFY(cell(result, "p_efficacy") <= 0.05);
        QVERIFY(cell(Workspace().run(job, {"task=simulate",
                                           concat("decision.efficacy.probability=", cell(result, "threshold") - 1e-5)}),
                     "p_efficacy") > 0.05);
    }

    void aSearchFindsTheSizeOfTheTTest()
    {
        const Result result = Workspace().run(powerJob("task: search, n_sims: 2e6, search: {power: 0.8, n_total: [10, "
                                                       "301], step: 2}, grid: {truth.effect: [0.5, 0.1, 9]}"));
        QCOMPARE(result.kept().numbers("n_total"), (Numbers{128, 301, 10}));
        QCOMPARE(result.kept().numbers("reached"), (Numbers{1, 0, 1}));
        VERIFY_CONTAINS(warningsOf(result), "In condition 2, no size");
    }

    void aSearchFindsTheFirstToothOfASaw()
    {
        std::vector<std::string> sizes;
        for (int size = 10; size <= 120; ++size)
            sizes.push_back(concat(size));
        const std::string job = powerJob(
            "model: binary, n_sims: 1e4, truth: {control_rate: 0.2, treated_rate: 0.6}, search: {n_total: [10, 120]}");
        const Numbers powers = Workspace()
                                   .run(job, {concat("grid={design.n_total: [", join(sizes, ","), "]}")})
                                   .kept()
                                   .numbers("p_efficacy");
        QVERIFY(!std::ranges::is_sorted(powers));
        for (int percent = 30; percent < 98; percent += 4) {
            const auto first =
                std::ranges::find_if(powers, [percent](double power) { return power >= percent / 100.0; }) -
                powers.begin();
            QCOMPARE(cell(Workspace().run(job, {"task=search", concat("search.power=", percent / 100.0)}), "n_total"),
                     10.0 + static_cast<double>(first));
        }
    }

    void oneJobCalibratesAndSearches()
    {
        // Jennison and Turnbull 2000, tables 2.1 and 2.2: five Pocock looks need 1.207 times the 4·(3.2415/0.2)² =
        // 1,051 patients of one.
        const Result result =
            Workspace().run(powerJob("task: search, n_sims: 3e5, search: {power: 0.9, alpha: 0.025, n_total: [100, "
                                     "3000], step: 10}, priors: {sigma: constant(1)}, "
                                     "truth: {effect: 0.2}, design: {looks: {fractions: [0.2, 0.4, 0.6, 0.8, 1]}}"));
        VERIFY_NEAR(cell(result, "n_total"), 1273, 20);
        VERIFY_NEAR(cell(result, "threshold"), 0.99209, 4e-4);
        VERIFY_NEAR(result.tables.at("null").column("p_efficacy_nonbinding").number(0), 0.025, 0.002);
    }

    void theHeadlineNamesWhatItGives()
    {
        const Workspace space;
        const Result null =
            space.run(powerJob("design: {n_total: 100, looks: {fractions: [0.5, 1]}}, truth: {effect: 0}, decision: "
                               "{efficacy: {probability: 0.8}, futility: {probability: 0.5}}"));
        QVERIFY(cell(null, "p_efficacy_nonbinding") > cell(null, "p_efficacy") + 0.005);
        const Fact error = power::powerHeadline(null).front();
        QCOMPARE(error.label, "Type I error");
        VERIFY_NEAR(std::stod(error.value), 100 * cell(null, "p_efficacy_nonbinding"), 0.051);

        const Result uncertain = space.run(powerJob(
            "design: {n_total: 100}, truth: {effect: 0.5, sigma: 'uniform(1, 2)'}, grid: {truth.covariate: [0.5]}"));
        QVERIFY(power::powerHeadline(uncertain).front().label.starts_with("Assurance"));
        VERIFY_CONTAINS(space.read("out/report.html"), "and a baseline covariate");
    }

    void theReportStandsAloneAndKeepsTextAsText()
    {
        const Workspace space;
        space.run(powerJob(sequential), {"model=binary", "truth={control_rate: 0.3, odds_ratio: 2}", "seed=77",
                                         "decision.efficacy.probability={type: obf, alpha: 0.025}"});
        const std::string report = space.read("out/report.html");
        for (const char* part : {"odds ratio 2, rate 30% to 46.2%", "Type I error", "Brien-Fleming spending", "seed 77",
                                 "<svg", "Monte Carlo standard error", "control_rate: 0.3", "0.99848"})
            VERIFY_CONTAINS(report, part);
        QVERIFY(report.find("src=") == std::string::npos && report.find("nan") == std::string::npos);
        QCOMPARE(
            split(space.read("out/looks.csv"), '\n').front(),
            "condition,look,threshold,p_efficacy,p_futility,n_mean,time_mean,p_stop_accrual,information,events_mean,"
            "p_efficacy_null,p_futility_null");

        space.write("data.csv", "arm,y\nc,1\nc,2\n<script>,4\n<script>,3\n");
        space.run(powerJob("task: analyse, input: data.csv, columns: {arm: arm, control: c, outcome: y}"));
        VERIFY_CONTAINS(space.read("out/report.html"), "&lt;script&gt;");
        QVERIFY(space.read("out/report.html").find("<script") == std::string::npos);
        QCOMPARE(space.list("out"), "report.html result.h5 summary.json table.csv");
    }

    void everyExampleHasItsViewsAfterBeingReadBack()
    {
        const Workspace space;
        for (const Example& example : space.workbench.find("power")->examples()) {
            const bool trains = example.job.find("task: train") != std::string::npos;
            space.run(example.job, {trains ? "neural.steps=200" : "n_sims=500"});
            const Result result = readResultFile(space.path("out/result.h5"));
            const std::vector<power::View> views = power::viewsOf(result);
            QVERIFY(views.size() >= (trains ? 3U : 4U));
            for (const power::View& view : views) {
                const auto content = view.make(view.options.size() - 1);
                const auto* chart = std::get_if<Chart>(&content);
                QVERIFY2(chart ? !chart->series.at(0).x.empty() : std::get<Sheet>(content).rows.size() > 1,
                         view.name.c_str());
            }
        }
    }
};

WARPFIT_TEST(PowerTasksTest);

} // namespace
} // namespace warpfit::test

#include "power_tasks_test.moc"
