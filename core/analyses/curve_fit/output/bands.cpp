#include "core/analyses/curve_fit/output/bands.h"

#include "core/engine/progress.h"
#include "core/solvers/quantiles.h"

#include <numbers>
#include <numeric>

// Confidence bands for the fitted curve f, and prediction bands for a new measurement.
//
// Least squares uses the delta method. With g the gradient of f with respect to the parameters, C their covariance, s
// the noise and t the interval's multiplier, the bands are f ± t·√(gᵀCg) and f ± t·√(gᵀCg + s²). Under log noise the
// same is done for ln f, and the limits are exponentiated. A count has the variance s²·f, and robust noise the quantile
// of its own t distribution.
//
// Bayesian bands evaluate f for every draw, and report the mean and an interval of those values. For the prediction
// band, draw i gets the error sᵢ·Φ⁻¹(uᵢ), where uᵢ is the fractional part of ½ + i·φ and φ is the golden ratio. That
// sequence covers (0, 1) evenly, so it adds less Monte Carlo error than random numbers would.

namespace warpfit::curve_fit {
namespace {

constexpr std::array<std::pair<const char*, Numbers Band::*>, 5> bandColumns{{{"fit", &Band::fit},
                                                                              {"fit_lo", &Band::fitLow},
                                                                              {"fit_hi", &Band::fitHigh},
                                                                              {"pred_lo", &Band::newLow},
                                                                              {"pred_hi", &Band::newHigh}}};

/// What a new measurement's error is where the curve is `f`, as a multiple of `noise_sd`. With a column of sigma it
/// is not known.
double noiseFactor(const FitSpec& spec, double f)
{
    if (spec.noise == Noise::Poisson)
        return std::sqrt(std::max(f, 0.0));
    return spec.noise == Noise::Known ? spec.sigmaValue.value_or(notANumber) : 1;
}

double shifted(const FitSpec& spec, double f, double by)
{
    if (spec.noise != Noise::Log)
        return f + by;
    return f > 0 ? f * std::exp(by) : notANumber;
}

} // namespace

Band::Band(std::size_t points) : fit(points, notANumber), fitLow(fit), fitHigh(fit), newLow(fit), newHigh(fit) {}

double Estimate::variance(const std::function<double(int)>& slope) const
{
    const auto size = static_cast<int>(point.size());
    double sum = 0;
    for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j)
            sum += covariance[i * size + j] == 0 ? 0 : slope(i) * covariance[i * size + j] * slope(j);
    }
    return sum < 0 ? notANumber : sum;
}

Band deltaBand(const CurveModel& model, const Estimate& estimate, const std::vector<Numbers>& x)
{
    const std::size_t count = x.front().size();
    Numbers parameters = estimate.point;
    parameters.insert(parameters.end(), estimate.constants.begin(), estimate.constants.end());
    const auto outputs = formula::TapeRunner().outputs(model.curve, parameters.data(), {x.begin(), x.end()}, count);
    const double tail = (1 - model.spec.interval.level) / 2;
    const double heaviness = model.spec.noise == Noise::Robust ? studentQuantile(tail, 4) / normalQuantile(tail) : 1;
    Band band(count);
    for (std::size_t k = 0; k < count; ++k) {
        const double f = band.fit[k] = outputs[0][k];
        const double scale = model.spec.noise == Noise::Log ? 1 / f : 1;
        const double variance = estimate.variance([&](int i) { return outputs[1 + i][k] * scale; });
        const double ofCurve = estimate.multiplier * std::sqrt(variance);
        const double ofNew = estimate.multiplier *
                             std::sqrt(variance + square(heaviness * estimate.noiseSd * noiseFactor(model.spec, f)));
        band.fitLow[k] = shifted(model.spec, f, -ofCurve);
        band.fitHigh[k] = shifted(model.spec, f, ofCurve);
        band.newLow[k] = shifted(model.spec, f, -ofNew);
        band.newHigh[k] = shifted(model.spec, f, ofNew);
    }
    return band;
}

DrawnBands::DrawnBands(const CurveModel& model, std::size_t draws) : m_model(model), m_scores(draws)
{
    for (std::size_t i = 0; i < draws; ++i) {
        const double share = std::fmod(0.5 + static_cast<double>(i) * std::numbers::phi, 1);
        m_scores[i] = model.spec.noise == Noise::Robust ? studentQuantile(share, 4) : normalQuantile(share);
    }
}

Band DrawnBands::at(const std::vector<std::span<const double>>& draws, const Numbers& constants,
                    const std::vector<Numbers>& x, const std::stop_token& stop) const
{
    const FitSpec& spec = m_model.spec;
    formula::TapeRunner runner;
    Band band(x.front().size());
    for (std::size_t k = 0; k < band.fit.size(); ++k) {
        throwIfStopped(stop);
        Numbers at = constants;
        std::ranges::transform(x, std::back_inserter(at), [k](const Numbers& column) { return column[k]; });
        Numbers f = std::move(runner.outputs(m_model.curveOverDraws, at.data(), draws, m_scores.size()).front());
        Numbers measured(f.size());
        for (std::size_t i = 0; i < f.size(); ++i)
            measured[i] = shifted(spec, f[i],
                                  m_scores[i] * noiseFactor(spec, f[i]) *
                                      (spec.noiseSd.fixed ? *spec.noiseSd.fixed : draws.back()[i]));
        band.fit[k] = std::accumulate(f.begin(), f.end(), 0.0) / static_cast<double>(f.size());
        std::tie(band.fitLow[k], band.fitHigh[k]) = std::tuple_cat(intervalOf(f, spec.interval));
        std::tie(band.newLow[k], band.newHigh[k]) = std::tuple_cat(intervalOf(measured, spec.interval));
    }
    return band;
}

Table emptyBandTable(const FitSpec& spec, std::int64_t curves, const std::string& xUnit, const std::string& yUnit)
{
    const std::size_t points = spec.predictAt.front().size();
    Integers numbers;
    for (std::int64_t curve = 0; curve < curves; ++curve)
        numbers.insert(numbers.end(), points, curve);
    Table table{{{"curve", "", numbers}}};
    for (int i = 0; i < spec.variables; ++i) {
        Numbers x;
        for (std::int64_t curve = 0; curve < curves; ++curve)
            x.insert(x.end(), spec.predictAt[i].begin(), spec.predictAt[i].end());
        table.columns.push_back({curves::variableName(i, spec.variables), i == 0 ? xUnit : "", std::move(x)});
    }
    if (!spec.channels.empty()) {
        Labels channels{spec.channels};
        for (std::size_t row = 0; row < numbers.size(); ++row)
            channels.codes.push_back(static_cast<std::uint32_t>(spec.predictAt.back()[row % points]));
        table.columns.push_back({"y", "", std::move(channels)});
    }
    for (const auto& [name, member] : bandColumns)
        table.columns.push_back({name, yUnit, Numbers(numbers.size(), notANumber)});
    return table;
}

void fillBandTable(Table& table, std::int64_t curve, const Band& band)
{
    auto column = table.columns.end() - bandColumns.size();
    for (const auto& [name, member] : bandColumns)
        std::ranges::copy(band.*member, std::get<Numbers>(column++->values).begin() + curve * std::ssize(band.fit));
}

} // namespace warpfit::curve_fit
