#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

#include <numeric>

namespace warpfit::test {
namespace {

using curve_fit::spaced;

/// Five Monte Carlo errors of a posterior's mean, in units of its sd. That of its sd is about as large.
double slack(const Result& result, const std::string& name)
{
    return 5 / std::sqrt(cell(result, name + "_ess_bulk"));
}

/// With data that say nothing, the posterior is the prior.
Result samplePrior(const std::string& parameter, const std::string& more = "")
{
    const Workspace space;
    space.write("a.csv", "x,y\n1,0\n2,0\n");
    return space.run(fitJob(concat(
        "input: a.csv, sigma: 1e9, method: bayes, formula: k*x, sampler: {draws: 10000}, parameters: {k: ", parameter,
        "}", more)));
}

class SamplerTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void thePowerLawMatchesItsPosteriorByQuadrature()
    {
        NEED_DATA();
        const Workspace space;
        const std::string job =
            fitJob(referenceInput("power_law_50.csv") +
                   ", model: power_law, noise: constant, method: bayes, parameters: "
                   "{K: {prior: 'lognormal(0, 2)'}, n: {prior: 'normal(0.5, 0.5)'}, noise_sd: {prior: halfnormal(1)}}");
        QCOMPARE(statusOf(space.run(job)), "ok");
        QVERIFY(space.repeatsTable(job, {"performance.threads=1", "performance.batch_size=3"}));
        QVERIFY(space.repeatsTable(job, {"performance.batch_size=1"}));
        QVERIFY(!space.repeatsTable(job, {"seed=2"}));
        const Result result = space.run(job, {"sampler.chains=100"});
        for (const auto& [name, mean, sd] :
             {std::tuple{"K", 5.0038, 0.0457}, {"n", 0.60487, 0.00557}, {"noise_sd", 0.2511, 0.0265}}) {
            VERIFY_NEAR(cell(result, name), mean, slack(result, name) * sd);
            VERIFY_NEAR(cell(result, concat(name, "_se")), sd, slack(result, name) * sd);
        }
        QCOMPARE(result.arrays.at("draws/K").shape, (std::vector<std::uint64_t>{1, 100, 1000}));
        QCOMPARE(result.tables.at("priors").column("K").text(0), "lognormal(0, 2)");
    }

    void everyPriorHasItsOwnMoments_data()
    {
        QTest::addColumn<double>("mean");
        QTest::addColumn<double>("sd");
        QTest::newRow("{prior: 'normal(3, 2)'}") << 3.0 << 2.0;
        QTest::newRow("{prior: 'normal(3, 2)', max: 3}") << 1.40423 << 1.20562;
        QTest::newRow("{prior: 'lognormal(1, 0.3)'}") << 2.84340 << 0.872576;
        QTest::newRow("{prior: halfnormal(2)}") << 1.59577 << 1.20562;
        QTest::newRow("{prior: 'uniform(-1, 5)', min: 2}") << 3.5 << 0.866025;
        QTest::newRow("{min: -1, max: 5}") << 2.0 << 1.73205;
        QTest::newRow("{prior: 'loguniform(1, 100)'}") << 21.4976 << 24.9696;
        QTest::newRow("{prior: exponential(4)}") << 0.25 << 0.25;
        QTest::newRow("{prior: 'gamma(9, 2)'}") << 4.5 << 1.5;
        QTest::newRow("{prior: 'student_t(10, 1, 2)'}") << 1.0 << 2.23607;
    }

    void everyPriorHasItsOwnMoments()
    {
        QFETCH(double, mean);
        QFETCH(double, sd);
        const Result result = samplePrior(QTest::currentDataTag());
        VERIFY_NEAR(cell(result, "k"), mean, slack(result, "k") * sd);
        VERIFY_NEAR(cell(result, "k_se"), sd, slack(result, "k") * sd);
    }

    void theShortestIntervalIsNotTheEqualTailedOne()
    {
        const Result tails = samplePrior("{prior: exponential(1)}", ", level: 0.8, derived: {twice: 2*k}");
        const Result shortest = samplePrior("{prior: exponential(1)}", ", level: 0.8, interval: hdi");
        // A quantile's error is √(p(1 − p) / ESS) over the density, and the ESS is over 10,000.
        VERIFY_NEAR(cell(tails, "k_lo"), -std::log(0.9), 0.015);
        VERIFY_NEAR(cell(tails, "twice_hi"), -2 * std::log(0.1), 0.25);
        VERIFY_NEAR(cell(shortest, "k_lo"), 0, 0.005);
        VERIFY_NEAR(cell(shortest, "k_hi"), -std::log(0.2), 0.08);
    }

    /// Under flat priors and 1/s for the noise, a line's posterior is Student's t, as least squares has it.
    void bandsMatchTheExactOnes()
    {
        const Workspace space;
        const std::string job =
            fitJob(writeDecays(space, 1, 30, 1) +
                   ", formula: a+b*x, predict: {x: [0, 20]}, sampler: {draws: 20000}, parameters: "
                   "{a: {min: -99, max: 99}, b: {min: -99, max: 99}, noise_sd: {prior: 'loguniform(0.001, 99)'}}");
        const Table exact = space.run(job).tables.at("bands");
        const Table drawn = space.run(job, {"method=bayes"}).tables.at("bands");
        for (const int row : {0, 1}) {
            for (const std::string band : {"fit", "pred"}) {
                const double width = exact.column(band + "_hi").number(row) - exact.column(band + "_lo").number(row);
                for (const std::string& column :
                     {band + "_lo", band + "_hi", std::string("fit")}) // 5 Monte Carlo errors
                    VERIFY_NEAR(drawn.column(column).number(row), exact.column(column).number(row), 0.02 * width);
            }
        }
    }

