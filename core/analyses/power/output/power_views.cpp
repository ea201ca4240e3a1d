#include "core/analyses/power/output/power_views.h"
#include "core/analyses/power/output/boundary_table.h"

#include "core/analyses/power/neural/network_file.h"
#include "core/analyses/power/output/design_charts.h"
#include "core/analyses/power/output/power_curves.h"
#include "core/analyses/power/output/power_table.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"
#include "core/math/statistics.h"
#include <ranges>
#include <utility>

namespace warpfit::power {
namespace {

using Content = std::variant<Chart, Sheet>;
constexpr std::array shareRange{-0.02, 1.02};
constexpr const char* bandsNote =
    "Bands are 95% Monte Carlo intervals; with many trials they are as thin as the lines.";

/// A series for each condition, from a table with rows for several.
Chart chartByCondition(const Result& result, const Table& rows, const char* x, const char* y, Chart chart)
{
    double last = 0;
    for (std::size_t row = 0; row < rows.rowCount(); ++row) {
        if (const double condition = rows.column("condition").number(row);
            std::exchange(last, condition) != condition) {
            if (chart.series.size() == maxSeries || condition > static_cast<double>(result.table.rowCount()))
                break;
            chart.series.push_back({.name = conditionName(result.table, static_cast<std::size_t>(condition) - 1)});
        }
        chart.series.back().x.push_back(rows.column(x).number(row));
        chart.series.back().y.push_back(rows.column(y).number(row));
    }
    return chart;
}

Chart stoppingChart(const Table& looks, std::size_t condition)
{
    // Once all patients are in, only time tells the looks apart.
    const bool isTimed =
        std::ranges::none_of(TableRows(looks).numbers("time_mean"), [](double time) { return std::isnan(time); });
    const Column& place = looks.column(isTimed ? "time_mean" : "n_mean");
    Chart chart{.x = {.label = isTimed ? "Mean time since accrual began" : "Mean patients analysed"},
                .y = {.label = "Share of trials settled by then", .range = shareRange}};
    for (const auto& [name, column] : {std::pair{"for efficacy", "p_efficacy"}, {"for futility", "p_futility"}}) {
        Series& series = chart.series.emplace_back(Series{.name = name});
        double sum = 0;
        for (std::size_t row = 0; row < looks.rowCount(); ++row) {
            if (looks.column("condition").number(row) == static_cast<double>(condition + 1) &&
                !std::isnan(place.number(row))) {
                series.x.push_back(place.number(row));
                series.y.push_back(sum += looks.column(column).number(row));
            }
        }
    }
    return chart;
}

Chart lossChart(const Table& table)
{
    return {.x = {.label = "Step"},
            .y = {.label = "Loss"},
            .series = {{.name = "negative log density",
                        .style = Series::Style::Line,
                        .x = TableRows(table).numbers("step"),
                        .y = TableRows(table).numbers("loss")}}};
}

Chart networkCalibrationChart(const Table& calibration)
{
    Series excess{.name = "the network", .style = Series::Style::Line, .x = TableRows(calibration).numbers("level")};
    std::ranges::transform(TableRows(calibration).numbers("share"), excess.x, std::back_inserter(excess.y),
                           std::minus());
    const Series band{.name = "passes",
                      .style = Series::Style::Area,
                      .x = {0, 1},
                      .y = {0, 0},
                      .low = Numbers(2, -maxCalibrationError),
                      .high = Numbers(2, maxCalibrationError)};
    return {.x = {.label = "Level of the posterior quantile"},
            .y = {.label = "Share of true effects below it, less the level"},
            .series = {std::move(excess), band}};
}

Chart auditChart(const Table& audit, const std::string& engine)
{
    constexpr std::size_t maxPoints = 2000;
    Series points{.name = "MCMC less " + engine, .style = Series::Style::Points};
    Numbers scales;
    for (std::size_t row = 0; row < audit.rowCount(); row += audit.rowCount() / maxPoints + 1) {
        const double p = points.x.emplace_back(audit.column("probability").number(row));
        points.y.push_back(audit.column("mcmc").number(row) - p);
        scales.push_back(audit.column("se_mcmc").number(row) / std::sqrt(p * (1 - p) + 1e-3));
    }
    Series band{.name = "two standard errors of MCMC", .style = Series::Style::Area};
    const double scale = scales.empty() ? 0 : 2 * median(scales);
    for (int i = 0; i <= 100; ++i) {
        const double p = band.x.emplace_back(i / 100.0);
        band.y.push_back(0);
        band.low.push_back(-band.high.emplace_back(scale * std::sqrt(p * (1 - p) + 1e-3)));
    }
    return {.x = {.label = "Posterior probability by " + engine},
            .y = {.label = "Difference"},
            .series = {std::move(points), std::move(band)}};
}

Chart intervalChart(const Table& table)
{
    Chart chart{.x = {.label = "Row of the table"}, .y = {.label = "Effect: median and 95% interval"}, .guideY = 0};
    for (std::size_t row = 0; row < std::min<std::size_t>(table.rowCount(), 500); ++row) {
        const std::string arm = table.column("arm").text(row);
        auto series = std::ranges::find(chart.series, arm, &Series::name);
        if (series == chart.series.end())
            series = chart.series.insert(series, {.name = arm, .style = Series::Style::Points});
        series->x.push_back(static_cast<double>(row + 1));
        series->y.push_back(table.column("q500").number(row));
        series->low.push_back(table.column("q025").number(row));
        series->high.push_back(table.column("q975").number(row));
    }
    return chart;
}

void addCurveViews(const Result& result, const Study& study, std::vector<View>& views)
{
    const Table& table = result.table;
    const std::vector<std::string> keys = plottableKeys(table);
    std::vector<std::string> against;
    for (const std::string& key : keys) {
        against.push_back("against " + keyLabel(key));
        against.back()[8] = static_cast<char>(std::tolower(against.back()[8]));
    }
    const auto add = [&](const char* name, const char* column, const char* errors, const ChartAxis& y,
                         std::optional<double> guide = {}) {
        views.push_back({name, *errors != 0 ? bandsNote : "", against,
                         [&table, keys, column, errors, y, guide](std::size_t option) -> Content {
                             Chart chart = curveChart(table, keys.at(option), column, errors, y);
                             chart.guideY = guide;
                             return chart;
                         }});
    };
    const auto occurs = [&table](const char* column) {
        return std::ranges::any_of(TableRows(table).numbers(column), [](double value) { return value > 0; });
    };
    if (study.search().isOfEvents && table.rowCount() > 1)
        add("Events found", "events", "", {.label = "Events", .fromZero = true});
    else if (study.isSearch() && keys.front() != sizeKey)
        add("Size found", "n_total", "", {.label = keyLabel(sizeKey), .fromZero = true});
    else
        add("Power", "p_efficacy", "se_efficacy", {.label = "Power (probability of efficacy)", .range = shareRange},
            study.targetPower());
    if (occurs("p_futility"))
        add("Futility", "p_futility", "se_futility", {.label = "Probability of futility", .range = shareRange});
    if (occurs("p_early"))
        add("Expected size", "n_mean", "se_n_mean", {.label = "Mean patients analysed", .fromZero = true});
}

void addConditionViews(const Result& result, const std::shared_ptr<const Study>& study, std::vector<View>& views)
{
    using enum View::InReport;
    constexpr std::size_t maxOffered = 500;
    std::vector<std::string> names;
    for (std::size_t row = 0; row < std::min(result.table.rowCount(), maxOffered); ++row)
        names.push_back(conditionName(result.table, row));
    const auto conditionAt = [&result, study](std::size_t row) { return conditionIn(result, *study, row); };
    if (const auto looks = result.tables.find("looks");
        looks != result.tables.end() && looks->second.rowCount() > result.table.rowCount()) {
        views.push_back({"Stopping by look", "", names,
                         [looks](std::size_t row) -> Content { return stoppingChart(looks->second, row); },
                         LastOption});
        views.push_back(
            {"Boundaries",
             "A threshold p is drawn at its normal score Φ⁻¹(p); one for futility, at the negative of that.", names,
             [conditionAt](std::size_t row) -> Content { return boundaryChart(conditionAt(row)); }, LastOption});
    }
    if (result.tables.contains("looks"))
        views.push_back({"Looks",
                         "Sizes and times are means over the trials that would reach the look if none stopped. Shares "
                         "are of all trials, "
                         "with the futility rule obeyed. An observed effect is approximate; the threshold decides.",
                         names,
                         [&result, study](std::size_t row) -> Content { return looksSheet(result, *study, row); },
                         EachOption});
    if (result.tables.contains("arms"))
        views.push_back(
            {"Arms",
             concat("Means are at the look that settled the trial.",
                    conditionIn(result, *study, 0).hasControlPrior
                        ? " A prior's effective sample size matches its "
                          "mean and variance, so it understates what a mixture lends to data that agree with it."
                        : ""),
             names, [&result, study](std::size_t row) -> Content { return armsSheet(result, *study, row); },
             EachOption});
    if (const auto stress = result.tables.find("stress");
        stress != result.tables.end() && stress->second.rowCount() > 0)
        views.push_back({"Stress test",
                         concat("One assumption is changed at a time. Each such figure is from ",
                                counted(result.summary.at("result").at("stress_trials"), "trial"), "."),
                         {""},
                         [&result](std::size_t /*option*/) -> Content { return stressSheet(result); }});
    views.push_back(
        {"Priors", "A flat prior is drawn at an arbitrary height.", names,
         [conditionAt, study](std::size_t row) -> Content { return priorChart(*study, row, conditionAt(row)); },
         LastOption});
    if (conditionAt(0).rate > 0)
        views.push_back({"Accrual", "Expected numbers, if the trial does not stop.", names,
                         [conditionAt](std::size_t row) -> Content { return accrualChart(conditionAt(row)); },
                         LastOption});
}

void addSheetViews(const Result& result, const std::shared_ptr<const Study>& study, std::vector<View>& views)
{
    constexpr std::size_t perPage = 6;
    if (const std::vector<const Column*> varied = variedColumns(result.table); varied.size() > 1) {
        View view{"Heat map", "Power."};
        for (const Column* column : std::views::reverse(varied))
            view.options.push_back(keyLabel(column->name) + " across");
        view.make = [&result, varied](std::size_t option) -> Content {
            return heatMap(result.table, varied.at(varied.size() - 1 - option)->name);
        };
        views.push_back(std::move(view));
    }
    View view{.name = "Side by side",
              .note = "Select a table to copy it into a document.",
              .inReport = View::InReport::Nothing};
    const std::size_t rows = std::min<std::size_t>(result.table.rowCount(), 100 * perPage);
    for (std::size_t first = 0; first < rows; first += perPage)
        view.options.push_back(concat("conditions ", first + 1, " to ", std::min(first + perPage, rows)));
    view.make = [&result, study](std::size_t page) -> Content {
        return transposed(characteristicsSheet(result, *study, page * perPage, perPage));
    };
    views.push_back(std::move(view));
}

} // namespace

std::vector<View> viewsOf(const Result& result)
{
    std::vector<View> views;
    const auto addChart = [&views](const char* name, const char* note, const Chart& chart) {
        views.push_back({name, note, {""}, [chart](std::size_t /*option*/) -> Content { return chart; }});
    };
    const Json& own = result.summary.at("result");
    if (taskOf(result) == TaskKind::Train) {
        addChart(
            "Calibration",
            "In 100,000 fresh trials. A right posterior has the truth below each quantile as often as its level says.",
            networkCalibrationChart(result.tables.at("network_calibration")));
        addChart("Loss",
                 "Each point is the mean of 50 steps. A posterior that is as normal as its first guess gives 1.419.",
                 lossChart(result.table));
    } else if (taskOf(result) == TaskKind::Analyse) {
        views.push_back({"Posteriors", "Effects are mean ± SD.", {""}, [&result](std::size_t /*option*/) -> Content {
                             return posteriorSheet(result, 500);
                         }});
        addChart("Intervals", "", intervalChart(result.table));
    } else {
        const auto study = std::make_shared<const Study>(studyOf(result));
        if (const auto tried = result.tables.find("search"); tried != result.tables.end()) {
            addChart(
                "Search", "Each point is a size that the search tried.",
                chartByCondition(
                    result, tried->second, study->search().isOfEvents ? "events" : "n_total", "p_efficacy",
                    {.x = {.label = study->search().isOfEvents ? "Events" : keyLabel(sizeKey), .logarithmic = true},
                     .y = {.label = "Power", .range = shareRange},
                     .guideY = study->targetPower()}));
        }
        if (const auto curves = result.tables.find("calibration"); curves != result.tables.end()) {
            addChart("Calibration", "The dashed line is alpha.",
                     chartByCondition(result, curves->second, "threshold", "p_efficacy_nonbinding",
                                      {.x = {.label = "Efficacy threshold"},
                                       .y = {.label = "Type I error, futility ignored", .fromZero = true},
                                       .guideY = study->calibratedAlpha()}));
        }
        addCurveViews(result, *study, views);
        addSheetViews(result, study, views);
        addConditionViews(result, study, views);
    }
    if (const auto audit = result.tables.find("audit"); audit != result.tables.end())
        addChart(
            "Audit",
            "Each point is one posterior probability of one trial. About one in twenty should be outside the band.",
            auditChart(audit->second, own.at("engine") == "neural" ? "neural" : "auto"));
    return views;
}

} // namespace warpfit::power
