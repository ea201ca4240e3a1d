#include "core/solvers/draw_summary.h"
#include "tests/support/testing.h"

#include <random>

namespace warpfit::test {
namespace {

/// Four autoregressive chains, each `shift` above the last, of which the fourth is `scale` times as wide.
std::vector<double> chainsOf(int draws, double correlation, double shift, double scale)
{
    std::minstd_rand random;
    std::vector<double> values;
    for (int chain = 0; chain < 4; ++chain) {
        double value = 0;
        for (int i = 0; i < draws; ++i) {
            value = correlation * value + static_cast<double>(random()) / std::minstd_rand::modulus - 0.5;
            values.push_back(value * (chain == 3 ? scale : 1) + shift * chain);
        }
    }
    return values;
}

class DrawSummaryTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are ArviZ 0.23's.
    void diagnosticsMatchArviz_data()
    {
        QTest::addColumn<QList<double>>("chains");
        QTest::addColumn<QList<double>>("expected");
        using L = QList<double>;
        QTest::newRow("independent") << L{1000, 0, 0, 1} << L{1.0006513, 4188.1073, 4097.5618, 0.60660084, 1.50010431};
        QTest::newRow("sticky") << L{1000, 0.9, 0, 1} << L{1.0327226, 213.63287, 439.63781, 0.18122689, 2.46551047};
        QTest::newRow("antithetic, odd") << L{501, -0.6, 0, 1}
                                         << L{1.0024335, 6602.06, 1694.6748, 0.45935873, 1.66144045};
        QTest::newRow("apart") << L{400, 0.5, 0.2, 1} << L{1.2403681, 12.950274, 99.362601, 0.57129537, 2.33731693};
        QTest::newRow("one is wider") << L{400, 0.3, 0, 3} << L{1.163539, 873.82941, 38.127997, 0.21702612, 1.73780832};
    }

    void diagnosticsMatchArviz()
    {
        QFETCH(QList<double>, chains);
        QFETCH(QList<double>, expected);
        const auto count = static_cast<int>(chains[0]);
        std::vector<double> draws = chainsOf(count, chains[1], chains[2], chains[3]);
        const DrawSummary summary = DrawSummariser(4, count, {}).summarise(draws);
        VERIFY_NEAR(summary.rhat, expected[0], 1e-6);
        VERIFY_NEAR(summary.essBulk / expected[1], 1, 1e-6);
        VERIFY_NEAR(summary.essTail / expected[2], 1, 1e-6);

        std::ranges::transform(draws, draws.begin(), [](double value) { return std::exp(value); });
        const auto [low, high] = intervalOf(draws, {0.9, true});
        VERIFY_NEAR(low, expected[3], 1e-7);
        VERIFY_NEAR(high, expected[4], 1e-7);
    }
};

WARPFIT_TEST(DrawSummaryTest);

} // namespace
} // namespace warpfit::test

#include "draw_summary_test.moc"
