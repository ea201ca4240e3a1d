// The script that `warpfit-cli slurm` prints, run by bash with stand-ins for SLURM's programs.

#include "core/io/results/checkpoint_file.h"
#include "tests/app/programs.h"
#include "tests/support/testing.h"

#include <csignal>

namespace warpfit::test {
namespace {

constexpr const char* unendingTrial =
    "{analysis: power, n_sims: 1e12, checkpoint_s: 0.05, design: {n_total: 50}, truth: {effect: 0.5}}";

/// Runs job.sbatch, and sends it SLURM's warning once `isTime`.
Ended turnOf(const Workspace& space, const std::function<bool()>& isTime)
{
    space.write("bin/scontrol", "#!/bin/sh\necho scontrol \"$@\"\n");
    QProcess process;
    start(process, space,
          "chmod +x bin/*; PATH=$PWD/bin:$PATH SLURM_JOB_ID=7 SLURM_NTASKS=2 LSAN_OPTIONS=detect_leaks=0 exec bash "
          "job.sbatch");
    runsUntil(process, isTime);
    sendSignal(process, SIGUSR1);
    return finish(process);
}

class SlurmScriptTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aScriptKeepsNamesAsTextAndGivesEachTaskItsFile()
    {
        const Workspace space;
        const std::string name = "it's $(touch x) `y` \"z\": 2";
        space.write("a; b/1.csv", "x,y\n1,1\n2,1\n3,1\n");
        space.write("a; b/z" + name + ".csv", "x,y\n1,2\n2,2\n3,2\n");
        space.write("a; b/my job.yaml", "{analysis: transform, input: '*.csv', steps: [integral]}");
        const QString words = "slurm 'a; b/my job.yaml' --output-dir '$out' --array --partition short --memory 2G ";
        const Ended script = cli(space, words + "--set seed=7");
        VERIFY_CONTAINS(script.out, "#SBATCH --array=0-1\n");
        VERIFY_CONTAINS(script.out, "#SBATCH --partition=short\n");
        space.write("job.sbatch", script.out);
        QCOMPARE(shell(space, "SLURM_ARRAY_TASK_ID=1 bash job.sbatch").status, 0);
        QCOMPARE(space.list(""), "$out a; b job.sbatch");
        QVERIFY(summaryIn(space, "$out/z" + name).at("seed") == 7);
        VERIFY_CONTAINS(space.read("$out/z" + name + "/points.csv"), "3,2");
        QCOMPARE(cli(space, words + "--account 'a\nb'").status, 2);
        QCOMPARE(cli(space, words + "'--sbatch=--comment=a\nb'").status, 2);
        VERIFY_CONTAINS(cli(space, words + "--time 2").err, "no time to work");
    }

    void slurmsOwnSpellingsWork()
    {
        const Workspace space;
        space.write("job.yaml", unendingTrial);
        const QString words = "slurm job.yaml --output-dir out --gpus a100:1 --memory 16GB --time 0 --qos long "
                              "--sbatch=--constraint=ib '--sbatch=--comment=my run'";
        const Ended one = cli(space, words);
        for (const char* line :
             {"--gres=gpu:a100:1", "--mem=16GB", "--time=0", "--qos=long", "--constraint=ib", "--comment=\"my run\""})
            VERIFY_CONTAINS(one.out, std::string("\n#SBATCH ") + line + "\n");
        const Ended four = cli(space, words + " --ranks 4 --threads 3");
        VERIFY_CONTAINS(four.out, "\n#SBATCH --gpus-per-task=a100:1\n");
        VERIFY_CONTAINS(four.out, "\nsrun --cpus-per-task=3 ");
    }

    void theWarningReachesTheRanksAndTheJobIsRequeued_data()
    {
        QTest::addColumn<int>("ranks");
        QTest::newRow("one process") << 1;
        QTest::newRow("two ranks") << 2;
    }

    void theWarningReachesTheRanksAndTheJobIsRequeued()
    {
        QFETCH(int, ranks);
        NEED_MPI();
        const Workspace space;
        space.write("job.yaml", unendingTrial);
        space.write("job.sbatch", cli(space, QString("slurm job.yaml --output-dir out --ranks %1").arg(ranks)).out);
        const Ended turn = turnOf(space, [&] { return sizeOf(space, "out/checkpoint.h5") > 20'000; });
        VERIFY_CONTAINS(turn.out, "scontrol requeue 7");
        VERIFY_CONTAINS(turn.err, "The finished work is kept"); // so it ended by itself, and was not killed
        QCOMPARE(space.list("out"), "checkpoint.h5");
    }

    void aTurnThatAddsNothingFailsTheJob()
    {
        const Workspace space;
        space.write("job.yaml", unendingTrial);
        space.write("job.sbatch", cli(space, "slurm job.yaml --output-dir out --programs $PWD/bin").out);
        const CheckpointFile withNoWork(space.path("empty.h5"), {.inputs = Json::array()});
        space.write("bin/warpfit-cli",
                    "#!/bin/sh\nmkdir out; cp empty.h5 out/checkpoint.h5; sleep 0.2; touch begun; exec sleep 100\n");
        const Ended turn = turnOf(space, [&] { return std::filesystem::exists(space.path("begun")); });
        QCOMPARE(turn.status, 1);
        VERIFY_CONTAINS(turn.err, "added nothing to the checkpoint");
        QCOMPARE(turn.out, "");
    }

    void anAllocationLimitsAuto()
    {
        const Workspace space;
        space.write("job.yaml", "{analysis: power, n_sims: 1000, design: {n_total: 50}, truth: {effect: 0.5}}");
        QCOMPARE(cli(space, "run job.yaml --output-dir one", "SLURM_CPUS_ON_NODE=1 SLURM_MEM_PER_NODE=0").status, 0);
        QVERIFY(summaryIn(space, "one").at("device").at("threads") == 1);
        const Ended small =
            cli(space, "run job.yaml --output-dir small --set n_sims=1e7 --set store=true", "SLURM_MEM_PER_NODE=64");
        QCOMPARE(small.status, 1);
        VERIFY_CONTAINS(small.err, "performance.host_memory_mb");
    }
};

WARPFIT_TEST(SlurmScriptTest);

} // namespace
} // namespace warpfit::test

#include "slurm_script_test.moc"
