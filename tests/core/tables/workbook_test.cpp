// Workbooks typed out as ECMA-376 describes them.

#include "core/base/text.h"
#include "core/tables/table_file.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"
#include "tests/support/zip_bytes.h"

namespace warpfit::test {
namespace {

using namespace tables;

std::string workbookOf(const std::string& rows, const std::string& sharedText = "t (s)")
{
    return zipFile(
        {{"xl/workbook.xml", "<workbook><sheets><sheet name='Run' r:id='a'/></sheets></workbook>"},
         {"xl/_rels/workbook.xml.rels", "<Relationships><Relationship Id='a' Target='one.xml'/></Relationships>"},
         {"xl/SharedStrings.xml", concat("<sst><si><t>", sharedText, "</t></si></sst>")},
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
