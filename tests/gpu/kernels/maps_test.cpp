#include "core/analyses/xpcs/simulation/simulator.h"
#include "core/analyses/xpcs/simulation/speckle.h"
#include "core/io/images/npy.h"
#include "tests/gpu/kernels/gpu_test_base.h"
#include "tests/support/map_jobs.h"

namespace warpfit::test {
namespace {

class MapsTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void mapFitsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("job");
        QTest::newRow("flow") << "model: laminar_flow";
        QTest::newRow("static and robust") << "model: static, scaling: shared, nlsq: {loss: soft_l1}, bad_frames: [70]";
        QTest::newRow("consensus") << "model: laminar_flow, frames: [1, 40], method: cmc, cmc: {shards: 2}, mcmc: "
                                      "{chains: 2, warmup: 60, draws: 100}, "
                                      "parameters: {alpha: {fixed: -0.5}, beta: {fixed: -0.4}, D_offset: {fixed: 300}, "
                                      "gamma_dot_t_offset: {fixed: 5e-5}}";
    }

    void mapFitsAgreeWithTheCpu()
    {
        QFETCH(QString, job);
        const Workspace space(makeWorkbench());
        xpcs::SimulatedMaps maps = xpcs::SimulatedMaps::ring(6, 150, 30);
        maps.seed = freshSeed();
        xpcs::writeApsFile(space.path("maps.hdf"), maps.file());
        const std::string yaml =
            concat("{analysis: xpcs, input: maps.hdf, gap: 2e6, shear_form: homodyne, ", job.toStdString(), "}");
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY(
            space.repeatsTable(yaml, {onGpu, "performance.batch_size=1", "performance.strategy_override=streaming"}));
        for (std::size_t row = 0; row < cpu.table.rowCount(); ++row) {
            const double error = std::fmax(cell(cpu, "std_error", row), 0);
            VERIFY_NEAR(cell(gpu, "value", row), cell(cpu, "value", row), (job.contains("cmc") ? 1 : 0.02) * error);
        }
    }

    void correlationsAgreeWithTheCpu_data()
    {
        QTest::addColumn<int>("side");
        QTest::addColumn<int>("frames");
        QTest::addColumn<double>("photons");
        QTest::addColumn<bool>("isFloat");
        QTest::addColumn<bool>("twoTime");
        QTest::newRow("many tiles") << 100 << sized(24, 300) << 0.5 << false << true;
        QTest::newRow("several patches of floats") << 12 << 1060 << 0.1 << true << true;
        QTest::newRow("a long multi-tau") << 12 << 4500 << 3.0 << false << false;
    }

    void correlationsAgreeWithTheCpu()
    {
        QFETCH(int, side);
        QFETCH(int, frames);
        QFETCH(double, photons);
        QFETCH(bool, isFloat);
        QFETCH(bool, twoTime);
        const Workspace space(makeWorkbench());
        RandomStream random(freshSeed(), 0, 0);
        std::vector<std::uint16_t> counts(std::size_t{1} * frames * side * side);
        std::ranges::generate(counts, [&] { return xpcs::photonCount(photons, random); });
        if (isFloat)
            space.writeFloats("frames.npy", {frames, side, side}, {counts.begin(), counts.end()});
        else
            writeNpy(space.path("frames.npy"), {frames, side, side, SampleType::U16}, std::as_bytes(std::span(counts)));
        xpcs::writeQMapFile(space.path("qmap.hdf"), xpcs::concentricRings(side, {0.003, 0.005}, 3));
        const std::string yaml =
            concat("{analysis: xpcs, task: correlate, input: frames.npy, qmap: qmap.hdf, dt: 1, correlate: {two_time: ",
                   twoTime ? "true" : "false", "}}");
        const auto correlationsOn = [&](const std::string& device) {
            space.run(yaml, {device});

            Numbers all;
            for (const char* name :
                 {"multitau/normalized_g2", "multitau/normalized_g2_err", "twotime/correlation_map/c2_00002"})
                std::ranges::copy(storedNumbers(space.path("out/maps.h5"), concat("/xpcs/", name)),
                                  std::back_inserter(all));
            return all;
        };
        const Numbers cpu = correlationsOn(onCpu);
        const Numbers gpu = correlationsOn(onGpu);
        VERIFY_CONTAINS(space.read("out/summary.json"), "gpu:0");
        QCOMPARE(gpu.size(), cpu.size());
        for (std::size_t i = 0; i < cpu.size(); ++i)
            VERIFY_NEAR(gpu[i], cpu[i], 2e-6 * std::max(cpu[i], 1.0));
    }
};

WARPFIT_TEST(MapsTest);

} // namespace
} // namespace warpfit::test

#include "maps_test.moc"
