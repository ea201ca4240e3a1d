#include "app/workbench.h"
#include "core/io/results/result_file.h"
#include "tests/support/gpu_testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QtWidgets>

namespace warpfit::test {
namespace {

/// The window with the real device code, on two interpreted cards.
class InterpretedCardsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase()
    {
        NEED_INTERPRETER();
        qputenv("WARPFIT_PTX_CARDS", "2");
    }

    void theRealMovieGivesTheCpusRows()
    {
        NEED_DATA();
        WindowDriver user(makeWorkbench(interpreterModule()));
        user.space.write("movie.yaml", realMovieJob() + "performance: {device: {preferred_device: gpu}}\n");
        user.window.open({user.space.path("movie.yaml").c_str()});
        user.trigger("run");
        user.waitForTask(0, "done");
        user.waitForText("spots");
        user.photograph("movie_interpreted");
        const Result gpu = readResultFile(user.space.path("results/movie/run-1/result.h5"));
        QVERIFY(gpu.summary["device"]["name"] == "PTX interpreter");
        QCOMPARE(shareOfSpotsAlike(Workspace().run(realMovieJob()).table, gpu.table), 1.0);
    }

    void theDevicesPageShowsAndTestsThem()
    {
        WindowDriver user(makeWorkbench(interpreterModule()));
        user.showPage("Devices");
        user.click("test");
        user.waitForText("Passed");
        for (const char* text : {"gpu:0  ·  PTX interpreter", "gpu:1  ·  PTX interpreter", "auto never chooses it"})
            VERIFY_CONTAINS(user.visibleText(), text);
        user.photograph("devices_interpreted");
    }

    void theBenchmarkLabelsTheirTimings()
    {
        WindowDriver user(makeWorkbench(interpreterModule()));
        user.showPage("Benchmark");
        user.find<QCheckBox>("gpu:1");
        for (QCheckBox* box : user.window.findChildren<QCheckBox*>(QRegularExpression("^(localize|power|curve|xpcs)_")))
            box->setChecked(box->objectName() == "power_binary");
        user.click("start");
        user.waitForTask(0, "done");
        user.photograph("benchmark_interpreted");
        const auto& table = user.find<QTableWidget>("comparison");
        QCOMPARE(table.rowCount(), 3);
        for (int card = 0; card < 2; ++card) {
            const QString label = QString("gpu:%1 (interpreted)").arg(card);
            QCOMPARE(table.item(1 + card, 1)->text(), label);
            QCOMPARE(table.item(1 + card, 4)->text(), "");
            QCOMPARE(table.item(1 + card, 7)->text(), "correct");
            for (const char* plot : {"againstSize", "againstTime"})
                QCOMPARE(user.find<ui::PlotWidget>(plot).chart().series.at(1 + card).name, label.toStdString());
        }
    }
};

WARPFIT_TEST(InterpretedCardsTest);

} // namespace
} // namespace warpfit::test

#include "interpreted_cards_test.moc"
