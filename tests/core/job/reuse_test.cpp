// Which blocks a resumed run takes from its checkpoint, for every kind of stage.

#include "core/base/text.h"
#include "core/job/checkpoint.h"
#include "core/job/settings/common_settings.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/small_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

/// "curve fits: 3 4 5", a line for each stage: the blocks that some records hold.
std::string blocksIn(std::span<const Record> records)
{
    std::string text;
    for (const Record* last = nullptr; const Record& record : records) {
        if (!last || last->stage != record.stage)
            text += concat("\n", record.stage.work, ":");
        for (std::int64_t block = record.blocks.first; block < record.blocks.end(); ++block)
            text += concat(" ", block);
        last = &record;
    }
    return text;
}

/// Notes the blocks that a run computes, and passes them on to its checkpoint, if it has one.
class Witness final : public Journal {
public:
    explicit Witness(Journal* checkpoint = nullptr) : m_checkpoint(checkpoint) {}

    void addInput(const std::filesystem::path& /*path*/) override {}
    void finishReading() override {}
    void begin(const StagePlan& plan) override
    {
        if (m_checkpoint)
            m_checkpoint->begin(plan);
    }
    [[nodiscard]] std::optional<Record> replay(const StageMark& stage) override
    {
        return m_checkpoint ? m_checkpoint->replay(stage) : std::nullopt;
    }
    void add(const Record& record) override { computed.push_back(record); }
    [[nodiscard]] bool isStateDue() const override { return ++m_steps % 25 == 0; }

    std::vector<Record> computed;

private:
    Journal* m_checkpoint;
    mutable int m_steps = 0;
};

class Rehearsal {
public:
    explicit Rehearsal(const std::string& kind)
        : m_job(checkJob({jobOf(kind), "job.yaml", space.path("")}, space.workbench))
    {
        Witness witness;
        runWith(witness);
        records = std::move(witness.computed);
        table = space.tableOf(jobOf(kind));
        std::filesystem::remove_all(space.path("out"));
    }

    /// Leaves a checkpoint with these records, as a run that was stopped would.
    void leave(std::span<const Record> some)
    {
        withCheckpoint([&](Checkpoint& checkpoint) {
            checkpoint.begin({});
            for (const Record& record : some)
                checkpoint.add(record);
        });
    }

    /// What a run computes for itself, given the checkpoint.
    std::vector<Record> computedOnResuming()
    {
        std::vector<Record> computed;
        withCheckpoint([&](Checkpoint& checkpoint) {
            Witness witness(&checkpoint);
            runWith(witness);
            computed = std::move(witness.computed);
        });
        return computed;
    }

    Result resume()
    {
        Progress progress;
        return runJob(m_job, {space.path("out")}, *space.workbench.gpus, progress, {});
    }

    Workspace space;
    std::vector<Record> records; ///< of a whole run
    std::string table;

private:
    [[nodiscard]] std::string jobOf(const std::string& kind) const
    {
        std::string job = smallJob(space, kind == "chains"                        ? "maps"
                                          : kind == "median" || kind == "spectra" ? "pipeline"
                                                                                  : kind);
        if (kind == "median" || kind == "spectra")
            job = concat("{analysis: transform, ", writeDecays(space, 12, 20'000, 1), ", steps: [",
                         kind == "median" ? "median: {window: 101}" : "baseline: {method: als}", "]}");
        if (kind == "chains")
            job.insert(1, "method: mcmc, mcmc: {chains: 2, warmup: 30, draws: 20, max_tree_depth: 3}, ");
        if (kind == "maps")
            job.replace(job.find("maps.hdf"), 8, "[maps.hdf, maps.hdf]");
        if (kind == "training")
            job.replace(job.find("steps: 4"), 8, "steps: 150");
        return job.insert(1, "performance: {threads: 1, batch_size: 1}, ");
    }

    void runWith(Journal& journal) const
    {
        Progress progress;
        RunContext context({performanceOf(m_job.settings),
                            *space.workbench.gpus,
                            progress,
                            {},
                            {},
                            space.path(""),
                            nullptr,
                            &journal});
        static_cast<void>(computeJob(m_job, context));
    }

    void withCheckpoint(const std::function<void(Checkpoint&)>& work) const
    {
        Progress progress;
        OutputFolder folder(space.path("out"), OutputFolder::Command::Run);
        Checkpoint checkpoint(folder, m_job.settings, {}, SIZE_MAX, progress, {});
        work(checkpoint);
    }

    Job m_job;
};

class ReuseTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void onlyTheMissingBlocksAreComputed_data()
    {
        QTest::addColumn<QString>("kind");
        for (const auto& [work, kind] : {std::pair("spot regions", "regions"),
                                         {"movies", "movie"},
                                         {"continuous trials", "continuous"},
                                         {"binary trials", "binary"},
                                         {"training", "training"},
                                         {"curve fits", "fits"},
                                         {"long curves", "long fit"},
                                         {"curve posteriors", "posterior"},
                                         {"signal steps", "median"},
                                         {"whole curves", "spectra"},
                                         {"XPCS two-time maps", "frames"},
                                         {"XPCS passes", "maps"},
                                         {"XPCS chains", "chains"}})
            QTest::newRow(work) << kind;
    }

