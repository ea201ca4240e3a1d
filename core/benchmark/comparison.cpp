#include "core/benchmark/comparison.h"

#include "core/base/text.h"
#include "core/math/statistics.h"

#include <algorithm>

namespace warpfit {
namespace {

template <class Items>
std::vector<Contender> contendersIn(const Items& items)
{
    std::vector<Contender> contenders;
    for (const auto& item : items) {
        if (std::ranges::count(contenders, item.contender) == 0)
            contenders.push_back(item.contender);
    }
    return contenders;
}

/// One contender's points, in order of size.
std::vector<BenchmarkPoint> pointsOf(const WorkloadResults& workload, const Contender& contender)
{
    std::vector<BenchmarkPoint> points = workload.points;
    std::erase_if(points, [&contender](const BenchmarkPoint& point) { return point.contender != contender; });
    std::ranges::stable_sort(points, {}, &BenchmarkPoint::items);
    return points;
}

Comparison summaryOf(const std::vector<BenchmarkPoint>& points)
{
    Comparison summary{points.front().contender};
    for (const BenchmarkPoint& point : points) {
        summary.peakPerSecond = std::max(summary.peakPerSecond, point.perSecond());
        summary.correct = summary.correct && point.correct;
        if (point.isHeadline)
            summary.headlinePerSecond = point.perSecond();
    }
    return summary;
}

std::string timeText(const WorkloadResults& workload, const Contender& contender)
{
    return workload.isJob ? concat(", ", duration(median(pointsOf(workload, contender).front().seconds)), " a run")
                          : "";
}

const char* answerText(const WorkloadResults& workload, bool correct)
{
    if (workload.isJob)
        return correct ? "the same each time" : "VARIES";
    return correct ? "correct" : "WRONG";
}

std::string speedUpText(const Comparison& row, const Contender& baseline)
{
    if (!row.agrees)
        return "answers disagree";
    return row.speedUp ? concat(roundedNumber(*row.speedUp), "× ", baseline.label()) : "";
}

} // namespace

std::vector<Comparison> compare(const WorkloadResults& workload)
{
    std::vector<Comparison> rows;
    std::vector<BenchmarkPoint> baseline;
    for (const Contender& contender : contendersIn(workload.points)) {
        const std::vector<BenchmarkPoint> points = pointsOf(workload, contender);
        Comparison& row = rows.emplace_back(summaryOf(points));
        if (baseline.empty()) {
            baseline = points;
            continue;
        }
        for (const BenchmarkPoint& point : points) {
            const auto same = std::ranges::find(baseline, point.items, &BenchmarkPoint::items);
            if (same == baseline.end())
                continue;
            row.difference = point.difference;
            row.crossover = point.perSecond() > same->perSecond() ? std::optional(row.crossover.value_or(point.items))
                                                                  : std::nullopt;
        }
        row.agrees = row.difference.value_or(0) <= workload.tolerance;
        const std::optional<double> reference = rows.front().headlinePerSecond;
        if (contender.isInterpreted || rows.front().contender.isInterpreted)
            row.crossover.reset();
        else if (row.agrees && row.correct && row.headlinePerSecond && reference)
            row.speedUp = *row.headlinePerSecond / *reference;
    }
    return rows;
}

std::vector<std::vector<std::string>> comparisonTable(const Measurements& measurements)
{
    std::vector<std::vector<std::string>> table{
        {"Workload", "Device", "Throughput", "Peak", "Speed-up", "Crossover", "Agreement", "Answer"}};
    for (const WorkloadResults& workload : measurements.workloads) {
        const auto rate = [&workload](double perSecond) {
            return concat(scaledNumber(perSecond), " ", workload.unit, "/s");
        };
        const std::vector<Comparison> rows = compare(workload);
        for (const Comparison& row : rows) {
            std::string crossover;
            std::string agreement = workload.isJob && &row != &rows.front() ? "not compared" : "";
            if (row.difference && !row.contender.isInterpreted) {
                crossover = row.crossover
                                ? counted(*row.crossover, workload.itemUnit.substr(0, workload.itemUnit.rfind('s')))
                                : "none in this range";
            }
            if (row.difference) {
                agreement = concat(roundedNumber(*row.difference, 2), row.agrees ? " ≤ " : " > ", workload.tolerance,
                                   " ", workload.differenceUnit);
            }
            table.push_back(
                {workload.title, row.contender.label(),
                 row.headlinePerSecond ? rate(*row.headlinePerSecond) + timeText(workload, row.contender) : "",
                 rate(row.peakPerSecond), speedUpText(row, rows.front().contender), crossover, agreement,
                 answerText(workload, row.correct)});
        }
    }
    return table;
}

std::vector<std::string> remarks(const Measurements& measurements)
{
    std::vector<std::string> sentences = measurements.notes;
    for (const auto& [device, seconds] : measurements.startupSeconds)
        sentences.push_back(
            concat("Starting ", device, " took ", duration(seconds), ", which is in none of the timings."));
    std::vector<std::string> inDouble;
    for (const WorkloadResults& workload : measurements.workloads) {
        if (workload.needsDouble && std::ranges::count(inDouble, workload.name) == 0)
            inDouble.push_back(workload.name);
        if (workload.isJob)
            sentences.push_back(
                concat(workload.title, " is timed from its files to its result's. A run of over 30 s is timed once."));
    }
    if (!inDouble.empty())
        sentences.push_back(
            concat("In double precision, which most desktop GPUs run 32 to 64 times slower than single: ",
                   join(inDouble, ", "), "."));
    return sentences;
}

Chart rateAgainstTime(const WorkloadResults& workload)
{
    Chart chart{.title = workload.title + " against time",
                .x = {.label = "Time since the start (s)"},
                .y = {.label = concat("Throughput (", workload.unit, "/s)"), .fromZero = true}};
    for (const Contender& contender : contendersIn(workload.samples)) {
        Series& series = chart.series.emplace_back(Series{.name = contender.label(), .style = Series::Style::Line});
        for (const RateSample& sample : workload.samples) {
            if (sample.contender == contender) {
                series.x.push_back(sample.atSeconds);
                series.y.push_back(sample.perSecond);
            }
        }
    }
    return chart;
}

Chart rateAgainstSize(const WorkloadResults& workload)
{
    Chart chart{.title = workload.title + " against size",
                .x = {.label = concat("Problem size (", workload.itemUnit, ")"), .logarithmic = true},
                .y = {.label = concat("Throughput (", workload.unit, "/s)"), .logarithmic = true}};
    for (const Contender& contender : contendersIn(workload.points)) {
        Series& series = chart.series.emplace_back(Series{.name = contender.label()});
        for (const BenchmarkPoint& point : pointsOf(workload, contender)) {
            series.x.push_back(static_cast<double>(point.items));
            series.y.push_back(point.perSecond());
            series.low.push_back(point.yield() / std::ranges::max(point.seconds));
            series.high.push_back(point.yield() / std::ranges::min(point.seconds));
        }
    }
    return chart;
}

} // namespace warpfit
