#include "core/analyses/curve_fit/fitting/curve_batch.h"
#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/solvers/random_stream.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

using namespace curve_fit;

/// Curves of 0 to 150 points, from starts that are near, far, on a bound or without a value.
class MixedCurves {
public:
    explicit MixedCurves(const std::string& job)
        : model(curveFitSpecOf({parseYaml(job, "job"), fitSchema(), {}}).fit), starts{model.size()}
    {
        for (int curve = 0; curve < 150; ++curve) {
            RandomStream random(7, curve, 0);
            const Numbers x = spaced(0, 5, 2 + curve * 67 % 150, false);
            Numbers y(x.size());
            random.fillNormal(y.data(), static_cast<int>(y.size()));
            for (std::size_t i = 0; i < y.size(); ++i)
                y[i] = 0.2 * y[i] + 3 * std::exp(-x[i] / (0.3 + 0.02 * curve)) + 0.1 * (curve % 5 - 2);
            m_set.add({x, {}, {}, {}, y});
            m_parts.push_back({&m_set, curve, 0, curve % 31 == 0 ? 0 : std::ssize(x)});
            Numbers start(model.size());
            std::ranges::generate(start, [&] { return std::exp(6 * random.uniform() - 3); });
            start.front() = curve % 17 == 0 ? notANumber : start.front();
            starts.add(curve, start.data());
        }
        formula::TapeRunner runner;
        points = model.columns.pack(m_parts, runner, nullptr, m_storage);
        for (std::size_t curve = 0; curve < m_parts.size(); ++curve)
            points.pieces[curve].dataNorm = curve % 7 == 0 ? 1e12 : model.dataNorm(m_parts[curve]);
    }

    [[nodiscard]] PackedPoints alone(std::size_t curve) const
    {
        return {points.values, points.starts, {points.pieces[curve]}};
    }
    [[nodiscard]] std::span<const double> startOf(std::size_t curve) const
    {
        return {starts.point(curve), starts.point(curve + 1)};
    }

    CurveModel model;
    Trials starts;
    PackedPoints points;

private:
    curves::CurveSet m_set;
    std::vector<CurvePart> m_parts;
    Numbers m_storage;
};

bool isSame(const Numbers& alone, const double* among)
{
    return std::equal(alone.begin(), alone.end(), among,
                      [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

class LanesTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aCurveIsFittedTheSameBesideAnyOthers_data()
    {
        QTest::addColumn<QString>("job");
        QTest::newRow("one parameter") << "{formula: 3*exp(-x/t)}";
        QTest::newRow("bounds") << "{formula: a*exp(-x/t)+c, parameters: {c: {min: 0}, t: {min: 0.5, max: 2}}}";
        QTest::newRow("the C library") << "{formula: a*erfc(x/t)+c+d*x}";
        QTest::newRow("five") << "{formula: a*exp(-x/t)+b*exp(-x/u)+c}";
        QTest::newRow("nine")
            << "{formula: a*exp(-x/t)+c+b/(1+(x-1)^2)+d/(1+(x-2)^2)+f/(1+(x-3)^2)+g/(1+(x-4)^2)+h*x+k*x^2}";
    }

    void aCurveIsFittedTheSameBesideAnyOthers()
    {
        QFETCH(QString, job);
        const MixedCurves mixed(job.toStdString());
        const ModelView view = mixed.model.view(mixed.model.residuals);
        for (int set = 0; set <= static_cast<int>(supportedSimdSet()); ++set) {
            const auto kernels = makeCpuCurveKernels(static_cast<SimdSet>(set));
            const Fits all = kernels->fit(view, mixed.points, mixed.starts.points);
            const Numbers sums = kernels->sum(view, mixed.points, mixed.starts.points);
            QVERIFY(std::ranges::count(all.outcomes, SolverState::Converged, &FitOutcome::state) > 10);
            for (std::size_t curve = 0; curve < mixed.starts.count(); ++curve) {
                const Fits one = kernels->fit(view, mixed.alone(curve), mixed.startOf(curve));
                QCOMPARE(one.outcomes[0].state, all.outcomes[curve].state);
                QCOMPARE(one.outcomes[0].iterations, all.outcomes[curve].iterations);
                QVERIFY(isSame(one.points, all.point(curve)));
                QVERIFY(isSame(one.inverses, all.inverse(curve)));
                QVERIFY(isSame(kernels->sum(view, mixed.alone(curve), mixed.startOf(curve)),
                               &sums[curve * view.sumCount()]));
            }
        }
    }

    void theSumsAreThoseOfThePoints()
    {
        const MixedCurves mixed("{formula: a*exp(-x/t)+c}");
        const ModelView view = mixed.model.view(mixed.model.residuals);
        for (int set = 0; set <= static_cast<int>(supportedSimdSet()); ++set) {
            const Numbers sums =
                makeCpuCurveKernels(static_cast<SimdSet>(set))->sum(view, mixed.points, mixed.starts.points);
            for (std::size_t curve = 1; curve < mixed.starts.count(); ++curve) {
                const std::int64_t count = mixed.points.pieces[curve].count;
                double squares = 0; // of ∂f/∂a
                for (std::int64_t i = 0; i < count; ++i)
                    squares += std::exp(-10.0 * static_cast<double>(i) / static_cast<double>(count - 1) /
                                        mixed.startOf(curve)[1]);
                VERIFY_NEAR(sums[curve * 10 + 4], squares, 1e-12);
                QCOMPARE(sums[curve * 10 + 9], static_cast<double>(count));
            }
        }
    }
};

WARPFIT_TEST(LanesTest);

} // namespace
} // namespace warpfit::test

#include "lanes_test.moc"
