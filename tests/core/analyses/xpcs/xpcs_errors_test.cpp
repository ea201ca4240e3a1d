// Intervals against the truth, on speckle from first principles.

#include "core/base/text.h"
#include "core/io/images/npy.h"
#include "tests/support/map_jobs.h"
#include "tests/support/speckle_maps.h"
#include "tests/support/testing.h"

#include <cmath>

namespace warpfit::test {
namespace {

/// Empty if at least 90% of the intervals hold the truth, and the errors are 0.75 to `widest` times the scatter.
std::string shortfall(const Result& result, const std::vector<std::pair<std::string, double>>& truths,
                      double widest = 1.6)
{
    std::string found;
    for (const auto& [name, truth] : truths) {
        const Coverage coverage(result, name, truth);
        const std::string line = concat(name, " covers ", coverage.share, " at ", roundedNumber(coverage.errorRatio),
                                        " times the scatter. ");
        qInfo("%s", line.c_str());
        found += coverage.share >= 0.9 && coverage.errorRatio >= 0.75 && coverage.errorRatio <= widest ? "" : line;
    }
    return found;
}

class XpcsErrorsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void intervalsOfDiffusionCover()
    {
        for (const SpeckleRing& ring : {SpeckleRing{.frames = 50, .decays = 4, .pixels = 300},
                                        {.frames = 60, .decays = 30, .pixels = 150, .modes = 1, .photons = 20},
                                        {.frames = 70, .decays = 7, .pixels = 900, .modes = 1, .photons = 0.1},
                                        {.frames = 40, .decays = 5, .angles = 4, .pixels = 150}}) {
            const Workspace space;
            const std::string job = ring.writeMaps(space, 150 * repeats());
            const Result changing = space.run(job, {"model=static"});
            QCOMPARE(shortfall(changing, {{"D_mean", ring.meanTransport()}}), "");
            QVERIFY(changing.summary["result"]["converged"] == true);
            const Result steady = space.run(job, {"model=steady"});
            QCOMPARE(shortfall(steady, {{"D", ring.meanTransport()}, {"contrast", 1.0 / ring.modes}}), "");
            QCOMPARE(steady.table.rowCount(), 150U * repeats() * (1 + 2 * ring.angles));
        }
    }

    void intervalsOfAnExponentThatShowsCover()
    {
        const Workspace space;
        const SpeckleRing ring{.frames = 90, .decays = 25, .alpha = -0.6, .pixels = 600};
        const Result result = space.run(ring.writeMaps(space, 150 * repeats()), {"model=static"});
        QCOMPARE(shortfall(result, {{"D_mean", ring.meanTransport()}, {"alpha", ring.alpha}}), "");
    }

    void intervalsOfFlowCoverAndAStaticFitSuggestsIt()
    {
        const Workspace space;
        const SpeckleRing ring{.frames = 40, .decays = 4, .shearRate = 1e-4, .angles = 4, .pixels = 300};
        const std::string job = ring.writeMaps(space, 100 * repeats());
        QCOMPARE(shortfall(space.run(job, {"model=laminar_flow"}), {{"D_mean", ring.meanTransport()},
                                                                    {"gamma_dot_mean", ring.shearRate},
                                                                    {"phi0", SpeckleRing::phi0}}),
                 "");
        const Result sheared = space.run(job, {"model=static", "input=speckle_0.hdf"});
        VERIFY_CONTAINS(warningsOf(sheared), "laminar_flow");
        QVERIFY(sheared.summary["result"]["suggested_model"] == "laminar_flow");
    }

    void shearThatFewMapsResolveIsFound()
    {
        // Along the flow the decay is over within a frame, so those maps may have any contrast.
        const Workspace space;
        const SpeckleRing ring{.frames = 50, .decays = 5, .shearRate = 7e-4, .angles = 8, .pixels = 300, .modes = 1};
        const Result result = space.run(ring.writeMaps(space, 6), {"model=laminar_flow"});
        for (int file = 0; file < 6; ++file) {
            VERIFY_NEAR(named(result, "phi0", "value", file), SpeckleRing::phi0,
                        4 * named(result, "phi0", "std_error", file));
            VERIFY_NEAR(named(result, "gamma_dot_mean", "value", file), ring.shearRate,
                        4 * named(result, "gamma_dot_mean", "std_error", file));
        }
    }

    void whereThereIsNoShearItsIntervalReachesZero()
    {
        const Workspace space;
        const std::string job = SpeckleRing{.frames = 40, .angles = 4}.writeMaps(space, 30);
        QVERIFY(warningsOf(space.run(job, {"model=static"})).find("laminar_flow") == std::string::npos);
        const Result result = space.run(job, {"model=laminar_flow"});
        int claimed = 0;
        for (int file = 0; file < 30; ++file)
            claimed += named(result, "gamma_dot_mean", "lower", file) > 0 ? 1 : 0;
        QVERIFY2(claimed <= 3, concat(claimed).c_str());
    }

