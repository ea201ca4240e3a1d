#include "core/analyses/xpcs/simulation/simulator.h"
#include "tests/gpu/kernels/gpu_test_base.h"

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
};

WARPFIT_TEST(MapsTest);

} // namespace
} // namespace warpfit::test

#include "maps_test.moc"
