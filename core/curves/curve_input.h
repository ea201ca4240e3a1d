#pragma once

#include "core/curves/point_filter.h"
#include "core/engine/performance.h"

#include <stop_token>

namespace warpfit::curves {

/// A job's curves, with all that is known of them before any analysis.
struct CurveInput {
    CurveSet curves;
    Column sources{"source"};
    Column names{"name"};
    Integers dropped;
    std::vector<Column> extras; ///< the conditions, and the units where curves differ in them
    std::string xLabel;         ///< the first curve's
    std::string yLabel;
    std::string xUnit; ///< empty where curves differ in it
    std::string yUnit;
    std::vector<std::string> yUnits; ///< all that occur
    std::vector<InputRecord> files;
    std::vector<std::string> warnings;

    /// The columns that every table of curves starts with.
    [[nodiscard]] Table table(Labels statuses) const;
};

/// The names of those columns, and of the units'.
[[nodiscard]] const std::vector<std::string>& commonColumnNames();

/// Reads at least one curve. Throws InputError or Cancelled.
[[nodiscard]] CurveInput readCurves(const Settings& settings, PointRules rules, const std::stop_token& stop);

} // namespace warpfit::curves
