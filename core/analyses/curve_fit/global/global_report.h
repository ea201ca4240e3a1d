#pragma once

#include "core/analyses/curve_fit/global/schur_problems.h"
#include "core/analyses/curve_fit/intervals/fit_report.h"

namespace warpfit::curve_fit {

/// What the curves of a global fit say of it together.
struct GlobalReview {
    FitTotals totals; ///< which count none of the shared values
    double curves = 0;
    double misfits = 0;  ///< the curves that show one
    double testable = 0; ///< those with enough points for a test of their noise
    double uneven = 0;   ///< those that fail it
    double testableDof = 0;
    double testableSquares = 0;
    double logVariances = 0;       ///< of the testable curves, each times its dof
    std::array<double, 2> scale{}; ///< see `scaleSums`
};

/// The rows of all the curves. `fits` has the optimum of each problem, which must be its best point.
[[nodiscard]] FitRows reportGlobalFit(const FitWork& work, SchurProblems& problems, const Fits& fits,
                                      const GlobalReview& review);

} // namespace warpfit::curve_fit
