#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QLayout>
#include <QLineEdit>
#include <QListView>
#include <QListWidget>
#include <QMenu>
#include <QPlainTextEdit>
#include <QTableWidget>
#include <QToolButton>

namespace warpfit::test {
namespace {

/// The visible plot's series of this name, once there is one.
Series waitForSeries(WindowDriver& user, const std::string& name)
{
    const auto series = [&]() -> const std::vector<Series>& { return user.find<ui::PlotWidget>().chart().series; };
    WindowDriver::waitFor(name.c_str(), [&] { return std::ranges::count(series(), name, &Series::name) > 0; });
    return *std::ranges::find(series(), name, &Series::name);
}

void waitForTitle(WindowDriver& user, const std::string& title)
{
    WindowDriver::waitFor(title.c_str(), [&] { return user.find<ui::PlotWidget>().chart().title == title; });
}

std::string yamlOf(WindowDriver& user)
{
    return user.window.findChildren<QPlainTextEdit*>("yaml").back()->toPlainText().toStdString();
}

class CurvesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTemperatureSeriesGoesFromItsCardToItsTrendsFit()
    {
        WindowDriver user;
        user.click("flow_curves");
        QCOMPARE(waitForSeries(user, "data").x.size(), 31U);
        user.photograph("curves_data");
        user.trigger("run");
        user.waitForTask(0, "done");
        const Series ofCurve = waitForSeries(user, "95% for the curve");
        QVERIFY(waitForSeries(user, "95% of new points").high.front() > ofCurve.high.front());
        auto& curves = user.find<QListView>("curves");
        curves.setCurrentIndex(curves.model()->index(1, 0));
        waitForTitle(user, "20");
        VERIFY_NEAR(waitForSeries(user, "fit").y.front(), 19.7, 0.6); // the simulated curve, within 3 errors
        user.photograph("curves_fit");
        user.trigger("export");
        user.saveAs("fit.svg");
        VERIFY_CONTAINS(user.space.read("fit.svg"), "Viscosity (Pa·s)");

        user.choose("plotChoice", "Trend");
        waitForTitle(user, "eta0 against T");
        user.photograph("curves_trend");
        user.click("fitTrend");
        user.waitForTask(1, "done");
        waitForTitle(user, "eta0");
        user.photograph("curves_trend_fit");
        VERIFY_NEAR(cell(readResultFile(user.space.path("results/eta0 against T/run-1/result.h5")), "Ea"), 35'000, 700);
    }

    void aPlateAndASpectrumShowTheirFits()
    {
        WindowDriver user;
        user.click("dose_response");
        user.trigger("run");
        user.waitForTask(0, "done");
        waitForSeries(user, "95% for the curve");
        user.waitForText("pIC50");
        const ChartAxis dose = user.find<ui::PlotWidget>().chart().x;
        QVERIFY(dose.logarithmic);
        QCOMPARE(dose.label, "Dose (nM); 0 is drawn at 0.15");
        user.photograph("plate_fit");
        user.showTab("Summary");
        user.waitForText("top, shared");
        user.photograph("plate_summary");

        WindowDriver other;
        other.click("spectrum_peaks");
        other.trigger("run");
        other.waitForTask(0, "done");
        waitForSeries(other, "fit");
        other.waitForText("fwhm5");
        other.photograph("peaks_fit");
    }

    void aClickOnAMapShowsThatPixelsFit()
    {
        WindowDriver user;
        user.click("lifetime_map");
        waitForSeries(user, "the model at its start");
        WindowDriver::waitFor("no table of the file",
                              [&] { return !user.window.findChild<QWidget*>("parsed")->isVisible(); });
        user.photograph("map_preview");
        user.trigger("run");
        user.waitForTask(0, "done");
        user.choose("mapChoice", "tau");
        auto& map = user.find<ui::PlotWidget>("map");
        waitForSeries(user, "fit");
        Q_EMIT map.clicked({40, 29.8});
        waitForTitle(user, "[30, 40]");
        user.photograph("map_fit");
    }

