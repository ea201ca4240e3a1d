#include "core/base/text.h"
#include "tests/support/map_jobs.h"
#include "tests/support/testing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::test {
namespace {

using namespace xpcs;

/// Sums over a grid of a static map's posterior, from the manual's formulas.
class Quadrature {
public:
    Quadrature(Numbers values, int frames) : m_values(std::move(values)), m_frames(frames) {}

    void add(const std::array<double, 3>& point, double logPrior)
    {
        const auto rate = [&point](int k) { return std::max(point[0] * std::pow(k, point[1]) + point[2], 1e-10); };
        Numbers decays(m_frames, 1);
        for (int k = 2; k < m_frames; ++k)
            decays[k] = std::exp(-square(0.0054) * (rate(k - 1) + rate(k)) / 2);
        double n = 0, f = 0, y = 0, ff = 0, fy = 0, yy = 0;
        for (int i = 1; i < m_frames; ++i) {
            double shape = 1;
            for (int j = i + 1; j < m_frames; ++j) {
                const double value = m_values[i * m_frames + j];
                shape *= decays[j];
                n += 1;
                f += shape;
                y += value;
                ff += shape * shape;
                fy += shape * value;
                yy += value * value;
            }
        }
        const double spread = ff - f * f / n;
        const double contrast = (fy - f * y / n) / spread;
        const double rss = yy - y * y / n - contrast * contrast * spread;
        m_nodes.push_back({{point[0], point[1], point[2], contrast},
                           rss / (n - 4) / spread,
                           logPrior - std::log(n * spread) / 2 - (n - 2) / 2 * std::log(rss)});
    }

    /// The mean, SD and skewness of a parameter, or for 3 of the contrast.
    [[nodiscard]] std::array<double, 3> moments(std::size_t which) const
    {
        const double highest = std::ranges::max(m_nodes, {}, &Node::logDensity).logDensity;
        const auto mean = [&](const std::function<double(const Node&)>& of) {
            double sum = 0;
            double total = 0;
            for (const Node& node : m_nodes) {
                total += std::exp(node.logDensity - highest);
                sum += std::exp(node.logDensity - highest) * of(node);
            }
            return sum / total;
        };
        const double centre = mean([&](const Node& node) { return node.values.at(which); });
        const double sd = std::sqrt(mean([&](const Node& node) {
            return square(node.values.at(which) - centre) + (which == 3 ? node.contrastVariance : 0);
        }));
        return {centre, sd, mean([&](const Node& node) { return std::pow((node.values.at(which) - centre) / sd, 3); })};
    }

private:
    struct Node {
        std::array<double, 4> values;
        double contrastVariance;
        double logDensity;
    };

    Numbers m_values;
    int m_frames;
    std::vector<Node> m_nodes;
};

/// Empty if the means are within 4.5 Monte Carlo errors and the SDs within a tenth.
std::string disagreement(const Result& result, const Quadrature& exact, const std::vector<std::size_t>& compared)
{
    std::string found;
    for (const std::size_t which : compared) {
        const std::string name = which == 3 ? "contrast" : parameterNames.at(which);
        const auto [mean, sd, skewness] = exact.moments(which);
        const std::string line = concat(name, ": ", named(result, name), " ± ", named(result, name, "std_error"),
                                        " against ", mean, " ± ", sd, ", skewness ", skewness, ". ");
        qInfo("%s", line.c_str());
        const bool agrees = std::abs(named(result, name) - mean) < 4.5 * sd / std::sqrt(named(result, name, "ess")) &&
                            std::abs(named(result, name, "std_error") / sd - 1) < 0.1 &&
                            named(result, name, "ess") > 1000;
        found += agrees ? "" : line;
    }
    return found;
}

class XpcsPosteriorTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSkewedPosteriorAtABoundAgreesWithQuadrature()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(16, 0.04);
        const Numbers values = wholeMap(maps, 0);
        Quadrature exact(values, 16);
        for (int i = 0; i < 400; ++i) {
            for (int j = 0; j < 200; ++j) {
                const double amplitude = 2000 + 78'000 * (i + 0.5) / 400;
                exact.add({amplitude, -2 + 1.6 * (j + 0.5) / 200, 1000}, -square((amplitude - 10'000) / 30'000) / 2);
            }
        }
        const Result result = space.run(jobOnMap(space, values, maps.experiment),
                                        {"method=mcmc", "mcmc.draws=4000",
                                         "parameters={D0: {min: 2000, max: 80000, prior: {mean: 10000, sd: 30000}}, "
                                         "alpha: {max: -0.4}, D_offset: {fixed: 1000}}"});
        QCOMPARE(disagreement(result, exact, {0, 1, 3}), "");
        QVERIFY(std::abs(exact.moments(0)[2]) > 0.5);
        QVERIFY(result.arrays.at("draws/D0").shape == std::vector<std::uint64_t>({4, 4000}));
    }

