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
        add("units twice", plain.section('\n', 0, 0) + "\ns,-,\n" + plain.section('\n', 1));
        add("a fence of Markdown", "```csv\n" + plain + "```\n");
        add("wide brackets", with("(", "（").replace(')', "）"));
        add("quoted commas", "t (s),size (µm),load\n\"0,5\",\"1234,5\",-2\n1,NaN,\"0,25\"\n\"1,5\",7,\"2,21E+04\"\n");
        add("thousands", "t [s],size [µm],load\n.5,\"1,234.5\",−2\n+1,#N/A,0.25\n1.5,7,\"22,100\"\n");
        add("german thousands", "t (s);size (µm);load\n0,5;1.234,5;-2\n1;---;0,25\n1,5;7;22.100\n");
        add("swiss and fortran", "t (s);size (µm);load\n0.5;1'234.5;-2\n1;inf;0.25\n1.5;7;2.21D4\n");
        add("spaces", "t(s)  size(µm)  load\n 0.5  1234.5  -2\n 1  NA  0.25\n 1.5  7  22100\n");
        QTest::newRow("utf-8 mark") << encoded(plain, QStringEncoder::Utf8, true);
        QTest::newRow("utf-16le") << encoded(german, QStringEncoder::Utf16LE, true);
        QTest::newRow("utf-16be") << encoded(plain, QStringEncoder::Utf16BE, true);
        add("padded with NULs", with("load", "load\x01\x01").replace('\x01', QChar(0)));
        add("a space for a tab", with(",", "\t").replace("1.5\t7", "1.5 7"));
        add("markers", with(",,", ",OVRFLW,"));
        add("a limit", with(",,", ",<0.05,"));
        add("a slash before the unit", with(" (s)", " / s").replace(" (µm)", " / µm"));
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
        add("one column of commas", "Load\n0,15\n7,93\n2,56\n", "Load[] 0.15 7.93 2.56");
        add("a point elsewhere", "day;y\n12.03;2,500\n13.03;3,250\n", "y[] 2500 3250");
        add("numbers behind a #", "x,y\n1,2\n#2,3\n3,4\n", "y[] 2 4",
            "1 row of numbers behind a #, from \"#2\" on line 3");
        add("a first row behind a #", "x,y,z\n#1,2,3\n2,3,4\n3,4,5\n", "z[] 4 5", "1 row of numbers behind a #");
        add("a name that pandas repeats", "t (s),t (s).1\n1,2\n2,3\n", "t.1[s] 2 3");
        add("decimals with no header", "3,14\n2,05\n3,5\n", "column 1[] 3.14 2.05 3.5");
        add("whole numbers with no header", "1,5\n2,7\n4,9\n", "column 2[] 5 7 9");
        add("a note with a comma", "t,wells,y\n1,,1.234\n2,\"3,4\",2.345\n3,all,3.456\n", "y[] 1.234 2.345 3.456");
        add("R with no quotes", "t\ty\n1\t0.5\t10\n2\t1.7\t20\n", "y[] 10 20");
        add("no plate map", "well,t,y\nA,0,0.5\n,2,3\nB,0,0.4\n", "y[] 0.5 3 0.4");
        add("an empty cell in one column", "y\n1.5\n\"\"\n3.25\n4\n", "y[] 1.5 _ 3.25 4");
        add("one column with double spacing", "y\n\n1.5\n\n3.25\n\n4\n", "y[] 1.5 3.25 4");
        add("a state called SD", "state,t,y\nRI,1,1\nSC,2,2\nSD,3,3\n", "y[] 1 2 3");
        add("a logger's three rows", "TIMESTAMP,BattV,AirT\nTS,Volts,°C\n,Min,Avg\n1,12.5,3\n2,12.6,4\n",
            "AirT[°C] 3 4");
        add("a zone's name", "t,y\n2024-03-01 12:00:00 XYZT,1.5\n2024-03-01 12:10:00 XYZT,2.5\n", "y[] 1.5 2.5");
        add("a colon in a name", "Time: s,Signal: V\n1,2\n2,3\n", "Signal: V[] 2 3");
        add("percentages", "x,y\n1,2.5%\n2,3 %\n", "y[%] 2.5 3");
        add("times as names", "nm,0:05,0:10\n1,2,3\n2,3,4\n", "0:10[] 3 4");
        add("a name like a number", "nm,5min\n1,2\n2,3\n", "5min[] 2 3");
        add("a cell of two lines", "x,note,y\n1,\"a\nb, c\",2\n2,,3\n", "y[] 2 3");
        add("two dittos in a line", "a,b,y\nu,v,1\n\",\",2\n\",\",3\n", "y[] 1 2 3");
        add("a marker in the first row", "id,x,y\nA,NA,OVER\nA,2,3\nA,3,4\n", "y[] _ 3 4");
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

    void anAmbiguousMarkIsRefusedUntilACellOrTheJobSettlesIt()
    {
        const QByteArray text = "a;b\n1,234;2,500\n3,000;4\n";
        VERIFY_CONTAINS(errorOf([&] { contentOf(readBytes(text).tables.front()); }), "Set read.decimal");
        QCOMPARE(contentOf(readBytes(text, {.decimal = '.'}).tables.front()), "a[] 1234 3000\nb[] 2500 4\n");
        QCOMPARE(contentOf(readBytes(text + "5;0,125\n").tables.front()), "a[] 1.234 3 5\nb[] 2.5 4 0.125\n");
        QCOMPARE(contentOf(readBytes(text + "5;1,234,567\n").tables.front()), "a[] 1234 3000 5\nb[] 2500 4 1234567\n");
        QCOMPARE(contentOf(readBytes("a;b\n1.234;2\n3.000;4\n").tables.front()), "a[] 1.234 3\nb[] 2 4\n");
    }

    void timesBecomeSeconds_data()
    {
        QTest::addColumn<QByteArray>("cells");
        QTest::addColumn<QString>("expected");
        const auto add = [](const char* cells, const char* expected) {
            QTest::newRow(cells) << QByteArray(cells) << expected;
        };
        add("t|0:00:22|26:04:22.5", "t[s] 22 93862.5");
        add("t (min)|0:01:30|1:00:00", "t[min] 1.5 60");
        add("t (hours)|1:30|2:15", "t[hours] 1.5 2.25");
        add("t (mm:ss)|1:30|2:15", "t[s] 90 135");
        add("t|59:30|1:00:00", "t[s] 3570 3600");
        add("t|1:30.5|2:15.0", "t[s] 90.5 135");
        add("t|11:59 AM|12:01 PM|1:00 pm", "t[s] 43140 43260 46800");
        add("t|23:58:00|23:59:00|00:00:30", "t[s] 86280 86340 86430");
        add("t|0 days 00:00:10|1 days 00:00:10|2.00:00:10", "t[s] 10 86410 172810");
        add("t|2024-02-28|2024-03-01", "t[s] 0 172800");
        add("t|2024-03-31T01:30:00+01:00|2024-03-31T03:30:00+02:00", "t[s] 0 3600");
        add("t (h)|28.02.2023 06:00|01.03.2023 12:00", "t[h] 0 30");
        add("t|12/01/2024|13/01/2024", "t[s] 0 86400");
        add("t|1/12/24 11:00 PM|1/13/24 1:00 AM", "t[s] 0 7200");
        add("t|03/04/2024 10:00|03/04/2024 10:01", "t[s] 0 60");
        add("t|31-Jan-2024|Feb 2, 2024", "t[s] 0 172800");
        add("t|18:00:00|0:00:00|6:00:00", "t[s] 64800 86400 108000");
        add("t|10:00 PM|7:00 AM", "t[s] 79200 111600");
        add("t|0:00:00|20:00:00|0:00:00", "t[s] 0 72000 0");
        add("t|2024-03-31 01:30:00 CET|2024-03-31 03:30:00 CEST", "t[s] 0 3600");
        add("t|24/03/01|24/03/02", "may start with its year");
        add("t|2024-02-28|2024-02-29|2024-02-30", "is not a number");
        add("t|1:30|2:15", "h:mm or m:ss");
        add("t|03/04/2024|04/04/2024", "dmy or mdy");
        add("t|13/04/2024|04/14/2024", "is no date if the day comes first");
        add("t|0:01:00|90|0:02:00", "is a bare number");
    }

    void timesBecomeSeconds()
    {
        QFETCH(QByteArray, cells);
        QFETCH(QString, expected);
        std::string content;
        const qsizetype body = cells.indexOf('|');
        const QByteArray text = cells.left(body) + ";y\n" + cells.mid(body + 1).replace("|", ";1\n") + ";1\n";
        const std::string error = errorOf([&] { content = contentOf(readBytes(text).tables.front()); });
        VERIFY_CONTAINS(content + error, expected.toStdString() + (expected.contains('[') ? "\n" : ""));
    }

    void aDateAndATimeSideBySideCompleteEachOther()
    {
        const TableFile file = readBytes("Date,Time,y\n2024-01-01,23:00:00,1\n2024-01-02,01:00:00,2\n");
        QCOMPARE(file.tables.front().columns.front().values, (Numbers{0, 7200}));
        const TableFile reversed = readBytes("Time,Date,y\n10:30:00,2024-01-01,1\n10:45:00,2024-01-03,2\n");
        QCOMPARE(reversed.tables.front().columns.front().values, (Numbers{37800, 2 * 86400 + 38700}));
    }

    void oneSamplesClockDoesNotRunOnIntoTheNext()
    {
        const TableFile file = readBytes("s,t,y\nA,8:00:00,1\nA,22:00:00,2\nB,7:00:00,1\nB,23:00:00,2\nB,1:00:00,3\n",
                                         {.labelColumns = {{"s"}}});
        QCOMPARE(file.tables.front().columns.at(1).values, (Numbers{28800, 79200, 25200, 82800, 90000}));
    }

    void bytesThatDoNotDecodeNameTheKey()
    {
        const QByteArray wide = encoded("time,size (µm)\n10,20\n20,30\n", QStringEncoder::Utf16LE, false);
        VERIFY_CONTAINS(errorOf([&] { readBytes(wide); }), "read.encoding");
        QCOMPARE(contentOf(readBytes(wide, {.encoding = "utf-16le"}).tables.front()), "time[] 10 20\nsize[µm] 20 30\n");
        VERIFY_CONTAINS(errorOf([] { readBytes("x,y\n1,2\n\xB5,3\n", {.encoding = "utf-8"}); }),
                        ":3:1: this is not text in utf-8");
    }

    void gzipIsRefusedIfCutShortOrOverTheBudget()
    {
        // qCompress writes a length and then zlib's wrapping, which gzip's takes the place of.
        const QByteArray deflated = qCompress("x,y\n" + QByteArray("1,2\n").repeated(1'000'000)).mid(6).chopped(4);
        const QByteArray cut = QByteArray::fromHex("1f8b0800000000000003") + deflated;
        VERIFY_CONTAINS(errorOf([&] { readBytes(cut); }), "damaged or cut short");
        VERIFY_CONTAINS(errorOf([&] { readBytes(cut, {.memoryBytes = 1 << 20}); }), "memory limit");
    }

    void jcampIsCheckedAgainstItsOwnCounts()
    {
        const auto block = [](const char* count, const char* data) {
            return concat("##TITLE=a\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX=10\n##YFACTOR=0.5\n##NPOINTS=", count, "\n",
                          data, "\n##END=\n");
        };
        const auto read = [](const std::string& text) {
            std::string content;
            const std::string error = errorOf([&] { content = contentOf(readBytes(text.c_str()).tables.front()); });
            return content + error;
        };
        // One series in the standard's four forms: plain, packed, squeezed, and with differences and repeats.
        for (const char* line :
             {"1 2 4 6 6 4 2 0 -2 -4 -6", "1+2+4+6+6+4+2+0-2-4-6", "1BDFFDB@bdf", "1BKT%kU\n7@kU\n10f"})
            VERIFY_CONTAINS(read(block("10", concat("##XYDATA=(X++(Y..Y))\n", line).c_str())),
                            "10\ny[] 1 2 3 3 2 1 0 -1 -2 -3\n");
        QCOMPARE(read(block("2", "##XYPOINTS=(XY..XY)\n1.5E+1, 4; 20,?")), "x[] 15 20\ny[] 2 _\n");
        VERIFY_CONTAINS(read(block("3", "##XYDATA=(X++(Y..Y))\n1 2 4")), "NPOINTS is 3, but this JCAMP-DX block has 2");
        VERIFY_CONTAINS(read(block("3", "##XYDATA=(X++(Y..Y))\n1BK\n2EJ")), "should start with the last value");
        VERIFY_CONTAINS(read(block("3", "##XYDATA=(X++(Y..Y))\n1Bs99999999999")), "has more");
        VERIFY_CONTAINS(read(block("1e12", "##XYDATA=(X++(Y..Y))\n1B")), "the limit for JCAMP-DX");
        VERIFY_CONTAINS(read(block("1", "##PEAK TABLE=(XY..XY)\n1,2")), "JCAMP-DX block holds PEAK TABLE");
    }

    void textAmongNumbersIsAnErrorWithItsPlace()
    {
        const auto problem = [](const QByteArray& text) {
            return errorOf([&] { contentOf(readBytes(text).tables.front()); });
        };
        VERIFY_CONTAINS(problem("x,y\n1,2\n2,3.o\n3,4\n"), "données.dat:3:2: the cell \"3.o\"");
        VERIFY_CONTAINS(problem("x;y\n1,5;2,5\n2,5;3.5\n3,5;4,5\n"), "decimal mark");
        VERIFY_CONTAINS(problem("x,y\n1,2\nERR,ERR\n3,4\n"), "\"ERR\" on line 3");
        VERIFY_CONTAINS(problem("x,y\n1,2\n####,3\n3,4\n"), "\"####\" on line 3");
        VERIFY_CONTAINS(problem("x,y\n1,2\n2,3\npaused,restart\n3,4\n4,5\n"), "\"paused\" on line 4");
        VERIFY_CONTAINS(problem("x,y\n1,2\n2,3\n3.o,4\n"), "\"3.o\" on line 4");
        VERIFY_CONTAINS(problem("O.5\n1.5\n2.5\n"), "\"O.5\" on line 1");
        VERIFY_CONTAINS(problem("x,y\n1,2.5\n2,01.05.2024\n3,3.5\n"), "is a time or a date");
        VERIFY_CONTAINS(problem("3,14\n2,71\n3,5\n1,12\n"), "may separate two columns");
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
        QCOMPARE(std::ranges::count(ramp.columns, false, &DataColumn::isNumeric), 1);
        QCOMPARE(columnOf(ramp, "Date and time").values[1], 1); // from 10:13:44 AM to 10:13:45 AM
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
