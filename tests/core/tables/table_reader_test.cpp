#include "core/base/text.h"
#include "core/job/inspect.h"
#include "core/tables/table_file.h"
#include "core/tables/units.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <QStringEncoder>

namespace warpfit::test {
namespace {

using namespace tables;

TableFile readBytes(const QByteArray& bytes, const ReadOptions& options = {})
{
    const Workspace space;
    space.write("données.dat", bytes.toStdString());
    return readTables(space.path("données.dat"), options);
}

/// "name[unit] 1 2 _", with a line for each column.
std::string contentOf(const DataTable& table)
{
    std::string text;
    for (const DataColumn& column : table.columns) {
        text += concat(column.name, "[", column.unit, "]");
        for (const double value : table.numbers(column))
            text += " " + (std::isnan(value) ? "_" : exactNumber(value));
        text += "\n";
    }
    return text;
}

QByteArray encoded(const QString& text, QStringEncoder::Encoding encoding, bool withMark)
{
    return QStringEncoder(encoding, withMark ? QStringEncoder::Flag::WriteBom : QStringEncoder::Flag::Default)(text);
}

TableFile reference(const char* name)
{
    return readTables(dataFolder() / "curves" / name);
}

const DataColumn& columnOf(const DataTable& table, const char* name)
{
    return *table.named(name).at(0);
}

class TableReaderTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everySpellingGivesTheSameTable_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const QString plain = "t (s),size (µm),load\n0.5,1234.5,-2\n1,,0.25\n1.5,7,22100\n";
        const auto with = [&](const char* from, const char* to) { return QString(plain).replace(from, to); };
        const QString german = with(",", ";").replace('.', ',');
        const auto add = [](const char* name, const QString& text) { QTest::newRow(name) << text.toUtf8(); };
        add("plain", plain);
        add("tabs", with(",", "\t"));
        add("pipes, padded", with(",", " | "));
        add("semicolons and points", with(",", ";"));
        add("semicolons and commas", german);
        add("tabs and commas", QString(german).replace(';', '\t'));
        add("sep line", "sep=;\n" + german);
        add("crlf", with("\n", "\r\n"));
        add("cr", with("\n", "\r"));
        add("no last line end", plain.trimmed());
        add("trailing separators", with("\n", ",,\n"));
        add("blank rows", with("\n", "\n\n,,\n"));
        add("rows of other spaces", with("\n", "\n\u00A0\n\"\u2009\",\u200B\n"));
        add("title and comments", "Run 7, second try\n# operator: A\n\n" + plain);
        add("footer", plain + "Mean,620.75,7366\n");
        add("unit row", "t,size,load\n[s],[µm],\n" + plain.section('\n', 1));
        add("unit row with a dash", "t,size,load\ns,µm,-\n" + plain.section('\n', 1));
        add("a row of dashes", plain.section('\n', 0, 0) + "\n-,-,-\n" + plain.section('\n', 1));
        add("wide brackets", with("(", "（").replace(')', "）"));
        add("quoted commas", "t (s),size (µm),load\n\"0,5\",\"1234,5\",-2\n1,NaN,\"0,25\"\n\"1,5\",7,\"2,21E+04\"\n");
        add("thousands", "t [s],size [µm],load\n.5,\"1,234.5\",−2\n+1,#N/A,0.25\n1.5,7,\"22,100\"\n");
        add("german thousands", "t (s);size (µm);load\n0,5;1.234,5;-2\n1;---;0,25\n1,5;7;22.100\n");
        add("swiss and fortran", "t (s);size (µm);load\n0.5;1'234.5;-2\n1;inf;0.25\n1.5;7;2.21D4\n");
        add("spaces", "t(s)  size(µm)  load\n 0.5  1234.5  -2\n 1  NA  0.25\n 1.5  7  22100\n");
        QTest::newRow("utf-8 mark") << encoded(plain, QStringEncoder::Utf8, true);
        QTest::newRow("utf-16le") << encoded(german, QStringEncoder::Utf16LE, true);
        QTest::newRow("utf-16be, no mark") << encoded(plain, QStringEncoder::Utf16BE, false);
        QTest::newRow("windows-1252") << german.toLatin1();
    }

