#pragma once

// Thresholds that change from look to look.

#include "core/io/data/table.h"

#include <string>

namespace warpfit::power {

/// As a job gives it. The numbers that its type does not have are NaN.
struct Boundary {
    std::string type;
    double alpha = notANumber;
    double final = notANumber;
    double shape = notANumber; ///< gamma, delta or rho
    double start = notANumber;
    double end = notANumber;
};

/// One minus the threshold at each look. `times` rise to 1.
[[nodiscard]] Numbers boundaryTailThresholds(const Boundary& boundary, const Numbers& times);

} // namespace warpfit::power
