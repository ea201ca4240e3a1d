#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QSlider>
#include <QTableView>
#include <QTextBrowser>

namespace warpfit::test {
namespace {

void openDesign(WindowDriver& user, const std::string& yaml)
{
    user.space.write("trial.yaml", "analysis: power\n" + yaml);
    user.window.open({user.space.path("trial.yaml").c_str()});
}

/// Until the plot's first point is near this.
void waitForPower(WindowDriver& user, double power)
{
    WindowDriver::waitFor(QString("a power of %1").arg(power), [&] {
        const std::vector<Series>& series = user.find<ui::PlotWidget>().chart().series;
        return !series.empty() && std::abs(series.front().y.front() - power) < 0.006;
    });
}

/// Shows each view, and returns their names. One that is empty is left out.
QStringList visitViews(WindowDriver& user, const QString& pictures)
{
    auto& views = user.find<QComboBox>("powerView");
    QStringList names;
    for (int i = 0; i < views.count(); ++i) {
        views.setCurrentIndex(i);
        const auto* sheet = views.parentWidget()->findChild<QTextBrowser*>();
        if (sheet->isVisible() ? sheet->toPlainText().contains(QRegularExpression("[0-9]"))
                               : !user.find<ui::PlotWidget>().chart().series.empty())
            names.push_back(views.currentText());
        user.photograph(pictures + '_' + views.currentText());
    }
    return names;
}

class TrialsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anExampleGivesTheCommandLinesNumbersAndAPlot()
    {
        WindowDriver user;
        user.click("trial_continuous");
        user.waitForText("100,000 trials for each of 32 conditions");
        user.photograph("power_design");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(user.find<ui::PlotWidget>().chart().series.size(), 4U);
        user.photograph("power_plot");
        user.trigger("export");
        user.saveAs("power.csv");
        VERIFY_CONTAINS(user.space.read("power.csv"), "effect 0.5,400,0.99");
        QVERIFY(user.space.read("results/trial_continuous/run-1/table.csv") ==
                user.space.tableOf(user.space.read("results/examples/trial_continuous/job.yaml")));

        user.choose("powerView", "Heat map");
        user.photograph("power_heat_map");
        user.trigger("export");
        user.saveAs("map.html");
        VERIFY_CONTAINS(user.space.read("map.html"), "<table");
        user.showTab("Summary");
        user.showTab("YAML");
        user.photograph("power_summary");
    }

    void thePreviewFollowsTheFormAndTheSliders()
    {
        // The powers are those of the noncentral t.
        WindowDriver user;
        openDesign(user, "design: {n_total: 128}\ntruth: {effect: 0.5}\n");
        waitForPower(user, 0.80146);
        user.type("truth.effect", "0");
        waitForPower(user, 0.025);
        user.find<QSlider>("decision.efficacy.probability.slider").setValue(100);
        waitForPower(user, 0.159);
        QCOMPARE(user.find<QLineEdit>("decision.efficacy.probability").text(), "0.8414");
        user.find<QSlider>("design.n_total.slider").setValue(530);
        QTRY_COMPARE(user.find<QLineEdit>("design.n_total").text(), "200");
        user.photograph("power_sliders");
    }

    void theProtocolExamplesHavePreviews()
    {
        for (const char* example :
             {"trial_noninferiority", "trial_borrowing", "trial_delayed_effect", "trial_predictive"}) {
            WindowDriver user;
            user.click(example);
            const auto status = [&] { return user.find<QLabel>("previewStatus").text().toStdString(); };
            WindowDriver::waitFor("a status", [&] { return !status().empty() && !status().starts_with("Computing"); });
            user.photograph(example);
            VERIFY_CONTAINS(status(), "Preview from");
        }
    }

