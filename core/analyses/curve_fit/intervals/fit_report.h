#pragma once

#include "core/analyses/curve_fit/intervals/sandwich.h"
#include "core/analyses/curve_fit/output/fit_rows.h"
#include "core/analyses/curve_fit/search/best_fit.h"

#include <map>

namespace warpfit::curve_fit {

/// The sums over a fit's points from which its noise and its likelihood follow. Those of several curves add up.
struct FitTotals {
    double points = 0;
    double estimated = 0;       ///< parameters that are neither fixed nor on a bound
    double rss = 0;             ///< what the fit minimised
    double squares = 0;         ///< of the misses
    double logScales = 0;       ///< the terms of −2·ln L that depend only on the data
    double squaresVariance = 0; ///< the variance of `squares` under Poisson noise
    double scoreSquares = 0; ///< Σψ² and Σψ′, where ψ is the slope of a robust point's −ln L by its scaled miss
    double scoreSlopes = 0;

    [[nodiscard]] double dof() const { return points - estimated; }
};

/// For one curve. `estimated` counts its first so many parameters.
[[nodiscard]] FitTotals totalsOf(CurveBatch& batch, int curve, const BestFits& best, int parameters);

/// The noise of a fit, and Akaike's criterion.
struct NoiseEstimate {
    /// `scale` is that of robust noise.
    NoiseEstimate(const FitSpec& spec, const FitTotals& totals, double scale);

    double sd = notANumber;
    double variance = notANumber;   ///< which turns (JᵀJ)⁻¹ into the covariance
    double riseFactor = 1;          ///< for a profile, where robust noise has lighter tails than it is taken to have
    double degrees = unbounded;     ///< of Student's t for the intervals
    double pOfSquares = notANumber; ///< where the noise is known, how often it would give larger squares
    double dof = notANumber;
    double aic = notANumber;
    double aicc = notANumber;
};

/// The half-width of the spec's interval in standard errors. It remembers those that it has given.
class IntervalMultipliers {
public:
    explicit IntervalMultipliers(double level) : m_level(level) {}
    [[nodiscard]] double operator()(double degrees);

private:
    double m_level;
    std::map<double, double> m_known;
};

/// What a global fit tells the reports of its curves.
struct WholeFit {
    NoiseEstimate noise;
    Objective& objective;             ///< each curve with the others as a quadratic
    Numbers informationInverses;      ///< for each curve, where the noise is Poisson or robust
    std::vector<Sandwich> sandwiches; ///< for each curve, if the noise is uneven
};

/// The statuses, errors, intervals and tests of a batch's fits. Where the spec has smoothers and the fit is not global,
/// the curves are first fitted again through them.
[[nodiscard]] FitRows reportFits(CurveBatch& batch, BestFits best, const WholeFit* whole = nullptr);

/// (JᵀJ)⁻¹ from the sums at `point`, with the parameters that are on a bound held there.
[[nodiscard]] Fits fitAt(const LeastSquaresProblem& problem, const double* point, const double* sums);

} // namespace warpfit::curve_fit
