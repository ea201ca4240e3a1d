#include "core/analyses/curve_fit/output/fit_views.h"

#include "core/analyses/curve_fit/intervals/fit_report.h"
#include "core/analyses/curve_fit/output/parameter_maps.h"
#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include "core/math/statistics.h"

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

Series seriesOf(const CurveSet& one, std::string name, int colour)
{
    return {.name = std::move(name),
            .style = Points,
            .x = copyOf(one.column(0, 0)),
            .y = copyOf(one.column(0, curves::yColumn)),
            .colour = colour};
}

/// Where a logarithmic axis shows an x of 0, for a series of dilutions that has a control: a decade below the rest.
std::optional<double> placeOfZero(std::span<const double> x)
{
    Numbers positive;
    std::ranges::copy_if(x, std::back_inserter(positive), [](double value) { return value > 0; });
    if (positive.empty() || std::ranges::min(x) != 0)
        return std::nullopt;
    const auto [low, high] = std::ranges::minmax(positive);
    return high >= 1000 * low && high > 10 * median(positive) ? std::optional(low / 10) : std::nullopt;
}

/// Moves the points at 0 to that place, and says so on the axis.
Chart withZerosInView(Chart chart, std::span<const double> x)
{
    if (const std::optional<double> place = placeOfZero(x); place && chart.x.logarithmic) {
        chart.x.label += "; 0 is drawn at " + roundedNumber(*place, 3);
        for (Series& series : chart.series)
            std::ranges::replace(series.x, 0.0, *place);
    }
    return chart;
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
    return {
        .x = {withUnit(x.empty() ? "x" : x, xUnit), kind != BuiltinModel::Kind::Temperature &&
                                                        (spans(data.x, isRelative ? 10 : 1000) || placeOfZero(data.x))},
        .y = {withUnit(y.empty() ? "y" : y, yUnit), isRelative && spans(data.y, 3)}};
}

/// Each x, and the channel if there is one.
std::vector<Numbers> variablesOf(const CurveSet& one)
{
    std::vector<Numbers> x(one.variables());
    for (int i = 0; i < one.variables(); ++i)
        x[i] = copyOf(one.column(0, i));
    if (!one.column(0, curves::channelColumn).empty())
        x.push_back(copyOf(one.column(0, curves::channelColumn)));
    return x;
}

/// A model of several x can be drawn only at the points.
std::vector<Numbers> whereToDraw(const FitSpec& spec, const CurveSet& one, const Chart& chart)
{
    if (one.variables() > 1)
        return variablesOf(one);
    const auto [low, high] = std::ranges::minmax(one.column(0, 0));
    const auto count =
        static_cast<int>(std::clamp<std::int64_t>(2 * one[0].count, 200, spec.isModel("peaks") ? 8000 : 1000));
    const double first = chart.x.logarithmic ? placeOfZero(one.column(0, 0)).value_or(low) : low;
    Numbers x = spaced(first, high, count, chart.x.logarithmic);

    // The user may make a linear axis logarithmic, so the first tenth of it has points for that too.
    double leastPositive = high;
    for (const double value : one.column(0, 0))
        leastPositive = value > 0 ? std::min(leastPositive, value) : leastPositive;
    if (!chart.x.logarithmic && low >= 0 && leastPositive < high / 10) {
        std::ranges::copy(spaced(leastPositive, high / 10, 100, true), std::back_inserter(x));
        std::ranges::sort(x);
        x.erase(std::ranges::unique(x).begin(), x.end());
    }
    return spec.inEachChannel({x});
}

Numbers modelAt(const CurveModel& model, Numbers point, const Numbers& constants, const std::vector<Numbers>& x)
{
    point.insert(point.end(), constants.begin(), constants.end());
    return formula::TapeRunner().outputs(model.curve, point.data(), {x.begin(), x.end()}, x.front().size()).front();
}

/// Adds the series, or if its points are in `channels`, one for each channel in a colour of its own.
void addByChannel(const FitSpec& spec, const Series& whole, std::span<const double> channels, Chart& chart)
{
    if (spec.channels.empty())
        return chart.series.push_back(whole);
    for (int channel = 0; channel < std::ssize(spec.channels); ++channel) {
        Series own = whole;
        own.name = whole.style == Points && !whole.name.empty() ? spec.channels[channel] : "";
        own.colour = whole.colour == grey ? grey : channel % grey;
        for (Numbers* values : {&own.x, &own.y, &own.low, &own.high})
            std::erase_if(*values, [&](const double& value) { return channels[&value - values->data()] != channel; });
        chart.series.push_back(std::move(own));
    }
}

Settings settingsOf(const Result& result)
{
    return {parseYaml(result.job, "the result's job"), fitSchema(), {}};
}

