// Where HDF5 keeps a dataset: chunks, filters, links, and virtual and raw storage.

#include "core/base/text.h"
#include "core/io/arrays/dataset_list.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/images/image_series.h"
#include "core/tables/table_file.h"
#include "tests/support/array_text.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/testing.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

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

class Hdf5StorageTest : public QObject {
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
};

WARPFIT_TEST(Hdf5StorageTest);

} // namespace
} // namespace warpfit::test

#include "hdf5_storage_test.moc"
