#include "core/base/text.h"
#include "core/curves/settings/x_values.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

#include <QRegularExpression>

namespace warpfit::test {
namespace {

using curves::spaced;

struct Curve {
    Numbers x;
    Numbers y;
    Result result;
};

Curve transformed(const Numbers& x, const Numbers& y, const std::string& steps, const std::string& more = "")
{
    const Workspace space;
    writeColumns(space, "a.csv", "t (s),v (m)", {x, y});
    Curve curve{.result = space.run(concat("{analysis: transform, input: a.csv, steps: [", steps, "]", more, "}"))};
    for (const Numbers& row : readNumberRows(space.path("out/points.csv"))) {
        curve.x.push_back(row[1]);
        curve.y.push_back(row.back());
    }
    return curve;
}

Numbers mapped(Numbers values, const std::function<double(double)>& function)
{
    std::ranges::transform(values, values.begin(), function);
    return values;
}

const Numbers sampleX{0.5, 1, 2, 2.5, 4, 4.25, 6, 7};
const Numbers sampleY{3, 1, 4, 1.5, 5, 9, 2, 6};

/// Long enough for several pieces and tiles: even, uneven, and each falling.
std::vector<Numbers> longAxes()
{
    const Numbers even = spaced(-1, 2, 4001, false);
    std::vector<Numbers> axes{even, mapped(even, [](double x) { return x + 0.1 * std::sin(2 * pi * x); })};
    for (const int i : {0, 1})
        axes.emplace_back(axes[i].rbegin(), axes[i].rend());
    return axes;
}

class StepsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The expected values are from SciPy 1.17 and NumPy 2.4, for the sample curve. With x falling they must be the
    /// same backwards, but for the steps that go by the file's order.
    void stepsMatchScipy_data()
    {
        QTest::addColumn<bool>("isSymmetric");
        QTest::addColumn<QList<double>>("expected");
        using L = QList<double>;
        QTest::newRow("gaussian: {sigma: 1.2}") << true << L{2.4410387695, 2.4545304267, 2.7600152422, 3.5269988705,
                                                             4.740483839,  5.4089012089, 5.1688600117, 4.9991716315};
        QTest::newRow("gaussian: {sigma: 5}") << true << L{3.6791626608, 3.7186603808, 3.7913404633, 3.8863321067,
                                                           3.9890184212, 4.0837234755, 4.1562778265, 4.1954846651};
        QTest::newRow("gaussian: {sigma: 1.2, truncate: 2, edges: nearest}")
            << true << L{2.6002939705, 2.4274108935, 2.665328218,  3.5554097281,
                         4.7788171425, 5.4315502144, 5.2687477117, 5.2862171049};
        QTest::newRow("gaussian: {sigma: 6, edges: odd}")
            << true << L{3, 3.4222593224, 3.8457018916, 4.2715566376, 4.7001340814, 5.131449169, 5.565161308, 6};
        QTest::newRow("moving_average: {window: 5}") << true << L{2.4, 2.5, 2.9, 4.1, 4.3, 4.7, 5.6, 5};
        QTest::newRow("median: {window: 5}") << true << L{3, 3, 3, 4, 4, 5, 6, 6};
        QTest::newRow("median: {window: 3, edges: odd, only: [[0, 2], [6, 6]]}")
            << true << L{3, 3, 1.5, 1.5, 5, 9, 6, 6};
        QTest::newRow("savgol: {window: 5}") << true << L{2.7857142857, 2.0571428571, 2.1142857143, 2.9571428571,
                                                          5.5142857143, 6.1285714286, 6.0142857143, 4.4714285714};
        QTest::newRow("savgol: {window: 7, order: 3}")
            << true << L{3.3333333333, 0.97619047619, 1.7619047619, 4.0238095238,
                         4.8571428571, 5.4047619048,  5.4761904762, 4.9880952381};
        QTest::newRow("derivative") << true << L{-4,           -1.6666666667, -2.3333333333, -3.1666666667,
                                                 14.047619048, 13.5,          1.0909090909,  4};
        QTest::newRow("derivative: {method: forward}") << false << L{-4, 3, -5, 2.3333333333, 16, -4, 4, 4};
        QTest::newRow("derivative: {method: backward}") << false << L{-4, -4, 3, -5, 2.3333333333, 16, -4, 4};
        QTest::newRow("derivative: {order: 2}") << true << L{9.3333333333, 9.3333333333, -10.666666667, 7.3333333333,
                                                             15.619047619, -20,          5.8181818182,  5.8181818182};
        QTest::newRow("cumulative_integral") << false << L{0, 1, 3.5, 4.875, 9.75, 11.5, 21.125, 25.125};
        QTest::newRow("normalize: {to: [-1, 1]}") << true << L{-0.5, -1, -0.25, -0.875, 0, 1, -0.75, 0.25};
        QTest::newRow("normalize: {method: zscore}")
            << true << L{-0.37418236937, -1.1724380907, 0.024945491292, -0.97287416037,
                         0.42407335196,  2.0205847946,  -0.77331023004, 0.82320121262};
        QTest::newRow("normalize: {method: robust}")
            << true << L{-0.14814814815, -0.74074074074, 0.14814814815,  -0.59259259259,
                         0.44444444444,  1.6296296296,   -0.44444444444, 0.74074074074};
        QTest::newRow("formula: {y: -y}, normalize: {method: max}")
            << true << L{-0.33333333333, -0.11111111111, -0.44444444444, -0.16666666667, -0.55555555556, -1,
                         -0.22222222222, -0.66666666667};
        QTest::newRow("baseline") << true << L{0.54119229973, -1.7132063755, 0.77799627406, -1.9764024012,
                                               0.76040157317, 4.6332022356,  -3.2571931277, 0.23400952184};
        QTest::newRow("baseline: {degree: 2, regions: [[0, 2], [6, 7]]}")
            << true << L{0.21545460289, -1.4955297909, 1.8581695836,  -0.57714664813,
                         2.6682409806,  6.560375466,   -1.7181240917, 1.1400296961};
        QTest::newRow("baseline: {method: first, points: 2}") << false << L{1, -1, 2, -0.5, 3, 7, 0, 4};
        QTest::newRow("baseline: {method: last, points: 2}") << false << L{-1, -3, 0, -2.5, 1, 5, -2, 2};
        QTest::newRow("baseline: {method: min}") << true << L{2, 0, 3, 0.5, 4, 8, 1, 5};
        QTest::newRow("baseline: {method: als, lambda: 2, p: 0.1}")
            << true << L{1.8608220284, -0.35300318516, 2.3401304999,   -0.49396658453,
                         2.5935093684, 6.2736471287,   -0.91214000213, 2.763878921};
        QTest::newRow("interpolate: {x: [0, 0.5, 0.7, 2.2, 4.1, 6.6]}") << true << L{3, 2.2, 3, 6.6, 4.4};
        QTest::newRow("interpolate: {x: [0.5, 0.7, 2.2, 4.1, 6.6], method: loglog}")
            << true << L{3, 1.7600045796, 2.6309834415, 6.3524807134, 3.9448491272};
        QTest::newRow("interpolate: {x: [0.5, 0.7, 2.2, 4.1, 6.6], method: pchip}")
            << true << L{3, 1.84, 3.12, 6.5862568421, 3.5970909091};
        QTest::newRow("crop: {regions: [[1, 2], [4.25, 6]]}") << true << L{1, 4, 9, 2};
        QTest::newRow("formula: {y: (y-ymean)/ystd+x*ymin/ymax, x: y}")
            << true << L{-0.31862681382, -1.0613269796, 0.24716771351,  -0.6950963826,
                         0.8685177964,   2.4928070168,  -0.10664356337, 1.6009789904};
        QTest::newRow("interpolate: {x: {from: 1, to: 6, points: 6}}, fft: {output: psd, window: hann}")
            << true << L{75.111111111, 52.666666667, 6.8888888889, 0};
        QTest::newRow("interpolate: {x: {from: 1, to: 6, points: 6}}, fft")
            << true << L{3.4444444444, 1.8189672826, 1.6024672335, 0.22222222222};
        QTest::newRow("interpolate: {x: {from: 1, to: 6, points: 6}}, fft: {output: real}")
            << true << L{20.666666667, -5.3333333333, -1.3333333333, -1.3333333333};
        QTest::newRow("interpolate: {x: {from: 1, to: 6, points: 6}}, fft: {output: imag}")
            << true << L{0, 1.1547005384, -4.6188021535, 0};
        QTest::newRow("interpolate: {x: {from: 1, to: 6, points: 6}}, fft: {output: phase}")
            << true << L{0, 2.9283771438, -1.8518312283, 3.1415926536};
    }

