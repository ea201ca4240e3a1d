#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include "core/io/images/tiff.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
#include "tests/support/testing.h"

#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

namespace warpfit::test {
namespace {

using namespace localize;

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

/// A spot's frame, x and y in nm.
using Known = std::array<double, 3>;

/// How far each known spot is from the nearest of ours, for those that have one within `reachNm`.
Numbers distancesTo(const std::vector<Known>& known, const TableRows& spots, double reachNm)
{
    const std::array ours{spots.numbers("frame"), spots.numbers("x_nm"), spots.numbers("y_nm")};
    Numbers distances;
    for (const auto& [frame, x, y] : known) {
        double nearest = HUGE_VAL;
        for (std::size_t i = 0; i < spots.size(); ++i)
            nearest = ours[0][i] == frame ? std::min(nearest, std::hypot(ours[1][i] - x, ours[2][i] - y)) : nearest;
        if (nearest <= reachNm)
            distances.push_back(nearest);
    }
    return distances;
}

double rmsPerAxis(const Numbers& distances)
{
    return std::sqrt(std::inner_product(distances.begin(), distances.end(), distances.begin(), 0.0) /
                     (2.0 * static_cast<double>(distances.size())));
}

Result runOnReference(const char* file, const char* keys)
{
    return Workspace().run(concat(
        "{analysis: localize, input: ", inlineYaml(Node::string(dataFolder() / "localize" / file)), ", ", keys, "}"));
}

class MovieTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void findsPicassosSpotsInARealMovie()
    {
        NEED_DATA();
        const Result joint = Workspace().run(realMovieJob());
        QVERIFY(joint.kept().size() >= 1000 && picassoSpotsFound(joint.kept()) >= 690);
        const Result result = Workspace().run(realMovieJob(), {"fit.overlap=ignore"});
        VERIFY_NEAR(static_cast<double>(result.kept().size()), 900, 100);
        QVERIFY(picassoSpotsFound(result.kept()) >= 690);
        // The reference run's figures, to the 5 % that a different set of faint spots allows.
        VERIFY_NEAR(result.summary.at("result").at("median_photons"), 196, 10);
        VERIFY_NEAR(median(result.kept().numbers("sigma_x_nm")), 181, 9);
        VERIFY_CONTAINS(warningsOf(result), "camera.electrons_per_adu and camera.offset_adu");
        QCOMPARE(result.inputs.size(), 4U);
    }

    void findsRapidstormsSpotsInAnEmccdMovie()
    {
        NEED_DATA();
        std::ifstream text(dataFolder() / "localize/emccd_dstorm_rapidstorm.txt");
        std::vector<Known> known;
        for (std::string line; std::getline(text, line);) {
            if (Known spot{}; std::istringstream(line) >> spot[1] >> spot[2] >> spot[0])
                known.push_back({spot[0], spot[1] + 133.5 / 2, spot[2] + 133.5 / 2});
        }
        const Result result =
            runOnReference("emccd_dstorm.tif", "camera: {type: emccd, pixel_size_nm: 133.5, offset_adu: 400, em_gain: "
                                               "3}, psf: {model: sigma, sigma_nm: 160}");
        const Numbers distances = distancesTo(known, result.kept(), 133.5);
        QCOMPARE(distances.size(), 4U);
        VERIFY_NEAR(rmsPerAxis(distances) / 133.5, 0.03, 0.01);
        VERIFY_NEAR(static_cast<double>(result.kept().size()), 14, 2);
    }

