#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using curves::spaced;
using std::exp;
using P = const Numbers&;

/// A formula with its own evaluation, the ranges of its parameters in the order of their names, and its noise.
struct Everyday {
    const char* formula;
    const char* names;
    double (*function)(double x, P p);
    Numbers x;
    std::vector<std::array<double, 2>> ranges;
    double noise;
};

const std::vector<Everyday>& everydayFormulas()
{
    static const std::vector<Everyday> all{
        {"b+(t-b)/(1+(x/ec)^h)",
         "b t ec h",
         [](double x, P p) { return p[0] + (p[1] - p[0]) / (1 + std::pow(x / p[2], p[3])); },
         spaced(1e-9, 3e-5, 20, true),
         {{0, 10}, {90, 110}, {3e-8, 2e-6}, {0.7, 2}},
         3},
        {"b+(t-b)/(1+10^((lec-x)*h))",
         "b t lec h",
         [](double x, P p) { return p[0] + (p[1] - p[0]) / (1 + std::pow(10, (p[2] - x) * p[3])); },
         spaced(-9, -4.5, 20, false),
         {{0, 10}, {90, 110}, {-7.5, -5.5}, {0.7, 2}},
         3},
        {"V*x/(K+x)",
         "V K",
         [](double x, P p) { return p[0] * x / (p[1] + x); },
         spaced(2e-6, 5e-4, 8, true),
         {{150, 250}, {1e-5, 1e-4}},
         5},
        {"a/(1+((x-m)/g)^2)+c",
         "a m g c",
         [](double x, P p) { return p[0] / (1 + square((x - p[1]) / p[2])) + p[3]; },
         spaced(400, 700, 301, false),
         {{500, 2000}, {480, 620}, {3, 10}, {50, 200}},
         20},
        {"a*exp(-(x-m)^2/(2*w^2))+b*exp(-(x-n)^2/(2*v^2))",
         "a m w b n v",
         [](double x, P p) {
             return p[0] * exp(-square((x - p[1]) / p[2]) / 2) + p[3] * exp(-square((x - p[4]) / p[5]) / 2);
         },
         spaced(400, 700, 151, false),
         {{0.5, 1}, {470, 510}, {10, 20}, {0.3, 1}, {570, 620}, {10, 20}},
         0.01},
        {"a*exp(-x/s)+b*exp(-x/t)+c",
         "a s b t c",
         [](double x, P p) { return p[0] * exp(-x / p[1]) + p[2] * exp(-x / p[3]) + p[4]; },
         spaced(0, 12.5, 128, false),
         {{500, 900}, {0.3, 0.6}, {200, 500}, {2, 3.5}, {5, 15}},
         5},
        {"abs(A-B*exp(-x/T))",
         "A B T",
         [](double x, P p) { return std::abs(p[0] - p[1] * exp(-x / p[2])); },
         spaced(50, 5000, 8, true),
         {{990, 1010}, {1800, 2000}, {600, 1500}},
         10},
        {"a*exp(-x/t)*cos(w*x+p)+c",
         "a t w p c",
         [](double x, P p) { return p[0] * exp(-x / p[1]) * std::cos(p[2] * x + p[3]) + p[4]; },
         spaced(0, 10, 200, false),
         {{1, 3}, {3, 8}, {3, 50}, {-1, 1}, {-1, 1}},
         0.1},
        {"A*(exp(-ke*x)-exp(-ka*x))",
         "A ke ka",
         [](double x, P p) { return p[0] * (exp(-p[1] * x) - exp(-p[2] * x)); },
         spaced(0.25, 24, 10, true),
         {{8, 14}, {0.05, 0.12}, {0.8, 3}},
         0.3},
        {"G/(1+x/td)/sqrt(1+x/(25*td))+c",
         "G td c",
         [](double x, P p) { return p[0] / (1 + x / p[1]) / std::sqrt(1 + x / (25 * p[1])) + p[2]; },
         spaced(1e-6, 1, 60, true),
         {{0.05, 0.5}, {3e-5, 1e-3}, {0.99, 1.01}},
         0.003},
        {"A*exp(-exp(-k*(x-t)))",
         "A k t",
         [](double x, P p) { return p[0] * exp(-exp(-p[1] * (x - p[2]))); },
         spaced(1950, 2030, 41, false),
         {{1e8, 9e8}, {0.08, 0.3}, {1975, 2005}},
         5e6},
        {"V*x/(K+x+x^2/Ki)",
         "V K Ki",
         [](double x, P p) { return p[0] * x / (p[1] + x + x * x / p[2]); },
         spaced(0.1, 1000, 14, true),
         {{50, 90}, {1, 8}, {60, 300}},
         1},
        {"a*exp(-(ln(x)-m)^2/(2*s^2))/x",
         "a m s",
         [](double x, P p) { return p[0] * exp(-square((std::log(x) - p[1]) / p[2]) / 2) / x; },
         spaced(1, 1e4, 80, true),
         {{500, 900}, {3, 6}, {0.2, 0.6}},
         0.02},
        {"c+a*sin(2*pi*x/T+p)",
         "c a T p",
         [](double x, P p) { return p[0] + p[1] * std::sin(2 * pi * x / p[2] + p[3]); },
         spaced(0, 5e5, 145, false),
         {{30, 40}, {0.5, 2}, {2e4, 1e5}, {-3, 3}},
         0.2},
        {"a*(1+erf((x-m)/w))+c",
         "a m w c",
         [](double x, P p) { return p[0] * (1 + std::erf((x - p[1]) / p[2])) + p[3]; },
         spaced(-3e-3, 3e-3, 61, false),
         {{1e-7, 3e-7}, {-1e-3, 1e-3}, {2e-4, 8e-4}, {0, 1e-7}},
         5e-9},
        {"c*(1-a/(1+((x-m)/g)^2)-b/(1+((x-n)/g)^2))",
         "c a m g b n",
         [](double x, P p) {
             return p[0] * (1 - p[1] / (1 + square((x - p[2]) / p[3])) - p[4] / (1 + square((x - p[5]) / p[3])));
         },
         spaced(2800, 2940, 200, false),
         {{1e5, 2e5}, {0.01, 0.03}, {2830, 2860}, {3, 6}, {0.01, 0.03}, {2880, 2910}},
         200},
        {"if(x<t,a,a+b*(x-t))",
         "t a b",
         [](double x, P p) { return x < p[0] ? p[1] : p[1] + p[2] * (x - p[0]); },
         spaced(0, 300, 61, false),
         {{60, 240}, {1, 2}, {0.02, 0.05}},
         0.1},
    };
    return all;
}

class SearchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everydayFormulasNeedNoStarts_data()
    {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(everydayFormulas()); ++index)
            QTest::newRow(everydayFormulas()[index].formula) << index;
    }

    /// A fit has missed the optimum if the truth fits better. Each range has the order and the signs that a fit must
    /// report, so the estimates must also lie near the truth.
    void everydayFormulasNeedNoStarts()
    {
        QFETCH(int, index);
        constexpr int count = 200;
        const Everyday& one = everydayFormulas()[index];
        RandomStream random(1, index, 0);
        std::vector<Numbers> columns{one.x};
        std::vector<Numbers> truths(count);
        Numbers trueRss(count);
        for (int curve = 0; curve < count; ++curve) {
            for (const auto& [low, high] : one.ranges)
                truths[curve].push_back(std::lerp(low, high, random.uniform()));
            Numbers& y = columns.emplace_back();
            for (const double x : one.x) {
                const double error = one.noise * normal(random);
                y.push_back(one.function(x, truths[curve]) + error);
                trueRss[curve] += square(error);
            }
        }
        const Workspace space;
        writeColumns(space, "a.csv", "", columns);
        const std::vector<std::string> names = split(one.names, ' ');
        for (const std::string& starts : {std::string(), concat(", parameters: {", join(names, ": 1, "), ": 1}")}) {
            const Result result =
                space.run(fitJob(concat("input: a.csv, interval: wald, formula: '", one.formula, "'", starts)));
            int found = 0;
            int near = 0;
            for (int curve = 0; curve < count; ++curve) {
                found += cell(result, "rss", curve) <= trueRss[curve] ? 1 : 0;
                bool isNear = true;
                for (std::size_t i = 0; i < names.size(); ++i)
                    isNear = isNear && std::abs(cell(result, names[i], curve) - truths[curve][i]) <
                                           8 * cell(result, names[i] + "_se", curve);
                near += isNear ? 1 : 0;
            }
            QVERIFY2(found >= 0.99 * count && near >= 0.95 * count,
                     concat(found, " found and ", near, " near the truth", starts).c_str());
        }
    }

    void aStartOfOnesLeadsToNoLocalOptimum()
    {
        NEED_DATA();
        const Result enzyme = runCurveCase("local-optimum-michaelis");
        VERIFY_NEAR(cell(enzyme, "Vm"), 181.295, 1e-3);
        VERIFY_NEAR(cell(enzyme, "K"), 0.06936, 1e-5);
        VERIFY_NEAR(cell(enzyme, "rss"), 103.874, 1e-3);
        const Result peaks = runCurveCase("local-optimum-peak");
        for (int curve = 0; curve < 4; ++curve) {
            VERIFY_NEAR(cell(peaks, "m", curve), 4 + curve, 0.03);
            VERIFY_NEAR(cell(peaks, "w", curve), 0.5, 0.03);
        }
    }

    void withoutTheSearchAStartKeepsItsPeak()
    {
        const Workspace space;
        const Numbers x = spaced(0, 20, 101, false);
        Numbers y(x.size());
        std::ranges::transform(x, y.begin(), [](double t) { return exp(-square(t - 5)) + 3 * exp(-square(t - 15)); });
        writeColumns(space, "a.csv", "x,y", {x, y});
        const std::string job = fitJob("input: a.csv, formula: a*exp(-((x-m)/w)^2), parameters: {a: 1, m: 5.2, w: 1}");
        VERIFY_NEAR(cell(space.run(job), "m"), 15, 1e-6);
        VERIFY_NEAR(cell(space.run(job, {"search=false"}), "m"), 5, 1e-6);
    }

    void termsHaveOneOrderInAllCurves()
    {
        NEED_DATA();
        const Result result = runCurveCase("swapped-components");
        for (int curve = 0;
             const auto& [slow, fraction] : {std::pair{0.0024, 0.15}, {0.00137, 0.1}, {0.0015, 0.11}, {0.003, 0.07}}) {
            VERIFY_NEAR(cell(result, "D", curve), slow, 1e-7);
            VERIFY_NEAR(cell(result, "f", curve++), fraction, 1e-4);
        }
    }

    void aZeroDoseIsTheFormulasLimit()
    {
        NEED_DATA();
        for (const char* hill : {"parameters.Hill=1", "parameters.Hill={start: 1, min: 0}"}) {
            const Result result = runCurveCase("zero-dose-swaps-plateaus", {hill});
            for (const auto& [name, value] :
                 {std::pair{"Bottom", 5.323}, {"Top", 96.834}, {"EC50", 10.439}, {"Hill", 1.168}})
                VERIFY_NEAR(cell(result, name), value, 1e-3);
        }
    }

    void removableSingularitiesTakeTheirLimits_data()
    {
        QTest::addColumn<double>("expected"); // at x = 0, with k = 2
        QTest::newRow("sin(k*x)/x") << 2.0;
        QTest::newRow("(1-exp(-k*x))/(k*x)") << 1.0;
        QTest::newRow("3*(sin(k*x)-k*x*cos(k*x))/x^3") << 8.0;
        QTest::newRow("k+x*ln(x)") << 2.0;
        QTest::newRow("k*x/(exp(x)-1)") << 2.0;
        QTest::newRow("k*gamma(x+4)") << 12.0;
        QTest::newRow("voigt(x,k,0)") << 1 / (2 * std::sqrt(2 * pi));
        QTest::newRow("voigt(x,0,k)") << 1 / (2 * pi);
        QTest::newRow("voigt(x+1,k,0.5)") << 0.14910622852086763; // SciPy's voigt_profile
        QTest::newRow("voigt(x+40,k,0.5)") << 0.00010021143169354181;
    }

    /// The fit has the one point x = 0 twice, so it finds k again only if the value and the slope there are right.
    void removableSingularitiesTakeTheirLimits()
    {
        QFETCH(double, expected);
        const Workspace space;
        writeColumns(space, "a.csv", "x,y", {{0, 0}, {expected + 1.9, expected + 2.1}});
        const Result result = space.run(fitJob(
            concat("input: a.csv, search: false, parameters: {k: 2.2}, formula: 'k+", QTest::currentDataTag(), "'")));
        QCOMPARE(statusOf(result), "ok");
        VERIFY_NEAR(cell(result, "k"), 2, 1e-9);
    }

    void anExponentialFarFromZeroCountsFromItsFirstPoint()
    {
        NEED_DATA();
        const Result years = runCurveCase("exponential-far-from-zero");
        QCOMPARE(cell(years, "x0"), 2000.0);
        VERIFY_NEAR(cell(years, "a"), 10, 1e-3);
        VERIFY_NEAR(cell(years, "tau"), 5, 1e-3);
        const Result clock = runCurveCase("exponential-far-from-zero", {}, "clock.yaml");
        QCOMPARE(cell(clock, "x0"), 36'000.0);
        VERIFY_NEAR(cell(clock, "tau"), 19.989, 1e-3);
        VERIFY_NEAR(cell(clock, "tau_se"), 0.061, 1e-3);
    }

    void aTrendLeavesOutFailedFits()
    {
        NEED_DATA();
        const Workspace space;
        space.run(curveCaseJob("trend-uses-failed-fits", "first.yaml"));
        std::filesystem::rename(space.path("out"), space.path("first"));
        const Result trend = space.run(fitJob("input: first/result.h5, x: T, y: tau, formula: k*x"));
        VERIFY_NEAR(cell(trend, "k"), 0.30, 0.005);
        QCOMPARE(cell(trend, "n_dropped"), 1.0);
    }

    void aSecondModeIsNamed()
    {
        NEED_DATA();
        const Result result = runCurveCase("bayes-two-modes");
        QCOMPARE(statusOf(result), "unreliable");
        VERIFY_CONTAINS(warningsOf(result), cell(result, "mu") < 5 ? "mu = 6.98" : "mu = 3.01");
        VERIFY_CONTAINS(warningsOf(result), "about 50% of the mass");
    }

    void divergentChainsAreRunAgainWithShorterSteps()
    {
        NEED_DATA();
        const Result result = runCurveCase("carreau-diverges");
        QCOMPARE(statusOf(result), "ok");
        VERIFY_NEAR(cell(result, "eta0"), 4.12, 0.01);
        VERIFY_NEAR(cell(result, "n"), 0.694, 0.002);
    }
};

WARPFIT_TEST(SearchTest);

} // namespace
} // namespace warpfit::test

#include "search_test.moc"
