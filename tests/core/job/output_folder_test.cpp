#include "core/base/text.h"
#include "core/benchmark/benchmark_folder.h"
#include "core/io/files/hdf5.h"
#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/small_jobs.h"
#include "tests/support/testing.h"

#include <QProcess>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* briefTrial = "{analysis: power, n_sims: 1000, design: {n_total: 100}, truth: {effect: 0.4}}";

/// A job for each of the files that a summary does not list, and that file.
std::pair<std::string, std::string> jobWriting(const Workspace& space, const std::string& name)
{
    const std::string decays = writeDecays(space, 2, 20, 1);
    static_cast<void>(smallJob(space, "movie"));
    const std::map<std::string, std::string> jobs{
        {"render.tif", "{analysis: localize, input: images.npy, camera: {pixel_size_nm: 100}, render: {pixel_nm: 50}}"},
        {"bands.csv", fitJob(decays + ", model: exponential, predict: {x: [1, 2]}")},
        {"points.csv", concat("{analysis: transform, ", decays, "}")},
        {"looks.csv", briefTrial}};
    return {jobs.at(name), "out/" + name};
}

class OutputFolderTest : public QObject {
    Q_OBJECT

    static void addOccasionalFiles()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"render.tif", "bands.csv", "points.csv", "looks.csv"})
            QTest::newRow(name) << name;
    }

