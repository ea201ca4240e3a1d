#include "core/analyses/power/real_data/adjusted_posterior.h"

#include "core/engine/progress.h"
#include "core/solvers/quantiles.h"

#include <Eigen/Cholesky>
#include <boost/random/sobol.hpp>

#include <numeric>

// A normal outcome under flat priors has Student's t. Every other posterior is found by importance sampling on Sobol's
// (1967) points, which are the same in every run.
//
// The proposal is a linear map of independent t variables with 4 degrees of freedom, whose tails are heavier than the
// likelihood's. It starts from the normal approximation at the mode, and takes the weighted mean and covariance of its
// own draws until their effective number stops rising. The effects come first, so that they follow the most even
// coordinates of the points. There are 32,768 draws, or down to 2,048 where patients are many and weights nearly equal.
// They are doubled, up to 16 times as many, while their effective number is under a third of that. These numbers are
// tuning choices.

namespace warpfit::power {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Normal {
    VectorXd mean;
    MatrixXd covariance;
};

struct WeightedDraws {
    MatrixXd points;
    ArrayXd weights; ///< which add up to 1

    [[nodiscard]] double effectiveCount() const { return 1 / weights.square().sum(); }
    [[nodiscard]] Normal moments() const
    {
        const VectorXd mean = points * weights.matrix();
        const MatrixXd offsets = points.colwise() - mean;
        return {mean, offsets * weights.matrix().asDiagonal() * offsets.transpose()};
    }
};

double degreesOf(const Regression& regression)
{
    return static_cast<double>(regression.patients() - regression.terms() -
                               (regression.model().sigmaPrior == SigmaPrior::Density ? 1 : 0));
}

/// By Newton's method. There is none if the coefficients cannot be told apart.
std::optional<Normal> normalAtMode(const Regression& regression)
{
    const Model& model = regression.model();
    const Eigen::Index terms = regression.terms();
    VectorXd point = VectorXd::Zero(terms);
    double sigma = model.sigmaPrior == SigmaPrior::Known ? model.sigma.location : 1;
    Eigen::LDLT<MatrixXd> factors;
    for (int step = 0; step < 200; ++step) {
        const Regression::Curvature at = regression.curvature(point, sigma);
        const VectorXd scales = at.precision.diagonal().cwiseSqrt().cwiseInverse();
        if (!((scales.asDiagonal() * at.precision * scales.asDiagonal()).eval().ldlt().vectorD().array() > 1e-11).all())
            return std::nullopt;
        const VectorXd change = factors.compute(at.precision).solve(at.gradient);
        point += change / (model.family == Family::Linear ? 1 : std::max(change.cwiseAbs().maxCoeff(), 1.0));
        if (model.estimatesSigma())
            sigma = std::sqrt(regression.residualSquares(point) / degreesOf(regression));
        if (step > 0 && change.dot(at.gradient) < 1e-8)
            break;
    }
    const Eigen::Index size = terms + (model.estimatesSigma() ? 1 : 0);
    Normal normal{VectorXd::Constant(size, std::log(sigma)),
                  MatrixXd::Identity(size, size) / (2 * std::max(degreesOf(regression), 1.0))};
    normal.mean.head(terms) = point;
    normal.covariance.topLeftCorner(terms, terms) = factors.solve(MatrixXd::Identity(terms, terms));
    return normal;
}

WeightedDraws drawFrom(const Regression& regression, const Normal& proposal, Eigen::Index count,
                       const std::stop_token& stop)
{
    const Eigen::Index size = proposal.mean.size();
    boost::random::sobol sequence(size);
    MatrixXd scores(size, count);
    for (Eigen::Index i = 0; i < scores.size(); ++i) {
        // The sequence leaves out its first point, which is 0.
        const double u =
            (i < size ? 0 : std::ldexp(static_cast<double>(sequence()), -64)) + 0.5 / static_cast<double>(count);
        const double root = std::sqrt(4 * u * (1 - u));
        scores(i) = std::copysign(2 * std::sqrt(std::max(std::cos(std::acos(root) / 3) / root - 1, 0.0)), u - 0.5);
    }
    WeightedDraws draws{(MatrixXd(proposal.covariance.llt().matrixL()) * (0.85 * scores)).colwise() + proposal.mean,
                        2.5 * (scores.array().square() / 4).log1p().colwise().sum().transpose()};
    constexpr Eigen::Index atOnce = 64;
    for (Eigen::Index first = 0; first < count; first += atOnce) {
        throwIfStopped(stop);
        draws.weights.segment(first, atOnce) += regression.logDensities(draws.points.middleCols(first, atOnce));
    }
    draws.weights = draws.weights.isFinite().select(draws.weights, -1e300);
    draws.weights = (draws.weights - draws.weights.maxCoeff()).exp();
    draws.weights /= draws.weights.sum();
    return draws;
}

std::optional<WeightedDraws> sample(const Regression& regression, Normal proposal, const std::stop_token& stop)
{
    const bool isCheap = regression.model().family == Family::Linear;
    const auto usual = static_cast<Eigen::Index>(
        std::bit_floor(std::clamp<std::uint64_t>((1 << 25) / (isCheap ? 1 : regression.patients()), 2048, 32768)));
    const auto size = static_cast<double>(proposal.mean.size());
    Normal best = proposal;
    double most = 0;
    const auto few = usual / 8;
    for (int round = 0; round < 20 && most < 0.4 * static_cast<double>(few); ++round) {
        const WeightedDraws pilot = drawFrom(regression, proposal, few, stop);
        const double effective = pilot.effectiveCount();
        if (effective < 1.05 * most && most > 10 * size)
            break;
        best = effective > most ? proposal : best;
        most = std::max(most, effective);
        const Normal found = pilot.moments();
        const double trust = effective / (effective + 4 * size);
        proposal = {found.mean, trust * found.covariance + (1 - trust) * proposal.covariance};
    }
    for (Eigen::Index count = usual;; count *= 2) {
        WeightedDraws draws = drawFrom(regression, best, count, stop);
        if (3 * draws.effectiveCount() > static_cast<double>(usual) || count == 16 * usual)
            return 8 * draws.effectiveCount() > static_cast<double>(usual) ? std::optional(std::move(draws))
                                                                           : std::nullopt;
    }
}

/// Writes the mean, the SD and the quantiles.
void summarise(const ArrayXd& values, const ArrayXd& weights, float* summary)
{
    const double mean = (values * weights).sum();
    *summary++ = static_cast<float>(mean);
    *summary++ = static_cast<float>(std::sqrt(((values - mean).square() * weights).sum()));
    std::vector<Eigen::Index> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&values](Eigen::Index i) { return values[i]; });
    double below = 0;
    for (int quantile = 0; const Eigen::Index i : order) {
        for (below += weights[i]; quantile < 3 && below >= summaryLevel(quantile); ++quantile)
            summary[quantile] = static_cast<float>(values[i]);
    }
}

