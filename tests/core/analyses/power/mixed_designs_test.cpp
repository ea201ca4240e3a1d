#include "tests/support/plain_trials.h"
#include "tests/support/testing.h"
#include "tests/support/trial_jobs.h"

#include <numeric>

namespace warpfit::test {
namespace {

class MixedDesignsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPlainSimulatorAgrees_data()
    {
        QTest::addColumn<int>("number");
        for (int number = 0; number < 24 * repeats(); ++number)
            QTest::addRow("%d", number) << number;
    }

    void aPlainSimulatorAgrees()
    {
        constexpr int ourTrials = 20'000;
        QFETCH(int, number);
        const PlainDesign design = randomPlainDesign(number);
        const std::vector<PlainTrial> trials = simulatePlainly(design, design.predictiveFutility > 0 ? 1200 : 3000);
        const Result result = Workspace().run(design.job(), {concat("n_sims=", ourTrials)});
        const auto lastArm = [&](const char* column) { return columnOf(result, "arms", column).back(); };
        for (const auto& [name, field, ours] :
             {std::tuple{"efficacy", &PlainTrial::efficacy, valueOf(result, "p_efficacy")},
              {"futility", &PlainTrial::futility, valueOf(result, "p_futility")},
              {"accrual", &PlainTrial::stoppedAccrual, valueOf(result, "p_stop_accrual")},
              {"analysed", &PlainTrial::analysed, valueOf(result, "n_mean")},
              {"enrolled", &PlainTrial::enrolled, valueOf(result, "enrolled_mean")},
              {"duration", &PlainTrial::duration, valueOf(result, "duration_mean")},
              {"the last arm's wins", &PlainTrial::lastArmWins, lastArm("p_efficacy")},
              {"its drops", &PlainTrial::lastArmDropped, lastArm("p_dropped")},
              {"its patients", &PlainTrial::lastArmAnalysed, lastArm("n_mean")}}) {
            const auto count = static_cast<double>(trials.size());
            double mean = 0;
            double squares = 0;
            for (const PlainTrial& trial : trials) {
                mean += trial.*field / count;
                squares += trial.*field * trial.*field / count;
            }
            const double error = std::sqrt((squares - mean * mean + 2 / count) * (1 / count + 1.0 / ourTrials));
            QVERIFY2(std::abs(ours - mean) < 4.2 * error,
                     concat(name, ": ", ours, " against ", mean, " ± ", error, " in ", design.job()).c_str());
        }
    }

    void tablesAreTheSameWhateverTheThreadsAndBatches_data()
    {
        QTest::addColumn<int>("number");
        for (const int number : {0, 1, 2, 3, 4, 7, 10, 12, 13})
            QTest::addRow("%d", number) << number;
    }

    void tablesAreTheSameWhateverTheThreadsAndBatches()
    {
        QFETCH(int, number);
        const Workspace space;
        const auto tablesWith = [&](const char* threads, const char* batch) {
            space.run(randomPlainDesign(number).job(), {"n_sims=1501", "type_one_error=true", threads, batch});
            return space.read("out/table.csv") + space.read("out/looks.csv") + space.read("out/arms.csv") +
                   space.read("out/stress.csv");
        };
        QVERIFY(tablesWith("performance.threads=1", "performance.batch_size=1") ==
                tablesWith("performance.threads=3", "performance.batch_size=700"));
    }
};

WARPFIT_TEST(MixedDesignsTest);

} // namespace
} // namespace warpfit::test

#include "mixed_designs_test.moc"
