// What a job takes from a table where it names nothing, and how labels tell rows apart.

#include "core/base/text.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

/// "name:points" for each curve, or else the error.
std::string curvesIn(const std::string& text, const std::string& keys)
{
    const Workspace space;
    space.write("a.csv", text);
    std::vector<std::string> curves;
    const std::string error = errorOf([&] {
        const Result result = space.run(concat("{analysis: transform, input: a.csv, ", keys, "}"));
        for (std::size_t row = 0; row < result.table.rowCount(); ++row)
            curves.push_back(concat(result.table.column("name").text(row), ":", cell(result, "n_points", row)));
    });
    return join(curves, " ") + error;
}

/// "arm:patients" for each row of the result, or else the error.
std::string armsIn(const std::string& text, const std::string& keys)
{
    const Workspace space;
    space.write("a.csv", text);
    std::vector<std::string> rows;
    const std::string error = errorOf([&] {
        const Result result = space.run(concat("{analysis: power, task: analyse, input: a.csv, ", keys, "}"));
        for (std::size_t row = 0; row < result.table.rowCount(); ++row)
            rows.push_back(concat(result.table.column("arm").text(row), ":", cell(result, "n", row)));
    });
    return join(rows, " ") + error;
}

class TableDefaultsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void rowsAndColumnsMakeTheCurvesThatAPersonSees_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("keys");
        QTest::addColumn<QString>("curves");
        const auto add = [](const char* name, const char* text, const char* keys, const char* curves) {
            QTest::newRow(name) << text << keys << curves;
        };
        add("two labels", "s,r,x,y\nA,1,1,2\nA,1,2,3\nA,2,1,4\nMean,,1,3\n", "group_by: [s, r]", "A / 1:2 A / 2:1");
        add("a word among numbered samples", "s,x,y\n1,1,2\n1,2,3\nblank,1,4\n", "group_by: s", "1:2 blank:1");
        add("a # first", "s,x,y\n# 2,1,2\n# 2,2,3\nB,1,4\n", "group_by: s", "# 2:2 B:1");
        add("dittos", "s,x,y\nA,1,2\n\",2,3\nB,1,4\n\",2,5\n", "group_by: s", "A:2 B:2");
        add("no label", "s,x,y\nA,1,2\nNA,2,3\n,3,4\n", "group_by: s", "A:1 (no s):2");
        add("accents and spaces", "s,x,y\n\u00E9 1,1,2\ne\u0301\u00A01,2,3\n", "group_by: s", "\u00E9 1:2");
        add("a name that is a number", "s,x,y\n1.1,1,2\n1.10,1,3\n5.0,1,3\n",
            "group_by: s, where: {name: {in: [1.1, 5]}}", "1.1:1 5.0:1");
        add("an unused column", "id,x,y\n1,1,2\n2,2,3\n2b,3,4\n", "x: x, y: y", "y:3");
        add("R's row names", "\"\",\"t\",\"y\"\n\"3\",0.5,2\n\"7\",0.7,3\n\"8\",4,4\n", "", "y:3");
        add("an index before ratios", "rownames,c,y\n1,1,2\n2,10,3\n3,100,4\n", "", "y:3");
        add("an index beside a named x", ",t,y\n0,1,2\n1,5,3\n2,6,4\n", "x: t", "y:3");
        add("counts with no header", "0,1,5\n1,3,7\n2,5,9\n", "", "column 2:3 column 3:3");
        add("pairs of two lengths", "X1,Y1,X2,Y2\n1,2,1,3\n2,3,2,4\n3,4,,\n", "", "Y1:3 Y2:2");
        add("blocks with double spacing", "x,y\n\n1,2\n\n2,3\n\n\n1,4\n\n2,5\n", "", "block 1:2 block 2:2");
        add("a blank line in one run", "x,y\n1,2\n2,3\n\n3,4\n4,5\n", "", "y:4");
        add("a named block of results", "x,y\n1,2\n2,3\n\nWell,Max\nA1,1.5\nA2,1.7\nA3,1\n", "x: {start: 0}, y: Max",
            "Max:3");
    }

    void rowsAndColumnsMakeTheCurvesThatAPersonSees()
    {
        QFETCH(QString, text);
        QFETCH(QString, keys);
        QFETCH(QString, curves);
        QCOMPARE(curvesIn(text.toStdString(), keys.toStdString()), curves.toStdString());
    }

    void aDefaultThatWouldBeAGuessIsRefused()
    {
        VERIFY_CONTAINS(curvesIn("\t1\t2\t3\nA\t1\t2\t3\nB\t4\t5\t6\n", ""), "Export the data in columns");
        VERIFY_CONTAINS(curvesIn("t,u,v\n5 min,1,2\n10 min,2,3\n", ""), "leave only the numbers");
        VERIFY_CONTAINS(curvesIn("x,u,v\n1,Overflow,1\n2,Overflow,2\n3,Overflow,3\n4,5,4\n5,6,5\n", ""),
                        "\"Overflow\" on line 2");
        VERIFY_CONTAINS(curvesIn("a,b,c\n1,2,3\n", "x: [a], y: [b, c], paired: true"), "x has 1 and y has 2");
    }

    void aConditionFromNamesIsTextIfItsSpellingsWouldMerge()
    {
        const Workspace space;
        for (const char* name : {"c1.1_a.csv", "c1.10_b.csv", "c2_a.csv"})
            space.write(name, "x,y\n1,2\n2,3\n");
        const std::string job = "{analysis: transform, input: '*_a.csv', conditions: {c: {file: 'c(.*)_'}}}";
        QCOMPARE(cell(space.run(job), "c", 1), 2);
        const Result all = space.run(job, {"input=c*.csv"});
        QCOMPARE(all.table.column("c").text(0) + " " + all.table.column("c").text(1), "1.1 1.10");
    }

    void aTrialsArmsAreLabelsAndItsOutcomesAreValues()
    {
        const std::string keys = "columns: {arm: arm, control: 1, outcome: y}";
        QCOMPARE(armsIn("arm,y\n1.0,1\n1.0,2\n1.0,4\n1.10,3\n1.10,5\n1.10,4\nMean,3.2\n", keys), "1.10:6");
        QCOMPARE(armsIn("arm,y\n1,1\n1,0\n1,0.0\nSD,1.0\nSD,1\nSD,0\nSD,-\n", "model: binary, " + keys), "SD:6");
        QCOMPARE(armsIn("arm,y\n1,+\n1,-\n1,-\n2,+\n2,+\n2,-\n",
                        "model: binary, columns: {arm: arm, control: 1, outcome: y, success: '+'}"),
                 "2:6");
        VERIFY_CONTAINS(armsIn("arm;y\n1;1,234\n1;980\n2;1,500\n2;870\n", keys), "read.decimal");
    }

    void aControlMayBeNamedByItsCodeOrItsLabel()
    {
        NEED_DATA();
        const Workspace space;
        for (const char* control : {"1", "setosa"}) {
            const Result result = space.run(
                concat("{analysis: power, task: analyse, input: '", (dataFolder() / "files/iris.sav").string(),
                       "', columns: {arm: Species, outcome: Sepal.Length, control: ", control, "}}"));
            QCOMPARE(result.table.column("arm").text(0), "versicolor");
            VERIFY_NEAR(cell(result, "mean"), 5.936 - 5.006, 1e-4); // the posterior is computed in float
        }
    }
};

WARPFIT_TEST(TableDefaultsTest);

} // namespace
} // namespace warpfit::test

#include "table_defaults_test.moc"
