#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/localize/spot_image.h"

#include <QtWidgets>

namespace warpfit::test {
namespace {

using namespace localize;

const Psf deep{.model = PsfModel::Astigmatic, .alongX = {1.3F, 200, 400}, .alongY = {1.3F, -200, 400}};

void open(WindowDriver& user, const std::string& yaml)
{
    user.space.write("spots.yaml", yaml);
    user.window.open({user.space.path("spots.yaml").c_str()});
}

/// Presses at one point of the plot's axes, and lets go at another.
void drag(const ui::PlotWidget& plot, QPointF from, QPointF to)
{
    WindowDriver::settle();
    QWidget* canvas = plot.childAt(plot.mapFromGlobal(plot.onScreen(from)));
    const QPoint end = canvas->mapFromGlobal(plot.onScreen(to));
    QTest::mousePress(canvas, Qt::LeftButton, {}, canvas->mapFromGlobal(plot.onScreen(from)));
    QMouseEvent move(QEvent::MouseMove, end, plot.onScreen(to), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(canvas, &move);
    QTest::mouseRelease(canvas, Qt::LeftButton, {}, end);
}

class SpotsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSpotIsInspectedFilteredOutAndTheRestExported()
    {
        WindowDriver user;
        user.space.writeImages("movie.npy", simulateMovie({400, 40, 60}, {.psf = deep}, [](std::int64_t frame, auto&&) {
                                   const double along = static_cast<double>(frame) / 400;
                                   return std::vector<TrueSpot>{{12.5 + 35 * along, 10.5, 600 * along - 300, 2000},
                                                                {12.5 + 35 * along, 28.5, 300 - 600 * along, 8000}};
                               }));
        open(user, "analysis: localize\ninput: movie.npy\ncamera: {pixel_size_nm: 100}\npsf: {model: astigmatic, "
                   "astigmatism: {sigma_x_nm: 130, sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}}\n");
        user.waitForText("2 spots; click one");
        drag(user.find<ui::PlotWidget>(), {12.5, 28.5}, {12.5, 28.5});
        user.waitForText("Residual");
        user.photograph("spot_close_up");

        user.trigger("run");
        user.waitForText("800 spots");
        user.choose("plotChoice", "Photons");
        auto& histogram = user.find<ui::PlotWidget>("chart");
        QTRY_COMPARE(histogram.chart().x.label, "Photons");
        const QRectF view = histogram.view();
        drag(histogram, {view.left() + view.width() / 100, view.center().y()}, {5000, view.center().y()});
        user.waitForText("400 spots within the filter");
        VERIFY_NEAR(user.find<QLineEdit>("filter.photons").text().section(',', 0, 0).mid(1).toDouble(), 5000, 50);
        user.photograph("spots_filtered");

        user.trigger("saveThunderstorm");
        user.saveAs("spots.csv");
        QCOMPARE(readNumberRows(user.space.path("spots.csv")).size(), 400U);
        user.trigger("savePicasso");
        user.saveAs("locs.hdf5");
        VERIFY_CONTAINS(user.space.read("locs.yaml"), "Frames: 400");
        user.trigger("saveFigure");
        user.saveAs("figure.png");
        QVERIFY(QImage(user.space.path("figure.png").c_str()).width() > 1200);

        std::filesystem::remove(user.space.path("movie.npy"));
        user.trigger("redoResult");
        user.waitForTask(1, "done");
        QCOMPARE(readResultFile(user.space.path("results/spots redone/run-1/result.h5")).kept().size(), 400U);
    }

    void aFiguresScaleBarAndColoursAreTrue()
    {
        const Workspace space;
        space.writeImages("movie.npy", simulateMovie({4, 32, 48}, {.psf = deep}, [](auto&&...) {
                              return std::vector<TrueSpot>{{10.05, 20.05, -200, 90'000}, {30.05, 15.05, 300, 90'000}};
                          }));
        space.run(
            "{analysis: localize, input: movie.npy, camera: {pixel_size_nm: 100}, render: {region: [500, 1000, 3500, "
            "2500]}, "
            "psf: {model: astigmatic, astigmatism: {sigma_x_nm: 130, sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}}}");
        const QImage figure(space.path("out/figure.png").c_str());
        QCOMPARE(figure.height(), 600); // so 2.5 nm a pixel
        const QColor low = figure.pixelColor(202, 402);
        const QColor high = figure.pixelColor(1002, 202);
        QVERIFY(low.blue() > 200 && low.green() < 150);
        QVERIFY(high.red() > 200 && high.blue() < 100);
        int bar = 0;
        for (int x = 0; x < 1200; ++x)
            bar += figure.pixelColor(x, 560) == Qt::white ? 1 : 0;
        VERIFY_NEAR(2.5 * bar, 500, 5);
    }

    void theImageGrowsDuringARun()
    {
        WindowDriver user;
        user.space.writeImages("movie.npy",
                               simulateMovie({200, 128, 128, SampleType::U16}, {}, blinkingFilaments(128, {})));
        open(user, concat("analysis: localize\ncamera: {pixel_size_nm: 100}\ninput: [",
                          join(std::vector<std::string>(500, "movie.npy"), ", "), "]\n"));
        user.waitForText("Frame 0 (of 100,000)");
        user.trigger("run");
        QTRY_VERIFY(user.find<ui::PlotWidget>("live").view().contains(QRectF(0.1, 0.1, 12.6, 12.6)));
        user.photograph("live_image");
        user.trigger("cancel");
    }

    void calibrationsShowTheirCurvesAndMaps()
    {
        WindowDriver user;
        user.space.writeImages(
            "beads.npy", simulateMovie({61, 30, 30}, {.psf = deep}, [](std::int64_t slice, auto&&) {
                return std::vector<TrueSpot>{{15.2, 14.7, 20 * static_cast<double>(slice - 30), 20'000}};
            }));
        open(user, "analysis: localize\ntask: calibrate_z\ninput: beads.npy\nbeads: {step_nm: 20}\ncamera: "
                   "{pixel_size_nm: 100}\n");
        user.waitForText("Frame 0 (of 61)");
        user.trigger("run");
        QCOMPARE(user.find<ui::PlotWidget>("chart").chart().series.size(), 4U);
        user.photograph("z_calibration");

        for (const int photons : {0, 50, 200}) {
            const Optics optics{.camera = {.numbers = {.offsetAdu = {100}, .photonsPerAdu = {0.5F}, .variance = {2}}},
                                .background = 1.0 * photons};
            user.space.writeImages(concat("light", photons, ".npy"),
                                   simulateMovie({100, 40, 40}, optics, scatteredSpots(40, 0, 0)));
        }
        user.space.write(
            "camera.yaml",
            "analysis: localize\ntask: calibrate_camera\ninput: light0.npy\nlit: [light50.npy, light200.npy]\n");
        user.window.open({user.space.path("camera.yaml").c_str()});
        user.waitForText("Frame 0 (of 100)");
        user.trigger("run");
        user.choose("mapChoice", "Dark variance");
        user.photograph("camera_maps");
        user.showTab("Summary");
        user.waitForText("ADU/e⁻; each pixel's to");
    }
};

WARPFIT_TEST(SpotsTest);

} // namespace
} // namespace warpfit::test

#include "spots_test.moc"
