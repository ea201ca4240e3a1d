// The cases of HDF5, NumPy and patterns in shared/cases/files. Each one's expected.md gives the right answer. Where a
// case has a script that makes its data, the test makes the like.

#include "core/base/text.h"
#include "core/io/files/hdf5_lzf.h"
#include "core/io/images/npy.h"
#include "core/io/results/result_file.h"
#include "tests/app/programs.h"
#include "tests/support/cases.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/map_jobs.h"
#include "tests/support/npy_bytes.h"

namespace warpfit::test {
namespace {

Ended runCase(const Workspace& space, const QString& words = {}, const QString& before = {})
{
    return cli(space, "run job.yaml --output-dir out --overwrite " + words, before);
}

/// The table.csv of a run, or else its errors.
std::string tableOfCase(const Workspace& space, const QString& words = {}, const QString& before = {})
{
    const Ended ended = runCase(space, words, before);
    return ended.status == 0 ? space.read("out/table.csv")
                             : concat("failed with ", words.toStdString(), ": ", ended.err);
}

Result resultOfCase(const Workspace& space)
{
    return readResultFile(space.path("out/result.h5"));
}

Json inspectionOf(const Workspace& space, const QString& file)
{
    const Ended ended = cli(space, "inspect --json " + file);
    return ended.status == 0 ? Json::parse(ended.out) : Json{{"error", ended.err}};
}

/// Frames of 32 × 40 pixels, with a spot that moves from one to the next.
Numbers movingSpot(int first, int count)
{
    Numbers pixels;
    for (int frame = first; frame < first + count; ++frame) {
        RandomStream random(1, frame, 0);
        for (int y = 0; y < 32; ++y) {
            for (int x = 0; x < 40; ++x) {
                const double mean = 20 + 300 * std::exp(-(square(x - 8.3 - frame % 23) + square(y - 11.6)) / 3.4);
                pixels.push_back(100 + std::round(mean + std::sqrt(mean) * normal(random)));
            }
        }
    }
    return pixels;
}

void saveMovingSpot(const Workspace& space, const std::string& name, int first, int count)
{
    saveHdf5(space.path(name), [&](hid_t file) {
        addDataset(file, "d", H5T_NATIVE_UINT16, {static_cast<hsize_t>(count), 32, 40}, movingSpot(first, count));
    });
}

/// The most memory that a process has had so far, in bytes.
double peakMemoryOf(const QProcess& process)
{
    std::ifstream status(concat("/proc/", process.processId(), "/status"));
    double kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == "VmHWM:")
            status >> kibibytes;
    }
    return 1024 * kibibytes;
}

class ArrayCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyDialectOfHdf5GivesThePlainTable_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("dataset");
        for (const char* name :
             {"bitshuffle", "lz4", "zstd", "blosc", "v114_compound", "latest_bool", "external", "soft", "hard"})
            QTest::newRow(name) << QString(name) + ".h5"
                                << "";
        QTest::newRow("external, named") << "external.h5"
                                         << "/entry/data/data";
        QTest::newRow("soft, named") << "soft.h5"
                                     << "/entry/data/data";
        QTest::newRow("hard, named") << "hard.h5"
                                     << "/entry/instrument/detector/data";
    }

    void everyDialectOfHdf5GivesThePlainTable()
    {
        QFETCH(QString, file);
        QFETCH(QString, dataset);
        const Workspace space;
        NEED_CASE(space, "files/hdf5-dialects");
        const std::string plain = tableOfCase(space, "--set input=h_plain.h5");
        QCOMPARE(resultOfCase(space).table.rowCount(), 8);
        QCOMPARE(
            tableOfCase(space, "--set input=" + file + (dataset.isEmpty() ? "" : " --set data.dataset=" + dataset)),
            plain);
        QCOMPARE(inspectionOf(space, file).value("frames", 0), 8);
    }

    void aFileFromANewerHdf5IsReadOrSaysSo()
    {
        const Workspace space;
        NEED_CASE(space, "files/hdf5-dialects");
        const std::string table = tableOfCase(space, "--set input=latest_gzip.h5");
        if (H5_VERS_MAJOR >= 2) {
            QCOMPARE(table, tableOfCase(space, "--set input=h_plain.h5"));
            return;
        }
        VERIFY_CONTAINS(table, "from a newer HDF5");
        VERIFY_CONTAINS(inspectionOf(space, "latest_gzip.h5").value("error", ""), "from a newer HDF5");
    }

    void aVirtualDatasetNeedsAllItsSources()
    {
        const Workspace space;
        NEED_CASE(space, "files/hdf5-dialects");
        for (const Ended& ended : {runCase(space, "--set input=virtual.h5"), cli(space, "inspect virtual.h5")}) {
            QCOMPARE(ended.status, 1);
            VERIFY_CONTAINS(ended.err, "renamed");
        }
    }

    void matlabsAxesAreReversed()
    {
        const Workspace space;
        NEED_CASE(space, "files/matlab-axes");
        QCOMPARE(runCase(space).status, 0);
        VERIFY_NEAR(cell(resultOfCase(space), "x_nm"), 1029, 1); // to which the case rounds
        VERIFY_NEAR(cell(resultOfCase(space), "y_nm"), 2065, 1);
        QCOMPARE(inspectionOf(space, "movie.mat").value("width", 0), 40);

        const Result line = space.run(space.read("curves.yaml"), {});
        QCOMPARE(line.table.rowCount(), 1);
        VERIFY_NEAR(cell(line, "a"), 2, 1e-6);
        VERIFY_NEAR(cell(line, "b"), 1, 1e-6);
        QCOMPARE(inspectionOf(space, "rows.mat").at("tables").at(0).value("rows", 0), 10);
    }

    void packedValuesAreUnpacked()
    {
        const Workspace space;
        NEED_CASE(space, "files/netcdf-packed");
        QCOMPARE(runCase(space).status, 0);
        const Result result = resultOfCase(space);
        VERIFY_NEAR(cell(result, "a"), 2, 0.005); // to which the case rounds
        VERIFY_NEAR(cell(result, "b"), 1, 0.005);
        QCOMPARE(cell(result, "n_points"), 9);
        QCOMPARE(cell(result, "n_dropped"), 1);
        QCOMPARE(inspectionOf(space, "packed.h5").at("suggested").value("y", ""), "/y");
    }

    void bracketsAreLiteralAndTwoStarsRecursive()
    {
        const Workspace space;
        NEED_CASE(space, "files/patterns");
        std::filesystem::create_directories(space.path("d/day1/rep"));
        for (const std::string name : {"d/top.csv", "d/day1/mid.csv", "d/day1/rep/deep.csv"})
            space.write(name, space.read(dataFolder() / "../cases/files/patterns" / name));
        const auto sources = [&](const QString& words) {
            const Ended ended = runCase(space, words);
            return ended.status != 0
                       ? ended.err
                       : join(std::get<Labels>(resultOfCase(space).table.column("source").values).texts, " ");
        };
        QCOMPARE(sources({}), "gel[1]_a.csv gel[1]_b.csv");
        QCOMPARE(sources("--set 'input=d/**/*.csv'"), "mid.csv deep.csv top.csv");
        // By now there is an out/table.csv.
        QCOMPARE(sources("--set 'input=./**/*.csv'"), "mid.csv deep.csv top.csv gel1_a.csv gel[1]_a.csv gel[1]_b.csv");
    }

    void aMovieInFortranOrderGivesTheSameTable()
    {
        const Workspace space;
        NEED_CASE(space, "files/fortran-npy");
        constexpr int frames = 2100; // more than one slab
        const Numbers pixels = movingSpot(0, frames);
        std::vector<int> reordered(pixels.size());
        for (std::size_t i = 0; i < pixels.size(); ++i)
            reordered[(i % 40 * 32 + i / 40 % 32) * frames + i / 1280] = static_cast<int>(pixels[i]);
        space.write("long.npy", npyFile("<u2", true, "2100, 32, 40", bytesOf<std::uint16_t>(reordered, false)));
        saveMovingSpot(space, "plain.h5", 0, frames);
        const std::string table = tableOfCase(space);
        QCOMPARE(table, tableOfCase(space, "--set input=plain.h5"));
        QCOMPARE(inspectionOf(space, "long.npy").value("frames", 0), frames);
    }

    void aMovieStaysWithinItsMemory_data()
    {
        QTest::addColumn<int>("depth");
        QTest::addColumn<int>("side");
        QTest::newRow("the case's chunks") << 32 << 128;
        QTest::newRow("every frame in each chunk") << 1024 << 16;
        QTest::newRow("one chunk") << 1024 << 500;
    }

    void aMovieStaysWithinItsMemory()
    {
        QFETCH(int, depth);
        QFETCH(int, side);
        const Workspace space;
        NEED_CASE(space, "files/hdf5-cache-memory");
        const auto chunk = std::vector<hsize_t>{hsize_t(depth), hsize_t(side), hsize_t(side)};
        const QByteArray packed = qCompress(QByteArray(2LL * depth * side * side, 1), 1).mid(4); // after Qt's length
        saveHdf5(space.path("movie.h5"), [&](hid_t file) {
            const h5::Handle movie =
                addDataset(file, "m", H5T_STD_U16LE, {1024, 500, 500}, {}, chunked(chunk, {H5Z_FILTER_DEFLATE}));
            for (hsize_t frame = 0; frame < 1024; frame += depth) {
                for (hsize_t y = 0; y < 500; y += side) {
                    for (hsize_t x = 0; x < 500; x += side)
                        h5::checked(H5Dwrite_chunk(movie, H5P_DEFAULT, 0, std::array{frame, y, x}.data(), packed.size(),
                                                   packed.data()));
                }
            }
        });
        QProcess run;
        start(run, space, "exec warpfit-cli run job.yaml --output-dir out --threads 1");
        double peak = 0;
        runsUntil(run, [&] {
            peak = std::max(peak, peakMemoryOf(run));
            return false;
        });
        const Ended ended = finish(run);
        QVERIFY2(ended.status == 0, ended.err.c_str());
        QCOMPARE(summaryIn(space, "out").at("result").value("frames", 0), 1024);
        QVERIFY2(isSanitized || (peak > 0 && peak < 200e6), byteSize(peak).c_str());
    }

    void aThousandDatasetsAreEachTheirOwnCurve()
    {
        const Workspace space;
        std::vector<std::string> names;
        saveHdf5(space.path("data.h5"), [&](hid_t file) {
            for (int i = 0; i < 1000; ++i)
                addDataset(file, names.emplace_back(concat("/run", i)), H5T_NATIVE_DOUBLE, {3},
                           {0, 1.0 + i, 2.0 + 2 * i});
        });
        space.write("job.yaml",
                    fitJob(concat("input: data.h5, formula: k*x, parameters: {k: 1}, y: [", join(names, ", "), "]")));
        QCOMPARE(runCase(space).status, 0);
        const Result result = resultOfCase(space);
        for (int i = 0; i < 1000; ++i)
            VERIFY_NEAR(cell(result, "k", i), i + 1, 1e-3);
        QCOMPARE(inspectionOf(space, "data.h5").at("tables").size(), 1000);
    }

    void moreFilesThanMayBeOpenGiveOneMovie()
    {
        const Workspace space;
        NEED_CASE(space, "files/hdf5-many-files");
        constexpr int frames = 400;
        std::filesystem::create_directory(space.path("frames"));
        const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        const h5::Handle whole = spaceOf({frames, 32, 40});
        for (int i = 0; i < frames; ++i) {
            saveMovingSpot(space, concat("frames/f_", i, ".h5"), i, 1);
            const Numbers pixels = movingSpot(i, 1);
            space.write(concat("frames/f_", i, ".npy"),
                        npyFile("<u2", false, "32, 40", bytesOf<std::uint16_t>({pixels.begin(), pixels.end()}, false)));
            const std::array<hsize_t, 6> box{hsize_t(i), 0, 0, 1, 32, 40};
            H5Sselect_hyperslab(whole, H5S_SELECT_SET, box.data(), nullptr, &box[3], nullptr);
            H5Pset_virtual(creation, whole, concat("frames/f_", i, ".h5").c_str(), "d", spaceOf({1, 32, 40}));
        }
        saveHdf5(space.path("virtual.h5"), [&](hid_t file) {
            addDataset(file, "m", H5T_NATIVE_UINT16, {frames, 32, 40}, {}, creation);
        });
        saveMovingSpot(space, "whole.h5", 0, frames);
        const std::string table = tableOfCase(space, "--set input=whole.h5");
        QVERIFY(std::ranges::count(table, '\n') > frames);
        for (const char* words : {"", "--set 'input=frames/*.npy'", "--set input=virtual.h5"})
            QCOMPARE(tableOfCase(space, words, "ulimit -n 256;"), table);
    }

    void aMapInOneChunkGivesTheSameFitAsInTiles()
    {
        const Workspace space;
        NEED_CASE(space, "files/one-chunk-map");
        constexpr hsize_t side = 1100; // over 4 MiB
        const Numbers map = wholeMap(staticMap(side, 0.02), 0);
        for (const auto& [name, tile] : {std::pair<std::string, hsize_t>{"one.hdf", side}, {"tiles.hdf", 256}}) {
            const std::vector<hsize_t> chunk{tile, tile};
            saveHdf5(space.path(name), [&](hid_t file) {
                addDataset(file, "xpcs/twotime/correlation_map/c2_00001", H5T_NATIVE_FLOAT, {side, side}, map,
                           chunked(chunk, {h5::lzfFilter}));
                addDataset(file, "xpcs/twotime/processed_bins", H5T_NATIVE_INT, {1}, {1});
                addDataset(file, "xpcs/qmap/dynamic_v_list_dim0", H5T_NATIVE_DOUBLE, {1}, {0.0054});
                addDataset(file, "xpcs/qmap/dynamic_v_list_dim1", H5T_NATIVE_DOUBLE, {1}, {0});
                addDataset(file, "entry/instrument/detector_1/frame_time", H5T_NATIVE_DOUBLE, {1}, {1});
            });
        }
        const std::string table = tableOfCase(space, "--set input=tiles.hdf");
        QCOMPARE(tableOfCase(space), table);
        QCOMPARE(tableOfCase(space, "--set performance.strategy_override=streaming"), table);
        QCOMPARE(inspectionOf(space, "one.hdf").value("frames", 0), 1100);
    }
};

WARPFIT_TEST(ArrayCasesTest);

} // namespace
} // namespace warpfit::test

#include "array_cases_test.moc"