FitSpec specOf(const Result& result)
{
    const Json& own = result.summary.at("result");
    FitSpec spec = curveFitSpecOf(settingsOf(result)).fit;
    spec.setUnitOfX(own.at("x_unit"));
    const auto isCentre = [](const Json& name) { return name.get<std::string>().starts_with("centre"); };
    return spec.choosesTerms ? spec.withTerms(static_cast<int>(std::ranges::count_if(own.at("parameters"), isCentre)))
                             : spec;
}

CurveSet oneCurve(const CurvePart& part, std::int64_t points, CurveSet::Spikes spikes)
{
    return part.set->thinned(part.curve, points, spikes);
}

} // namespace

Chart startChart(const CurveModel& model, const FitInput& input, const FitInput& outside, std::int64_t curve)
{
    const FitSpec& spec = model.spec;
    LoadedCurves loaded = input.load({&curve, 1}, spec);
    const CurveSet one = oneCurve(loaded.parts.front(), longestBatchCurve, Kept);
    const Series all = seriesOf(oneCurve(outside.load({&curve, 1}, spec).parts.front(), longestBatchCurve, Kept),
                                "outside the range", grey);
    Chart chart = emptyChart(spec, all, {input.xLabel, input.xUnit, input.yLabel, input.yUnit});
    if (outside.counts[curve] > input.counts[curve])
        chart.series.push_back(all);
    addByChannel(spec, seriesOf(one, "data", 0), one.column(0, curves::channelColumn), chart);
    chart.y.range = chart.yLimits(); // a poor start must not hide the data
    if (one[0].count > 0) {
        loaded.thin();
        CurveBatch batch(model, loaded.parts, {});
        Starts starts(batch);
        completeStarts(batch, starts);
        const std::vector<Numbers> x = whereToDraw(spec, one, chart);
        addByChannel(spec,
                     {.name = "the model at its start",
                      .style = spec.variables > 1 ? Points : Line,
                      .x = x.front(),
                      .y = modelAt(model, starts.points.points, loaded.parts.front().constants, x),
                      .colour = orange},
                     x.back(), chart);
    }
    return withZerosInView(chart, all.x);
}