    void aPosteriorShowsItsDraws()
    {
        WindowDriver user;
        user.click("yield_stress");
        user.trigger("run");
        user.waitForTask(0, "done");
        waitForSeries(user, "95% of new points");
        user.photograph("bayes_fit");
        for (const auto& [view, title] : {std::pair{"Trace", "Trace of tau0"},
                                          {"Ranks", "Ranks of tau0"},
                                          {"Pair", "tau0 against K"},
                                          {"Prior and posterior", "Posterior of tau0"}}) {
            user.choose("plotChoice", view);
            waitForTitle(user, title);
            user.photograph(QString("bayes_") + view);
        }
        user.choose("quantity", "n");
        waitForTitle(user, "Posterior of n");
        const Series prior = waitForSeries(user, "prior"); // normal(0.5, 0.2)
        VERIFY_NEAR(prior.y[100], 1.99471 * std::exp(-square(prior.x[100] - 0.5) / 0.08), 1e-3);
        user.showTab("Summary");
        user.waitForText("R-hat at most");
        user.photograph("bayes_summary");
    }

    void theImportDialogsGuessesCanBeChangedAndGoIntoTheJob()
    {
        WindowDriver user;
        user.space.write("a.txt", "t (s);u;v\n1;1,500;9\n2;2,250;oops\n3;3,125;7\n4;4,000;6\n");
        user.window.open({user.space.path("a.txt").c_str()});
        user.waitForText("Not a number (✕): 1 cell");
        user.waitForText("Set read.decimal");
        user.choose("choose.read.decimal", "comma");
        user.waitForText("the cell \"oops\" on line 3");
        user.photograph("import_problem");
        user.choose("choose.y", "u");
        QCOMPARE(waitForSeries(user, "data").y.front(), 1.5);
        user.choose("choose.read.decimal", "point");
        QTRY_COMPARE(user.find<QTableWidget>("parsed").item(0, 1)->text(), "1500");
        user.click("create");
        user.find<QLineEdit>("formula");
        QCOMPARE(waitForSeries(user, "data").y.front(), 1500);
        VERIFY_CONTAINS(yamlOf(user), "decimal: point");
    }

    void aTypedFormulaNeedsNoStartsAndIsDrawn()
    {
        WindowDriver user;
        user.click("yield_stress");
        user.choose("method", "least_squares");
        user.click("derived/reset");
        user.click("parameters/reset");
        WindowDriver::waitFor("the emptied fields", [&] {
            return yamlOf(user).find("parameters") == std::string::npos &&
                   yamlOf(user).find("derived") == std::string::npos;
        });
        user.type("formula", "a+2b");
        user.waitForText("has \"b\" at position 4");
        user.photograph("formula_error");
        user.type("formula", "a+b*x");
        // The straight line through the data ends within a fifth of their last point, which is 18 + 7·200^0.45.
        QTRY_VERIFY(std::abs(waitForSeries(user, "the model at its start").y.back() / 94 - 1) < 0.2);
        for (const auto& [row, name, start] : {std::tuple{"0", "a", "20"}, {"1", "b", "0.5"}}) {
            user.click("parameters/add");
            user.type(QString("parameters/%1/name").arg(row), name);
            user.type(QString("parameters/%1/start").arg(row), start);
        }
        QTRY_COMPARE(waitForSeries(user, "the model at its start").y.back(), 120);
        user.choose("model", "power_law");
        user.waitForText("a stress, but power_law");
    }

