#include "core/base/text.h"
#include "core/io/results/checkpoint_file.h"
#include "tests/app/programs.h"
#include "tests/support/testing.h"

#include <QRandomGenerator>
#include <csignal>
#include <map>

namespace warpfit::test {
namespace {

/// Open MPI leaks from modules that it has unloaded by the end, so LeakSanitizer cannot be told which leaks are its.
constexpr QLatin1String mpirun("LSAN_OPTIONS=detect_leaks=0 mpirun");

namespace fs = std::filesystem;

constexpr const char* endlessTrial = "{analysis: power, n_sims: 1e12, design: {n_total: 50}, truth: {effect: 0.5}}";

/// Each is an example with some changes, which make it last a moment and go through several stages.
void addJobs()
{
    QTest::addColumn<QString>("example");
    QTest::addColumn<QString>("changes");
    QTest::newRow("spots") << "storm_movie"
                           << "";
    QTest::newRow("overlaps") << "dense_movie"
                              << "--set 'data.frames=[0, 400]'";
    QTest::newRow("regions") << "spots_3d"
                             << "";
    QTest::newRow("trials") << "trial_search"
                            << "--set n_sims=20000";
    QTest::newRow("training") << "trial_network"
                              << "--set neural.steps=500";
    QTest::newRow("chains") << "flow_curves"
                            << "--set method=bayes";
    QTest::newRow("signals") << "raman_spectra"
                             << "--set 'steps=[{median: {window: 201}}, {median: {window: 801}}, {baseline: {method: "
                                "als}}, integral]' --set chunk_points=1024";
    QTest::newRow("maps") << "xpcs_shear"
                          << "--set method=cmc --set mcmc.warmup=30 --set mcmc.draws=20 --set mcmc.chains=2 --set "
                             "cmc.shards=2 --set mcmc.max_tree_depth=2";
    QTest::newRow("frames") << "xpcs_frames"
                            << "--set model=steady --set q=all";
}

/// Signals a run some time after its checkpoint appears, unless it is over by then.
Ended interrupt(const Workspace& space, const QString& command, int signal, double seconds)
{
    QProcess process;
    start(process, space, "exec " + command + " --set checkpoint_s=0");
    if (runsUntil(process, [&] { return fs::exists(space.path("out/checkpoint.h5")); }) &&
        !process.waitForFinished(static_cast<int>(1000 * seconds)))
        sendSignal(process, signal);
    return finish(process);
}

class ClusterTest : public QObject {
    Q_OBJECT

    std::map<QString, Workspace> m_wholeRuns; ///< by example

    /// Gives a space the row's job with its result in "whole", and returns the words that run it into "out".
    QString runWhole(const Workspace& space)
    {
        QFETCH(QString, example);
        QFETCH(QString, changes);
        const Workspace& kept = m_wholeRuns[example];
        if (!fs::exists(kept.path("whole/summary.json"))) {
            cli(kept, "example " + example + " --output-dir .");
            if (const Ended ended = cli(kept, "run job.yaml --output-dir whole " + changes); ended.status != 0)
                throw std::runtime_error(ended.err);
        }
        fs::copy(kept.path(""), space.path(""), fs::copy_options::recursive);
        return " run job.yaml --output-dir out " + changes;
    }

private Q_SLOTS:
    void threeRanksGiveTheSameTable_data() { addJobs(); }
    void threeRanksGiveTheSameTable()
    {
        NEED_MPI();
        const Workspace space;
        const Ended ended = shell(space, mpirun + " -n 3 warpfit-mpi" + runWhole(space));
        QVERIFY2(ended.status == 0, ended.err.c_str());
        QVERIFY(space.read("out/table.csv") == space.read("whole/table.csv"));
        QCOMPARE(space.list("out"), space.list("whole"));
        QVERIFY(summaryIn(space, "out").at("ranks") == 3);
        QVERIFY(summaryIn(space, "out").at("warnings") == summaryIn(space, "whole").at("warnings"));
        QCOMPARE(QString::fromStdString(ended.out).count("Seed"), 1);
    }

