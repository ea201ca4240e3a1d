#include "core/curves/array_curves.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/data/numeric_array.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/images/image_series.h"
#include "core/job/settings/file_pattern.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/support/zip_bytes.h"

#include <numeric>

namespace warpfit::test {
namespace {

/// The name and slope of each curve through the origin, as "a=2; b=3", or else the error.
std::string slopesOf(const Workspace& space, const std::string& keys)
{
    std::vector<std::string> slopes;
    const std::string error = errorOf([&] {
        const Result result = space.run(fitJob(keys + ", formula: k*x, parameters: {k: 1}"));
        for (std::size_t i = 0; i < result.table.rowCount(); ++i)
            slopes.push_back(concat(result.table.column("name").text(i), "=", roundedNumber(cell(result, "k", i), 5)));
    });
    return error.empty() ? join(slopes, "; ") : error;
}

std::string valuesOf(const Workspace& space, const std::string& dataset)
{
    std::vector<std::string> values;
    for (const double value : openHdf5Array(space.path("a.h5"), dataset)->all())
        values.push_back(std::isnan(value) ? "-" : roundedNumber(value, 6));
    return join(values, " ");
}

void addNumber(hid_t dataset, const char* name, double value)
{
    h5::writeAttribute(dataset, name, H5T_NATIVE_DOUBLE, &value);
}

std::string unpacked(int filter, const std::vector<unsigned>& settings, const std::string& chunk)
{
    try {
        std::string bytes(h5::unpackedSize(filter, settings, chunk), '\0');
        h5::unpackChunk(filter, settings, chunk, bytes);
        return bytes;
    } catch (const h5::Error& error) {
        return error.what();
    }
}

std::string bigEndian(std::uint64_t number, int length)
{
    std::string bytes;
    for (int i = length - 1; i >= 0; --i)
        bytes += static_cast<char>(number >> 8U * i);
    return bytes;
}

class ArrayFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aMovieReadsAlikeWhateverItsChunksAndTheBudget_data()
    {
        QTest::addColumn<std::vector<hsize_t>>("chunk");
        QTest::addColumn<std::vector<int>>("filters");
        using Chunk = std::vector<hsize_t>;
        const std::vector both{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
        QTest::newRow("a frame each") << Chunk{1, 90, 110} << both;
        QTest::newRow("plain tiles") << Chunk{50, 32, 32} << std::vector<int>();
        QTest::newRow("thousands of columns") << Chunk{300, 2, 3} << both;
        QTest::newRow("large, past the edges") << Chunk{280, 90, 100} << std::vector{H5Z_FILTER_DEFLATE};
        QTest::newRow("one shuffled chunk") << Chunk{300, 90, 110} << both;
        QTest::newRow("checksum first") << Chunk{300, 90, 110}
                                        << std::vector{H5Z_FILTER_FLETCHER32, H5Z_FILTER_DEFLATE};
    }

    void aMovieReadsAlikeWhateverItsChunksAndTheBudget()
    {
        QFETCH(std::vector<hsize_t>, chunk);
        QFETCH(std::vector<int>, filters);
        const Workspace space;
        constexpr std::int64_t pixels = 9900;
        Numbers values(300 * pixels);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = static_cast<double>(i % 65521);
        saveHdf5(space.path("a.h5"), [&](hid_t file) {
            addDataset(file, "m", H5T_STD_U16BE, {300, 90, 110}, values, chunked(chunk, filters));
        });
        for (const std::size_t mebibytes : {12, 24, 1000}) {
            const ReadLimitsGuard limits({mebibytes << 20U, space.path("")});
            const std::unique_ptr<ImageFile> movie = openImageFile(space.path("a.h5"));
            for (const IndexRange frames : {IndexRange{0, 16}, {270, 30}, {40, 131}, {0, 300}, {299, 1}}) {
                std::vector<std::uint16_t> read(frames.count * pixels);
                movie->read(frames, std::as_writable_bytes(std::span(read)));
                QVERIFY(std::ranges::equal(read, std::span(values).subspan(frames.first * pixels, read.size())));
            }
        }
    }

