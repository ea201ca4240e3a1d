#pragma once

#include "core/analyses/curve_fit/fitting/goodness_of_fit.h"

namespace warpfit::curve_fit {

/// What is known of a batch's parameters before its fits.
struct Starts {
    /// Those that the job gives.
    explicit Starts(const CurveBatch& batch);

    Trials points;              ///< one for each curve
    formula::Leaves given;      ///< the others are yet to be found
    formula::Leaves held;       ///< these keep their values; they must be among the given
    std::int64_t minPoints = 0; ///< a curve with fewer is not fitted
    bool holdsScales = false;   ///< of robust noise
};

struct BestFits {
    Fits fits;
    std::vector<GoodnessOfFit> goodness;
};

/// Completes the starts, as a fit would before its first step.
void completeStarts(CurveBatch& batch, Starts& starts);

/// The best fit of each curve that the search finds, without smoothing. It sets the scales of robust noise.
[[nodiscard]] BestFits findBestFits(CurveBatch& batch, Starts starts);

/// Takes converged fits on to the maximum likelihood of the scale of robust noise, where that is unknown.
void settleScales(CurveBatch& batch, Fits& fits);

/// The optima that a curve's fit reaches from starts all over its parameters, roughly. Many are the same.
[[nodiscard]] Fits localOptima(CurveBatch& batch, int curve, const double* best);

} // namespace warpfit::curve_fit
