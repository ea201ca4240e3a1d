#include "core/benchmark/benchmark.h"
#include "core/benchmark/comparison.h"
#include "core/benchmark/report.h"
#include "core/job/devices_report.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace warpfit::test {
namespace {

BenchmarkPoint point(const char* device, std::int64_t items, double seconds, std::optional<double> difference = {})
{
    return {{device, 4}, items, items == 10000, {9 * seconds, seconds, seconds / 2}, true, "", difference};
}

WorkloadResults handWorked(double difference)
{
    return {.title = "w",
            .unit = "fits",
            .tolerance = 0.05,
            .points = {point("cpu", 10, 1), point("cpu", 100, 1), point("cpu", 1000, 1), point("cpu", 10000, 2),
                       point("gpu:0", 10, 0.5, 0), point("gpu:0", 100, 2, 0), point("gpu:0", 1000, 0.5, 0),
                       point("gpu:0", 10000, 0.25, difference)}};
}

class BenchmarkTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void speedUpAndCrossoverComeFromTheMedians()
    {
        const Comparison gpu = compare(handWorked(0.01)).at(1);
        QCOMPARE(gpu.speedUp.value_or(0), 8.0);
        QCOMPARE(gpu.crossover.value_or(0), 1000);
        QCOMPARE(gpu.peakPerSecond, 40000.0);
    }

    void disagreementTakesThePlaceOfASpeedUp()
    {
        QCOMPARE(comparisonTable({.workloads = {handWorked(0.2)}}).at(2).at(4), "answers disagree");
    }

    void withNoGpuThereIsNoGpuFigure()
    {
        BenchmarkMonitor monitor;
        Progress progress;
        runBenchmark({.workloads = {"localize_movie"}, .threads = 2}, testWorkbench(), monitor, progress, {});
        const Json json = benchmarkJson(monitor.poll());
        QCOMPARE(json.at("results").size(), 1U);
        const Json& result = json.at("results").at(0);
        QVERIFY(result.at("device") == "cpu" && result.at("threads") == 2 && result.at("unit") == "frames" &&
                result.at("correct") == true);
        QCOMPARE(result.at("runs_s").size(), 5U);
        QVERIFY(json.at("startup_s").empty());
        QVERIFY_THROWS_EXCEPTION(DeviceError, runBenchmark({.devices = {{DeviceRequest::Kind::Gpu}}}, testWorkbench(),
                                                           monitor, progress, {}));
    }

    void theReportStandsAloneAndEscapesText()
    {
        auto gpu = std::make_unique<ScriptedGpu>();
        gpu->findings.gpus.front().name = "<b>card</b>";
        const std::string html = benchmarkHtml(
            {.hardware = devicesJson(surveyDevices(testWorkbench(std::move(gpu)))), .workloads = {handWorked(0)}});
        VERIFY_CONTAINS(html, "&lt;b&gt;card");
        VERIFY_CONTAINS(html, "<svg");
        VERIFY_CONTAINS(html, "8× cpu, 4 threads");
        QVERIFY(html.find("src=") == std::string::npos && html.find("href=") == std::string::npos);
    }

    void aMissingReadingIsNeverZero()
    {
        const DevicesReport report = surveyDevices(testWorkbench(std::make_unique<ScriptedGpu>()));
        QVERIFY(devicesJson(report).at("gpus").at(0).at("power_w").is_null());
        const Facts facts = gpuFacts(report, 0);
        QCOMPARE(std::ranges::find(facts, "Power", &Fact::label)->value, "n/a");
    }
};

WARPFIT_TEST(BenchmarkTest);

} // namespace
} // namespace warpfit::test

#include "benchmark_test.moc"
