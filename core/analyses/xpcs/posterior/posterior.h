#pragma once

#include "core/analyses/xpcs/errors/uncertainty.h"

namespace warpfit::xpcs {

struct Posterior {
    std::vector<Parameters> parameters;         ///< by chain and draw
    std::vector<std::vector<Scaling>> scalings; ///< by chain and draw, and then by group
    std::int64_t divergences = 0;
};

/// Samples the posterior by NUTS, starting from a least-squares fit, on all points or as the consensus of shards.
/// Throws InputError or Cancelled.
[[nodiscard]] Posterior samplePosterior(Passes& passes, const FitSpec& spec, const LeastSquares& fit,
                                        const Uncertainty& uncertainty);

} // namespace warpfit::xpcs
