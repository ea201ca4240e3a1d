#include "core/analyses/localize/settings/kernel_options.h"
#include "core/math/statistics.h"
#include "tests/gpu/kernels/gpu_test_base.h"
#include "tests/support/movie_truth.h"

namespace warpfit::test {
namespace {

using namespace localize;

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
    return "camera: {pixel_size_nm: 100, offset_adu: offset.npy, electrons_per_adu: gain.npy, read_noise_e: "
           "noise.npy}\n";
}

class SpotsTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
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
        const Workspace space(makeWorkbench());
        std::string job = concat("analysis: localize\ninput: rois.h5\npsf: {model: ", psf.toStdString(), "}\n");
        Optics optics{.psf = psfOf(spotSpecOf(localizeSettings(job))), .seed = freshSeed()};
        job += withMaps ? addMaps(space, optics, 64) : "camera: {pixel_size_nm: 100}\n";
        space.writeImages("rois.h5",
                          simulateRegions({sized(1100, 5003), side, side, withMaps ? SampleType::U16 : SampleType::F32},
                                          optics, {.photons = 2000, .depthNm = 400, .fieldPx = 64}));
        const Result result = space.run(job, {onGpu});
        QVERIFY(result.summary.at("device").at("kind") == "gpu");
        const std::string table = space.read("out/table.csv");
        QVERIFY(space.tableOf(job, {onGpu, "performance.batch_size=1"}) == table);
        VERIFY_NEAR(shareOfSpotsAlike(space.run(job, {onCpu}).table, result.table), 1, 0.005);
    }

    void moviesAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        Optics optics{.seed = freshSeed()};
        const std::string job = "analysis: localize\ninput: movie.npy\n" + addMaps(space, optics, 90);
        space.writeImages("movie.npy",
                          simulateMovie({70, 83, 90, SampleType::U16}, optics, scatteredSpots(83, 4, 800)));
        const Result result = space.run(job, {onGpu});
        VERIFY_NEAR(static_cast<double>(result.kept().size()), 70 * 16, 11); // the 1 % that detection allows
        VERIFY_NEAR(shareOfSpotsAlike(space.run(job, {onCpu}).table, result.table), 1, 0.005);
        QCOMPARE(space.run(job, {onGpu, "detect.threshold=1000"}).table.rowCount(), 0U);
    }

    void jointFitsAgreeWithTheCpu_data()
    {
        QTest::addColumn<QString>("psf");
        QTest::newRow("fixed") << "fixed";
        QTest::newRow("sigma_xy") << "sigma_xy";
        QTest::newRow("astigmatic") << "astigmatic, calibration: cal/astigmatism.yaml";
        QTest::newRow("spline") << "spline, calibration: cal/psf.h5";
    }

    void jointFitsAgreeWithTheCpu()
    {
        QFETCH(QString, psf);
        const Workspace space(makeWorkbench());
        const bool isDeep = psf.contains("calibration");
        Optics optics =
            isDeep ? diffractingOptics({0.1}, 20) : Optics{.staticLight = blotchesAndHotPixels({1, 48, 48}, 40)};
        if (isDeep)
            calibrateOnBeads(space, optics);
        optics.seed = freshSeed();
        const std::string job = concat(bareMovieJob, "psf: {model: ", psf.toStdString(), "}\n");
        space.writeImages("movie.npy", simulateMovie({sized(20, 500), 48, 48, SampleType::U16}, optics,
                                                     evenField(48, isDeep ? 8 : 12, 4000)));
        const Result result = space.run(job, {onGpu});
        QVERIFY(result.summary.at("device").at("kind") == "gpu");
        QCOMPARE(warningsOf(result), "");
        QVERIFY(quantile(result.kept().numbers("neighbours"), 0.9) > 0);
        QVERIFY(space.repeatsTable(job, {onGpu, "performance.batch_size=1"}));
        // A trial that is on the edge of being kept changes the molecules around it.
        VERIFY_NEAR(shareOfSpotsAlike(space.run(job, {onCpu}).table, result.table), 1, 0.05);
    }

    void lobesAreLeftOutAsOnTheCpu()
    {
        const Workspace space(makeWorkbench());
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        space.writeImages("movie.npy", simulateMovie({sized(40, 500), 48, 48, SampleType::U16}, optics,
                                                     withinDepth(800, evenField(48, 2, 5000))));
        const std::string job = concat(bareMovieJob, "psf: {model: astigmatic, calibration: cal/astigmatism.yaml}\n");
        const Result result = space.run(job, {onGpu});
        QVERIFY(result.summary.at("device").at("kind") == "gpu");
        const auto atBound = [](const Result& one) -> double { return ownOf(one).at("status_counts").at("at_bound"); };
        const double expected = atBound(space.run(job, {onCpu}));
        QVERIFY(expected >= 5);
        VERIFY_NEAR(atBound(result), expected, 0.05 * expected);
    }

    void splineRegionsAgreeWithTheCpu()
    {
        const Workspace space(makeWorkbench());
        Optics optics = diffractingOptics({0.1, 0.03, 0.03}, 20);
        calibrateOnBeads(space, optics);
        optics.seed = freshSeed();
        space.writeImages("movie.npy",
                          simulateRegions({sized(300, 5003), 13, 13}, optics, {.photons = 5000, .depthNm = 450}));
        const std::string job = concat(bareMovieJob, "psf: {model: spline, calibration: cal/psf.h5}\n");
        const Result result = space.run(job, {onGpu});
        QVERIFY(result.summary.at("device").at("kind") == "gpu");
        VERIFY_NEAR(shareOfSpotsAlike(space.run(job, {onCpu}).table, result.table), 1, 0.005);
    }

    /// With no tolerance to reach, fits of pure noise go on for all their iterations.
    void fitsThatAreTooLongForALaunchAreLeftToTheCpu()
    {
        const Workspace space(makeWorkbench());
        space.writeImages("rois.npy", simulateRegions({8, 11, 11, SampleType::F32}, {}, {.photons = 2000}));
        space.run("{analysis: localize, input: rois.npy, camera: {pixel_size_nm: 100}}",
                  {onGpu}); // which proves the kernel, as the next cannot
        space.writeImages("rois.npy", simulateRegions({6, 25, 25, SampleType::F32}, {}, {.photons = 5}));
        const std::string job = "{analysis: localize, input: rois.npy, camera: {pixel_size_nm: 100}, fit: "
                                "{max_iterations: 1000, tolerance: 1e-9}}";
        const Result result = space.run(job, {onGpu});
        VERIFY_CONTAINS(warningsOf(result), "so the CPU computed those");
        QCOMPARE(shareOfSpotsAlike(space.run(job, {onCpu}).table, result.table), 1.0);
    }
};

WARPFIT_TEST(SpotsTest);

} // namespace
} // namespace warpfit::test

#include "spots_test.moc"
