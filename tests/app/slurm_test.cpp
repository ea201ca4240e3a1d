#include "core/base/text.h"
#include "tests/app/programs.h"
#include "tests/support/cases.h"
#include "tests/support/gpu_testing.h"

namespace warpfit::test {
namespace {

class SlurmTest : public QObject {
    Q_OBJECT

    static bool hasSlurm(const Workspace& space)
    {
        return shell(space, "timeout 5 sinfo --noheader --partition warpfit-test | grep -q .").status == 0;
    }

private Q_SLOTS:
    void eachRankOnTwoNodesHasItsOwnCard()
    {
        const Workspace space;
        NEED_CASE(space, "safety/slurm-gpus-second-node");
        if (!hasSlurm(space) || !std::filesystem::exists(interpreterModule()))
            SKIP_VISIBLY("needs the SLURM that packaging/local-slurm starts, and the interpreter");
        // SLURM's cards are mocks, so each rank notes the one that it was given and computes on the interpreter.
        space.write(
            "bin/warpfit-mpi",
            concat(
                "#!/bin/sh\necho \"$SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES\" >card-$SLURM_PROCID\nWARPFIT_GPU_MODULE='",
                interpreterModule().string(), "' XDG_CACHE_HOME=$PWD/cache exec warpfit-mpi \"$@\"\n"));
        space.write("job.sbatch", cli(space, "slurm job.yaml --output-dir out --ranks 4 --gpus mock:1 --threads 1 "
                                             "--memory 1GB --time 0 --programs $PWD/bin")
                                      .out);
        QVERIFY2(shell(space, "chmod +x bin/*; timeout 200 sbatch --wait -o log job.sbatch").status == 0,
                 space.read("log").c_str());
        QCOMPARE(shell(space, "cat card-* | sort | xargs").out.c_str(), "node1:0 node1:1 node2:0 node2:1\n");
        QVERIFY(summaryIn(space, "out").at("ranks") == 4 && summaryIn(space, "out").at("device").at("kind") == "gpu");
    }

    void aScriptRunsToTheEndThroughARequeue_data()
    {
        QTest::addColumn<int>("ranks");
        QTest::newRow("one process") << 1;
        QTest::newRow("two ranks") << 2;
    }

    void aScriptRunsToTheEndThroughARequeue()
    {
        QFETCH(int, ranks);
        const Workspace space;
        if (!hasSlurm(space))
            SKIP_VISIBLY("needs the SLURM that packaging/local-slurm starts");
        space.write("job.yaml", "{analysis: power, model: binary, n_sims: 6e6, checkpoint_s: 0.5, "
                                "design: {n_total: 200}, truth: {control_rate: 0.3, effect: 0.5, covariate: 1}}");
        QCOMPARE(cli(space, "run job.yaml --output-dir whole").status, 0);
        const QString words = "slurm job.yaml --output-dir out --partition warpfit-test --threads 1 --ranks %1";
        space.write("job.sbatch", cli(space, words.arg(ranks)).out);
        const QString id = QString::fromStdString(shell(space, "sbatch --parsable -o log job.sbatch").out).trimmed();
        const auto shows = [&](const char* text) {
            return QString::fromStdString(shell(space, "scontrol show job " + id).out).contains(text);
        };

        QTRY_VERIFY_WITH_TIMEOUT(std::filesystem::exists(space.path("out/checkpoint.h5")), 60'000);
        shell(space, "scancel --batch --signal=USR1 " + id); // as SLURM does before the time limit
        QTRY_VERIFY_WITH_TIMEOUT(shows("JobState=COMPLETED"), 240'000);
        QVERIFY2(shows("Restarts=1"), space.read("log").c_str());
        QVERIFY(space.read("out/table.csv") == space.read("whole/table.csv"));
        const Json summary = Json::parse(space.read("out/summary.json"));
        QVERIFY(summary.at("resumed") == true && summary.at("ranks") == ranks);
    }
};

WARPFIT_TEST(SlurmTest);

} // namespace
} // namespace warpfit::test

#include "slurm_test.moc"
