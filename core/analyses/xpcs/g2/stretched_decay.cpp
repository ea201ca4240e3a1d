#include "core/analyses/xpcs/g2/stretched_decay.h"

#include "core/analyses/xpcs/errors/uncertainty.h"
#include "core/analyses/xpcs/tasks/descent.h"

#include <algorithm>
#include <cmath>

// The fit starts from the best point of a grid: three exponents, and rates a factor of two apart that span the lags,
// with the baseline and the contrast in closed form at each. Levenberg-Marquardt then steps in the rate's logarithm.

namespace warpfit::xpcs {
namespace {

using Limits = std::array<ParameterSpec, StretchedDecay::Count>;
using enum StretchedDecay::Parameter;

struct NormalEquations {
    double rss = 0;
    Eigen::Vector4d gradient = Eigen::Vector4d::Zero(); ///< JᵀW·(model − data)
    Eigen::Matrix4d curvature = Eigen::Matrix4d::Zero();
};

NormalEquations equationsAt(const StretchedDecay& decay, const WeightedLags& data)
{
    NormalEquations sums;
    for (std::size_t i = 0; i < data.lags.size(); ++i) {
        const Eigen::Vector4d slopes = decay.slopesAt(data.lags[i]);
        const double residual = slopes.head<2>().dot(decay.parameters.head<2>()) - data.values[i];
        sums.rss += data.weights[i] * residual * residual;
        sums.gradient += data.weights[i] * residual * slopes;
        sums.curvature += data.weights[i] * slopes * slopes.transpose();
    }
    return sums;
}

StretchedDecay bestOfGrid(const WeightedLags& data, const Limits& limits)
{
    const double slowest = std::log(0.03 / data.lags.back());
    const auto rates = static_cast<int>((std::log(2 / data.lags.front()) - slowest) / std::log(2));
    std::pair<double, StretchedDecay> best{unbounded, {}};
    for (const double exponent : {1.0, 0.5, 2.0}) {
        for (int rate = 0; rate <= rates; ++rate) {
            StretchedDecay decay{{data.values.back(), 0, slowest + rate * std::log(2),
                                  limits[Exponent].clamped(limits[Exponent].start.value_or(exponent))}};
            // The model is linear in the first two parameters, so these sums hold at any values of them.
            const auto [rss, gradient, curvature] = equationsAt(decay, data);
            const double mean = curvature(Baseline, Contrast) / curvature(Baseline, Baseline);
            const double spread = curvature(Contrast, Contrast) - mean * curvature(Baseline, Contrast);
            const double contrast =
                limits[Contrast].clamped((mean * gradient(Baseline) - gradient(Contrast)) / std::max(spread, 1e-300));
            const double baseline = limits[Baseline].clamped(
                data.values.back() - gradient(Baseline) / curvature(Baseline, Baseline) - mean * contrast);
            const Eigen::Vector4d step(baseline - data.values.back(), contrast, 0, 0);
            decay.parameters.head<2>() << baseline, contrast;
            if (const double reached = rss + step.dot(2 * gradient + curvature * step); reached < best.first)
                best = {reached, decay};
        }
    }
    return best.second;
}

void invert(DecayFit& fit)
{
    Vector scales = Vector::Zero();
    for (int i = 0; i < Count; ++i)
        scales(i) = !fit.isFixed[i] && fit.curvature(i, i) > 1e-200 ? 1 / std::sqrt(fit.curvature(i, i)) : 0;
    Square padded = Square::Zero();
    padded.topLeftCorner<Count, Count>() = fit.curvature;
    Square nullSpace;
    const Square inverse = pseudoInverse(scales.asDiagonal() * padded * scales.asDiagonal(), &nullSpace);
    fit.inverse = (scales.asDiagonal() * inverse * scales.asDiagonal()).topLeftCorner<Count, Count>();
    for (int i = 0; i < Count; ++i)
        fit.isUndetermined[i] = !fit.isFixed[i] && nullSpace.col(i).norm() > 1e-4;
}

} // namespace

double StretchedDecay::at(double lag) const
{
    return slopesAt(lag).head<2>().dot(parameters.head<2>());
}

Eigen::Vector4d StretchedDecay::slopesAt(double lag) const
{
    const double logTime = parameters(LogRate) + std::log(lag);
    const double power = std::min(2 * std::exp(parameters(Exponent) * logTime), longestDecay);
    const double shape = std::exp(-power);
    const double fall = -parameters(Contrast) * shape * power;
    return {1, shape, fall * parameters(Exponent), fall * logTime};
}

double StretchedDecay::decayTime() const
{
    const double inverse = 1 / parameters(Exponent);
    return std::tgamma(1 + inverse) * std::exp2(-inverse) * std::exp(-parameters(LogRate));
}

std::optional<DecayFit> fitDecay(const WeightedLags& data, const G2Spec& spec)
{
    if (data.lags.size() <= Count)
        return std::nullopt;
    const Limits limits{spec.baseline,
                        spec.contrast,
                        {std::log(1e-9 / data.lags.back()), std::log(1e9 / data.lags.front())},
                        spec.exponent};
    DecayFit fit{bestOfGrid(data, limits)};
    Eigen::Vector4d lower;
    Eigen::Vector4d upper;
    for (int i = 0; i < Count; ++i) {
        lower(i) = limits[i].clamped(-unbounded);
        upper(i) = limits[i].clamped(unbounded);
    }
    double squares = 0;
    for (std::size_t i = 0; i < data.lags.size(); ++i)
        squares += data.weights[i] * square(data.values[i]);
    LevenbergMarquardt<TriangularSystem<Count>> solver(
        {Count, lower.data(), upper.data(), std::sqrt(squares), 300, 1e-7}, fit.decay.parameters.data());
    while (solver.running()) {
        const auto [rss, gradient, curvature] = equationsAt({Eigen::Vector4d(solver.trial())}, data);
        solver.take(solverSums(rss, gradient, curvature).data());
    }
    fit.decay.parameters = Eigen::Vector4d(solver.point());
    const NormalEquations sums = equationsAt(fit.decay, data);
    fit.rss = sums.rss;
    fit.curvature = sums.curvature;
    fit.isAtEdge = fit.decay.decayTime() < 3 * data.lags.front() || fit.decay.decayTime() > data.lags.back() / 4;
    fit.hasConverged = solver.state() == SolverState::Converged || solver.state() == SolverState::Stalled;
    for (int i = 0; i < Count; ++i) {
        fit.isFixed[i] = limits[i].isFixed;
        fit.isAtBound[i] = limits[i].isOnBound(fit.decay.parameters(i));
        fit.freeCount += limits[i].isFixed ? 0 : 1;
    }
    invert(fit);
    return fit;
}

} // namespace warpfit::xpcs