    void stepsAreToggledMovedAndAddedWithBeforeAndAfterInView()
    {
        WindowDriver user;
        user.click("raman_spectra");
        const auto highest = [&user](const char* plot) {
            const Chart& chart = user.find<ui::PlotWidget>(plot).chart();
            return chart.series.empty() ? 0 : std::ranges::max(chart.series.front().y);
        };
        QTRY_COMPARE(highest("after"), 1);
        QVERIFY(highest("before") > 1500);
        user.photograph("steps_preview");

        auto& steps = user.find<QListWidget>("stepList");
        steps.item(3)->setCheckState(Qt::Unchecked);
        QTRY_VERIFY(std::abs(highest("after") - 900) < 60); // the simulated peak, within its noise
        steps.setCurrentRow(1);
        user.find<QToolButton>("stepUp").click();
        VERIFY_CONTAINS(yamlOf(user), "steps:\n  - savgol: {window: 15, order: 3}\n  - median: {window: 3}\n");
        VERIFY_CONTAINS(yamlOf(user), "normalize: {method: max, enabled: false}");
        user.find<ui::PlotWidget>("before").showRangeOfX(900, 1100);
        QCOMPARE(user.find<ui::PlotWidget>("after").view().left(), 900);
        user.photograph("steps_zoomed");

        for (QAction* action : user.find<QToolButton>("addStep").menu()->actions()) {
            if (action->text() == "fft")
                action->trigger();
        }
        QTRY_COMPARE(user.find<ui::PlotWidget>("after").chart().x.label, "Frequency (cm)");
        steps.item(5)->setText("gaussian: {sigma: -1}");
        user.waitForText("in step 6, gaussian.sigma is -1");
        user.find<QToolButton>("removeStep").click();
        user.trigger("run");
        user.waitForTask(0, "done");
        QTRY_VERIFY(std::abs(highest("trace") - 900) < 60);
        user.photograph("steps_result");
    }

    void aLongSeriesIsDrawnAnewAsItIsPanned()
    {
        WindowDriver user;
        const int count = qEnvironmentVariableIsSet("WARPFIT_TEST_POINTS")
                              ? qEnvironmentVariableIntValue("WARPFIT_TEST_POINTS")
                              : 3'000'000;
        {
            std::string values(count * sizeof(float), '\0');
            for (int i = 0; i < count; ++i) {
                const auto value = static_cast<float>(std::sin(20.0 * i / count) + 0.2 * std::sin(0.01 * i));
                std::memcpy(&values[i * sizeof(float)], &value, sizeof value);
            }
            user.space.write("a.npy", npyFile("<f4", false, std::to_string(count) + ",", values));
        }
        user.window.open({user.space.path("a.npy").c_str()});
        user.choose("analyses", "Signal processing");
        user.find<QListWidget>("stepList");
        user.photograph("import_series");
        user.click("create");
        user.trigger("run");
        user.waitForTask(0, "done");
        auto& plot = user.find<ui::PlotWidget>("trace");
        WindowDriver::waitFor("the series", [&] { return !plot.chart().series.empty(); });
        user.photograph("long_series");
        for (const double width : {0.5 * count, 9e5, 1e4, 100.0}) {
            for (const double left : {0.1 * count, 0.4 * count}) {
                plot.showRangeOfX(left, left + width);
                WindowDriver::waitFor("the part in view", [&] {
                    const Numbers& x = plot.chart().series.front().x;
                    return std::abs(x.front() - left) < 1100 + width / 500 &&
                           std::abs(x.back() - left - width) < 1100 + width / 500;
                });
                QVERIFY(plot.chart().series.front().x.size() <= 4000);
            }
        }
    }

    void aRheometersExportIsFittedInADraggedRange()
    {
        NEED_DATA();
        WindowDriver user;
        user.window.open({(dataFolder() / "curves/rheocompass_viscosity_curves.csv").c_str()});
        user.waitForText("set range:");
        waitForSeries(user, "data");
        user.photograph("import_rheocompass");
        user.click("create");
        user.find<QLineEdit>("range/0");
        waitForSeries(user, "data");
        user.find<QToolButton>("selectRange").click();
        QWidget* canvas = user.find<ui::PlotWidget>().layout()->itemAt(1)->widget();
        WindowDriver::settle();
        QTest::mousePress(canvas, Qt::LeftButton, {}, {canvas->width() * 7 / 10, 60});
        QTest::mouseMove(canvas, {canvas->width() - 20, 90});
        QTest::mouseRelease(canvas, Qt::LeftButton, {}, {canvas->width() - 20, 90});
        waitForSeries(user, "outside the range");
        const Numbers x = waitForSeries(user, "data").x;
        QVERIFY(x.front() > 1 && x.back() == 100);
        user.photograph("range_dragged");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(waitForSeries(user, "fit").x.front(), x.front());
        user.photograph("rheocompass_fit");
    }
};

WARPFIT_TEST(CurvesTest);

} // namespace
} // namespace warpfit::test

#include "curves_test.moc"
