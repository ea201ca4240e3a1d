#include "core/base/text.h"
#include "core/job/inspect.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/map_jobs.h"
#include "tests/support/testing.h"

#include <cmath>
#include <numeric>

namespace warpfit::test {
namespace {

/// An old APS result with no maps, whose rates are 3000·q^1.8 in 1/s with dt = 0.5. The last bin has no decay.
void writeMultiTau(const Workspace& space, double exponent)
{
    const Numbers qs{0.002, 0.004, 0.006, 0.008, 0.01};
    const Numbers lags{1,  2,  3,  4,  5,  6,  7,  8,  10, 12,  14,  16,  20,
                       24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192};
    Numbers g2;
    Numbers errors;
    for (const double lag : lags) {
        for (const double q : qs) {
            // The lags that must be left out are far off.
            const double decay =
                q < 0.01 ? 0.3 * std::exp(-2 * std::pow(3000 * std::pow(q, 1.8) * lag / 2, exponent)) : 0;
            g2.push_back(lag > 96 || lag == 7 ? 5 : 1.01 + decay);
            errors.push_back(lag == 7 ? 0 : 0.001);
        }
    }
    saveHdf5(space.path("g2.hdf"), [&](hid_t file) {
        addDataset(file, "exchange/tau", H5T_NATIVE_FLOAT, {1, lags.size()}, lags);
        addDataset(file, "exchange/norm-0-g2", H5T_NATIVE_DOUBLE, {lags.size(), 5}, g2);
        addDataset(file, "exchange/norm-0-stderr", H5T_NATIVE_DOUBLE, {lags.size(), 5}, errors);
        addDataset(file, "xpcs/dqlist", H5T_NATIVE_DOUBLE, {1, 5}, qs);
        addDataset(file, "xpcs/dphilist", H5T_NATIVE_DOUBLE, {1, 5}, Numbers(5));
        addDataset(file, "measurement/instrument/detector/exposure_period", H5T_NATIVE_DOUBLE, {1, 1}, {0.5});
    });
}

class XpcsG2Test : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theG2OfAMapIsTheMeanOfItsFittedPoints()
    {
        constexpr int frames = 45;
        const Workspace space;
        xpcs::SimulatedMaps maps = staticMap(frames, 0.01);
        maps.experiment.dt = 0.5;
        Numbers values = wholeMap(maps, 0);
        values[3 * frames + 9] = notANumber;
        const Result result = space.run(jobOnMap(space, values, maps.experiment), {"bad_frames=[21]", "min_lag=2"});
        QVERIFY(space.read("out/g2.csv").starts_with("q,phi,lag,g2,g2_se\n0.0054,0,1,"));
        const Table& g2 = result.tables.at("g2");
        QCOMPARE(g2.rowCount(), std::size_t{frames - 3});
        for (int lag = 2; lag < frames - 1; ++lag) {
            Numbers points;
            for (int i = 1; i + lag < frames; ++i) {
                if (const double value = values[i * frames + i + lag]; i != 20 && i + lag != 20 && !std::isnan(value))
                    points.push_back(value);
            }
            const auto count = static_cast<int>(points.size());
            VERIFY_NEAR(g2.column("g2").number(lag - 2), std::reduce(points.begin(), points.end()) / count, 1e-13);
            double sum = 0;
            double squares = 0;
            for (int piece = 0, first = 0; piece < 8; ++piece) {
                const int length = count / 8 + (piece < count % 8 ? 1 : 0);
                const double mean = std::reduce(points.begin() + first, points.begin() + first + length) / length;
                first += length;
                sum += mean;
                squares += mean * mean;
            }
            const double error = g2.column("g2_se").number(lag - 2);
            QVERIFY(count < 8 ? std::isnan(error) : std::abs(error - std::sqrt((squares - sum * sum / 8) / 56)) < 1e-9);
        }
    }

    void aMultiTauResultGivesItsRatesAndTheirPowerLaw()
    {
        const Workspace space;
        writeMultiTau(space, 0.7);
        QVERIFY(inspectFile(space.path("g2.hdf"), space.workbench, {})["suggested"]["model"] == "g2");
        const std::string job = "{analysis: xpcs, input: g2.hdf, model: g2}";
        const Result result = space.run(job);
        QCOMPARE(result.tables.at("g2").rowCount(), std::size_t{5} * 26);
        QCOMPARE(result.tables.at("g2").column("lag").number(25), 96);
        for (int bin = 0; bin < 4; ++bin) {
            const double rate = named(result, "rate", "value", bin);
            VERIFY_NEAR(rate / (3000 * std::pow(0.002 * (bin + 1), 1.8)), 1, 1e-6);
            VERIFY_NEAR(named(result, "rate", "lower", bin) * named(result, "rate", "upper", bin) / (rate * rate), 1,
                        1e-12);
            VERIFY_NEAR(named(result, "exponent", "value", bin), 0.7, 1e-6);
            VERIFY_NEAR(named(result, "contrast", "value", bin), 0.3, 1e-6);
            VERIFY_NEAR(named(result, "baseline", "value", bin), 1.01, 1e-6);
        }
        VERIFY_CONTAINS(flagsOf(result, "rate", 4), "unidentified");
        VERIFY_NEAR(named(result, "q_exponent"), 1.8, 1e-5);
        VERIFY_NEAR(named(result, "rate_at_q1"), 3000, 0.1);

        const Result two = space.run(job, {"q=[0.002, 0.006]", "parameters.exponent.fixed=1"});
        QCOMPARE(two.table.rowCount(), 8U);
        QVERIFY(named(two, "exponent") == 1 && flagsOf(two, "exponent") == "fixed");
    }

    void aPlainExponentialIsTheSteadyModel()
    {
        const Workspace space;
        xpcs::SimulatedMaps maps = staticMap(120, 0.02);
        maps.truth = {3000, 0, 0};
        const std::string job = jobOnMaps(space, maps);
        const Result steady = space.run(job, {"model=steady"});
        const Result g2 = space.run(job, {"model=g2", "parameters.exponent.fixed=1"});
        const double perTransport = square(0.0054) / 2;
        VERIFY_NEAR(named(g2, "rate") / perTransport, named(steady, "D"), 0.02 * named(steady, "D", "std_error"));
        VERIFY_NEAR(named(g2, "rate", "std_error") / perTransport / named(steady, "D", "std_error"), 1, 1e-3);
        VERIFY_NEAR(g2.arrays.at("g2_fit").values.at(9), steady.arrays.at("g2_fit").values.at(9), 1e-5);
        VERIFY_NEAR(g2.arrays.at("g2_fit").values.at(9), 1 + 0.25 * std::exp(-20 * perTransport * 3000), 2e-3);
    }
};

WARPFIT_TEST(XpcsG2Test);

} // namespace
} // namespace warpfit::test

#include "xpcs_g2_test.moc"
