// No warp may execute over 30 million instructions in a launch, however long the work of one thread is.

#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/app/programs.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/gpu_testing.h"

namespace warpfit::test {
namespace {

class LaunchBoundTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { NEED_INTERPRETER(); }

    void longWorkIsDoneInShortLaunches_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<int>("points");
        QTest::addColumn<bool>("needsCpu");
        const QString trials = "analysis: power, type_one_error: false, ";
        const QString binary = trials + "model: binary, truth: {control_rate: 0.3, effect: 0.8, covariate: 0.5}, ";
        QTest::newRow("a default MCMC trial")
            << binary + "n_sims: 1, engine: mcmc, design: {n_total: 200}" << 0 << false;
        QTest::newRow("small binary trials") << binary + "n_sims: 64, design: {n_total: 20}" << 0 << false;
        QTest::newRow("many looks at a large trial")
            << binary + "n_sims: 2, store: true, design: {n_total: 12000, looks: {fractions: [0.6, 0.7, 0.8, 0.9, 1]}}"
            << 0 << false;
        QTest::newRow("quadrature over four arms")
            << binary +
                   "n_sims: 2, design: {n_total: 16, allocation: [1, 1, 1, 1]}, priors: {effect: 'student_t(3, 0, 1)'}"
            << 0 << true;
        QTest::newRow("four arms with priors of their own")
            << binary + "n_sims: 2, design: {n_total: 16, allocation: [1, 1, 1, 1]}" << 0 << false;
        QTest::newRow("Cox trials")
            << trials + "model: survival, n_sims: 2, truth: {control_median: 12, hazard_ratio: 0.7}, "
                        "design: {n_total: 420, accrual: {rate: 20}, follow_up: 60, looks: {events: [100, 200, 300]}}"
            << 0 << false;
        QTest::newRow("a huge trial") << trials + "model: binary, truth: {control_rate: 0.3, effect: 0.01, covariate: "
                                                  "0.5}, n_sims: 2, design: {n_total: 300000}"
                                      << 0 << true;
        QTest::newRow("a huge roster") << trials + "n_sims: 2, truth: {effect: 0.01}, design: {n_total: 200000, "
                                                   "follow_up: 1, dropout: {proportion: 0.1}}"
                                       << 0 << true;
        QTest::newRow("a long fit")
            << "analysis: curve_fit, formula: 'a*exp(-x/tau)+c', parameters: {a: 0.1, tau: 9, c: 0}" << 16'000 << false;
        QTest::newRow("a chain on a very long curve")
            << "analysis: curve_fit, model: exponential, method: bayes, parameters: {a: {min: 0, max: 9}, tau: {min: "
               "0, max: 9}, c: {min: 0, max: 9}}, sampler: {chains: 2, warmup: 20, draws: 20}"
            << 60'000 << true;
        QTest::newRow("a wide median") << "analysis: transform, steps: [median: {window: 9001}]" << 10'000 << true;
    }

    void longWorkIsDoneInShortLaunches()
    {
        QFETCH(QString, job);
        QFETCH(int, points);
        const Workspace space;
        const std::string yaml =
            concat("{", job.toStdString(), points > 0 ? ", " + writeDecays(space, 1, points, 1) : "", "}");
        space.write("job.yaml", yaml);
        const Ended run = interpreted(space, "run job.yaml --device gpu --output-dir gpu");
        QVERIFY2(run.status == 0, run.err.c_str());
        QTEST(run.err.find("so the CPU computed those") != std::string::npos, "needsCpu");
        const Json counts = Json::parse(space.read("counts.json"));
        for (const Json& kernel : counts.at("kernels"))
            QVERIFY2(kernel.at("longest_warp_instructions") <= 30'000'000, kernel.dump().c_str());

        // A sampler's answer has a Monte Carlo error of up to 0.01, and the rest are within the benchmark's tolerances.
        const Result gpu = readResultFile(space.path("gpu/result.h5"));
        const Result cpu = space.run(yaml);
        if (points == 0)
            VERIFY_NEAR(cell(gpu, "prob_mean"), cell(cpu, "prob_mean"), job.contains("mcmc") ? 0.04 : 0.003);
        else if (job.contains("curve_fit"))
            VERIFY_NEAR(cell(gpu, "tau"), cell(cpu, "tau"), (job.contains("bayes") ? 1 : 1e-4) * cell(cpu, "tau_se"));
        else
            QVERIFY(space.read("gpu/points.csv") == space.read("out/points.csv"));
    }
};

WARPFIT_TEST(LaunchBoundTest);

} // namespace
} // namespace warpfit::test

#include "launch_bound_test.moc"