    /// Talts et al. (2018): with truths drawn from the prior, their ranks among the draws are uniform.
    void simulationBasedCalibrationHolds()
    {
        constexpr int curves = 1000;
        constexpr int draws = 380;
        constexpr int bins = 20;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns{spaced(0, 5, 8, false)};
        std::map<std::string, Numbers> truths;
        for (int curve = 0; curve < curves; ++curve) {
            const double a = truths["a"].emplace_back(3 + normal(random));
            const double tau = truths["tau"].emplace_back(std::exp(0.5 * normal(random)));
            const double c = truths["c"].emplace_back(2 * random.uniform() - 1);
            const double noise = truths["noise_sd"].emplace_back(std::exp(-1.5 + 0.4 * normal(random)));
            Numbers y = columns.front();
            std::ranges::transform(y, y.begin(),
                                   [&](double x) { return a * std::exp(-x / tau) + c + noise * normal(random); });
            columns.push_back(y);
        }
        const Workspace space;
        writeColumns(space, "a.csv", "", columns);
        const Result result = space.run(fitJob(concat(
            "input: a.csv, model: exponential, method: bayes, sampler: {chains: 1, draws: ", draws,
            "}, parameters: {a: {prior: 'normal(3, 1)'}, ",
            "tau: {prior: 'lognormal(0, 0.5)'}, c: {min: -1, max: 1}, noise_sd: {prior: 'lognormal(-1.5, 0.4)'}}")));
        for (const auto& [name, truth] : truths) {
            const Numbers& all = result.arrays.at("draws/" + name).values;
            Numbers counts(bins);
            for (int curve = 0; curve < curves; ++curve) {
                int rank = 0;
                for (int i = 0; i < draws; i += draws / (bins - 1))
                    rank += all[curve * draws + i] < truth[curve] ? 1 : 0;
                ++counts.at(rank);
            }
            double chiSquare = 0;
            for (const double count : counts)
                chiSquare += square(count - 1.0 * curves / bins) * bins / curves;
            QVERIFY2(chiSquare < 43.8,
                     concat(name, ": ", chiSquare).c_str()); // the 99.9% point for 19 degrees of freedom
        }
    }

    /// Data that a line meets exactly let the noise, and with it the line's freedom, shrink through many decades.
    void aFunnelIsUnreliable()
    {
        const Workspace space;
        space.write("a.csv", "x,y\n1,1\n2,2\n3,3\n");
        const Result result =
            space.run(fitJob("input: a.csv, method: bayes, formula: a+b*x, parameters: {a: {prior: 'normal(0, 10)'}, "
                             "b: {prior: 'normal(0, 10)'}, noise_sd: {prior: 'lognormal(9, 3)'}}"));
        QCOMPARE(statusOf(result), "unreliable");
        QVERIFY(cell(result, "divergences") > 0);
        VERIFY_CONTAINS(warningsOf(result), "For divergences, narrow the priors");
    }

    void defaultPriorsFollowTheDatasScale()
    {
        const Workspace space;
        std::vector<Result> results;
        for (const double scale : {1.0, 1e-15, 1e15}) {
            RandomStream random(1, 0, 0);
            Numbers y = spaced(0.01, 1000, 30, true);
            std::ranges::transform(y, y.begin(), [&](double x) {
                return scale * (0.1 + 9 / (1 + std::pow(x, 0.8))) * std::exp(0.03 * normal(random));
            });
            writeColumns(space, "a.csv", "x,y", {spaced(0.01 / scale, 1000 / scale, 30, true), y});
            const Result& result = results.emplace_back(space.run(fitJob("input: a.csv, model: cross, method: bayes")));
            QCOMPARE(statusOf(result), "ok");
            for (const std::string name : {"eta0", "eta_inf", "lambda"})
                VERIFY_NEAR(cell(result, name) / scale, cell(results.front(), name),
                            1.5 * slack(result, name) * cell(results.front(), name + "_se"));
        }
    }

    void drawsThatDoNotFitAreLeftOutButStillSummarised()
    {
        const Workspace space;
        const std::string job = fitJob(writeDecays(space, 40, 12, 1) +
                                       ", method: bayes, formula: a*exp(-x/1.5)+1, parameters: {a: {min: 0, max: 9}}");
        const std::string table = space.tableOf(job);
        const Result tight = space.run(job, {"performance.host_memory_mb=4"});
        VERIFY_CONTAINS(warningsOf(tight), "draws are left out");
        QVERIFY(!tight.arrays.contains("draws/a") && space.read("out/table.csv") == table);
    }
};

WARPFIT_TEST(SamplerTest);

} // namespace
} // namespace warpfit::test

#include "sampler_test.moc"
