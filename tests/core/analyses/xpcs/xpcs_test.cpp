#include "core/analyses/xpcs/xpcs_workloads.h"
#include "core/base/text.h"
#include "tests/support/map_jobs.h"
#include "tests/support/testing.h"

#include <cmath>
#include <random>

namespace warpfit::test {
namespace {

using namespace xpcs;

/// The largest miss of the truth, in standard errors.
double worstMiss(const Result& result, const SimulatedMaps& maps)
{
    double worst = 0;
    for (int i = 0; i < maps.experiment.parameterCount(); ++i) {
        const double miss = named(result, parameterNames.at(i)) - maps.truth.at(i);
        const double score =
            std::abs(i == phi0Index ? wrapped(miss, 180) : miss) / named(result, parameterNames.at(i), "std_error");
        worst = std::isnan(score) ? unbounded : std::max(worst, score);
    }
    return worst;
}

double sigmaOf(const Result& result)
{
    return result.summary["result"]["sigma"];
}

class XpcsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// A GPU's copy of the maps lasts as long as its kernels do.
    void theBenchmarksPassesKeepTheirKernels()
    {
        std::atomic<int> made = 0;
        const xpcs::MapFactories counting{[&made](Slot& slot) {
            ++made;
            return xpcs::cpuMapKernels(slot);
        }};
        ScriptedGpu gpus;
        Progress progress;
        RunContext context({{.device = {DeviceRequest::Kind::Cpu}, .hostBudgetBytes = 1 << 30}, gpus, progress});
        const std::unique_ptr<Problem> problem = xpcs::xpcsWorkloads(counting).front().prepare(100, {});
        for (int timing = 0; timing < 3; ++timing)
            problem->run(100, context);
        QCOMPARE(made.load(), 1);
    }

    void theModelHasItsReferenceValues()
    {
        struct Row {
            double phi;
            int i;
            int j;
            std::array<double, 3> shapes;
        };
        for (const Row& row : {Row{0, 1, 2, {0.960569693599, 0.797338668491, 0.925577419630}},
                               Row{0, 1, 21, {0.704927396677, 0.011484225368, 0.003792457155}},
                               Row{94, 500, 1000, {0.274864580503, 0.274864580503, 0.274864580503}},
                               Row{-165, 900, 960, {0.866570037168, 0.039158911283, 0.170540303210}},
                               Row{30, 200, 400, {0.991907572692, 0.020447302698, 0.109069789684}}}) {
            const bool meetsFloors = row.phi == 30;
            const Parameters truth{5000, -0.5, meetsFloors ? -1000.0 : 300, 6e-4, -0.4, meetsFloors ? -1e-4 : 5e-5, 4};
            for (std::size_t form = 0; form < 3; ++form) {
                Numbers values(1001);
                MapModel({form > 0, form == 2, 2e6, 0.1, 1001, {{0.0054, row.phi}}}, truth, 0)
                    .fillRow(row.i, values.data());
                VERIFY_NEAR(values[row.j], row.shapes.at(form), 1e-11);
            }
        }
    }

    void theReferenceFilesGiveSciPysFit_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("layout");
        QTest::newRow("APS-U") << "flow_aps_u.hdf"
                               << "aps_u";
        QTest::newRow("old APS") << "flow_aps_old.hdf"
                                 << "aps_old";
        QTest::newRow("cache") << "homodyne_cache.npz"
                               << "npz";
        QTest::newRow("homodyne") << "homodyne_flow.yaml"
                                  << "aps_old";
    }

