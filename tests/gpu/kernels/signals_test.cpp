#include "tests/gpu/kernels/gpu_test_base.h"
#include "tests/support/random_steps.h"

namespace warpfit::test {
namespace {

class SignalsTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void pipelinesAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        for (int seed = 0; seed < sized(24, 60); ++seed) {
            const std::string job = randomPipelineJob(space, seed);
            Result cpu;
            if (!errorOf([&] { cpu = space.run(job, {onCpu}); }).empty())
                continue;
            const Result gpu = space.run(job, {onGpu});
            const std::string points = space.read("out/points.csv");
            QVERIFY2(space.repeatsTable(job, {onGpu, "chunk_points=1000", "performance.batch_size=1"}) &&
                         space.read("out/points.csv") == points,
                     job.c_str());
            // Derivatives of a smooth curve magnify rounding errors, some pipelines without limit. So the seeds are
            // fixed, and the tolerance is wider than a single step's 1e-9.
            for (const auto& [name, array] : cpu.longArrays)
                QVERIFY2(largestShareOfRange(gpu.longArrays.at(name).values->all(), array.values->all()) < 1e-5,
                         concat(name, " of ", job).c_str());
        }
    }

    void longFloatSeriesAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        const std::string job = concat("{analysis: transform, ", writeDecays(space, 45, 32'768, freshSeed()),
                                       ", steps: [gaussian: {sigma: 2}, derivative, normalize]}");
        const auto y = [&](const char* device) {
            return space.run(job, {device}).longArrays.at("curves/y").values->all();
        };
        VERIFY_NEAR(largestShareOfRange(y(onGpu), y(onCpu)), 0, 1e-6); // a float's last digit
    }

    /// The curvature of a line is rounding error alone, which differs from device to device.
    void roundingErrorDoesNotFailACard()
    {
        const Workspace space(makeWorkbench());
        std::vector<Numbers> columns(2);
        for (int i = 0; i < 3000; ++i) {
            columns[0].push_back(0.1 * i + 0.01 * std::sin(i));
            columns[1].push_back(3.7 * columns[0].back() + 100.1);
        }
        writeColumns(space, "line.csv", "x,y", columns);
        const Result result = space.run("{analysis: transform, input: line.csv, steps: [formula: {y: 'exp(log(y))'}, "
                                        "derivative: {order: 2}, normalize]}",
                                        {onGpu});
        QVERIFY(result.summary["device"]["kind"] == "gpu");
    }
};

WARPFIT_TEST(SignalsTest);

} // namespace
} // namespace warpfit::test

#include "signals_test.moc"
