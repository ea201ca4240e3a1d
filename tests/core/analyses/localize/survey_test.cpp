#include "core/base/text.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using namespace localize;

Optics scmosOptics()
{
    return {.camera = {.numbers = {.offsetAdu = {100}, .photonsPerAdu = {0.46F}, .variance = {1.96F}}},
            .background = 20};
}

SimulatedImages writeLoneMolecules(const Workspace& space, std::int64_t frames, const Optics& optics, double photons)
{
    SimulatedImages movie = simulateMovie({frames, 32, 32, SampleType::U16}, optics, loneMolecule(32, 7, photons));
    space.writeImages("movie.npy", movie);
    return movie;
}

/// A running median of three along the rows.
std::vector<double> withoutHotPixels(const std::vector<double>& light)
{
    std::vector<double> smooth = light;
    for (std::size_t i = 1; i + 1 < light.size(); ++i)
        smooth[i] = std::clamp(light[i], std::min(light[i - 1], light[i + 1]), std::max(light[i - 1], light[i + 1]));
    return smooth;
}

class SurveyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theCameraIsMeasuredFromTheMovie()
    {
        const Workspace space;
        Optics optics = scmosOptics();
        for (optics.seed = 1; std::cmp_less_equal(optics.seed, repeats()); ++optics.seed) {
            for (const double photons : {1000, 3000}) {
                writeLoneMolecules(space, 2000, optics, photons);
                const Json own = ownOf(space.run(bareMovieJob));
                QVERIFY(own.at("camera").at("source") == "measured");
                VERIFY_NEAR(own.at("camera").at("electrons_per_adu"), 0.46, 0.046);
                VERIFY_NEAR(own.at("camera").at("offset_adu"), 96, 6); // less the read noise's variance
                VERIFY_NEAR(own.at("median_photons"), photons, 0.1 * photons);
            }
        }
    }

    void anEmccdAndAStackOfRegionsAreMeasuredToo()
    {
        const Workspace space;
        writeLoneMolecules(space, 2000,
                           {.camera = {.numbers = {.offsetAdu = {400}, .photonsPerAdu = {0.05F}, .excessNoise = 2}}},
                           2000);
        const Json own = ownOf(space.run(bareMovieJob, {"camera.type=emccd", "camera.em_gain=100"}));
        VERIFY_NEAR(own.at("camera").at("electrons_per_adu"), 5, 0.5);
        VERIFY_NEAR(own.at("median_photons"), 2000, 200);

        Optics optics = scmosOptics();
        optics.psf.sigma = 1.6F;
        space.writeImages("movie.npy", simulateRegions({2000, 13, 13, SampleType::U16}, optics, {.photons = 2000}));
        const Json regions = ownOf(space.run(bareMovieJob));
        VERIFY_NEAR(regions.at("median_photons"), 2000, 200);
        VERIFY_NEAR(regions.at("sigma_nm"), 160, 0.03 * 160);
    }

    void givenNumbersAreUsedAndDoubted()
    {
        const Workspace space;
        writeLoneMolecules(space, 2000, scmosOptics(), 3000);
        // These two errors cancel in the noise of the background.
        const Result result =
            space.run(bareMovieJob, {"camera.offset_adu=0", "camera.electrons_per_adu=1", "psf.sigma_nm=110"});
        QVERIFY(ownOf(result).at("camera") == Json({{"electrons_per_adu", 1}, {"offset_adu", 0}, {"source", "job"}}));
        VERIFY_CONTAINS(warningsOf(result), "camera.electrons_per_adu and camera.offset_adu: the data give 0.4");
        VERIFY_CONTAINS(warningsOf(result), "psf.sigma_nm is 110, but the spots measure 1");
    }

    void aCameraThatCannotBeMeasuredIsAskedFor()
    {
        const Workspace space;
        writeLoneMolecules(space, 20, scmosOptics(), 0);
        VERIFY_CONTAINS(errorOf([&] { space.run(bareMovieJob); }),
                        "Give camera.electrons_per_adu and camera.offset_adu");
        VERIFY_NEAR(ownOf(space.run(bareMovieJob, {"camera.offset_adu=100"})).at("camera").at("electrons_per_adu"),
                    0.46, 0.06);
    }

    void narrowSpotsGiveNoWrongGain()
    {
        const Workspace space;
        Optics optics = scmosOptics();
        for (const float sigma : {0.45F, 0.6F, 0.7F, 0.8F, 0.9F}) {
            optics.psf.sigma = sigma;
            writeLoneMolecules(space, 2000, optics, 2000);
            const Result given = space.run(bareMovieJob, {"camera.offset_adu=96", "camera.electrons_per_adu=0.46"});
            QCOMPARE(warningsOf(given), "");
            VERIFY_NEAR(ownOf(given).at("sigma_nm"), 100 * sigma, 3 * sigma);
            VERIFY_NEAR(ownOf(space.run(bareMovieJob, {"camera.offset_adu=96"})).at("camera").at("electrons_per_adu"),
                        0.46, 0.046 * 2);
        }
        VERIFY_NEAR(ownOf(space.run(bareMovieJob)).at("camera").at("electrons_per_adu"), 0.46, 0.046);
        optics.psf.sigma = 0.45F;
        writeLoneMolecules(space, 2000, optics, 2000);
        VERIFY_CONTAINS(errorOf([&] { space.run(bareMovieJob); }), "too narrow");
    }

    void twelveBitsThatClipAreSaturated()
    {
        const Workspace space;
        SimulatedImages movie = simulateMovie({200, 32, 32, SampleType::U16}, {}, loneMolecule(32, 7, 100'000));
        for (std::uint16_t& adu :
             std::span(reinterpret_cast<std::uint16_t*>(movie.samples.data()), movie.samples.size() / 2))
            adu = std::min<std::uint16_t>(adu, 4095);
        space.writeImages("movie.npy", movie);
        QVERIFY(ownOf(space.run(bareMovieJob)).at("status_counts").at("saturated") >= 200);
    }

    void aBrightBeadSpoilsNoOtherSpot()
    {
        const Workspace space;
        const SimulatedImages movie = simulateMovie({400, 64, 64, SampleType::U16}, diffractingOptics({}, 20),
                                                    [](std::int64_t frame, const UniformSource& random) {
                                                        std::vector<TrueSpot> spots =
                                                            loneMolecule(44, 6, 1000)(frame, random);
                                                        spots.push_back({54.3, 53.8, 0, 200'000});
                                                        return spots;
                                                    });
        space.writeImages("movie.npy", movie);
        const Result result = space.run(bareMovieJob);
        VERIFY_NEAR(agreementOf(result.kept(), movie).jaccard, 100, 2);
        VERIFY_NEAR(quantile(result.kept().numbers("background"), 0.25), 20, 4);
    }

    void hotPixelsOnAFlatBackgroundAreNoSpots()
    {
        const Workspace space;
        Optics optics{.background = 20, .staticLight = std::vector<double>(std::size_t{32} * 32)};
        for (const int pixel : {200, 433, 500, 501, 777})
            optics.staticLight[pixel] = pixel;
        for (const float sigma : {0.6F, 1.5F}) {
            optics.psf.sigma = sigma;
            const SimulatedImages movie = writeLoneMolecules(space, 400, optics, 2000);
            VERIFY_NEAR(agreementOf(space.run(bareMovieJob).kept(), movie).jaccard, 100, 2);
        }
    }

    void theWidthIsMeasuredAndPhotonCountsAreKept()
    {
        const Workspace space;
        for (const float sigma : {0.8F, 1.8F, 2.4F}) {
            writeLoneMolecules(space, 200, {.psf = {.sigma = sigma}, .background = 20}, 3000);
            const Json own = ownOf(space.run(bareMovieJob));
            QVERIFY(own.at("kept") == 200);
            VERIFY_NEAR(own.at("sigma_nm"), 100 * sigma, 3 * sigma);
            VERIFY_NEAR(own.at("median_photons"), 3000, 90);
            QVERIFY(own.at("camera").at("electrons_per_adu") == 1 && own.at("camera").at("offset_adu") == 0);
        }
    }

    void blotchesAndHotPixelsAreNoSpotsButABeadIs()
    {
        const Workspace space;
        const Optics optics{.background = 5, .staticLight = blotchesAndHotPixels({1, 64, 64}, 100)};
        for (const bool hasBead : {false, true}) {
            const SimulatedImages movie = simulateMovie(
                {300, 64, 64, SampleType::U16}, optics, [&](std::int64_t frame, const UniformSource& random) {
                    std::vector<TrueSpot> spots = loneMolecule(64, 6, 1500)(frame, random);
                    if (hasBead)
                        spots.push_back({20.3, 41.6, 0, 8000});
                    return spots;
                });
            space.writeImages("movie.npy", movie);
            VERIFY_NEAR(agreementOf(space.run(bareMovieJob).kept(), movie).jaccard, 100, 4);
            QVERIFY(agreementOf(space.run(bareMovieJob, {"detect.background=flat"}).kept(), movie).jaccard < 60);
        }
    }

    void aBackgroundThatChangesIsFollowed_data()
    {
        QTest::addColumn<double>("lifetime");
        QTest::addColumn<double>("pulse");
        QTest::newRow("bleaching") << 200.0 << 1.0;
        QTest::newRow("a pulse in every tenth frame") << 1e9 << 4.0;
    }

    void aBackgroundThatChangesIsFollowed()
    {
        QFETCH(double, lifetime);
        QFETCH(double, pulse);
        const Workspace space;
        const std::vector<double> blotches = withoutHotPixels(blotchesAndHotPixels({1, 64, 64}, 200));
        SimulatedImages movie{{0, 64, 64, SampleType::U16}};
        for (int frame = 0; frame < 400; ++frame) {
            Optics optics{.background = 5, .seed = 1U + frame, .staticLight = blotches};
            for (double& light : optics.staticLight)
                light *= std::exp(-frame / lifetime) * (frame % 10 == 0 ? pulse : 1);
            optics.staticLight[1000] += 500;
            const SimulatedImages one = simulateMovie({1, 64, 64, SampleType::U16}, optics, loneMolecule(64, 6, 2000));
            movie.samples.insert(movie.samples.end(), one.samples.begin(), one.samples.end());
            movie.spots.push_back(one.spots.front());
            ++movie.shape.count;
        }
        space.writeImages("movie.npy", movie);
        VERIFY_NEAR(agreementOf(space.run(bareMovieJob).kept(), movie).jaccard, 100, 4);
    }

    void aRegionKeepsTheFramesCoordinates()
    {
        const Workspace space;
        SimulatedImages movie = simulateMovie({30, 96, 96, SampleType::U16}, {}, scatteredSpots(96, 3, 2000));
        space.writeImages("movie.npy", movie);
        for (std::vector<TrueSpot>& spots : movie.spots)
            std::erase_if(spots, [](const TrueSpot& spot) { return spot.x < 32 || spot.y < 64; });
        const Agreement found = agreementOf(space.run(bareMovieJob, {"data.region=[32, 64, 96, 96]"}).kept(), movie);
        QCOMPARE(found.jaccard, 100.0);
        VERIFY_NEAR(found.rmseNm, 5, 1.5);
        VERIFY_CONTAINS(errorOf([&] { space.run(bareMovieJob, {"data.region=[32, 64, 97, 96]"}); }), "data.region");
        VERIFY_CONTAINS(errorOf([&] { space.run(bareMovieJob, {"data.region=[32, 64, 32, 96]"}); }),
                        "right beyond left");
    }

    void realMoviesNeedOnlyTheirPixelSize_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<double>("pixelNm");
        QTest::addColumn<double>("gain");
        QTest::addColumn<double>("gainError");
        QTest::addColumn<double>("sigmaNm");
        QTest::addColumn<int>("fewest");
        QTest::addColumn<int>("most");
        // The gains and widths are the measurements that come with the data.
        QTest::newRow("scmos") << "scmos_storm.tif" << 160.0 << 0.474 << 0.1 << 177.0 << 900 << 1400;
        QTest::newRow("emccd") << "emccd_dstorm.tif" << 133.5 << 0.17 << 0.21 << 134.0 << 4 << 25;
        QTest::newRow("tubulins") << "tubulins.tif" << 150.0 << 0.69 << 0.1 << 112.0 << 44 << 56;
        QTest::newRow("paint") << "paint.raw" << 160.0 << 1.0 << 0.0 << 132.0 << 30 << 32;
    }

    void realMoviesNeedOnlyTheirPixelSize()
    {
        NEED_DATA();
        QFETCH(QString, file);
        QFETCH(double, pixelNm);
        QFETCH(double, gain);
        QFETCH(double, gainError);
        QFETCH(double, sigmaNm);
        QFETCH(int, fewest);
        QFETCH(int, most);
        const Json own = ownOf(Workspace().run(
            bareMovieJob, {"input=" + inlineYaml(Node::string(dataFolder() / "localize" / file.toStdString())),
                           concat("camera.pixel_size_nm=", pixelNm)}));
        VERIFY_NEAR(own.at("camera").at("electrons_per_adu"), gain, gainError * gain);
        // A width from twenty faint spots has a standard error of about 4%, and so has its reference.
        const bool isVague = file == "emccd_dstorm.tif";
        VERIFY_NEAR(own.at("sigma_nm"), sigmaNm, (isVague ? 0.1 : 0.05) * sigmaNm);
        VERIFY_NEAR(own.at("kept"), (fewest + most) / 2.0, (most - fewest) / 2.0);
    }
};

WARPFIT_TEST(SurveyTest);

} // namespace
} // namespace warpfit::test

#include "survey_test.moc"