void recordDraws(const Regression& regression, const WeightedDraws& draws, const Rules& rules,
                 const RecordLayout& layout, std::vector<float>& record)
{
    const auto rateOf = [&](int arm) -> ArrayXd {
        return 1 /
               (1 + (-regression.levelOf(arm) * draws.points.topRows(regression.terms())).array().exp().transpose());
    };
    for (int effect = 0; effect < layout.effects; ++effect) {
        const ArrayXd effects = draws.points.row(effect);
        summarise(effects, draws.weights, &record[layout.summary(effect)]);
        for (int number = 0; number < layout.margins; ++number) {
            const Margin margin = rules.margins[number];
            const ArrayXd values = margin.isDifference ? rateOf(effect + 1) - rateOf(0) : effects;
            record[layout.probability(number, effect, false)] =
                static_cast<float>((values <= margin.value).select(draws.weights, 0).sum());
            record[layout.probability(number, effect, true)] =
                static_cast<float>((values > margin.value).select(draws.weights, 0).sum());
        }
    }
}

void recordStudent(const Normal& estimate, double degrees, const Rules& rules, const RecordLayout& layout,
                   std::vector<float>& record)
{
    for (int effect = 0; effect < layout.effects; ++effect) {
        const double mean = estimate.mean[effect];
        const double error = std::sqrt(estimate.covariance(effect, effect));
        const double reach = error * studentQuantile(0.975, degrees);
        std::ranges::copy(
            std::array{mean, error / std::sqrt(std::max(1 - 2 / degrees, 0.0)), mean - reach, mean, mean + reach},
            &record[layout.summary(effect)]);
        for (int number = 0; number < layout.margins; ++number) {
            const double t = (rules.margins[number].value - mean) / error;
            const double smaller = (std::isinf(degrees) ? chiSquaredTail(t * t, 1) : fisherTail(t * t, 1, degrees)) / 2;
            record[layout.probability(number, effect, t > 0)] = static_cast<float>(smaller);
            record[layout.probability(number, effect, t <= 0)] = static_cast<float>(1 - smaller);
        }
    }
}

} // namespace

std::variant<std::vector<float>, std::string> adjustedPosterior(const Regression& regression, const Rules& rules,
                                                                const RecordLayout& layout, const std::stop_token& stop)
{
    const bool estimatesSigma = regression.model().estimatesSigma();
    if (estimatesSigma && degreesOf(regression) < 1)
        return "it has too few patients to estimate sigma";
    const std::optional<Normal> atMode = normalAtMode(regression);
    if (!atMode)
        return "its covariates cannot be told from each other or from the arms, or they leave no scatter";
    std::vector<float> record(layout.length(), NAN);
    if (regression.hasOnlyFlatPriors())
        recordStudent(*atMode, estimatesSigma ? degreesOf(regression) : unbounded, rules, layout, record);
    else if (const std::optional<WeightedDraws> draws = sample(regression, *atMode, stop))
        recordDraws(regression, *draws, rules, layout, record);
    else
        return "it has too many covariates for its patients and events";
    return record;
}

} // namespace warpfit::power