    void smoothersKeepAStraightLineOnAnUnevenX()
    {
        Numbers x;
        Numbers line;
        for (int i = 0; i < 700; ++i)
            line.push_back(2 * x.emplace_back(i + 0.01 * i * i + 0.4 * std::sin(i)) + 1);
        for (const char* step : {"gaussian: {sigma: 3, edges: odd}", "moving_average: {window: 9, edges: odd}",
                                 "savgol: {window: 7}", "savgol: {window: 41, order: 8}"})
            VERIFY_NEAR(largestShareOfRange(transformed(x, line, step).y, line), 0, 1e-13);
        // NumPy's polyfit of degree 2 through the five points around the fourth.
        VERIFY_NEAR(transformed(sampleX, sampleY, "savgol: {window: 5}").y[3], 2.7213649852, 1e-9);
    }

    void theDefaultAlsKeepsAPeakAtAnySampling()
    {
        Numbers heights;
        for (const int count : {201, 4001, 200'001}) {
            const Numbers x = curves::spaced(400, 1800, count, false);
            Numbers y(x.size());
            std::ranges::transform(
                x, y.begin(), [](double at) { return 1000 + 0.5 * at + 500 * std::exp(-square(at - 1100) / 1800); });
            heights.push_back(transformed(x, y, "baseline: {method: als}").y[count / 2]);
            VERIFY_NEAR(heights.back(), 490, 10);
        }
        VERIFY_NEAR(std::ranges::max(heights) / std::ranges::min(heights), 1, 0.02);
    }

    void stepsMatchScipy()
    {
        QFETCH(bool, isSymmetric);
        QFETCH(QList<double>, expected);
        // SciPy's linear smoothers know of no x, so they are compared on an even one.
        const bool isSmoother =
            QRegularExpression("^(gaussian|moving_average|savgol)").match(QTest::currentDataTag()).hasMatch();
        const Numbers x = isSmoother ? Numbers{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8} : sampleX;
        VERIFY_NEAR(
            largestShareOfRange(transformed(x, sampleY, QTest::currentDataTag()).y, {expected.begin(), expected.end()}),
            0, 1e-9);
        const Curve falling =
            transformed({x.rbegin(), x.rend()}, {sampleY.rbegin(), sampleY.rend()}, QTest::currentDataTag());
        if (QByteArray(QTest::currentDataTag()).startsWith("interpolate"))
            std::ranges::reverse(expected);
        if (isSymmetric)
            VERIFY_NEAR(largestShareOfRange(falling.y, {expected.rbegin(), expected.rend()}), 0, 1e-9);
    }

    void calculusIsExactForLowPolynomialsOnAnyX()
    {
        for (const Numbers& x : longAxes()) {
            const Numbers parabola = mapped(x, [](double t) { return 3 * t * t - t; });
            Numbers slopes = mapped(x, [](double t) { return 6 * t - 1; });
            slopes.front() = 3 * (x[0] + x[1]) - 1;
            slopes.back() = 3 * (x.end()[-2] + x.back()) - 1;
            VERIFY_NEAR(largestShareOfRange(transformed(x, parabola, "derivative").y, slopes), 0, 1e-9);
            VERIFY_NEAR(largestShareOfRange(transformed(x, parabola, "derivative: {order: 2}").y, Numbers(x.size(), 6)),
                        0, 1e-7); // 1e-15 over a step squared
            const Numbers line = mapped(x, [](double t) { return 6 * t - 1; });
            const Curve summed = transformed(x, line, "integral: {range: [0.0001, 1.5]}, cumulative_integral");
            VERIFY_NEAR(
                largestShareOfRange(summed.y, mapped(parabola, [&](double value) { return value - parabola.front(); })),
                0, 1e-9);
            VERIFY_NEAR(cell(summed.result, "integral"), 5.25 + 0.0001 - 3e-8, 1e-9);
            QCOMPARE(summed.result.table.column("integral").unit, "m·s");
        }
    }

    void aPolynomialBaselineIsFoundFromTheEndsAlone()
    {
        for (const Numbers& x : longAxes()) {
            const Numbers peak = mapped(x, [](double t) { return std::max(1 - std::abs(t - 0.5), 0.0); });
            Numbers y = mapped(x, [](double t) { return 5 + t * (1 + t * t * (0.5 - t * t * t)); });
            std::ranges::transform(y, peak, y.begin(), std::plus{});
            const Numbers farOff = mapped(x, [](double t) { return 1024 + t; });
            VERIFY_NEAR(
                largestShareOfRange(
                    transformed(farOff, y, "baseline: {degree: 6, regions: [[null, 1023.3], [1025.7, null]]}").y, peak),
                0, 1e-9);
        }
    }

    void aConstantStaysConstant()
    {
        const Numbers x = spaced(0, 1, 3000, false);
        const Numbers y(3000, 0.1);
        QVERIFY(
            transformed(
                x, y, "gaussian: {sigma: 900}, savgol: {window: 31, order: 4}, moving_average: {window: 7, edges: odd}")
                .y == y);
        const Curve flat = transformed(x, y, "normalize: {to: [2, 3]}");
        QVERIFY(flat.y == Numbers(3000, 2));
        VERIFY_CONTAINS(warningsOf(flat.result), "Step 1 (normalize): y has no spread");
    }

    void aSineShowsItsHeightAtAnyLength()
    {
        for (const int length : {1000, 1001, 100'003}) { // the last is prime
            const Numbers x = spaced(0.002 * (length - 1), 0, length, false);
            const double frequency = 50 / (0.002 * length);
            const Numbers y = mapped(x, [&](double t) { return 0.5 + 3 * std::cos(2 * pi * frequency * t); });
            Numbers expected(length / 2 + 1);
            expected[0] = 0.5;
            expected[50] = 3;
            const Curve spectrum = transformed(x, y, "fft");
            VERIFY_NEAR(largestShareOfRange(spectrum.y, expected), 0, 1e-9);
            VERIFY_NEAR(spectrum.x[50], frequency, 1e-9 * frequency);
            QVERIFY(spectrum.result.summary.at("result").at("x_unit") == "Hz");
        }
    }

    void aMissingValueCostsOnlyItsOwnPoint()
    {
        const Curve curve = transformed({1, 2, 3, 4, 5, 6}, {1, notANumber, 1, -1, 1, 1},
                                        "formula: {y: ln(y)}, moving_average: {window: 3}");
        QCOMPARE(curve.x, (Numbers{1, 3, 5, 6}));
        QCOMPARE(curve.y, Numbers(4));
        QCOMPARE(cell(curve.result, "n_dropped"), 2);
        VERIFY_CONTAINS(warningsOf(curve.result), "no finite value");
    }

    /// A linear step multiplies the variance by the sum of its squared weights. The sd of 4,000 draws is good to 1.1%.
    void propagationGivesTheKnownSpread()
    {
        const Curve curve = transformed(spaced(0, 9, 10, false), Numbers(10, 1),
                                        "integral, moving_average: {window: 5}, crop: {regions: [0, 5]}",
                                        ", sigma: 0.2, propagate: {draws: 4000}");
        const Numbers variances{9.0 / 25, 7.0 / 25, 0.2, 0.2, 0.2, 0.2};
        QCOMPARE(curve.y.size(), variances.size());
        for (std::size_t i = 0; i < variances.size(); ++i)
            VERIFY_NEAR(curve.y[i] / (0.2 * std::sqrt(variances[i])), 1, 0.05);
        VERIFY_NEAR(cell(curve.result, "integral_sd") / (0.2 * std::sqrt(8.5)), 1, 0.05);
    }

    void propagationNeverComparesDifferentPoints()
    {
        const Curve curve =
            transformed({0, 1, 2, 3}, {0.01, 100, -0.01, 1e6}, "formula: {y: sqrt(y)}", ", sigma: 1, propagate: {}");
        VERIFY_NEAR(curve.y.at(1), 0.05, 0.01); // half of sigma over the root, from some 250 draws
        VERIFY_CONTAINS(warningsOf(curve.result), "rests on only");
    }

    void floatsStayFloatsWhereTheyCan()
    {
        const Workspace space;
        space.writeFloats("a.npy", {1, 1, 4}, {1e15F, 3e15F, 2e15F, 5e15F});
        for (const double step : {1.0, 1e-15, 1e28}) {
            const Result result = space.run(
                concat("{analysis: transform, input: a.npy, x: {step: ", step, "}, steps: [derivative: {order: 2}]}"));
            const NumericArray& y = *result.longArrays.at("curves/y").values;
            QCOMPARE(y.info().type, step == 1 ? "float32" : "float64");
            VERIFY_NEAR(y.all().back() * step * step / 4e15, 1, 1e-6);
            QVERIFY(cell(result, "y_max") == y.all().back());
        }
    }

    void aCurveThatAStepCannotTakeGetsItsStatus()
    {
        const Workspace space;
        space.write("a.csv", "id,x,y\ngood,1,1\ngood,2,4\ngood,3,9\nback,1,1\nback,3,2\nback,2,3\nshort,1,1\nuneven,1,"
                             "1\nuneven,2,2\nuneven,3.1,3\n");
        const auto statuses = [&](const std::string& step) {
            const Result result =
                space.run("{analysis: transform, input: a.csv, x: x, group_by: id, steps: [" + step + "]}");
            return concat(statusOf(result, 0), " ", statusOf(result, 1), " ", statusOf(result, 2), " ",
                          statusOf(result, 3));
        };
        for (const char* step : {"derivative", "cumulative_integral", "integral", "interpolate: {x: [2]}"})
            QCOMPARE(statuses(step), "ok bad_x too_few_points ok");
        QCOMPARE(statuses("fft"), "ok bad_x too_few_points bad_x");
        QCOMPARE(statuses("savgol: {window: 3}"), "ok ok too_few_points ok");
        QCOMPARE(statuses("crop: {regions: [[3.05, 9]]}, normalize"),
                 "too_few_points too_few_points too_few_points ok");
        VERIFY_CONTAINS(errorOf([&] { statuses("savgol: {window: 5}"); }), "no curve could be transformed");
    }

    void theTriosRampHasNoDerivative()
    {
        NEED_DATA();
        const std::string job = concat("{analysis: transform, ", referenceInput("trios_three_steps.txt"),
                                       ", tables: [3], x: Shear rate, y: Stress, steps: [derivative]}");
        VERIFY_CONTAINS(errorOf([&] { Workspace().run(job); }), "bad_x");
    }

    void aBadStepIsNamedWithItsChoices_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("gausian: {sigma: 1}")
            << "in step 1, the step is gausian, but must be gaussian, moving_average, median";
        QTest::newRow("fft, gaussian: {width: 1}")
            << "in step 2, unknown key \"gaussian.width\". The keys here are: sigma, truncate, edges, only";
        QTest::newRow("gaussian") << "gaussian.sigma is missing";
        QTest::newRow("median: {window: 4}") << "must be odd, such as 5";
        QTest::newRow("savgol: {window: 3, order: 3}") << "below the window";
        QTest::newRow("normalize: {method: unit}") << "minmax, zscore, robust or max";
        QTest::newRow("baseline: {method: min, degree: 2}") << "applies only where baseline.method is polynomial";
        QTest::newRow("crop: {regions: [[3, 1]]}") << "a list of [low, high]";
        QTest::newRow("fft: {only: [[1, 2]]}") << "unknown key \"fft.only\"";
        QTest::newRow("formula: {y: y*k}") << "has \"k\" at position 3";
        QTest::newRow("{gaussian: , sigma: 2}") << "one name with its keys";
    }

    void aBadStepIsNamedWithItsChoices()
    {
        QFETCH(QString, message);
        VERIFY_CONTAINS(errorOf([] { transformed(sampleX, sampleY, QTest::currentDataTag()); }), message.toStdString());
    }

    void aFitTakesStepsAndWarnsOfSmoothing()
    {
        const Workspace space;
        const Numbers x = spaced(1, 9, 9, false);
        writeColumns(space, "a.csv", "t (s),s (m)", {x, mapped(x, [](double t) { return 7 + 2 * t * t; })});
        const std::string job =
            "input: a.csv, model: power_law, steps: [savgol: {window: 5}, derivative, crop: {regions: [2, 8]}]";
        const Result result = space.run(fitJob(job));
        VERIFY_NEAR(cell(result, "K"), 4, 1e-9);
        QVERIFY(cell(result, "n_points") == 7 && result.summary.at("result").at("y_unit") == "m/s");
        VERIFY_CONTAINS(warningsOf(result), "too narrow");
        VERIFY_CONTAINS(errorOf([&] { space.run(fitJob(job + ", sigma: 1")); }), "no longer describes y after step 2");
    }
};

WARPFIT_TEST(StepsTest);

} // namespace
} // namespace warpfit::test

#include "steps_test.moc"
