#pragma once

// Charts of a result's one-time correlations. They throw if the result is damaged.

#include "core/analyses/xpcs/g2/g2_curve.h"
#include "core/io/charts/chart.h"
#include "core/io/results/result.h"

namespace warpfit::xpcs {

/// The curves of one source, with their lags in seconds. A result from before g2 was tabulated has none.
[[nodiscard]] std::vector<G2Curve> curvesOf(const Result& result, const std::string& source);

/// The curves with their fits. Their lags are in seconds.
[[nodiscard]] Chart g2Chart(std::span<const G2Curve> curves);
/// One chart for each ring, or one for all if each ring has a single bin.
[[nodiscard]] std::vector<Chart> g2Charts(const std::vector<G2Curve>& curves);

/// For `model: g2`: one source's rates against q with their power law, and then its exponents.
[[nodiscard]] std::vector<Chart> chartsAgainstQ(const Result& result, const std::string& source);

/// The source of a row of a table; empty if the table does not name any.
[[nodiscard]] std::string sourceOfRow(const Table& table, std::size_t row);

} // namespace warpfit::xpcs
