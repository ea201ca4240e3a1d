#include "core/base/text.h"
#include "tests/app/programs.h"
#include "tests/support/npy_bytes.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

constexpr const char* smallTrial = "analysis: power\ndesign: {n_total: 50}\ntruth: {effect: 0.5}\n";

/// Twelve lines that stand for 10¹² values.
std::string aliasesOfAliases()
{
    std::string job = concat(smallTrial, "a0: &a0 1\n");
    for (int level = 1; level <= 12; ++level)
        job += concat("a", level, ": &a", level, " [", join(std::vector(10, concat("*a", level - 1)), ", "), "]\n");
    return job;
}

std::string gridOfBillions()
{
    std::string values = "[10";
    for (int value = 11; value < 2000; ++value)
        values += concat(", ", value);
    values += "]";
    return concat(smallTrial, "grid: {design.n_total: ", values, ", truth.effect: ", values, ", truth.sigma: ", values,
                  "}\n");
}

class LimitsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachIsRefusedWithin500Megabytes_data()
    {
        QTest::addColumn<QByteArray>("job");
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("message");
        const auto add = [](const char* name, const std::string& job, const char* message, const char* file = "unused",
                            const std::string& bytes = {}) {
            QTest::newRow(name) << QByteArray::fromStdString(job) << file << QByteArray::fromStdString(bytes)
                                << message;
        };
        add("long job", concat(smallTrial, "# ", std::string(2'000'000, 'a')), "limit is 1 MB");
        add("deep job", concat(smallTrial, "seed: ", std::string(100'000, '[')), "32");
        add("aliases", aliasesOfAliases(), "1,000,000");
        add("grid", gridOfBillions(), "limit is 100,000");
        add("long line", "{analysis: curve_fit, input: a.csv, model: exponential}", "limit of 16 MB", "a.csv",
            "x,y\n1,2\n3," + QByteArray(20'000'000, '4').toStdString());
        add("promised frames", "{analysis: localize, input: a.npy}", "promises", "a.npy",
            npyFile("<f4", false, "90000, 90000, 90000", "data"));
        add("promised maps", "{analysis: xpcs, input: a.npy, model: static, q: 0.005, dt: 1}",
            "bytes of values, but has 4", "a.npy", npyFile("<f4", false, "90000, 90000", "data"));
        add("promised points", "{analysis: transform, input: a.npy, steps: [derivative]}", "promises", "a.npy",
            npyFile("<f8", false, "900000000000,", "data"));
        add("memory",
            "{analysis: power, model: binary, design: {n_total: 1e6}, truth: {effect: 1, covariate: 1}, "
            "performance: {host_memory_mb: 1}}",
            "limit is 1 MiB");
    }

    void eachIsRefusedWithin500Megabytes()
    {
        QFETCH(QByteArray, job);
        QFETCH(QString, file);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, message);
        const Workspace space;
        space.write("job.yaml", job.toStdString());
        space.write(file.toStdString(), bytes.toStdString());
        const Ended ended = cli(space, "run job.yaml --output-dir out", isSanitized ? "" : "ulimit -v 488281;");
        VERIFY_CONTAINS(ended.err, message.toStdString());
        QCOMPARE(ended.status, 1);
        QCOMPARE(space.list("out"), "");
    }
};

WARPFIT_TEST(LimitsTest);

} // namespace
} // namespace warpfit::test

#include "limits_test.moc"
