#include "core/base/text.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"
#include "ui/plots/plot_widget.h"

#include "ui/shell/job_page.h"
#include <QtWidgets>
#include <csignal>
#include <sys/resource.h>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* commentedTrial =
    "# mine\nanalysis: power\nn_sims: 20000\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n";

void openTrial(WindowDriver& user)
{
    user.space.write("trial.yaml", commentedTrial);
    user.window.open({user.space.path("trial.yaml").c_str()});
    user.find<QLineEdit>("n_sims");
}

/// The text of the copies in a recovery folder.
std::string copiesIn(const fs::path& folder)
{
    std::string all;
    for (const QFileInfo& copy : QDir(folder.c_str()).entryInfoList({"*.json"})) {
        if (QFile file(copy.filePath()); file.open(QIODevice::ReadOnly))
            all += file.readAll().toStdString();
    }
    return all;
}

/// While this lives, no file can grow past a few bytes.
class FullDisk {
public:
    FullDisk() : m_handler(std::signal(SIGXFSZ, SIG_IGN))
    {
        getrlimit(RLIMIT_FSIZE, &m_usual);
        const rlimit little{40, m_usual.rlim_max};
        setrlimit(RLIMIT_FSIZE, &little);
    }
    ~FullDisk()
    {
        setrlimit(RLIMIT_FSIZE, &m_usual);
        static_cast<void>(std::signal(SIGXFSZ, m_handler));
    }
    FullDisk(const FullDisk&) = delete;
    FullDisk& operator=(const FullDisk&) = delete;

private:
    void (*m_handler)(int);
    rlimit m_usual{};
};

std::string dismissMessage(WindowDriver& user)
{
    auto& box = user.find<QMessageBox>();
    std::string text = box.text().toStdString();
    box.accept();
    return text;
}

class ErrorRecoveryTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aKilledProgramsJobIsOfferedButALivingOnesIsNot()
    {
        const Workspace home;
        home.write("trial.yaml", commentedTrial);
        const fs::path recovery = home.path("warpfit/warpfit/recovery");
        QProcess program;
        program.start("env", {"XDG_DATA_HOME=" + QString(home.path("").c_str()),
                              QApplication::applicationDirPath() + "/warpfit", home.path("trial.yaml").c_str()});
        WindowDriver::waitFor("an autosave", [&] { return copiesIn(recovery).find("# mine") != std::string::npos; });
        {
            const WindowDriver second(testWorkbench(), recovery);
            WindowDriver::settle();
            QVERIFY(!second.window.findChild<QMessageBox*>());
        }
        program.kill();
        program.waitForFinished();
        WindowDriver user(testWorkbench(), recovery);
        user.photograph("recovery");
        user.click("restore");
        QCOMPARE(user.find<QLineEdit>("n_sims").text(), "20000");
        QVERIFY(user.window.close());
        QCOMPARE(copiesIn(recovery), "");
    }

    void editsRunsAndTheQueueOutliveACrash()
    {
        WindowDriver before;
        openTrial(before);
        before.trigger("run");
        before.waitForTask(0, "done");
        for (const char* trials : {"1e12", "30000"}) {
            before.type("n_sims", trials);
            before.trigger("run");
        }
        before.type("n_sims", "many");
        WindowDriver::waitFor(
            "an autosave", [&] { return copiesIn(before.space.path("recovery")).find("many") != std::string::npos; });
        const Workspace after;
        // The first window lives on and holds its folders, so the second gets copies.
        fs::copy(before.space.path("results"), after.path("results"), fs::copy_options::recursive);
        after.write("recovery/left.json",
                    QString::fromStdString(copiesIn(before.space.path("recovery")))
                        .replace(before.space.path("results").c_str(), after.path("results").c_str())
                        .toStdString());

        WindowDriver user(testWorkbench(), after.path("recovery"));
        user.click("restore");
        QCOMPARE(user.find<QLineEdit>("n_sims").text(), "many");
        QCOMPARE(user.find<QTreeWidget>("sidebar").findItems("trial *", Qt::MatchRecursive).at(0)->childCount(), 3);
        user.waitForTask(0, "running");
        user.trigger("cancel");
        user.waitForTask(1, "done");
        VERIFY_CONTAINS(after.read("results/trial/run-3/summary.json"), "\"items\": 30000");
        QCOMPARE(before.space.read("trial.yaml"), commentedTrial);
    }

    void closingInMidRunAsksFirstAndKeepsTheWork()
    {
        WindowDriver user;
        openTrial(user);
        user.type("n_sims", "1e12");
        user.trigger("run");
        user.waitForTask(0, "running");
        std::string question;
        for (const bool agrees : {false, true}) {
            QTimer::singleShot(0, [&] {
                question = user.find<QMessageBox>().text().toStdString();
                agrees ? user.click("agree") : user.find<QMessageBox>().reject();
            });
            QCOMPARE(user.window.close(), agrees);
        }
        VERIFY_CONTAINS(question, "A run is under way");
        VERIFY_CONTAINS(copiesIn(user.space.path("recovery")), "\"cancelled\": false");
    }

    void anInterruptedRunIsOfferedAfterQuitting()
    {
        WindowDriver user;
        openTrial(user);
        user.type("n_sims", "1e12");
        user.trigger("save");
        user.trigger("run");
        WindowDriver::waitFor("a rate", [&] { return user.waitForTask(0, "running").contains("trials/s"); });
        user.trigger("cancel");
        user.waitForTask(0, "cancelled");
        QVERIFY(user.window.close());
        VERIFY_CONTAINS(copiesIn(user.space.path("recovery")), "\"cancelled\": true");
    }

    void aFullDiskIsExplainedAndSpoilsNoFile()
    {
        WindowDriver user;
        openTrial(user);
        user.trigger("run");
        user.waitForTask(0, "done");
        user.type("n_sims", "30000");
        std::vector<std::string> messages;
        {
            const FullDisk full;
            user.trigger("save");
            messages.push_back(dismissMessage(user));
            for (const char* name : {"a.png", "a.svg", "a.pdf", "a.csv"}) {
                user.trigger("export");
                user.answerFileDialog(name);
                messages.push_back(dismissMessage(user));
            }
            user.trigger("run");
            messages.push_back(user.waitForTask(1, "failed").toStdString());
        }
        for (const std::string& message : messages)
            VERIFY_CONTAINS(message, "cannot be written");
        QCOMPARE(user.space.list(""), "recovery results trial.yaml");
        QCOMPARE(user.space.read("trial.yaml"), commentedTrial);
        user.trigger("save");
        VERIFY_CONTAINS(user.space.read("trial.yaml"), "30000");
    }

    void aDeletedInputIsNamedAndItsResultStays()
    {
        WindowDriver user;
        user.space.writeImages("rois.npy", localize::simulateRegions({300, 9, 9}, {}, {}));
        user.space.write("spots.yaml", "analysis: localize\ninput: rois.npy\ncamera: {pixel_size_nm: 100}\n");
        user.window.open({user.space.path("spots.yaml").c_str()});
        user.trigger("run");
        user.waitForTask(0, "done");
        fs::remove(user.space.path("rois.npy"));
        user.showTab("Table");
        user.find<QTableView>("table").selectRow(7);
        user.waitForText("pixels cannot be shown");
        user.trigger("run");
        VERIFY_CONTAINS(user.waitForTask(1, "failed").toStdString(), "rois.npy, but there is no such file");
        user.showPage("run 1");
        user.waitForText("300 rows");
    }

    void aRunCancelledAtAnyMomentLeavesAllOrOnlyItsCheckpoint()
    {
        WindowDriver user;
        user.click("storm_movie");
        user.waitForText("Frame 0");
        const auto& queue = user.find<QTreeWidget>("queue");
        for (int run = 0; run == 0 || queue.topLevelItem(run - 1)->text(1) != "done"; ++run) {
            user.trigger("run");
            QTest::qWait(30 * run * (1 + run / 4)); // the moment to try, not a wait for anything
            user.window.findChild<QAction*>("cancel")->trigger();
            WindowDriver::waitFor("its end", [&] { return queue.topLevelItem(run)->text(1) != "running"; });
            const bool isDone = queue.topLevelItem(run)->text(1) == "done";
            QVERIFY(isDone || queue.topLevelItem(run)->text(1) == "cancelled");
            const bool canResume = user.window.findChild<ui::JobPage*>()->runs().back().hasCheckpoint;
            QCOMPARE(user.space.list(concat("results/storm_movie/run-", run + 1)),
                     isDone ? "drift.csv frc.csv render.tif result.h5 summary.json table.csv"
                            : (canResume ? "checkpoint.h5" : ""));
        }
    }
};

WARPFIT_TEST(ErrorRecoveryTest);

} // namespace
} // namespace warpfit::test

#include "error_recovery_test.moc"
