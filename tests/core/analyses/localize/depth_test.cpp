#include "core/analyses/localize/output/spot_table.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
#include "tests/support/testing.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <numeric>

namespace warpfit::test {
namespace {

using namespace localize;

const std::vector<std::string> withSpline{"psf={model: spline, calibration: cal/psf.h5}"};
const std::vector<std::string> withWidths{"psf={model: astigmatic, calibration: cal/astigmatism.yaml}"};

/// A straight line through fitted against true z, and the misses about their mean. The calibration's zero is where the
/// widths are equal, which aberrations move.
struct DepthErrors {
    explicit DepthErrors(const Agreement& found)
    {
        const auto count = static_cast<double>(found.z.size());
        const double meanTrue = std::reduce(found.trueZ.begin(), found.trueZ.end()) / count;
        const double mean = std::reduce(found.z.begin(), found.z.end()) / count;
        double spread = 0;
        for (std::size_t i = 0; i < found.z.size(); ++i) {
            const double miss = found.z[i] - mean - (found.trueZ[i] - meanTrue);
            slope += (found.z[i] - mean) * (found.trueZ[i] - meanTrue);
            spread += square(found.trueZ[i] - meanTrue);
            rmseNm += square(miss) / count;
            coverage += std::abs(miss) < 1.96 * found.zError[i] ? 100 / count : 0;
        }
        slope /= spread;
        rmseNm = std::sqrt(rmseNm);
    }

    double slope = 0;
    double rmseNm = 0;
    double coverage = 0;
};

/// The Cramér-Rao bound of z over these regions, from differences of the simulator's own PSF.
double depthBoundNm(const Optics& optics, const SimulatedImages& regions)
{
    constexpr std::size_t count = 300;
    const auto image = [&](const TrueSpot& spot) {
        Eigen::VectorXd light = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(regions.shape.pixels()));
        optics.diffraction->add({light.data(), regions.shape.pixels()}, regions.shape, spot);
        return light;
    };
    double variance = 0;
    for (const std::vector<TrueSpot>& spots : std::span(regions.spots).first(count)) {
        const auto [x, y, z, photons] = spots.front();
        const Eigen::VectorXd own = image(spots.front());
        Eigen::MatrixXd slopes(own.size(), 5);
        slopes << (image({x, y, z + 20, photons}) - image({x, y, z - 20, photons})) / 40,
            image({x + 0.125, y, z, photons}) - image({x - 0.125, y, z, photons}),
            image({x, y + 0.125, z, photons}) - image({x, y - 0.125, z, photons}), own,
            Eigen::VectorXd::Ones(own.size());
        const Eigen::VectorXd weights = (own.array() + optics.background).inverse();
        variance += (slopes.transpose() * weights.asDiagonal() * slopes).inverse()(0, 0) / count;
    }
    return std::sqrt(variance);
}

class DepthTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void zIsTrueWithADiffractionPsf_data()
    {
        QTest::addColumn<double>("aberration");
        QTest::newRow("astigmatism alone") << 0.0;
        QTest::newRow("with coma and spherical aberration") << 0.03;
    }

    void zIsTrueWithADiffractionPsf()
    {
        QFETCH(double, aberration);
        const Workspace space;
        Optics optics = diffractingOptics({0.1, aberration, aberration}, 20);
        for (optics.seed = 1; std::cmp_less_equal(optics.seed, repeats()); ++optics.seed) {
            calibrateOnBeads(space, optics);
            const SimulatedImages regions = simulateRegions({4000, 13, 13}, optics, {.photons = 5000, .depthNm = 450});
            space.writeImages("movie.h5", regions); // which numbers their frames
            const auto errorsWith = [&](const std::vector<std::string>& psf) {
                const Result result = space.run(bareMovieJob, {psf.front(), "input=movie.h5"});
                const Integers good = okRows(result.table);
                return DepthErrors(agreementOf(TableRows(result.table, &good), regions));
            };
            const DepthErrors spline = errorsWith(withSpline);
            VERIFY_NEAR(spline.slope, 1, 0.02);
            VERIFY_NEAR(spline.rmseNm / depthBoundNm(optics, regions), 1, 0.15);
            VERIFY_NEAR(spline.coverage, 95, 3);
            const DepthErrors widths = errorsWith(withWidths);
            VERIFY_NEAR(widths.slope, 1, aberration > 0 ? 0.07 : 0.04);
            QVERIFY(aberration > 0 || widths.coverage >= 70);
        }
    }

    void eachMoleculeIsOneRowAtItsTrueDepth()
    {
        const Workspace space;
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        for (const double zNm : {-550, -375, 0, 375, 550}) {
            space.writeImages("movie.npy",
                              simulateMovie({200, 32, 32, SampleType::U16}, optics, loneMolecule(32, 10, 5000, zNm)));
            for (const auto& [psf, share] : {std::pair(withSpline, 0.02), std::pair(withWidths, 0.04)}) {
                const Result result = space.run(bareMovieJob, psf);
                VERIFY_NEAR(static_cast<double>(result.kept().size()), 200, 10);
                VERIFY_NEAR(median(result.kept().numbers("z_nm")), zNm, share * std::max(std::abs(zNm), 375.0));
            }
        }
    }