    void findsTheTubulinsOnTheirUnevenBackground()
    {
        NEED_DATA();
        std::vector<Known> known;
        for (const Numbers& row : readNumberRows(dataFolder() / "localize/tubulins_truth.csv"))
            known.push_back({0, row[2], row[3]});
        const Result result =
            runOnReference("tubulins.tif", "camera: {pixel_size_nm: 150, offset_adu: 100, electrons_per_adu: 1}, psf: "
                                           "{sigma_nm: 115}, fit: {overlap: ignore}");
        const Numbers distances = distancesTo(known, result.kept(), 250);

        QVERIFY(distances.size() >= 44);
        QVERIFY(result.kept().size() - distances.size() <= 5);
        VERIFY_NEAR(rmsPerAxis(distances), 15, 2);
        VERIFY_CONTAINS(warningsOf(result), "noise variance");

        const Result joint = runOnReference("tubulins.tif", "camera: {pixel_size_nm: 150}");
        const Numbers better = distancesTo(known, joint.kept(), 250);
        QVERIFY(better.size() >= 44 && joint.kept().size() <= better.size() + 5);
        VERIFY_NEAR(rmsPerAxis(better), 15, 2); // as above: two pairs that are barely resolved rule it

        const Result widths =
            runOnReference("tubulins.tif", "camera: {pixel_size_nm: 150, offset_adu: 100, electrons_per_adu: 1}, psf: "
                                           "{model: sigma, sigma_nm: 115}, fit: {overlap: ignore}");
        Numbers nearby = distancesTo(known, widths.kept(), 250);
        QVERIFY(nearby.size() >= 45 && widths.kept().size() <= nearby.size() + 4);
        // The reference run's error is over its 45 matches. Any further ones are of merged spots.
        std::ranges::sort(nearby);
        nearby.resize(45);
        QVERIFY(rmsPerAxis(nearby) <= 28);
    }

    void findsPicassosSpotsInItsRawMovie()
    {
        NEED_DATA();
        std::vector<Known> known;
        for (const Numbers& row : readNumberRows(dataFolder() / "localize/paint_picasso.csv"))
            known.push_back({row[0], 160 * (row[1] + 0.5), 160 * (row[2] + 0.5)});
        const Result result = runOnReference("paint.raw", "camera: {pixel_size_nm: 160}, psf: {model: sigma}");
        const Numbers distances = distancesTo(known, result.kept(), 160);
        QCOMPARE(distances.size(), 30U);
        VERIFY_NEAR(rmsPerAxis(distances) / 160, 0, 0.0015);
        QCOMPARE(result.kept().size(), 31U);
    }

    void noticesMapsThatAreTransposed()
    {
        NEED_DATA();
        const Workspace space;
        VERIFY_CONTAINS(warningsOf(space.run(realMovieJob(), {"camera.transpose_maps=false"})),
                        "camera.transpose_maps to true");
        QVERIFY(warningsOf(space.run(realMovieJob())).find("transpose") == std::string::npos);
    }

    void namesTheRestOfANumberedSet()
    {
        const Workspace space;
        for (const char* name : {"cell_Pos0.ome.tif", "cell_Pos0_1.ome.tif", "cell_Pos0_10.ome.tif",
                                 "cell_Pos0_2.ome.tif", "cell_Pos1.ome.tif"})
            space.writeImages(name, simulateMovie({2, 40, 40}, {}, scatteredSpots(40, 1, 2000)));
        VERIFY_CONTAINS(warningsOf(space.run(bareMovieJob, {"input=cell_Pos0.ome.tif"})),
                        "Not read: cell_Pos0_1.ome.tif, cell_Pos0_2.ome.tif, cell_Pos0_10.ome.tif.");
        VERIFY_CONTAINS(warningsOf(space.run(bareMovieJob, {"input=cell_Pos0_2.ome.tif"})),
                        "Not read: cell_Pos0.ome.tif, ");
        QCOMPARE(warningsOf(space.run(bareMovieJob, {"input=cell_Pos0*.tif"})), "");
        QCOMPARE(warningsOf(space.run(bareMovieJob, {"input=cell_Pos1.ome.tif"})), "");
    }