    void aBentRatesPosteriorAgreesWithQuadrature()
    {
        // All three are free, so the chains move in other coordinates than the priors are flat in.
        const Workspace space;
        SimulatedMaps maps = staticMap(24, 0.004);
        maps.truth = {20'000, -0.9, 2000};
        const Numbers values = wholeMap(maps, 0);
        const std::string job = jobOnMap(space, values, maps.experiment);
        const Result fit = space.run(job);
        Quadrature exact(values, 24);
        const auto node = [&fit](const char* name, int i) {
            return named(fit, name) + named(fit, name, "std_error") * (i - 35) / 5;
        };
        for (int i = 0; i < 70 * 70 * 70; ++i)
            exact.add({node("D0", i / 4900), node("alpha", i / 70 % 70), node("D_offset", i % 70)}, 0);
        QCOMPARE(disagreement(space.run(job, {"method=mcmc", "mcmc.draws=8000"}), exact, {0, 1, 2, 3}), "");
    }

    void mcmcAgreesWithLeastSquaresOnMuchData()
    {
        NEED_DATA();
        const Workspace space;
        const Result fit = space.run(referenceFlowJob());
        const Result mcmc = space.run(referenceFlowJob(), {"method=mcmc"});
        QVERIFY2(mcmc.summary["result"]["converged"] == true && mcmc.summary["result"]["divergences"] == 0,
                 warningsOf(mcmc).c_str());

        for (const char* name : {"D0", "alpha", "D_offset", "gamma_dot_t0", "beta", "gamma_dot_t_offset", "phi0",
                                 "D_mean", "contrast", "offset"}) {
            const double error = named(mcmc, name, "std_error");
            VERIFY_NEAR(named(mcmc, name), named(fit, name), 0.25 * error);
            VERIFY_NEAR(named(fit, name, "std_error") / error, 1, 0.1);
        }
    }

    void theConsensusAgreesWithMcmcWhereThePosteriorIsNormal()
    {
        NEED_DATA();
        const Workspace space;
        // With the rates' offsets free, a quarter of the points leaves a bent posterior.
        const std::string fixed = "parameters={D_offset: {fixed: 300}, gamma_dot_t_offset: {fixed: 5e-5}}";
        const Result mcmc = space.run(referenceFlowJob(), {"method=mcmc", fixed});
        const Result cmc = space.run(referenceFlowJob(), {"method=cmc", fixed});
        for (const char* name : {"D0", "alpha", "gamma_dot_t0", "beta", "phi0", "D_mean", "contrast", "offset"}) {
            const double error = named(mcmc, name, "std_error");
            VERIFY_NEAR(named(cmc, name), named(mcmc, name), 0.3 * error);
            VERIFY_NEAR(named(cmc, name, "std_error") / error, 1, 0.1);
            QVERIFY(named(cmc, name, "lower") < named(mcmc, name) && named(cmc, name, "rhat") < 1.01);
        }
    }

    void shortChainsAreFlaggedAndThreadsChangeNothing()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, staticMap(100, 0.01));
        const Result result = space.run(job, {"method=cmc", "mcmc={warmup: 50, draws: 30}", "performance.threads=1"});
        QCOMPARE(flagsOf(result, "alpha"), "not_converged");
        QVERIFY(space.repeatsTable(job, {"method=cmc", "mcmc={warmup: 50, draws: 30}", "performance.threads=3"}));
        VERIFY_CONTAINS(errorOf([&] {
                            space.run(job, {"method=cmc", "cmc.shards=200", "frames=[1, 12]"});
                        }),
                        "cmc.shards is 200");
    }
};

WARPFIT_TEST(XpcsPosteriorTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_posterior_test.moc"
