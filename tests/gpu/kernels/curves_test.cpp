#include "tests/gpu/kernels/gpu_test_base.h"

namespace warpfit::test {
namespace {

class CurvesTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void curveFitsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<int>("curves");
        QTest::addColumn<int>("points");
        QTest::newRow("built in") << "model: exponential" << 700 << 61;
        QTest::newRow("bounded, 5 parameters") << "formula: 'a*exp(-x/tau)+c+d*sin(3*x)+e*erf(x-5)', parameters: {a: "
                                                  "2, tau: 1, c: 0, d: {start: 0, min: 0}, e: 0}"
                                               << 300 << 61;
        QTest::newRow("9 parameters")
            << "formula: 'a*exp(-x/tau)+c+d*sin(2*x)+e*sin(3*x)+f*sin(4*x)+g*sin(5*x)+h*sin(6*x)+i*sin(7*x)', "
               "parameters: {a: 2, tau: 1, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 0}"
            << 40 << 61;
        QTest::newRow("searched") << "formula: 'a*exp(-x/tau)+c+d*voigt(x-5,0.4,0.3)*gamma(1+x/9)'" << 20 << 15;
        QTest::newRow("robust") << "model: exponential, noise: robust" << 20 << 40;
        QTest::newRow("counts") << "model: exponential, noise: poisson" << 20 << 40;
        QTest::newRow("global") << "model: exponential, parameters: {tau: {shared: true}}" << 60 << 30;
        QTest::newRow("long") << "model: exponential" << 2 << 50'003;
    }

    void curveFitsAgreeWithTheCpu()
    {
        QFETCH(QString, job);
        QFETCH(int, curves);
        QFETCH(int, points);
        const Workspace space(makeWorkbench());
        const std::string yaml = fitJob(writeDecays(space, curves, points, freshSeed()) + ", " + job.toStdString());
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY(gpu.summary.at("device").at("kind") == "gpu");
        QVERIFY(space.repeatsTable(yaml, {onGpu, "performance.batch_size=1"}));
        for (int curve = 0; curve < curves; ++curve) {
            const double se = cell(cpu, "tau_se", curve);
            QCOMPARE(statusOf(gpu, curve), statusOf(cpu, curve));
            VERIFY_NEAR(cell(gpu, "tau", curve), cell(cpu, "tau", curve), 1e-4 * se);
            VERIFY_NEAR(cell(gpu, "tau_se", curve), se, 1e-4 * se);
            VERIFY_NEAR(cell(gpu, "tau_lo", curve), cell(cpu, "tau_lo", curve), 0.02 * se);
        }
    }

    void posteriorsAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        const std::string yaml =
            fitJob(writeDecays(space, 5, 40, freshSeed()) +
                   ", model: exponential, method: bayes, sampler: {chains: 7}, parameters: {a: {min: 0, max: 9}, "
                   "tau: {prior: 'lognormal(0, 1)'}, c: {prior: 'normal(0, 2)'}}");
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY(space.repeatsTable(yaml, {onGpu, "performance.batch_size=3"}));
        // Rounding sends the chains different ways, so each has its own Monte Carlo error: under 0.02 sd.
        for (int curve = 0; curve < 5; ++curve) {
            for (const std::string name : {"a", "tau", "noise_sd"}) {
                const double sd = cell(cpu, name + "_se", curve);
                VERIFY_NEAR(cell(gpu, name, curve), cell(cpu, name, curve), 0.15 * sd);
                VERIFY_NEAR(cell(gpu, name + "_se", curve), sd, 0.15 * sd);
            }
        }
    }
};

WARPFIT_TEST(CurvesTest);

} // namespace
} // namespace warpfit::test

#include "curves_test.moc"
