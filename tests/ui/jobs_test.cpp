#include "core/io/results/result_file.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QProcess>
#include <QTableView>
#include <QTreeWidget>

namespace warpfit::test {
namespace {

constexpr const char* trial =
    "# mine\nanalysis: power\nn_sims: 20000 # enough\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n";

void openJob(WindowDriver& user, const std::string& yaml)
{
    user.space.write("trial.yaml", yaml);
    user.window.open({user.space.path("trial.yaml").c_str()});
    user.find<QLineEdit>("n_sims");
}

class JobsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theDenseAndDeepExamplesRunAsTheyAre()
    {
        for (const auto& [example, fact] :
             {std::pair("dense_movie", "Camera, as measured"), {"storm_3d", "Resolution"}}) {
            WindowDriver user;
            user.click(example);
            user.waitForText("Frame 0 (of");
            user.photograph(QString(example) + "_data");
            user.trigger("run");
            user.waitForTask(0, "done");
            user.photograph(QString(example) + "_image");
            user.showTab("Summary");
            VERIFY_CONTAINS(user.visibleText(), fact);
            user.photograph(QString(example) + "_summary");
        }
    }

    void aMovieExampleGoesFromItsCardToExportedFiles()
    {
        WindowDriver user;
        user.photograph("home");
        user.click("storm_movie");
        user.waitForText("Frame 0 (of 3,000)");
        user.photograph("movie_data");
        user.trigger("run");
        user.waitForTask(0, "done");
        user.photograph("movie_image");

        for (const auto& [name, start] :
             {std::pair{"image.png", "\x89PNG"}, {"image.pdf", "%PDF"}, {"image.svg", "<?xml"}}) {
            user.trigger("export");
            user.saveAs(name);
            QVERIFY(user.space.read(name).starts_with(start));
        }
        user.choose("plotChoice", "Photons");
        QTRY_COMPARE(user.find<ui::PlotWidget>("chart").chart().x.label, "Photons");
        user.photograph("movie_histogram");
        user.choose("plotChoice", "Drift");
        QTRY_COMPARE(user.find<ui::PlotWidget>("chart").chart().series.size(), 2U);
        VERIFY_NEAR(user.find<ui::PlotWidget>("chart").chart().series[0].y.back(), 180, 3);
        user.choose("colouring", "Colour by frame");
        user.photograph("movie_drift");

        user.showTab("Table");
        user.photograph("movie_table");
        user.trigger("export");
        user.saveAs("spots.csv");
        QVERIFY(user.space.read("spots.csv") == user.space.read("results/storm_movie/run-1/table.csv"));
        QVERIFY(user.find<QTableView>("table").model()->rowCount() > 30000);
        user.showTab("Summary");
        VERIFY_CONTAINS(user.visibleText(), "good fits from 3,000 frames");
        user.photograph("movie_summary");
    }

    void aRealMovieIsImportedSetUpAndFitted()
    {
        NEED_DATA();
        WindowDriver user;
        user.window.open({(dataFolder() / "localize/scmos_storm.tif").c_str()});
        user.waitForText("Frame 0 (of 10)");
        user.waitForText("Give camera.pixel_size_nm");
        user.photograph("import");
        user.click("create");
        user.choose("camera.type", "scmos");
        user.choose("psf.model", "sigma");
        user.type("camera.pixel_size_nm", "160");
        user.type("camera.offset_adu", "scmos_offset.npy");
        user.type("camera.variance_adu2", "scmos_variance.npy");
        user.type("camera.adu_per_electron", "scmos_gain.npy");
        user.type("psf.sigma_nm", "180");
        user.find<QCheckBox>("camera.transpose_maps").click();
        user.trigger("run");
        VERIFY_CONTAINS(user.waitForTask(0, "done").toStdString(), "noise variance");
        user.photograph("real_movie");

        QVERIFY(picassoSpotsFound(readResultFile(user.space.path("results/scmos_storm/run-1/result.h5")).kept()) >=
                690);
        const std::string table = user.space.read("results/scmos_storm/run-1/table.csv");
        QVERIFY(table == user.space.tableOf(realMovieJob()));
        user.trigger("save"); // in another folder than its data
        user.saveAs("saved.yaml");
        QVERIFY(table == user.space.tableOf(user.space.read("saved.yaml")));
    }

    void cancellingARunLeavesItsCheckpointAndTheQueueGoesOn()
    {
        WindowDriver user;
        openJob(user, trial);
        user.type("n_sims", "1e12");
        user.trigger("run");
        user.type("n_sims", "20000");
        user.trigger("run");
        user.waitForTask(1, "waiting");
        WindowDriver::waitFor("a rate", [&] { return user.waitForTask(0, "running").contains("trials/s"); });
        user.photograph("running");
        user.trigger("cancel");
        user.waitForTask(0, "cancelled");
        user.waitForTask(1, "done");
        QCOMPARE(user.space.list("results/trial/run-1"), "checkpoint.h5");
    }