    void aRunKilledAtRandomResumesToTheSameTable_data() { addJobs(); }
    void aRunKilledAtRandomResumesToTheSameTable()
    {
        const Workspace space;
        const QString words = runWhole(space);
        const double seconds = summaryIn(space, "whole").at("timing").at("compute_s");
        for (const int signal : {SIGTERM, SIGKILL}) {
            fs::remove_all(space.path("out"));
            const double delay = QRandomGenerator::global()->bounded(seconds);
            const Ended killed = interrupt(space, "warpfit-cli" + words + " --threads 1", signal, delay);
            const bool hadCheckpoint = fs::exists(space.path("out/checkpoint.h5"));
            const bool hadWork = hadCheckpoint && CheckpointFile(space.path("out/checkpoint.h5")).peek();
            QVERIFY(hadCheckpoint || fs::exists(space.path("out/summary.json")));
            QVERIFY(signal == SIGKILL || killed.status == 130 || !hadCheckpoint);
            const Ended ended = cli(space, words + " --resume --set performance.strategy_override=streaming");
            QVERIFY2(ended.status == 0, ended.err.c_str());
            QVERIFY2(space.read("out/table.csv") == space.read("whole/table.csv"), concat("killed at ", delay).c_str());
            QCOMPARE(space.list("out"), space.list("whole"));
            QVERIFY(summaryIn(space, "out").at("resumed") == hadWork);
            std::vector<std::string> warnings = summaryIn(space, "out").at("warnings");
            std::erase_if(warnings,
                          [](const std::string& one) { return one.find("cannot stream") != std::string::npos; });
            QVERIFY(Json(warnings) == summaryIn(space, "whole").at("warnings"));
        }
    }

    void ranksResumeWhatOneProcessBegan_data() { addJobs(); }
    void ranksResumeWhatOneProcessBegan()
    {
        NEED_MPI();
        const Workspace space;
        const QString words = runWhole(space);
        const double seconds = summaryIn(space, "whole").at("timing").at("compute_s");
        interrupt(space, "warpfit-cli" + words + " --threads 1", SIGKILL, seconds / 2);
        const Ended ended = shell(space, mpirun + " -n 2 warpfit-mpi" + words + " --resume");
        QVERIFY2(ended.status == 0, ended.err.c_str());
        QVERIFY(space.read("out/table.csv") == space.read("whole/table.csv"));
    }

    void aFailureOnAnyRankEndsAllWithOneMessage_data()
    {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("last");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        const QString run = "run job.yaml --output-dir out";
        QTest::newRow("all") << run + " --set seed=-1" << run + " --set seed=-1" << 1 << "seed is -1";
        QTest::newRow("the first") << "run job.yaml --output-dir job.yaml/out" << run << 3 << "job.yaml/out";
        QTest::newRow("a missing file") << run << "run gone.yaml --output-dir out" << 1
                                        << "gone.yaml: cannot be opened";
        QTest::newRow("a missing card") << run << run + " --device gpu" << 3 << "Rank 2 on";
        QTest::newRow("another job") << run << run + " --set n_sims=1e11" << 3 << "do not agree";
        QTest::newRow("bad words") << run + " --fast" << run + " --fast" << 2 << "--fast";
    }

    void aFailureOnAnyRankEndsAllWithOneMessage()
    {
        NEED_MPI();
        QFETCH(QString, first);
        QFETCH(QString, last);
        QFETCH(QString, message);
        const Workspace space;
        space.write("job.yaml", endlessTrial);
        // Open MPI 5.0.7's launcher crashes on the form "-n 2 A : -n 1 B", so a script tells the ranks apart.
        space.write("rank.sh", concat("[ $OMPI_COMM_WORLD_RANK = 2 ] && exec warpfit-mpi ", last.toStdString(),
                                      "\nexec warpfit-mpi ", first.toStdString()));
        const Ended ended = shell(space, mpirun + " -n 3 sh rank.sh");
        QTEST(ended.status, "status");
        QVERIFY2(QString::fromStdString(ended.err).count(message) == 1, ended.err.c_str());
        QVERIFY(!fs::exists(space.path("out/summary.json")));
    }

    void aChangedJobIsRefusedButAFinishedOneEndsAtOnce()
    {
        const Workspace space;
        space.write("job.yaml", endlessTrial);
        const Ended stopped = interrupt(space, "warpfit-cli run job.yaml --output-dir out", SIGINT, 0.05);
        QCOMPARE(stopped.status, 130);
        VERIFY_CONTAINS(stopped.err, "--resume");
        const std::string checkpoint = space.read("out/checkpoint.h5");
        const Ended changed = cli(space, "run job.yaml --output-dir out --resume --set truth.effect=0.4");
        QCOMPARE(changed.status, 1);
        VERIFY_CONTAINS(changed.err, "changed, at truth.effect");
        QVERIFY(space.read("out/checkpoint.h5") == checkpoint);

        const QString brief = "run job.yaml --output-dir brief --resume --set n_sims=";
        QCOMPARE(cli(space, brief + "1000").status, 0);
        const std::string summary = space.read("brief/summary.json");
        QCOMPARE(cli(space, brief + "1e3 --threads 1").status, 0);
        QCOMPARE(cli(space, brief + "2000").status, 1);
        QCOMPARE(space.read("brief/summary.json"), summary);
        QCOMPARE(cli(space, brief + "2000 --overwrite").status, 0);
        VERIFY_CONTAINS(space.read("brief/summary.json"), "\"items\": 2000");
    }
};

WARPFIT_TEST(ClusterTest);

} // namespace
} // namespace warpfit::test

#include "cluster_test.moc"
