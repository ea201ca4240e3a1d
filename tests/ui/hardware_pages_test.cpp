#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QCheckBox>
#include <QClipboard>
#include <QLabel>
#include <QTableWidget>

namespace warpfit::test {
namespace {

void keepOnly(WindowDriver& user, const QStringList& workloads)
{
    for (QCheckBox* box : user.window.findChildren<QCheckBox*>(QRegularExpression("^(localize|power|curve|xpcs)_")))
        box->setChecked(workloads.contains(box->objectName()));
}

class HardwarePagesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void withNoGpuTheDevicesPageSaysWhy()
    {
        WindowDriver user;
        user.showPage("Devices");
        QTRY_VERIFY(user.find<QLabel>("diagnosis")
                        .text()
                        .startsWith("Everything runs on the CPU. This Warpfit was built without CUDA"));
        user.photograph("devices");
        user.click("copyDiagnostics");
        QVERIFY(Json::parse(QGuiApplication::clipboard()->text().toStdString()).at("gpus").empty());
    }

    void everyCardIsShownAndAUsableOneCanBeTested()
    {
        auto gpu = std::make_unique<ScriptedGpu>();
        gpu->findings.gpus.push_back(
            {.index = 1, .name = "Old scripted card", .state = CardState::NoCode, .computeCapability = "6.1"});
        WindowDriver user(testWorkbench(std::move(gpu)));
        user.showPage("Devices");
        user.click("test");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("verdict").text().startsWith("Passed"), 60'000);
        QTRY_VERIFY(user.find<ui::PlotWidget>().chart().series.at(0).x.size() >= 3);
        for (const char* text :
             {"gpu:0  ·  Scripted card", "2 GiB of 8 GiB used", "41 °C", "n/a", "no code for Old scripted card"})
            VERIFY_CONTAINS(user.visibleText(), text);
        user.photograph("devices_scripted");
    }

    void theBenchmarkChartsWhileItRunsAndExportsItsReport()
    {
        WindowDriver user(testWorkbench(std::make_unique<ScriptedGpu>()));
        user.showPage("Benchmark");
        user.find<QCheckBox>("gpu:0");
        user.photograph("benchmark_empty");
        keepOnly(user, {"power_binary"});
        user.click("start");
        const auto& live = user.find<ui::PlotWidget>("againstTime");
        WindowDriver::waitFor("a first point", [&] { return !live.chart().series.empty(); });
        user.waitForTask(0, "running");
        user.waitForTask(0, "done");
        user.photograph("benchmark_scripted");

        QCOMPARE(user.find<ui::PlotWidget>("againstSize").chart().series.at(1).name, "gpu:0");
        const auto& table = user.find<QTableWidget>("comparison");
        VERIFY_CONTAINS(table.item(1, 4)->text().toStdString(), "× cpu");
        QCOMPARE(table.item(1, 7)->text(), "correct");
        user.trigger("export");
        user.saveAs("report.html");
        VERIFY_CONTAINS(user.space.read("report.html"), "Scripted card");
        QCOMPARE(Json::parse(user.space.read("report-timings.json")).at("results").size(), 2U);
        user.trigger("export");
        user.saveAs("report.pdf");
        QVERIFY(user.space.read("report.pdf").starts_with("%PDF"));
    }

    void stoppingTheBenchmarkKeepsItsPoints()
    {
        WindowDriver user;
        user.showPage("Benchmark");
        user.click("start");
        const auto& table = user.find<QTableWidget>("comparison");
        WindowDriver::waitFor("some rows", [&] { return table.rowCount() >= 3; });
        user.click("stop");
        user.waitForTask(0, "cancelled");
        QVERIFY(table.rowCount() >= 3);
        for (int row = 0; row < table.rowCount(); ++row)
            QVERIFY(table.item(row, 1)->text().startsWith("cpu"));
        user.photograph("benchmark");
    }
};

WARPFIT_TEST(HardwarePagesTest);

} // namespace
} // namespace warpfit::test

#include "hardware_pages_test.moc"
