#include "core/base/text.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
#include "tests/support/testing.h"

#include <set>

namespace warpfit::test {
namespace {

using namespace localize;

SimulatedImages writeEvenField(const Workspace& space, double perUm2, std::int64_t molecules, const Optics& optics)
{
    const double count = perUm2 * square(12.8);
    SimulatedImages movie =
        simulateMovie({std::llround(static_cast<double>(molecules) / count), 128, 128, SampleType::U16}, optics,
                      evenField(128, count, 2500));
    space.writeImages("movie.npy", movie);
    return movie;
}

class OverlapTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void denseFieldsAreResolvedWithHonestErrors_data()
    {
        QTest::addColumn<double>("perUm2");
        QTest::addColumn<double>("jaccard");
        QTest::addColumn<double>("rmseNm");
        QTest::addColumn<double>("coverage");
        QTest::newRow("0.1") << 0.1 << 98.5 << 9.0 << 93.0;
        QTest::newRow("0.5") << 0.5 << 97.0 << 13.0 << 90.0;
        QTest::newRow("1") << 1.0 << 94.0 << 17.0 << 87.0;
        QTest::newRow("2") << 2.0 << 89.0 << 25.0 << 80.0;
        QTest::newRow("4") << 4.0 << 76.0 << 40.0 << 62.0;
    }

    void denseFieldsAreResolvedWithHonestErrors()
    {
        QFETCH(double, perUm2);
        QFETCH(double, jaccard);
        QFETCH(double, rmseNm);
        QFETCH(double, coverage);
        const Workspace space;
        for (int seed = 1; seed <= repeats(); ++seed) {
            const SimulatedImages movie =
                writeEvenField(space, perUm2, 8000, {.background = 50, .seed = static_cast<std::uint64_t>(seed)});
            const Result result = space.run(bareMovieJob);
            const Agreement found = agreementOf(result.kept(), movie);
            VERIFY_NEAR(found.jaccard, 100, 100 - jaccard);
            VERIFY_NEAR(found.rmseNm, 0, rmseNm);
            VERIFY_NEAR(found.coverage, 95, 95 - coverage);
            VERIFY_NEAR(ownOf(result).at("sigma_nm"), 130, 0.03 * 130);
            QCOMPARE(warningsOf(result), "");
        }
    }

    void everyModelAndCameraIsFittedJointly_data()
    {
        QTest::addColumn<QString>("setting");
        QTest::newRow("sigma") << "psf.model=sigma";
        QTest::newRow("sigma_xy") << "psf.model=sigma_xy";
        QTest::newRow("emccd") << "camera.type=emccd";
    }

    void everyModelAndCameraIsFittedJointly()
    {
        QFETCH(QString, setting);
        const Workspace space;
        Optics optics{.background = 50};
        if (setting.endsWith("emccd"))
            optics.camera.numbers = {.offsetAdu = {400}, .photonsPerAdu = {0.1F}, .excessNoise = 2};
        const SimulatedImages movie = writeEvenField(space, 0.5, 4000, optics);
        const Agreement found = agreementOf(space.run(bareMovieJob, {setting.toStdString()}).kept(), movie);
        VERIFY_NEAR(found.jaccard, 100, 5);
        VERIFY_NEAR(found.coverage, 95, 5);
        const Result alone = space.run(bareMovieJob, {setting.toStdString(), "fit.overlap=ignore"});
        QVERIFY(agreementOf(alone.kept(), movie).jaccard < 88);
        QCOMPARE(quantile(alone.kept().numbers("neighbours"), 1), 0.0);
    }

    void twoSteadyMoleculesAreNeitherOneNorBackground()
    {
        const Workspace space;
        const SimulatedImages movie = simulateMovie({40, 32, 32, SampleType::U16}, {.background = 20}, [](auto&&...) {
            return std::vector<TrueSpot>{{14, 16.5, 0, 1500}, {18.5, 16.5, 0, 3000}};
        });
        space.writeImages("movie.npy", movie);
        const Result result = space.run(bareMovieJob, {"psf.sigma_nm=130"});
        QCOMPARE(result.kept().numbers("neighbours"), Numbers(80, 1));
        const Agreement found = agreementOf(result.kept(), movie);
        QCOMPARE(found.jaccard, 100.0);
        VERIFY_NEAR(found.coverage, 95, 7);
    }

    void aRealPsfBreedsNoMolecules_data()
    {
        QTest::addColumn<double>("zNm");
        QTest::addColumn<double>("photons");
        QTest::addColumn<double>("surplus");
        QTest::addColumn<bool>("isAberrated");
        for (const double zNm : {0, 200, 300, 400, 500, 700})
            QTest::addRow("%g nm", zNm) << zNm << 5000.0 << 5.0 << false;
        QTest::newRow("bright") << 0.0 << 30'000.0 << 2.0 << false;
        QTest::newRow("a bead") << 0.0 << 100'000.0 << 2.0 << false;
        for (const double zNm : {-700, -600, -500, -400, -200, 0, 200, 300, 400, 500, 700}) {
            for (const double photons : {2500, 5000, 10'000})
                QTest::addRow("aberrated, %g nm, %g photons", zNm, photons) << zNm << photons << 5.0 << true;
        }
        QTest::newRow("aberrated and bright") << 0.0 << 30'000.0 << 2.0 << true;
    }

    void aRealPsfBreedsNoMolecules()
    {
        QFETCH(double, zNm);
        QFETCH(double, photons);
        QFETCH(double, surplus);
        const Workspace space;
        QFETCH(bool, isAberrated);
        static const Optics ideal = diffractingOptics({}, 20);
        static const Optics aberrated = diffractingOptics({.coma = 0.03, .spherical = 0.03}, 20);
        const Optics& optics = isAberrated ? aberrated : ideal;
        space.writeImages("movie.npy",
                          simulateMovie({300, 48, 48, SampleType::U16}, optics, loneMolecule(48, 14, photons, zNm)));
        // The width is measured, or that of the focus, or somewhat too large.
        for (const char* width : {"seed=1", "psf.sigma_nm=105", "psf.sigma_nm=130"}) {
            const Result result = space.run(bareMovieJob, {width});
            const Numbers frames = result.kept().numbers("frame");
            const std::set<double> lit(frames.begin(), frames.end());
            QVERIFY2(static_cast<double>(frames.size() - lit.size()) <= 3 * surplus,
                     concat(width, ": ", frames.size(), " rows in ", lit.size(), " frames").c_str());
            QVERIFY2(std::abs(zNm) > 500 || lit.size() >= 285, concat(width, ": ", lit.size(), " frames").c_str());
        }
    }

    void theTableDoesNotDependOnThreadsOrBatches()
    {
        const Workspace space;
        const Optics optics{.background = 20, .staticLight = blotchesAndHotPixels({1, 128, 128}, 60)};
        writeEvenField(space, 1, 10'000, optics);
        space.run(bareMovieJob, {"performance.threads=1"});
        QVERIFY(space.repeatsTable(bareMovieJob, {"performance={threads: 3, batch_size: 1}"}));
        QVERIFY(space.repeatsTable(bareMovieJob, {"performance={threads: 2, batch_size: 1000}"}));
    }
};

WARPFIT_TEST(OverlapTest);

} // namespace
} // namespace warpfit::test

#include "overlap_test.moc"
