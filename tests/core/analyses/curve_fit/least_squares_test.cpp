#include "core/analyses/curve_fit/settings/fit_spec.h"
#include "core/base/text.h"
#include "core/io/results/result_file.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using curve_fit::spaced;

class Decay : public Workspace {
public:
    Decay()
    {
        writeColumns(*this, "a.csv", "x,y,s",
                     {spaced(0, 7, 8, false),
                      {5.1, 3.3, 2.4, 1.6, 1.3, 0.9, 0.85, 0.7},
                      {0.1, 0.1, 0.2, 0.1, 0.05, 0.1, 0.2, 0.1}});
    }

    [[nodiscard]] Result fit(const std::string& keys) const { return run(fitJob("input: a.csv, y: y, " + keys)); }
};

using Point = const Numbers&;
struct Family {
    const char* model;
    std::array<double, 2> x;
    double (*function)(double x, Point p);
    std::vector<std::array<double, 2>> ranges; ///< of the parameters, which are drawn evenly in their logarithm
};

const std::vector<Family>& families()
{
    static const std::vector<Family> all{
        {"power_law",
         {0.01, 1e3},
         [](double x, Point p) { return p[0] * std::pow(x, p[1] - 1); },
         {{0.01, 1e3}, {0.1, 1.5}}},
        {"cross",
         {0.01, 1e3},
         [](double x, Point p) { return p[1] + (p[0] - p[1]) / (1 + std::pow(p[2] * x, p[3])); },
         {{10, 100}, {0.1, 1}, {0.02, 20}, {0.4, 1.3}}},
        {"carreau",
         {0.01, 1e3},
         [](double x, Point p) { return p[1] + (p[0] - p[1]) * std::pow(1 + p[2] * x * p[2] * x, (p[3] - 1) / 2); },
         {{10, 100}, {0.1, 1}, {0.02, 20}, {0.1, 0.7}}},
        {"carreau_yasuda",
         {0.01, 1e3},
         [](double x, Point p) {
             return p[1] + (p[0] - p[1]) * std::pow(1 + std::pow(p[2] * x, p[3]), (p[4] - 1) / p[3]);
         },
         {{10, 100}, {0.1, 1}, {0.1, 10}, {0.5, 2}, {0.1, 0.6}}},
        {"herschel_bulkley",
         {0.01, 1e3},
         [](double x, Point p) { return p[0] + p[1] * std::pow(x, p[2]); },
         {{0.1, 50}, {0.5, 30}, {0.25, 1.2}}},
        {"arrhenius",
         {280, 360},
         [](double x, Point p) { return p[0] * std::exp(p[1] / 8.314462618 / x); },
         {{1e-9, 1}, {5e3, 1.2e5}}},
        {"exponential",
         {1, 11},
         [](double x, Point p) { return p[0] * std::exp(-x / p[1]) + p[2]; },
         {{2, 9}, {0.7, 9}, {0.1, 50}}},
        {"gaussian",
         {100, 110},
         [](double x, Point p) { return p[0] * std::exp(-std::pow((x - p[1]) / p[2], 2) / 2) + p[3]; },
         {{0.5, 5}, {100.5, 109.5}, {0.25, 3}, {0.1, 5}}},
    };
    return all;
}

class LeastSquaresTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are from SciPy's curve_fit and its distributions.
    void errorsIntervalsAndBandsMatchScipy_data()
    {
        QTest::addColumn<QList<double>>("expected");
        using L = QList<double>;
        QTest::newRow("noise: constant") << L{2.1240377,  0.1127739, 1.8967929, 0.027704988,
                                              -14.621658, 0.600973,  2.0260504, 1.7696111};
        QTest::newRow("noise: log") << L{2.13516,   0.15825014, 1.8162784, 0.014096332,
                                         -12.41435, 0.61918341, 2.0574417, 1.7223515};
        QTest::newRow("sigma: s") << L{2.1129734, 0.17173261, 1.8304984, 3.2018334, -11.550217, 0.93631252, 2.0431771};
    }

    void errorsIntervalsAndBandsMatchScipy()
    {
        QFETCH(QList<double>, expected);
        const Decay space;
        const Result result = space.fit(
            concat("model: exponential, interval: wald, level: 0.9, derived: {area: a*tau}, predict: {x: [2.5]}, ",
                   QTest::currentDataTag()));
        const Table& bands = result.tables.at("bands");
        const Numbers ours{cell(result, "tau"),
                           cell(result, "tau_se"),
                           cell(result, "tau_lo"),
                           cell(result, "rss"),
                           cell(result, "aic"),
                           cell(result, "area_se"),
                           bands.column("fit_hi").number(0),
                           bands.column("pred_lo").number(0)};
        for (int i = 0; i < expected.size(); ++i)
            VERIFY_NEAR(ours[i] / expected[i], 1, 1e-6);
        QCOMPARE(std::isnan(ours.back()), expected.size() == 7);
        QVERIFY(space.read("out/bands.csv").starts_with("curve,x,fit,fit_lo,fit_hi,pred_lo,pred_hi\n0,2.5,"));
        QVERIFY(space.read("out/table.csv")
                    .starts_with("curve,source,name,status,n_points,n_dropped,rss,dof,aic,iterations,noise_sd,a,a_se,a_"
                                 "lo,a_hi,tau,"));
        VERIFY_NEAR(readResultFile(space.path("out/result.h5")).arrays.at("covariance").values.at(4),
                    expected[1] * expected[1], 1e-7);
    }

    void builtInModelsFindTheirOwnStartsAtAnyScale_data()
    {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(families()); ++index)
            QTest::newRow(families()[index].model) << index;
    }

    /// A fit has missed the optimum if the truth fits better.
    void builtInModelsFindTheirOwnStartsAtAnyScale()
    {
        QFETCH(int, index);
        constexpr int curves = 400;
        const Family& family = families()[index];
        const bool isRelative = index < 6;
        RandomStream random(1, index, 0);
        std::vector<Numbers> columns{spaced(family.x[0], family.x[1], 45, isRelative)};
        Numbers trueRss(curves);
        for (double& rss : trueRss) {
            Numbers truth;
            for (const auto& [low, high] : family.ranges)
                truth.push_back(low * std::pow(high / low, random.uniform()));
            Numbers y;
            for (const double x : columns.front()) {
                const double error = 0.03 * normal(random);
                y.push_back(isRelative ? family.function(x, truth) * std::exp(error)
                                       : family.function(x, truth) + error);
                rss += error * error;
            }
            columns.push_back(y);
        }
        const Workspace space;
        for (const double scale : {1.0, 1e15, 1e-15}) {
            std::vector<Numbers> scaled = columns;
            for (Numbers& column : scaled)
                std::ranges::transform(column, column.begin(), [&](double value) {
                    return &column == scaled.data() ? value / scale : value * scale;
                });
            writeColumns(space, "a.csv", "", scaled);
            const Result result = space.run(fitJob(concat("input: a.csv, model: ", family.model)));
            int found = 0;
            for (int curve = 0; curve < curves; ++curve)
                found += cell(result, "rss", curve) <= trueRss[curve] * (isRelative ? 1 : scale * scale) &&
                                 !std::isnan(cell(result, "noise_sd", curve))
                             ? 1
                             : 0;
            QVERIFY2(found >= 0.995 * curves, concat(found, " at a scale of ", scale).c_str());
        }
    }

    void aFormulasResultsScaleWithTheData()
    {
        const Decay space;
        const std::string formula = "formula: a*exp(-x/tau)+c, parameters: {a: , tau: , c: }";
        const Result plain = space.fit(formula);
        for (const double scale : {1e-15, 1e15}) {
            Numbers y = plain.arrays.at("data/y").values;
            std::ranges::transform(y, y.begin(), [&](double value) { return value * scale; });
            writeColumns(space, "a.csv", "x,y", {spaced(0, 7 * scale, 8, false), y});
            const Result scaled = space.fit(formula);
            for (const char* column : {"a", "tau", "tau_se", "c_lo", "noise_sd"})
                VERIFY_NEAR(cell(scaled, column) / scale / cell(plain, column), 1, 1e-7);
        }
    }

    void temperaturesAreInKelvinUnlessTheirUnitSaysOtherwise()
    {
        const Workspace space;
        const Numbers y{std::exp(1000 / 273.15), std::exp(1000 / 293.15), std::exp(1000 / 313.15)};
        writeColumns(space, "c.csv", "T (deg C),y", {{0, 20, 40}, y});
        writeColumns(space, "k.csv", "T,y", {{273.15, 293.15, 313.15}, y});
        for (const char* inputs : {"[c.csv, k.csv]", "[k.csv, c.csv]"}) {
            for (const double energy :
                 space.run(fitJob(concat("model: arrhenius, input: ", inputs))).kept().numbers("Ea"))
                VERIFY_NEAR(energy, 8314.462618, 1e-6);
        }
    }

    void anEstimateOfZeroHasItsError()
    {
        const Workspace space;
        space.write("a.csv", "x,y\n-1,1\n0,-2\n1,1\n");
        const Result result = space.run(fitJob("input: a.csv, formula: a+b*x, parameters: {a: 0, b: 0}"));
        QCOMPARE(statusOf(result), "ok");
        VERIFY_NEAR(cell(result, "a_se"), std::sqrt(6.0 / 3), 1e-12);
        VERIFY_NEAR(cell(result, "b_se"), std::sqrt(6.0 / 2), 1e-12);
    }

    void parametersThatTradeOffAreUnidentified()
    {
        for (const char* formula : {"a*b*exp(-x/2)", "a+b+x", "a+0*b*x"}) {
            const Result result =
                Decay().fit(concat("formula: ", formula, ", parameters: {a: 1, b: 2}, derived: {c: a+b}"));
            QCOMPARE(statusOf(result), "unidentified");
            for (const char* column : {"a_se", "b_lo", "c_se"})
                QVERIFY(std::isnan(cell(result, column)));
        }
    }

    void aParameterOnABoundCountsAsFixed()
    {
        const Decay space;
        const Result bounded = space.fit("model: exponential, parameters: {c: {max: 0.2}}");
        const Result fixed = space.fit("model: exponential, parameters: {c: {fixed: 0.2}}");
        QCOMPARE(statusOf(bounded), "at_bound");
        QCOMPARE(cell(bounded, "c"), 0.2);
        QVERIFY(std::isnan(cell(bounded, "c_se")) && std::isnan(cell(fixed, "c_se")));
        VERIFY_NEAR(cell(bounded, "tau_se"), cell(fixed, "tau_se"), 1e-8);
    }

    void startsMoveInsideTheBoundsAndOffThem()
    {
        for (const char* tau : {"{min: 1.5}", "{min: 2, max: 50}", "{start: 2, min: 2}", "{start: 3, max: 3}"}) {
            const Result result =
                Decay().fit(concat("formula: a*exp(-x/tau)+c, parameters: {a: 1, c: {max: 0.9}, tau: ", tau, "}"));
            QCOMPARE(statusOf(result), "ok");
            VERIFY_NEAR(cell(result, "tau"), 2.1240377, 1e-6);
        }
    }

    void termsThatCanChangePlacesKeepTheOrderOfTheirStarts()
    {
        const Workspace space;
        const Numbers x = spaced(0, 320, 33, false);
        Numbers y(x.size());
        std::ranges::transform(x, y.begin(),
                               [](double t) { return 0.4 + 2 * std::exp(-0.013 * t) - 1.5 * std::exp(-0.022 * t); });
        writeColumns(space, "a.csv", "x,y", {x, y});
        for (const double slow : {0.2, 0.5, 1.0, 1.5}) {
            const Result result = space.run(fitJob(concat(
                "input: a.csv, formula: c+a*exp(-k*x)+b*exp(-m*x), parameters: {c: 50, a: 150, b: -100, m: 2, k: ",
                slow, "}")));
            VERIFY_NEAR(cell(result, "k"), 0.013, 1e-9);
        }
    }

    void hopelessCurvesSpoilNoOther()
    {
        const Workspace space;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns(3001, spaced(1, 20, 20, false));
        for (Numbers& y : std::span(columns).subspan(1))
            std::ranges::transform(y, y.begin(),
                                   [&](double x) { return 3 * std::exp(-x / 4) + 0.05 * normal(random); });
        const std::string job = fitJob("input: a.csv, formula: a*exp(-x/tau)+c, parameters: {a: 2, tau: 3, c: 0}");
        writeColumns(space, "a.csv", "", columns);
        std::vector<std::string> before = split(space.tableOf(job), '\n');
        QVERIFY(space.tableOf(job, {"performance.threads=3", "performance.batch_size=1000"}) == join(before, "\n"));

        std::ranges::fill(std::span(columns[101]).subspan(3), notANumber);
        std::ranges::fill(columns[1501], 7);
        columns[2901][4] = 1e300;
        writeColumns(space, "a.csv", "", columns);
        const Result result = space.run(job);
        QCOMPARE(concat(statusOf(result, 100), " ", statusOf(result, 1500), " ", statusOf(result, 2900)).c_str(),
                 "too_few_points unidentified bad_start");
        std::vector<std::string> after = split(space.read("out/table.csv"), '\n');
        for (const int line : {101, 1501, 2901})
            after[line] = before[line];
        QVERIFY(after == before);
    }

    void aLongCurveIsFittedAtAllItsPoints()
    {
        constexpr int count = 200'003;
        const Workspace space;
        const std::string job = fitJob(writeDecays(space, 1, count, 1) + ", formula: k*x, parameters: {k: 1}");
        const Result result = space.run(job);
        long double xy = 0;
        long double xx = 0;
        for (int i = 0; i < count; ++i) {
            const long double x = result.arrays.at("data/x").values[i];
            xy += x * result.arrays.at("data/y").values[i];
            xx += x * x;
        }
        VERIFY_NEAR(cell(result, "k"), static_cast<double>(xy / xx), 1e-13);
        VERIFY_NEAR(cell(result, "k_se"), cell(result, "noise_sd") / std::sqrt(static_cast<double>(xx)), 1e-15);
        QVERIFY(space.repeatsTable(job, {"performance.threads=1", "performance.batch_size=70000"}));
    }

    void aBadJobNamesTheCause_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("model: cros") << "must be power_law, cross, carreau_yasuda";
        QTest::newRow("level: 0.9") << "model is missing";
        QTest::newRow("formula: a*x+2x, parameters: {a: 1}")
            << "job.yaml:1:52: formula \"a*x+2x\" has \"x\" at position 6";
        QTest::newRow("formula: a*exp(-t/tau)") << "has no x, so a, t, tau would all be parameters";
        QTest::newRow("formula: a*x/tau, parameters: {tua: 1}") << "is unused";
        QTest::newRow("model: hill, compare: [michaelis_mentn]") << "such as michaelis_menten";
        QTest::newRow("formula: a*x+y") << "a model cannot use";
        QTest::newRow("model: peaks") << "terms is missing";
        QTest::newRow("model: exponentials, terms: auto") << "only peaks";
        QTest::newRow("model: maxwell, terms: 2") << "y must be two columns";
        QTest::newRow("model: hill, terms: 2") << "terms";
        QTest::newRow("model: hill, parameters: {top: {shared: plate}}") << "or a name in conditions";
        QTest::newRow("model: hill, noise: poisson, sigma: s") << "Remove one";
        QTest::newRow("model: hill, compare: [cros+]") << "in compare, formula";
        QTest::newRow("model: hill, exclude: [{point: 8}]") << "point 8 of curve 0, but there is no such point";
        QTest::newRow("model: hill, exclude: [[2, 1]]") << "a list of [low, high]";
        QTest::newRow("model: hill, mask: 3") << "the input is not one";
        QTest::newRow("model: hill, x: {values: [1, 2]}") << "x has 2 values, but \"y\" has 8 points";
        QTest::newRow("formula: a*x, parameters: {a: 1, b: 1}") << "\"b\", which is unused";
        QTest::newRow("formula: rss*x, parameters: {rss: 1}") << "already has a column rss";
        QTest::newRow("model: cross, parameters: {eta: 1}") << "It has eta0, eta_inf, lambda, m.";
        QTest::newRow("model: cross, parameters: {m: {min: 2, max: 1}}") << "min of 2, which is above its max of 1";
        QTest::newRow("model: cross, parameters: {m: {start: 3, max: 2}}") << "parameters.m has a start of 3";
        QTest::newRow("model: cross, parameters: {m: {strat: 3}}") << "Did you mean parameters.m.start?";
        QTest::newRow("model: cross, parameters: {m: {prior: normal(0, 1)}}") << "in quotes";
        QTest::newRow("model: cross, parameters: {m: {prior: 'gauss(0, 1)'}}") << "normal(mean, sd), lognormal";
        QTest::newRow("model: exponential, method: bayes") << "parameters.a needs a prior";
        QTest::newRow("model: cross, interval: hdi") << "needs method bayes";
        QTest::newRow("model: cross, derived: {r: x/m}") << "has \"x\" at position 1";
        QTest::newRow("model: cross, range: [1, 2]") << "no curve could be fitted";
        QTest::newRow("formula: ln(-1-a*a-x), parameters: {a: 1}") << "bad_start";
    }

    void aBadJobNamesTheCause()
    {
        QFETCH(QString, message);
        VERIFY_CONTAINS(errorOf([] { static_cast<void>(Decay().fit(QTest::currentDataTag())); }),
                        message.toStdString());
    }

    void valuesAreRoundedToTheirUncertainty()
    {
        QCOMPARE(withUncertainty(4.44069, 0.01803), "4.441 ± 0.018");
        QCOMPARE(withUncertainty(22912, 447), "22910 ± 450");
        QCOMPARE(withUncertainty(-0.0001, 0.0998), "0.00 ± 0.10");
        QCOMPARE(withUncertainty(2.00017e-15, 8.6e-18), "(2.0002 ± 0.0086)e-15");
    }
};

WARPFIT_TEST(LeastSquaresTest);

} // namespace
} // namespace warpfit::test

#include "least_squares_test.moc"
