#pragma once

#include "core/formula/graph.h"

namespace warpfit::formula {

/// `term`, changed so that it takes its limit, with the limit's derivatives, where `variable` makes it 0/0, 0·∞ or ∞/∞.
/// It is returned as it is if it has no such point.
[[nodiscard]] Term withLimits(Graph& graph, Term term, Term variable);

} // namespace warpfit::formula
