// The real warpfit-cli with the interpreter's module: what users see when a card is sound, wrong, or gone.

#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/app/programs.h"
#include "tests/support/gpu_testing.h"
#include "tests/support/small_jobs.h"

namespace warpfit::test {
namespace {

Json deviceIn(const Workspace& space, const std::string& folder)
{
    return Json::parse(space.read(folder + "/summary.json")).at("device");
}

class InterpretedGpuTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { NEED_INTERPRETER(); }

    void theRealMovieGivesTheCpusRows()
    {
        NEED_DATA();
        const Workspace space;
        space.write("job.yaml", realMovieJob());
        const Ended run = interpreted(space, "run job.yaml --device gpu --output-dir gpu");
        QVERIFY2(run.status == 0, run.err.c_str());
        VERIFY_CONTAINS(run.out, "(interpreted, so not a GPU's time)");
        const Result gpu = readResultFile(space.path("gpu/result.h5"));
        QVERIFY(gpu.summary["device"]["kind"] == "gpu");
        QVERIFY(gpu.table.rowCount() > 900);
        QCOMPARE(shareOfSpotsAlike(space.run(realMovieJob()).table, gpu.table), 1.0);
    }

    void aCardThatGivesWrongNumbersIsCaught_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<QString>("fault");
        QTest::newRow("every kernel") << "movie"
                                      << "wrong";
        QTest::newRow("spot fits") << "regions"
                                   << "wrong:FitOne";
        QTest::newRow("a movie's fits") << "movie"
                                        << "wrong:FitOne";
        QTest::newRow("a movie that starts dark") << "late movie"
                                                  << "wrong:FitOne";
        QTest::newRow("continuous trials") << "continuous"
                                           << "wrong:RunTrials";
        QTest::newRow("binary trials") << "binary"
                                       << "wrong:RunTrials";
        QTest::newRow("sampled trials") << "mcmc"
                                        << "wrong:RunTrials";
        QTest::newRow("a network's examples") << "training"
                                              << "wrong:RunTrials";
        QTest::newRow("curve fits") << "fits"
                                    << "wrong:FitPieces";
        QTest::newRow("one curve's fit") << "posterior"
                                         << "wrong:FitPieces";
        QTest::newRow("signal steps") << "pipeline"
                                      << "wrong:Apply";
        QTest::newRow("XPCS") << "maps"
                              << "wrong:SumStrips";
        QTest::newRow("two-time maps") << "frames"
                                       << "wrong:MultiplyTiles";
        QTest::newRow("multi-tau") << "multi-tau"
                                   << "wrong:AdvancePixels";
    }

    void aCardThatGivesWrongNumbersIsCaught()
    {
        QFETCH(QString, job);
        QFETCH(QString, fault);
        const Workspace space;
        space.write("job.yaml", smallJob(space, job.toStdString()));
        const QString wrong = "WARPFIT_PTX_FAULT=" + fault;
        const Ended refused = interpreted(space, "run job.yaml --device gpu --output-dir gpu", wrong);
        QCOMPARE(refused.status, 3);
        VERIFY_CONTAINS(refused.err, "gpu:0 failed: it disagrees with the CPU");
        QCOMPARE(space.list("gpu"), "");

        const Ended fallen = interpreted(
            space, "run job.yaml --device gpu --set performance.device.allow_fallback=true --output-dir gpu", wrong);
        QCOMPARE(fallen.status, 0);
        VERIFY_CONTAINS(deviceIn(space, "gpu")["reason"].get<std::string>(), "disagrees");
        QVERIFY(space.read("gpu/table.csv") == space.tableOf(space.read("job.yaml")));
    }

