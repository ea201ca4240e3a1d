#include "core/analyses/curve_fit/fitting/goodness_of_fit.h"

#include "core/analyses/curve_fit/fitting/moment_routines.h"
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

const MomentRoutines& moments()
{
    static const MomentRoutines& chosen = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), momentRoutines);
    return chosen;
}

void fitSimplerModels(const CurvePart& part, Noise noise, GoodnessOfFit& goodness)
{
    const Eigen::Map<const Eigen::ArrayXd> y(part.sample().y.data(), part.count);
    Numbers logarithms(noise == Noise::Log ? formula::padded(part.count) : 0);
    if (noise == Noise::Log)
        Eigen::ArrayXd::Map(logarithms.data(), part.count) = y.log();
    const auto [xx, xy, yy] =
        moments().ofLine(part.column(0).data(), noise == Noise::Log ? logarithms.data() : y.data(),
                         noise == Noise::Known ? part.column(curves::sigmaColumn).data() : nullptr, part.count);
    goodness.constantRss = yy;
    goodness.lineRss = yy - (xx > 0 ? square(xy) / xx : 0);
    if (noise == Noise::Poisson) {
        const double mean = y.mean();
        goodness.lineRss /= mean;
        goodness.constantRss = 2 * (y > 0).select(y * (y / mean).log(), 0).sum();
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
    const Abscissa& abscissa = batch.abscissa(curve);
    if (!abscissa.order.empty())
        outputs = outputs(abscissa.order, Eigen::all).eval();
    const auto misses = outputs.col(0).array();
    const MissMoments sums = moments().ofMisses(outputs.col(0).data(), outputs.col(1).data(), part.count);
    goodness.squares = sums.squares;
    const double explained = sums.together / std::sqrt(sums.levels);
    goodness.unevenness = explained / std::sqrt(sums.excesses / goodness.points);
    goodness.varianceSpread = square(explained) / goodness.points;
    // With half of the ends' squares, this is 1 − d/2 for Durbin and Watson's d.
    goodness.correlation = (sums.neighbours + (square(misses[0]) + square(misses[part.count - 1])) / 2) / sums.squares;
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
    // The sums of cos(j·π/n) and cos(2j·π/n) over j < parameters, by Chebyshev's recurrence.
    const double first = std::cos(pi / points);
    double cosines = 0;
    double doubled = 0;
    double cosine = 1;
    double earlier = first;
    for (int j = 0; j < parameters; ++j) {
        cosines += cosine;
        doubled += 2 * square(cosine) - 1;
        earlier = std::exchange(cosine, 2 * first * cosine - earlier);
    }
    const double mean = (1 - cosines) / left;
    const double variance = 2 * ((left - doubled) / 2 - left * square(mean)) / (left * (left + 2));
    return std::erfc((correlation - mean) / std::sqrt(2 * variance * (hasUnevenNoise() ? 1 + varianceSpread : 1))) / 2;
}

std::array<double, 2> scaleSums(const Eigen::Ref<const Eigen::VectorXd>& misses, double scale)
{
    const auto weights = (4 + (misses.array() / scale).square()).inverse();
    return {(weights * misses.array().square()).sum(), weights.sum()};
}

} // namespace warpfit::curve_fit
