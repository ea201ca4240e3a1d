#include "core/base/text.h"
#include "core/job/inspect.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/table_cases.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

class TableCasesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRunGivesTheRightAnswer_data() { addTableCaseRows(); }
    void aRunGivesTheRightAnswer()
    {
        QFETCH(int, number);
        const TableCase& one = tableCases()[number];
        const Workspace space;
        if (!one.copyTo(space))
            SKIP_VISIBLY("the cases and reference data are not here; set WARPFIT_TEST_DATA");
        if (!one.error.empty()) {
            VERIFY_CONTAINS(errorOf([&] { static_cast<void>(one.run(space)); }), one.error);
            return;
        }
        const Result result = one.run(space);
        VERIFY_CONTAINS(warningsOf(result), one.warning);
        std::vector<std::string> names(result.table.rowCount());
        for (std::size_t row = 0; row < names.size(); ++row)
            names[row] = result.table.column(one.job == "trial.yaml" ? "dataset" : "name").text(row);
        QCOMPARE(one.names.empty() ? "" : join(names, "|"), one.names);
        // A case has as few as four points of four digits. The real files' answers have six digits or more.
        const double share = one.folder.empty() ? 2e-6 : 1e-2;
        for (const auto& [column, values] : one.expected) {
            for (std::size_t row = 0; row < values.size(); ++row)
                VERIFY_NEAR(cell(result, column, row), values[row], share * std::abs(values[row]));
        }
        QVERIFY(one.expected.empty() || one.expected.front().values.size() == names.size());
    }

    void inspectFindsTheSameRows_data() { addTableCaseRows(); }
    void inspectFindsTheSameRows()
    {
        QFETCH(int, number);
        const TableCase& one = tableCases()[number];
        const Workspace space;
        if (!one.copyTo(space))
            SKIP_VISIBLY("the cases and reference data are not here; set WARPFIT_TEST_DATA");
        Json found;
        const std::string error = errorOf([&] { found = inspectFile(space.path(one.file), space.workbench); });
        if (one.rows == 0) {
            VERIFY_CONTAINS(error, one.error);
            return;
        }
        QCOMPARE(error, "");
        const Json& table = found.at("tables").at(one.file == "trios_flow.xls" ? 1 : 0); // after its sheet of details
        QCOMPARE(table.at("rows").get<std::size_t>(), one.rows);
        // What is ambiguous whatever the job, `inspect` warns of.
        if (one.error == "read.decimal" || one.error == "read.time_format" || one.error == "never calculated")
            VERIFY_CONTAINS(found.at("warnings").dump(), one.error);
    }
};

WARPFIT_TEST(TableCasesTest);

} // namespace
} // namespace warpfit::test

#include "table_cases_test.moc"
