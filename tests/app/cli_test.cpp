#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/app/programs.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <QProcess>
#include <QStandardPaths>
#include <csignal>

namespace warpfit::test {
namespace {

constexpr const char* trial = "analysis: power\nn_sims: 1e4\ndesign: {n_total: 50}\ntruth: {effect: 0.5}\n";

class CliTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachOutcomeHasItsExitStatus_data()
    {
        QTest::addColumn<QString>("words");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("version") << "--version" << 0 << "";
        QTest::newRow("no job") << "run none.yaml --output-dir out" << 1 << "none.yaml: cannot be opened";
        QTest::newRow("bad value") << "run job.yaml --output-dir out --set n_sims=-1" << 1 << "--set: n_sims is -1";
        QTest::newRow("no data") << "run spots.yaml --output-dir out" << 1 << "spots.yaml:2:8: input names";
        QTest::newRow("too little memory")
            << "run job.yaml --output-dir out --set model=binary --set truth.covariate=1 --set design.n_total=1e6 "
               "--set performance.host_memory_mb=1"
            << 1 << "limit is 1 MiB";
        QTest::newRow("no command") << "" << 2 << "Usage";
        QTest::newRow("no folder") << "run job.yaml" << 2 << "--output-dir";
        QTest::newRow("bad device") << "run job.yaml --output-dir out --device gpu:x" << 2 << "--device";
        QTest::newRow("bad assignment") << "run job.yaml --output-dir out --set seed" << 2 << "--set";
        QTest::newRow("a job's benchmark") << "bench --job job.yaml --threads 1" << 0 << "";
        QTest::newRow("a bad job's benchmark") << "bench --job spots.yaml" << 1 << "input names";
        QTest::newRow("bad overlay") << "bench --overlay job.yaml" << 1 << "job.yaml: this is not the JSON";
        QTest::newRow("bad workload") << "bench --workload none" << 2 << "localize_11";
        QTest::newRow("missing GPU") << "run job.yaml --output-dir out --device gpu" << 3 << "cannot be used";
        QTest::newRow("folder is a file") << "run job.yaml --output-dir job.yaml/out" << 3 << "job.yaml/out";
    }

    void eachOutcomeHasItsExitStatus()
    {
        QFETCH(QString, words);
        QFETCH(QString, message);
        const Workspace space;
        space.write("job.yaml", trial);
        space.write("spots.yaml", "analysis: localize\ninput: gone.tif\n");
        const Ended ended = cli(space, words);
        QTEST(ended.status, "status");
        VERIFY_CONTAINS(ended.err, message.toStdString());
        QCOMPARE(space.list("out"), "");
    }

    void everyExampleRunsAndItsResultRunsAgain()
    {
        const Workspace space;
        const QStringList lines = QString::fromStdString(cli(space, "example").out).trimmed().split('\n');
        QCOMPARE(lines.size(), std::ssize(space.workbench.examples()));
        for (const QString& line : lines) {
            const QString name = line.section(' ', 0, 0);
            QCOMPARE(cli(space, QString("example %1 --output-dir %1").arg(name)).status, 0);
            const Ended ended = cli(space, QString("run %1/job.yaml --output-dir first --overwrite").arg(name));
            QCOMPARE(ended.status, 0);
            QVERIFY2(ended.err.find("warning") == std::string::npos, ended.err.c_str());
            QCOMPARE(cli(space, "run first/result.h5 --output-dir again --overwrite --threads 1").status, 0);
            QVERIFY(space.read("first/table.csv") == space.read("again/table.csv"));
        }
    }

    void runningAResultAgainNoticesChangedInput()
    {
        const Workspace space;
        space.writeFloats("a.npy", {1, 3, 3}, std::vector<float>(9, 1));
        space.run("{analysis: localize, input: a.npy, camera: {pixel_size_nm: 100}}");
        space.writeFloats("a.npy", {1, 3, 3}, std::vector<float>(9, 2));
        VERIFY_CONTAINS(cli(space, "run out/result.h5 --output-dir again").err, "a.npy differs");
    }