    void theJobsPixelSizeGoesBeforeTheFiles()
    {
        const Workspace space;
        const SimulatedImages movie = simulateMovie({1, 40, 40}, {}, scatteredSpots(40, 1, 20'000));
        PendingFile file(space.path("movie.npy"));
        writeTiff(file, movie.shape, movie.samples, 20);
        file.publish();
        const Result result = space.run("{analysis: localize, input: movie.npy, psf: {sigma_nm: 26}}");
        QCOMPARE(warningsOf(result), "");
        VERIFY_NEAR(result.kept().numbers("x_nm").at(0), 20 * movie.spots[0][0].x, 1);
        VERIFY_NEAR(space.run(bareMovieJob).kept().numbers("x_nm").at(0), 100 * movie.spots[0][0].x, 5);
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
            bareMovieJob, {"camera.offset_adu=100", "camera.electrons_per_adu=0.5", "camera.read_noise_e=noise.npy"});
        const Match match = matchTruth(result.kept(), movie.spots);
        VERIFY_NEAR(match.jaccard, 1, 0.01);
        VERIFY_NEAR(match.rmseOverBound, 1, 0.15);
        QCOMPARE(warningsOf(result), "");

        const Result wrongGain = space.run(
            bareMovieJob, {"camera.offset_adu=100", "camera.electrons_per_adu=1", "camera.read_noise_e=noise.npy"});
        VERIFY_NEAR(matchTruth(wrongGain.kept(), movie.spots).jaccard, 1, 0.02);
        VERIFY_CONTAINS(warningsOf(wrongGain), "camera.electrons_per_adu");
    }

    void aBlankFirstFrameDoesNotHideAWrongGain()
    {
        const Workspace space;
        const Optics optics{.camera = {.numbers = {.photonsPerAdu = {0.125F}}}};
        SimulatedImages movie = simulateMovie({4, 64, 64}, optics, scatteredSpots(64, 0, 0));
        std::fill_n(movie.samples.begin(), movie.shape.imageBytes(), std::byte{});
        space.writeImages("movie.npy", movie);
        const Result result = space.run(bareMovieJob, {"camera.offset_adu=0", "camera.electrons_per_adu=1"});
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
        const Result result = space.run(bareMovieJob);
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
            space.run(bareMovieJob, {"input=[movie.npy, movie.npy]", "data.frames=[13, 37]"}).kept().numbers("frame");
        Numbers expected(24);
        std::iota(expected.begin(), expected.end(), 13);
        QCOMPARE(frames, expected);
        QVERIFY(space.tableOf(bareMovieJob, {"performance.threads=1"}) ==
                space.tableOf(bareMovieJob, {"performance={threads: 3, batch_size: 40}"}));
    }

    void aFileCutShortIsUsedAsAMovieButRefusedAsRegions()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({5, 24, 24, SampleType::U16}, {}, scatteredSpots(24, 1, 2000)));
        const std::string whole = space.read("movie.npy");
        space.write("movie.npy", whole.substr(0, whole.size() - 10));
        const Result result = space.run(bareMovieJob, {"data.kind=movie"});
        VERIFY_CONTAINS(result.summary.at("warnings").dump(), "Its 4 complete frames");
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(space.run(bareMovieJob, {"data.kind=rois"})); }),
                        "movie.npy: the header promises 5 regions");
    }

    void noSpotsGiveAHeaderAndAWarning()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({3, 64, 64, SampleType::U16}, {}, scatteredSpots(64, 0, 0)));
        VERIFY_CONTAINS(warningsOf(space.run(bareMovieJob)), "No spots");
        QCOMPARE(space.read("out/table.csv"),
                 "id,frame,x_nm,y_nm,z_nm,photons,background,sigma_x_nm,sigma_y_nm,x_se_nm,y_se_nm,z_se_nm,photons_se,"
                 "background_se,sigma_x_se_nm,sigma_y_se_nm,deviance,chi2,p_value,iterations,status,neighbours\n");
    }

    void theRenderedImageHasEachSpotsMassInItsPlace()
    {
        const Workspace space;
        const auto oneSpot = [](auto&&...) { return std::vector<TrueSpot>{{10.35, 20.05, 0, 20000}}; };
        space.writeImages("movie.npy", simulateMovie({5, 30, 41, SampleType::U16}, {}, oneSpot));
        for (const char* method : {"gaussian", "histogram"}) {
            space.run(bareMovieJob, {concat("render={pixel_nm: 30, method: ", method, "}")});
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
