#include "tests/gpu/kernels/gpu_test_base.h"

namespace warpfit::test {
namespace {

class TrialsTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void trialsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("job");
        QTest::newRow("continuous") << "truth: {effect: 0.4, covariate: 0.5}, grid: {design.n_total: [5, 200], "
                                       "priors.effect: [flat, 'student_t(3,0,1)', 'cauchy(0,0.01)']}";
        QTest::newRow("binary") << "model: binary, truth: {effect: 0.8, control_rate: 0.3}, grid: {design.n_total: "
                                   "[41, 200], truth.covariate: [null, 0.5]}";
        QTest::newRow("general priors")
            << "summaries: true, truth: {effect: 'normal(0.4, 0.2)'}, priors: {sigma: half_normal(2), effect: "
               "'cauchy(0,1)'}, design: {looks: {fractions: [0.5, 1]}, follow_up: 1, dropout: {proportion: 0.1}}, "
               "grid: {design.n_total: [12, 400]}";
        QTest::newRow("survival") << "model: survival, truth: {hazard_ratio: [0.6, 1], control_median: 9}, design: "
                                     "{n_total: 150, allocation: [2, 1, 1], randomization: simple, accrual: {rate: 9, "
                                     "pattern: poisson}, follow_up: 9, looks: {events: [40, 90]}}";
        QTest::newRow("stored and calibrated")
            << "task: calibrate, store: true, truth: {effect: 0}, design: {n_total: 60, looks: {fractions: [0.5, 1]}}";
    }

    void trialsAgreeWithTheCpu()
    {
        QFETCH(QString, job);
        const Workspace space(makeWorkbench());
        const std::string yaml = concat("{analysis: power, n_sims: ", sized(2003, 10007),
                                        ", decision: {futility: {margin: 0.2, probability: 0.6}}, seed: ", freshSeed(),
                                        ", ", job.toStdString(), "}");
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY(space.repeatsTable(yaml, {onGpu, "performance.batch_size=1"}));
        // Both devices see the same trials, so only rounding can tip a few.
        for (const char* column : {"p_efficacy", "p_futility", "prob_mean"}) {
            for (std::size_t row = 0; row < cpu.table.rowCount(); ++row)
                VERIFY_NEAR(gpu.table.column(column).number(row), cpu.table.column(column).number(row), 5e-4);
        }
    }

    void adaptiveTrialsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("job");
        const QString looks = "accrual: {rate: 9}, follow_up: 1, looks: {fractions: [0.5, 1]}";
        const QString predictive = "decision: {futility: {predictive: 0.2}, stop_accrual: {predictive: 0.7}}";
        QTest::newRow("binary predictions")
            << "model: binary, truth: {control_rate: 0.3, treated_rate: 0.6}, design: {n_total: 24, " + looks + "}, " +
                   predictive;
        QTest::newRow("normal predictions")
            << "truth: {effect: 0.6, covariate: 1}, design: {n_total: 50, dropout: {hazard: 0.1}, " + looks + "}, " +
                   predictive;
        QTest::newRow("Cox predictions") << "model: survival, truth: {control_median: 2, shape: 1.5, cured: 0.1, "
                                            "periods: {from: [0, 1], hazard_ratio: [0.7, 0.4]}}, "
                                            "design: {n_total: 60, accrual: {from: [0, 2], rate: [4, 9]}, follow_up: "
                                            "5, looks: {events: [15, 40]}}, " +
                                                predictive;
        QTest::newRow("allocation") << "model: binary, truth: {effect: [0, 1]}, design: {n_total: 60, allocation: [1, "
                                       "1, 1], adapt: {allocation: probability}, " +
                                           looks + "}";
        QTest::newRow("borrowing and selection")
            << "truth: {effect: [0, 0.6]}, priors: {control: [{weight: 0.5, prior: 'normal(0, 0.2)'}, {weight: 0.5, "
               "prior: 'normal(0, 2)'}]}, "
               "design: {n_total: 60, allocation: [1, 1, 1], adapt: {keep_best: 1}, " +
                   looks + "}";
        QTest::newRow("a difference with a covariate")
            << "model: binary, truth: {effect: 0.5, covariate: 1}, decision: {efficacy: {difference: -0.1}}, design: "
               "{n_total: 30}";
    }

    void adaptiveTrialsAgreeWithTheCpu()
    {
        QFETCH(QString, job);
        const Workspace space(makeWorkbench());
        const int trials = sized(96, 10007);
        const std::string yaml = concat("{analysis: power, type_one_error: false, n_sims: ", trials,
                                        ", seed: ", freshSeed(), ", ", job.toStdString(), "}");
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY2(warningsOf(gpu) == warningsOf(cpu), warningsOf(gpu).c_str());
        for (const char* column : {"p_efficacy", "p_futility", "p_stop_accrual", "prob_mean"})
            VERIFY_NEAR(cell(gpu, column), cell(cpu, column), 5e-4 + 1.0 / trials);
    }

    void sampledTrialsPassTheirAudit()
    {
        const Result result =
            Workspace(makeWorkbench())
                .run(concat("{analysis: power, model: binary, n_sims: 100, audit: {trials: ", sized(4, 40),
                            "}, "
                            "design: {n_total: 30}, truth: {effect: 1, covariate: 0.5}, seed: ",
                            freshSeed(), "}"),
                     {onGpu});
        QVERIFY2(result.summary["result"]["audit"]["within_sampling_error"] == true, warningsOf(result).c_str());
    }

    /// Its chains stop and go on many times, at other steps for each size of batch.
    void sampledTrialsDoNotDependOnWhereTheyPause()
    {
        const Workspace space(makeWorkbench());
        const std::string job =
            concat("{analysis: power, type_one_error: false, n_sims: 40, engine: mcmc, summaries: true, "
                   "mcmc: {chains: 2, warmup: 100, draws: 200}, truth: {effect: 0.4}, design: {n_total: 80, "
                   "looks: {fractions: [0.5, 1]}}, seed: ",
                   freshSeed(), "}");
        const Result cpu = space.run(job, {onCpu});
        VERIFY_NEAR(cell(space.run(job, {onGpu}), "prob_mean"), cell(cpu, "prob_mean"), 0.02);
        QVERIFY(space.repeatsTable(job, {onGpu, "performance.batch_size=1"}));
    }

    void realTrialsAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        std::string csv = "site,arm,x,y\n";
        RandomStream random(freshSeed(), 0, 0);
        for (int i = 0; i < 300; ++i)
            csv += concat(i % 5, ",", i % 3, ",", random.uniform(), ",", random.uniform() < 0.3 ? 1 : 0, "\n");
        space.write("data.csv", csv);
        const std::string job = "{analysis: power, task: analyse, model: binary, input: data.csv, columns: {by: site, "
                                "arm: arm, control: 0, covariate: x, outcome: y}}";
        const Result cpu = space.run(job, {onCpu});
        const Result gpu = space.run(job, {onGpu});
        for (const char* column : {"mean", "sd", "prob_efficacy"})
            QVERIFY(largestShareOfRange(gpu.kept().numbers(column), cpu.kept().numbers(column)) < 0.004);
    }
};

WARPFIT_TEST(TrialsTest);

} // namespace
} // namespace warpfit::test

#include "trials_test.moc"
