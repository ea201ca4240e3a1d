#include "core/analyses/curve_fit/output/fit_views.h"

#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/analyses/curve_fit/tasks/least_squares.h"
#include "core/analyses/curve_fit/tasks/start_finder.h"
#include "core/base/text.h"

namespace warpfit::curve_fit {
namespace {

using enum Series::Style;
using enum curves::CurveSet::Spikes;
using curves::CurveSet;
using curves::withUnit;

constexpr std::int64_t maxPlottedPoints = 20'000;
constexpr int orange = 1;
constexpr int grey = 6;

Numbers copyOf(std::span<const double> values)
{
    return {values.begin(), values.end()};
}

Series pointsOf(const CurveSet& one, std::string name, int colour)
{
    return {.name = std::move(name),
            .style = Points,
            .x = copyOf(one.column(0, 0)),
            .y = copyOf(one.column(0, curves::yColumn)),
            .colour = colour};
}

/// Axes are logarithmic where the data are positive and span a decade, for rheology and for relative errors.
Chart emptyChart(const FitSpec& spec, const Series& data, const std::array<std::string, 4>& namesAndUnits)
{
    const auto& [x, xUnit, y, yUnit] = namesAndUnits;
    const auto spans = [](const Numbers& values, double factor) {
        return !values.empty() && std::ranges::min(values) > 0 &&
               std::ranges::max(values) >= factor * std::ranges::min(values);
    };
    const BuiltinModel::Kind kind = spec.builtin ? spec.builtin->kind : BuiltinModel::Kind::General;
    const bool isRelative = kind != BuiltinModel::Kind::General || spec.noise == Noise::Log;
    return {.x = {withUnit(x.empty() ? "x" : x, xUnit),
                  kind != BuiltinModel::Kind::Temperature && spans(data.x, isRelative ? 10 : 1000)},
            .y = {withUnit(y.empty() ? "y" : y, yUnit), isRelative && spans(data.y, 3)}};
}

std::vector<Numbers> variablesOf(const CurveSet& one)
{
    std::vector<Numbers> x(one.variables());
    for (int i = 0; i < one.variables(); ++i)
        x[i] = copyOf(one.column(0, i));
    return x;
}

/// A model of several x can be drawn only at the points.
std::vector<Numbers> whereToDraw(const CurveSet& one, const Chart& chart)
{
    if (one.variables() > 1)
        return variablesOf(one);
    const auto [low, high] = std::ranges::minmax(one.column(0, 0));
    return {spaced(low, high, static_cast<int>(std::clamp<std::int64_t>(2 * one[0].count, 200, 1000)),
                   chart.x.logarithmic)};
}

Numbers modelAt(const CurveModel& model, const Numbers& point, const std::vector<Numbers>& x)
{
    return formula::TapeRunner().outputs(model.curve, point.data(), {x.begin(), x.end()}, x.front().size()).front();
}

FitSpec specOf(const Result& result)
{
    FitSpec spec = curveFitSpecOf({parseYaml(result.job, "the result's job"), fitSchema(), {}}).fit;
    spec.setUnitOfX(result.summary.at("result").at("x_unit"));
    return spec;
}

Numbers pointOf(const CurveModel& model, const Table& table, std::int64_t curve)
{
    Numbers point(model.size());
    std::ranges::transform(model.free, point.begin(),
                           [&](const Parameter& one) { return table.column(one.name).number(curve); });
    return point;
}

} // namespace

Chart startChart(const CurveModel& model, const curves::CurveInput& input, const curves::CurveInput& outside,
                 std::int64_t curve)
{
    const CurveSet one = input.curves.thinned(curve, longestBatchCurve);
    const Series all = pointsOf(outside.curves.thinned(curve, longestBatchCurve, Kept), "outside the range", grey);
    Chart chart = emptyChart(model.spec, all, {input.xLabel, input.xUnit, input.yLabel, input.yUnit});
    if (outside.curves[curve].count > input.curves[curve].count)
        chart.series.push_back(all);
    chart.series.push_back(pointsOf(input.curves.thinned(curve, longestBatchCurve, Kept), "data", 0));
    chart.y.range = chart.yLimits(); // a poor start must not hide the data
    if (one[0].count > 0) {
        const std::vector<Numbers> x = whereToDraw(one, chart);
        const Numbers start = StartFinder(model).starts(CurvePart::whole(one, 0)).first;
        chart.series.push_back({.name = "the model at its start",
                                .style = x.size() > 1 ? Points : Line,
                                .x = x.front(),
                                .y = modelAt(model, start, x),
                                .colour = orange});
    }
    return chart;
}

FittedCurves::FittedCurves(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_model(specOf(*m_result))
{
}

std::array<Chart, 2> FittedCurves::fitCharts(std::int64_t curve) const
{
    const CurveSet stored = CurveSet::stored(*m_result, curve);
    if (stored.size() == 0 || stored.variables() != m_model.spec.variables)
        return {Chart{.title = "The result holds no points of this curve"}, Chart{}};
    const CurveSet one = stored.thinned(0, maxPlottedPoints, Kept);
    const Json& own = m_result->summary.at("result");
    Series data = pointsOf(one, "data", 0);
    Chart chart = emptyChart(m_model.spec, data, {own.at("x"), own.at("x_unit"), own.at("y"), own.at("y_unit")});
    chart.title = m_result->table.column("name").text(curve);
    if (one[0].count < stored[0].count)
        data.name = concat(groupedNumber(one[0].count), " of ", counted(stored[0].count, "point"));

    const std::vector<Numbers> x = whereToDraw(one, chart);
    const Band drawn = band(curve, x);
    const std::string level = roundedNumber(100 * m_model.spec.interval.level, 4) + "%";
    if (x.size() == 1 && std::ranges::any_of(drawn.newLow, isFinite<double>))
        chart.series.push_back({level + " of new points", Area, x[0], drawn.fit, drawn.newLow, drawn.newHigh, grey});
    if (x.size() == 1 && std::ranges::any_of(drawn.fitLow, isFinite<double>))
        chart.series.push_back({level + " for the curve", Area, x[0], drawn.fit, drawn.fitLow, drawn.fitHigh, orange});
    chart.series.push_back(
        {.name = "fit", .style = x.size() > 1 ? Points : Line, .x = x[0], .y = drawn.fit, .colour = orange});
    chart.series.push_back(data);

    const Noise noise = m_model.spec.noise;
    const Numbers f = modelAt(m_model, pointOf(m_model, m_result->table, curve), variablesOf(one));
    for (std::size_t i = 0; i < f.size(); ++i) {
        const double difference = (data.y[i] - f[i]) / (one.hasSigma() ? one.column(0, curves::sigmaColumn)[i] : 1);
        data.y[i] = noise == Noise::Log ? std::log(data.y[i] / f[i]) : difference;
    }
    data.name.clear();
    constexpr std::array residualNames{"y − fit", "ln(y / fit)", "(y − fit) / σ"};
    return {chart,
            {.x = chart.x, .y = {residualNames.at(static_cast<std::size_t>(noise))}, .series = {data}, .guideY = 0}};
}

Band FittedCurves::band(std::int64_t curve, const std::vector<Numbers>& x) const
{
    const FitSpec& spec = m_model.spec;
    const Table& table = m_result->table;
    Estimate estimate{pointOf(m_model, table, curve), Numbers(square(m_model.free.size()), notANumber)};
    if (!spec.isBayes) {
        const Numbers& all = m_result->arrays.at("covariance").values;
        const std::size_t size = spec.parameters.size();
        estimate.covariance.clear();
        for (std::size_t i = 0; i < size * size; ++i) {
            if (!spec.parameters[i / size].fixed && !spec.parameters[i % size].fixed)
                estimate.covariance.push_back(all.at(curve * size * size + i));
        }
        estimate.noiseSd = table.column("noise_sd").number(curve);
        estimate.multiplier = intervalMultiplier(spec, max(table.column("dof").number(curve), 1));
        return deltaBand(m_model, estimate, x);
    }

    std::vector<std::span<const double>> columns;
    for (std::size_t i = 0; i < m_model.free.size() + (spec.noiseSd.fixed ? 0 : 1); ++i) {
        const std::span<const double> all =
            draws(i < m_model.free.size() ? m_model.free[i].name : spec.noiseSd.name, curve);
        columns.push_back(all.first(std::min<std::size_t>(all.size(), 8000)));
    }
    if (columns.empty() || columns.front().empty() || x.size() > 1)
        return deltaBand(m_model, estimate, x);
    return DrawnBands(m_model, columns.front().size()).at(columns, x);
}

std::vector<std::string> FittedCurves::trendAxes() const
{
    std::vector<std::string> axes;
    for (const std::string& name : m_model.spec.conditions) {
        if (!m_result->table.column(name).isText())
            axes.push_back(name);
    }
    axes.emplace_back("curve");
    return axes;
}

Chart FittedCurves::trendChart(const std::string& quantity, const std::string& against) const
{
    const TableRows rows = m_result->kept();
    Series series{"", Points, rows.numbers(against), rows.numbers(quantity)};
    if (rows.size() <= 500) {
        series.low = rows.numbers(quantity + "_lo");
        series.high = rows.numbers(quantity + "_hi");
    }
    return {.title = concat(quantity, " against ", against),
            .x = {label(against)},
            .y = {label(quantity)},
            .series = {series}};
}

std::string FittedCurves::trendModel(const std::string& against) const
{
    return tables::conversion(m_result->table.column(against).unit, "K") ? "arrhenius" : "";
}

std::span<const double> FittedCurves::draws(const std::string& quantity, std::int64_t curve) const
{
    const auto found = m_result->arrays.find("draws/" + quantity);
    const std::size_t count = std::size_t{1} * m_model.spec.sampler.chains * m_model.spec.sampler.draws;
    if (found == m_result->arrays.end() || found->second.values.size() < (curve + 1) * count)
        return {};
    const std::span<const double> own = std::span(found->second.values).subspan(curve * count, count);
    return std::ranges::all_of(own, isFinite<double>) ? own : own.first(0);
}

std::string FittedCurves::label(const std::string& column) const
{
    return withUnit(column, m_result->table.column(column).unit);
}

std::string trendJob(const std::filesystem::path& resultFile, const std::string& quantity, const std::string& against,
                     const std::string& model)
{
    const auto text = [](const std::string& value) { return inlineYaml(Node::string(value)); };
    return concat(
        "analysis: curve_fit\ninput: ", text(resultFile.string()), "\nx: ", text(against), "\ny: ", text(quantity),
        "\n", model.empty() ? "formula: intercept+slope*x\nparameters:\n  intercept: 1\n  slope: 1" : "model: " + model,
        "\n");
}

} // namespace warpfit::curve_fit
