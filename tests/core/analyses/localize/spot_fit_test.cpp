#include "core/base/text.h"
#include "core/engine/simd.h"
#include "core/io/images/hdf5_images.h"
#include "tests/core/analyses/localize/exact_spot.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <random>

namespace warpfit::test {
namespace {

using Columns = std::vector<std::array<const char*, 2>>;

std::string jobFor(const std::string& model, const std::string& camera = "")
{
    return concat(
        "analysis: localize\ninput: rois.npy\ncamera: {pixel_size_nm: 100, ", camera, "}\npsf: {model: ", model,
        model == "astigmatic" ? ", astigmatism: {sigma_x_nm: 130, sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}}\n"
                              : ", sigma_nm: 130}\n");
}

/// The value and error columns of the model's parameters.
Columns columnsOf(const std::string& model)
{
    Columns columns{
        {"x_nm", "x_se_nm"}, {"y_nm", "y_se_nm"}, {"photons", "photons_se"}, {"background", "background_se"}};
    if (model == "astigmatic")
        columns.push_back({"z_nm", "z_se_nm"});
    if (model.starts_with("sigma"))
        columns.push_back({"sigma_x_nm", "sigma_x_se_nm"});
    if (model == "sigma_xy")
        columns.push_back({"sigma_y_nm", "sigma_y_se_nm"});
    return columns;
}

/// In pixels, but for z.
double pixelCell(const Table& table, std::string_view column, std::size_t row)
{
    return table.column(column).number(row) / (column.ends_with("_nm") && !column.starts_with('z') ? 100 : 1);
}

/// Regions drawn from the exact model with the standard library's random numbers.
struct Sample {
    ExactSpot spot;
    std::vector<Numbers> truths;
    std::vector<Numbers> photons;

    Sample(ExactSpot model, int count, double brightness, double background) : spot(std::move(model))
    {
        std::mt19937_64 random(spot.width + static_cast<int>(brightness));
        const auto between = [&random](double low, double high) {
            return std::uniform_real_distribution(low, high)(random);
        };
        for (int i = 0; i < count; ++i) {
            Numbers& truth = truths.emplace_back(
                Numbers{spot.width / 2.0 + between(-1, 1), spot.height / 2.0 + between(-1, 1), brightness, background});
            while (truth.size() < columnsOf(spot.model).size())
                truth.push_back(spot.model == "astigmatic" ? between(-550, 550) : between(1.0, 1.6));
            for (double& pixel : photons.emplace_back(spot.expected(truth)))
                pixel = std::poisson_distribution(pixel)(random);
        }
    }

    [[nodiscard]] ImageShape shape() const { return {std::ssize(photons), spot.height, spot.width}; }

    [[nodiscard]] std::vector<float> adu(double offset = 0, double gain = 1) const
    {
        std::vector<float> values;
        for (const Numbers& region : photons) {
            for (const double pixel : region)
                values.push_back(static_cast<float>(offset + gain * pixel));
        }
        return values;
    }
};

/// The promised accuracy: ok, within 0.05 se of the optimum, with se right to 2 % and deviance to 0.5.
bool isAccurate(const Table& table, std::size_t row, const ExactSpot& spot, const ExactSpot::Optimum& exact)
{
    bool accurate =
        table.column("status").text(row) == "ok" && std::abs(pixelCell(table, "deviance", row) - exact.deviance) <= 0.5;
    for (std::size_t i = 0; const auto& [value, error] : columnsOf(spot.model)) {
        accurate = accurate && std::abs(pixelCell(table, value, row) - exact.value[i]) <= 0.05 * exact.error[i] &&
                   std::abs(pixelCell(table, error, row) / exact.error[i] - 1) <= 0.02;
        ++i;
    }
    return accurate;
}

class SpotFitTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theExactModelHasTheReferenceValues()
    {
        const Numbers mean = ExactSpot{"fixed"}.expected({5.5, 5.5, 1000, 10});
        VERIFY_NEAR(mean[60], 99.6868, 5e-5);
        VERIFY_NEAR(mean[61], 77.6758, 5e-5);
        VERIFY_NEAR(mean[62], 39.0632, 5e-5);
    }

    void standardErrorsHaveTheReferenceValues_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<int>("readNoise");
        QTest::addColumn<Numbers>("errors");
        QTest::newRow("fixed") << "fixed" << 0 << Numbers{0.05626, 0.05626, 38.49, 0.3399};
        QTest::newRow("read noise") << "fixed" << 2 << Numbers{0.05971, 0.05971, 40.26, 0.3976};
        QTest::newRow("sigma") << "sigma" << 0 << Numbers{0.05626, 0.05626, 43.55, 0.3792, 0.04034};
        QTest::newRow("sigma_xy") << "sigma_xy" << 0 << Numbers{0.05626, 0.05626, 43.55, 0.3792, 0.05314, 0.05314};
        QTest::newRow("astigmatic") << "astigmatic" << 0 << Numbers{0.05969, 0.08346, 45.22, 0.3881, 34.91};
    }