    void theSummaryHasItsFields()
    {
        const Workspace space;
        space.write("job.yaml", trial);
        QCOMPARE(cli(space, "run job.yaml --output-dir out --device gpu --set performance.device.allow_fallback=true")
                     .status,
                 0);
        const Json summary = Json::parse(space.read("out/summary.json"));
        for (const char* field :
             {"/analysis", "/format_version", "/version", "/seed", "/items", "/warnings/0", "/device/name",
              "/device/reason", "/ranks", "/resumed", "/timing/read_s", "/timing/startup_s", "/timing/compute_s",
              "/timing/write_s", "/timing/total_s", "/result/trials_per_s"})
            QVERIFY2(summary.contains(Json::json_pointer(field)), field);
        QVERIFY(summary.at("device").at("kind") == "cpu");
        const Ended again = cli(space, "run job.yaml --output-dir out");
        QCOMPARE(again.status, 3);
        VERIFY_CONTAINS(again.err, "--overwrite");
    }

    void jsonStandsAloneOnStandardOutput()
    {
        const Workspace space;
        const Json devices = Json::parse(cli(space, "devices --json", "SLURM_CPUS_PER_TASK=1").out);
        QVERIFY(devices.at("cpu").at("threads") == 1 && devices.at("diagnosis").is_string());
        space.writeFloats("a.npy", {2, 3, 4}, std::vector<float>(24));
        const Json data = Json::parse(cli(space, "inspect a.npy --json").out);
        QVERIFY(data.at("frames") == 2 && data.at("height") == 3 && data.at("width") == 4 &&
                data.at("read_as") == "rois");
        const Ended bench = cli(space, "bench --workload localize_movie --threads 2 --json --output-dir bench");
        QVERIFY(Json::parse(bench.out) == Json::parse(space.read("bench/bench.json")));
        QCOMPARE(space.list("bench"), "bench.csv bench.json report.html");
    }

    void aFullDiskLeavesNoFile()
    {
        const Workspace space;
        space.write("job.yaml", trial);
        for (const auto& [limit, file] : {std::pair{1, "report.html"}, {400, "result.h5"}}) {
            const Ended ended =
                cli(space, "run job.yaml --set store=true --output-dir out", QString("ulimit -f %1;").arg(limit));
            QCOMPARE(ended.status, 3);
            VERIFY_CONTAINS(ended.err, concat(file, ": cannot be written"));
            QCOMPARE(space.list("out"), limit > 100 ? "checkpoint.h5" : "");
        }
    }

    void aSignalEndsARunWithNoResult()
    {
        for (const int number : {SIGINT, SIGTERM}) {
            const Workspace space;
            space.write("job.yaml", trial);
            QProcess process;
            process.setWorkingDirectory(space.path("").c_str());
            process.start(program(),
                          QString("run job.yaml --output-dir out --device cpu --set n_sims=1e12").split(' '));
            QTRY_VERIFY(std::filesystem::exists(space.path("out")));
            kill(static_cast<pid_t>(process.processId()), number);
            QVERIFY(process.waitForFinished());
            QCOMPARE(process.exitCode(), 130);
            std::filesystem::remove(space.path("out/checkpoint.h5"));
            QCOMPARE(space.list("out"), "");
        }
    }

    void fitsARealMovie()
    {
        NEED_DATA();
        const Workspace space;
        space.write("job.yaml", realMovieJob());
        QCOMPARE(cli(space, "run job.yaml --output-dir out").status, 0);
        VERIFY_NEAR(static_cast<double>(readNumberRows(space.path("out/table.csv")).size()), 1100,
                    200); // each alone gives 917, and the reference for overlaps 1,253
        QVERIFY(picassoSpotsFound(readResultFile(space.path("out/result.h5")).kept()) >= 690);
    }

    void runsOnAProcessorWithoutAvx()
    {
        if (QStandardPaths::findExecutable("qemu-x86_64").isEmpty() || QSysInfo::buildCpuArchitecture() != "x86_64")
            SKIP_VISIBLY("needs qemu-x86_64");
        if constexpr (isSanitized)
            SKIP_VISIBLY("needs a build without AddressSanitizer");
        const Workspace space;
        space.write("job.yaml", trial);
        space.write("movie.yaml",
                    "{analysis: localize, input: movie.npy, camera: {pixel_size_nm: 100}, psf: {model: sigma}}");
        space.writeImages("movie.npy", localize::simulateMovie({1, 40, 40}, {}, localize::scatteredSpots(40, 2, 1000)));
        for (const QString job : {"job.yaml", "job.yaml --set model=binary --set n_sims=100", "movie.yaml"}) {
            const Ended ended = cli(space, "run --overwrite --output-dir out " + job, "qemu-x86_64 -cpu Nehalem");
            QCOMPARE(ended.status, 0);
            VERIFY_CONTAINS(ended.out, "sse2");
        }
    }
};

WARPFIT_TEST(CliTest);

} // namespace
} // namespace warpfit::test

#include "cli_test.moc"
