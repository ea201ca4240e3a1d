#include "core/analyses/curve_fit/fitting/goodness_of_fit.h"

#include "core/solvers/quantiles.h"

// Tests on the misses of a fit.
//
// Lack of fit against replicates is the usual F test. Without replicates, the test is on the correlation ρ of
// neighbours, one-sided. Fitting k smooth functions takes the k lowest frequencies out of n misses, so ρ is a weighted
// mean of cos(πj/n) over j ≥ k (Durbin and Watson 1950). A normal distribution with that mean and variance is used, and
// the variance is raised where the noise is uneven.
//
// The test of uneven noise is Koenker's (1981, J. Econometrics 17, 107). The scale of the t follows the EM step of Liu,
// Rubin and Wu (1998, Biometrika 85, 755).

namespace warpfit::curve_fit {
namespace {

using Column = Eigen::Map<const Eigen::ArrayXd>;

Column columnOf(const CurvePart& part, int number)
{
    return {part.column(number).data(), part.count};
}

template <class Values, class Weights>
void fitLine(const Column& x, const Values& values, const Weights& weights, GoodnessOfFit& goodness)
{
    const double total = weights.sum();
    const auto dx = x - (weights * x).sum() / total;
    const auto dy = values - (weights * values).sum() / total;
    const double spread = (weights * dx.square()).sum();
    goodness.constantRss = (weights * dy.square()).sum();
    goodness.lineRss = goodness.constantRss - (spread > 0 ? square((weights * dx * dy).sum()) / spread : 0);
}

void fitSimplerModels(const CurvePart& part, Noise noise, GoodnessOfFit& goodness)
{
    const Column x = columnOf(part, 0);
    const Column y = columnOf(part, curves::yColumn);
    const auto evenly = [&part](double weight) { return Eigen::ArrayXd::Constant(part.count, weight); };
    if (noise == Noise::Log) {
        fitLine(x, y.log().eval(), evenly(1), goodness);
    } else if (noise == Noise::Known) {
        fitLine(x, y, columnOf(part, curves::sigmaColumn).square().inverse().eval(), goodness);
    } else if (noise == Noise::Poisson) {
        const double mean = y.mean();
        fitLine(x, y, evenly(1 / mean), goodness);
        goodness.constantRss = 2 * (y > 0).select(y * (y / mean).log(), 0).sum();
    } else {
        fitLine(x, y, evenly(1), goodness);
    }
}

} // namespace

GoodnessOfFit goodnessOf(CurveBatch& batch, int curve, const double* point)
{
    const CurvePart& part = batch.part(curve);
    GoodnessOfFit goodness{static_cast<double>(part.count)};
    if (part.count == 0)
        return goodness;
    CurveBatch::Outputs outputs = batch.evaluate(batch.model().misses, curve, point);
    auto misses = outputs.col(0).array();
    const auto level = outputs.col(1).array() - outputs.col(1).mean();
    goodness.squares = misses.square().sum();
    const double meanSquare = goodness.squares / goodness.points;
    const auto excess = misses.square() * (1 / meanSquare) - 1;
    const double explained = (excess * level).sum() / std::sqrt(level.square().sum());
    goodness.unevenness = explained / std::sqrt(excess.square().mean());
    goodness.varianceSpread = square(explained) / goodness.points;

    const Abscissa& abscissa = batch.abscissa(curve);
    if (!abscissa.order.empty())
        misses = misses(abscissa.order).eval();
    // With half of the ends' squares, this is 1 − d/2 for Durbin and Watson's d.
    goodness.correlation = ((misses.head(part.count - 1) * misses.tail(part.count - 1)).sum() +
                            (square(misses[0]) + square(misses[part.count - 1])) / 2) /
                           goodness.squares;
    goodness.distinctPoints = static_cast<double>(abscissa.replicateEnds.size());
    goodness.pureError = 0;
    for (Eigen::Index first = 0; const std::size_t end : abscissa.replicateEnds) {
        const auto replicates = misses.segment(first, static_cast<Eigen::Index>(end) - first);
        goodness.pureError += (replicates - replicates.mean()).square().sum();
        first += replicates.size();
    }
    fitSimplerModels(part, batch.model().spec.noise, goodness);
    return goodness;
}

double GoodnessOfFit::pOfStructure(double parameters) const
{
    if (distinctPoints > parameters) {
        const double lacking = distinctPoints - parameters;
        const double pure = points - distinctPoints;
        return fisherTail((squares - pureError) / lacking / (pureError / pure), lacking, pure);
    }
    const double left = points - parameters;
    if (left < 2)
        return notANumber;
    // The sum of cos(j·step) over j < parameters.
    const auto sumOfCosines = [this, parameters](double halfTurns) {
        const double step = halfTurns * pi / points;
        return 0.5 + std::sin((parameters - 0.5) * step) / (2 * std::sin(step / 2));
    };
    const double mean = (1 - sumOfCosines(1)) / left;
    const double variance = 2 * ((left - sumOfCosines(2)) / 2 - left * square(mean)) / (left * (left + 2));
    return std::erfc((correlation - mean) / std::sqrt(2 * variance * (hasUnevenNoise() ? 1 + varianceSpread : 1))) / 2;
}

std::array<double, 2> scaleSums(const Eigen::Ref<const Eigen::VectorXd>& misses, double scale)
{
    const auto weights = (4 + (misses.array() / scale).square()).inverse();
    return {(weights * misses.array().square()).sum(), weights.sum()};
}

} // namespace warpfit::curve_fit
