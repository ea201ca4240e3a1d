#pragma once

// Thresholds that change from look to look.

#include "core/io/data/table.h"

#include <string>

namespace warpfit::power {

/// A boundary as a job gives it. Parameters that its type does not use are NaN.
struct Boundary {
    std::string type;
    double alpha = notANumber;
    double final = notANumber;
    double shape = notANumber; ///< gamma, delta or rho
    double start = notANumber;
    double end = notANumber;
};

/// One minus the threshold at each look. `times` are the information fractions, which rise to 1. It is NaN at
/// an interim look that has no more information than the one before, or no less than the last.
[[nodiscard]] Numbers boundaryTailThresholds(const Boundary& boundary, const Numbers& times);

} // namespace warpfit::power
