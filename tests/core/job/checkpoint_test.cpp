#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

/// Twenty blocks of regions on a scripted card, which can so be stopped at a known place.
class Interrupted {
public:
    static constexpr int blocks = 20;

    Interrupted()
    {
        writeRegions(1);
        table = space.tableOf(job);
        fs::remove_all(space.path("out"));
        gpu().batchesBeforeFailure = gpu().batches + 12;
        failure = errorOf([this] { resume(); });
        gpu().batchesBeforeFailure = INT_MAX;
    }

    void writeRegions(float last) const
    {
        std::vector<float> pixels(std::size_t{blocks} * 1024 * 25);
        for (std::size_t i = 0; i < pixels.size(); ++i)
            pixels[i] = static_cast<float>(i % 7 + (i % 25 == 12 ? 90 + i % 101 : 0));
        pixels.back() = last;
        space.writeFloats("regions.npy", {std::int64_t{blocks} * 1024, 5, 5}, pixels);
    }

    Result resume(const std::string& change = "seed=1", const std::string& folder = {})
    {
        const std::vector<std::string> parts = split(change, '=');
        const JobText text{job, "job.yaml", space.path(folder), {{parts.front(), Node::plain(parts.back())}}};
        Progress progress;
        gpu().batches = gpu().batchesBeforeFailure == INT_MAX ? 0 : gpu().batches.load();
        return runJob(checkJob(text, space.workbench), {.folder = space.path("out"), .resume = true}, gpu(), progress,
                      {});
    }

    ScriptedGpu& gpu() const { return dynamic_cast<ScriptedGpu&>(*space.workbench.gpus); }

    Workspace space{testWorkbench(std::make_unique<ScriptedGpu>())};
    std::string job = "{analysis: localize, input: regions.npy, camera: {pixel_size_nm: 100, offset_adu: 0, "
                      "electrons_per_adu: 1}, performance: "
                      "{batch_size: 1024, device: {preferred_device: gpu}}}";
    std::string table;
    std::string failure;
};

class CheckpointTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void whatWasDoneBeforeAFailureIsNotDoneAgain()
    {
        Interrupted run;
        VERIFY_CONTAINS(run.failure, "gpu:0 failed");
        QCOMPARE(run.space.list("out"), "checkpoint.h5");
        QVERIFY(run.resume("performance.threads=1").summary.at("resumed") == true);
        QVERIFY(run.gpu().batches >= 8 && run.gpu().batches < Interrupted::blocks);
        QVERIFY(run.space.read("out/table.csv") == run.table);
        QVERIFY(!fs::exists(run.space.path("out/checkpoint.h5")));
    }

    void aTornOrSpoiltTailIsComputedAgain()
    {
        Interrupted run;
        const std::string whole = run.space.read("out/checkpoint.h5");
        for (const std::size_t place : {whole.size() - 1, whole.size() / 2, std::size_t{20'000}}) {
            std::string spoilt = whole;
            spoilt.at(place) ^= 1;
            for (const std::string& bytes :
                 {whole.substr(0, place), spoilt, whole.substr(0, place) + std::string(99, '\xff')}) {
                run.space.write("out/checkpoint.h5", bytes);
                static_cast<void>(run.resume());
                QVERIFY(run.space.read("out/table.csv") == run.table);
            }
        }
        run.space.write("out/checkpoint.h5", whole.substr(0, 100));
        VERIFY_CONTAINS(errorOf([&] { run.resume(); }), "checkpoint.h5: ");
    }

    void aChangedJobOrInputIsRefused()
    {
        Interrupted run;
        VERIFY_CONTAINS(errorOf([&] { run.resume("psf.sigma_nm=99"); }), "changed, at psf.sigma_nm");
        const auto time = fs::last_write_time(run.space.path("regions.npy"));
        run.writeRegions(2);
        fs::last_write_time(run.space.path("regions.npy"), time);
        VERIFY_CONTAINS(errorOf([&] { run.resume(); }), "regions.npy has changed");

        run.writeRegions(1);
        run.space.write("moved/regions.npy", run.space.read("regions.npy"));
        QVERIFY(run.resume("checkpoint_s=5", "moved").summary.at("resumed") == true);
    }

    void resumingOnAnotherProcessorIsSaid()
    {
        Interrupted run;
        VERIFY_CONTAINS(warningsOf(run.resume("performance.device.preferred_device=cpu")),
                        "a mix of those of Scripted card");
    }

    void aNewerFormatIsRefusedByName()
    {
        Interrupted run;
        PendingFile file(run.space.path("out/checkpoint.h5"));
        h5::writeFile(file, [](hid_t root) {
            constexpr int version = 99;
            h5::writeText(root, "checkpoint_of", "");
            h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &version);
        });
        file.publish();
        VERIFY_CONTAINS(errorOf([&] { run.resume(); }), "format_version is 99");
    }
};

WARPFIT_TEST(CheckpointTest);

} // namespace
} // namespace warpfit::test

#include "checkpoint_test.moc"