    void onlyTheMissingBlocksAreComputed()
    {
        QFETCH(QString, kind);
        Rehearsal run(kind.toStdString());
        const std::span<const Record> all = run.records;
        const std::string work =
            kind == "continuous" || kind == "binary" ? all.front().stage.work : QTest::currentDataTag();
        const auto isOfWork = [&work](const Record& record) { return record.stage.work == work; };
        const auto half = std::ranges::count_if(all, isOfWork) / 2;
        QVERIFY2(half > 0, blocksIn(all).c_str());
        std::size_t kept = 0;
        std::map<std::string, std::int64_t> keptBlocks;
        for (; std::ranges::count_if(all.first(kept), isOfWork) < half; ++kept)
            keptBlocks[all[kept].stage.work] += all[kept].blocks.count;

        run.leave(all.first(kept));
        QCOMPARE(blocksIn(run.computedOnResuming()), blocksIn(all.subspan(kept)));
        const Result resumed = run.resume();
        QVERIFY(resumed.summary.at("resumed") == true);
        QCOMPARE(resumed.summary.at("reused_blocks").dump(), Json(keptBlocks).dump());
        QVERIFY(run.space.read("out/table.csv") == run.table);
    }

    void aRecordOfAnotherLayoutOrStageIsComputedAgain()
    {
        for (const bool isLayout : {true, false}) {
            Rehearsal run("regions");
            Record& second = run.records.at(1);
            second.stage = {isLayout ? second.stage.work : "movies", second.stage.layout + (isLayout ? 1 : 0),
                            second.stage.signature};
            second.outputs = {BlockOutput(3)};
            run.leave(run.records);
            const Result resumed = run.resume();
            QVERIFY(resumed.summary.at("reused_blocks").at("spot regions") == run.records.front().blocks.count);
            VERIFY_CONTAINS(warningsOf(resumed), "computed again");
            QVERIFY(run.space.read("out/table.csv") == run.table);
        }
    }

    void aRecordOfAnotherJobIsComputedAgain()
    {
        Rehearsal run("regions");
        run.leave(run.records);
        CheckpointFile(run.space.path("out/checkpoint.h5")).append(12345, {run.records.front().encoded()});
        const Result resumed = run.resume();
        QVERIFY(resumed.summary.at("resumed") == false);
        VERIFY_CONTAINS(warningsOf(resumed), "computed again");
    }

    void aChangedDefaultDoesNotMakeItAnotherJob()
    {
        Rehearsal run("regions");
        run.leave(run.records);
        CheckpointFile::Header header = CheckpointFile(run.space.path("out/checkpoint.h5")).header();
        Node earlier = parseYaml(header.job, "job");
        earlier.set("fit.max_iterations", Node::plain("3"));
        earlier.set("fit.retired_key", Node::plain("1"));
        header.job = blockYaml(earlier);

        CheckpointFile::Header chosen = header;
        chosen.givenJob = header.job;
        static_cast<void>(CheckpointFile(run.space.path("out/checkpoint.h5"), chosen));
        VERIFY_CONTAINS(errorOf([&] { run.resume(); }), "changed, at fit.max_iterations");

        CheckpointFile(run.space.path("out/checkpoint.h5"), header).append(12345, {run.records.front().encoded()});
        VERIFY_CONTAINS(warningsOf(run.resume()), "computed again");
        QVERIFY(run.space.read("out/table.csv") == run.table);
    }
};

WARPFIT_TEST(ReuseTest);

} // namespace
} // namespace warpfit::test

#include "reuse_test.moc"
