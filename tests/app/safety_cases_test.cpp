// The cases in shared/cases/safety. Each one's expected.md gives the right answer. The window's is in files_test, and
// that of two nodes in slurm_test.

#include "core/base/text.h"
#include "core/io/results/checkpoint_file.h"
#include "tests/app/programs.h"
#include "tests/support/cases.h"
#include "tests/support/curve_jobs.h"

#include <csignal>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* runIntoOut = "run job.yaml --output-dir out ";
constexpr const char* outCheckpoint = "out/checkpoint.h5";

/// Starts a run of job.yaml on one thread, and waits until its checkpoint has more than so many bytes.
bool startUntilKept(QProcess& process, const Workspace& space, const QString& words, std::uintmax_t bytes)
{
    start(process, space, QString("exec warpfit-cli %1 --threads 1 %2").arg(runIntoOut, words));
    return runsUntil(process, [&] { return sizeOf(space, outCheckpoint) > bytes; });
}

/// A frame of 32 × 32 pixels with one spot, over and over.
std::vector<float> framesWithSpotAt(double x, int count)
{
    RandomStream random(1, 0, 0);
    std::vector<float> pixels(std::size_t{1024} * count);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const double mean = 20 + 150 * std::exp(-(square(static_cast<double>(i % 32) - x) +
                                                  square(static_cast<double>(i % 1024 >> 5U) - 15.3)) /
                                                3.4);
        pixels[i] = static_cast<float>(100 + std::round(mean + std::sqrt(mean) * normal(random)));
    }
    return pixels;
}

class SafetyCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aCheckpointIsNotDestroyed()
    {
        const Workspace space;
        NEED_CASE(space, "safety/checkpoint-destroyed");
        QProcess run;
        QVERIFY(startUntilKept(run, space, {}, 20'000));
        sendSignal(run, SIGTERM);
        finish(run);
        const std::string first = space.read(outCheckpoint);
        QVERIFY(startUntilKept(run, space, {}, first.size()));
        sendSignal(run, SIGTERM);
        finish(run);
        const std::string second = space.read(outCheckpoint);
        QVERIFY(second.starts_with(first));

        const QString other = QString(runIntoOut) + "--set n_sims=1000 ";
        const Ended refused = cli(space, other);
        QCOMPARE(refused.status, 3);
        VERIFY_CONTAINS(refused.err, "checkpoint.h5");
        QVERIFY(space.read(outCheckpoint) == second);
        QCOMPARE(cli(space, other + "--overwrite").status, 0);
        QVERIFY(!fs::exists(space.path(outCheckpoint)));
    }

    void aCheckpointOfFormatOneIsComputedAgain_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"checkpoint-layout", "released-xpcs-checkpoint"})
            QTest::newRow(name) << name;
    }

    void aCheckpointOfFormatOneIsComputedAgain()
    {
        QFETCH(QString, name);
        const Workspace space;
        NEED_CASE(space, "safety/" + name.toStdString());
        space.write(outCheckpoint, space.read("checkpoint.h5"));
        const Ended resumed = cli(space, QString(runIntoOut) + "--resume");
        QVERIFY2(resumed.status == 0, resumed.err.c_str());
        VERIFY_CONTAINS(resumed.err, "computed again");
        QVERIFY(summaryIn(space, "out").at("resumed") == false);
        QCOMPARE(cli(space, "run job.yaml --output-dir fresh").status, 0);
        QVERIFY(space.read("out/table.csv") == space.read("fresh/table.csv"));
    }

    void aSamplersCheckpointStaysSmall()
    {
        const Workspace space;
        NEED_CASE(space, "safety/checkpoint-of-700-mb");
        QProcess fresh;
        start(fresh, space, "exec warpfit-cli run job.yaml --output-dir fresh --threads 1");
        QProcess run;
        QVERIFY(startUntilKept(run, space, "--set checkpoint_s=0", 100'000));
        sendSignal(run, SIGKILL);
        finish(run);
        std::uintmax_t largest = 0;
        startUntilKept(run, space, "--set checkpoint_s=1", 0);
        runsUntil(run, [&] {
            largest = std::max({largest, sizeOf(space, outCheckpoint), sizeOf(space, "fresh/checkpoint.h5")});
            return false;
        });
        QCOMPARE(finish(run).status, 0);
        QCOMPARE(finish(fresh).status, 0);
        QVERIFY2(largest < 10'000'000, concat(largest).c_str());
        QVERIFY(space.read("out/table.csv") == space.read("fresh/table.csv"));
        const Json summary = summaryIn(space, "out");
        QVERIFY(summary.at("reused_blocks").at("XPCS chains") > 0);
        QVERIFY(summary.at("result") == summaryIn(space, "fresh").at("result"));
    }

    void aTableThatEndsInZerosIsCutShort()
    {
        const Workspace space;
        NEED_CASE(space, "safety/csv-zero-tail");
        const Ended ended = cli(space, runIntoOut);
        QCOMPARE(ended.status, 1);
        VERIFY_CONTAINS(ended.err, "data.csv");
        VERIFY_CONTAINS(ended.err, "cut short");
    }

    void exampleAndBenchReplaceNothingOfOthers()
    {
        const Workspace space;
        NEED_CASE(space, "safety/example-and-bench-overwrite");
        space.write("data/movie.tif", "MINE");
        const Ended example = cli(space, "example storm_movie --output-dir data");
        QCOMPARE(example.status, 3);
        VERIFY_CONTAINS(example.err, "movie.tif");
        QCOMPARE(space.list("data"), "movie.tif");
        QCOMPARE(space.read("data/movie.tif"), "MINE");

        QCOMPARE(cli(space, runIntoOut).status, 0);
        const std::string report = space.read("out/report.html");
        const Ended bench = cli(space, "bench --job job.yaml --threads 1 --output-dir out");
        QCOMPARE(bench.status, 3);
        VERIFY_CONTAINS(bench.err, "report.html");
        QVERIFY(space.read("out/report.html") == report && !fs::exists(space.path("out/bench.json")));
    }

    void aHalfCopiedResultIsRefused()
    {
        const Workspace space;
        NEED_CASE(space, "safety/half-copied-result");
        QCOMPARE(cli(space, runIntoOut).status, 0);
        const std::string whole = space.read("out/result.h5");
        for (std::size_t kept = 4096; kept < whole.size(); kept += 4096) {
            space.write("half.h5", whole.substr(0, kept) + std::string(whole.size() - kept, '\0'));
            const Ended ended = cli(space, "inspect half.h5");
            QCOMPARE(ended.status, 1);
            VERIFY_CONTAINS(ended.err, "half.h5");
        }
    }

    void anInputThatIsReplacedEndsTheRun()
    {
        const Workspace space;
        NEED_CASE(space, "safety/input-replaced-mid-run");
        constexpr int frames = 20'000;
        space.writeFloats("movie.npy", {frames, 32, 32}, framesWithSpotAt(8, frames));
        space.writeFloats("other.npy", {frames, 32, 32}, framesWithSpotAt(24, frames));
        QProcess run;
        QVERIFY(startUntilKept(run, space, "--set checkpoint_s=0", 0));
        sendSignal(run, SIGSTOP);
        fs::rename(space.path("movie.npy"), space.path("first.npy"));
        fs::rename(space.path("other.npy"), space.path("movie.npy"));
        sendSignal(run, SIGCONT);
        const Ended ended = finish(run);
        QCOMPARE(ended.status, 1);
        VERIFY_CONTAINS(ended.err, "movie.npy: it changed");
        QCOMPARE(space.list("out"), "checkpoint.h5");

        // Nothing of the other movie is in the checkpoint.
        fs::rename(space.path("first.npy"), space.path("movie.npy"));
        QCOMPARE(cli(space, runIntoOut).status, 0);
        QCOMPARE(cli(space, "run job.yaml --output-dir fresh").status, 0);
        QVERIFY(space.read("out/table.csv") == space.read("fresh/table.csv"));
    }

    void anotherMpisLauncherIsRefused()
    {
        NEED_MPI();
        const Workspace space;
        NEED_CASE(space, "safety/mpi-wrong-launcher");
        for (const std::string variable : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
            const Ended ended = shell(
                space,
                concat("LSAN_OPTIONS=detect_leaks=0 PMI_RANK=0 ", variable, "=2 warpfit-mpi ", runIntoOut).c_str());
            QCOMPARE(ended.status, 3);
            VERIFY_CONTAINS(ended.err, variable);
            QVERIFY(!fs::exists(space.path("out")));
        }
    }

    void aUsersFilesAreKept()
    {
        for (const char* flag : {"--resume", "--overwrite"}) {
            const Workspace space;
            NEED_CASE(space, "safety/resume-replaces-own-files");
            const std::vector<std::string> names{"table.csv",  "report.html", "looks.csv",
                                                 "points.csv", "bands.csv",   "render.tif"};
            for (const std::string& name : names)
                space.write("out/" + name, "MINE");
            for (const std::string& name : std::span(names).first(3)) {
                const Ended refused = cli(space, QString(runIntoOut) + flag);
                QCOMPARE(refused.status, 3);
                VERIFY_CONTAINS(refused.err, name + " is in the way");
                QCOMPARE(space.read("out/" + name), "MINE");
                fs::remove(space.path("out/" + name));
            }
            QCOMPARE(cli(space, QString(runIntoOut) + flag).status, 0);
            for (const std::string& name : std::span(names).last(3))
                QCOMPARE(space.read("out/" + name), "MINE");
        }
    }

    void aFolderHasOneWriter()
    {
        const Workspace space;
        NEED_CASE(space, "safety/two-runs-one-folder");
        QProcess first;
        QVERIFY(startUntilKept(first, space, "--resume --set truth.effect=0.1", 0));
        sendSignal(first, SIGSTOP);
        for (const char* words :
             {"run job.yaml --resume", "run job.yaml --overwrite", "bench --job job.yaml", "example trial_binary"}) {
            const Ended second = cli(space, QString(words) + " --output-dir out");
            QCOMPARE(second.status, 3);
            VERIFY_CONTAINS(second.err, "in use");
        }
        sendSignal(first, SIGKILL);
        finish(first);
        const Ended last = cli(space, QString(runIntoOut) + "--resume");
        QCOMPARE(last.status, 1);
        VERIFY_CONTAINS(last.err, "changed, at truth.effect");
    }

    void aPatternMustBeQuotedAndATildeIsHome()
    {
        const Workspace space;
        NEED_CASE(space, "safety/yaml-glob-and-home");
        const Ended unquoted = cli(space, runIntoOut);
        QCOMPARE(unquoted.status, 1);
        VERIFY_CONTAINS(unquoted.err, "quote it: \"*.csv\"");
        space.write("elsewhere/home.yaml", space.read("home.yaml"));
        QCOMPARE(cli(space, "run elsewhere/home.yaml --output-dir home", "HOME=$PWD").status, 0);
        QCOMPARE(cli(space, "run elsewhere/home.yaml --output-dir set --set 'input=~/d.*v'", "HOME=$PWD").status, 0);
        QCOMPARE(cli(space, "run home.yaml --output-dir plain --set input=d.csv").status, 0);
        QCOMPARE(space.read("home/table.csv"), space.read("plain/table.csv"));
        QVERIFY(summaryIn(space, "set").at("items") == 1);
    }

    void brokenCopiesAreToldFromHonestZeros()
    {
        const Workspace space;
        NEED_CASE(space, "safety/zero-tails");
        std::vector<float> movie = framesWithSpotAt(15.3, 40);
        std::fill(movie.begin() + 25'000, movie.end(), 0);
        space.writeFloats("cut_movie.npy", {40, 32, 32}, movie);
        const Ended cut = cli(space, "run movie.yaml --output-dir movie");
        QCOMPARE(cut.status, 0);
        VERIFY_CONTAINS(cut.err, "cut short. Its 24 complete frames");

        const auto curves = [&](const std::string& name, int rows, int length, const std::function<float(int)>& value) {
            std::vector<float> values(static_cast<std::size_t>(rows) * length);
            for (int i = 0; i < std::ssize(values); ++i)
                values[i] = value(i);
            space.writeFloats(name + ".npy", {1, rows, length}, values);
            return cli(space, concat("run curves.yaml --output-dir ", name, " --set input=", name, ".npy").c_str());
        };
        const Ended broken = curves("cut_curves", 20, 300, [](int i) { return i < 4000 ? 5 + i % 3 : 0; });
        QCOMPARE(broken.status, 1);
        VERIFY_CONTAINS(broken.err, "cut_curves.npy: the file was cut short");
        for (const Ended& honest : {curves("sparse", 20, 3000, [](int i) { return i < 54'000 && i % 101 == 0; }),
                                    curves("padded", 1, 4096, [](int i) { return i < 3000 ? 5 + i % 3 : 0; }),
                                    curves("blank", 20, 300, [](int i) { return i < 3900 ? 5 + i % 3 : 0; })}) {
            QCOMPARE(honest.status, 0);
            QCOMPARE(honest.err, "");
        }
    }
};

WARPFIT_TEST(SafetyCasesTest);

} // namespace
} // namespace warpfit::test

#include "safety_cases_test.moc"