    void standardErrorsHaveTheReferenceValues()
    {
        QFETCH(QString, model);
        QFETCH(int, readNoise);
        QFETCH(Numbers, errors);
        const Workspace space;
        const Numbers truth{5.5, 5.5, 1000, 10, model == "astigmatic" ? 200 : 1.3, 1.3};
        const Numbers mean = ExactSpot{model.toStdString()}.expected(truth);
        space.writeFloats("rois.npy", {1, 11, 11}, {mean.begin(), mean.end()});
        const Table table =
            space.run(jobFor(model.toStdString(), concat("read_noise_e: ", readNoise)), {"fit.tolerance=0.001"}).table;
        for (std::size_t i = 0; const auto& [value, error] : columnsOf(model.toStdString())) {
            VERIFY_NEAR(pixelCell(table, value, 0), truth[i], 0.001 * errors[i]);
            VERIFY_NEAR(pixelCell(table, error, 0) / errors[i], 1, 2e-4); // the reference has four digits
            ++i;
        }
        VERIFY_NEAR(pixelCell(table, "deviance", 0), 0, 0.001);
        VERIFY_NEAR(pixelCell(table, "p_value", 0), 1, 1e-4);
    }

    void fitsReachTheExactOptimum_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<Numbers>("conditions"); // width, height, photons, background
        for (const char* model : {"fixed", "sigma", "sigma_xy"}) {
            for (const Numbers& row :
                 {Numbers{7, 7, 150, 1}, {11, 11, 200, 10}, {7, 7, 60000, 1}, {10, 14, 1000, 10}, {21, 21, 3000, 300}})
                QTest::addRow("%s %g px %g on %g", model, row[0], row[2], row[3]) << model << row;
        }
        for (const Numbers& row : {Numbers{13, 13, 150, 1},
                                   {7, 7, 1000, 10},
                                   {13, 13, 400, 30},
                                   {11, 11, 1000, 10},
                                   {15, 15, 60000, 300},
                                   {21, 21, 3000, 100}})
            QTest::addRow("astigmatic %g px %g on %g", row[0], row[2], row[3]) << "astigmatic" << row;
    }

    void fitsReachTheExactOptimum()
    {
        QFETCH(QString, model);
        QFETCH(Numbers, conditions);
        const Workspace space;
        const Sample sample({model.toStdString(), static_cast<int>(conditions[0]), static_cast<int>(conditions[1])},
                            2000, conditions[2], conditions[3]);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const Table table = space.run(jobFor(sample.spot.model)).table;
        int missed = 0;
        for (std::size_t row = 0; row < sample.photons.size(); ++row) {
            const auto exact =
                sample.spot.maximise(sample.photons[row], Numbers(sample.shape().pixels()), sample.truths[row]);
            // Climbing from the truth can end on a lower peak than ours.
            const bool foundBetter =
                pixelCell(table, "deviance", row) < exact.deviance - 0.01 && table.column("status").text(row) == "ok";
            missed += foundBetter || isAccurate(table, row, sample.spot, exact) ? 0 : 1;
        }
        VERIFY_NEAR(missed, 0, 10); // 0.5 %
    }

    void faintSpotsEndOnTheHighestPeak()
    {
        const Workspace space;
        const Sample sample({"fixed"}, 2000, 150, 100);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const Table table = space.run(jobFor("fixed")).table;
        int lower = 0;
        for (std::size_t row = 0; row < sample.photons.size(); ++row) {
            const auto exact =
                sample.spot.maximise(sample.photons[row], Numbers(sample.shape().pixels()), sample.truths[row]);
            const bool withinBounds =
                exact.value[2] >= 1 && std::abs(exact.value[0] - 5.5) <= 7.5 && std::abs(exact.value[1] - 5.5) <= 7.5;
            lower += withinBounds && pixelCell(table, "deviance", row) > exact.deviance + 0.05 ? 1 : 0;
        }
        VERIFY_NEAR(lower, 0, 10); // 0.5 %
    }

    void positionsMeetTheBoundAndPValuesAreUniform()
    {
        const Workspace space;
        for (const double background : {1.5, 10.0}) {
            const Sample sample({"fixed"}, 20000, 1000, background);
            space.writeFloats("rois.npy", sample.shape(), sample.adu());
            const Table table = space.run(jobFor("fixed")).table;
            double squares = 0;
            double rejected = 0;
            for (std::size_t row = 0; row < table.rowCount(); ++row) {
                squares +=
                    square((pixelCell(table, "x_nm", row) - sample.truths[row][0]) / pixelCell(table, "x_se_nm", row));
                rejected += pixelCell(table, "p_value", row) < 0.05 ? 1 : 0;
            }
            VERIFY_NEAR(std::sqrt(squares / 20000), 1, 0.06);
            VERIFY_NEAR(rejected / 20000, 0.05, 0.02); // Pearson's χ² has slightly heavy tails at low counts
        }
    }

    void anEmccdDoublesTheVariance()
    {
        const Workspace space;
        const Sample sample({"fixed", 9, 9, 2}, 50, 800, 5);
        space.writeFloats("rois.npy", sample.shape(), sample.adu(400, 50 / 4.0));
        const Table table =
            space
                .run(jobFor("fixed",
                            "type: emccd, offset_adu: 400, electrons_per_adu: 4, em_gain: 50, read_noise_e: 100"))
                .table;
        for (std::size_t row = 0; row < 50; ++row) {
            const auto exact =
                sample.spot.maximise(sample.photons[row], Numbers(81, square(100.0 / 50) / 2), sample.truths[row]);
            QVERIFY(isAccurate(table, row, sample.spot, exact));
            VERIFY_NEAR(pixelCell(table, "chi2", row), exact.chi2, 0.1);
        }
    }

    void mapsFollowCornersOriginAndTransposition()
    {
        const Workspace space;
        constexpr int mapWidth = 40;
        constexpr int mapHeight = 30;
        const auto offset = [](int x, int y) { return 100.0F + static_cast<float>((7 * x + 13 * y) % 50); };
        const auto aduPerElectron = [](int x, int y) { return 2 + 0.1F * static_cast<float>((x + 3 * y) % 5); };
        const auto darkVariance = [](int x, int y) { return (x * y) % 11 == 3 ? 400.0F : 8.0F; };
        const auto writeTransposed = [&](const char* name, float (*value)(int, int)) {
            std::vector<float> values(static_cast<std::size_t>(mapWidth) * mapHeight);
            for (int i = 0; i < mapWidth * mapHeight; ++i)
                values[i] = value(i / mapHeight, i % mapHeight);
            space.writeFloats(name, {1, mapWidth, mapHeight}, values);
        };
        writeTransposed("offset.npy", offset);
        writeTransposed("gain.npy", aduPerElectron);
        writeTransposed("variance.npy", darkVariance);

        const Sample sample({"sigma", 9, 9}, 20, 1500, 8);
        std::vector<Placement> corners;
        std::vector<float> adu;
        std::vector<Numbers> variances(20);
        for (int i = 0; i < 20; ++i) {
            corners.push_back({i, 19 - i, 5L * i});
            for (int pixel = 0; pixel < 81; ++pixel) {
                const int x = 6 + corners[i].x + pixel % 9;
                const int y = 2 + corners[i].y + pixel / 9;
                adu.push_back(offset(x, y) + aduPerElectron(x, y) * static_cast<float>(sample.photons[i][pixel]));
                variances[i].push_back(darkVariance(x, y) / square(aduPerElectron(x, y)));
            }
        }
        writeHdf5Regions(space.path("rois.npy"), sample.shape(), std::as_bytes(std::span(adu)),
                         corners); // content decides, not the name
        const std::string job = jobFor(
            "sigma", "type: scmos, offset_adu: offset.npy, adu_per_electron: gain.npy, variance_adu2: variance.npy, "
                     "transpose_maps: true, origin: [6, 2]");
        const Table table = space.run(job).table;
        for (int i = 0; i < 20; ++i) {
            auto exact = sample.spot.maximise(sample.photons[i], variances[i], sample.truths[i]);
            exact.value[0] += corners[i].x;
            exact.value[1] += corners[i].y;
            QVERIFY(isAccurate(table, i, sample.spot, exact));
            QCOMPARE(table.column("frame").number(i), 5.0 * i);
        }
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"camera.origin=[6, 3]"}); }),
                        "offset.npy: this map does not cover the data");
    }

    void aBadRegionGetsItsStatusAndSpoilsNoOther()
    {
        const Workspace space;
        const Sample sample({"fixed"}, 40, 1000, 10);
        std::vector<float> adu = sample.adu();
        space.writeFloats("rois.npy", sample.shape(), adu);
        const std::string job = jobFor("fixed", "saturation_adu: 4095");
        const std::vector<std::string> clean = split(space.tableOf(job), '\n');

        adu[1 * 121 + 7] = NAN;
        adu[2 * 121 + 7] = infinity;
        adu[3 * 121 + 60] = 4095;
        std::fill_n(&adu[4L * 121], 121, 20.0F);
        std::fill_n(&adu[5L * 121], 121, 0.0F);
        space.writeFloats("rois.npy", sample.shape(), adu);
        const std::vector<std::string> lines = split(space.tableOf(job), '\n');
        QCOMPARE(lines[2], "1,0,,,,,,,,,,,,,,,,,,0,bad_data,0");
        QVERIFY(lines[3].ends_with("bad_data,0") && lines[4].ends_with("saturated,0"));
        QVERIFY(!lines[5].ends_with(",ok,0") && !lines[6].ends_with(",ok,0"));
        QCOMPARE(lines[1], clean[1]);
        QVERIFY(std::equal(lines.begin() + 7, lines.end(), clean.begin() + 7, clean.end()));
    }

    void boundsAndTheIterationLimitAreFlagged()
    {
        const Workspace space;
        const Sample sample({"sigma"}, 1, 5000, 10);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const Table bounded = space.run(jobFor("sigma"), {"fit.bounds.photons=[null, 2000]"}).table;
        QCOMPARE(bounded.column("status").text(0), "at_bound");
        QCOMPARE(bounded.column("photons").number(0), 2000.0);
        QCOMPARE(space.run(jobFor("sigma"), {"fit.bounds.background=[15, null]"}).table.column("status").text(0), "ok");
        QCOMPARE(space.run(jobFor("sigma"), {"fit.max_iterations=1"}).table.column("status").text(0), "max_iterations");
    }

    void everyInstructionSetIsAccurate()
    {
        const Workspace space;
        const Sample sample({"sigma_xy"}, 37, 2000, 10);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const auto restore = qScopeGuard([] { qunsetenv("WARPFIT_SIMD"); });
        for (const SimdSet set : {SimdSet::Baseline, SimdSet::Avx2, SimdSet::Avx512}) {
            qputenv("WARPFIT_SIMD", std::string(simdName(set)).c_str());
            const Table table = space.run(jobFor("sigma_xy")).table;
            for (std::size_t row = 0; row < 37; ++row)
                QVERIFY(isAccurate(table, row, sample.spot,
                                   sample.spot.maximise(sample.photons[row], Numbers(121), sample.truths[row])));
        }
    }

    void theTableDoesNotDependOnHowTheWorkIsSplit()
    {
        auto owned = std::make_unique<ScriptedGpu>();
        ScriptedGpu& gpu = *owned;
        const Workspace space(testWorkbench(std::move(owned)));
        const Sample sample({"sigma", 7, 7}, 9001, 300, 10);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const std::string checksum = space.run(jobFor("sigma"), {"performance.threads=1"}).inputs.at(0).checksum;
        const std::string table = space.read("out/table.csv");
        gpu.maxBatchBytes = 500'000;
        gpu.batchesBeforeFailure = 3;
        for (const char* performance :
             {"{threads: 5, batch_size: 3000}", "{strategy_override: standard, batch_size: 7}",
              "{device: {preferred_device: gpu, allow_fallback: true}}"}) {
            QCOMPARE(space.run(jobFor("sigma"), {concat("performance=", performance)}).inputs.at(0).checksum, checksum);
            QVERIFY(space.read("out/table.csv") == table);
        }
        QVERIFY(gpu.batches > 3);
    }

    void settingsThatWouldMisleadAreRefused()
    {
        const Workspace space;
        const Sample sample({"fixed"}, 3, 1000, 10);
        space.writeFloats("rois.npy", sample.shape(), sample.adu());
        const std::vector<std::pair<const char*, const char*>> cases{
            {"psf.sigma_nm=0.13", "psf.sigma_nm is 0.13 nm"},
            {"camera.em_gain=30", "needs camera.type emccd"},
            {"camera={electrons_per_adu: 1, adu_per_electron: 1}", "Give only one"},
            {"psf.model=astigmatic", "psf.astigmatism.sigma_x_nm is missing"},
            {"camera.offset_adu=dark.npy", "dark.npy, but there is no such file"},
            {"camera.electrons_per_adu=0,46", "decimal point"},
            {"fit.bounds.sigma_y_nm=[1, 2]", "applies only where psf.model is sigma"},
            {"data.frames=[3, 9]", "only 3 images"},
            {"render.pixel_nm=1e-5", "but the limit is"}};
        for (const auto& [change, message] : cases)
            VERIFY_CONTAINS(errorOf([&] { space.run(jobFor("fixed"), {change}); }), message);
        VERIFY_CONTAINS(warningsOf(space.run(jobFor("fixed", "offset_adu: 100"))),
                        "camera.offset_adu is probably too high");
    }
};

WARPFIT_TEST(SpotFitTest);

} // namespace
} // namespace warpfit::test

#include "spot_fit_test.moc"
