#include "core/analyses/xpcs/g2/g2_fit.h"

#include "core/analyses/xpcs/g2/multi_tau_errors.h"
#include "core/engine/pipeline.h"

#include <algorithm>
#include <cmath>

// Fits a stretched exponential to each bin's g2, and then a power law to the rates.
//
// From a map, each lag is weighted by its number of points. That is the least-squares fit to all the points, so its
// errors are those of errors/map_noise.cpp, with the integral of the fitted shape as the decay time. From a multi-tau
// result, each lag is weighted by 1/error². Lags over half of the longest are left out: they rest on a few pairs of
// long frames, and their stored errors are far too small.
//
// The law rate = A·q^z is a line through the logarithms, weighted by the rates' errors. Its errors grow with the root
// of the reduced χ² where that is above 1.

namespace warpfit::xpcs {
namespace {

struct BinFit {
    std::optional<DecayFit> fit;
    Eigen::Matrix4d covariance = Eigen::Matrix4d::Zero();
    Eigen::Matrix4d plainCovariance = Eigen::Matrix4d::Zero();
};

Estimate estimateOf(const BinFit& found, StretchedDecay::Parameter parameter, const Bin& bin, double dt)
{
    constexpr std::array names{"baseline", "contrast", "rate", "exponent"};
    const bool isRate = parameter == StretchedDecay::LogRate;
    Estimate estimate{.name = names.at(parameter),
                      .unit = isRate ? "1/s" : "",
                      .bin = bin,
                      .isLogarithmic = isRate,
                      .isUnidentified = true};
    if (!found.fit)
        return estimate;
    const DecayFit& fit = *found.fit;
    const double value = fit.decay.parameters(parameter);
    estimate.value = isRate ? std::exp(value) / dt : value;
    estimate.isFixed = fit.isFixed[parameter];
    estimate.isAtBound = fit.isAtBound[parameter];
    estimate.isUnconverged = !fit.hasConverged && !estimate.isFixed;
    if (!estimate.isFixed && !fit.isUndetermined[parameter]) {
        const auto errorIn = [&](const Eigen::Matrix4d& covariance) {
            return (isRate ? estimate.value : 1) * std::sqrt(std::max(covariance(parameter, parameter), 0.0));
        };
        estimate.errors = {errorIn(found.covariance), errorIn(found.plainCovariance)};
    }
    const std::array limits{unbounded, unbounded, estimate.value / 2, 0.5};
    estimate.isUnidentified = !estimate.isFixed && !(estimate.errors.standard <= limits.at(parameter));
    // At either edge the rate trades off against the exponent along a curve, which its error does not follow.
    if (isRate && fit.isAtEdge &&
        !(found.covariance(StretchedDecay::Exponent, StretchedDecay::Exponent) <= square(limits.back())))
        estimate.isUnidentified = true;
    return estimate;
}

/// Adds `q_exponent` and `rate_at_q1`, if the rates that are identified span three rings.
void addPowerLaw(std::vector<Estimate>& estimates)
{
    std::vector<Bin> bins;
    Eigen::Matrix3d sums = Eigen::Matrix3d::Zero(); // of the weighted products of 1, ln q and ln rate
    for (const Estimate& rate : estimates) {
        if (rate.name != "rate" || rate.isUnidentified)
            continue;
        const Eigen::Vector3d terms(1, std::log(rate.bin.q), std::log(rate.value));
        sums += terms * terms.transpose() / square(std::max(rate.errors.standard / rate.value, 1e-6));
        bins.push_back(rate.bin);
    }
    if (ringsOf(bins).size() < 3)
        return;
    const double weight = sums(0, 0);
    const Eigen::Vector3d means = sums.col(0) / weight;
    sums -= weight * means * means.transpose();
    const double slope = sums(1, 2) / sums(1, 1);
    const double misfit = std::max((sums(2, 2) - slope * sums(1, 2)) / static_cast<double>(bins.size() - 2), 1.0);
    const double level = std::exp(means(2) - slope * means(1));
    estimates.push_back({.name = "q_exponent", .value = slope, .errors = {std::sqrt(misfit / sums(1, 1))}});
    estimates.push_back({.name = "rate_at_q1",
                         .unit = "1/s",
                         .value = level,
                         .errors = {level * std::sqrt(misfit * (1 / weight + square(means(1)) / sums(1, 1)))},
                         .isLogarithmic = true});
}

void addEstimates(Findings& findings, const std::vector<BinFit>& fits, const Experiment& experiment)
{
    using enum StretchedDecay::Parameter;
    for (std::size_t bin = 0; bin < fits.size(); ++bin) {
        for (const auto parameter : {LogRate, Exponent, Contrast, Baseline})
            findings.estimates.push_back(estimateOf(fits[bin], parameter, experiment.bins[bin], experiment.dt));
    }
    addPowerLaw(findings.estimates);
    findings.warnings = warningsOf(findings.estimates, Model::G2);
    findings.summary["converged"] = std::ranges::none_of(findings.estimates, &Estimate::isUnconverged);
}

void requireSomeFit(const std::vector<BinFit>& fits, const MapFile& file)
{
    if (std::ranges::none_of(fits, [](const BinFit& one) { return one.fit.has_value(); }))
        throw InputError({file.path.string()}, "none of the selected bins has the five lags that model g2 needs.");
}

FittedMap fittedMapOf(const BinFit& found, const Experiment& experiment)
{
    const int frames = experiment.frames;
    const DecayFit fit = found.fit.value_or(DecayFit{{{0, 0, 0, 1}}, Eigen::Matrix4d::Zero(), Eigen::Matrix4d::Zero()});
    FittedMap map{.columns = StretchedDecay::Count, .contrast = fit.decay.parameters(StretchedDecay::Contrast)};
    map.plain.topLeftCorner<4, 4>() = fit.curvature;
    map.inverse.topLeftCorner<4, 4>() = fit.inverse;
    Eigen::Matrix4Xd slopes(StretchedDecay::Count, frames);
    for (int frame = 0; frame < frames; ++frame) {
        map.decayTimes.push_back(frame / fit.decay.decayTime());
        slopes.col(frame) = fit.decay.slopesAt(std::max(frame, 1));
    }
    const std::ptrdiff_t stride = experiment.pass().stride;
    map.addRow = [slopes = std::move(slopes), scaling = fit.decay.parameters.head<2>().eval(),
                  stride](int row, double* values, double* sums) {
        for (int j = row + 1; j < slopes.cols(); ++j) {
            if (std::isnan(values[j]))
                continue;
            values[j] -= slopes.col(j - row).head<2>().dot(scaling);
            for (int column = 0; column < StretchedDecay::Count; ++column)
                sums[column * stride + j] += slopes(column, j - row);
        }
    };
    return map;
}

RowFiller rowsOfDecay(const BinFit& found, int frames)
{
    Numbers byLag(frames, notANumber);
    for (int lag = 1; found.fit && lag < frames; ++lag)
        byLag[lag] = found.fit->decay.at(lag);
    return [byLag = std::move(byLag)](int row, double* values) {
        std::copy(byLag.begin() + 1, byLag.end() - row, values + row + 1);
    };
}

} // namespace

Findings fitG2OfMaps(const MapStore& store, const G2Spec& spec, RunContext& context)
{
    const Experiment& experiment = store.experiment();
    std::vector<BinFit> fits(experiment.bins.size());
    context.progress().announce("Fitting");
    parallelFor(std::ssize(fits), context.performance().threads, [&](std::int64_t map) {
        throwIfStopped(context.stopToken());
        G2Curve curve = curveOfMap(store, map);
        WeightedLags data{std::move(curve.lags), std::move(curve.values)};
        std::ranges::copy_if(store.surveys()[map].g2.counts, std::back_inserter(data.weights),
                             [](double count) { return count > 0; });
        fits[map].fit = fitDecay(data, spec);
    });
    requireSomeFit(fits, store.file());

    const std::vector<MapNoise> noises =
        measureNoise(store, context, [&](int map) { return fittedMapOf(fits[map], experiment); });
    Findings findings;
    double squares = 0;
    double degrees = 0;
    for (std::size_t map = 0; map < fits.size(); ++map) {
        auto& [fit, covariance, plainCovariance] = fits[map];
        const MapNoise& noise = noises[map];
        findings.curves.push_back(curveOfMap(store, map, fit ? noise.residualSums : Numbers()));
        if (!fit)
            continue;
        const auto own = static_cast<double>(store.surveys()[map].points - fit->freeCount);
        plainCovariance = fit->inverse * noise.squares / own;
        covariance = noise.whiteness.isWhite() ? plainCovariance
                                               : fit->inverse * noise.meat.topLeftCorner<4, 4>() * fit->inverse;
        squares += noise.squares;
        degrees += own;
    }
    findings.summary["sigma"] = std::sqrt(squares / degrees);
    addEstimates(findings, fits, experiment);
    addPictures(findings, store, context, [&](int map) { return rowsOfDecay(fits[map], experiment.frames); });
    return findings;
}

Findings fitG2OfMultiTau(const MapFile& file, const Selection& selection, const G2Spec& spec, const RunContext& context)
{
    std::vector<BinFit> fits(selection.maps.size());
    Findings findings{.curves = curvesOfMultiTau(file, selection)};
    parallelFor(std::ssize(fits), context.performance().threads, [&](std::int64_t bin) {
        throwIfStopped(context.stopToken());
        G2Curve& curve = findings.curves[bin];
        const auto isUsed = [&](std::size_t i) {
            return curve.lags[i] >= selection.minLag && curve.lags[i] <= curve.lags.back() / 2 &&
                   std::isfinite(curve.values[i]) && curve.errors[i] > 1e-100 && std::isfinite(curve.errors[i]);
        };
        WeightedLags data;
        for (std::size_t i = 0; i < curve.lags.size(); ++i) {
            if (isUsed(i)) {
                data.lags.push_back(curve.lags[i]);
                data.values.push_back(curve.values[i]);
                data.weights.push_back(1 / square(curve.errors[i]));
            }
        }
        const std::optional<DecayFit> fit = fitDecay(data, spec);
        if (!fit)
            return;
        fits[bin] = {fit, multiTauCovariance(data, *fit),
                     fit->inverse * fit->rss / static_cast<double>(std::ssize(data.lags) - fit->freeCount)};
        for (std::size_t i = 0; i < curve.lags.size(); ++i)
            curve.fitted[i] = isUsed(i) ? fit->decay.at(curve.lags[i]) : notANumber;
    });
    requireSomeFit(fits, file);
    addEstimates(findings, fits, selection.experiment);
    return findings;
}

} // namespace warpfit::xpcs
