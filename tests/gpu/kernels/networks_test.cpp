#include "tests/gpu/kernels/gpu_test_base.h"
#include "tests/support/stored_probabilities.h"

namespace warpfit::test {
namespace {

class NetworksTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    void networksLearnAndAnswerAsOnTheCpu_data()
    {
        QTest::addColumn<QString>("model");
        QTest::newRow("continuous") << "design: {n_total: 20}";
        QTest::newRow("binary") << "model: binary, design: {n_total: 50}"; // auto decides smaller ones
    }

    void networksLearnAndAnswerAsOnTheCpu()
    {
        QFETCH(QString, model);
        const Workspace space(makeWorkbench());
        const std::string job =
            concat("{analysis: power, n_sims: 3000, store: true, truth: {effect: 0.5, covariate: "
                   "0.5}, priors: {effect: 'student_t(3,0,1)'}, neural: {n_total: [20, 50], steps: 1500}, ",
                   model.toStdString(), ", seed: ", freshSeed(), "}");
        const std::string steps = concat("neural.steps=", sized(8, 60));
        const Result cpuTraining = space.run(job, {onCpu, "task=train", steps});
        const Result gpuTraining = space.run(job, {onGpu, "task=train", steps});
        for (std::size_t row = 0; row < cpuTraining.table.rowCount(); ++row)
            VERIFY_NEAR(cell(gpuTraining, "loss", row), cell(cpuTraining, "loss", row), 1e-3);
        VERIFY_NEAR(gpuTraining.summary["result"]["calibration"]["ks"].get<double>(),
                    cpuTraining.summary["result"]["calibration"]["ks"].get<double>(), 1e-3);

        space.run(job, {onCpu, "task=train"});
        const auto answers = [&](const char* device, const char* mixed) {
            return storedProbabilities(space.run(job, {device, "engine=neural", "neural.file=out/network.h5",
                                                       concat("performance.mixed_precision=", mixed)}));
        };
        const Numbers full = answers(onGpu, "false");
        QVERIFY(differences(full, answers(onCpu, "false")).worst < 1e-4);
        const double moved = differences(full, answers(onGpu, "true")).worst;
        QVERIFY(space.read("out/summary.json").find("mixed_precision") == std::string::npos);
        QVERIFY2(moved > 1e-5 && moved <= 0.003, concat(moved).c_str());
        qInfo("16 bits move a probability by %.2g", moved);
    }
};

WARPFIT_TEST(NetworksTest);

} // namespace
} // namespace warpfit::test

#include "networks_test.moc"
