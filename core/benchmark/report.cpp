#include "core/benchmark/report.h"

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/benchmark/comparison.h"
#include "core/io/charts/html.h"
#include "core/io/data/csv_writer.h"

namespace warpfit {
namespace {

constexpr std::string_view method =
    "Each point is the median of at least five timings after a warm-up; bars show their range. A timing runs from "
    "ordinary host memory to host memory, transfers included, and all devices get the same input. Series marked \"data "
    "on the card\" leave the transfers out. Throughput is at the workload's standard size, and speed-up is the ratio "
    "of "
    "two such figures. Crossover is the smallest size from which a device stays ahead. Agreement is the largest "
    "difference between two devices' answers, beside the analysis's tolerance. Every answer is also checked against "
    "the workload's known one.";

Json pointJson(const WorkloadResults& workload, const BenchmarkPoint& point)
{
    return {{"workload", workload.name},
            {"variant", workload.variant.empty() ? Json() : Json(workload.variant)},
            {"device", point.contender.device},
            {"threads", point.contender.threads},
            {"resident", point.contender.resident},
            {"interpreted", point.contender.isInterpreted},
            {"items", std::llround(point.yield())},
            {"unit", workload.unit},
            {"per_s", point.perSecond()},
            {"runs_s", point.seconds},
            {"correct", point.correct},
            {"check", point.note},
            {"size", point.items}};
}

Json comparisonJson(const WorkloadResults& workload, const Comparison& row)
{
    return {{"workload", workload.name},
            {"variant", workload.variant.empty() ? Json() : Json(workload.variant)},
            {"series", row.contender.label()},
            {"interpreted", row.contender.isInterpreted},
            {"peak_per_s", row.peakPerSecond},
            {"speed_up", orNull(row.speedUp)},
            {"crossover_items", orNull(row.crossover)},
            {"difference", orNull(row.difference)},
            {"tolerance", workload.tolerance},
            {"agrees", row.agrees}};
}

Sheet setupSheet(const Measurements& measurements)
{
    const Json& cpu = measurements.hardware.at("cpu");
    const Json& cuda = measurements.hardware.at("cuda");
    const auto text = [](const Json& value) { return value.is_string() ? value.get<std::string>() : "none"; };
    Sheet sheet{.rows = {{"Date", measurements.date},
                         {"Warpfit", std::string(version())},
                         {"Settings", measurements.full ? "Full" : "Quick"},
                         {"CPU", concat(text(cpu.at("name")), ", ", counted(cpu.at("threads"), "thread"), ", ",
                                        text(cpu.at("simd")), ", ", byteSize(cpu.at("memory_bytes")))}},
                .isText = true};
    for (const Json& gpu : measurements.hardware.at("gpus"))
        sheet.rows.push_back(
            {"GPU", concat(text(gpu.at("name")), ", compute capability ", text(gpu.at("compute_capability")), ", ",
                           gpu.at("pcie_link").is_null() ? "PCIe link not known" : text(gpu.at("pcie_link")))});
    if (const Json& diagnosis = measurements.hardware.at("diagnosis"); diagnosis.is_string())
        sheet.rows.push_back({"GPU", text(diagnosis)});
    sheet.rows.push_back({"Driver", text(cuda.at("driver_version"))});
    sheet.rows.push_back({"Built with CUDA", text(cuda.at("built_with"))});
    return sheet;
}

} // namespace

Json benchmarkJson(const Measurements& measurements)
{
    Json json = {{"version", version()},         {"date", measurements.date},
                 {"full", measurements.full},    {"hardware", measurements.hardware},
                 {"results", Json::array()},     {"sweep", Json::array()},
                 {"comparisons", Json::array()}, {"startup_s", Json::object()},
                 {"notes", measurements.notes}};
    for (const WorkloadResults& workload : measurements.workloads) {
        for (const BenchmarkPoint& point : workload.points)
            json[point.isHeadline && !point.contender.resident ? "results" : "sweep"].push_back(
                pointJson(workload, point));
        for (const Comparison& row : compare(workload))
            json["comparisons"].push_back(comparisonJson(workload, row));
    }
    for (const auto& [device, seconds] : measurements.startupSeconds)
        json["startup_s"][device] = seconds;
    return json;
}

std::string benchmarkHtml(const Measurements& measurements, const std::function<std::string(const Chart&)>& drawChart)
{
    HtmlPage page("Warpfit benchmark");
    page.addSheet(setupSheet(measurements));
    page.addHeading(2, "Results");
    page.addSheet({comparisonTable(measurements)});
    for (const std::string& remark : remarks(measurements))
        page.addParagraph(remark);
    page.addHeading(2, "Method");
    page.addParagraph(method);
    page.addHeading(2, "Charts", true);
    for (const WorkloadResults& workload : measurements.workloads) {
        if (!workload.points.empty())
            page.addPictures({drawChart(rateAgainstSize(workload)), drawChart(rateAgainstTime(workload))});
    }
    return page.text();
}

std::string benchmarkCsv(const Measurements& measurements)
{
    std::string csv =
        "workload,variant,device,threads,resident,headline,items,unit,run,seconds,per_s,correct,interpreted\n";
    const auto truth = [](bool value) { return value ? "true" : "false"; };
    for (const WorkloadResults& workload : measurements.workloads) {
        for (const BenchmarkPoint& point : workload.points) {
            for (std::size_t run = 0; run < point.seconds.size(); ++run) {
                csv += concat(csvCell(workload.name), ",", csvCell(workload.variant), ",", point.contender.device, ",",
                              point.contender.threads, ",", truth(point.contender.resident), ",",
                              truth(point.isHeadline), ",", std::llround(point.yield()), ",", workload.unit, ",",
                              run + 1, ",", point.seconds[run], ",", point.yield() / point.seconds[run], ",",
                              truth(point.correct), ",", truth(point.contender.isInterpreted), "\n");
            }
        }
    }
    return csv;
}

} // namespace warpfit
