// Curves and tables that are read from arrays.

#include "core/base/text.h"
#include "core/curves/array_curves.h"
#include "tests/support/array_text.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

class ArrayCurvesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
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
};

WARPFIT_TEST(ArrayCurvesTest);

} // namespace
} // namespace warpfit::test

#include "array_curves_test.moc"
