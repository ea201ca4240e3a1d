#include "core/analyses/xpcs/posterior/sampling_space.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

// The coordinates in which NUTS samples, chosen so that the posterior is close to normal. An open rate has the bent
// form of tasks/coordinates.h, and its prior is flat in (a, b, exponent). A rate whose amplitude or offset the job
// limits has its priors in the model's parameters, which adds −ln|α| − α·ln t_ref to the log prior of the bent form.
// It has that form only if all three of its parameters are free and their bounds are over 3 errors of its offset away.
//
// A bent rate's mean is kept above 0, if the fit's is. Below that the rate rests on its floor, so the posterior is flat
// without end, and a chain that strayed there would never come back.
//
// A bound within 10 standard errors of the fit is removed by BoundedPrior's transform, and a non-negative amplitude
// that is not bent is always on a logarithmic scale. Beyond any other bound the density is 0.
//
// The first estimate of the covariance is the inverse of (JᵀJ/(inflation·σ²) + prior precision)/shards, with an added
// diagonal that limits each standard deviation: to 1.5 for a transformed coordinate, and otherwise to 1,000 times its
// error with the others held. These factors, and those that stand in for unknown errors or move a start off its bound,
// are tuning choices. They are there for the sampler's efficiency.

namespace warpfit::xpcs {

SamplingSpace::SamplingSpace(const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec,
                             const Experiment& experiment)
    : m_spec(spec), m_coordinates(experiment)
{
    const Parameters& best = fit.best.parameters;
    Parameters errors{};
    for (int i = 0; i < slopeCount; ++i)
        errors[i] = std::fmin(uncertainty.ofParameter(i).standard, unbounded);
    chooseCoordinates(best, errors);
    m_coordinates.weighBy(best, experiment);
    m_centre = m_coordinates.of(best);

    // A coordinate's error with the others held is never infinite, unless it changes nothing at all.
    const Square toSlopes = m_coordinates.toSlopes(best);
    const Square precision =
        toSlopes.transpose() * fit.at.curvature * toSlopes / (fit.variance * uncertainty.inflation().parameters);
    const Vector own = precision.diagonal();
    for (int i = 0; i < slopeCount; ++i) {
        if (spec.parameters[i].isFixed)
            continue;
        const bool isBent = !m_coordinates.isOwn(i);
        const double least = own(i) > 0 ? 1 / std::sqrt(own(i)) : std::abs(m_centre(i)) + 1e-10;
        const double value =
            addScale(i, m_centre(i),
                     isBent ? 3 * least
                            : (std::isinf(errors[i]) && i % partsOfRate != exponentPart && i != phi0Index ? 10 * least
                                                                                                          : errors[i]));
        m_start.push_back(m_scales.back().freeValue(value));
        const bool isPlain = !isFinite(m_scales.back().lower) && !isFinite(m_scales.back().upper);
        m_widest(std::ssize(m_free)) = isPlain ? 1e3 * least : 1.5;
        m_free.push_back(i);
    }

    Square toCoordinates = Square::Zero();
    for (int k = 0; k < std::ssize(m_free); ++k)
        toCoordinates(m_free[k], k) = m_scales[k].at(m_start[k]).parameter.slope;
    m_precision = toCoordinates.transpose() * precision * toCoordinates;
    Square toParameters = m_coordinates.toParameters(at(m_start.data()).parameters) * toCoordinates;
    for (int i = 0; i < slopeCount; ++i)
        toParameters.row(i) /= spec.parameters[i].priorSd;
    m_priorPrecision = toParameters.transpose() * toParameters;
}

/// Chooses each rate's form. In the bent form the bounds on the amplitude and offset cannot be transformed away, so it
/// is used only if they are far from the fit.
void SamplingSpace::chooseCoordinates(const Parameters& best, const Parameters& errors)
{
    for (const Rate rate : {Diffusion, Shear}) {
        const auto own = std::span(m_spec.parameters).subspan(rate, partsOfRate);
        const double room =
            std::min({own[amplitudePart].upper - best[rate], best[rate + offsetPart] - own[offsetPart].lower,
                      own[offsetPart].upper - best[rate + offsetPart]});
        if (m_spec.isOpen(rate) ||
            (std::ranges::none_of(own, &ParameterSpec::isFixed) && std::abs(best[rate + exponentPart]) > minExponent &&
             best[rate] > own[amplitudePart].lower && room > 3 * errors[rate + offsetPart]))
            m_coordinates.setForm(rate, RateForm::Bent);
    }
}

double SamplingSpace::addScale(int index, double value, double error)
{
    double lower = m_spec.parameters[index].lower;
    double upper = m_spec.parameters[index].upper;
    const int part = index % partsOfRate;
    const auto rate = static_cast<Rate>(index - part);
    const bool isBent = index != phi0Index && m_coordinates.formOf(rate) == RateForm::Bent;
    const bool isPeriodic = index == phi0Index && upper - lower > 180;
    if (isPeriodic) { // chains must not end up whole turns apart
        lower = std::max(lower, std::min(value - 90, upper - 180));
        upper = lower + 180;
    } else if (isBent && !m_spec.isOpen(rate)) { // the exponent keeps its sign, and with a positive amplitude so does b
        const bool keepsSign = part == exponentPart || (part == amplitudePart && lower >= 0);
        lower = std::max(part == exponentPart ? lower : -unbounded, keepsSign && value > 0 ? 0 : -unbounded);
        upper = std::min(part == exponentPart ? upper : unbounded, keepsSign && value < 0 ? 0 : unbounded);
    }
    const bool isMean = isBent && part == offsetPart && value > 0;
    if (isMean)
        lower = 0;

    // The logarithm of an amplitude is nearly linearly related to its exponent in the posterior.
    const bool isLogarithmic = index != phi0Index && part == amplitudePart && !isBent && lower >= 0;
    BoundedPrior& scale = m_scales.emplace_back();
    scale.lower = value - lower < 10 * error || isLogarithmic || isMean || isPeriodic ? lower : -unbounded;
    scale.upper = upper - value < 10 * error || isPeriodic ? upper : unbounded;
    const double inset = std::min(error / 2, (upper - lower) / 4);
    scale.knee = isLogarithmic ? 0 : 4 * inset;
    return value <= lower || value >= upper || !isLogarithmic ? clamp(value, lower + inset, upper - inset) : value;
}

SamplingSpace::Site SamplingSpace::at(const double* position) const
{
    Site site{.isInside = true, .priorSlope = Vector::Zero()};
    Vector z = m_centre;
    Square toCoordinates = Square::Zero();
    for (int k = 0; k < std::ssize(m_free); ++k) {
        const BoundedPrior::Freed freed = m_scales[k].at(position[k]);
        z(m_free[k]) = freed.parameter.value;
        toCoordinates(m_free[k], k) = freed.parameter.slope;
        site.logPrior += freed.logDensity.value;
        site.priorSlope(k) = freed.logDensity.slope;
    }
    site.parameters = m_coordinates.at(z);
    site.toSlopes = m_coordinates.toSlopes(site.parameters) * toCoordinates;

    Vector slope = Vector::Zero(); // the log prior's gradient with respect to the parameters
    for (int i = 0; i < slopeCount; ++i) {
        const ParameterSpec& spec = m_spec.parameters[i];
        const double score = (site.parameters[i] - spec.priorMean) / spec.priorSd;
        site.isInside = site.isInside && spec.clamped(site.parameters[i]) == site.parameters[i];
        site.logPrior -= score * score / 2;
        slope(i) = -score / spec.priorSd;
    }
    for (const Rate rate : {Diffusion, Shear}) {
        if (m_coordinates.formOf(rate) != RateForm::Bent)
            continue;
        const double exponent = site.parameters[rate + exponentPart];
        Sloped jacobian = m_coordinates.logJacobian(rate, exponent);
        if (const double logTime = std::log(m_coordinates.referenceTime()); !m_spec.isOpen(rate))
            jacobian = {jacobian.value - std::log(std::abs(exponent)) - exponent * logTime,
                        jacobian.slope - 1 / exponent - logTime};
        site.logPrior += jacobian.value;
        slope(rate + exponentPart) += jacobian.slope;
    }
    site.priorSlope += (m_coordinates.toParameters(site.parameters) * toCoordinates).transpose() * slope;
    site.isInside = site.isInside && std::isfinite(site.logPrior);
    return site;
}

Numbers SamplingSpace::shape(int shards) const
{
    Square precision = (m_precision + m_priorPrecision) / shards;
    precision.diagonal() += m_widest.cwiseAbs2().cwiseInverse() + 1e-12 * precision.diagonal();
    const Square root = precision.llt().matrixU().solve(Square::Identity());
    Numbers rows;
    for (int i = 0; i < std::ssize(m_free); ++i) {
        for (int j = 0; j < std::ssize(m_free); ++j)
            rows.push_back(root(i, j));
    }
    return rows;
}

} // namespace warpfit::xpcs