    void theReferenceFilesGiveSciPysFit()
    {
        NEED_DATA();
        QFETCH(QString, file);
        QFETCH(QString, layout);
        const Workspace space;
        std::string job = referenceFlowJob(file.toStdString());
        if (file.endsWith("yaml")) {
            job = readJobText(dataFolder() / "xpcs/homodyne_flow.yaml");
            std::filesystem::copy(dataFolder() / "xpcs/flow_aps_old.hdf", space.path("flow_aps_old.hdf"));
        }
        const Result result = space.run(job, {layout == "npz" ? "frames=null" : "shear_form=homodyne"});
        const Json& own = result.summary["result"];
        QVERIFY(own["layout"] == layout.toStdString() && own["points"] == 11718 && result.summary["items"] == 11718 &&
                own["maps"] == 6 && own["converged"] == true);
        VERIFY_NEAR(sigmaOf(result), 0.00404874, 1e-8);
        const Parameters values{4915.89, -0.485568, 262.159, 5.98745e-4, -0.391395, 4.60999e-5, 4.00063};
        const Parameters errors{86.34, 0.01872, 45.44, 3.086e-6, 0.008000, 3.877e-6, 0.04272};
        for (std::size_t i = 0; i < values.size(); ++i) {
            VERIFY_NEAR(named(result, parameterNames.at(i)), values.at(i), 0.05 * errors.at(i));
            VERIFY_NEAR(named(result, parameterNames.at(i), "std_error") / errors.at(i), 1, 0.003);
            QCOMPARE(flagsOf(result, parameterNames.at(i)), "");
        }
        VERIFY_NEAR(named(result, "D_mean"), 1409.82, 0.2);
        VERIFY_NEAR(named(result, "gamma_dot_mean"), 2.28049e-4, 2e-8);
        const std::array phis{-60, 0, 45, 90, 135, 180};
        for (int map = 0; const double contrast : {0.200366, 0.218961, 0.240026, 0.260136, 0.280698, 0.299229}) {
            VERIFY_NEAR(named(result, "contrast", "phi", map), phis.at(map), 1e-5);
            VERIFY_NEAR(named(result, "contrast", "value", map++), contrast, 2e-5);
        }
    }

    void realMapsGiveSciPysFit()
    {
        NEED_DATA();
        struct Case {
            const char* file;
            int points;
            std::array<double, 5> values;
            double sigma;
        };
        for (const Case& one :
             {Case{"nsls2_two_time.npy", 60726, {0.65385, -0.52151, 0.060826, 0.059130, 1.027432}, 0.0718385},
              Case{"yolk_plasma_two_time.npy", 1176, {0.039620, 0.08884, 0.051725, 0.011700, 0.026118}, 0.00543587}}) {
            const Result result = Workspace().run(
                concat("{analysis: xpcs, model: static, q: 1, dt: 1, parameters: {D_offset: {fixed: 0}}, input: '",
                       (dataFolder() / "xpcs" / one.file).string(), "'}"));
            QVERIFY(result.summary["items"] == one.points);
            VERIFY_NEAR(sigmaOf(result) / one.sigma, 1, 1e-6);
            for (std::size_t i = 0; const char* name : {"D0", "alpha", "D_mean", "contrast", "offset"})
                VERIFY_NEAR(named(result, name), one.values.at(i++), 0.05 * named(result, name, "std_error"));
            QCOMPARE(flagsOf(result, "D_offset"), "fixed");
        }
    }

    void theBenchmarkIsFoundFromNoStartOrOne()
    {
        const Workspace space;
        const SimulatedMaps maps = SimulatedMaps::ring(23, 1001);
        const std::string job = jobOnMaps(space, maps);
        const Result found = space.run(job);
        QVERIFY(found.summary["items"] == 11'488'500 && found.summary["result"]["passes"] <= 6);
        QVERIFY(worstMiss(found, maps) < 4);
        const Parameters errors{22, 0.0033, 6.3, 7.8e-7, 0.0013, 5.3e-7, 0.0037};
        for (std::size_t i = 0; i < errors.size(); ++i) {
            VERIFY_NEAR(named(found, parameterNames.at(i), "std_error") / errors.at(i), 1, 0.05);
            VERIFY_NEAR(named(found, parameterNames.at(i), "std_error_jackknife") / errors.at(i), 1.2, 0.8);
        }
        for (const char* scaling : {"scaling=individual", "scaling=shared"}) {
            const Result one = space.run(
                job, {scaling, "nlsq.starts=1",
                      "parameters={D0: {start: 3500}, alpha: {start: -0.35}, D_offset: {start: 100}, gamma_dot_t0: "
                      "{start: 7e-4}, beta: {start: -0.3}, gamma_dot_t_offset: {start: 2e-5}, phi0: {start: 0}}"});
            QVERIFY(worstMiss(one, maps) < 4);
            VERIFY_NEAR(named(one, "contrast"), 0.25, 4 * named(one, "contrast", "std_error"));
        }
    }

