#include "core/analyses/curve_fit/output/fit_views.h"
#include "core/base/text.h"
#include "core/io/images/image_series.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using curves::spaced;

class ModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are the reference values of this data set.
    void aVoigtPeakMatchesItsReference()
    {
        NEED_DATA();
        const Result result = Workspace().run(
            fitJob(referenceInput("test_peak.dat") + ", model: peaks, terms: 1, shape: voigt, background: none"));
        for (const auto& [column, value] : {std::pair{"area1", 34.1915},
                                            {"centre1", 9.24375},
                                            {"sigma1", 0.89519},
                                            {"gamma1", 0.52540},
                                            {"height1", 10.0872},
                                            {"fwhm1", 2.72524},
                                            {"rss", 10.930177}})
            VERIFY_NEAR(cell(result, column) / value, 1, 1e-5);
    }

    void eachSpectrumGetsThePeaksThatItShows()
    {
        const Workspace space;
        RandomStream random(1, 0, 0);
        const std::array counts{0, 1, 4, 14};
        std::vector<Numbers> columns(counts.size() + 1, spaced(400, 1400, 1001, false));
        const auto centreOf = [](int peak) {
            return 450 + 60 * peak + (peak % 2 == 1 ? -42 : 0);
        }; // in overlapping pairs
        for (std::size_t curve = 0; curve < counts.size(); ++curve) {
            std::ranges::transform(columns[0], columns[curve + 1].begin(), [&](double x) {
                double y = 20 + 0.01 * x + normal(random);
                for (int peak = 0; peak < counts.at(curve); ++peak)
                    y += (30 + 5 * peak) / (1 + square((x - centreOf(peak)) / 6));
                return y;
            });
        }
        writeColumns(space, "a.csv", "", columns);
        const auto result = std::make_shared<const Result>(
            space.run(fitJob("input: a.csv, model: peaks, terms: auto, shape: lorentzian, background: linear")));
        for (std::size_t curve = 0; curve < counts.size(); ++curve) {
            QCOMPARE(cell(*result, "terms", curve), counts.at(curve));
            for (int peak = 0; peak < counts.at(curve); ++peak) {
                VERIFY_NEAR(cell(*result, concat("centre", peak + 1), curve), centreOf(peak), 0.5);
                VERIFY_NEAR(cell(*result, concat("height", peak + 1), curve), 30 + 5 * peak, 2);
                VERIFY_NEAR(cell(*result, concat("fwhm", peak + 1), curve), 12, 1.5);
            }
        }
        QVERIFY(std::isnan(cell(*result, "area2", 1)));
        const Numbers residuals = curve_fit::FittedCurves(result).fitCharts(1)[1].series.front().y;
        QVERIFY(std::ranges::all_of(residuals, [](double one) { return std::abs(one) < 5; }));
    }

    void theNoiseOfTallCountsIsNoPeak()
    {
        const Workspace space;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns(9, spaced(0, 499, 500, false));
        for (Numbers& y : std::span(columns).subspan(1)) {
            std::ranges::transform(y, y.begin(), [&](double x) {
                const double mean =
                    10 + 1e4 * std::exp(-square(x - 120) / 128) + 300 * std::exp(-square(x - 330) / 200);
                return mean + std::sqrt(mean) * normal(random);
            });
        }
        writeColumns(space, "a.csv", "", columns);
        QCOMPARE(space.run(fitJob("input: a.csv, model: peaks, terms: auto")).kept().numbers("terms"), Numbers(8, 2));
    }

    void sumsOfExponentialsRiseInTau()
    {
        const Workspace space;
        const Numbers x = spaced(0, 60, 300, false);
        std::vector<Numbers> columns{x, x, x};
        std::ranges::transform(x, columns[1].begin(), [](double t) {
            return 2 * std::exp(-t / 20) + 5 * std::exp(-t / 0.7) - std::exp(-t / 4) + 1;
        });
        std::ranges::transform(x, columns[2].begin(), [](double t) { return 2 * std::exp(-std::pow(t / 9, 0.6)) + 1; });
        writeColumns(space, "a.csv", "x,sum,stretched", columns);
        const Result sum = space.run(fitJob("input: a.csv, y: sum, model: exponentials, terms: 3"));
        for (const auto& [column, value] : {std::pair{"tau1", 0.7}, {"a2", -1.0}, {"tau3", 20.0}})
            VERIFY_NEAR(cell(sum, column), value, 1e-6);
        VERIFY_NEAR(cell(space.run(fitJob("input: a.csv, y: stretched, model: stretched_exponential")), "beta"), 0.6,
                    1e-8);
    }

    /// For a constant, the Poisson estimate is the mean with the variance mean/n.
    void countsAreFittedByMaximumLikelihood()
    {
        const Workspace space;
        space.write("a.csv", "x,y\n1,0\n2,3\n3,1\n4,4\n");
        const Result result = space.run(fitJob("input: a.csv, formula: m, noise: poisson"));
        VERIFY_NEAR(cell(result, "m"), 2, 1e-8);
        VERIFY_NEAR(cell(result, "m_se"), std::sqrt(0.5), 1e-8);
        VERIFY_NEAR(cell(result, "rss"), 2 * (3 * std::log(1.5) + std::log(0.5) + 4 * std::log(2)), 1e-9);
        VERIFY_NEAR(cell(result, "aic"), 2 * (8 - 8 * std::log(2) + std::log(6 * 24)) + 2, 1e-9);
        space.write("a.csv", "x,y\n1,0\n2,-3\n3,1\n");
        VERIFY_CONTAINS(errorOf([&] { space.run(fitJob("input: a.csv, formula: m, noise: poisson")); }),
                        "has -3 at x = 2");
    }

    /// The expected values are from maximising SciPy's density of t with 4 degrees of freedom.
    void robustNoiseIsStudentsT()
    {
        const Workspace space;
        writeColumns(space, "a.csv", "x,y", {spaced(1, 8, 8, false), {1.2, 0.7, 1.1, 0.9, 9, 1.4, 0.8, 1}});
        const Result result = space.run(fitJob("input: a.csv, formula: m, noise: robust"));
        VERIFY_NEAR(cell(result, "m"), 1.019808, 1e-5);
        VERIFY_NEAR(cell(result, "noise_sd"), 0.345569, 1e-5);
        const Result sampled = space.run(
            fitJob("input: a.csv, formula: m, noise: robust, method: bayes, parameters: {m: {min: -9, max: 9}}"));
        VERIFY_NEAR(cell(sampled, "m"), 1.081366, 0.03); // by quadrature
        VERIFY_NEAR(cell(sampled, "noise_sd"), 0.827368, 0.05);
    }

    void excludedPointsAreNeitherFittedNorCountedAsDropped()
    {
        const Workspace space;
        space.write("a.csv", "x,u,v\n1,1,2\n2,2,90\n3,50,50\n4,50,50\n5,5,10\n6,6,12\n");
        const Result result = space.run(fitJob("input: a.csv, formula: k*x, exclude: [[3, 4], {curve: 1, point: 1}]"));
        QCOMPARE(result.kept().numbers("n_points"), Numbers({4, 3}));
        QCOMPARE(result.kept().numbers("n_dropped"), Numbers({0, 0}));
        VERIFY_NEAR(cell(result, "k", 1), 2, 1e-12);
    }

    void eachPixelOfAStackIsACurve()
    {
        const Workspace space;
        constexpr int height = 5;
        constexpr int width = 7;
        const std::array times{0.0, 1.0, 2.0, 4.0, 8.0, 16.0};
        std::vector<float> values;
        for (const double time : times) {
            for (int pixel = 0; pixel < height * width; ++pixel)
                values.push_back(
                    static_cast<float>((pixel % width == 0 ? 1 : 100) * std::exp(-time / (2 + 0.1 * pixel))));
        }
        values[height * width + 9] = NAN;
        space.writeFloats("stack.npy", {std::ssize(times), height, width}, values);
        const std::string job =
            fitJob("input: stack.npy, x: {values: [0, 1, 2, 4, 8, 16]}, formula: a*exp(-x/tau), mask: 10");
        const auto result = std::make_shared<const Result>(space.run(job));
        QCOMPARE(result->table.rowCount(), 30U);
        QCOMPARE(Numbers({cell(*result, "row", 7), cell(*result, "column", 7), cell(*result, "n_dropped", 7)}),
                 Numbers({1, 2, 1}));
        QCOMPARE(result->summary.at("result").at("maps").dump(), R"(["a","a_se","tau","tau_se"])");
        QVERIFY(!result->arrays.contains("data/y"));
        const std::vector<float> map = ImageSeries::open({space.path("out/maps.tif")}, "").image(2);
        for (int pixel = 0; pixel < height * width; ++pixel)
            QVERIFY(pixel % width == 0 ? std::isnan(map[pixel]) : std::abs(map[pixel] - (2 + 0.1 * pixel)) < 1e-4);
        QCOMPARE(curve_fit::FittedCurves(result).fitCharts(7)[0].series.back().x, Numbers({0, 2, 4, 8, 16}));
        QVERIFY(space.repeatsTable(job, {"performance={threads: 3, batch_size: 1}"}));

        std::vector<float> mask(std::size_t{1} * height * width);
        mask[20] = 1;
        space.writeFloats("mask.npy", {1, height, width}, mask);
        VERIFY_NEAR(cell(space.run(job, {"mask=mask.npy"}), "tau"), 4, 1e-4);
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"mask=stack.npy"}); }), "must be one image of 7 × 5");
    }
};

WARPFIT_TEST(ModelsTest);

} // namespace
} // namespace warpfit::test

#include "models_test.moc"