    void everySpellingGivesTheSameTable()
    {
        QFETCH(QByteArray, bytes);
        const TableFile file = readBytes(bytes);
        QCOMPARE(file.tables.size(), 1U);
        QCOMPARE(contentOf(file.tables.front()).c_str(), "t[s] 0.5 1 1.5\nsize[µm] 1234.5 _ 7\nload[] -2 0.25 22100\n");
    }

    void headsAndOddRowsAreToldApart_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("lastColumn");
        QTest::addColumn<QString>("warning");
        const auto add = [](const char* name, const char* text, const char* lastColumn, const char* warning = "") {
            QTest::newRow(name) << QByteArray(text) << lastColumn << warning;
        };
        add("title over whole numbers", "Counts\n0,152\n1,93\n2,56\n3,34\n", "column 2[] 152 93 56 34");
        add("one column of commas", "Load\n0,15\n7,93\n2,56\n", "Load[] 0.15 7.93 2.56", "read.separator");
        add("a point elsewhere", "day;y\n12.03;2,500\n13.03;3,250\n", "y[] 2500 3250", "read.decimal");
        add("a remark", "x,y\n1,2\n2,3\npaused,restart\n3,4\n4,5\n", "y[] 2 3", "line 4 (\"paused\")");
        add("numbered samples", "id,x,y\n#1,1,2\nB,2,3\n#2,3,4\n# no\n", "y[] 2 3 4");
        add("wells", "id,x,y\n1C1,1,2\n1D1,2,3\n1E1,3,4\n1F1,4,5\n", "y[] 2 3 4 5");
        add("summary under names", "id,x,y\nA,1,2\nB,2,3\n\nMean,1.5,2.5\nSD,0.7,0.7\n", "y[] 2 3", "2 closing rows");
        add("unknown unit", "Time,Flux\ns,Wb\n1,2\n2,3\n", "Flux[Wb] 2 3");
        add("metadata, not names", "Sample,PEO\nT (°C),Strain (%)\n1,2\n2,3\n", "Strain[%] 2 3");
        add("numbers as names", "Time,25,35\ns,Pa,Pa\n1,2,3\n2,3,4\n", "35[Pa] 3 4");
        add("pandas", ",25,35\n0,2,3\n1,3,4\n", "35[] 3 4");
        add("a column called #", "#,x,y\n,s,Pa\n1,2,3\n2,3,4\n", "y[Pa] 3 4");
        add("origin", "Time\tLoad\ns\tN\nclock\tfirst try\n1\t2\n2\t3\n", "Load[N] 2 3");
        add("R", "\"x\" \"y\"\n\"1\" 1.5 2.5\n\"2\" 2.5 3.5\n", "y[] 2.5 3.5");
        add("first row ends empty", "1,2,\n2,3,4\n3,4,5\n", "column 3[] _ 4 5");
        add("markdown", "| x | y |\n|---|---|\n| 1 | 2 |\n| 2 | 3 |\n", "y[] 2 3");
    }

    void headsAndOddRowsAreToldApart()
    {
        QFETCH(QByteArray, text);
        QFETCH(QString, lastColumn);
        QFETCH(QString, warning);
        TableFile file = readBytes(text);
        DataTable& table = file.tables.front();
        table.columns = {table.columns.back()};
        QCOMPARE(contentOf(table).c_str(), lastColumn + '\n');
        VERIFY_CONTAINS(join(file.warnings, ""), warning.toStdString());
        QCOMPARE(file.warnings.empty(), warning.isEmpty());
    }

    void anAmbiguousMarkIsWarnedOfAndCanBeSet()
    {
        const QByteArray text = "a;b\n1,234;2,500\n3,000;4,125\n";
        const TableFile guessed = readBytes(text);
        QCOMPARE(guessed.tables.front().columns.front().values.front(), 1.234);
        VERIFY_CONTAINS(join(guessed.warnings, ""), "read.decimal");
        const TableFile told = readBytes(text, {.decimal = '.'});
        QCOMPARE(told.tables.front().columns.front().values.front(), 1234);
        QVERIFY(told.warnings.empty());
        QCOMPARE(readBytes("a,b\n\"1,234\",2\n\"3,000\",4\n").tables.front().columns.front().values.front(), 1234);
    }

    void textAmongNumbersIsAnErrorWithItsPlace()
    {
        const auto problem = [](const QByteArray& text) {
            return errorOf([&] { contentOf(readBytes(text).tables.front()); });
        };
        VERIFY_CONTAINS(problem("x,y\n1,2\n2,3.o\n3,4\n"), "données.dat:3:2: the cell \"3.o\"");
        VERIFY_CONTAINS(problem("x;y\n1,5;2,5\n2,5;3.5\n3,5;4,5\n"), "decimal mark");
        VERIFY_CONTAINS(problem("x,y\n1,2\nOVER,OVER\n3,4\n"), "\"OVER\" on line 3");
        VERIFY_CONTAINS(problem("x,y\n1,2\n#REF!,3\n3,4\n"), "\"#REF!\" on line 3");
        VERIFY_CONTAINS(problem("x,y\n1,2\n2,3,5\n3,4\n"), "line 3 has 3 cells");
        VERIFY_CONTAINS(problem(""), "empty");
        VERIFY_CONTAINS(problem("just words\nand more\n"), "no table");
        VERIFY_CONTAINS(problem("\xD0\xCF\x11\xE0\xA1\xB1"), "Save it as .xlsx");
        VERIFY_CONTAINS(problem("x,y\n1,2\n" + QByteArray(17 << 20, '1')), "16 MB");
    }

    void allOfAFilesTablesShareOneBudget()
    {
        const QByteArray fact = "# remark: " + QByteArray(10'000, 'a') + "\n";
        const QByteArray table = "x,y\n1,2\n2,3\n\n";
        const ReadOptions megabyte{.memoryBytes = 1'000'000};
        QCOMPARE(readBytes(fact + table.repeated(50), megabyte).tables.size(), 50U);
        VERIFY_CONTAINS(errorOf([&] { readBytes(fact + table.repeated(200), megabyte); }), "outgrows the memory limit");
    }

    void aStepThatIsCutOffIsLeftOutWithAWarning()
    {
        const TableFile file = readBytes("[step]\nRamp\nt\tG\ns\tPa\n1\t2\n2\t3\n[step]\nSweep\n");
        QCOMPARE(file.tables.size(), 1U);
        QCOMPARE(contentOf(file.tables[0]), "t[s] 1 2\nG[Pa] 2 3\n");
        VERIFY_CONTAINS(join(file.warnings, "\n"), inQuotes("Sweep") + " has no columns");
        VERIFY_CONTAINS(errorOf([] { readBytes("[step]\n"); }), "no table of numbers");
    }

    void aNewHeaderStartsANewTable()
    {
        const TableFile file = readBytes("# gap: 1 mm\nx,y\n1,2\n2,3\n\nu,v,w\n4,5,6\n7,8,9\n");
        QCOMPARE(file.tables.size(), 2U);
        QCOMPARE(file.tables[0].metadata.at(0).value, "1 mm");
        QCOMPARE(contentOf(file.tables[1]), "u[] 4 7\nv[] 5 8\nw[] 6 9\n");
    }

    void unitsConvertAsInstrumentsWriteThem()
    {
        const std::vector<std::tuple<const char*, const char*, double>> ones{
            {"mPa·s", "Pa.s", 1e-3}, {"cP", "mPa s", 1},
            {"MPa", "Pa", 1e6},      {"min", "ms", 6e4},
            {"%", "1", 0.01},        {"Hz", "rad/s", 6.283185307179586},
            {"Hz", "1/s", 1},        {"1/min", "s^-1", 1.0 / 60},
            {"°C", "K", 274.15},     {"deg. C", "K", 274.15},
            {"µN.m", "N·m", 1e-6}};
        for (const auto& [from, to, value] : ones)
            VERIFY_NEAR(conversion(from, to).value_or(Conversion{0})(1) / value, 1, 1e-14);
        QVERIFY(!conversion("Pa", "Pa·s"));
    }

    void inspectTellsDataFromJobs()
    {
        const Workspace space;
        space.write("a.yaml", "sample: gel\nx (s);y\n1,5;2\n2,5;3\n");
        space.write("b.csv", "analysis: power\ngrid: [1,\n2,3,\n4,5]\n");
        QCOMPARE(roleOf(space.path("b.csv")), FileRole::Job);
        const Json found = inspectFile(space.path("a.yaml"), space.workbench);
        QCOMPARE(found.at("separator").dump() + found.at("decimal").dump(), R"(";"",")");
        QCOMPARE(found.at("tables").at(0).at("columns").dump(), R"([{"name":"x","unit":"s"},{"name":"y","unit":""}])");
        QCOMPARE(found.at("tables").at(0).at("metadata").dump(), R"({"sample":"gel"})");
    }

    void theHydrogelSweepIsOneTable()
    {
        NEED_DATA();
        const TableFile file = reference("hydrogel_frequency_sweep.csv");
        QCOMPARE(file.tables.size(), 1U);
        QCOMPARE(file.tables[0].rowCount(), 21U);
        Numbers corners;
        for (const DataColumn& column : file.tables[0].columns)
            corners.insert(corners.end(), {column.values.front(), column.values.back()});
        QCOMPARE(corners, (Numbers{100, 0.01, 444.08, 38.281, 271.92, 16.254}));
    }

    void triosStepsAreTables()
    {
        NEED_DATA();
        const TableFile file = reference("trios_three_steps.txt");
        std::string shapes;
        for (const DataTable& table : file.tables)
            shapes += concat(table.name, ": ", table.rowCount(), "x", table.columns.size(), "; ");
        QCOMPARE(shapes, "Amplitude sweep - 1: 29x43; Frequency sweep - 2: 29x43; Flow ramp - 3: 223x25; ");
        const DataTable& ramp = file.tables[2];
        QCOMPARE(std::ranges::count(ramp.columns, false, &DataColumn::isNumeric), 2);
        QCOMPARE(columnOf(ramp, "Stress").unit, "MPa");
        QVERIFY(&columnOf(ramp, "stress") != &columnOf(ramp, "Stress (step)"));
        QCOMPARE(columnOf(ramp, "shear_rate").values.front(), 0.000904580985661596);
    }

    void rheoCompassIntervalsAreTablesInTextAndInWorkbooks()
    {
        NEED_DATA();
        const TableFile text = reference("rheocompass_viscosity_curves.csv");
        std::string notPositive;
        for (const DataTable& table : text.tables) {
            QCOMPARE(table.rowCount(), 25U);
            QCOMPARE(columnOf(table, "Viscosity").unit, "mPa·s");
            notPositive += concat(
                std::ranges::count_if(columnOf(table, "Viscosity").values, [](double value) { return value <= 0; }));
        }
        QCOMPARE(notPositive, "308000604500");
        const TableFile workbook = reference("rheocompass_two_tests.xlsx");
        QCOMPARE(workbook.tables.size(), 2U);
        for (const int i : {0, 1}) {
            QCOMPARE(workbook.tables[i].name, text.tables[i].name);
            QCOMPARE(columnOf(workbook.tables[i], "Viscosity").values, columnOf(text.tables[i], "Viscosity").values);
        }
    }
};

WARPFIT_TEST(TableReaderTest);

} // namespace
} // namespace warpfit::test

#include "table_reader_test.moc"
