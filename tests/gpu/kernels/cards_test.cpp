#include "core/benchmark/benchmark.h"
#include "tests/gpu/kernels/gpu_test_base.h"
#include "tests/support/small_jobs.h"

namespace warpfit::test {
namespace {

class CardsTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void theDevicesPagesTestPasses() { VERIFY_CONTAINS(testGpu(0, makeWorkbench()), "Passed"); }

    /// The card is asked for the planes of a frame of a million pixels each way.
    void aSlotWorksOnAfterTheCardRunsOutOfMemory()
    {
        const Workbench workbench = makeWorkbench();
        Performance performance = Performance::automatic();
        performance.device = {DeviceRequest::Kind::Gpu};
        Progress progress;
        RunContext context({performance, *workbench.gpus, progress});
        context.dispatcher().selectDevice({});
        Slot& slot = context.dispatcher().engine().slot(0);
        const auto kernels = dynamic_cast<ModuleRuntime&>(*workbench.gpus)
                                 .kernels(&gpu::Module::makeSpotKernels, localize::cpuSpotKernels)(slot);
        const localize::SpotSetup setup;
        kernels->prepare(setup);
        const localize::ImageBatch noFrames{.count = 0, .width = 1 << 20, .height = 1 << 20};
        QVERIFY_THROWS_EXCEPTION(OutOfDeviceMemory, static_cast<void>(kernels->fitFrames(noFrames, {})));

        for (const Workload& workload :
             {workbench.workloads().front(), workbench.find("transform")->workloads().front()}) {
            const std::unique_ptr<Problem> problem = workload.prepare(5000, {});
            problem->makeResident(5000, context)();
            QVERIFY(problem->answer().correct);
        }
    }

    void everyAnalysisAgreesWithTheCpu_data()
    {
        // The tolerances are the benchmark's, in the unit column's standard errors where there is one.
        QTest::addColumn<QString>("column");
        QTest::addColumn<QString>("unit");
        QTest::addColumn<double>("tolerance");
        QTest::newRow("regions") << "x_nm"
                                 << "x_se_nm" << 0.05;
        QTest::newRow("movie") << "y_nm"
                               << "y_se_nm" << 0.05;
        QTest::newRow("continuous") << "p_efficacy"
                                    << "" << 0.003;
        QTest::newRow("binary") << "p_efficacy"
                                << "" << 0.003;
        QTest::newRow("mcmc") << "prob_mean"
                              << "" << 0.02;
        QTest::newRow("fits") << "tau"
                              << "tau_se" << 1e-4;
        QTest::newRow("posterior") << "tau"
                                   << "tau_se" << 0.25;
        QTest::newRow("pipeline") << ""
                                  << "" << 1e-4;
        QTest::newRow("maps") << "value"
                              << "std_error" << 0.05;
    }

    void everyAnalysisAgreesWithTheCpu()
    {
        QFETCH(QString, column);
        QFETCH(QString, unit);
        QFETCH(double, tolerance);
        const Workspace space(makeWorkbench());
        const std::string job = smallJob(space, QTest::currentDataTag(), freshSeed());
        const auto valuesOf = [&column](const Result& result) {
            return column.isEmpty() ? result.longArrays.at("curves/y").values->all()
                                    : result.kept().numbers(column.toStdString());
        };
        const Result cpu = space.run(job, {onCpu});
        const Numbers expected = valuesOf(cpu);
        const Numbers units = unit.isEmpty() ? Numbers(expected.size(), 1) : cpu.kept().numbers(unit.toStdString());
        const Numbers found = valuesOf(space.run(job, {onGpu}));
        QVERIFY(!expected.empty() && found.size() == expected.size());
        for (std::size_t i = 0; i < found.size(); ++i)
            VERIFY_NEAR(found[i], expected[i], tolerance * std::fmax(units[i], 0));
    }

    void twoCardsGiveTheTableOfOne_data() { everyAnalysisAgreesWithTheCpu_data(); }

    void twoCardsGiveTheTableOfOne()
    {
        const Workspace space(makeWorkbench());
        const std::vector<GpuInfo> gpus = space.workbench.gpus->survey().gpus;
        if (gpus.size() < 2 || !gpus[1].isUsable() || gpus[1].name != gpus[0].name)
            SKIP_VISIBLY("for want of a second card of the same model");
        const std::string job = smallJob(space, QTest::currentDataTag(), freshSeed());
        const std::string table = space.tableOf(job, {onGpu});
        QVERIFY(space.run(job, {"performance.device.preferred_device='gpu:0,1'"}).summary["device"]["id"] == "gpu:0,1");
        QVERIFY(space.read("out/table.csv") == table);
    }
};

WARPFIT_TEST(CardsTest);

} // namespace
} // namespace warpfit::test

#include "cards_test.moc"
