#include "tests/support/table_cases.h"
#include "tests/support/testing.h"
#include "tests/ui/window_driver.h"

#include <QTableWidget>

namespace warpfit::test {
namespace {

class ImportCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theDialogShowsTheRowsThatARunReads_data() { addTableCaseRows(); }
    void theDialogShowsTheRowsThatARunReads()
    {
        QFETCH(int, number);
        const TableCase& one = tableCases()[number];
        WindowDriver user;
        if (!one.copyTo(user.space))
            SKIP_VISIBLY("the cases and reference data are not here; set WARPFIT_TEST_DATA");
        user.window.open({user.space.path(one.file).c_str()});
        // These errors do not depend on the job's keys.
        if (!one.error.empty() && one.file != "case.csv" && one.file != "trios_flow.xls")
            user.waitForText(one.error.c_str());
        if (one.rows == 0)
            return;
        const auto& parsed = user.find<QTableWidget>("parsed");
        QTRY_COMPARE(parsed.rowCount(), std::min<int>(one.rows, 100));
        if (one.file == "gen5_growth.txt")
            user.photograph("import_plate_reader");
    }

    void labelsShowAsTheyAreWritten()
    {
        WindowDriver user;
        user.space.write("a.csv", "sample,t,y\n1.1,0,5\n1.1,1,4\n1.10,0,3\n1.10,1,2\nNa,0,2\nNa,1,1\nNA,0,1\nna,0,1\n");
        user.window.open({user.space.path("a.csv").c_str()});
        user.choose("choose.group_by", "sample");
        user.waitForText("differ only in case");
        user.photograph("import_labels");
        const auto& parsed = user.find<QTableWidget>("parsed");
        QTRY_COMPARE(parsed.horizontalHeaderItem(0)->text(), "sample\nlabel");
        QCOMPARE(parsed.item(2, 0)->text(), "1.10");
        QCOMPARE(parsed.item(4, 0)->text(), "Na");
        user.choose("choose.read.labels", "exact");
        WindowDriver::waitFor("the error to go",
                              [&] { return user.visibleText().find("only in case") == std::string::npos; });
    }
};

WARPFIT_TEST(ImportCasesTest);

} // namespace
} // namespace warpfit::test

#include "import_cases_test.moc"