    void theSearchFindsRandomTruths()
    {
        std::mt19937_64 engine(7);
        const auto between = [&engine](double low, double high) {
            return std::uniform_real_distribution(low, high)(engine);
        };
        const Workspace space;
        for (int i = 0; i < 12 * repeats(); ++i) {
            SimulatedMaps maps = SimulatedMaps::ring(8, 200, 25);
            maps.experiment.isFlow = i % 4 != 0;
            maps.experiment.isHomodyneForm = i % 2 == 0;
            maps.scalings = {{0, 0.1}, {0.01, 0.3}, {0, 0.2}}; // stored as c2 − 1
            maps.seed = i;
            for (const Rate rate : {Diffusion, Shear}) {
                const double level = (rate == Diffusion ? 3.4e5 : 3e-3) / std::pow(10, between(0.5, 2.2));
                const double exponent = between(-1.2, 1.2);
                maps.truth.at(rate) = level / std::pow(5, exponent);
                maps.truth.at(rate + exponentPart) = exponent;
                maps.truth.at(rate + offsetPart) = level * between(0, 0.7);
            }
            maps.truth[phi0Index] = between(-90, 90);
            const std::string job = jobOnMaps(space, maps);
            const Result found = space.run(job);
            std::vector<std::string> atTruth;
            atTruth.reserve(slopeCount);
            for (int k = 0; k < maps.experiment.parameterCount(); ++k)
                atTruth.push_back(concat("parameters.", parameterNames.at(k), ".fixed=", maps.truth.at(k)));
            // The optimum is no worse than the truth, and so has a sigma that is at most as much larger as it has fewer
            // degrees.
            const double points = found.summary["items"];
            const double excess = points * (square(sigmaOf(found) / sigmaOf(space.run(job, atTruth))) - 1) -
                                  maps.experiment.parameterCount();
            QVERIFY2(excess < 0.01 && found.summary["result"]["converged"] == true,
                     concat("case ", i, ": ", excess, " ", warningsOf(found)).c_str());
        }
    }

    void mapsWithoutNoiseLeaveNoResidual()
    {
        const Workspace space;
        SimulatedMaps maps = SimulatedMaps::ring(6, 130, 30);
        maps.noise = 0;
        const Result result = space.run(jobOnMaps(space, maps));
        QVERIFY(sigmaOf(result) >= 0 && sigmaOf(result) < 1e-7 && result.summary["result"]["converged"] == true);
        for (std::size_t i = 0; i < maps.truth.size(); ++i)
            VERIFY_NEAR(named(result, parameterNames.at(i)) / maps.truth.at(i), 1, 1e-5);
    }

