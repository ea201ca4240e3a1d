#include "core/analyses/curve_fit/output/draw_views.h"

#include "core/base/text.h"
#include "core/solvers/prior_text.h"

#include <numeric>

namespace warpfit::curve_fit {
namespace {

using enum Series::Style;

constexpr int maxChainsShown = 6;
constexpr std::size_t maxDrawsShown = 4000;

Chart noDraws(const std::string& quantity)
{
    return {.title = concat("The result holds no draws of ", quantity)};
}

/// A line for each of the first chains, from `line(its draws)`.
template <class MakeLine>
Chart perChain(Chart chart, const FittedCurves& fitted, std::span<const double> draws, const MakeLine& line)
{
    const SamplerOptions& options = fitted.model().spec.sampler;
    for (int chain = 0; chain < std::min(options.chains, maxChainsShown); ++chain) {
        Series& series =
            chart.series.emplace_back(line(draws.subspan(std::size_t{1} * chain * options.draws, options.draws)));
        series.name = concat("chain ", chain + 1);
    }
    return chart;
}

std::optional<BoundedPrior> priorOf(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity)
{
    const CurveModel& model = fitted.model();
    const auto own = std::ranges::find(model.free, quantity, &Parameter::name);
    const Table& priors = fitted.result().tables.at("priors");
    if (std::ranges::count(priors.columns, quantity, &Column::name) == 0)
        return std::nullopt;
    const std::string text = priors.column(quantity).text(curve);
    Parameter parameter = own == model.free.end() ? model.spec.noiseSd : *own;
    parameter.prior = parsePrior(text.substr(0, text.find(')') + 1));
    return parameter.priorFor({});
}

/// The logarithm of the integral of the prior's density, by the trapezoid rule on a sinh-stretched free scale.
double logMass(const BoundedPrior& prior)
{
    const double centre = prior.freeValue(typicalValue(prior));
    const double peak = prior.at(centre).logDensity.value;
    const double scale = 0.01 * freeSpread(prior);
    constexpr double step = 0.01;
    double mass = 0;
    for (int i = -2000; i <= 2000; ++i) {
        const double density = std::exp(prior.at(centre + scale * std::sinh(i * step)).logDensity.value - peak);
        mass += isFinite(density) ? density * scale * std::cosh(i * step) * step : 0;
    }
    const bool isLogit = isFinite(prior.lower) && isFinite(prior.upper);
    return peak + std::log(isLogit ? mass * (prior.upper - prior.lower) : mass);
}

} // namespace

Chart traceChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity)
{
    const std::span<const double> draws = fitted.draws(quantity, curve);
    if (draws.empty())
        return noDraws(quantity);
    return perChain({"Trace of " + quantity, {"Draw"}, {fitted.label(quantity)}}, fitted, draws,
                    [](std::span<const double> own) {
                        Series series{.style = ThinLine};
                        for (std::size_t i = 0; i < own.size(); i += 1 + own.size() / maxDrawsShown) {
                            series.x.push_back(static_cast<double>(i + 1));
                            series.y.push_back(own[i]);
                        }
                        return series;
                    });
}

Chart rankChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity)
{
    const std::span<const double> draws = fitted.draws(quantity, curve);
    if (draws.empty())
        return noDraws(quantity);
    constexpr int bins = 20;
    Numbers sorted(draws.begin(), draws.end());
    std::ranges::sort(sorted);
    const Chart chart{.title = "Ranks of " + quantity,
                      .x = {"Rank among all draws (%)"},
                      .y = {.label = "Draws", .fromZero = true},
                      .guideY = static_cast<double>(fitted.model().spec.sampler.draws) / bins};
    return perChain(chart, fitted, draws, [&](std::span<const double> own) {
        Series series{.x = spaced(50.0 / bins, 100 - 50.0 / bins, bins, false), .y = Numbers(bins)};
        for (const double value : own)
            ++series.y[(std::ranges::lower_bound(sorted, value) - sorted.begin()) * bins / sorted.size()];
        return series;
    });
}

Chart pairChart(const FittedCurves& fitted, std::int64_t curve, const std::string& x, const std::string& y)
{
    const std::span<const double> across = fitted.draws(x, curve);
    const std::span<const double> up = fitted.draws(y, curve);
    if (across.empty() || up.empty())
        return noDraws(across.empty() ? x : y);
    Series series{.style = Points};
    for (std::size_t i = 0; i < across.size(); i += 1 + (across.size() - 1) / maxDrawsShown) {
        series.x.push_back(across[i]);
        series.y.push_back(up[i]);
    }
    return {concat(y, " against ", x), {fitted.label(x)}, {fitted.label(y)}, {series}};
}

Chart priorChart(const FittedCurves& fitted, std::int64_t curve, const std::string& quantity)
{
    const std::span<const double> draws = fitted.draws(quantity, curve);
    Chart chart = histogramChart({draws.begin(), draws.end()}, fitted.label(quantity));
    if (chart.series.empty() || chart.series.front().x.size() < 2)
        return noDraws(quantity);
    chart.title = "Posterior of " + quantity;
    chart.y.label = "Density";
    Series& bars = chart.series.front();
    for (double& height : bars.y)
        height /= static_cast<double>(draws.size()) * (bars.x[1] - bars.x[0]);
    if (const std::optional<BoundedPrior> prior = priorOf(fitted, curve, quantity)) {
        const double width = bars.x.back() - bars.x.front();
        const double whole = logMass(*prior);
        Series line{"prior", Line,
                    spaced(max(bars.x.front() - width / 2, prior->lower), min(bars.x.back() + width / 2, prior->upper),
                           200, false)};
        for (const double x : line.x)
            line.y.push_back(std::exp(prior->logDensity(x).value - whole));
        chart.y.range = {0, 1.15 * std::ranges::max(bars.y)};
        chart.series.push_back(std::move(line));
    }
    return chart;
}

} // namespace warpfit::curve_fit
