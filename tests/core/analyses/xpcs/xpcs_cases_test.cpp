// The reference cases of XPCS. Those whose data come from a script have them made here in the same way.

#include "core/base/text.h"
#include "core/job/inspect.h"
#include "tests/support/cases.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/map_jobs.h"
#include "tests/support/speckle_maps.h"

#include <cmath>
#include <numeric>
#include <random>

namespace warpfit::test {
namespace {

/// The upper triangle of a map whose values depend only on the lag.
Numbers stationaryMap(int frames, const std::function<double(int lag)>& valueAt)
{
    Numbers values(square<std::size_t>(frames));
    for (int i = 0; i < frames; ++i) {
        for (int j = i; j < frames; ++j)
            values[i * frames + j] = valueAt(j - i);
    }
    return values;
}

void addPartition(hid_t file, const Numbers& first, const Numbers& second, const Numbers& cells,
                  std::array<const char*, 2> names)
{
    Numbers bins(cells.size());
    std::iota(bins.begin(), bins.end(), 1);
    addDataset(file, "xpcs/twotime/processed_bins", H5T_NATIVE_INT, {bins.size()}, bins);
    addDataset(file, "xpcs/qmap/dynamic_index_mapping", H5T_NATIVE_INT, {cells.size()}, cells);
    addDataset(file, "xpcs/qmap/dynamic_v_list_dim0", H5T_NATIVE_DOUBLE, {first.size()}, first);
    addDataset(file, "xpcs/qmap/dynamic_v_list_dim1", H5T_NATIVE_DOUBLE, {second.size()}, second);
    addDataset(file, "entry/instrument/detector_1/frame_time", H5T_NATIVE_DOUBLE, {1}, {1});
    h5::writeArray(file, "xpcs/qmap/map_names", h5::textType(), {2}, static_cast<const void*>(names.data()));
}

class XpcsCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aContrastOfHundredsLoses()
    {
        const Workspace space;
        NEED_CASE(space, "xpcs/contrast-of-500");
        const Result result = space.run(space.read("job.yaml"));
        VERIFY_NEAR(named(result, "gamma_dot_mean"), 5.9e-5, 1e-6);
        VERIFY_NEAR(named(result, "phi0"), 10.4, 0.1);
        for (int map = 0; map < 3; ++map)
            VERIFY_NEAR(named(result, "contrast", "value", map), 0.5, 0.025);
    }

    void mapsThatAreNotNormalisedKeepTheirLargeContrast()
    {
        const Workspace space;
        xpcs::SimulatedMaps maps = xpcs::SimulatedMaps::ring(4, 80, 40);
        const Result normalised = space.run(jobOnMaps(space, maps));
        maps.scalings = {{100, 25}};
        maps.noise *= 100;
        const Result percent = space.run(jobOnMaps(space, maps));
        VERIFY_NEAR(named(percent, "D_mean"), named(normalised, "D_mean"),
                    0.1 * named(normalised, "D_mean", "std_error"));
    }

    void aHomodyneFileIsAJobWithThePhysicalShearTerm()
    {
        NEED_DATA();
        const Workspace space;
        const Json facts =
            inspectFile(dataFolder() / "../cases/xpcs/homodyne-config-taken-for-table/job.yaml", space.workbench, {});
        QVERIFY(facts["kind"] == "job" && facts["analysis"] == "xpcs");
        std::filesystem::copy(dataFolder() / "xpcs/flow_aps_old.hdf", space.path("flow_aps_old.hdf"));
        const Result result = space.run(readJobText(dataFolder() / "xpcs/homodyne_flow.yaml"));
        QVERIFY(result.summary["result"]["shear_form"] == "sinc2");
        VERIFY_CONTAINS(warningsOf(result), "--set shear_form=homodyne");
        VERIFY_NEAR(2.28049e-4 / named(result, "gamma_dot_mean"), 2.3, 0.1);
    }

    void theIntervalsOfSteadySpeckleAreWideEnough()
    {
        const Workspace space;
        const SpeckleRing ring{.frames = 150, .decays = 15, .pixels = 400, .modes = 3, .photons = 2};
        const Result result = space.run(ring.writeMaps(space, 40), {"model=static"});
        const Coverage coverage(result, "D_mean", 4000);
        QVERIFY(coverage.share >= 0.9 && coverage.errorRatio > 0.75 && coverage.errorRatio < 1.6);
        int unidentified = 0;
        for (int file = 0; file < 40; ++file) {
            QVERIFY(std::abs(named(result, "alpha", "value", file)) > 1e-4);
            unidentified += flagsOf(result, "alpha", file).find("unidentified") != std::string::npos ? 1 : 0;
        }
        QVERIFY(unidentified > 30);
    }