FittedCurves::FittedCurves(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_model(specOf(*m_result))
{
}

CurveSet FittedCurves::pointsOf(std::int64_t curve, const std::stop_token& stop) const
{
    if (!ParameterMaps::areIn(*m_result))
        return CurveSet::stored(*m_result, curve);
    const std::scoped_lock lock(m_stackLock);
    if (!m_stack) {
        const Settings settings = settingsOf(*m_result);
        FitInput input = readFitInput(curveFitSpecOf(settings), performanceOf(settings),
                                      std::filesystem::temp_directory_path(), stop);
        if (!std::ranges::equal(input.files, m_result->inputs, {}, &InputRecord::checksum, &InputRecord::checksum) ||
            std::cmp_not_equal(input.size(), m_result->table.rowCount()))
            throw InputError({input.files.front().path},
                             "it or its mask has changed since the fit, so its points cannot be shown.");
        m_stack = std::move(input);
    }
    return oneCurve(m_stack->load({&curve, 1}, {}).parts.front(), INT64_MAX, Kept);
}

std::array<Chart, 2> FittedCurves::fitCharts(std::int64_t curve, const std::stop_token& stop) const
{
    const FitSpec& spec = m_model.spec;
    const CurveSet stored = pointsOf(curve, stop);
    if (stored.size() == 0 || stored[0].count == 0 || stored.variables() != spec.variables ||
        stored.column(0, curves::channelColumn).empty() != spec.channels.empty())
        return {Chart{.title = "The result holds no points of this curve"}, Chart{}};
    const CurveSet one = stored.thinned(0, maxPlottedPoints, Kept);
    const Json& own = m_result->summary.at("result");
    Series data = seriesOf(one, "data", 0);
    Chart chart = emptyChart(spec, data,
                             {own.at("x"), own.at("x_unit"),
                              spec.channels.empty() ? own.at("y").get<std::string>() : join(spec.channels, ", "),
                              own.at("y_unit")});
    chart.title = m_result->table.column("name").text(curve);
    if (one[0].count < stored[0].count)
        data.name = concat(groupedNumber(one[0].count), " of ", counted(stored[0].count, "point"));

    const std::vector<Numbers> x = whereToDraw(spec, one, chart);
    const Band drawn = band(curve, x);
    const std::string level = roundedNumber(100 * spec.interval.level, 4) + "%";
    if (spec.variables == 1 && std::ranges::any_of(drawn.newLow, isFinite<double>))
        addByChannel(spec, {level + " of new points", Area, x[0], drawn.fit, drawn.newLow, drawn.newHigh, grey},
                     x.back(), chart);
    if (spec.variables == 1 && std::ranges::any_of(drawn.fitLow, isFinite<double>))
        addByChannel(spec, {level + " for the curve", Area, x[0], drawn.fit, drawn.fitLow, drawn.fitHigh, orange},
                     x.back(), chart);
    addByChannel(
        spec, {.name = "fit", .style = spec.variables > 1 ? Points : Line, .x = x[0], .y = drawn.fit, .colour = orange},
        x.back(), chart);
    addByChannel(spec, data, one.column(0, curves::channelColumn), chart);

    const Estimate estimate = estimateOf(curve);
    const Numbers f = modelAt(m_model, estimate.point, estimate.constants, variablesOf(one));
    for (std::size_t i = 0; i < f.size(); ++i) {
        const double scale = one.hasSigma() ? one.column(0, curves::sigmaColumn)[i]
                                            : (spec.noise == Noise::Poisson ? std::sqrt(f[i]) : 1);
        data.y[i] = spec.noise == Noise::Log ? std::log(data.y[i] / f[i]) : (data.y[i] - f[i]) / scale;
    }
    data.name.clear();
    constexpr std::array residualNames{"y − fit", "ln(y / fit)", "(y − fit) / √fit", "y − fit", "(y − fit) / σ"};
    Chart residuals{.x = chart.x, .y = {residualNames.at(static_cast<std::size_t>(spec.noise))}, .guideY = 0};
    addByChannel(spec, data, one.column(0, curves::channelColumn), residuals);
    return {withZerosInView(chart, data.x), withZerosInView(residuals, data.x)};
}

Estimate FittedCurves::estimateOf(std::int64_t curve) const
{
    const FitSpec& spec = m_model.spec;
    const Table& table = m_result->table;
    Estimate estimate{.covariance = Numbers(square(m_model.free.size()), notANumber)};
    const bool hasFit = !spec.isBayes && !std::isnan(table.column("rss").number(curve));
    for (const Parameter& parameter : m_model.free) {
        const double value = table.column(parameter.name).number(curve);
        // A curve that has fewer peaks than the others gets the rest with no area.
        estimate.point.push_back(std::isnan(value) && hasFit ? (parameter.name.starts_with("area") ? 0 : 1) : value);
    }
    for (const std::string& name : spec.constants) {
        if (!spec.hasOrigin() || name != originName)
            estimate.constants.push_back(table.column(name).number(curve));
        else
            estimate.constants.push_back(m_result->arrays.contains(name) ? m_result->arrays.at(name).values.at(curve)
                                                                         : 0);
    }
    if (spec.isBayes)
        return estimate;
    const Numbers& all = m_result->arrays.at("covariance").values;
    const std::size_t size = spec.parameters.size();
    estimate.covariance.clear();
    for (const int i : m_model.placeOfFree) {
        for (const int j : m_model.placeOfFree)
            estimate.covariance.push_back(all.at((curve * size + i) * size + j));
    }
    estimate.noiseSd = table.column(noiseName).number(curve);
    estimate.multiplier = IntervalMultipliers(spec.interval.level)(
        spec.noiseSd.fixed == estimate.noiseSd ? unbounded : table.column("dof").number(curve));
    return estimate;
}

Band FittedCurves::band(std::int64_t curve, const std::vector<Numbers>& x) const
{
    const FitSpec& spec = m_model.spec;
    const Estimate estimate = estimateOf(curve);
    std::vector<std::span<const double>> columns;
    for (std::size_t i = 0; spec.isBayes && i < m_model.free.size() + (spec.noiseSd.fixed ? 0 : 1); ++i) {
        const std::span<const double> all =
            draws(i < m_model.free.size() ? m_model.free[i].name : spec.noiseSd.name, curve);
        columns.push_back(all.first(std::min<std::size_t>(all.size(), 8000)));
    }
    if (columns.empty() || columns.front().empty() || spec.variables > 1)
        return deltaBand(m_model, estimate, x);
    return DrawnBands(m_model, columns.front().size()).at(columns, estimate.constants, x);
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
    Integers fitted;
    for (std::int64_t curve = 0; std::cmp_less(curve, m_result->table.rowCount()); ++curve) {
        if (const std::string status = m_result->table.column("status").text(curve);
            status == "ok" || status == "at_bound")
            fitted.push_back(curve);
    }
    const TableRows rows(m_result->table, &fitted);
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
    return concat("analysis: curve_fit\ninput: ", text(resultFile.string()), "\nx: ", text(against),
                  "\ny: ", text(quantity), "\n", model.empty() ? "formula: intercept+slope*x" : "model: " + model,
                  "\n");
}

} // namespace warpfit::curve_fit
