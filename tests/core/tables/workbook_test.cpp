// Workbooks typed out as ECMA-376 describes them.

#include "core/base/text.h"
#include "core/tables/table_file.h"
#include "tests/support/cases.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

using namespace tables;

std::string workbookOf(const std::string& rows, const std::string& sharedText = "t (s)",
                       const std::string& styles = "<s/>")
{
    return zipFile(
        {{"xl/workbook.xml", "<workbook><sheets><sheet name='Run' r:id='a'/></sheets></workbook>"},
         {"xl/_rels/workbook.xml.rels", "<Relationships><Relationship Id='a' Target='one.xml'/></Relationships>"},
         {"xl/SharedStrings.xml", concat("<sst><si><t>", sharedText, "</t></si></sst>")},
         {"xl/styles.xml", styles},
         {"xl/one.xml", concat("<worksheet><sheetData>", rows, "</sheetData></worksheet>")}});
}

TableFile readWorkbook(const std::string& bytes, const ReadOptions& options = {})
{
    const Workspace space;
    space.write("book.xlsx", bytes);
    return readTables(space.path("book.xlsx"), options);
}

constexpr const char* threeRows =
    "<row r='3'><c r='B3' t='s'><v>0</v></c><c t='inlineStr'><is><r><t>lo</t></r><r><t>ad</t></r></is></c></row>"
    "<row><c r='B4'><v>0.5</v></c><c><f>B4*4</f><v>2</v></c></row>"
    "<row r='9'><c r='B9'><v>1.234</v></c><c r='C9'><v>-3E-2</v></c></row>";

class WorkbookTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cellsKeepTheirPlacesAndValues()
    {
        const DataTable table = readWorkbook(workbookOf(threeRows)).tables.at(0);
        QCOMPARE(table.name, "Run");
        QCOMPARE(table.lines, (std::vector{4, 9}));
        QCOMPARE(table.named("t").at(0)->values, (Numbers{0.5, 1.234}));
        QCOMPARE(table.named("load").at(0)->values, (Numbers{2, -0.03}));
    }

    void numberFormatsSayWhatACellShows_data()
    {
        QTest::addColumn<QString>("format");
        QTest::addColumn<double>("saved");
        QTest::addColumn<QString>("shown");
        QTest::newRow("percent") << "0.0%" << 0.07 << "7%";
        QTest::newRow("a quoted percent sign") << "0.0&quot;%&quot;" << 7.5 << "7.5";
        QTest::newRow("a unit") << "0.0\\ \\m\\s" << 2.5 << "2.5";
        QTest::newRow("a colour") << "[Red]General" << 100000.0 << "100000";
        QTest::newRow("elapsed hours") << "[h]:mm" << 1.5 << "36:00:00";
        QTest::newRow("fractions of a second") << "mm:ss.00" << 90.25 / 86400 << "00:01:30.25";
        QTest::newRow("a local date") << "[$-407]dd.mm.yyyy" << 45352.75 << "2024-03-01 18:00:00";
    }

    void numberFormatsSayWhatACellShows()
    {
        QFETCH(QString, format);
        QFETCH(double, saved);
        QFETCH(QString, shown);
        const std::string styles = concat("<s><numFmts><f numFmtId='164' formatCode='", format.toStdString(),
                                          "'/></numFmts><cellXfs><xf/><xf numFmtId='164'/></cellXfs></s>");
        const std::string row = concat("<row><c><v>1</v></c><c s='1'><v>", saved, "</v></c></row>");
        const DataTable table = readWorkbook(workbookOf(row + row, "", styles)).tables.at(0);
        QCOMPARE(table.written(0, table.columns.at(1)), shown.toStdString());
    }

    void aHiddenSheetIsReadIfTheJobNamesIt()
    {
        const Workspace space;
        NEED_CASE(space, "files/workbooks");
        const TableFile file = readTables(space.path("sheets.xlsx"), {.tableNames = {"Old"}});
        QCOMPARE(file.tables.size(), 2U);
        QCOMPARE(file.tables.back().name, "Old");
    }

    void aMergeOfTheWholeSheetIsRefusedByTheBudget()
    {
        std::string rows;
        for (int i = 0; i < 1000; ++i)
            rows += "<row><c><v>1</v></c><c><v>2</v></c></row>";
        rows += "</sheetData><mergeCells><m ref='A1:XFD1048576'/></mergeCells><sheetData>";
        VERIFY_CONTAINS(errorOf([&] { readWorkbook(workbookOf(rows), {.memoryBytes = 10 << 20}); }),
                        "outgrows the memory limit");
    }

    void damageIsNamed()
    {
        const auto problem = [](const std::string& bytes) { return errorOf([&] { readWorkbook(bytes); }); };
        std::string bytes = workbookOf(threeRows);
        VERIFY_CONTAINS(problem(bytes.substr(0, bytes.size() / 2)), "cut short");
        bytes[bytes.find("1.234")] = '7';
        VERIFY_CONTAINS(problem(bytes), "book.xlsx: xl/one.xml cannot be read: CRC error");
        VERIFY_CONTAINS(problem(workbookOf("<row>")), "xl/one.xml is damaged at byte");
        VERIFY_CONTAINS(problem(workbookOf("<row r='2147483647'/><row/>")), "[Run]: a row is numbered \"2147483647\"");
        VERIFY_CONTAINS(problem(workbookOf(concat(threeRows, "<row r='0'><c><v>1</v></c></row>"))), "numbered \"0\"");
    }

    /// The file was written by xlwt. Its times are 1, 2, 4, 8, 25 and 50 hours, as [h]:mm:ss, and y is twice its step.
    void anXlsTimeThatMayHaveLostItsDaysIsRefused()
    {
        const Workspace space;
        std::filesystem::copy_file(QFINDTESTDATA("two_days.xls").toStdString(), space.path("a.xls"));
        const std::string keys = "input: a.xls, y: y, formula: k*x, parameters: {k: 1}";
        for (const char* x : {"", ", x: time"}) {
            const std::string error = errorOf([&] { space.run(fitJob(keys + x)); });
            VERIFY_CONTAINS(error, "01:00:00 or whole days more");
            VERIFY_CONTAINS(error, "Save it as .xlsx");
        }
        VERIFY_NEAR(cell(space.run(fitJob(keys + ", x: step")), "k"), 2, 1e-6);
    }

    void aSharedTextCountsAgainstTheBudgetWhereverItStands()
    {
        std::string rows;
        for (int i = 0; i < 1000; ++i)
            rows += "<row><c><v>1</v></c><c><v>2</v></c><c t='s'><v>0</v></c></row>";
        const std::string bytes = workbookOf(rows, std::string(30'000, 'a'));
        VERIFY_CONTAINS(errorOf([&] { readWorkbook(bytes, {.memoryBytes = 10 << 20}); }), "outgrows the memory limit");
    }
};

WARPFIT_TEST(WorkbookTest);

} // namespace
} // namespace warpfit::test

#include "workbook_test.moc"
