#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/job/settings/common_settings.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/common/theme.h"
#include "ui/plots/plot_widget.h"

#include <QtWidgets>
#include <cmath>

namespace warpfit::test {
namespace {

using ui::Tone;

constexpr const char* smallTrial =
    "analysis: power\nn_sims: 10000\ngrid: {design.n_total: [20, 40, 60, 80, 100], truth.effect: [0, 0.5]}\n";

void runTrials(WindowDriver& user)
{
    user.space.write("it's.yaml", smallTrial);
    user.window.open({user.space.path("it's.yaml").c_str()});
    user.trigger("run");
    user.waitForTask(0, "done");
}

/// As the Web Content Accessibility Guidelines define it.
double contrast(const QColor& a, const QColor& b)
{
    const auto light = [](const QColor& colour) {
        const auto linear = [](double part) {
            return part <= 0.04045 ? part / 12.92 : std::pow((part + 0.055) / 1.055, 2.4);
        };
        return 0.2126 * linear(colour.redF()) + 0.7152 * linear(colour.greenF()) + 0.0722 * linear(colour.blueF()) +
               0.05;
    };
    return std::max(light(a) / light(b), light(b) / light(a));
}

class UsabilityTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cleanup()
    {
        std::filesystem::remove(preferencesPath());
        QSettings().clear();
    }

    void textIsLegibleInBothThemes()
    {
        std::vector pairs{std::pair{Tone::AccentText, Tone::AccentBack},
                          {Tone::NoteText, Tone::NoteBack},
                          {Tone::WarningText, Tone::WarningBack},
                          {Tone::ErrorText, Tone::ErrorBack},
                          {Tone::Text, Tone::Line}};
        for (const Tone text : {Tone::Text, Tone::MutedText, Tone::DisabledText, Tone::LinkText, Tone::ErrorText})
            pairs.insert(pairs.end(), {{text, Tone::Window}, {text, Tone::Base}});
        for (const auto& [text, back] : pairs) {
            for (const bool isDark : {false, true})
                QVERIFY2(contrast(ui::toneOf(text, isDark), ui::toneOf(back, isDark)) >= 4.5,
                         qPrintable(ui::toneOf(text, isDark).name()));
        }
    }

    void preferencesApplyAtOnceAndReachTheCommandLine()
    {
        WindowDriver user;
        runTrials(user);
        user.trigger("preferences");
        auto& dialog = user.find<QDialog>();
        user.choose("desktop.theme", "dark");
        user.type("desktop.digits", "2");
        user.type("desktop.results_folder", user.space.path("elsewhere").c_str());
        user.type("performance.threads", "0");
        user.waitForText("performance.threads is 0");
        user.type("performance.threads", "1");
        dialog.close();
        QTRY_VERIFY(user.find<ui::PlotWidget>().grab().toImage().pixelColor(3, 60).lightness() < 64);
        VERIFY_NEAR(user.space.run(smallTrial).summary.at("device").at("threads"), 1, 0);
        user.trigger("run");
        user.waitForTask(1, "done");
        QCOMPARE(user.space.list("elsewhere/it's"), ".run-2 run-2");

        QSettings().setValue("export/width", 127);
        QSettings().setValue("export/dpi", 300);
        user.find<ui::PlotWidget>();
        user.trigger("export");
        user.saveAs("plot.png");
        const QImage exported(user.space.path("plot.png").c_str());
        QCOMPARE(exported.width(), 1500);
        QCOMPARE(exported.pixelColor(2, 2), Qt::white);

        user.trigger("preferences");
        user.click("restoreDefaults");
        QTRY_VERIFY(!ui::isDarkTheme());
    }

    void damagedPreferencesGiveDefaultsAndAreKept()
    {
        std::filesystem::create_directories(preferencesPath().parent_path());
        writeTextFile(preferencesPath(), "desktop: {theme: purple}");
        WindowDriver user;
        VERIFY_CONTAINS(user.window.statusBar()->currentMessage().toStdString(), "preferences are damaged");
        user.trigger("preferences");
        user.choose("desktop.theme", "light");
        QVERIFY(std::filesystem::exists(preferencesPath().concat(".damaged")));
    }

