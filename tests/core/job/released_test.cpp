// Files that released versions wrote. They are never made anew: a change that breaks one needs a migration.

#include "core/analyses/power/neural/network_file.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/data/csv_writer.h"
#include "core/io/results/result_file.h"
#include "core/job/settings/common_settings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

fs::path released()
{
    return QFINDTESTDATA("../../tests/released/0.1.0").toStdString();
}

/// Another instruction set rounds differently, which can change a trial's decision or a chain's course.
void compareTables(const Table& now, const Table& then, double tolerance)
{
    QCOMPARE(now.rowCount(), then.rowCount());
    for (const Column& column : then.columns) {
        for (std::size_t row = 0; row < then.rowCount(); ++row) {
            const Column& ours = now.column(column.name);
            const double value = column.number(row);
            if (std::isnan(value))
                QCOMPARE(ours.text(row), column.text(row));
            else if (column.name != "iterations")
                VERIFY_NEAR(ours.number(row), value, tolerance * std::abs(value) + 1e-9);
        }
    }
}

class ReleasedTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase()
    {
        if (released().empty())
            SKIP_VISIBLY("the source's tests/released is not here");
    }

    void aResultOpensAndItsJobAndCheckpointGiveItAgain_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"localize", "power", "curve_fit", "transform", "xpcs"})
            QTest::newRow(name) << name;
    }

    void aResultOpensAndItsJobAndCheckpointGiveItAgain()
    {
        QFETCH(QString, name);
        const fs::path folder = released() / name.toStdString();
        const Workspace space;
        const Result then = readResultFile(folder / "result.h5");
        exportCsv(space.path("then.csv"), then.kept());
        QCOMPARE(space.read("then.csv"), InputFile(folder / "table.csv").head(SIZE_MAX));
        QVERIFY(!space.workbench.find(name.toStdString())->headline(then).empty());

        const Job job = checkJob(readJob(folder / "job.yaml"), space.workbench);
        space.write("resumed/checkpoint.h5", InputFile(folder / "checkpoint.h5").head(SIZE_MAX));
        for (const std::string out : {"fresh", "resumed"}) {
            Progress progress;
            const Result now =
                runJob(job, {.folder = space.path(out), .resume = true}, *space.workbench.gpus, progress, {});
            QVERIFY(now.summary.at("resumed") == false); // since format 1 does not say how its blocks are laid out
            QCOMPARE(warningsOf(now).find("computed again") != std::string::npos, out == "resumed");
            compareTables(now.table, then.table, 0.005);
        }
        QVERIFY(space.read("resumed/table.csv") == space.read("fresh/table.csv"));
    }

    void aCheckpointOfFormatTwoIsUsedOrComputedAgain_data() { aResultOpensAndItsJobAndCheckpointGiveItAgain_data(); }

    /// If this fails, a stage's blocks have changed and its `layout` has not been raised.
    void aCheckpointOfFormatTwoIsUsedOrComputedAgain()
    {
        QFETCH(QString, name);
        const Workspace space;
        const Job job = checkJob(readJob(released() / name.toStdString() / "job.yaml"), space.workbench);
        const fs::path checkpoint = released() / "../checkpoint-2" / (name.toStdString() + ".h5");
        space.write("resumed/checkpoint.h5", InputFile(checkpoint).head(SIZE_MAX));
        Progress progress;
        const Result fresh = runJob(job, {space.path("fresh")}, *space.workbench.gpus, progress, {});
        const Result resumed = runJob(job, {space.path("resumed")}, *space.workbench.gpus, progress, {});
        const std::string warnings = warningsOf(resumed);
        QVERIFY(resumed.summary.at("resumed") == true || warnings.find("computed again") != std::string::npos);
        // They were written with SSE2, which ctest chooses for this test.
        if (environmentVariable("WARPFIT_SIMD") == "sse2")
            QVERIFY(space.read("resumed/table.csv") == space.read("fresh/table.csv"));
        compareTables(resumed.table, fresh.table, 0.005);
    }

    /// The three regions were simulated at −300, 0 and 300 nm, with the optics of the calibrations' bead.
    void aCalibrationOfEachFormatGivesItsDepths()
    {
        const Workspace space;
        const auto fitWith = [&](const char* model, const char* file) {
            return space.run("{analysis: localize, camera: {pixel_size_nm: 100}}",
                             {"input=" + inlineYaml(Node::string(released() / "calibration/regions.npy")),
                              concat("psf.model=", model),
                              "psf.calibration=" + inlineYaml(Node::string(released() / file))});
        };
        const Numbers then = fitWith("astigmatic", "calibration/astigmatism.yaml").kept().numbers("z_nm");
        const std::vector<std::string> rows =
            split(InputFile(released() / "calibration/table.csv").head(SIZE_MAX), '\n');
        for (std::size_t i = 0; i < 3; ++i)
            VERIFY_NEAR(then.at(i), parseNumber(split(rows.at(i + 1), ',').at(4)).value(), 0.1);
        for (const Result& result : {fitWith("astigmatic", "../calibration-2/astigmatism.yaml"),
                                     fitWith("spline", "../calibration-2/psf.h5")}) {
            for (int i = 0; i < 3; ++i)
                VERIFY_NEAR(result.kept().numbers("z_nm").at(i), 300 * (i - 1),
                            4 * result.kept().numbers("z_se_nm").at(i));
        }
    }

    void aDamagedPsfIsRefused()
    {
        const Workspace space;
        const std::string whole = InputFile(released() / "../calibration-2/psf.h5").head(SIZE_MAX);
        std::string changed = whole;
        changed[whole.size() / 2] ^= 1;
        for (const std::string& bytes : {changed, whole.substr(0, whole.size() / 2)}) {
            space.write("psf.h5", bytes);
            VERIFY_CONTAINS(
                errorOf([&] {
                    space.run(
                        "{analysis: localize, camera: {pixel_size_nm: 100}, psf: {model: spline, calibration: psf.h5}}",
                        {"input=" + inlineYaml(Node::string(released() / "calibration/regions.npy"))});
                }),
                "psf.h5: ");
        }
    }

    void aTrialOfTheSecondJobFormatKeepsItsPriorsByArm()
    {
        const Result then = readResultFile(released() / "../trial-job-2/result.h5");
        const Workspace space;
        QCOMPARE(space.workbench.find("power")->headline(then).at(1).label, "Worst type I error");
        compareTables(space.run(then.job).table, then.table, 0.005);
    }

    void correlatedFramesOpenAndGiveTheirFitAgain()
    {
        const Result then = readResultFile(released() / "../xpcs-frames/result.h5");
        const Workspace space;
        QCOMPARE(space.workbench.find("xpcs")->headline(then).at(2).label, "D at q 0.006");
        const Result now = space.run("{analysis: xpcs, model: steady, q: all}",
                                     {"input=" + inlineYaml(Node::string(released() / "../xpcs-frames/maps.h5"))});
        compareTables(now.table, then.table, 0.005);
        compareTables(now.tables.at("g2"), then.tables.at("g2"), 1e-12);
    }

    void aNetworkOpens()
    {
        // It was trained for one step, and so only its format is of use.
        const power::TrainedNetwork trained = power::readNetworkFile(released() / "network.h5");
        QCOMPARE(trained.checksum(), "xxh3-sum:7e743b5787448829");
    }

    void preferencesApply()
    {
        fs::create_directories(preferencesPath().parent_path());
        fs::copy_file(released() / "preferences.yaml", preferencesPath());
        const Performance performance = ambientPerformance();
        fs::remove(preferencesPath());
        QCOMPARE(performance.threads, 3);
        QCOMPARE(performance.gpuMemoryFraction, 0.5);
    }
};

WARPFIT_TEST(ReleasedTest);

} // namespace
} // namespace warpfit::test

#include "released_test.moc"
