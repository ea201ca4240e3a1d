#include "core/base/text.h"
#include "core/io/image_series.h"
#include "core/math/statistics.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <numeric>
#include <random>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr const char* movieJob = "analysis: localize\ninput: movie.npy\ncamera: {pixel_size_nm: 100}\n";

struct Match {
    double jaccard;
    double rmseOverBound;
};

Match matchTruth(const TableRows& spots, const std::vector<std::vector<TrueSpot>>& truth)
{
    const Numbers frames = spots.numbers("frame");
    const Numbers x = spots.numbers("x_nm");
    const Numbers y = spots.numbers("y_nm");
    const Numbers errors = spots.numbers("x_se_nm");
    double found = 0;
    double squares = 0;
    double bounds = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (const TrueSpot& spot : truth.at(static_cast<std::size_t>(frames[i]))) {
            if (std::hypot(x[i] - 100 * spot.x, y[i] - 100 * spot.y) < 150) {
                ++found;
                squares += square(x[i] - 100 * spot.x);
                bounds += square(errors[i]);
            }
        }
    }
    return {found / (static_cast<double>(x.size() + truth.size() * truth.front().size()) - found),
            std::sqrt(squares / bounds)};
}

class MovieTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void findsPicassosSpotsInARealMovie()
    {
        NEED_DATA();
        const Result result = Workspace().run(realMovieJob());
        VERIFY_NEAR(static_cast<double>(result.kept().size()), 900, 100);
        QVERIFY(picassoSpotsFound(result.kept()) >= 690);
        // The reference run's figures, to the 5 % that a different set of faint spots allows.
        VERIFY_NEAR(result.summary.at("result").at("median_photons"), 196, 10);
        VERIFY_NEAR(median(result.kept().numbers("sigma_x_nm")), 181, 9);
        VERIFY_CONTAINS(warningsOf(result), "camera.electrons_per_adu and camera.offset_adu");
        QCOMPARE(result.inputs.size(), 4U);
    }

    void findsDimSpotsOnAnUnevenBackgroundWithNoisyPixels()
    {
        const Workspace space;
        constexpr int side = 200;
        SimulatedImages movie = simulateMovie({10, side, side}, {.background = 2}, scatteredSpots(side, 12, 400));
        std::mt19937_64 random(1);
        std::vector<float> noise(static_cast<std::size_t>(side) * side);
        for (float& pixel : noise)
            pixel = random() % 100 == 0 ? 15 : 1.5;
        std::vector<float> adu(movie.samples.size() / sizeof(float));
        std::memcpy(adu.data(), movie.samples.data(), movie.samples.size());
        for (std::size_t i = 0; i < adu.size(); ++i) {
            const double glow = 38 * std::exp(-(square(static_cast<double>(i % side) - 30) +
                                                square(static_cast<double>(i / side % side) - 60)) /
                                              20000); // a laser's profile
            const double electrons = static_cast<double>(adu[i]) + std::poisson_distribution(glow)(random) +
                                     std::normal_distribution<double>(0, noise[i % noise.size()])(random);
            adu[i] = static_cast<float>(100 + 2 * electrons);
        }
        space.writeFloats("movie.npy", movie.shape, adu);
        space.writeFloats("noise.npy", {1, side, side}, noise);

        const Result result = space.run(
            movieJob, {"camera.offset_adu=100", "camera.electrons_per_adu=0.5", "camera.read_noise_e=noise.npy"});
        const Match match = matchTruth(result.kept(), movie.spots);
        VERIFY_NEAR(match.jaccard, 1, 0.01);
        VERIFY_NEAR(match.rmseOverBound, 1, 0.15);
        QCOMPARE(warningsOf(result), "");

        const Result gainLeftOut = space.run(movieJob, {"camera.offset_adu=100", "camera.read_noise_e=noise.npy"});
        VERIFY_NEAR(matchTruth(gainLeftOut.kept(), movie.spots).jaccard, 1, 0.02);
        VERIFY_CONTAINS(warningsOf(gainLeftOut), "camera.electrons_per_adu");
    }

    void aBlankFirstFrameDoesNotHideAWrongGain()
    {
        const Workspace space;
        const Optics optics{.camera = {.numbers = {.photonsPerAdu = {0.125F}}}};
        SimulatedImages movie = simulateMovie({4, 64, 64}, optics, scatteredSpots(64, 0, 0));
        std::fill_n(movie.samples.begin(), movie.shape.imageBytes(), std::byte{});
        space.writeImages("movie.npy", movie);
        const Result result = space.run(movieJob);
        QCOMPARE(result.kept().size(), 0U);
        VERIFY_NEAR(result.summary.at("result").at("noise_ratio"), 8, 1);
    }

    void keepsSpotsAtTheEdgesInReadingOrder()
    {
        const Workspace space;
        const std::vector<TrueSpot> corners{
            {1.5, 1.5, 0, 3000}, {43.5, 1.5, 0, 3000}, {1.5, 28.5, 0, 3000}, {43.5, 28.5, 0, 3000}};
        space.writeImages("movie.npy", simulateMovie({1, 30, 45, SampleType::U16}, {},
                                                     [&](auto&&...) { return std::vector(corners); }));
        const Result result = space.run(movieJob);
        QCOMPARE(result.kept().size(), 4U);
        for (std::size_t i = 0; i < 4; ++i) {
            VERIFY_NEAR(result.kept().numbers("x_nm")[i], 100 * corners[i].x, 20);
            VERIFY_NEAR(result.kept().numbers("y_nm")[i], 100 * corners[i].y, 20);
        }
    }

    void framesKeepTheirNumbersAcrossFilesAndRanges()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({25, 40, 40, SampleType::U16}, {}, scatteredSpots(40, 1, 2000)));
        const Numbers frames =
            space.run(movieJob, {"input=[movie.npy, movie.npy]", "data.frames=[13, 37]"}).kept().numbers("frame");
        Numbers expected(24);
        std::iota(expected.begin(), expected.end(), 13);
        QCOMPARE(frames, expected);
        QVERIFY(space.tableOf(movieJob, {"performance.threads=1"}) ==
                space.tableOf(movieJob, {"performance={threads: 3, batch_size: 40}"}));
    }

    void noSpotsGiveAHeaderAndAWarning()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({3, 64, 64, SampleType::U16}, {}, scatteredSpots(64, 0, 0)));
        VERIFY_CONTAINS(warningsOf(space.run(movieJob)), "No spots");
        QCOMPARE(space.read("out/table.csv"),
                 "id,frame,x_nm,y_nm,z_nm,photons,background,sigma_x_nm,sigma_y_nm,x_se_nm,y_se_nm,z_se_nm,photons_se,"
                 "background_se,sigma_x_se_nm,sigma_y_se_nm,deviance,chi2,p_value,iterations,status\n");
    }

    void theRenderedImageHasEachSpotsMassInItsPlace()
    {
        const Workspace space;
        const auto oneSpot = [](auto&&...) { return std::vector<TrueSpot>{{10.35, 20.05, 0, 20000}}; };
        space.writeImages("movie.npy", simulateMovie({5, 30, 41, SampleType::U16}, {}, oneSpot));
        for (const char* method : {"gaussian", "histogram"}) {
            space.run(movieJob, {concat("render={pixel_nm: 30, method: ", method, "}")});
            const ImageSeries image = ImageSeries::open({space.path("out/render.tif")}, "");
            QCOMPARE(image.shape().sizeText(), "137 × 100");
            const std::vector<float> pixels = image.image(0);
            VERIFY_NEAR(std::accumulate(pixels.begin(), pixels.end(), 0.0), 5, 1e-4);
            VERIFY_NEAR(pixels[66 * 137 + 34], 5, 0.05);
        }
    }
};

WARPFIT_TEST(MovieTest);

} // namespace
} // namespace warpfit::test

#include "movie_test.moc"
