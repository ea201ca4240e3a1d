#include "tests/support/map_jobs.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QComboBox>
#include <QLineEdit>
#include <QTableWidget>
#include <cmath>

namespace warpfit::test {
namespace {

class MapsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theExampleGoesFromItsCardToEveryView()
    {
        WindowDriver user;
        user.click("xpcs_shear");
        user.waitForText("12 maps of frames 1 to 400");
        user.photograph("xpcs_data");
        user.trigger("run");
        user.waitForTask(0, "done");
        QVERIFY(user.space.read("results/xpcs_shear/run-1/table.csv") ==
                user.space.tableOf(user.space.read("results/examples/xpcs_shear/job.yaml"),
                                   {"input=results/examples/xpcs_shear/maps.hdf"}));
        QCOMPARE(user.find<ui::PlotWidget>("map3").chart().series.size(), 6U);
        user.photograph("xpcs_maps");
        user.trigger("export");
        user.saveAs("map.pdf");

        auto& data = user.find<ui::PlotWidget>("map0");
        data.showRangeOfX(5, 10);
        QTRY_VERIFY(std::abs(user.find<ui::PlotWidget>("map2").view().center().x() - 7.5) < 1e-6);

        user.choose("xpcsView", "All angles: residual");
        user.photograph("xpcs_angles");
        user.choose("xpcsView", "g2");
        QCOMPARE(user.find<ui::PlotWidget>().chart().series.size(), 12U); // half of the 12 angles, with their fits
        user.photograph("xpcs_ring_g2");
        user.choose("xpcsView", "Rates");
        const Series& rate = user.find<ui::PlotWidget>().chart().series.at(0);
        VERIFY_NEAR(rate.y.back() / (4000 * std::pow(39.9, -0.4) + 300), 1, 0.02);
        user.photograph("xpcs_rates");
        user.showTab("Summary");
        VERIFY_CONTAINS(user.visibleText(), "jackknife");
        user.photograph("xpcs_summary");
    }

    void theExampleOfFramesGoesToRates()
    {
        WindowDriver user;
        user.click("xpcs_frames");
        user.waitForText("4,096 pixels in 6 bins");
        user.photograph("xpcs_frames");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(user.find<ui::PlotWidget>().chart().series.size(), 12U);
        user.photograph("xpcs_g2");
        user.choose("xpcsView", "Rates against q");
        const Series rates = user.find<ui::PlotWidget>().chart().series.at(0);
        QCOMPARE(rates.x.size(), 6U);
        for (std::size_t ring = 0; ring < 6; ++ring)
            VERIFY_NEAR(rates.y[ring], 20'000 * square(rates.x[ring]), rates.high[ring] - rates.low[ring]);
        user.photograph("xpcs_against_q");
        user.choose("xpcsView", "Maps");
        user.photograph("xpcs_g2_maps");
        user.showTab("Summary");
        VERIFY_CONTAINS(user.visibleText(), "q_exponent");

        user.choose("model", "none");
        user.trigger("run");
        user.waitForTask(1, "done");
        user.showTab("Plots");
        user.choose("xpcsView", "Maps");
        user.photograph("xpcs_correlated");
    }

    void aMultiTauFileOpensReadyToFit()
    {
        NEED_DATA();
        WindowDriver user;
        user.window.open({(dataFolder() / "xpcs/speckle_multi_tau.hdf").c_str()});
        user.waitForText("multi-tau g2 of 21 bins");
        user.click("create");
        user.waitForText("multi-tau g2 of 21 bins");
        user.photograph("xpcs_multi_tau");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(user.find<ui::PlotWidget>().chart().series.size(), 10U);
        user.photograph("xpcs_multi_tau_fit");
    }

    void aStaticFitOfShearedMapsOffersFlow()
    {
        NEED_DATA();
        WindowDriver user;
        user.window.open({(dataFolder() / "xpcs/speckle_two_time.hdf").c_str()});
        user.waitForText("8 maps of frames");
        user.click("create");
        user.trigger("run");
        VERIFY_CONTAINS(user.waitForTask(0, "done").toStdString(), "laminar_flow");
        user.photograph("xpcs_offer");
        user.click("offerFlow");
        QTRY_COMPARE(user.find<QComboBox>("model").currentText(), "Laminar flow");
    }

    void aBeamlineFileIsImportedPickedFromAndSampled()
    {
        NEED_DATA();
        WindowDriver user;
        user.window.open({(dataFolder() / "xpcs/flow_aps_u.hdf").c_str()});
        user.waitForText("6 maps of frames 1 to 70");
        user.photograph("xpcs_import");
        user.click("create");
        user.find<QLineEdit>("q");
        user.find<QTableWidget>("bins").setCurrentCell(1, 0);
        user.waitForText("2 maps of frames");
        user.find<QTableWidget>("bins").setCurrentCell(0, 0);
        user.waitForText("6 maps of frames");
        user.find<QTableWidget>("bins").item(0, 1)->setCheckState(Qt::Unchecked);
        user.waitForText("5 maps of frames");
        Q_EMIT user.find<ui::PlotWidget>("map0").rangeSelected(4.2, 66.9);
        user.waitForText("frames 5 to 68");

        const double before = user.find<ui::PlotWidget>("map3").chart().series.back().y.front();
        user.choose("parameters.D0/way", "With a start, limits or a prior");
        user.type("parameters.D0/start", "50000");
        QTRY_VERIFY(user.find<ui::PlotWidget>("map3").chart().series.back().y.front() != before);

        user.choose("model", "laminar_flow");
        user.type("gap", "2e6");
        user.choose("shear_form", "homodyne");
        user.choose("method", "mcmc");
        user.trigger("run");
        user.waitForTask(0, "done");
        user.choose("xpcsView", "Traces");
        QCOMPARE(user.find<ui::PlotWidget>().chart().series.size(), 4U);
        user.photograph("xpcs_traces");
        user.choose("xpcsView", "Corner plot");
        user.photograph("xpcs_corner");
    }

    void aHomodyneFileRunsAsItIsAndIsNeverOverwritten()
    {
        NEED_DATA();
        WindowDriver user;
        for (const std::string name : {"homodyne_flow.yaml", "flow_aps_old.hdf"})
            std::filesystem::copy(dataFolder() / "xpcs" / name, user.space.path(name));
        const std::string original = user.space.read("homodyne_flow.yaml");
        user.window.open({user.space.path("homodyne_flow.yaml").c_str()});
        user.waitForText("6 maps of frames 5 to 68");
        user.trigger("run");
        VERIFY_CONTAINS(user.waitForTask(0, "done").toStdString(), "shear_form");
        QVERIFY(user.visibleText().find("Out of date") == std::string::npos);
        user.photograph("xpcs_homodyne");

        user.type("dt", "2");
        user.trigger("save");
        user.saveAs("mine.yaml");
        VERIFY_CONTAINS(user.space.read("mine.yaml"), "analysis: xpcs");
        QCOMPARE(user.space.read("homodyne_flow.yaml"), original);
    }
};

WARPFIT_TEST(MapsTest);

} // namespace
} // namespace warpfit::test

#include "maps_test.moc"