    void threadsAndStreamingChangeNothing()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, SimulatedMaps::ring(6, 700, 30));
        QVERIFY(space.run(job, {"performance.threads=1"}).summary["result"]["strategy"] == "standard");
        QVERIFY(space.repeatsTable(job, {"performance.threads=3", "performance.strategy_override=streaming"}));
        const std::string table = space.read("out/table.csv");
        QVERIFY(space.run(job, {"performance.host_memory_mb=6"}).summary["result"]["strategy"] == "streaming");
        QVERIFY(table == space.read("out/table.csv"));
    }

    void theJackknifeAgreesWithLeavingMapsOut()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, SimulatedMaps::ring(12, 300));
        const Result all = space.run(job);
        double sum = 0;
        double squares = 0;
        for (int map = 0; map < 12; ++map) {
            const double move = named(space.run(job, {concat("angles=[[", -160 + 15 * map, ", ", -170 + 15 * map, "]]"),
                                                      "nlsq.starts=20"}),
                                      "D_mean") -
                                named(all, "D_mean");
            sum += move;
            squares += move * move;
        }
        VERIFY_NEAR(named(all, "D_mean", "std_error_jackknife") / std::sqrt(11.0 / 12 * (squares - sum * sum / 12)), 1,
                    0.05);
        QVERIFY(std::isnan(named(space.run(job, {"angles=[[-165, -105]]"}), "D0", "std_error_jackknife")));
        VERIFY_CONTAINS(warningsOf(space.run(job, {"model=static"})), "quote std_error_jackknife");
    }

    void robustLossesFindTheirOwnOptimum()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(120, 0.01);
        Numbers values = wholeMap(maps, 0);
        for (std::size_t i = 0; i < values.size(); i += 23)
            values[i] += values[i] != 0 && i % 120 < 60 ? 0.5 : 0;
        const std::string job = jobOnMap(space, values, maps.experiment);
        const double mean = maps.experiment.meanRate(maps.truth, Diffusion).value;
        QVERIFY(std::abs(named(space.run(job), "D_mean") / mean - 1) > 0.03);
        const std::map<std::string, double (*)(double)> losses{
            {"soft_l1", [](double z) { return std::sqrt(1 + z); }},
            {"huber", [](double z) { return z < 1 ? z : 2 * std::sqrt(z) - 1; }},
            {"cauchy", [](double z) { return std::log1p(z); }}};
        for (const auto& [name, loss] : losses) {
            const Result result = space.run(job, {"nlsq.loss=" + name});
            VERIFY_NEAR(named(result, "D_mean") / mean, 1, 0.015);
            const auto total = [&](const std::string& moved, double step) {
                const auto value = [&](const char* own) {
                    return named(result, own) + (own == moved ? step * named(result, own, "std_error") : 0);
                };
                const MapModel model(maps.experiment, {value("D0"), value("alpha"), value("D_offset")}, 0,
                                     {value("offset"), value("contrast")});
                Numbers row(120);
                double sum = 0;
                for (int i = 1; i < 120; ++i) {
                    model.fillRow(i, row.data());
                    for (int j = i + 1; j < 120; ++j)
                        sum += loss(square((values[i * 120 + j] - row[j]) / 0.01));
                }
                return sum;
            };
            for (const char* moved : {"D0", "alpha", "D_offset", "contrast", "offset"})
                QVERIFY2(total("", 0) < std::min(total(moved, -0.01), total(moved, 0.01)),
                         concat(name, " ", moved).c_str());
        }
    }

    void whatTheDataCannotTellIsFlagged()
    {
        const Workspace space;
        const Result oneAngle = space.run(jobOnMaps(space, SimulatedMaps::ring(1, 200)));
        for (const char* name : {"phi0", "gamma_dot_t0", "gamma_dot_mean"})
            QVERIFY2(flagsOf(oneAngle, name).find("unidentified") != std::string::npos &&
                         std::isnan(named(oneAngle, name, "std_error")),
                     name);
        VERIFY_CONTAINS(warningsOf(oneAngle), "unidentified");
        const Result twoAngles = space.run(jobOnMaps(space, SimulatedMaps::ring(2, 200, 60)));
        VERIFY_CONTAINS(warningsOf(twoAngles), "only two directions");
        QCOMPARE(flagsOf(twoAngles, "gamma_dot_mean"), "unidentified");

        SimulatedMaps steady = staticMap(200, 0.02);
        steady.truth = {2000, 0, 0};
        const std::string job = jobOnMaps(space, steady);
        const Result flat = space.run(job, {"parameters.alpha.fixed=0"});
        for (const char* name : {"D0", "D_offset"})
            QVERIFY2(flagsOf(flat, name).find("unidentified") != std::string::npos &&
                         std::isnan(named(flat, name, "std_error")),
                     name);
        for (const Result& result : {flat, space.run(job)}) {
            VERIFY_NEAR(named(result, "D_mean"), 2000, 4 * named(result, "D_mean", "std_error"));
            QVERIFY(named(result, "D_mean", "std_error") < 30 && flagsOf(result, "D_mean").empty());
        }
    }

    void boundsAndLimitsAreFlagged()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, staticMap(150, 0.01));
        for (const auto& [name, side, bound] :
             {std::tuple{"alpha", "max", -0.7}, {"D_offset", "min", 1500.0}, {"D0", "max", 15'000.0}}) {
            const Result held = space.run(job, {concat("parameters.", name, ".fixed=", bound)});
            const Result bounded = space.run(job, {concat("parameters.", name, ".", side, "=", bound)});
            QCOMPARE(named(bounded, name), bound);
            QCOMPARE(flagsOf(bounded, name), "at_bound");
            VERIFY_CONTAINS(warningsOf(bounded), name);
            VERIFY_NEAR(named(bounded, "D_mean"), named(held, "D_mean"), 0.05 * named(held, "D_mean", "std_error"));
        }
        const Result early = space.run(job, {"nlsq={starts: 1, max_iterations: 1}"});
        QVERIFY(early.summary["result"]["converged"] == false);
        VERIFY_CONTAINS(flagsOf(early, "D0"), "not_converged");
    }
};

WARPFIT_TEST(XpcsTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_test.moc"
