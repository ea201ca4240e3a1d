#include "core/base/text.h"
#include "core/io/data/csv_writer.h"
#include "core/io/files/hdf5.h"
#include "core/io/results/result_file.h"
#include "core/io/results/result_store.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <random>

namespace warpfit::test {
namespace {

Result smallResult()
{
    return {.job = "analysis: power\n",
            .summary = {{"analysis", "power"}, {"timing", {{"write_s", 0}, {"total_s", 0}}}},
            .table = {{{"id", "", Integers{0, 1, 2}},
                       {"x_nm", "nm", Numbers{0.1, notANumber, 100000}},
                       {"note", "", Labels::of({"=1+1", "a,\"b\"", "-2.5"})}}},
            .inputs = {{"/data/µ.tif", "xxh3-sum:00"}}};
}

void store(const Workspace& space, Result& result, const std::stop_token& stop = {})
{
    OutputFolder folder(space.path(""), OutputFolder::Command::Run);
    ResultStore(folder, {}, {}, {}).store(result, 1, stop);
}

class ResultFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void csvQuotesTextAndDisarmsFormulas()
    {
        const Workspace space;
        exportCsv(space.path("t.csv"), smallResult().kept());
        QCOMPARE(space.read("t.csv"), "id,x_nm,note\n0,0.1,'=1+1\n1,,\"a,\"\"b\"\"\"\n2,100000,-2.5\n");
    }

    void csvNumbersReadBackExactly()
    {
        const Workspace space;
        std::mt19937_64 random(1);
        Numbers values(20000);
        for (double& value : values)
            value =
                std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), static_cast<int>(random() % 400) - 200);
        exportCsv(space.path("t.csv"), TableRows(Table{{{"x", "", values}}}));
        const std::vector<std::string> lines = split(space.read("t.csv"), '\n');
        for (std::size_t i = 0; i < values.size(); ++i)
            QVERIFY(QByteArray::fromStdString(lines.at(i + 1)).toDouble() == values[i]);
    }

    void aStoredResultOpensWhole()
    {
        const Workspace space;
        Result stored = smallResult();
        stored.keptRows = {0, 2};
        stored.render = {2, 1, 12.5, {1, 2}};
        stored.tables["drift"] = {{{"frame", "", Integers{4}}}};
        stored.addCsvOf("drift");
        store(space, stored);
        QCOMPARE(space.read("drift.csv"), "frame\n4\n");
        QCOMPARE(space.list(""), "drift.csv result.h5 summary.json table.csv");
        QCOMPARE(space.read("table.csv"), "id,x_nm,note\n0,0.1,'=1+1\n2,100000,-2.5\n");

        const Result opened = readResultFile(space.path("result.h5"));
        QCOMPARE(opened.job, stored.job);
        QVERIFY(opened.summary == Json::parse(space.read("summary.json")));
        QVERIFY(opened.keptRows == stored.keptRows);
        QCOMPARE(opened.table.column("note").text(1), "a,\"b\"");
        QCOMPARE(opened.table.columns.at(1).unit, "nm");
        QCOMPARE(opened.inputs.at(0).path, "/data/µ.tif");
        QCOMPARE(opened.render.value_or(Picture{}).pixelNm, 12.5);
    }

    void anOldResultStaysUntilTheNewOneIsComplete()
    {
        const Workspace space;
        Result result = smallResult();
        store(space, result);
        const std::string before = space.read("table.csv");

        result.keptRows = Integers{};
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, store(space, result, stop.get_token()));
        QCOMPARE(space.list(""), "result.h5 summary.json table.csv");
        QCOMPARE(space.read("table.csv"), before);
    }

    void aResultNeverReplacesItsInput()
    {
        const Workspace space;
        space.write("render.tif", "a movie");
        Result result = smallResult();
        result.files["render.tif"] = [](const FileWriting& to) { to.file.append("an image"); };
        result.inputs.push_back({space.path("render.tif")});
        VERIFY_CONTAINS(errorOf([&] { store(space, result); }), "is an input");
        QCOMPARE(space.read("render.tif"), "a movie");
    }

    void damageCannotHideADataset()
    {
        const Workspace space;
        Result result = smallResult();
        store(space, result);
        std::string bytes = space.read("result.h5");
        bytes.at(bytes.find("kept_rows") + 8) = 'z';
        space.write("result.h5", bytes);
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(readResultFile(space.path("result.h5"))); }),
                        "result.h5: this result cannot be read");
    }

    void aNewerFormatIsRefusedByName()
    {
        const Workspace space;
        PendingFile file(space.path("result.h5"));
        const int version = 99;
        h5::writeFile(file, [&](hid_t root) { h5::writeAttribute(root, "format_version", H5T_NATIVE_INT, &version); });
        file.publish();
        VERIFY_CONTAINS(errorOf([&] { static_cast<void>(readResultFile(space.path("result.h5"))); }),
                        "format_version is 99");
    }

    void sortingPutsEmptyCellsLast()
    {
        const Result result = smallResult();
        QCOMPARE(sortedRows(result.kept(), 1, false), (Integers{0, 2, 1}));
        QCOMPARE(sortedRows(result.kept(), 1, true), (Integers{2, 0, 1}));
        QCOMPARE(sortedRows(result.kept(), 2, false), (Integers{2, 0, 1}));
    }
};

WARPFIT_TEST(ResultFilesTest);

} // namespace
} // namespace warpfit::test

#include "result_files_test.moc"
