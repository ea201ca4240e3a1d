#include "core/curves/curve_set.h"
#include "core/io/files/hdf5.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

constexpr const char* proportional = "formula: k*x, parameters: {k: 1}";

/// The chosen columns of each curve, as "a|b; c|d".
std::string rowsOf(const Result& result, const std::string& columns)
{
    std::vector<std::string> rows;
    for (std::size_t row = 0; row < result.table.rowCount(); ++row) {
        std::vector<std::string> cells;
        for (const std::string& name : split(columns, ' ')) {
            const Column& column = result.table.column(name);
            cells.push_back(column.isText() || std::isnan(column.number(row)) ? column.text(row)
                                                                              : roundedNumber(column.number(row), 6));
        }
        rows.push_back(join(cells, "|"));
    }
    return join(rows, "; ");
}

class Files : public Workspace {
public:
    Files()
    {
        for (const int number : {2, 10}) {
            write(concat("c", number, "_red.csv"),
                  concat("# Gap: ", number, " mm\nt (min),lot,a (mPa),b (mPa),T (°C)\n",
                         "1,q,2,3,20\n1,p,4,5,30\n2,q,4,,22\n2,p,8,10,30\n3,q,6,9,24\n"));
        }
    }

    [[nodiscard]] Result fit(const std::string& keys) const { return run(fitJob(concat(keys, ", ", proportional))); }
};

class ChoosingCurvesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void curvesAreNumberedByFileGroupAndY()
    {
        const Result result = Files().fit("input: 'c*.csv', y: [a, 4], group_by: LOT");
        QCOMPARE(rowsOf(result, "curve source name n_points n_dropped k").substr(0, 147),
                 "0|c2_red.csv|q / a|3|0|2; 1|c2_red.csv|q / b|2|1|3; 2|c2_red.csv|p / a|2|0|4; 3|c2_red.csv|p / "
                 "b|2|0|5; 4|c10_red.csv|q / a|3|0|2; 5|c10_red.csv|q ");
        VERIFY_CONTAINS(
            warningsOf(result),
            "Dropped 2 points of 2 curves because a value is missing, first in curve 1 (\"q / b\") on line 5");
    }

    void theRangeDropsNothingAndIsInTheConvertedUnit()
    {
        const Result result =
            Files().fit("input: c2_red.csv, y: a, group_by: lot, units: {x: s, y: µPa}, range: [60, 120]");
        QCOMPARE(rowsOf(result, "n_points n_dropped k"), "2|0|33.3333; 2|0|66.6667");
        QVERIFY(result.summary.at("result").at("x_unit") == "s");
    }

    void conditionsComeFromNamesMetadataMeansAndLists()
    {
        const std::string job =
            "input: 'c*.csv', y: a, group_by: lot, conditions: {c: {file: 'c(?P<c>\\d+)_(?P<colour>[a-z]+)'}, "
            "gap: {metadata: Gap, unit: µm}, T: {mean: T, unit: K}, load: [1, 2, 3, 4]}";
        const Files files;
        const Result result = files.fit(job);
        QCOMPARE(rowsOf(result, "c colour gap T load"),
                 "2|red|2000|295.15|1; 2|red|2000|303.15|2; 10|red|10000|295.15|3; 10|red|10000|303.15|4");
        QCOMPARE(result.table.column("T").unit, "K");
        QCOMPARE(rowsOf(files.fit(job + ", where: {T: [300, null], colour: 'r*'}"), "curve load"), "0|2; 1|4");
        QCOMPARE(rowsOf(files.fit(job + ", where: {load: {in: [1, 4]}, name: q}"), "load"), "1");
    }

    void curvesInDifferentUnitsSaySo()
    {
        const Result result = Files().fit("input: c2_red.csv");
        QCOMPARE(rowsOf(result, "name y_unit"), "a|mPa; b|mPa; T|°C");
        VERIFY_CONTAINS(warningsOf(result), "different units");
    }

    void arraysOfAnyTypeAndLayoutAreCurves()
    {
        const Files files;
        files.write("rows.npy", npyFile(">i2", true, "2, 3", bytesOf<std::int16_t>({2, -3, 4, -6, 6, -9}, true)));
        QCOMPARE(rowsOf(files.fit("input: rows.npy, x: {start: 1}"), "name k"), "[0]|2; [1]|-3");
        QCOMPARE(rowsOf(files.fit("input: rows.npy, x: 1"), "k"), "-1.5");
        files.write("one.npy", npyFile("<f8", false, "3,", bytesOf<double>({0, 5, 10}, false)));
        QCOMPARE(rowsOf(files.fit("input: one.npy"), "k"), "5");

        PendingFile file(files.path("a.h5"));
        h5::writeFile(file, [](hid_t root) {
            const h5::Handle group = h5::createGroup(root, "run");
            h5::writeTextAttribute(h5::writeArray(group, "t", H5T_NATIVE_FLOAT, {2}, std::array{1.F, 2.F}.data()),
                                   "unit", "s");
            h5::writeArray(group, "v", H5T_NATIVE_INT, {2, 2}, std::array{3, 6, 4, 8}.data());
        });
        file.publish();
        QCOMPARE(rowsOf(files.fit("input: a.h5, x: run/t, y: /run/v, units: {x: ms}"), "k"), "0.003; 0.004");
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(files.fit("input: a.h5")); }), "y must name its dataset");
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(files.fit("input: a.h5, y: run/t, x: run/v")); }),
                        "is 2 × 2, but");
    }

    void thinningForAPlotKeepsSpikes()
    {
        Numbers x(100'003);
        std::iota(x.begin(), x.end(), 0);
        Numbers y(x.size());
        y[4321] = 7;
        y.back() = -5;
        curves::CurveSet::Columns columns;
        columns[0] = x;
        columns[curves::yColumn] = y;
        curves::CurveSet all(1, false);
        all.add(columns);
        const curves::CurveSet few = all.thinned(0, 105, curves::CurveSet::Spikes::Kept);
        const auto [low, high] = std::ranges::minmax(few.column(0, curves::yColumn));
        QVERIFY(few[0].count == 105 && low == -5 && high == 7);
        QCOMPARE(std::ranges::count(few.column(0, 0), 4321), 1);
    }

    void aBadChoiceNamesWhatThereIs_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("y: c") << "has no such column. It has 5 columns: \"t\", \"lot\", \"a\", \"b\", \"T\".";
        QTest::newRow("x: 0") << "a number from 1";
        QTest::newRow("y: lot") << "the cell \"q\" on line 3";
        QTest::newRow("y: ' t '") << "could be column 1 (\"t (min)\") or 5";
        QTest::newRow("tables: [2]") << "has only 1 table";
        QTest::newRow("sigma: 0") << "a number above 0";
        QTest::newRow("y: a, units: {y: s}") << "it is in \"mPa\", which cannot be converted";
        QTest::newRow("where: {T: 1}") << "not a condition";
        QTest::newRow("where: {name: z}") << "leaves no curve";
        QTest::newRow("conditions: {n: [1, 2]}") << "a list of 3 values";
        QTest::newRow("conditions: {n: {table: '('}}") << "a regular expression";
        QTest::newRow("conditions: {k_se: [1, 2, 3]}") << "already has a column k_se";
    }

    void aBadChoiceNamesWhatThereIs()
    {
        QFETCH(QString, message);
        VERIFY_CONTAINS(
            errorOf([] { static_cast<void>(Files().fit(concat("input: c2_red.csv, ", QTest::currentDataTag()))); }),
            message.toStdString());
    }

    void aFirstColumnOfLabelsIsNotX()
    {
        Files files;
        files.write("labelled.csv", "lot,t,a\nq,1,2\nq,2,4\nq,3,6\n");
        QCOMPARE(rowsOf(files.fit("input: labelled.csv"), "name k"), "a|2");
    }
};

WARPFIT_TEST(ChoosingCurvesTest);

} // namespace
} // namespace warpfit::test

#include "choosing_curves_test.moc"
