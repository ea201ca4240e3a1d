#include "core/analyses/xpcs/g2/multi_tau_errors.h"

#include <algorithm>
#include <cmath>

// A multi-tau result stores each lag's error, but all its lags come from the same frames. Their correlation R is taken
// from the covariance of an autocorrelation (Bartlett 1946), for an exponential decay with white noise of relative
// power n. With lags in decay times, and x their difference and then their sum, that covariance is the sum over both of
//   (1 + x)·exp(−x) + 2n·exp(−x) + n²·δ(x).
// Each lag stands for the range halfway to its neighbours, and the terms are averaged over those ranges through their
// second integrals. The n is the one on a grid whose variances best follow the shape of the stored errors, over the
// first quarter of the lags.
//
// The fit's covariance is the sandwich (JᵀJ)⁺·JᵀRJ·(JᵀJ)⁺. It is multiplied by the reduced χ² where that is above 1,
// and by two factors that come from simulations of speckle. One is 1 + contrast. The other is 1 + (12/m)² for a run of
// m decay times: the stored errors divide each pixel by its own mean, which in a short run hides much of the noise.

namespace warpfit::xpcs {
namespace {

/// The mean of a kernel over each two ranges, given its second integral.
template <class Integral>
Eigen::MatrixXd meanOverRanges(const Eigen::ArrayXd& edges, const Integral& integral)
{
    const Eigen::Index count = edges.size() - 1;
    const Eigen::MatrixXd corners =
        Eigen::MatrixXd::NullaryExpr(count + 1, count + 1, [&](Eigen::Index i, Eigen::Index j) {
            return integral(edges(i) + edges(j)) - integral(std::abs(edges(i) - edges(j)));
        });
    return Eigen::MatrixXd::NullaryExpr(count, count, [&](Eigen::Index i, Eigen::Index j) {
        return (corners(i + 1, j + 1) - corners(i, j + 1) - corners(i + 1, j) + corners(i, j)) /
               ((edges(i + 1) - edges(i)) * (edges(j + 1) - edges(j)));
    });
}

Eigen::MatrixXd lagCorrelation(const WeightedLags& data, double decayTime)
{
    const Eigen::Index count = std::ssize(data.lags);
    const Eigen::Map<const Eigen::ArrayXd> lags(data.lags.data(), count);
    Eigen::ArrayXd edges(count + 1);
    edges << std::max(1.5 * lags(0) - lags(1) / 2, 0.0), (lags.head(count - 1) + lags.tail(count - 1)) / 2,
        1.5 * lags(count - 1) - lags(count - 2) / 2;
    edges /= std::clamp(decayTime, lags(0) / 10, 10 * lags(count - 1));
    const Eigen::MatrixXd speckle = meanOverRanges(edges, [](double x) { return (3 + x) * std::expm1(-x) + 3 * x; });
    const Eigen::MatrixXd mixed = meanOverRanges(edges, [](double x) { return std::expm1(-x) + x; });
    const Eigen::ArrayXd white = (edges.tail(count) - edges.head(count)).inverse();
    const auto variancesAt = [&](double noise) -> Eigen::ArrayXd {
        return (speckle.diagonal().array() + 2 * noise * mixed.diagonal().array() + noise * noise * white).max(1e-300);
    };
    const Eigen::Index early = std::max<Eigen::Index>((lags <= lags(count - 1) / 4).count(), 2);
    std::pair best{unbounded, 1.0};
    for (int step = -48; step <= 32; ++step) {
        const double noise = std::exp(step / 4.0);
        const Eigen::ArrayXd ratios =
            (variancesAt(noise).head(early) * Eigen::Map<const Eigen::ArrayXd>(data.weights.data(), early)).log();
        best = std::min(best, {(ratios - ratios.mean()).square().sum(), noise});
    }
    const Eigen::VectorXd scales = variancesAt(best.second).rsqrt();
    Eigen::MatrixXd correlation = scales.asDiagonal() * (speckle + 2 * best.second * mixed) * scales.asDiagonal();
    correlation.diagonal().setOnes();
    return correlation;
}

} // namespace

Eigen::Matrix4d multiTauCovariance(const WeightedLags& data, const DecayFit& fit)
{
    const Eigen::Index count = std::ssize(data.lags);
    Eigen::MatrixXd slopes(count, StretchedDecay::Count);
    for (Eigen::Index i = 0; i < count; ++i)
        slopes.row(i) = std::sqrt(data.weights[i]) * fit.decay.slopesAt(data.lags[i]);
    const Eigen::Matrix4d meat = slopes.transpose() * lagCorrelation(data, fit.decay.decayTime()) * slopes;
    const double degrees = std::max(static_cast<double>(count) - (fit.inverse * meat).trace(), 0.01);
    const double contrast = std::clamp(fit.decay.parameters(StretchedDecay::Contrast), 0.0, 2.0);
    const double decays =
        std::max(2.4 * data.lags.back() / fit.decay.decayTime(), 3.0); // the last lag is 0.4 of the run
    return fit.inverse * meat * fit.inverse * (1 + contrast) * (1 + square(12 / decays)) *
           std::max(fit.rss / degrees, 1.0);
}

} // namespace warpfit::xpcs
