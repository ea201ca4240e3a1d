#include "core/base/text.h"
#include "core/io/data/csv_number.h"
#include "core/io/data/csv_writer.h"
#include "core/io/results/result_file.h"
#include "core/tables/table_file.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

#include <bit>
#include <random>

namespace warpfit::test {
namespace {

/// Of any size, with many repeats, whole numbers and empty cells.
Numbers randomNumbers(std::mt19937_64& random, std::size_t count)
{
    Numbers values;
    while (values.size() < count) {
        const auto any = std::bit_cast<double>(random());
        const std::array kinds{std::isfinite(any) ? any : 0.5, static_cast<double>(random() % 3), notANumber,
                               values.empty() ? -1e15 : values.back(), static_cast<double>(random() % 100000) / 128};
        values.push_back(kinds.at(random() % kinds.size()));
    }
    return values;
}

bool areSame(const Numbers& a, const Numbers& b)
{
    return std::ranges::equal(a, b, [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

std::string randomText(std::mt19937_64& random)
{
    constexpr std::array pieces{"a",    " ", ": ", "#", "'", "\"", "\\", "\n", "-", "1e5",
                                "null", "~", "µ",  "[", "}", "*",  "&",  ",",  "\t"};
    std::string text;
    for (auto length = random() % 5; length > 0; --length)
        text += pieces.at(random() % pieces.size());
    return text;
}

Node randomNode(std::mt19937_64& random, int depth)
{
    const auto kind = random() % (depth > 0 ? 4 : 2);
    if (kind < 2)
        return kind == 0 ? Node::string(randomText(random)) : Node::plain(concat(random() % 1000));
    Node node{.kind = kind == 2 ? Node::Kind::List : Node::Kind::Map};
    for (auto count = 1 + random() % 3; count > 0; --count) {
        if (node.isList())
            node.items.push_back(randomNode(random, depth - 1));
        else
            node.entries.push_back({concat(randomText(random), "k", count), {}, randomNode(random, depth - 1)});
    }
    return node;
}

class PropertyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void tablesReadBackExactly()
    {
        std::mt19937_64 random(1);
        const Workspace space;
        for (int round = 0; round < 8 * repeats(); ++round) {
            const std::size_t rows = 1 + random() % (round % 2 == 0 ? 50 : 40'000);
            Result result{.job = "analysis: power\n"};
            result.table.columns.push_back({"id", "", Integers(rows, 7)});
            for (const char* name : {"a", "b", "c"})
                result.table.columns.push_back({name, "µm", randomNumbers(random, rows)});
            exportCsv(space.path("t.csv"), result.kept());
            exportHdf5(space.path("t.h5"), result.kept());
            const std::vector<Numbers> read = readNumberRows(space.path("t.csv"));
            QCOMPARE(read.size(), rows);
            for (std::size_t column = 1; column < result.table.columns.size(); ++column) {
                const Column& written = result.table.columns[column];
                Numbers cells(rows);
                std::ranges::transform(read, cells.begin(), [column](const Numbers& row) { return row.at(column); });
                QVERIFY(areSame(cells, std::get<Numbers>(written.values)));
                QVERIFY(areSame(openHdf5Array(space.path("t.h5"), "/table/" + written.name)->all(), cells));
            }
        }
    }

    void numbersAreWrittenAsTheStandardLibraryWritesThem()
    {
        std::mt19937_64 random(4);
        std::uniform_real_distribution<double> decade(-6, 17);
        for (int round = 0; round < 50'000 * repeats(); ++round) {
            const double any = std::pow(10, decade(random)) * (round % 2 == 0 ? 1 : -1);
            const double power = std::pow(10, std::round(decade(random)));
            for (const double number : {any, double{static_cast<float>(any)}, std::round(any * 1000) / 1000 + 0.0,
                                        power, std::nextafter(power, 0), std::nextafter(power, 1e300)}) {
                std::array<char, csvNumberRoom> text{};
                QCOMPARE(std::string(text.data(), writeCsvNumber(text.data(), number)), exactNumber(number));
            }
        }
    }

    void documentsReadBackExactly()
    {
        std::mt19937_64 random(2);
        for (int round = 0; round < 500 * repeats(); ++round) {
            Node document;
            document.set("key", randomNode(random, 3));
            for (const std::string& text : {blockYaml(document), inlineYaml(document)})
                QVERIFY2(sameContent(parseYaml(text, "test"), document), text.c_str());
        }
    }

    void fitsDependOnNeitherThreadsNorBatchesNorUnits()
    {
        std::mt19937_64 random(3);
        std::normal_distribution<double> noise(1, 0.02);
        const Workspace space;
        for (int round = 0; round < 4 * repeats(); ++round) {
            const double xUnit = std::pow(10, static_cast<double>(random() % 13) - 6);
            const double yUnit = std::pow(10, static_cast<double>(random() % 19) - 9);
            std::array<std::string, 2> tables{"g,x,y\n", "g,x,y\n"};
            for (int point = 0; point < 600 * 20; ++point) {
                const double x = 0.3 * (point % 20);
                const double y = (1 + 4 * std::exp(-x / 1.5)) * noise(random);
                tables[0] += concat(point / 20, ",", x, ",", y, "\n");
                tables[1] += concat(point / 20, ",", x * xUnit, ",", y * yUnit, "\n");
            }
            const char* job = "{analysis: curve_fit, input: a.csv, group_by: g, x: x, y: y, model: exponential}";
            space.write("a.csv", tables[0]);
            const Numbers plain = space.run(job).kept().numbers("tau");
            QVERIFY(space.repeatsTable(job, {concat("performance.threads=", 1 + random() % 5),
                                             concat("performance.batch_size=", 1 + random() % 700)}));
            space.write("a.csv", tables[1]);
            const Numbers scaled = space.run(job).kept().numbers("tau");
            for (std::size_t curve = 0; curve < plain.size(); ++curve)
                VERIFY_NEAR(scaled.at(curve) / xUnit, plain[curve], 1e-5);
        }
    }
};

WARPFIT_TEST(PropertyTest);

} // namespace
} // namespace warpfit::test

#include "property_test.moc"