    void maskedBinsShiftNothing()
    {
        const Workspace space;
        NEED_CASE(space, "xpcs/masked-bins-shift-q-phi");
        saveHdf5(space.path("masked.hdf"), [](hid_t file) {
            const Numbers qs{0.003, 0.0042};
            const Numbers phis{-157.5, -112.5, -67.5, -22.5, 22.5, 67.5, 112.5, 157.5};
            Numbers cells;
            for (int cell = 3; cell < 16; ++cell) {
                const double q = qs[cell / 8];
                const double phase = q * 1e6 * std::cos((10 - phis[cell % 8]) * pi / 180) * 5e-5;
                cells.push_back(cell);
                addDataset(file, concat("xpcs/twotime/correlation_map/c2_", cell - 2), H5T_NATIVE_FLOAT, {24, 24},
                           stationaryMap(24, [=](int lag) {
                               return lag == 0 ? 1.3
                                               : 1 + 0.3 * std::exp(-q * q * 2000 * lag) *
                                                         square(std::sin(phase * lag) / (phase * lag));
                           }));
            }
            addPartition(file, qs, phis, cells, {"q", "phi"});
        });
        for (const auto& [q, maps] : {std::pair{"q=0.0042", 8}, {"q=0.003", 5}}) {
            const Result result = space.run(space.read("job.yaml"), {q});
            QVERIFY(result.summary["result"]["maps"] == maps);
            VERIFY_NEAR(named(result, "phi0"), 10, 1e-3);
            VERIFY_NEAR(named(result, "D_mean"), 2000, 0.1);
            VERIFY_NEAR(named(result, "gamma_dot_mean"), 5e-5, 1e-9);
        }
    }

    void aSteadyPosteriorLeavesAlphaOpen()
    {
        const Workspace space;
        NEED_CASE(space, "xpcs/posterior-stuck-at-alpha-zero");
        const Result result = space.run(space.read("job.yaml"));
        QVERIFY(result.summary["result"]["converged"] == true);
        QVERIFY(named(result, "alpha", "lower") < -1 && named(result, "alpha", "upper") > 1);
        QVERIFY(named(result, "D_mean", "lower") < 8000 && named(result, "D_mean", "upper") > 8000);
        for (const char* name : {"alpha", "D0", "D_offset"})
            QCOMPARE(flagsOf(result, name), "unidentified");
        Numbers draws = result.arrays.at("draws/D0").values;
        std::ranges::sort(draws);
        QVERIFY(draws[1999] <= named(result, "D0") && named(result, "D0") <= draws[2000]);
        QCOMPARE(space.workbench.find("xpcs")->headline(result).front().label, "D_mean");
    }

    void lagsThatWereNeverComputedAreSkipped()
    {
        const Workspace space;
        const auto runWith = [&space](double beyond) {
            std::mt19937_64 engine(1);
            std::normal_distribution noise(0.0, 0.002);
            const Numbers values = stationaryMap(
                64, [&](int lag) { return lag < 16 ? 1 + 0.5 * std::exp(-0.1 * lag) + noise(engine) : beyond; });
            return space.run(jobOnMap(space, values, {.frames = 64, .bins = {{0.005, 0}}}));
        };
        const Result result = runWith(0);
        const std::string table = space.read("out/table.csv");
        VERIFY_NEAR(named(result, "D_mean"), 4000, 50);
        VERIFY_NEAR(named(result, "contrast"), 0.5, 0.002);
        QCOMPARE(result.tables.at("g2").rowCount(), 15U);
        runWith(notANumber);
        QVERIFY(table == space.read("out/table.csv"));
    }

    void aPartitionByXAndYHasNoQ()
    {
        const Workspace space;
        NEED_CASE(space, "xpcs/xy-partition-read-as-q");
        saveHdf5(space.path("xy.hdf"), [](hid_t file) {
            addDataset(file, "xpcs/twotime/correlation_map/c2_00001", H5T_NATIVE_FLOAT, {24, 24},
                       stationaryMap(24, [](int lag) { return 1 + 0.3 * std::exp(-0.1 * lag); }));
            addPartition(file, {640}, {120}, {0}, {"x", "y"});
        });
        VERIFY_CONTAINS(errorOf([&] { space.run(space.read("job.yaml")); }), "map_names");
        const Result result = space.run(space.read("job.yaml"), {"q=0.005"});
        VERIFY_NEAR(named(result, "D_mean"), 4000, 0.1);
        QCOMPARE(named(result, "contrast", "phi"), 0);
    }
};

WARPFIT_TEST(XpcsCasesTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_cases_test.moc"