private Q_SLOTS:
    void aFileInTheWayIsNamedBeforeAnyWork_data() { addOccasionalFiles(); }
    void aFileInTheWayIsNamedBeforeAnyWork()
    {
        QFETCH(QString, name);
        const Workspace space;
        const auto [job, file] = jobWriting(space, name.toStdString());
        space.write(file, "mine");
        for (const char* input : {"decays.npy", "images.npy"})
            space.write(input, "which would fail to be read");
        VERIFY_CONTAINS(errorOf([&, text = job] { space.run(text); }), file + " is in the way");
    }

    void aSummaryVouchesForTheFilesBesideIt_data() { addOccasionalFiles(); }
    void aSummaryVouchesForTheFilesBesideIt()
    {
        QFETCH(QString, name);
        const Workspace space;
        const auto [job, file] = jobWriting(space, name.toStdString());
        space.run(job);
        fs::remove(space.path("out/.warpfit-files"));
        const std::vector<std::string> others = name == "bands.csv"
                                                    ? std::vector<std::string>{"points.csv", "render.tif"}
                                                    : std::vector<std::string>{"bands.csv", "figure.png"};
        for (const std::string& other : others)
            space.write("out/" + other, "mine");
        space.run(smallJob(space, "regions"));
        QCOMPARE(space.list("out"), join(others, " ") + " result.h5 summary.json table.csv");
    }

    void aFileThatWasChangedIsTheUsers()
    {
        const Workspace space;
        space.run(briefTrial);
        fs::copy(space.path("out"), space.path("copy"));
        fs::remove_all(space.path("out"));
        fs::rename(space.path("copy"), space.path("out"));
        space.run(briefTrial);

        space.write("out/looks.csv", space.read("out/looks.csv") + "my remark\n");
        VERIFY_CONTAINS(errorOf([&] { space.run(briefTrial); }), "looks.csv is in the way");
        space.run(smallJob(space, "regions"));
        QCOMPARE(space.list("out"), "looks.csv result.h5 summary.json table.csv");
    }

    void anEditedSummaryVouchesForNothing()
    {
        const Workspace space;
        space.run(briefTrial);
        for (const char* name : {"out/summary.json", "out/looks.csv"})
            space.write(name, space.read(name) + "\n");
        VERIFY_CONTAINS(errorOf([&] { space.run(smallJob(space, "regions")); }), "summary.json is in the way");
    }

    void aDamagedResultIsNotFinished()
    {
        for (const std::string name : {"out/table.csv", "out/result.h5"}) {
            const Workspace space;
            space.run(briefTrial);
            space.write(name, space.read(name).substr(0, 100));
            Progress progress;
            const Job job = checkJob({briefTrial, "job.yaml", space.path("")}, space.workbench);
            VERIFY_CONTAINS(errorOf([&] {
                                static_cast<void>(runJob(job, {.folder = space.path("out"), .resume = true},
                                                         *space.workbench.gpus, progress, {}));
                            }),
                            name + " is in the way");
        }
    }

    void whatTheJobReadsIsNotClearedAway()
    {
        const Workspace space;
        space.run(jobWriting(space, "points.csv").first);
        space.run(fitJob("input: out/points.csv, x: x, y: y, model: exponential"));
        QCOMPARE(space.list("out"), "points.csv result.h5 summary.json table.csv");
        VERIFY_CONTAINS(errorOf([&] { space.run("{analysis: transform, input: out/points.csv}"); }), "is an input");
    }

    void anotherProgramsCheckpointIsInTheWay()
    {
        const Workspace space;
        space.write("out/checkpoint.h5", "");
        VERIFY_CONTAINS(errorOf([&] { space.run(briefTrial); }), "checkpoint.h5 is in the way");
        PendingFile file(space.path("out/checkpoint.h5"));
        h5::writeFile(file, [](hid_t root) { h5::writeText(root, "model_weights", "theirs"); });
        file.publish();
        const std::string theirs = space.read("out/checkpoint.h5");
        VERIFY_CONTAINS(errorOf([&] { space.run(briefTrial); }), "checkpoint.h5 is in the way");
        QVERIFY(space.read("out/checkpoint.h5") == theirs);
    }

    void theLockHoldsInOneProcessAndNoChildInheritsIt()
    {
        const Workspace space;
        QProcess child;
        {
            const OutputFolder held(space.path("out"), OutputFolder::Command::Run);
            VERIFY_CONTAINS(errorOf([&] { space.run(briefTrial); }), "in use");
            child.start("cat", QStringList());
            QVERIFY(child.waitForStarted());
            fs::create_hard_link(space.path("out/.warpfit-lock"), space.path("lock"));
        }
        fs::rename(space.path("lock"), space.path("out/.warpfit-lock")); // as a killed run leaves it
        QCOMPARE(errorOf([&] { space.run(briefTrial); }), "");
        child.closeWriteChannel();
        child.waitForFinished();
    }

    void aBenchmarkReplacesOnlyABenchmark()
    {
        const Workspace space;
        for (const bool hasList : {true, false}) {
            BenchmarkFolder(space.path("out")).store({}, "<title>Warpfit benchmark</title>");
            if (!hasList)
                fs::remove(space.path("out/.warpfit-files"));
            VERIFY_CONTAINS(errorOf([&] { space.run(briefTrial); }), "report.html is in the way");
            QCOMPARE(errorOf([&] { BenchmarkFolder(space.path("out")).store({}); }), "");
            QCOMPARE(space.list("out"), "bench.csv bench.json");
        }
    }

    void anExampleLeavesWhatItWroteBefore()
    {
        const Workspace space;
        const std::vector<Example> examples = space.workbench.examples();
        const Example& gel = *std::ranges::find(examples, "yield_stress", &Example::name);
        writeExample(gel, space.path("out"));
        const auto time = fs::last_write_time(space.path("out/gel.csv"));
        fs::remove(space.path("out/job.yaml"));
        writeExample(gel, space.path("out"));
        QCOMPARE(space.list("out"), "gel.csv job.yaml");
        QVERIFY(fs::last_write_time(space.path("out/gel.csv")) == time);
        space.write("out/gel.csv", "mine");
        VERIFY_CONTAINS(errorOf([&] { writeExample(gel, space.path("out")); }), "gel.csv is in the way");
    }

    void aResultWithAnAddedDatasetStillOpens()
    {
        const Workspace space;
        const Result result = space.run(briefTrial);
        h5::writeText(h5::Handle(H5Fopen(space.path("out/result.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), "note",
                      std::string(9000, 'a'));
        QCOMPARE(readResultFile(space.path("out/result.h5")).job, result.job);
    }
};

WARPFIT_TEST(OutputFolderTest);

} // namespace
} // namespace warpfit::test

#include "output_folder_test.moc"
