#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/files/hdf5_lzf.h"
#include "core/io/results/result_file.h"
#include "core/job/inspect.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/map_jobs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

using namespace xpcs;

constexpr const char* firstMap = "/xpcs/twotime/correlation_map/c2_00001";
constexpr const char* secondMap = "/xpcs/twotime/correlation_map/c2_00002";

/// Replaces a dataset of maps.hdf, or with no shape removes it.
void replace(const Workspace& space, const char* name, const std::vector<hsize_t>& shape = {}, Numbers values = {})
{
    const h5::Handle file(H5Fopen(space.path("maps.hdf").c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    H5Ldelete(file, name, H5P_DEFAULT);
    values.resize(10'000, 1);
    if (!shape.empty())
        h5::writeArray(file, name, H5T_NATIVE_DOUBLE, shape, values.data());
}

void copyReference(const Workspace& space, const char* name, const char* as, std::size_t length = 1 << 20)
{
    space.write(as, InputFile(dataFolder() / "xpcs" / name).head(length));
}

Numbers phisOf(const Result& result)
{
    return result.arrays.at("maps/phi").values;
}

SimulatedMaps smallRing()
{
    SimulatedMaps maps = staticMap(30, 0.01);
    maps.experiment.bins = {{0.0054, 0}, {0.0054, 90}, {0.0054, 180}, {0.0054, 270}};
    maps.scalings = {{1, 0.1}, {1, 0.2}, {1, 0.3}, {1, 0.4}};
    return maps;
}

class XpcsInputTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void compressionChangesNothing()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(150, 0.01);
        const std::string plain = space.tableOf(jobOnMaps(space, maps));
        const auto size = std::filesystem::file_size(space.path("maps.hdf"));
        for (const int filter : {H5Z_FILTER_DEFLATE, h5::lzfFilter}) {
            QVERIFY(space.tableOf(jobOnMaps(space, maps, filter)) == plain);
            QVERIFY(std::filesystem::file_size(space.path("maps.hdf")) < size);
        }
    }

    void theUpperTriangleIsUsedUnlessItIsEmpty()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(90, 0.01);
        const Numbers upper = wholeMap(maps, 0);
        const std::string table = space.tableOf(jobOnMap(space, upper, maps.experiment));
        Numbers lower(upper.size());
        Numbers full = upper;
        for (std::size_t i = 0; i < upper.size(); ++i) {
            lower[i] = i % 91 == 0 ? 9 : upper[i % 90 * 90 + i / 90];
            full[i] += i / 90 >= i % 90 ? 5 : 0;
        }
        QVERIFY(space.tableOf(jobOnMap(space, full, maps.experiment)) == table);
        const std::string job = jobOnMap(space, lower, maps.experiment);
        QVERIFY(space.tableOf(job) == table);

        // The same bytes in Fortran order are the transpose.
        for (std::size_t i = 0; i < upper.size(); ++i)
            lower[i] = full[i % 90 * 90 + i / 90];
        jobOnMap(space, lower, maps.experiment);
        std::string bytes = space.read("map.npy");
        space.write("map.npy", bytes.replace(bytes.find("False"), 5, "True "));
        QVERIFY(space.tableOf(job) == table);
    }

    void gapsAreSkippedAndKeepTheirTime()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(100, 0);
        Numbers values = wholeMap(maps, 0);
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (i / 100 == 69 || i % 100 == 69)
                values[i] = 0;
            if ((i / 100 == 10 || i % 100 == 10) && values[i] != 0)
                values[i] = 50;
        }
        values[205] = notANumber;
        values[399] = unbounded;
        const Result result = space.run(jobOnMap(space, values, maps.experiment), {"bad_frames=[11]"});
        QVERIFY(result.summary["items"] == 97 * 96 / 2 - 2);
        VERIFY_NEAR(named(result, "alpha"), -0.5, 1e-8);
        VERIFY_CONTAINS(warningsOf(result), "all zero: 70.");
        const Result later =
            space.run(jobOnMap(space, wholeMap(maps, 0), maps.experiment), {"frames=[11, 200]", "min_lag=3"});
        QVERIFY(later.summary["items"] == 87 * 86 / 2);
        VERIFY_CONTAINS(warningsOf(later), "only 100, so its last is used");
    }

    void anglesAreWrappedAndRangesIncludeTheirEnds()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, smallRing());
        for (const auto& [ranges, phis] :
             std::vector<std::pair<std::string, Numbers>>{{"null", {-90, 0, 90, 180}},
                                                          {"[[0, 90]]", {0, 90}},
                                                          {"[[170, -90]]", {-90, 180}},
                                                          {"[[-180, -170], [260, 280]]", {-90, 180}},
                                                          {"[[0, 360]]", {-90, 0, 90, 180}},
                                                          {"[[90, 90]]", {90}}})
            QCOMPARE(phisOf(space.run(job, {"angles=" + ranges})), phis);
        VERIFY_NEAR(named(space.run(job), "contrast"), 0.4, 0.02);
    }

    void mapsFollowTheListOfBinsAndRingsStayApart()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, smallRing());
        replace(space, "/xpcs/qmap/dynamic_index_mapping");
        replace(space, "/xpcs/qmap/dynamic_v_list_dim0", {3}, {0.003, 0.0054, 0.0058});
        replace(space, "/xpcs/twotime/processed_bins", {4}, {7, 10, 5, 11});
        const Result result = space.run(job, {"q=0.0055"});
        QCOMPARE(phisOf(result), Numbers({0, 180}));
        VERIFY_NEAR(named(result, "contrast", "value", 0), 0.3, 0.02);
        VERIFY_NEAR(named(result, "contrast", "value", 1), 0.1, 0.02);
        VERIFY_CONTAINS(errorOf([&] { space.run(job); }), "several rings: 0.0054, 0.0058");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"q=0.003"}); }),
                        "over 5% from every ring of maps.hdf. Those are at 0.0054, 0.0058");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"q=[0.0054, 0.0055]"}); }), "names the ring at 0.0054 twice");
        VERIFY_CONTAINS(warningsOf(space.run(job, {"q=0.0054", "dt=2"})), "the file's is 1 s");

        const Result all = space.run(job, {"q=all"});
        QVERIFY(space.repeatsTable(job, {"q=[0.0058, 0.0054]"}));
        QCOMPARE(named(all, "D_mean"), named(result, "D_mean"));
        QCOMPARE(named(all, "D_mean", "q"), 0.0054);
        QCOMPARE(named(all, "D_mean", "value", 1), named(space.run(job, {"q=0.0058"}), "D_mean"));
        QCOMPARE(named(all, "alpha", "q", 1), 0.0058);
        QCOMPARE(all.arrays.at("rings/1/covariance").values, result.arrays.at("covariance").values);
    }

    void ringsThatAreCloseAreStillFittedApart()
    {
        const Workspace space;
        SimulatedMaps maps = staticMap(30, 0.01);
        maps.experiment.bins = {{0.0054, 0}, {0.00545, 0}, {0.0055, 0}};
        const std::string job = jobOnMaps(space, maps);
        QCOMPARE(space.run(job, {"q=all"}).summary["result"]["rings"].size(), 3U);
        QVERIFY(space.repeatsTable(job, {"q=[0.0054, 0.00545, 0.0055]"}));
    }

    void stacksOfRingsAreReadInEveryLayout()
    {
        constexpr std::size_t side = 30;
        constexpr std::size_t area = side * side;
        const Workspace space;
        SimulatedMaps maps = staticMap(side, 0.01);
        maps.experiment.bins = {{0.0054, 0}, {0.003, 0}};
        const std::string expected = space.tableOf(jobOnMaps(space, maps), {"q=all"});
        Numbers first(2 * area);
        Numbers last(2 * area);
        Numbers upsideDown(2 * area);
        for (std::size_t ring = 0; ring < 2; ++ring) {
            const Numbers upper = wholeMap(maps, static_cast<int>(ring));
            for (std::size_t i = 0; i < area; ++i)
                first[ring * area + i] = last[2 * i + ring] =
                    upsideDown[ring * area + (side - 1 - i / side) * side + i % side] =
                        static_cast<float>(upper[i] + upper[i % side * side + i / side]);
        }
        const auto tableOf = [&](const char* q = "[0.0054, 0.003]") {
            return space.tableOf(concat("{analysis: xpcs, model: static, dt: 1, input: stack, q: ", q, "}"));
        };
        const auto npy = [](const char* shape, const Numbers& values) {
            return npyFile("<f8", false, shape, {reinterpret_cast<const char*>(values.data()), 8 * values.size()});
        };
        for (const std::string& bytes :
             {npy("2, 30, 30", first), npy("30, 30, 2", last), zipFile({{"data.npy", npy("2, 30, 30", first)}})}) {
            space.write("stack", bytes);
            QVERIFY(tableOf() == expected);
        }
        const char* nexus = "entry1/twotime/two_time_corr_func";
        saveHdf5(space.path("stack"), [&](hid_t file) {
            addDataset(file, "g12b", H5T_NATIVE_FLOAT, {side, side, 2}, last);
        });
        QVERIFY(tableOf() == expected);
        QVERIFY(inspectFile(space.path("stack"), space.workbench, {})["layout"] == "pychx");
        for (const Numbers* values : {&first, &upsideDown}) {
            saveHdf5(space.path("stack"), [&](hid_t file) {
                h5::writeTextAttribute(addDataset(file, nexus, H5T_NATIVE_FLOAT, {2, side, side}, *values),
                                       "time_origin_location", "lower_left");
            });
            QVERIFY(tableOf() == expected);
        }
        VERIFY_CONTAINS(errorOf([&] { tableOf("0.003"); }), "It has 2 maps, and q gives 1");
        space.write("stack", npy("5, 5, 5", Numbers(125, 1)));
        VERIFY_CONTAINS(errorOf([&] { tableOf(); }), "whether its rings come first or last");
    }

    void withAnAgeTheExponentDoesNotDependOnTheFrames()
    {
        const Workspace space;
        const SimulatedMaps maps = staticMap(100, 0);
        const std::string job = jobOnMap(space, wholeMap(maps, 0), maps.experiment);
        QVERIFY(std::abs(named(space.run(job, {"frames=[21, 100]"}), "alpha") + 0.5) > 0.2);
        const Result later = space.run(job, {"frames=[21, 100]", "age=0"});
        VERIFY_NEAR(named(later, "alpha"), -0.5, 1e-6);
        VERIFY_NEAR(named(later, "D0"), 20'000, 0.1);
        QCOMPARE(later.tables.at("rates").column("t").number(0), 21);
        QVERIFY(later.summary["items"] == 79 * 78 / 2);

        // The same frames in a file of their own.
        Numbers cut;
        const Numbers whole = wholeMap(maps, 0);
        for (std::size_t i = 2000; i < whole.size(); ++i) {
            if (i % 100 >= 20)
                cut.push_back(whole[i]);
        }
        VERIFY_NEAR(named(space.run(jobOnMap(space, cut, staticMap(80, 0).experiment), {"age=20"}), "alpha"), -0.5,
                    1e-6);
    }

    void aDamagedFileIsRefusedByWhatItLacks()
    {
        const Workspace space;
        const auto refusal = [&](const char* name, const std::vector<hsize_t>& shape = {}, const Numbers& values = {}) {
            const std::string job = jobOnMaps(space, smallRing());
            replace(space, name, shape, values);
            return errorOf([&] { space.run(job); });
        };
        VERIFY_CONTAINS(refusal(secondMap),
                        "maps.hdf: /xpcs/twotime/processed_bins lists 4 bins, but there are 3 maps");
        VERIFY_CONTAINS(refusal(secondMap, {20, 20}), "c2_00002 is 20 × 20, but");
        VERIFY_CONTAINS(refusal(firstMap, {30, 20}), "must be square");
        VERIFY_CONTAINS(refusal("/xpcs/twotime/processed_bins"), "processed_bins is missing");
        VERIFY_CONTAINS(refusal("/xpcs/twotime/processed_bins", {4}, {0, 1, 2, 3}), "belongs to bin 0");
        VERIFY_CONTAINS(refusal("/xpcs/qmap/dynamic_v_list_dim1"), "dynamic_v_list_dim1 is missing");
        VERIFY_CONTAINS(refusal("/entry"), "dt is missing");
        VERIFY_CONTAINS(refusal("/xpcs/twotime"), "layout is unknown");
        h5::createGroup(h5::Handle(H5Fopen(space.path("maps.hdf").c_str(), H5F_ACC_RDWR, H5P_DEFAULT)),
                        "/xpcs/multitau")
            .close();
        replace(space, "/xpcs/multitau/normalized_g2", {5, 4});
        replace(space, "/xpcs/multitau/normalized_g2_err", {5, 4});
        replace(space, "/xpcs/multitau/delay_list", {5}, {1, 2, 3, 4, 5});
        const std::string job = "{analysis: xpcs, model: static, input: maps.hdf}";
        VERIFY_CONTAINS(errorOf([&] { space.run(job); }), "only multi-tau results");
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"model=g2", "frames=[1, 9]"}); }), "frames cannot be applied");
        replace(space, "/xpcs/multitau/normalized_g2", {4, 5});
        VERIFY_CONTAINS(errorOf([&] { space.run(job, {"model=g2"}); }), "must be lags × bins, which is 5 × 4");
        space.write("maps.hdf", "q,phi\n");
        VERIFY_CONTAINS(errorOf([&] { space.run(job); }), "none of them");
    }

    void aTruncatedFileIsRefused()
    {
        NEED_DATA();
        const Workspace space;
        for (const auto& [file, cause] : {std::pair{"flow_aps_u.hdf", "truncated"},
                                          {"homodyne_cache.npz", "cut short"},
                                          {"yolk_plasma_two_time.npy", "cut short"}}) {
            copyReference(space, file, "cut", 15'000);
            const std::string error =
                errorOf([&] { space.run("{analysis: xpcs, model: static, input: cut, q: 1, dt: 1}"); });
            VERIFY_CONTAINS(error, "cut: ");
            VERIFY_CONTAINS(error, cause);
        }
    }

    void anOldFileWithNoListNamesItsBins()
    {
        NEED_DATA();
        const Workspace space;
        copyReference(space, "flow_aps_old.hdf", "maps.hdf");
        const Json facts = inspectFile(space.path("maps.hdf"), space.workbench, {});
        QVERIFY(facts["analysis"] == "xpcs" && facts["maps"] == 8 && facts["rings"].size() == 2);
        replace(space, "/exchange/C2T_all/g2_00002");
        const Result result = space.run(referenceFlowJob(), {"input=maps.hdf"});
        QVERIFY(result.summary["result"]["maps"] == 5);
        VERIFY_NEAR(result.summary["result"]["sigma"].get<double>(), 0.004, 1e-4);
    }

    void aBadJobIsRefusedByItsKey()
    {
        const Workspace space;
        const std::string job = jobOnMaps(space, smallRing());
        for (const auto& [overrides, message] : std::vector<std::pair<std::vector<std::string>, const char*>>{
                 {{"angles=[[10, 20]]"}, "angles matches none"},
                 {{"angles=[10, 20]"}, "angles is"},
                 {{"frames=[5, 7]"}, "frames is"},
                 {{"frames=[28, -1]"}, "frames leaves 3"},
                 {{"bad_frames=[0]"}, "bad_frames is"},
                 {{"min_lag=29"}, "min_lag is 29"},
                 {{"model=laminar_flow", "gap=null"}, "gap is missing"},
                 {{"model=null"}, "model is missing"},
                 {{"q=[0.0054, none]"}, "q is"},
                 {{"qmap=maps.hdf"}, "qmap applies only where task is correlate"},
                 {{"model=g2", "method=mcmc"}, "model g2 has only nlsq"},
                 {{"parameters.D0={min: 5, max: 4}"}, "parameters.D0 has min 5 above max 4"},
                 {{"parameters.alpha.start=3"}, "parameters.alpha.start is 3"},
                 {{"parameters.D0.prior.mean=3"}, "parameters.D0.prior needs"},
                 {{"parameters.gamma.start=3"}, "parameters.gamma"}})
            VERIFY_CONTAINS(errorOf([&, &overrides = overrides] { space.run(job, overrides); }), message);
    }

    void severalFilesShareOneTable()
    {
        const Workspace space;
        SimulatedMaps maps = smallRing();
        const std::string job = jobOnMaps(space, maps);
        const Result alone = space.run(job);
        writeApsFile(space.path("run_10.hdf"), maps.file());
        maps.truth[0] /= 2;
        writeApsFile(space.path("run_9.hdf"), maps.file());
        const Result both = space.run(job, {"input=run_*.hdf"});
        QCOMPARE(both.table.rowCount(), 2 * alone.table.rowCount());
        QCOMPARE(both.table.column("source").text(0), "run_9.hdf");
        QCOMPARE(named(both, "D0", "value", 1), named(alone, "D0"));
        QCOMPARE(readResultFile(space.path("out/result.h5")).arrays.at("files/2/covariance").values,
                 alone.arrays.at("covariance").values);
    }

    void aHomodyneFileIsTranslatedAndItsDifferencesAreNamed()
    {
        const Workspace space;
        jobOnMaps(space, smallRing());
        const std::string file = R"(
analysis_settings: {static_mode: true, model_description: x}
analyzer_parameters: {dt: 1, start_frame: 1, end_frame: null, temperature: 300}
experimental_data: {file_path: maps.hdf}
phi_filtering: {enabled: true, tolerance: 30, target_ranges: [{min_angle: 10, max_angle: 20}]}
initial_parameters: {parameter_names: [D0, alpha, D_offset, phi_0], values: [1e4, -0.5, 0, 1], active_parameters: [D0], fixed_parameters: {D_offset: 1e3}}
parameter_space: {bounds: [{name: D0, max: 1.5e4}, {name: contrast, min: 0, max: 0.01}]}
optimization: {method: auto, nlsq: {loss: soft_l1, cmaes: {enable: true}, anti_degeneracy: {per_angle_mode: constant}}}
performance: {strategy_override: chunked}
logging: {level: INFO}
)";
        const Result result = space.run(file);
        QCOMPARE(named(result, "D0"), 1.5e4);
        QCOMPARE(named(result, "D_offset"), 1e3);
        QCOMPARE(flagsOf(result, "alpha"), "fixed");
        for (const char* part :
             {"All are used", "scaling: shared",
              "ignored: analysis_settings.model_description, analyzer_parameters.temperature, phi_filtering.tolerance, "
              "optimization.nlsq.cmaes, optimization.nlsq.anti_degeneracy, logging."})
            VERIFY_CONTAINS(warningsOf(result), part);
        QCOMPARE(flagsOf(space.run(file, {"parameters.D0.max=1e5"}), "D0"), "");
        QVERIFY(space.tableOf(result.job) == space.tableOf(file));
        VERIFY_CONTAINS(errorOf([&] { space.run(file, {"fallback_to_all_angles=false"}); }), "angles matches none");
    }

    void homodynesSamplingKeysAreCarriedOver()
    {
        const Workspace space;
        jobOnMaps(space, smallRing());
        const Node job = parseYaml(space
                                       .run(R"(
analysis_settings: {static_mode: true}
analyzer_parameters: {dt: 1}
experimental_data: {file_path: maps.hdf}
optimization:
  method: mcmc
  mcmc: {num_chains: 7}
  cmc: {enable: true, sharding: {num_shards: 3}, per_shard_mcmc: {num_chains: 2, num_warmup: 150, num_samples: 120}}
)")
                                       .job,
                                   "job");
        for (const auto& [key, value] : {std::pair{"method", "cmc"},
                                         {"cmc.shards", "3"},
                                         {"mcmc.chains", "2"},
                                         {"mcmc.warmup", "150"},
                                         {"mcmc.draws", "120"}})
            QCOMPARE(job.find(key)->text, value);
    }

    void theReferenceFilesGiveTheirOwnFrameTime()
    {
        NEED_DATA();
        const Workspace space;
        for (const char* file : {"flow_aps_u.hdf", "flow_aps_old.hdf"}) {
            const std::string job = referenceFlowJob(file);
            QCOMPARE(named(space.run(job, {"dt=null"}), "D0"), named(space.run(job), "D0"));
        }
    }
};

WARPFIT_TEST(XpcsInputTest);

} // namespace
} // namespace warpfit::test

#include "xpcs_input_test.moc"
