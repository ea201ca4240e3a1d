#include "core/analyses/xpcs/errors/map_noise.h"

#include "core/analyses/xpcs/errors/residual_sweep.h"
#include "core/engine/pipeline.h"
#include "core/solvers/quantiles.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

// All the points in a row or a column of a two-time map share a frame, and frames share speckles for about one decay
// time, so the residuals are far from independent. With S = exp(−|u₁ − u₂|), for time u in decay times, their
// covariance K is taken to act on a symmetric matrix X as
//   K(X) = w₁·SXS + w₂·(SX + XS) + w₃·X.
// These are the terms of speckle with speckle, speckle with shot noise, and shot noise with itself. The weights w ≥ 0
// are matched to three sums of squares of the residuals: of tiles, of runs and of points (residual_sweep.h). What the
// fit absorbed of each is taken off its expectation, down to a quarter.
//
// The form is that of normally distributed intensities. Speckle has longer tails, for which the factor
// 1 + 0.6·contrast allows. That factor comes from simulations.
//
// Residuals count as independent unless one of three tests says otherwise at the level 0.001.

namespace warpfit::xpcs {
namespace {

/// Non-negative least squares for `expected`·w = `seen`, in relative terms. It tries each set of weights that may be
/// above 0.
Eigen::Vector3d matchedWeights(const Eigen::Matrix3d& expected, const Eigen::Vector3d& seen)
{
    const Eigen::Vector3d target = (seen.array() > 0).cast<double>();
    Eigen::Matrix3d scaled = target.cwiseQuotient(seen.cwiseMax(1e-150)).asDiagonal() * expected;
    const Eigen::Vector3d units = scaled.colwise().norm().cwiseMax(1e-150).cwiseInverse();
    scaled *= units.asDiagonal();
    Eigen::Vector3d best = Eigen::Vector3d::Zero();
    for (unsigned set = 1; set < 8; ++set) {
        const Eigen::Matrix3d used = scaled * Eigen::Vector3d(set & 1U, set >> 1U & 1U, set >> 2U).asDiagonal();
        const Eigen::Vector3d weights = (used.transpose() * used).ldlt().solve(used.transpose() * target);
        if (weights.minCoeff() >= 0 && (scaled * weights - target).norm() < (scaled * best - target).norm())
            best = weights;
    }
    return best.cwiseProduct(units);
}

MapNoise noiseOf(const FittedMap& fit, ResidualSums sums)
{
    MapNoise noise{.squares = sums.squares(2), .residualSums = std::move(sums.byLag)};
    if (!(noise.squares > 0))
        return noise;
    const auto scaled = [&fit](const ColumnSquare& gram) -> ColumnSquare {
        return fit.factors.asDiagonal() * gram * fit.factors.asDiagonal();
    };
    const std::array parts{scaled(sums.bothSides), scaled(sums.oneSide), fit.plain};
    const std::array seen{scaled(sums.tiles), scaled(sums.runs), fit.plain};
    Eigen::Matrix3d expected = sums.expected;
    for (int sum = 0; sum < 3; ++sum) {
        const ColumnSquare absorbing = fit.inverse * seen.at(sum) * fit.inverse;
        for (int part = 0; part < 3; ++part) {
            double& own = expected(sum, part);
            own = std::max(own - absorbing.cwiseProduct(parts.at(part)).sum(), own / 4);
        }
    }
    const Eigen::Vector3d weights = matchedWeights(expected, sums.squares);
    for (int part = 0; part < 3; ++part)
        noise.meat += (1 + 0.6 * std::clamp(fit.contrast, 0.0, 2.0)) * weights(part) * parts.at(part);
    const double variance = noise.squares / expected(2, 2);
    noise.whiteness = {sums.squares(0) / variance, expected(0, 2),   sums.squares(1) / variance, expected(1, 2),
                       sums.rise / variance,       sums.riseVariance};
    return noise;
}

} // namespace

Whiteness& Whiteness::operator+=(const Whiteness& other)
{
    return *this = {tiles + other.tiles,       tileCount + other.tileCount, runs + other.runs,
                    runCount + other.runCount, rise + other.rise,           riseVariance + other.riseVariance};
}

bool Whiteness::isWhite() const
{
    constexpr double level = 1e-3;
    const auto isUsual = [](double sum, double count) { return count <= 0 || chiSquaredTail(sum, count) > level; };
    // Each point is in two runs.
    return isUsual(tiles, tileCount) && isUsual(runs / 2, runCount / 2) &&
           rise <= -normalQuantile(level) * std::sqrt(riseVariance);
}

std::vector<MapNoise> measureNoise(const MapStore& store, RunContext& context,
                                   const std::function<FittedMap(int map)>& fitOf)
{
    context.progress().announce("Measuring the noise");
    std::vector<MapNoise> noises(store.surveys().size());
    const auto measure = [&](std::int64_t index) {
        const auto map = static_cast<int>(index);
        const FittedMap fit = fitOf(map);
        ResidualSweep sweep(fit.decayTimes, store.surveys()[map].isSkipped, fit.columns,
                            store.experiment().pass().stride);
        store.forEachRow(map, context.stopToken(), [&](int row, double* values) {
            fit.addRow(row, values, sweep.jacobianSums());
            sweep.addRow(row, values);
        });
        noises[map] = noiseOf(fit, std::move(sweep).finish());
    };
    const int threads = context.performance().threads;
    if (!context.peers()) {
        parallelFor(std::ssize(noises), threads, measure);
        return noises;
    }
    shareOut(
        *context.peers(), std::ssize(noises), threads, context.stopToken(),
        [&](std::int64_t map) {
            measure(map);
            BlockOutput output;
            appendArray<double>(output, {noises[map].meat.data(), ColumnSquare::SizeAtCompileTime});
            appendValue(output, noises[map].whiteness);
            appendValue(output, noises[map].squares);
            appendArray<double>(output, noises[map].residualSums);
            return output;
        },
        [&](std::int64_t map, const BlockOutput& output) {
            BlockReader reader(output);
            noises[map].meat = ColumnSquare(reader.array<double>().data());
            reader.read(noises[map].whiteness);
            reader.read(noises[map].squares);
            noises[map].residualSums = reader.array<double>();
        });
    return noises;
}

} // namespace warpfit::xpcs