    void posteriorsCover()
    {
        const Workspace space;
        const SpeckleRing ring{.frames = 36, .decays = 6};
        const Result result = space.run(ring.writeMaps(space, 60 * repeats()),
                                        {"model=static", "method=mcmc", "mcmc={chains: 2, warmup: 150, draws: 250}"});
        QCOMPARE(shortfall(result, {{"D_mean", ring.meanTransport()}}, 2.2), "");
    }

    void intervalsOfG2Cover()
    {
        const SpeckleRing ring{.frames = 120, .decays = 24, .exponent = 0.8, .pixels = 200};
        const Workspace space;
        const double rate = ring.decays / ring.frames / 2;
        QCOMPARE(shortfall(space.run(ring.writeMaps(space, 150 * repeats()), {"model=g2"}),
                           {{"rate", rate}, {"exponent", 0.8}}),
                 "");
    }

    void intervalsOfMultiTauG2Cover_data()
    {
        QTest::addColumn<double>("decays");
        QTest::newRow("long") << 48.0;
        QTest::newRow("short") << 10.0;
    }

    void intervalsOfMultiTauG2Cover()
    {
        QFETCH(double, decays);
        // Each row of the detector is a bin with speckle of its own.
        constexpr int bins = 150;
        const SpeckleRing ring{.frames = 256, .decays = decays, .exponent = 1.3, .pixels = 128, .modes = 1};
        std::vector<std::uint16_t> frames(std::size_t{bins} * ring.frames * ring.pixels);
        std::vector<float> labels;
        std::string phis;
        for (std::size_t bin = 0; bin < bins; ++bin) {
            const std::vector<std::uint16_t> counts = ring.counts(0, bin);
            for (std::size_t frame = 0; frame < 256; ++frame)
                std::copy_n(&counts[frame * ring.pixels], ring.pixels, &frames[(frame * bins + bin) * ring.pixels]);
            labels.insert(labels.end(), ring.pixels, static_cast<float>(bin + 1));
            phis += concat(bin, ",");
        }
        const Workspace space;
        writeNpy(space.path("frames.npy"), {ring.frames, bins, ring.pixels, SampleType::U16},
                 std::as_bytes(std::span(frames)));
        space.writeFloats("bins.npy", {1, bins, ring.pixels}, labels);
        const Result result =
            space.run(concat("{analysis: xpcs, task: correlate, input: frames.npy, dt: 1, model: g2, "
                             "correlate: {two_time: false}, qmap: {image: bins.npy, phi: [",
                             phis, "], q: [", join(std::vector<std::string>(bins, "0.005"), ","), "]}}"));
        QCOMPARE(shortfall(result, {{"rate", ring.decays / ring.frames / 2}, {"exponent", 1.3}}), "");
    }

    /// The reference figures are those of an independent implementation in NumPy, with the tolerances that come with
    /// them.
    void theReferenceRingHasItsErrors()
    {
        NEED_DATA();
        const Result result = Workspace().run(concat("{analysis: xpcs, model: laminar_flow, gap: 2e6, input: '",
                                                     (dataFolder() / "xpcs/speckle_two_time.hdf").string(), "'}"));
        for (const auto& [name, value, error, plain] : {std::tuple{"D_mean", 1994.0, 117.0, 22.0},
                                                        {"gamma_dot_mean", 4.877e-5, 8.5e-7, 1.5e-7},
                                                        {"phi0", 10.99, 0.82, 0.11}}) {
            VERIFY_NEAR(named(result, name), value, error / 5);
            VERIFY_NEAR(named(result, name, "std_error"), error, error / 4);
            VERIFY_NEAR(named(result, name, "std_error_plain"), plain, plain / 4);
        }
        VERIFY_NEAR(std::sqrt(result.arrays.at("covariance").values.back()), named(result, "phi0", "std_error"), 1e-9);
    }

    void theRealMapsConverge()
    {
        NEED_DATA();
        for (const char* file : {"nsls2_two_time.npy", "yolk_plasma_two_time.npy"}) {
            for (const char* method : {"method=nlsq", "method=mcmc"}) {
                const Result result = Workspace().run(concat("{analysis: xpcs, model: static, q: 1, dt: 1, input: '",
                                                             (dataFolder() / "xpcs" / file).string(), "'}"),
                                                      {method});
                QVERIFY2(result.summary["result"]["converged"] == true, warningsOf(result).c_str());
                QVERIFY(named(result, "D_mean", "lower") > 0.02 && named(result, "D_mean", "upper") < 0.1);
            }
        }
    }
};

WARPFIT_TEST(XpcsErrorsTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_errors_test.moc"
