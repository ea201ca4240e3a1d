#include "core/math/distributions.h"
#include "core/math/random.h"
#include "core/math/small_matrix.h"
#include "core/math/statistics.h"
#include "core/solvers/random_stream.h"
#include "tests/support/testing.h"

#include <Random123/philox.h>
#include <numbers>

namespace warpfit::test {
namespace {

struct Tabled {
    int degrees;
    double x;
    double value;
};

/// Kolmogorov's distance of draws from a distribution.
double distanceFrom(std::vector<double> draws, const std::function<double(double)>& cdf)
{
    std::ranges::sort(draws);
    double distance = 0;
    for (std::size_t i = 0; i < draws.size(); ++i)
        distance = std::max(
            distance, std::abs(cdf(draws[i]) - (static_cast<double>(i) + 0.5) / static_cast<double>(draws.size())));
    return distance;
}

double normalCdf(double z)
{
    return 0.5 * std::erfc(-z / std::numbers::sqrt2);
}

constexpr std::uint64_t variateCount = 200'000;
constexpr double kolmogorovLimit = 0.0044; // 1.95/√variateCount: the 0.1 % point

class MathTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void philoxIsRandom123s()
    {
        for (std::uint32_t i = 0; i < 100; ++i) {
            const auto theirs = r123::Philox4x32()({{i, ~i, i * 77777, 5}}, {{i * 31, 0xDEADBEEF}});
            const RandomWords<float> ours =
                philox<float>({{i, ~i, i * 77777, 5}}, 0xDEADBEEFULL << 32U | std::uint64_t{i} * 31);
            QVERIFY(std::ranges::equal(ours.word, theirs.v));
        }
    }

    void aStreamIsPhiloxsBlocksInOrder()
    {
        RandomStream stream(9, 3, 4, 0xFFFFFF); // which runs over 2³²
        for (std::uint64_t first = 0xFFFFFF00; first < 0x100000100; first += 4) {
            const auto theirs = r123::Philox4x32()(
                {{3, 4, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(first >> 32U)}}, {{9, 0}});
            for (const std::uint32_t word : theirs.v)
                QCOMPARE(stream.uniform() * 0x1p32 - word, 0.5);
        }
    }

    void normalPairsAreNormalAndUncorrelated()
    {
        std::vector<double> first;
        std::vector<double> second;
        double product = 0;
        for (std::uint64_t item = 0; item < variateCount; ++item) {
            const RandomWords<float> bits = RandomItems<float>{7, item}.words(0, 0);
            const NormalPair<float> pair = normalPair<float>(bits.word[0], bits.word[1]);
            first.push_back(pair.first);
            second.push_back(pair.second);
            product += pair.first * pair.second;
        }
        VERIFY_NEAR(distanceFrom(first, normalCdf), 0, kolmogorovLimit);
        VERIFY_NEAR(distanceFrom(second, normalCdf), 0, kolmogorovLimit);
        VERIFY_NEAR(product / std::sqrt(variateCount), 0, 4);
    }

    void chiSquaredDrawsFollowTheirLaw()
    {
        const auto wilsonHilferty = [](double k) {
            return [k](double x) { return normalCdf((std::cbrt(x / k) - 1 + 2 / (9 * k)) / std::sqrt(2 / (9 * k))); };
        };
        const std::map<int, std::function<double(double)>> laws{
            {1, [](double x) { return std::erf(std::sqrt(x / 2)); }},
            {2, [](double x) { return 1 - std::exp(-x / 2); }},
            {4, [](double x) { return 1 - std::exp(-x / 2) * (1 + x / 2); }},
            {197, wilsonHilferty(197)},
            {1'000'000, wilsonHilferty(1e6)}};
        for (const auto& [degrees, cdf] : laws) {
            std::vector<double> values;
            values.reserve(variateCount);
            for (std::uint64_t item = 0; item < variateCount; ++item)
                values.push_back(chiSquared(RandomItems<float>{3, item}, 1, static_cast<float>(degrees)));
            VERIFY_NEAR(distanceFrom(values, cdf), 0, kolmogorovLimit);
        }
    }

    void normalTailsKeepTheirRelativeAccuracy()
    {
        for (const float z : {-9.0F, -3.0F, -0.5F, 0.0F, 1.0F, 6.0F}) {
            VERIFY_NEAR(normalTails(z).below / normalCdf(z), 1, 1e-6);
            VERIFY_NEAR(normalTails(z).above / normalCdf(-z), 1, 1e-6);
        }
    }

    void studentTailsMatchScipy()
    {
        for (const Tabled row : std::initializer_list<Tabled>{{1, 3, 0.102416382},
                                                              {2, 1.5, 0.136196562},
                                                              {5, 2.5, 0.0272450497},
                                                              {12, 2.2, 0.0240684067},
                                                              {13, 2.2, 0.0232487622},
                                                              {30, 0.4, 0.345995258},
                                                              {197, 1.97, 0.0251198324},
                                                              {197, 6, 4.65366659e-09}}) {
            VERIFY_NEAR(studentTails(static_cast<float>(row.x), static_cast<float>(row.degrees)).above / row.value, 1,
                        1e-4);
            VERIFY_NEAR(studentTails(static_cast<float>(-row.x), static_cast<float>(row.degrees)).below / row.value, 1,
                        1e-4);
        }
    }

    void chiSquaredTailMatchesScipysLogarithm()
    {
        for (const Tabled row : std::initializer_list<Tabled>{{3, 0.5, -0.0845873229},
                                                              {4, 9, -2.79525191},
                                                              {45, 45, -0.750863239},
                                                              {117, 140, -2.6251036},
                                                              {117, 20, -9.57195661e-26},
                                                              {116, 1000, -322.042437},
                                                              {621, 680, -2.99118705},
                                                              {620, 500, -0.00013786503}})
            VERIFY_NEAR(ChiSquaredTail(row.degrees).logAbove(static_cast<float>(row.x)), row.value, 1e-4);
    }

    void choleskySolvesAHandWorkedSystem()
    {
        const Cholesky<float, 3> factors(SymmetricMatrix<float, 3>{{{4, 2, 5, -2, 1, 6}}}); // determinant 64
        const SmallVector<float, 3> x = factors.solve({{2, 15, 18}});
        QVERIFY(factors.isPositive());
        for (int i = 0; i < 3; ++i)
            VERIFY_NEAR(x[i], i + 1, 1e-5);
        VERIFY_NEAR(factors.inverseDiagonal(0), 29.0 / 64, 1e-6);
        QVERIFY(!(Cholesky<float, 2>(SymmetricMatrix<float, 2>{{{1, 2, 4}}}).isPositive()));
    }

    void medianLeavesOutNan()
    {
        QCOMPARE(median(std::vector{4.0, std::nan(""), 1.0, 2.0, 10.0}), 3.0);
        QVERIFY(std::isnan(median(std::vector<double>())));
    }
};

WARPFIT_TEST(MathTest);

} // namespace
} // namespace warpfit::test

#include "math_test.moc"
