#include "core/analyses/localize/input/movie_input.h"
#include "core/curves/array_curves.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/data/numeric_array.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/images/image_series.h"
#include "core/job/settings/file_pattern.h"
#include "core/tables/table_file.h"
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

/// The pixels of all frames, or else the error.
std::string pixelsOf(const Workspace& space, const std::string& name, const std::string& dataset = {})
{
    std::vector<std::string> pixels;
    const std::string error = errorOf([&] {
        const ImageSeries movie(openImageFile(space.path(name), dataset));
        for (std::int64_t i = 0; i < movie.shape().count; ++i) {
            for (const float pixel : movie.image(i))
                pixels.push_back(std::isnan(pixel) ? "-" : concat(static_cast<int>(pixel)));
        }
    });
    return error.empty() ? join(pixels, " ") : error;
}

/// Writes one pixel of a stack whose images have one row.
void writePixel(hid_t dataset, hsize_t frame, hsize_t column, double value)
{
    const h5::Handle where(H5Dget_space(dataset));
    h5::checked(H5Sselect_elements(where, H5S_SELECT_SET, 1, std::array<hsize_t, 3>{frame, 0, column}.data()));
    h5::checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, spaceOf({1}), where, H5P_DEFAULT, &value));
}

/// Adds a virtual stack of 1 × 2 pixels. Each pattern gives one column, with a frame from each of its sources.
void addSeriesOfSources(hid_t file, const std::array<std::pair<const char*, const char*>, 2>& patterns)
{
    using Triple = std::array<hsize_t, 3>;
    const Triple ones{1, 1, 1}; // for the stride and the block, which a series must state
    const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    const h5::Handle whole(H5Screate_simple(3, Triple{0, 1, 2}.data(), Triple{H5S_UNLIMITED, 1, 2}.data()));
    for (hsize_t column = 0; const auto& [fileName, dataset] : patterns) {
        h5::checked(H5Sselect_hyperslab(whole, H5S_SELECT_SET, Triple{0, 0, column++}.data(), ones.data(),
                                        Triple{H5S_UNLIMITED, 1, 1}.data(), ones.data()));
        h5::checked(H5Pset_virtual(creation, whole, fileName, dataset, spaceOf({1, 1, 1})));
    }
    const h5::Handle series(H5Dcreate2(file, "v", H5T_NATIVE_INT, whole, H5P_DEFAULT, creation, H5P_DEFAULT));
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

    void aSeriesOfSourcesMayHaveNoGap()
    {
        const Workspace space;
        for (const int i : {0, 1, 2}) {
            for (const char* side : {"l", "r"}) {
                saveHdf5(space.path(concat(side, i, ".h5")), [&](hid_t file) {
                    addDataset(file, "d", H5T_NATIVE_INT, {1, 1, 1}, {*side == 'l' ? 1.0 + i : 11.0 + i});
                });
            }
        }
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            addSeriesOfSources(file, {{{"l%b.h5", "d"}, {"r%b.h5", "d"}}});
        });
        QCOMPARE(pixelsOf(space, "a.h5"), "1 11 2 12 3 13");
        std::filesystem::remove(space.path("r2.h5")); // which leaves half of the last frame
        VERIFY_CONTAINS(pixelsOf(space, "a.h5"), "r2.h5, and that file is missing");
        std::filesystem::remove(space.path("l1.h5"));
        std::filesystem::remove(space.path("r1.h5"));
        VERIFY_CONTAINS(pixelsOf(space, "a.h5"),
                        "l1.h5, which is missing or unreadable, though the series goes on in l2.h5");

        saveHdf5(space.path("b.h5"), [](hid_t file) {
            for (const char* name : {"d0", "d3"})
                addDataset(file, name, H5T_NATIVE_INT, {1, 1, 1}, {1});
            addSeriesOfSources(file, {{{".", "d%b"}, {".", "d%b"}}});
        });
        VERIFY_CONTAINS(pixelsOf(space, "b.h5", "v"), concat(inQuotes("d1"), " of the same file, which is missing"));
    }

    void packedIntegersSaturateAtTheirTypesLargest()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            const auto add = [file](const char* name, hid_t type) {
                return addDataset(file, name, type, {1, 1, 1}, {1});
            };
            addNumber(add("marked", H5T_NATIVE_UINT16), "_FillValue", 0);
            h5::writeTextAttribute(add("unsigned", H5T_NATIVE_INT8), "_Unsigned", "true");
            const h5::Handle scaled = add("scaled", H5T_NATIVE_INT16);
            addNumber(scaled, "scale_factor", 0.5);
            addNumber(scaled, "add_offset", 100);
            addNumber(add("inverted", H5T_NATIVE_INT8), "scale_factor", -2);
            addNumber(add("real", H5T_NATIVE_FLOAT), "scale_factor", 2);
        });
        const auto saturation = [&](const std::vector<std::string>& datasets) {
            MovieFiles movie;
            for (const std::string& dataset : datasets)
                movie.files.push_back(openImageFile(space.path("a.h5"), dataset));
            return localize::saturationOf(ImageSeries(std::move(movie)));
        };
        QCOMPARE(saturation({"marked", "marked"}), 65535.0);
        QCOMPARE(saturation({"unsigned"}), 255.0);
        QCOMPARE(saturation({"scaled"}), 32767 * 0.5 + 100);
        QCOMPARE(saturation({"inverted"}), 256.0);
        QVERIFY(std::isinf(saturation({"real"})));
        VERIFY_CONTAINS(errorOf([&] { saturation({"marked", "scaled"}); }), "Give camera.saturation_adu");
    }

    void longIntegerLabelsKeepAllTheirDigits()
    {
        struct Record {
            double t;
            double y;
            std::int64_t id;
            std::uint64_t serial;
            std::int64_t plate;
        };
        constexpr std::int64_t id = -(std::int64_t{1} << 53U);
        const std::array<Record, 4> rows{{{1, 2, id, UINT64_MAX, 7},
                                          {2, 4, id, UINT64_MAX, 7},
                                          {1, 3, id - 1, UINT64_MAX - 1, 7},
                                          {2, 6, id - 1, UINT64_MAX - 1, 7}}};
        const Workspace space;
        saveHdf5(space.path("a.h5"), [&](hid_t file) {
            const h5::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
            H5Tinsert(type, "t", offsetof(Record, t), H5T_NATIVE_DOUBLE);
            H5Tinsert(type, "y", offsetof(Record, y), H5T_NATIVE_DOUBLE);
            H5Tinsert(type, "id", offsetof(Record, id), H5T_NATIVE_INT64);
            H5Tinsert(type, "serial", offsetof(Record, serial), H5T_NATIVE_UINT64);
            H5Tinsert(type, "plate", offsetof(Record, plate), H5T_NATIVE_INT64);
            h5::writeArray(file, "wells", type, {rows.size()}, rows.data());
        });
        QCOMPARE(slopesOf(space, "input: a.h5, x: t, y: y, group_by: id"), "-9007199254740992=2; -9007199254740993=3");
        QCOMPARE(slopesOf(space, "input: a.h5, x: t, y: y, group_by: [plate, serial]"),
                 "7 / 18446744073709551615=2; 7 / 18446744073709551614=3");
    }

    void theFirstSlashOfATablesPathIsOptional()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            const h5::Handle type(H5Tcreate(H5T_COMPOUND, 2 * sizeof(int)));
            H5Tinsert(type, "t", 0, H5T_NATIVE_INT);
            H5Tinsert(type, "y", sizeof(int), H5T_NATIVE_INT);
            h5::writeArray(file, "one", type, {2}, std::array{1, 2, 2, 4}.data());
            h5::writeArray(file, "two", type, {2}, std::array{1, 3, 2, 6}.data());
        });
        for (const char* name : {"two", "/two", "'tw*'"})
            QCOMPARE(slopesOf(space, concat("input: a.h5, x: t, y: y, tables: ", name)), "/two=3");
    }

    void netcdfsDefaultFillIsMissingOnlyInItsOwnFiles()
    {
        const Workspace space;
        for (const bool isNetcdf : {true, false}) {
            saveHdf5(space.path("a.h5"), [&](hid_t file) {
                if (isNetcdf)
                    h5::writeTextAttribute(file, "_NCProperties", "version=2");
                addDataset(file, "real", H5T_NATIVE_FLOAT, {2}, {1, 9.9692099683868690e+36}); // NC_FILL_FLOAT
                addDataset(file, "short", H5T_NATIVE_INT16, {1, 1, 2}, {1, -32767});          // NC_FILL_SHORT
                addDataset(file, "camera", H5T_NATIVE_UINT16, {1, 1, 2}, {1, 65535});
            });
            QCOMPARE(valuesOf(space, "real") == "1 -", isNetcdf);
            QCOMPARE(pixelsOf(space, "a.h5", "short"), isNetcdf ? "1 -" : "1 -32767");
            QCOMPARE(pixelsOf(space, "a.h5", "camera"), "1 65535");
        }
    }

    void valuesOutsideTheValidRangeAreMissing()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            const auto add = [file](const char* name, hid_t boundType, const std::array<int, 2>& range) {
                h5::Handle dataset = addDataset(file, name, H5T_NATIVE_INT8, {4}, {1, 2, 4, -2});
                addNumber(dataset, "scale_factor", 2);
                const h5::Handle bounds(
                    H5Acreate2(dataset, "valid_range", boundType, spaceOf({2}), H5P_DEFAULT, H5P_DEFAULT));
                H5Awrite(bounds, H5T_NATIVE_INT, range.data());
                return dataset;
            };
            add("stored", H5T_NATIVE_INT8, {2, 4});
            add("unpacked", H5T_NATIVE_FLOAT, {2, 4});
            h5::writeTextAttribute(add("unsigned", H5T_NATIVE_INT8, {2, -2}), "_Unsigned", "true");
            addNumber(addDataset(file, "most", H5T_NATIVE_FLOAT, {3}, {-5, 0.1, 0.2}), "valid_max", 0.1);
            addNumber(addDataset(file, "least", H5T_NATIVE_FLOAT, {2}, {-5, 3}), "valid_min", 0);
        });
        QCOMPARE(valuesOf(space, "stored"), "- 4 8 -");
        QCOMPARE(valuesOf(space, "unpacked"), "2 4 - -");
        QCOMPARE(valuesOf(space, "unsigned"), "- 4 8 508");
        QCOMPARE(valuesOf(space, "most"), "-5 0.1 -");
        QCOMPARE(valuesOf(space, "least"), "- 3");
    }

    void aScanThatStoppedEarlyGivesItsWrittenFrames_data()
    {
        QTest::addColumn<std::vector<int>>("filters");
        QTest::addColumn<int>("fill");
        QTest::newRow("plain") << std::vector<int>() << 0;
        QTest::newRow("compressed, with a fill value") << std::vector{H5Z_FILTER_DEFLATE} << 20;
    }

    void aScanThatStoppedEarlyGivesItsWrittenFrames()
    {
        QFETCH(std::vector<int>, filters);
        QFETCH(int, fill);
        const Workspace space;
        saveHdf5(space.path("a.h5"), [&](hid_t file) {
            const h5::Handle creation = chunked({2, 1, 1}, filters);
            if (fill != 0)
                H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill);
            const auto add = [&](const char* name, const std::vector<hsize_t>& pixels) {
                const h5::Handle stack = addDataset(file, name, H5T_STD_U16BE, {1'000'000'000, 1, 2}, {}, creation);
                for (const hsize_t pixel : pixels)
                    writePixel(stack, pixel / 2, pixel % 2, static_cast<double>(pixel + 1));
            };
            add("stopped", {0, 1, 2, 3, 4, 5});
            add("inFrame", {0, 1, 2, 3, 4});
            add("dropped", {0, 1, 2, 3, 8, 9});
            add("narrow", {0, 2, 4, 6});
            add("empty", {});
        });
        QCOMPARE(pixelsOf(space, "a.h5", "stopped"), "1 2 3 4 5 6");
        const ImageFileInfo info = openImageFile(space.path("a.h5"), "stopped")->info();
        VERIFY_CONTAINS(join(info.warnings, " "), "was cut short. Its 3 complete frames");
        QCOMPARE(info.promisedCount.value_or(0), 1'000'000'000);
        QCOMPARE(pixelsOf(space, "a.h5", "inFrame"), "1 2 3 4");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5", "dropped"), "frame 2 (counting from 0) was never written");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5", "dropped"), "Save a copy");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5", "narrow"), "frame 0 (counting from 0) was never written");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5", "empty"), "holds only 0");
    }

    void rawStorageIsBesideTheFileThatNamesIt()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) {
            const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
            H5Pset_external(creation, "first.bin", 1, 2);
            H5Pset_external(creation, "rest.bin", 0, H5F_UNLIMITED);
            addDataset(file, "m", H5T_NATIVE_UINT8, {2, 1, 2}, {}, creation);
        });
        space.write("first.bin", "\7\1\2");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5"), space.path("rest.bin").string() + ", which is missing");
        space.write("rest.bin", "\3");
        VERIFY_CONTAINS(pixelsOf(space, "a.h5"), "rest.bin, which has only 1 of 2 bytes");
        space.write("rest.bin", "\3\4");
        QCOMPARE(pixelsOf(space, "a.h5"), "1 2 3 4");
    }

    void axesOfLengthOneDoNotMatter_data()
    {
        using Lengths = std::vector<hsize_t>;
        QTest::addColumn<Lengths>("shape");
        QTest::addColumn<Lengths>("chunk");
        QTest::newRow("a channel") << Lengths{300, 1, 90, 110} << Lengths{7, 1, 32, 32};
        QTest::newRow("first and last, in one large chunk")
            << Lengths{1, 300, 90, 110, 1} << Lengths{1, 300, 90, 110, 1};
    }

    void axesOfLengthOneDoNotMatter()
    {
        QFETCH(std::vector<hsize_t>, shape);
        QFETCH(std::vector<hsize_t>, chunk);
        const Workspace space;
        constexpr std::size_t pixels = 9900;
        Numbers values(300 * pixels);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = static_cast<double>(i % 65521);
        saveHdf5(space.path("a.h5"), [&](hid_t file) {
            addDataset(file, "m", H5T_NATIVE_UINT16, shape, values, chunked(chunk, {H5Z_FILTER_DEFLATE}));
        });
        const ReadLimitsGuard limits({std::size_t{12} << 20U, space.path("")});
        const ImageSeries movie(openImageFile(space.path("a.h5")));
        QCOMPARE(movie.shape().count, 300);
        QCOMPARE(movie.shape().sizeText(), "110 × 90");
        QVERIFY(std::ranges::equal(movie.image(299), std::span(values).last(pixels)));
    }

    void matlabAndNumpyMoviesMayHaveAxesOfLengthOne()
    {
        const Workspace space;
        saveHdf5(space.path("a.h5"), [](hid_t file) { // (row, column, 1, frame) in MATLAB
            h5::writeTextAttribute(addDataset(file, "m", H5T_NATIVE_INT, {2, 1, 2, 2}, {1, 3, 2, 4, 5, 7, 6, 8}),
                                   "MATLAB_class", "int32");
        });
        space.write("c.npy", npyFile("|u1", false, "2, 1, 2, 2", "\1\2\3\4\5\6\7\10"));
        space.write("f.npy", npyFile("|u1", true, "2, 1, 2, 2", "\1\5\3\7\2\6\4\10"));
        for (const char* name : {"a.h5", "c.npy", "f.npy"})
            QCOMPARE(pixelsOf(space, name), "1 2 3 4 5 6 7 8");
        space.write("two.npy", npyFile("|u1", false, "2, 2, 2, 2", std::string(16, 'a')));
        VERIFY_CONTAINS(pixelsOf(space, "two.npy"), "4 dimensions");
    }

    void aMasterFileSuggestsAPatternOfItsParts()
    {
        const Workspace space;
        saveHdf5(space.path("scan_master.h5"), [&](hid_t master) {
            for (const std::string part : {"data_000001", "data_000002"}) {
                const std::string name = concat("scan_", part, ".h5");
                saveHdf5(space.path(name), [](hid_t file) { addDataset(file, "d", H5T_NATIVE_INT, {1, 1, 1}, {1}); });
                H5Lcreate_external(name.c_str(), "d", master, part.c_str(), H5P_DEFAULT, H5P_DEFAULT);
            }
        });
        VERIFY_CONTAINS(pixelsOf(space, "scan_master.h5"), "set input to " + space.path("scan_data_*.h5").string());
    }

    void whatIsNotReadIsNamedWithARemedy()
    {
        const Workspace space;
        const std::string rest = std::string(200, '\0') + "\xff\xfe";
        space.write("a.mat", "MATLAB 5.0 MAT-file, Platform: GLNXA64" + rest);
        space.write("a.nc", "CDF\2" + rest);
        for (const auto& [name, remedy] : {std::pair{"a.mat", "Save it with -v7.3"}, {"a.nc", "Save it as netCDF-4"}}) {
            const std::filesystem::path path = space.path(name);
            VERIFY_CONTAINS(slopesOf(space, concat("input: ", name)), remedy);
            VERIFY_CONTAINS(pixelsOf(space, name), remedy);
            VERIFY_CONTAINS(errorOf([&] { static_cast<void>(tables::readTables(path, {})); }), remedy);
        }

        const std::string header = "{'descr': [('t', '<f8'), ('y', '<f8')], 'fortran_order': False, 'shape': (1,)}\n";
        space.write("a.npz", zipFile({{"r.npy", concat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0',
                                                       header, std::string(16, 'a'))}}));
        VERIFY_CONTAINS(slopesOf(space, "input: a.npz, y: r"), "its type is NumPy structured. Save each field");

        saveHdf5(space.path("a.h5"), [](hid_t file) {
            constexpr H5Z_filter_t unknownFilter = 511; // which HDF5 reserves for tests
            H5Dwrite_chunk(addDataset(file, "m", H5T_NATIVE_UINT8, {1, 1, 2}, {}, chunked({1, 1, 2}, {unknownFilter})),
                           H5P_DEFAULT, 0, std::array<hsize_t, 3>{}.data(), 2, "ab");
        });
        VERIFY_CONTAINS(pixelsOf(space, "a.h5"), "is not registered. Save it with gzip");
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
