#pragma once

#include "core/analyses/xpcs/tasks/passes.h"

namespace warpfit::xpcs {

struct Optimum {
    Parameters parameters;
    double rss; ///< the sum of squares or the robust loss, on the search's sample
    bool isPlausible;
};

struct LeastSquares {
    Iterate best;
    Projection at; ///< the sums at `best`, under the linear loss
    double degrees = 0;
    double variance = 0; ///< of the residuals
    bool hasConverged = false;
    std::vector<Optimum> optima; ///< the search's local optima, best first
};

/// Searches the sample, and then fits all points. Throws InputError if the maps have too few.
[[nodiscard]] LeastSquares fitLeastSquares(Passes& passes, const FitSpec& spec);

} // namespace warpfit::xpcs