    void overlappingMoleculesKeepTheirDepths()
    {
        const Workspace space;
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        const SimulatedImages movie =
            simulateMovie({100, 96, 96, SampleType::U16}, optics, withinDepth(400, evenField(96, 20, 5000)));
        space.writeImages("movie.npy", movie);
        const Agreement found = agreementOf(space.run(bareMovieJob, withSpline).kept(), movie);
        VERIFY_NEAR(found.jaccard, 100, 7);
        VERIFY_NEAR(DepthErrors(found).coverage, 95, 8);
        VERIFY_NEAR(agreementOf(space.run(bareMovieJob, withWidths).kept(), movie).jaccard, 100, 15);
    }

    void aCalibrationHoldsOnlyWithinItsLimits()
    {
        const Workspace space;
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        space.writeImages("movie.npy",
                          simulateMovie({50, 32, 32, SampleType::U16}, optics, loneMolecule(32, 10, 5000, 660)));
        for (const std::vector<std::string>& psf : {withSpline, withWidths}) {
            VERIFY_CONTAINS(errorOf([&] {
                                space.run(bareMovieJob, {psf.front(), "camera.pixel_size_nm=160"});
                            }),
                            "camera.pixel_size_nm");
            const Json counts = ownOf(space.run(bareMovieJob, psf)).at("status_counts");
            QVERIFY2(counts.at("at_bound") >= 45, counts.dump().c_str());
            VERIFY_NEAR(counts.at("ok"), 0, 3);
        }
        VERIFY_CONTAINS(
            errorOf([&] { space.run(bareMovieJob, {"psf={model: spline, calibration: cal/astigmatism.yaml}"}); }),
            "psf.h5");
        VERIFY_CONTAINS(errorOf([&] { space.run(bareMovieJob, {"psf.model=spline"}); }), "psf.calibration");
    }

    void theLobesOfMoleculesBeyondTheRangeAreLeftOut()
    {
        const Workspace space;
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        SimulatedImages movie =
            simulateMovie({200, 96, 96, SampleType::U16}, optics, withinDepth(800, evenField(96, 6, 5000)));
        space.writeImages("movie.npy", movie);
        for (std::vector<TrueSpot>& spots : movie.spots)
            std::erase_if(spots, [](const TrueSpot& spot) { return std::abs(spot.zNm) > 600; });
        for (const std::vector<std::string>& psf : {withSpline, withWidths}) {
            const Agreement found = agreementOf(space.run(bareMovieJob, psf).kept(), movie);
            VERIFY_NEAR(found.surplus, 0, 4);
            VERIFY_NEAR(found.jaccard, 100, 10);
        }
    }

    void aSteadyBeadOutOfFocusIsNoBackground()
    {
        const Workspace space;
        const Optics optics = diffractingOptics({0.1}, 20);
        calibrateOnBeads(space, optics);
        for (const double zNm : {-500, 300, 500}) {
            const SimulatedImages movie = simulateMovie({60, 48, 48, SampleType::U16}, optics, [zNm](auto&&...) {
                return std::vector<TrueSpot>{{20.3, 25.7, zNm, 5000}};
            });
            space.writeImages("movie.npy", movie);
            for (const std::vector<std::string>& psf : {withSpline, withWidths}) {
                const Agreement found = agreementOf(space.run(bareMovieJob, psf).kept(), movie);
                VERIFY_NEAR(found.jaccard, 100, 5);
                VERIFY_NEAR(median(found.z), zNm, 50);
            }
        }
    }

    void theBeadsOfSeveralStacksPool()
    {
        const Workspace space;
        Optics optics = diffractingOptics({0.1}, 10);
        for (const char* name : {"beads.npy", "beads2.npy"}) {
            ++optics.seed;
            space.writeImages(
                name, simulateMovie({151, 32, 32, SampleType::U16}, optics, [](std::int64_t slice, auto&&) {
                    return std::vector<TrueSpot>{{16.3, 15.8, 10 * static_cast<double>(slice - 75), 40'000}};
                }));
        }
        const Result both =
            space.run(bareMovieJob, {"task=calibrate_z", "beads.step_nm=10", "input=[beads.npy, beads2.npy]"});
        QVERIFY(ownOf(both).at("beads") == 2);
        std::filesystem::rename(space.path("out"), space.path("cal"));
        optics.background = 20;
        space.writeImages("movie.npy",
                          simulateMovie({200, 32, 32, SampleType::U16}, optics, loneMolecule(32, 10, 5000, 300)));
        VERIFY_NEAR(median(space.run(bareMovieJob, withSpline).kept().numbers("z_nm")), 300, 6);
        VERIFY_NEAR(median(space.run(bareMovieJob, withWidths).kept().numbers("z_nm")), 300, 12);
    }
};

WARPFIT_TEST(DepthTest);

} // namespace
} // namespace warpfit::test

#include "depth_test.moc"
