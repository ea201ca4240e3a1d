#pragma once

#include "core/analyses/curve_fit/output/estimates.h"

namespace warpfit::curve_fit {

/// Warnings about features of the data that suggest that the wrong model was chosen.
[[nodiscard]] std::vector<std::string> modelWarnings(const FitSpec& spec, const curves::CurveInput& input);

/// A sentence, with advice, for each status other than `ok` that occurs. Throws an InputError if no curve was fitted.
[[nodiscard]] std::vector<std::string> statusWarnings(const CurveFitSpec& spec, const curves::CurveInput& input,
                                                      const Estimates& estimates);

/// The analysis's part of summary.json.
[[nodiscard]] Json fitSummary(const FitSpec& spec, const curves::CurveInput& input, const Estimates& estimates);

/// The parameters and derived values of a result, and under Bayes the noise.
[[nodiscard]] std::vector<std::string> quantityNames(const Result& result);
/// "4.441 ± 0.018 Pa·s"
[[nodiscard]] std::string quantityText(const Table& table, const std::string& name, std::size_t curve);

[[nodiscard]] Facts fitHeadline(const Result& result);

} // namespace warpfit::curve_fit