    void aSequentialTrialHasAllItsViews()
    {
        WindowDriver user;
        user.click("trial_survival");
        user.waitForText("Preview from");
        user.photograph("survival_design");
        user.type("n_sims", "2000");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(visitViews(user, "survival").join(", "),
                 "Power, Futility, Expected size, Side by side, Stopping by look, Boundaries, Looks, Arms, Stress "
                 "test, Priors, Accrual");
        user.showTab("Table");
        auto& table = user.find<QTableView>("table");
        QTRY_VERIFY(table.model()->rowCount() > 0);
        table.selectRow(0);
        VERIFY_CONTAINS(user.find<QTextBrowser>("conditionLooks").toPlainText().toStdString(), "Look");
        user.photograph("survival_row");
    }

    void aSearchShowsItsSizesAndItsAudit()
    {
        WindowDriver user;
        openDesign(user, "task: search\nn_sims: 10000\nsearch: {alpha: 0.025}\naudit: {trials: 64}\n"
                         "grid: {truth.effect: [0.4, 0.5]}\n");
        user.trigger("run");
        user.waitForTask(0, "done");
        QCOMPARE(visitViews(user, "search").join(", "),
                 "Search, Size found, Side by side, Looks, Arms, Stress test, Priors, Audit");
    }

    void storedTrialsAreRescoredByASlider()
    {
        const std::string job = "design: {n_total: 128}\ntruth: {effect: 0}\nstore: true\n";
        WindowDriver user;
        openDesign(user, job);
        user.trigger("run");
        user.waitForTask(0, "done");
        user.find<QSlider>("decision.efficacy.probability.slider").setValue(100);
        waitForPower(user, 0.159);
        user.photograph("power_rescore");
        user.click("keepRescore");
        user.waitForTask(1, "done");
        QVERIFY(user.space.read("results/rescore/run-1/table.csv") ==
                user.space.tableOf("analysis: power\ndecision: {efficacy: {probability: 0.8414}}\n" + job));
    }

    void aNetworkIsTrainedWatchedAndUsed()
    {
        WindowDriver user;
        user.click("trial_network");
        user.waitForText("each on 1,024 trials");
        user.photograph("network_design");
        user.type("neural.steps", "1000000");
        user.trigger("run");
        WindowDriver::waitFor("a loss curve", [&] {
            const Chart& chart = user.find<ui::PlotWidget>().chart();
            return chart.y.label == "Loss" && chart.series.front().x.size() > 3;
        });
        const auto& bar = user.find<QProgressBar>();
        QVERIFY(bar.text() != "100%"); // though the simulation of its examples is over
        user.photograph("network_training");
        user.trigger("cancel");
        user.waitForTask(0, "cancelled");
        user.waitForText("This run has no result.");

        user.type("neural.steps", "1000");
        user.trigger("run");
        user.waitForTask(1, "done");
        QCOMPARE(visitViews(user, "network").join(", "), "Calibration, Loss, Audit");
        user.click("useNetwork");
        user.waitForTask(2, "done");
        user.photograph("network_used");
        user.showTab("Summary");
        VERIFY_CONTAINS(user.visibleText(), "neural and MCMC decide");
        VERIFY_CONTAINS(user.visibleText(), "batches of");
        user.photograph("network_summary");
    }

    void realDataAreAnalysedAsTheyAreNamed()
    {
        WindowDriver user;
        user.space.write("patients.csv",
                         "group,score\nplacebo,1\nplacebo,2\nplacebo,3\n<b>drug,4\n<b>drug,5\n<b>drug,6\n");
        openDesign(user,
                   "task: analyse\ninput: patients.csv\ncolumns: {arm: group, control: placebo, outcome: score}\n");
        const QString sheet = user.find<QTextBrowser>("powerSheet").toPlainText();
        VERIFY_CONTAINS(sheet.toStdString(), "<b>drug");
        VERIFY_CONTAINS(sheet.toStdString(), "0.989"); // t = 3.674 on 4 degrees of freedom
        QCOMPARE(visitViews(user, "real").join(", "), "Posteriors, Intervals");
    }
};

WARPFIT_TEST(TrialsTest);

} // namespace
} // namespace warpfit::test

#include "trials_test.moc"