    void whereACardCannotBeCheckedTheCpuComputes_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<QString>("setting");
        QTest::addColumn<QString>("kernel");
        QTest::newRow("every fit is flagged") << "regions"
                                              << "fit.max_iterations=1"
                                              << "FitOne";
        QTest::newRow("every probability is 1") << "continuous"
                                                << "truth.effect=5"
                                                << "RunTrials";
    }

    void whereACardCannotBeCheckedTheCpuComputes()
    {
        QFETCH(QString, job);
        QFETCH(QString, setting);
        QFETCH(QString, kernel);
        const Workspace space;
        space.write("job.yaml", smallJob(space, job.toStdString()));
        const Ended run = interpreted(space, "run job.yaml --device gpu --output-dir gpu --set " + setting,
                                      "WARPFIT_PTX_FAULT=wrong:" + kernel);
        QVERIFY2(run.status == 0, run.err.c_str());
        VERIFY_CONTAINS(run.err, "The CPU computed");
        QVERIFY(space.read("gpu/table.csv") == space.tableOf(space.read("job.yaml"), {setting.toStdString()}));
    }

    void aLaterKernelMustProveItselfToo_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<QString>("kernel");
        QTest::newRow("chains") << "posterior"
                                << "AdvanceChains";
        QTest::newRow("long curves") << "long fit"
                                     << "SumPieces";
        QTest::newRow("training") << "training"
                                  << "InEachShard";
    }

    void aLaterKernelMustProveItselfToo()
    {
        QFETCH(QString, job);
        QFETCH(QString, kernel);
        const Workspace space;
        space.write("job.yaml", smallJob(space, job.toStdString()));
        const Ended run =
            interpreted(space, "run job.yaml --device gpu --output-dir gpu", "WARPFIT_PTX_FAULT=wrong:" + kernel);
        QCOMPARE(run.status, 3);
        VERIFY_CONTAINS(run.err, "disagrees");
        QVERIFY(!exists(space.path("gpu/table.csv")));
    }

    void aPassIsRememberedWhereTheCacheCanBeWritten()
    {
        const Workspace space;
        space.write("job.yaml", smallJob(space, "continuous"));
        space.write("file", "");
        const auto launches = [&space](const QString& variables) {
            const Ended run = interpreted(space, "run job.yaml --device gpu --output-dir out --overwrite", variables);
            return run.status == 0 ? countOf(space, "launches") : -1;
        };
        const std::int64_t first = launches("");
        const std::string table = space.read("out/table.csv");
        QCOMPARE(launches(""), first - 1);
        QVERIFY(space.read("out/table.csv") == table);
        QCOMPARE(launches("XDG_CACHE_HOME=file/cache"), first);

        for (const auto& entry : std::filesystem::directory_iterator(space.path("cache/warpfit/devices")))
            resize_file(entry.path(), entry.file_size() - 3);
        QCOMPARE(launches(""), first);
    }

    void aLaunchThatTimesOutLosesNothing()
    {
        const Workspace space;
        space.write("job.yaml", smallJob(space, "regions"));
        const QString run = "run job.yaml --set performance.batch_size=1024 --overwrite --output-dir out ";
        QCOMPARE(interpreted(space, run + "--device gpu:0,1", "WARPFIT_PTX_CARDS=2").status, 0);
        const std::string table = space.read("out/table.csv");

        const Ended shared =
            interpreted(space, run + "--device gpu:0,1", "WARPFIT_PTX_CARDS=2 WARPFIT_PTX_FAULT=launch:4");
        QCOMPARE(shared.status, 0);
        VERIFY_CONTAINS(shared.err, "Its work goes to gpu:");
        QVERIFY(space.read("out/table.csv") == table);

        const Ended alone = interpreted(space, run + "--device gpu", "WARPFIT_PTX_FAULT=launch:3");
        QCOMPARE(alone.status, 3);
        VERIFY_CONTAINS(alone.err, "FitOne<(PsfModel)0>>>: the launch timed out");
    }

    void localMemoryCountsInTheBudget()
    {
        const Workspace space;
        space.write("job.yaml", smallJob(space, "binary"));
        // The kernel's stack is over 2 kB, which for the card's 32,768 threads is over 64 MB, or 0.8% of it.
        const Ended run = interpreted(
            space, "run job.yaml --device gpu --set performance.device.gpu_memory_fraction=0.005 --output-dir out");
        QCOMPARE(run.status, 3);
        VERIFY_CONTAINS(run.err,
                        "of local memory on it, but performance.device.gpu_memory_fraction allows only 41 MiB");
    }

    void theReasonSaysWhatDecided_data()
    {
        QTest::addColumn<QString>("variables");
        QTest::addColumn<QString>("reason");
        QTest::addColumn<int>("statusOfGpu");
        QTest::newRow("an interpreter") << ""
                                        << "interpreted" << 0;
        QTest::newRow("no card") << "WARPFIT_PTX_CARDS=0"
                                 << "No GPU can be used" << 3;
        QTest::newRow("no module") << "WARPFIT_GPU_MODULE=gone.so"
                                   << "/gone.so cannot be loaded" << 3;
        QTest::newRow("not a module") << "WARPFIT_GPU_MODULE=job.yaml"
                                      << "/job.yaml cannot be loaded" << 3;
    }

    void theReasonSaysWhatDecided()
    {
        QFETCH(QString, variables);
        QFETCH(QString, reason);
        const Workspace space;
        space.write("job.yaml", smallJob(space, "continuous"));
        QCOMPARE(interpreted(space, "run job.yaml --output-dir out", variables).status, 0);
        QVERIFY(deviceIn(space, "out")["kind"] == "cpu");
        VERIFY_CONTAINS(deviceIn(space, "out")["reason"].get<std::string>(), reason.toStdString());
        QTEST(interpreted(space, "run job.yaml --device gpu --output-dir gpu", variables).status, "statusOfGpu");
    }

    void theBenchmarkLabelsInterpretedTimingsAndOutlivesACard()
    {
        const Workspace space;
        // The fifth launch comes after the cards' probes and the first card's proof and timing.
        const Ended run = interpreted(space, "bench --workload curve_batch --workload power_ancova --output-dir out",
                                      "WARPFIT_PTX_CARDS=2 WARPFIT_PTX_FAULT=launch:5");
        QCOMPARE(run.status, 3);
        VERIFY_CONTAINS(run.out, "gpu:0 (interpreted)");
        VERIFY_CONTAINS(space.read("out/report.html"), "gpu:0 (interpreted)");
        const Json bench = Json::parse(space.read("out/bench.json"));
        VERIFY_CONTAINS(bench["notes"].dump(), "power_ancova: gpu:1 failed");
        QCOMPARE(bench["results"].size(), 6U);
        for (const Json& result : bench["results"])
            QVERIFY(result["correct"] == true && result["interpreted"] == (result["device"] == "gpu:0"));
        for (const Json& comparison : bench["comparisons"])
            QVERIFY(comparison["speed_up"].is_null() && comparison["agrees"] == true);
    }
};

WARPFIT_TEST(InterpretedGpuTest);

} // namespace
} // namespace warpfit::test

#include "interpreted_gpu_test.moc"
