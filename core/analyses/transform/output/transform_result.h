#pragma once

#include "core/analyses/transform/tasks/propagation.h"
#include "core/base/fact.h"
#include "core/curves/curve_labels.h"
#include "core/signal/envelope.h"

namespace warpfit::transform {

constexpr const char* pointsFileName = "points.csv";
/// Longer series are left out of points.csv.
constexpr std::int64_t maxCsvPoints = 2'000'000;

/// The names of the columns that the steps add to the table after the common ones. Conditions are not included.
[[nodiscard]] std::vector<std::string> ownColumnNames(const std::vector<dsp::Step>& steps, bool withSpreads);

/// The table, the curves and the analysis's part of the summary.
[[nodiscard]] Result transformResult(curves::CurveLabels input, const std::vector<dsp::Step>& steps,
                                     const dsp::Transformed& output, const std::optional<Spreads>& spreads,
                                     const dsp::Storage& storage);

[[nodiscard]] Facts transformHeadline(const Result& result);

/// One of a result's curves. Throws if the result does not hold it.
[[nodiscard]] dsp::Trace storedTrace(const Result& result, std::size_t curve);

} // namespace warpfit::transform
