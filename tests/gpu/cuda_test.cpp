#include "core/analyses/curve_fit/fit_analysis.h"
#include "core/analyses/localize/fit_settings.h"
#include "core/analyses/localize/localize_analysis.h"
#include "core/analyses/power/power_analysis.h"
#include "core/analyses/transform/transform_analysis.h"
#include "core/analyses/xpcs/simulator.h"
#include "core/analyses/xpcs/xpcs_analysis.h"
#include "core/base/text.h"
#include "core/benchmark/benchmark.h"
#include "gpu/gpu.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/random_steps.h"
#include "tests/support/stored_probabilities.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <QRandomGenerator>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr const char* onCpu = "performance.device.preferred_device=cpu";
constexpr const char* onGpu = "performance.device.preferred_device=gpu";

Workbench cudaWorkbench()
{
    Workbench workbench{.gpus = gpu::makeCudaRuntime()};
    workbench.analyses.push_back(makeLocalizeAnalysis(gpu::makeSpotKernels));
    workbench.analyses.push_back(power::makePowerAnalysis(gpu::makeTrialKernels));
    workbench.analyses.push_back(curve_fit::makeCurveFitAnalysis(gpu::makeCurveKernels));
    workbench.analyses.push_back(transform::makeTransformAnalysis(gpu::makeSignalKernels));
    workbench.analyses.push_back(xpcs::makeXpcsAnalysis(gpu::makeMapKernels));
    return workbench;
}

/// Fresh for each run, and printed so that a failure can be repeated.
std::uint64_t freshSeed()
{
    const std::uint64_t seed = qEnvironmentVariableIsSet("WARPFIT_TEST_SEED")
                                   ? qEnvironmentVariableIntValue("WARPFIT_TEST_SEED")
                                   : QRandomGenerator::global()->bounded(1'000'000);
    qInfo("WARPFIT_TEST_SEED=%d", static_cast<int>(seed));
    return seed;
}

/// A camera with all three maps, as files for a job and as optics for the simulator.
std::string addMaps(const Workspace& space, Optics& optics, int side)
{
    std::vector<float> noise;
    Camera& camera = optics.camera;
    for (int pixel = 0; pixel < side * side; ++pixel) {
        camera.offsetMap.push_back(static_cast<float>(200 + pixel % 17));
        camera.gainMap.push_back(0.4F + 0.01F * static_cast<float>(pixel % 7));
        noise.push_back(pixel % 53 == 0 ? 8 : 1.5);
        camera.varianceMap.push_back(square(noise.back()));
    }
    camera.numbers.mapWidth = side;
    space.writeFloats("offset.npy", {1, side, side}, camera.offsetMap);
    space.writeFloats("gain.npy", {1, side, side}, camera.gainMap);
    space.writeFloats("noise.npy", {1, side, side}, noise);
    return "camera: {offset_adu: offset.npy, electrons_per_adu: gain.npy, read_noise_e: noise.npy}\n";
}

/// The share of the CPU's rows that the GPU has too, to the accuracy that each promises.
double shareAlike(const Table& cpu, const Table& gpu)
{
    double alike = 0;
    for (std::size_t row = 0, other = 0; row < cpu.rowCount() && other < gpu.rowCount(); ++row) {
        const auto near = [&](std::size_t theirs, const char* column, double tolerance) {
            const double ours = cpu.column(column).number(row);
            return std::isnan(ours) || std::abs(gpu.column(column).number(theirs) - ours) <= tolerance;
        };
        // A spot on the detection threshold may be in one table only.
        for (std::size_t theirs = other; theirs < std::min(other + 3, gpu.rowCount()); ++theirs) {
            bool same = cpu.column("status").text(row) == gpu.column("status").text(theirs) &&
                        near(theirs, "frame", 0) && near(theirs, "deviance", 0.5) && near(theirs, "p_value", 0.01);
            for (const auto& [value, error] :
                 {std::pair{"x_nm", "x_se_nm"}, {"y_nm", "y_se_nm"}, {"z_nm", "z_se_nm"}, {"photons", "photons_se"}})
                same = same && near(theirs, value, 0.05 * cpu.column(error).number(row)) &&
                       near(theirs, error, 0.02 * cpu.column(error).number(row));
            if (same) {
                ++alike;
                other = theirs + 1;
                break;
            }
        }
    }
    return alike / static_cast<double>(std::max(cpu.rowCount(), gpu.rowCount()));
}

class CudaTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase()
    {
        if (const auto problem = diagnosis(gpu::makeCudaRuntime()->survey()))
            SKIP_VISIBLY(problem->c_str());
    }

    void regionFitsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("psf");
        QTest::addColumn<int>("side");
        QTest::addColumn<bool>("withMaps");
        QTest::newRow("fixed") << "fixed" << 11 << false;
        QTest::newRow("sigma") << "sigma" << 7 << true;
        QTest::newRow("sigma_xy") << "sigma_xy" << 25 << true;
        QTest::newRow("astigmatic")
            << "astigmatic, astigmatism: {sigma_x_nm: 130, sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}" << 13
            << false;
    }

    void regionFitsAgreeWithTheCpu()
    {
        QFETCH(QString, psf);
        QFETCH(int, side);
        QFETCH(bool, withMaps);
        const Workspace space(cudaWorkbench());
        std::string job = concat("analysis: localize\ninput: rois.h5\npsf: {model: ", psf.toStdString(), "}\n");
        Optics optics{.psf = psfOf(localizeSettings(job)), .seed = freshSeed()};
        if (withMaps)
            job += addMaps(space, optics, 64);
        space.writeImages("rois.h5", simulateRegions({5003, side, side, withMaps ? SampleType::U16 : SampleType::F32},
                                                     optics, {.photons = 2000, .depthNm = 400, .fieldPx = 64}));
        const Result result = space.run(job, {onGpu});
        QVERIFY(result.summary.at("device").at("kind") == "gpu");
        const std::string table = space.read("out/table.csv");
        QVERIFY(space.tableOf(job, {onGpu, "performance.batch_size=1"}) == table);
        VERIFY_NEAR(shareAlike(space.run(job, {onCpu}).table, result.table), 1, 0.005);
    }

    void moviesAgreeWithTheCpu()
    {
        const Workspace space(cudaWorkbench());
        Optics optics{.seed = freshSeed()};
        const std::string job = "analysis: localize\ninput: movie.npy\n" + addMaps(space, optics, 90);
        space.writeImages("movie.npy",
                          simulateMovie({70, 83, 90, SampleType::U16}, optics, scatteredSpots(83, 4, 800)));
        const Result result = space.run(job, {onGpu});
        VERIFY_NEAR(static_cast<double>(result.kept().size()), 70 * 16, 11); // the 1 % that detection allows
        VERIFY_NEAR(shareAlike(space.run(job, {onCpu}).table, result.table), 1, 0.005);
        QCOMPARE(space.run(job, {onGpu, "detect.threshold=1000"}).table.rowCount(), 0U);
    }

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
        const Workspace space(cudaWorkbench());
        const std::string yaml =
            concat("{analysis: power, n_sims: 10007, decision: {futility: {margin: 0.2, probability: 0.6}}, seed: ",
                   freshSeed(), ", ", job.toStdString(), "}");
        const Result cpu = space.run(yaml, {onCpu});
        const Result gpu = space.run(yaml, {onGpu});
        QVERIFY(space.repeatsTable(yaml, {onGpu, "performance.batch_size=1"}));
        // Both devices see the same trials, so only rounding can tip a few.
        for (const char* column : {"p_efficacy", "p_futility", "prob_mean"}) {
            for (std::size_t row = 0; row < cpu.table.rowCount(); ++row)
                VERIFY_NEAR(gpu.table.column(column).number(row), cpu.table.column(column).number(row), 5e-4);
        }
    }

    void sampledTrialsPassTheirAudit()
    {
        const Result result = Workspace(cudaWorkbench())
                                  .run(concat("{analysis: power, model: binary, n_sims: 100, audit: {trials: 40}, "
                                              "design: {n_total: 30}, truth: {effect: 1, covariate: 0.5}, seed: ",
                                              freshSeed(), "}"),
                                       {onGpu});
        QVERIFY2(result.summary["result"]["audit"]["within_sampling_error"] == true, warningsOf(result).c_str());
    }

    void networksLearnAndAnswerAsOnTheCpu_data()
    {
        QTest::addColumn<QString>("model");
        QTest::newRow("continuous") << "priors: {effect: 'student_t(3,0,1)'}";
        QTest::newRow("binary") << "model: binary";
    }

    void networksLearnAndAnswerAsOnTheCpu()
    {
        QFETCH(QString, model);
        const Workspace space(cudaWorkbench());
        const std::string job = concat("{analysis: power, n_sims: 3000, store: true, truth: {effect: 0.5, covariate: "
                                       "0.5}, design: {n_total: 20}, neural: {n_total: [20, 50], steps: 1500}, ",
                                       model.toStdString(), ", seed: ", freshSeed(), "}");
        const Result cpuLesson = space.run(job, {onCpu, "task=train", "neural.steps=60"});
        const Result gpuLesson = space.run(job, {onGpu, "task=train", "neural.steps=60"});
        for (std::size_t row = 0; row < 2; ++row)
            VERIFY_NEAR(cell(gpuLesson, "loss", row), cell(cpuLesson, "loss", row), 1e-3);
        VERIFY_NEAR(gpuLesson.summary["result"]["calibration"]["ks"].get<double>(),
                    cpuLesson.summary["result"]["calibration"]["ks"].get<double>(), 1e-3);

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

    void realTrialsAgreeWithTheCpu()
    {
        const Workspace space(cudaWorkbench());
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
        const Workspace space(cudaWorkbench());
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
        QTest::newRow("long") << "model: exponential" << 2 << 50'003;
    }

    void curveFitsAgreeWithTheCpu()
    {
        QFETCH(QString, job);
        QFETCH(int, curves);
        QFETCH(int, points);
        const Workspace space(cudaWorkbench());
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
        }
    }

    void posteriorsAgreeWithTheCpu()
    {
        const Workspace space(cudaWorkbench());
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

    void pipelinesAgreeWithTheCpu()
    {
        const Workspace space(cudaWorkbench());
        for (int seed = 0; seed < 60; ++seed) {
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

    void longFloatSeriesAndSpectraAgreeWithTheCpu()
    {
        const Workspace space(cudaWorkbench());
        const std::string input = writeDecays(space, 45, 32'768, freshSeed());
        for (const char* steps : {"gaussian: {sigma: 2}, derivative, normalize", "fft"}) {
            const std::string job = concat("{analysis: transform, ", input, ", steps: [", steps, "]}");
            const auto y = [&](const char* device) {
                return space.run(job, {device}).longArrays.at("curves/y").values->all();
            };
            VERIFY_NEAR(largestShareOfRange(y(onGpu), y(onCpu)), 0, 1e-6); // a float's last digit
        }
    }

    void theDevicesPagesTestPasses() { VERIFY_CONTAINS(testGpu(0, cudaWorkbench()), "Passed"); }

    void aSlotWorksOnAfterRunningOutOfMemory()
    {
        const Workbench workbench = cudaWorkbench();
        Performance performance = Performance::automatic();
        performance.device = {DeviceRequest::Kind::Gpu};
        Progress progress;
        Dispatcher dispatcher(performance, *workbench.gpus, progress, {});
        QVERIFY_THROWS_EXCEPTION(OutOfDeviceMemory,
                                 static_cast<void>(dispatcher.engineFor({}).slot(0).lendInput(std::size_t{1} << 46U)));
        for (const Workload& workload :
             {workbench.workloads().front(), workbench.find("transform")->workloads().front()}) {
            const std::unique_ptr<Problem> problem = workload.prepare(5000, {});
            problem->makeResident(5000, dispatcher)();
            QVERIFY(problem->answer().correct);
        }
    }
};

WARPFIT_TEST(CudaTest);

} // namespace
} // namespace warpfit::test

#include "cuda_test.moc"