    void aFileDroppedOnAnEditorIsOpened()
    {
        WindowDriver user;
        openJob(user, trial);
        auto& field = user.find<QLineEdit>("n_sims");
        QVERIFY(!field.acceptDrops());
        QVERIFY(!user.window.findChild<QPlainTextEdit*>("yaml")->viewport()->acceptDrops());
        user.space.write("data.csv", "x,y\n1,2\n2,3\n3,5\n");
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(user.space.path("data.csv").c_str())});
        QDragEnterEvent enter({3, 3}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop({3, 3}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QApplication::sendEvent(&field, &enter);
        QApplication::sendEvent(&field, &drop);
        user.click("create");
        QTRY_COMPARE(user.find<QTreeWidget>("sidebar").findItems("data *", Qt::MatchRecursive).size(), 1);
    }

    void aRunThatLostItsCardIsResumedWithItsOwnSettings()
    {
        auto card = std::make_unique<ScriptedGpu>();
        ScriptedGpu& gpu = *card;
        gpu.batchesBeforeFailure = 30;
        WindowDriver user(testWorkbench(std::move(card)));
        const std::string job = std::string(trial) + "performance: {batch_size: 1, device: {preferred_device: gpu}}\n";
        openJob(user, job.c_str());
        user.type("n_sims", "1e6");
        user.trigger("run");
        user.waitForTask(0, "failed");
        user.waitForText("Resume goes on from there");
        user.photograph("resume");
        user.type("n_sims", "5000");
        gpu.batchesBeforeFailure = INT_MAX;
        user.trigger("resume");
        user.waitForTask(1, "done");
        VERIFY_CONTAINS(user.space.read("results/trial/run-1/summary.json"), "\"resumed\": true");
        QVERIFY(user.space.read("results/trial/run-1/table.csv") == user.space.tableOf(job, {"n_sims=1e6"}));
        QVERIFY(!user.window.findChild<QAction*>("resume")->isEnabled());
    }

    void exportsAScriptWithTheJobAsItStands()
    {
        WindowDriver user;
        openJob(user, trial);
        user.type("n_sims", "1234");
        user.trigger("exportForCluster");
        user.type("memory", "lots");
        user.waitForText("is not a size such as 16G");
        user.type("memory", "8G");
        user.photograph("cluster");
        user.click("saveScript");
        user.saveAs("long.sbatch");
        VERIFY_CONTAINS(user.space.read("long.sbatch"), "#SBATCH --mem=8G\n");
        QCOMPARE(QProcess::execute("bash", {user.space.path("long.sbatch").c_str()}), 0);
        VERIFY_CONTAINS(user.space.read("long-result/summary.json"), "\"items\": 1234");
    }

    void aFailureSaysWhyAndAFallbackWarns()
    {
        auto gpu = std::make_unique<ScriptedGpu>();
        gpu->batchesBeforeFailure = 0;
        WindowDriver user(testWorkbench(std::move(gpu)));
        openJob(user, std::string(trial) + "performance: {device: {preferred_device: gpu, allow_fallback: false}}\n");
        user.trigger("run");
        user.find<QCheckBox>("performance.device.allow_fallback").click();
        user.trigger("run");
        VERIFY_CONTAINS(user.waitForTask(0, "failed").toStdString(), "gpu:0 failed");
        VERIFY_CONTAINS(user.waitForTask(1, "done").toStdString(), "falls back to the CPU");
    }

    void theFormEditsTheTextAndMarksABadValue()
    {
        WindowDriver user;
        openJob(user, trial);
        const auto* run = user.window.findChild<QAction*>("run");
        user.type("decision.efficacy.probability", "97.5");
        user.waitForText("For 97.5%, write 0.975");
        QVERIFY(!run->isEnabled());
        VERIFY_CONTAINS(run->toolTip().toStdString(), "decision.efficacy.probability");
        user.photograph("bad_value");

        user.trigger("undo");
        QCOMPARE(user.find<QLineEdit>("decision.efficacy.probability").text(), "");
        user.type("n_sims", "3e4");
        user.trigger("save");
        QCOMPARE(user.space.read("trial.yaml"),
                 "# mine\nanalysis: power\nn_sims: 3e4 # enough\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n");

        user.showTab("YAML");
        user.find<QPlainTextEdit>("yaml").appendPlainText("seed: [");
        user.waitForText("not valid YAML");
    }

    void aResultOpensWithoutItsInputAndGoesOutOfDate()
    {
        WindowDriver user;
        user.space.writeImages("rois.npy", localize::simulateRegions({300, 9, 9}, {}, {}));
        user.space.run("{analysis: localize, input: rois.npy, camera: {pixel_size_nm: 100}}");
        std::filesystem::remove(user.space.path("rois.npy"));
        user.window.open({user.space.path("out/result.h5").c_str()});
        user.find<QComboBox>("plotChoice");
        user.showTab("Table");
        QCOMPARE(user.find<QTableView>("table").model()->rowCount(), 300);
        user.type("psf.sigma_nm", "150");
        user.waitForText("Out of date");
    }

    void aBadFileIsExplained()
    {
        WindowDriver user;
        user.space.write("<b>.npy", std::string("\x93NUMPY\x09\0 and more", 17));
        user.window.open({user.space.path("<b>.npy").c_str()});
        user.waitForText("<b>.npy: the .npy format version is 9");
        user.find<QDialog>().reject();
        user.window.open({user.space.path("gone.tif").c_str()});
        VERIFY_CONTAINS(user.find<QMessageBox>().text().toStdString(), "gone.tif: cannot be opened");
    }
};

WARPFIT_TEST(JobsTest);

} // namespace
} // namespace warpfit::test

#include "jobs_test.moc"