    void aTableIsFilteredSortedAndExportedAsItIsShown()
    {
        WindowDriver user;
        runTrials(user);
        user.showTab("Table");
        user.choose("filterColumn", "design.n_total");
        user.type("filterLow", "40");
        user.type("filterHigh", "8e1");
        user.waitForText("6 of 10 rows");
        user.choose("filterColumn", "truth.effect");
        user.type("filterLow", "0.1");
        user.waitForText("3 of 10 rows");
        auto& table = user.find<QTableView>("table");
        table.horizontalHeader()->setSortIndicator(0, Qt::DescendingOrder);
        QTRY_VERIFY(table.model()->index(0, 0).data().toInt() > table.model()->index(2, 0).data().toInt());
        user.trigger("export");
        user.saveAs("some.csv");
        QCOMPARE(readNumberRows(user.space.path("some.csv")).size(), 3U);
        user.click("clearFilter");
        QTRY_COMPARE(table.model()->rowCount(), 10);
    }

    void aPlotFollowsTheKeyboardAndListsItsData()
    {
        WindowDriver user;
        runTrials(user);
        auto& plot = user.find<ui::PlotWidget>();
        QWidget* canvas = plot.layout()->itemAt(1)->widget();
        WindowDriver::settle();
        const QRectF whole = plot.view();
        QTest::keyClick(canvas, Qt::Key_Plus);
        QTest::keyClick(canvas, Qt::Key_Right);
        VERIFY_NEAR(plot.view().width(), 0.8 * whole.width(), 1e-6);
        VERIFY_NEAR(plot.view().center().x() - whole.center().x(), 0.08 * whole.width(), 1e-6);
        QTest::keyClick(canvas, Qt::Key_0);
        QCOMPARE(plot.view(), whole);
        plot.findChild<QAction*>("showData")->trigger();
        QCOMPARE(user.find<QTableView>("table").model()->rowCount(), 10);
    }

    void theCopiedCommandGivesTheWindowsTable()
    {
        WindowDriver user;
        runTrials(user);
        for (const int run : {2, 4}) { // as it is saved, and with an edit that is not
            user.trigger("run");
            user.waitForTask(run / 2, "done");
            user.trigger("copyCommand");
            QCOMPARE(
                QProcess::execute("sh", {"-c", "PATH=\"$0\" && " + QGuiApplication::clipboard()->text() + " >/dev/null",
                                         QApplication::applicationDirPath()}),
                0);
            QCOMPARE(user.space.read(concat("results/it's/run-", run + 1, "/table.csv")),
                     user.space.read(concat("results/it's/run-", run, "/table.csv")));
            user.type("n_sims", "12000");
        }
    }

    void helpOpensAtTheJobsPage()
    {
        WindowDriver user;
        user.click("new_xpcs");
        user.trigger("help");
        VERIFY_CONTAINS(user.find<QTextBrowser>("manual").toPlainText().toStdString(), "homodyne");
    }

    void aJobIsBenchmarkedAndAnotherMachineOverlaid()
    {
        WindowDriver user(testWorkbench(std::make_unique<ScriptedGpu>()));
        user.waitForText("Ready: Scripted card");
        runTrials(user);
        user.trigger("benchmarkJob");
        user.waitForTask(1, "done");
        const auto& table = user.find<QTableWidget>("comparison");
        QCOMPARE(table.item(1, 1)->text(), "gpu:0");
        QCOMPARE(table.item(1, 7)->text(), "the same each time");
        user.trigger("export");
        user.saveAs("lab.html");
        user.click("overlay");
        user.saveAs("lab-timings.json");
        QTRY_COMPARE(table.rowCount(), 4);
        QCOMPARE(table.item(3, 1)->text(), "lab-timings: gpu:0");
        QCOMPARE(table.item(3, 2)->text(), table.item(1, 2)->text());
        user.photograph("benchmark_job");
        user.click("overlay");
        user.saveAs("lab.html");
        VERIFY_CONTAINS(user.find<QMessageBox>().text().toStdString(), "lab.html: this is not the JSON");
    }
};

WARPFIT_TEST(UsabilityTest);

} // namespace
} // namespace warpfit::test

#include "usability_test.moc"
