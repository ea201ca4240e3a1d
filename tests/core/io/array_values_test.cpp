// What an array's attributes and axes say about its values.

#include "core/analyses/localize/input/movie_input.h"
#include "core/io/arrays/read_limits.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/images/image_series.h"
#include "tests/support/array_text.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

void addNumber(hid_t dataset, const char* name, double value)
{
    h5::writeAttribute(dataset, name, H5T_NATIVE_DOUBLE, &value);
}

class ArrayValuesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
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
        VERIFY_CONTAINS(errorOf([&] { return valuesOf(space, "slip"); }), "add_offset is not a number");
        QCOMPARE(ImageSeries(openImageFile(space.path("a.h5"))).image(0), (std::vector<float>{11, 8.5}));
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
};

WARPFIT_TEST(ArrayValuesTest);

} // namespace
} // namespace warpfit::test

#include "array_values_test.moc"
