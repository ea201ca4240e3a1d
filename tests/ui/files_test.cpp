// The window beside other programs that change its files, and beside damaged ones.

#include "core/base/text.h"
#include "tests/support/cases.h"
#include "tests/support/damaged_copies.h"
#include "tests/ui/window_driver.h"
#include "ui/shell/job_page.h"

#include <QtWidgets>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

/// Triggers the action, answers the question that it asks, and returns that.
std::string answerTo(WindowDriver& user, const QString& action, bool agrees)
{
    std::string question;
    QTimer::singleShot(0, [&] {
        question = user.find<QMessageBox>().text().toStdString();
        agrees ? user.click("agree") : user.find<QMessageBox>().reject();
    });
    user.window.findChild<QAction*>(action)->trigger();
    WindowDriver::waitFor("a question", [&] { return !question.empty(); });
    return question;
}

ui::JobPage& pageOfOpened(WindowDriver& user, const char* name)
{
    const auto before = user.window.findChildren<ui::JobPage*>().size();
    user.window.open({user.space.path(name).c_str()});
    WindowDriver::waitFor("the job", [&] { return user.window.findChildren<ui::JobPage*>().size() > before; });
    return user.find<ui::JobPage>();
}

class FilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void changesByAnotherProgramAreTakenUpOrAskedAbout()
    {
        WindowDriver user;
        NEED_CASE(user.space, "safety/save-over-outside-edits");
        constexpr fs::perms mode = fs::perms::owner_read | fs::perms::owner_write;
        fs::permissions(user.space.path("job.yaml"), mode);
        const ui::JobPage& page = pageOfOpened(user, "job.yaml");
        for (const char* line : {"seed: 5\n", "# a remark\n"}) {
            const std::string text = user.space.read("job.yaml") + line;
            user.space.write("job.yaml", text);
            WindowDriver::waitFor("the new line", [&] { return page.document().snapshot().yaml == text; });
            user.trigger("save");
            QCOMPARE(user.space.read("job.yaml"), text);
        }

        user.type("n_sims", "30000");
        const std::string theirs = user.space.read("job.yaml") + "# another\n";
        user.space.write("job.yaml", theirs);
        VERIFY_CONTAINS(answerTo(user, "save", false), "changed by another program");
        QCOMPARE(user.space.read("job.yaml"), theirs);
        answerTo(user, "save", true);
        VERIFY_CONTAINS(user.space.read("job.yaml"), "n_sims: 30000");
        QCOMPARE(fs::status(user.space.path("job.yaml")).permissions(), mode);
    }

    void aReopenedJobListsItsRunsAndResumesThem()
    {
        WindowDriver user;
        const std::string job =
            "analysis: power\nn_sims: 20000\ncheckpoint_s: 0\ndesign: {n_total: 128}\ntruth: {effect: 0.5}\n";
        user.space.write("trial.yaml", job);
        user.space.write("elsewhere/trial.yaml", job);
        pageOfOpened(user, "trial.yaml");
        user.trigger("run");
        user.waitForTask(0, "done");
        user.type("n_sims", "1e12");
        user.trigger("run");
        const fs::path checkpoint = user.space.path("results/trial/run-2/checkpoint.h5");
        WindowDriver::waitFor("a checkpoint",
                              [&] { return fs::exists(checkpoint) && fs::file_size(checkpoint) > 20'000; });
        VERIFY_CONTAINS(answerTo(user, "close", false), "trial is running");
        user.waitForTask(1, "running");
        answerTo(user, "close", true);
        user.waitForTask(1, "cancelled");
        const std::string kept = user.space.read(checkpoint);

        QVERIFY(pageOfOpened(user, "elsewhere/trial.yaml").runs().empty());
        ui::JobPage& page = pageOfOpened(user, "trial.yaml");
        QCOMPARE(page.runs().size(), 2U);
        page.showRun(0);
        user.showTab("Table");
        QTRY_COMPARE(user.find<QTableView>().model()->rowCount(), 1);
        QVERIFY(user.visibleText().find("Out of date") == std::string::npos);
        user.photograph("earlier_runs");
        user.trigger("resume");
        WindowDriver::waitFor("more work", [&] { return fs::file_size(checkpoint) > kept.size(); });
        user.trigger("cancel");
        user.waitForTask(2, "cancelled");
        QVERIFY(user.space.read(checkpoint).starts_with(kept));
    }

    void aDamagedFileIsOpenedOrRefused_data()
    {
        QTest::addColumn<QString>("kind");
        for (const std::string& kind : DamagedCopies::kinds())
            QTest::newRow(kind.c_str()) << kind.c_str();
    }

    void aDamagedFileIsOpenedOrRefused()
    {
        QFETCH(QString, kind);
        WindowDriver user;
        const DamagedCopies file(user.space, kind.toStdString());
        for (const DamagedCopies::Copy& copy : file.copies(50)) {
            user.space.write(kind.toStdString(), copy.bytes);
            user.window.open({user.space.path(kind.toStdString()).c_str()});
            WindowDriver::waitFor(copy.description().c_str(), [&] {
                const bool isShown = user.window.findChild<QDialog*>() || user.window.findChild<ui::JobPage*>();
                return isShown && user.visibleText().find("Reading…") == std::string::npos;
            });
            const bool isResult = kind == "result.h5" || kind == "released.h5";
            QVERIFY(!isResult || user.visibleText().find(kind.toStdString()) != std::string::npos);
            QVERIFY(!isResult || !user.window.findChild<ui::JobPage*>());
            qDeleteAll(user.window.findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
            if (user.window.findChild<ui::JobPage*>())
                user.trigger("close");
        }
    }
};

WARPFIT_TEST(FilesTest);

} // namespace
} // namespace warpfit::test

#include "files_test.moc"
