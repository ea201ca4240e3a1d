#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using curves::spaced;

std::string enzymeJob(const std::string& keys)
{
    return fitJob(concat(referenceInput("puromycin.csv"),
                         ", x: conc, y: rate, group_by: state, model: michaelis_menten, ", keys));
}

class GlobalFitTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are the reference values of this data set. The limits of K are from SciPy's fits with K
    /// held.
    void aSharedParameterMatchesAJointFit()
    {
        NEED_DATA();
        const Result result = Workspace().run(enzymeJob("parameters: {K: {shared: true}}"));
        VERIFY_NEAR(cell(result, "vmax", 0), 208.630, 1e-3);
        VERIFY_NEAR(cell(result, "vmax", 1), 166.604, 1e-3);
        VERIFY_NEAR(cell(result, "rss", 0) + cell(result, "rss", 1), 2240.891, 1e-3);
        for (const int curve : {0, 1}) {
            VERIFY_NEAR(cell(result, "K", curve), 0.057972, 1e-6);
            VERIFY_NEAR(cell(result, "K_se", curve), 0.005910, 1e-6);
            VERIFY_NEAR(cell(result, "K_lo", curve), 0.045988, 1e-4);
            VERIFY_NEAR(cell(result, "K_hi", curve), 0.072341, 1e-4);
            QCOMPARE(cell(result, "dof", curve), 20.0);
        }
    }

    /// With flat priors and 20 degrees of freedom, the posterior is close to least squares.
    void bayesSharesParametersToo()
    {
        NEED_DATA();
        const Workspace space;
        const Result result =
            space.run(enzymeJob("method: bayes, parameters: {K: {shared: true, max: 1}, vmax: {min: 0, max: 999}}"));
        QCOMPARE(cell(result, "K", 0), cell(result, "K", 1));
        VERIFY_NEAR(cell(result, "K_median"), 0.058, 0.002);
        VERIFY_NEAR(cell(result, "vmax", 1), 166.6, 2);
        const std::string many = writeDecays(space, 16, 20, 1) +
                                 ", formula: a*exp(-x/tau)+c, method: bayes, parameters: "
                                 "{a: {min: 0, max: 9}, c: {min: 0, max: 9}, tau: {min: 0, max: 9, shared: true}}";
        VERIFY_CONTAINS(errorOf([&] { space.run(fitJob(many)); }),
                        "at most 32 unknowns in all, but the 16 curves have 33");
    }

    void intervalsCover_data()
    {
        QTest::addColumn<QString>("keys");
        QTest::newRow("normal") << "";
        QTest::newRow("counts") << "";
        QTest::newRow("counts as such") << "noise: poisson";
        QTest::newRow("normal, taken as robust") << "noise: robust";
    }

    /// Each of 600 groups of three curves has a tau of its own, so its intervals are independent.
    void intervalsCover()
    {
        QFETCH(QString, keys);
        const bool isCounted = QByteArray(QTest::currentDataTag()).startsWith("counts");
        const Workspace space;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns(1801, spaced(0, 10, 60, false));
        std::vector<std::string> groups;
        for (Numbers& y : std::span(columns).subspan(1)) {
            groups.push_back(concat(groups.size() % 600));
            std::ranges::transform(y, y.begin(), [&](double x) {
                const double f = 90 * std::exp(-x / 2) + 3;
                return isCounted ? poisson(f, random) : f + 3 * normal(random);
            });
        }
        writeColumns(space, "a.csv", "", columns);
        const std::string job =
            fitJob(concat("input: a.csv, model: exponential, conditions: {g: [", join(groups, ", "),
                          "]}, parameters: {tau: {shared: g}}, derived: {rate: 1/tau}, ", keys.toStdString()));
        const Result result = space.run(job);
        QCOMPARE(cell(result, "tau_lo", 7), cell(result, "tau_lo", 1207));
        QCOMPARE(cell(result, "dof"), 1800.0 * 58 - 600);
        for (const auto& [name, truth] : {std::pair{"a", 90.0}, {"tau", 2.0}, {"c", 3.0}, {"rate", 0.5}})
            VERIFY_NEAR(coverageOf(result, name, truth), 95, 3);
        QVERIFY(space.repeatsTable(job, {"performance={threads: 3, batch_size: 100}"}));
    }

    void aFormulaUsesConditionsByName()
    {
        const Workspace space;
        std::vector<Numbers> columns(5, spaced(0, 100, 30, false));
        for (double kelvin = 290; Numbers & y : std::span(columns).subspan(1)) {
            std::ranges::transform(y, y.begin(), [=](double x) {
                return kelvin / 100 * std::exp(-2e7 * std::exp(-52'000 / (8.314 * kelvin)) * x);
            });
            kelvin += 10;
        }
        writeColumns(space, "a.csv", "", columns);
        const Result result = space.run(
            fitJob("input: a.csv, conditions: {T: [290, 300, 310, 320]}, formula: a*exp(-A*exp(-Ea/(8.314*T))*x), "
                   "parameters: {A: {shared: true}, Ea: {shared: true}}, derived: {b: a/T}"));
        QCOMPARE(statusOf(result), "ok");
        VERIFY_NEAR(cell(result, "Ea"), 52'000, 0.01);
        VERIFY_NEAR(cell(result, "b", 3), 0.01, 1e-9);
    }

    void aHopelessCurveSpoilsNoOther()
    {
        const Workspace space;
        RandomStream random(1, 0, 0);
        std::vector<Numbers> columns(31, spaced(1, 20, 20, false));
        for (Numbers& y : std::span(columns).subspan(1))
            std::ranges::transform(y, y.begin(),
                                   [&](double x) { return 3 * std::exp(-x / 4) + 0.05 * normal(random); });
        const std::string job = fitJob("input: a.csv, model: exponential, parameters: {tau: {shared: true}}");
        writeColumns(space, "a.csv", "", columns);
        const Result clean = space.run(job);
        columns.resize(33, columns.back());
        std::ranges::fill(std::span(columns[31]).subspan(2), notANumber);
        columns[32][4] = 1e300;
        writeColumns(space, "a.csv", "", columns);
        const Result result = space.run(job);
        QCOMPARE(concat(statusOf(result, 30), " ", statusOf(result, 31)).c_str(), "too_few_points bad_start");
        for (const char* column : {"tau", "tau_se", "a_hi", "dof"})
            VERIFY_NEAR(cell(result, column), cell(clean, column), 1e-6);
    }

    void severalYAreFittedAsOneCurve()
    {
        const Workspace space;
        const Numbers x = spaced(0.01, 100, 25, true);
        std::vector<Numbers> columns{x, Numbers(x.size()), Numbers(x.size())};
        for (std::size_t i = 0; i < x.size(); ++i) {
            for (const auto& [modulus, time] : {std::pair{40.0, 8.0}, {900.0, 0.05}}) {
                columns[1][i] += modulus * square(x[i] * time) / (1 + square(x[i] * time));
                columns[2][i] += modulus * x[i] * time / (1 + square(x[i] * time));
            }
        }
        writeColumns(space, "a.csv", "w,storage,loss", columns);
        const Result modes =
            space.run(fitJob("input: a.csv, y: [storage, loss], model: maxwell, terms: 2, predict: {x: [1]}"));
        QCOMPARE(cell(modes, "n_points"), 50.0);
        VERIFY_NEAR(cell(modes, "tau1"), 0.05, 1e-9);
        VERIFY_NEAR(cell(modes, "G2"), 40, 1e-7);
        VERIFY_CONTAINS(space.read("out/bands.csv"), "\n0,1,loss,49.81");
        const Result typed = space.run(fitJob("input: a.csv, formula: {loss: G*x*t/(1+(x*t)^2)+H*x*u/(1+(x*u)^2), "
                                              "storage: G*(x*t)^2/(1+(x*t)^2)+H*(x*u)^2/(1+(x*u)^2)}"));
        VERIFY_NEAR(cell(typed, "u"), 8, 1e-7);
    }
};

WARPFIT_TEST(GlobalFitTest);

} // namespace
} // namespace warpfit::test

#include "global_fit_test.moc"