    void aChunkThatCannotBeUnpackedWithinTheBudgetIsRefused()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            addDataset(file, "m", H5T_NATIVE_DOUBLE, {100, 40, 40}, Numbers(160'000, 1),
                       chunked({100, 40, 40}, {H5Z_FILTER_SHUFFLE}));
        });
        const ReadLimitsGuard limits({std::size_t{2} << 20U, space.path("")});
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(openImageFile(space.path("a.h5"))); }), "host_memory_mb");
    }

    void bitshuffleIsUndoneBitByBit()
    {
        // 27 values of 3 bytes: a block of 16, one of 8, and three that are left as they are.
        std::string plain(81, '\0');
        std::ranges::generate(plain, [next = 7U]() mutable { return static_cast<char>((next = next * 73 + 5) >> 3U); });
        std::string shuffled = std::string(72, '\0') + plain.substr(72);
        for (const auto& [first, count] : {std::pair{0U, 16U}, {16U, 8U}}) {
            for (unsigned from = 0; from < 24 * count; ++from) {
                const unsigned to = from % 24 * count + from / 24;
                const unsigned bit = static_cast<unsigned char>(plain[3 * first + from / 8]) >> from % 8 & 1U;
                shuffled[3 * first + to / 8] = static_cast<char>(shuffled[3 * first + to / 8] | bit << to % 8);
            }
        }
        QCOMPARE(unpacked(h5::bitshuffleFilter, {0, 4, 3, 16, 0}, shuffled), plain);
    }

    void lz4HasPackedAndPlainBlocks()
    {
        const std::string literals = "\x40"
                                     "abcd"; // a token for four literal bytes
        const std::string chunk =
            bigEndian(6, 8) + bigEndian(4, 4) + bigEndian(5, 4) + literals + bigEndian(2, 4) + "ef";
        QCOMPARE(unpacked(h5::lz4Filter, {}, chunk), "abcdef");
        for (std::size_t length = 0; length < chunk.size(); ++length)
            VERIFY_CONTAINS(unpacked(h5::lz4Filter, {}, chunk.substr(0, length)), "damaged");
        VERIFY_CONTAINS(unpacked(h5::lz4Filter, {}, bigEndian(4'000'000'000, 8) + chunk.substr(8)), "the limit is");
        const h5::ExpectedChunkSize expected(8);
        VERIFY_CONTAINS(unpacked(h5::lz4Filter, {}, chunk), "damaged");
    }

    void netcdfsAttributesSayWhatValuesMean()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            const h5::Handle bytes = addDataset(file, "unsigned", H5T_NATIVE_INT8, {3}, {1, -2, -1});
            h5::writeTextAttribute(bytes, "_Unsigned", "true");
            addNumber(bytes, "_FillValue", -1);
            addNumber(bytes, "scale_factor", 0.5);
            addNumber(addDataset(file, "single", H5T_NATIVE_FLOAT, {2}, {1, -999.9}), "missing_value", -999.9);
            h5::writeTextAttribute(addDataset(file, "slip", H5T_NATIVE_INT, {1}, {1}), "add_offset", "ten");

            const h5::Handle creation = chunked({2});
            const double fill = 9.9692099683868690e+36; // NC_FILL_DOUBLE
            H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
            H5Dwrite_chunk(addDataset(file, "unfinished", H5T_NATIVE_DOUBLE, {4}, {}, creation), H5P_DEFAULT, 0,
                           std::array<hsize_t, 1>{}.data(), 16, std::array{3.0, 4.0}.data());

            const h5::Handle movie = addDataset(file, "movie", H5T_NATIVE_INT16, {1, 1, 2}, {4, -6});
            addNumber(movie, "scale_factor", 0.25);
            addNumber(movie, "add_offset", 10);
        });
        QCOMPARE(valuesOf(space, "unsigned"), "0.5 127 -");
        QCOMPARE(valuesOf(space, "single"), "1 -");
        QCOMPARE(valuesOf(space, "unfinished"), "3 4 - -");
        VERIFY_CONTAINS(errorOf([&] { valuesOf(space, "slip"); }), "add_offset is not a number");
        QCOMPARE(ImageSeries(openImageFile(space.path("a.h5"))).image(0), (std::vector<float>{11, 8.5}));
    }

    void curvesAreRowsOrColumnsAsTheirWriterSawThem()
    {
        const Workspace space;
        const Numbers inColumns{2, 3, 4, 6, 6, 9}; // 3 × 2
        saveHdf5(space.path("a.h5"), [&](hid_t file) {
            addDataset(file, "t", H5T_NATIVE_INT, {3}, {1, 2, 3});
            addDataset(file, "v", H5T_NATIVE_INT, {3, 2}, inColumns);
            h5::writeTextAttribute(addDataset(file, "m", H5T_NATIVE_INT, {3, 2}, inColumns), "MATLAB_class", "int32");
            h5::writeTextAttribute(addDataset(file, "c", H5T_NATIVE_INT, {1, 3}, {5, 10, 15}), "MATLAB_class", "int32");
        });
        VERIFY_CONTAINS(slopesOf(space, "input: a.h5, x: t, y: v"), "Set curves_in to columns");
        QCOMPARE(slopesOf(space, "input: a.h5, x: t, y: [v, c], curves_in: columns"), "/v[0]=2; /v[1]=3; /c=5");
        QCOMPARE(slopesOf(space, "input: a.h5, x: t, y: [m, c]"), "/m[0]=2; /m[1]=3; /c=5");

        space.write("c.npy", npyFile("<i2", false, "2, 3", bytesOf<std::int16_t>({4, 1, 5, 8, 2, 10}, false)));
        space.write("f.npy", npyFile("<i2", true, "2, 3", bytesOf<std::int16_t>({4, 8, 1, 2, 5, 10}, false)));
        for (const char* name : {"c.npy", "f.npy"})
            QCOMPARE(slopesOf(space, concat("input: ", name, ", x: 2, curves_in: columns")), "[0]=4; [2]=5");
    }

    void eachYOfAPairHasItsOwnX()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            addDataset(file, "a", H5T_NATIVE_INT, {2}, {1, 2});
            addDataset(file, "b", H5T_NATIVE_INT, {2}, {3, 4});
            addDataset(file, "c", H5T_NATIVE_INT, {3}, {5, 6, 7});
            addDataset(file, "d", H5T_NATIVE_INT, {3}, {8, 9, 10});
        });
        const curves::CurveChoice choice{.x = {{"x", Node::plain("a")}, {"x", Node::plain("c")}},
                                         .y = {{"y", Node::plain("b")}, {"y", Node::plain("d")}},
                                         .paired = true};
        std::string points;
        curves::curvesOfArrays(
            space.path("a.h5"), choice, 100, [](double /*values*/) {},
            [&](const curves::RawCurve& curve) {
                QVERIFY(curve.columns[1].empty());
                points +=
                    concat(curve.name, " ", curve.columns[0].back(), " ", curve.columns[curves::yColumn].back(), ";");
            });
        QCOMPARE(points, "/b 2 4;/d 7 10;");
    }

    void linksLeadToOneDatasetAndBrokenOnesBlockNothingElse()
    {
        const Workspace space;
        saveHdf5(space.path("b.h5"), [](hid_t file) {
            addDataset(file, "v", H5T_NATIVE_INT, {2}, {3, 6});
            H5Lcreate_external("./a.h5", "/", file, "back", H5P_DEFAULT, H5P_DEFAULT);
        });
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            addDataset(file, "run/t", H5T_NATIVE_INT, {2}, {1, 2});
            H5Lcreate_soft("/run/t", file, "a_time", H5P_DEFAULT, H5P_DEFAULT);
            H5Lcreate_hard(file, "/", file, "run/up", H5P_DEFAULT, H5P_DEFAULT);
            H5Lcreate_external("b.h5", "/", file, "other", H5P_DEFAULT, H5P_DEFAULT);
            H5Lcreate_external("gone.h5", "/v", file, "lost", H5P_DEFAULT, H5P_DEFAULT);
        });
        QCOMPARE(alternativeDatasets(listDatasets(space.path("a.h5"))),
                 "/run/t (2), /lost (unreadable) or /other/v (2)");
        QCOMPARE(slopesOf(space, "input: a.h5, x: a_time"), "/other/v=3");
        VERIFY_CONTAINS(slopesOf(space, "input: a.h5, y: lost"), "it links to /v in gone.h5");
    }

    void aLinkedMovieMustNotChangeWhileItIsRead()
    {
        const Workspace space;
        const auto save = [&](const std::string& name, double value) {
            saveHdf5(space.path(name), [&](hid_t file) { addDataset(file, "m", H5T_NATIVE_INT, {1, 1, 1}, {value}); });
        };
        save("b.h5", 1);
        saveHdf5(space.path("a.h5"),
                 [](hid_t file) { H5Lcreate_external("b.h5", "m", file, "m", H5P_DEFAULT, H5P_DEFAULT); });
        const ImageSeries movie(openImageFile(space.path("a.h5")));
        QCOMPARE(movie.image(0).at(0), 1.0F);
        save("c.h5", 2);
        std::filesystem::rename(space.path("c.h5"), space.path("b.h5"));
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(movie.image(0)); }), "b.h5: it changed");
    }

    void aVirtualDatasetsSourceMustHoldWhatIsTakenFromIt()
    {
        const Workspace space;
        const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        H5Pset_virtual(creation, spaceOf({3}), ".", "source", spaceOf({3}));
        const auto valuesWith = [&](const Numbers& source) {
            saveHdf5(space.path("a.h5"), [&](hid_t file) {
                addDataset(file, "source", H5T_NATIVE_INT, {source.size()}, source);
                addDataset(file, "v", H5T_NATIVE_INT, {3}, {}, creation);
            });
            return valuesOf(space, "v");
        };
        QCOMPARE(valuesWith({4, 5, 6}), "4 5 6");
        VERIFY_CONTAINS(errorOf([&] { valuesWith({4, 5}); }), "does not have the size");
    }

    void aVirtualDatasetReadsASourceThatIsOpenAlready()
    {
        const Workspace space;
        const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        H5Pset_virtual(creation, spaceOf({2}), "b.h5", "source", spaceOf({2}));
        saveHdf5(space.path("b.h5"), [](hid_t file) { addDataset(file, "source", H5T_NATIVE_INT, {2}, {4, 5}); });
        saveHdf5(space.path("a.h5"), [&](hid_t file) { addDataset(file, "v", H5T_NATIVE_INT, {2}, {}, creation); });
        const h5::Handle source = h5::openFile(space.path("b.h5"));
        QCOMPARE(valuesOf(space, "v"), "4 5");
    }

    void aCompoundDatasetIsATable()
    {
        struct Row {
            std::int16_t time;
            const char* sample;
            std::array<float, 2> signal;
        };
        const std::array<Row, 4> rows{{{1, "007", {2, 3}}, {2, "007", {4, 6}}, {1, "7", {5, 7}}, {2, "7", {10, 14}}}};
        const Workspace space;
        const auto addTable = [&](hid_t file) {
            const h5::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Row)));
            H5Tinsert(type, "time (min)", offsetof(Row, time), H5T_NATIVE_INT16);
            H5Tinsert(type, "sample", offsetof(Row, sample), h5::textType());
            H5Tinsert(type, "signal", offsetof(Row, signal),
                      h5::Handle(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, std::array<hsize_t, 1>{2}.data())));
            h5::writeArray(file, "wells", type, {rows.size()}, rows.data());
        };
        saveHdf5(space.path("a.h5"), addTable);
        QCOMPARE(slopesOf(space, "input: a.h5, group_by: sample"),
                 "007 / signal[0]=2; 007 / signal[1]=3; 7 / signal[0]=5; 7 / signal[1]=7");

        saveHdf5(space.path("b.h5"), [&](hid_t file) {
            addTable(file);
            addDataset(file, "v", H5T_NATIVE_INT, {2}, {0, 9});
        });
        VERIFY_CONTAINS(slopesOf(space, "input: b.h5"), "both arrays and tables");
        QCOMPARE(slopesOf(space, "input: b.h5, y: v"), "/v=9");
        QCOMPARE(slopesOf(space, "input: b.h5, x: time, y: 'signal[1]', units: {x: h}"), "signal[1]=300");
    }

    void xAndYNameTheArraysOfAnNpz()
    {
        const Workspace space;
        std::map<std::string, std::string> members{
            {"notes.npy", npyFile("|O", false, "", "pickled")},
            {"t.npy", npyFile(">i4", false, "2,", bytesOf<std::int32_t>({1, 2}, true))},
            {"v.npy", npyFile("<f4", true, "2, 2", bytesOf<float>({3, 4, 6, 8}, false))}};
        space.write("a.npz", zipFile(members));
        QCOMPARE(slopesOf(space, "input: a.npz, x: t, y: v"), "v[0]=3; v[1]=4");
        QCOMPARE(slopesOf(space, "input: a.npz, x: t"), "v[0]=3; v[1]=4");
        VERIFY_CONTAINS(slopesOf(space, "input: a.npz"), "y must name its dataset: t (2) or v (2 × 2)");
        VERIFY_CONTAINS(slopesOf(space, "input: a.npz, y: notes"), "no dataset");

        members["v.npy"] = npyFile("<f8", false, "900000000000,", "data");
        space.write("a.npz", zipFile(members));
        VERIFY_CONTAINS(slopesOf(space, "input: a.npz, y: v"), "the header promises");
        std::string damaged = zipFile({{"t.npy", members["t.npy"]}});
        damaged[damaged.find('\n', 40) + 1] = 1;
        space.write("a.npz", damaged);
        VERIFY_CONTAINS(slopesOf(space, "input: a.npz"), "CRC");
    }

    void aPatternSkipsLocksAndResults()
    {
        const Workspace space;
        for (const char* folder : {"day[1]/deep", "day1", ".trash", "folder.csv"})
            std::filesystem::create_directories(space.path(folder));
        for (const char* name :
             {"a.csv", "~$a.csv", "day[1]/b1.csv", "day[1]/deep/c.csv", "day1/b2.csv", ".trash/d.csv"})
            space.write(name, "x,y\n1,2\n2,4\n");
        std::filesystem::create_directory_symlink("..", space.path("day1/up"));
        QCOMPARE(slopesOf(space, "input: a.csv"), "y=2");
        const auto matches = [&](const std::string& pattern) {
            std::vector<std::string> names;
            for (const std::filesystem::path& file : filesNamed(space.path(pattern)))
                names.push_back(file.lexically_relative(space.path("")));
            return join(names, " ");
        };
        const std::string all = "a.csv day1/b2.csv day[1]/b1.csv day[1]/deep/c.csv";
        for (const char* pattern : {"**/*.csv", "**/**/*.csv", "**.csv", "**"})
            QCOMPARE(matches(pattern), all);
        QCOMPARE(matches("*y[1]/b[0-9].csv"), "day[1]/b1.csv");
        QCOMPARE(matches("*y[1]/b2.csv"), "day1/b2.csv");
        QCOMPARE(matches("~*"), "");
        QCOMPARE(matches("*/table.csv"), "out/table.csv");

        space.write("out/table.csv", "x,y\n1,2\n"); // which makes it the user's
        QCOMPARE(matches("**/*.csv"), all + " out/table.csv");
        std::filesystem::remove(space.path("out/.warpfit-files"));
        QCOMPARE(matches("**"), all);
    }
};

WARPFIT_TEST(ArrayFilesTest);

} // namespace
} // namespace warpfit::test

#include "array_files_test.moc"
