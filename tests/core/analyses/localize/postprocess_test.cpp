#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/image_series.h"
#include "core/math/statistics.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <cmath>
#include <numeric>

namespace warpfit::test {
namespace {

using namespace localize;

constexpr const char* flatJob =
    "{analysis: localize, input: movie.npy, camera: {pixel_size_nm: 160}, psf: {sigma_nm: 208}}";
constexpr const char* deepJob =
    "{analysis: localize, input: movie.npy, camera: {pixel_size_nm: 100}, psf: {model: astigmatic, "
    "astigmatism: {sigma_x_nm: 130, sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}}}";

/// Six frames of 48 × 32 pixels, each with a dim spot at (10.5, 20.5) and a bright one at (30.25, 12.75).
void writeTwoSpots(const Workspace& space, bool hasDepth = false)
{
    const Psf deep{.model = PsfModel::Astigmatic, .alongX = {1.3F, 200, 400}, .alongY = {1.3F, -200, 400}};
    space.writeImages("movie.npy", simulateMovie({6, 32, 48}, {.psf = hasDepth ? deep : Psf()}, [](auto&&...) {
                          return std::vector<TrueSpot>{{10.5, 20.5, -200, 5000}, {30.25, 12.75, 300, 200'000}};
                      }));
}

Numbers picassoField(const Workspace& space, const char* name)
{
    const h5::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(double)));
    H5Tinsert(type, name, 0, H5T_NATIVE_DOUBLE);
    return h5::readArray<double>(h5::open(h5::openFile(space.path("out/locs.hdf5")), "locs"), type);
}

class PostprocessTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFilterIsInclusiveAndKeepsIds()
    {
        const Workspace space;
        writeTwoSpots(space);
        const Result result = space.run(flatJob, {"filter={photons: [null, 20000], frame: [2, 4]}", "render={}"});
        QCOMPARE(result.kept().numbers("id"), (Numbers{5, 7, 9}));
        QCOMPARE(result.table.rowCount(), 12U);
        VERIFY_NEAR(result.summary.at("result").at("kept"), 3, 0);
        VERIFY_NEAR(result.summary.at("result").at("median_photons"), 5000, 200);
        const std::vector<float> pixels = ImageSeries::open({space.path("out/render.tif")}, "").image(0);
        VERIFY_NEAR(std::accumulate(pixels.begin(), pixels.end(), 0.0), 3, 1e-4);
        VERIFY_CONTAINS(warningsOf(space.run(flatJob, {"filter.photons=[1e9, null]"})), "No spots pass");
        VERIFY_CONTAINS(errorOf([&] { space.run(flatJob, {"filter.z_nm=[0, 1]"}); }), "filter.z_nm");
        VERIFY_CONTAINS(errorOf([&] { space.run(flatJob, {"filter.photon=[0, 1]"}); }), "photons");
    }

    void regionsOfAnyStatusPassAFilter()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateRegions({5, 9, 9}, {}, {}));
        const Result result = space.run(flatJob, {"camera.saturation_adu=20", "filter.id=[1, 2]", "export=picasso"});
        QCOMPARE(result.kept().numbers("id"), (Numbers{1, 2}));
        QCOMPARE(picassoField(space, "x").size(), 0U); // which has no place for a status
    }

    void exportsFollowEachProgramsConventions()
    {
        const Workspace space;
        writeTwoSpots(space);
        space.run(flatJob, {"export=[picasso, thunderstorm]", "data.frames=[2, 6]"});
        QCOMPARE(picassoField(space, "frame")[0], 2.0);
        VERIFY_NEAR(picassoField(space, "x")[0], 29.75, 0.02);
        VERIFY_NEAR(picassoField(space, "y")[0], 12.25, 0.02);
        VERIFY_NEAR(picassoField(space, "sx")[0], 1.3, 1e-6);
        VERIFY_NEAR(picassoField(space, "lpx")[0], std::sqrt((1.69 + 1.0 / 12) / 200'000), 2e-4);
        VERIFY_CONTAINS(space.read("out/locs.yaml"), "Width: 48\nHeight: 32\nFrames: 6\nPixelsize: 160\n");
        QCOMPARE(
            split(space.read("out/thunderstorm.csv"), '\n')[0],
            R"("id","frame","x [nm]","y [nm]","sigma [nm]","intensity [photon]","offset [photon]","uncertainty_xy [nm]")");
        const Numbers first = readNumberRows(space.path("out/thunderstorm.csv")).at(0);
        QCOMPARE((Numbers{first[0], first[1], first[4]}), (Numbers{1, 3, 208}));
        VERIFY_NEAR(first[2], 30.25 * 160, 3);
        VERIFY_NEAR(first[5], 200'000, 2000);
        VERIFY_CONTAINS(errorOf([&] { space.run(flatJob, {"export=[picaso]"}); }), "picasso or thunderstorm");

        writeTwoSpots(space, true);
        space.run(deepJob, {"export=[picasso, thunderstorm]"});
        VERIFY_NEAR(picassoField(space, "z")[0], 300, 10);
        VERIFY_CONTAINS(space.read("out/thunderstorm.csv"), R"("y [nm]","z [nm]","sigma1 [nm]","sigma2 [nm]",)");
        VERIFY_NEAR(readNumberRows(space.path("out/thunderstorm.csv")).at(0)[4], 300, 10);
        QCOMPARE(static_cast<float>(picassoField(space, "lpz")[0]),
                 static_cast<float>(readNumberRows(space.path("out/thunderstorm.csv")).at(0).back()));
    }

    void aResultIsFinishedAgainWithoutItsMovie()
    {
        const Workspace space;
        writeTwoSpots(space, true);
        const std::vector<std::string> finishing{"filter.z_nm=[0, null]", "render.pixel_nm=20", "export=thunderstorm"};
        space.run(deepJob, finishing);
        const std::string direct =
            space.read("out/table.csv") + space.read("out/render.tif") + space.read("out/thunderstorm.csv");
        space.run(deepJob, {"filter.z_nm=[null, 0]"});
        QCOMPARE(space.list("out"), "result.h5 summary.json table.csv");
        std::filesystem::rename(space.path("out/result.h5"), space.path("movie.npy")); // judged by content
        QCOMPARE(warningsOf(space.run("{analysis: localize, input: movie.npy}", finishing)), "");
        QVERIFY(direct ==
                space.read("out/table.csv") + space.read("out/render.tif") + space.read("out/thunderstorm.csv"));
        QCOMPARE(warningsOf(space.run(deepJob)), "");
        VERIFY_CONTAINS(warningsOf(space.run(deepJob, {"camera.offset_adu=3"})), "already fitted: camera.offset_adu.");
    }

    void aRegionBecomesAFigure()
    {
        const Workspace space;
        writeTwoSpots(space, true);
        space.run(deepJob, {"render={region: [500, 1000, 3500, 2500], figure: [png, pdf]}"});
        QVERIFY(space.read("out/figure.pdf").starts_with("%PDF"));
        QVERIFY(space.read("out/figure.png").starts_with("\x89PNG"));
        QCOMPARE(ImageSeries::open({space.path("out/render.tif")}, "").shape().sizeText(), "480 × 320");
        for (const char* region : {"[5, 5, 1, 9]", "[9000, 0, 9500, 500]", "[0, 0, 1e6, 500]"})
            VERIFY_CONTAINS(errorOf([&] { space.run(deepJob, {concat("render.region=", region)}); }), "render.region");
    }
};

WARPFIT_TEST(PostprocessTest);

} // namespace
} // namespace warpfit::test

#include "postprocess_test.moc"
