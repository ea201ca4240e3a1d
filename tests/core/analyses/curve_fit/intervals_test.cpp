#include "core/analyses/curve_fit/output/fit_summary.h"
#include "core/base/text.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using curves::spaced;

class IntervalsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are the reference values of these data sets.
    void profileLimitsMatchPublishedFits()
    {
        NEED_DATA();
        const Workspace space;
        const Result enzyme =
            space.run(fitJob(referenceInput("puromycin.csv") +
                             ", x: conc, y: rate, group_by: state, model: michaelis_menten, derived: {r: 1/K}"));
        for (const auto& [column, value] : {std::pair{"vmax", 212.684},
                                            {"K", 0.064121},
                                            {"vmax_lo", 197.302},
                                            {"vmax_hi", 229.289},
                                            {"K_lo", 0.046920},
                                            {"K_hi", 0.086157},
                                            {"r_lo", 1 / 0.086157},
                                            {"r_hi", 1 / 0.046920},
                                            {"r2", 0.96126},
                                            {"aicc", 98.271},
                                            {"p_fit", 0.4468}})
            VERIFY_NEAR(cell(enzyme, column) / value, 1, 2e-4);
        const Result roots = space.run(fitJob(referenceInput("ryegrass.csv") + ", x: conc, y: rootl, model: hill"));
        for (const auto& [column, value] : {std::pair{"bottom", 0.48141},
                                            {"top", 7.79296},
                                            {"ec50", 3.05796},
                                            {"ec50_lo", 2.6911},
                                            {"ec50_hi", 3.4754},
                                            {"slope", -2.98223}})
            VERIFY_NEAR(cell(roots, column) / value, 1, 2e-4);
    }

    /// The limits of t and h are from a profile by SciPy, with ln e as a parameter and several starts.
    void anEndThatTheDataDoNotSetIsOpen()
    {
        NEED_DATA();
        const Result result = runCurveCase("negative-ec50-interval", {"derived={p: -log10(e)}"});
        QVERIFY(std::isnan(cell(result, "p_lo")));
        VERIFY_NEAR(cell(result, "e_lo"), 32.69, 0.76);
        VERIFY_NEAR(cell(result, "t_hi"), 681.5, 5.7);
        VERIFY_NEAR(cell(result, "h_lo"), 0.025, 0.0075);
        QVERIFY(std::isnan(cell(result, "e_hi")) && std::isnan(cell(result, "b_lo")));
        QCOMPARE(curve_fit::quantityText(result, "e", 0), "109 (95%: above 32.7)");
        const Result wald = runCurveCase("negative-ec50-interval", {"interval=wald"});
        VERIFY_NEAR(cell(wald, "e_lo"), -14, 1);
        VERIFY_NEAR(cell(wald, "e_hi"), 232, 1);
    }

    /// For a straight line the profile is Wald's interval: the slope is 0.1 ± 0.1·√3, and t(1) is 12.7062.
    void aLimitStopsAtABound()
    {
        const Workspace space;
        space.write("a.csv", "x,y\n-1,0\n0,-0.2\n1,0.2\n");
        const Result result =
            space.run(fitJob("input: a.csv, formula: a+b*x, parameters: {b: {min: -1}}, derived: {d: 2*b}"));
        QCOMPARE(cell(result, "b_lo"), -1.0);
        VERIFY_NEAR(cell(result, "d_lo"), -2, 0.02);
        VERIFY_NEAR(cell(result, "b_hi"), 0.1 + 1.27062 * std::sqrt(3), 1e-4);
    }

    void aSigmaThatIsTooSmallIsScaled()
    {
        NEED_DATA();
        const Result result = runCurveCase("sigma-too-small");
        for (const auto& [column, value] :
             {std::pair{"tau", 4.629}, {"tau_se", 0.274}, {"tau_lo", 4.105}, {"tau_hi", 5.254}, {"p_fit", 0.0}})
            VERIFY_NEAR(cell(result, column), value, 1e-3);
        VERIFY_CONTAINS(warningsOf(result), "times as much as sigma says");
    }

    void intervalsCover_data()
    {
        QTest::addColumn<QString>("noise");
        QTest::addColumn<int>("points");
        QTest::addColumn<QString>("keys");
        QTest::newRow("8 points") << "normal" << 8 << "";
        QTest::newRow("sigma too small") << "normal" << 30 << "sigma: 0.3";
        QTest::newRow("counts") << "counts" << 256 << "";
        QTest::newRow("few counts") << "counts" << 50 << "";
        QTest::newRow("counts as such") << "counts" << 256 << "noise: poisson";
        QTest::newRow("relative") << "relative" << 50 << "";
        QTest::newRow("bad points") << "outliers" << 50 << "noise: robust";
        QTest::newRow("spikes") << "outliers" << 200 << "steps: [{median: {window: 7}}]";
        QTest::newRow("averaged") << "normal" << 200 << "steps: [{moving_average: {window: 11}}]";
        QTest::newRow("smoothed twice") << "counts" << 200
                                        << "steps: [{savgol: {window: 21}}, {gaussian: {sigma: 3, edges: odd}}]";
    }

    /// Of 1,000 intervals at 95%, the share that hold the truth has a standard deviation of 0.7%.
    void intervalsCover()
    {
        QFETCH(QString, noise);
        QFETCH(int, points);
        QFETCH(QString, keys);
        const Workspace space;
        RandomStream random(1, points, 0);
        std::vector<Numbers> columns(1001, spaced(0, 12, points, false));
        for (Numbers& y : std::span(columns).subspan(1)) {
            std::ranges::transform(y, y.begin(), [&](double x) {
                const double f = 90 * std::exp(-x / 2.5) + 2;
                if (noise == "counts")
                    return poisson(f, random);
                const double error = (noise == "relative" ? 0.1 * f : 3) * normal(random);
                return f + error + (noise == "outliers" && x > 0.2 && random.uniform() < 0.02 ? 100 : 0);
            });
        }
        writeColumns(space, "a.csv", "", columns);
        const Result result =
            space.run(fitJob(concat("input: a.csv, model: exponential, derived: {area: a*tau}, ", keys.toStdString())));
        for (const auto& [name, truth] : {std::pair{"a", 90.0}, {"tau", 2.5}, {"c", 2.0}, {"area", 225.0}})
            VERIFY_NEAR(coverageOf(result, name, truth), 95, 3);
        if (noise != "outliers" && !keys.startsWith("sigma") && points >= 50)
            VERIFY_NEAR(std::ranges::count_if(result.kept().numbers("p_fit"), [](double p) { return p < 0.05; }), 50,
                        30);
    }

    void countsWithAnEmptyTailAreNotTakenAsTooQuiet()
    {
        const Workspace space;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns(1001, spaced(0, 12, 128, false));
        for (Numbers& y : std::span(columns).subspan(1))
            std::ranges::transform(y, y.begin(), [&](double x) { return poisson(20 * std::exp(-x), random); });
        writeColumns(space, "a.csv", "", columns);
        const Result result = space.run(fitJob("input: a.csv, model: exponential, noise: poisson"));
        QCOMPARE(std::ranges::min(result.kept().numbers("noise_sd")), 1.0);
        VERIFY_NEAR(coverageOf(result, "tau", 1), 95, 3);
    }

    void aModelThatMissesTheDataHasASmallP()
    {
        const Workspace space;
        const Result result =
            space.run(fitJob(writeDecays(space, 1, 60, 1) + ", formula: a+b*x+c*x^2, compare: [exponential, a+b*x]"));
        QCOMPARE(statusOf(result), "ok");
        QVERIFY(cell(result, "p_fit") < 1e-6);
        const Table& comparison = result.tables.at("comparison");
        QVERIFY(space.read("out/comparison.csv").starts_with("curve,model,aicc,weight\n0,a+b*x+c*x^2,"));
        QCOMPARE(comparison.column("aicc").number(0), cell(result, "aicc"));
        VERIFY_NEAR(comparison.column("weight").number(1), 1, 1e-9);
    }

    void smoothingFlattensNoPeak()
    {
        const Workspace space;
        Numbers x = spaced(1, 30, 150, true);
        Numbers y(x.size());
        std::ranges::transform(x, y.begin(), [](double t) { return 5 * std::exp(-square(t - 8) / 0.5) + 1; });
        writeColumns(space, "a.csv", "x,y", {x, y});
        const Result result =
            space.run(fitJob("input: a.csv, model: gaussian, steps: [{moving_average: {window: 15}}]"));
        VERIFY_NEAR(cell(result, "a"), 5, 1e-8);
        VERIFY_NEAR(cell(result, "w"), 0.5, 1e-8);
    }

    void aParameterMayHaveTheNameOfANewColumn()
    {
        const Workspace space;
        space.write("a.csv", "x,y\n0,1\n1,3\n2,5.5\n3,7\n");
        const Result result = space.run(fitJob("input: a.csv, formula: r2*(x-x0)+0*gamma(x+1)"));
        QCOMPARE(std::ranges::count(result.table.columns, "r2", &Column::name), 1);
        VERIFY_NEAR(cell(result, "r2"), 2.05, 1e-9);
    }
};

WARPFIT_TEST(IntervalsTest);

} // namespace
} // namespace warpfit::test

#include "intervals_test.moc"
