#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "core/math/statistics.h"
#include "tests/support/movie_truth.h"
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
        VERIFY_NEAR(user.find<QLineEdit>("filter.photons/0").text().toDouble(), 5000, 50);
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

    void aRulerGivesTheProfileAndTheViewFromTheSide()
    {
        WindowDriver user;
        // Two filaments along y, 2 µm apart: one 30 nm thick, and a fainter one 400 nm above it.
        user.space.writeImages(
            "movie.npy",
            simulateMovie({900, 40, 60}, {.psf = deep}, [](std::int64_t frame, const UniformSource& random) {
                const double across = 0.3 * std::sqrt(-2 * std::log(random())) * std::cos(6.2832 * random());
                const bool isFirst = frame % 4 > 0;
                return std::vector<TrueSpot>{
                    {(isFirst ? 20 : 40) + across, 10 + 20 * random(), isFirst ? -200.0 : 200.0, 20'000}};
            }));
        open(user, concat(bareMovieJob, "render: {}\npsf: {model: astigmatic, astigmatism: {sigma_x_nm: 130, "
                                        "sigma_y_nm: 130, gamma_nm: 200, depth_nm: 400}}\n"));
        user.trigger("run");
        user.waitForText("900 spots");
        user.click("measure");
        user.find<QSpinBox>("thickness").setValue(3000);
        drag(user.find<ui::SpotImage>(), {1, 2}, {5, 2});
        user.waitForText("900 spots along");
        const QString width = QString::fromStdString(user.find<ui::PlotWidget>("profile").chart().series.at(1).name);
        VERIFY_NEAR(width.section(' ', 1, 1).toDouble(), 2.355 * 30, 6);
        VERIFY_NEAR(user.find<QLabel>("sectionCaption").text().section(' ', 3, 3).toDouble(), 4000, 40);
        const Table side = user.find<ui::PlotWidget>("sideView").data();
        const Numbers& density = std::get<Numbers>(side.columns.back().values);
        const auto densest = static_cast<std::size_t>(std::ranges::max_element(density) - density.begin());
        VERIFY_NEAR(side.columns[0].number(densest), 1, 0.06);
        VERIFY_NEAR(side.columns[1].number(densest), -0.2, 0.02);
        user.photograph("ruler");

        user.choose("plotChoice", "Resolution (FRC)");
        QTRY_COMPARE(user.find<ui::PlotWidget>("chart").chart().y.label, "FRC");
        user.photograph("ring_correlation");
    }

    void aMeasuredCameraIsRememberedByName()
    {
        const Optics optics{.camera = {.numbers = {.offsetAdu = {100}, .photonsPerAdu = {0.25F}}}};
        const auto menuOf = [](WindowDriver& user) {
            QMenu* menu = user.find<QToolButton>("cameras").menu();
            Q_EMIT menu->aboutToShow();
            return menu->actions();
        };
        WindowDriver user;
        user.space.writeImages("movie.npy",
                               simulateMovie({200, 64, 64, SampleType::U16}, optics, scatteredSpots(64, 3, 3000)));
        open(user, bareMovieJob);
        user.waitForText("9 spots");
        menuOf(user).at(1)->trigger();
        user.find<QInputDialog>().setTextValue("Orca & 1.5×: room 2.14");
        user.find<QInputDialog>().accept();

        WindowDriver later;
        later.space.write("movie.npy", user.space.read("movie.npy"));
        open(later, "analysis: localize\ninput: movie.npy\n");
        later.waitForText("camera.pixel_size_nm");
        QCOMPARE(menuOf(later).at(0)->text(), "Orca && 1.5×: room 2.14");
        menuOf(later).at(0)->trigger();
        QTRY_COMPARE(later.find<QLineEdit>("camera.pixel_size_nm").text(), "100");
        VERIFY_NEAR(later.find<QLineEdit>("camera.electrons_per_adu").text().toDouble(), 0.25, 0.025);
        menuOf(later).back()->menu()->actions().at(0)->trigger();
        QCOMPARE(menuOf(later).size(), 3);
    }

    void separateMoviesAreShownOneAtATime()
    {
        WindowDriver user;
        for (const int perSide : {1, 2})
            user.space.writeImages(concat("cell", perSide, ".npy"),
                                   simulateMovie({20, 48, 48}, {}, scatteredSpots(48, perSide, 3000)));
        open(user, "analysis: localize\ninput: cell*.npy\ndata: {separate: true}\ncamera: {pixel_size_nm: 100}\n");
        user.trigger("run");
        user.waitForText("20 spots");
        user.choose("source", "cell2");
        user.waitForText("80 spots");
        user.photograph("separate_movies");
        user.showTab("Table");
        auto& table = user.find<QTableView>();
        table.setCurrentIndex(table.model()->index(99, 0));
        user.waitForText("Residual");
    }

    void theImageGrowsDuringARun()
    {
        WindowDriver user;
        user.space.writeImages(
            "movie.npy", simulateMovie({200, 128, 128, SampleType::U16}, {}, blinkingFilaments({.fieldPx = 128})));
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
        user.space.writeImages("cell.npy", simulateMovie({30, 32, 32}, {.psf = deep}, loneMolecule(32, 10, 5000, 250)));
        user.click("spline");
        user.answerFileDialog("cell.npy");
        user.waitForTask(1, "done");
        const Result fitted = readResultFile(user.space.path("results/cell/run-1/result.h5"));
        QVERIFY(ownOf(fitted).at("model") == "spline");
        VERIFY_NEAR(median(fitted.kept().numbers("z_nm")), 250, 10);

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
