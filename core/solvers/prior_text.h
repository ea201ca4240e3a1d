#pragma once

#include "core/solvers/prior.h"

#include <string>
#include <vector>

namespace warpfit {

/// Reads a prior such as "normal(0.7, 0.3)". Throws std::invalid_argument with what it must be.
[[nodiscard]] BoundedPrior parsePrior(const std::string& text);
/// The forms that `parsePrior` reads.
[[nodiscard]] std::vector<std::string> priorForms();
/// The family with its arguments, over its whole range.
[[nodiscard]] BoundedPrior makePrior(PriorFamily family, double a, double b = 0, double c = 0);
[[nodiscard]] std::string priorText(const BoundedPrior& prior);

/// A typical value under the prior, strictly within its bounds.
[[nodiscard]] double typicalValue(const BoundedPrior& prior);
/// Roughly how far the prior spreads on the parameter's free scale.
[[nodiscard]] double freeSpread(const BoundedPrior& prior);

} // namespace warpfit
