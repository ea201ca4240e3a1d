#pragma once

#include "core/analyses/curve_fit/output/estimates.h"

namespace warpfit::curve_fit {

/// Warnings about features of the data that suggest that the wrong model was chosen.
[[nodiscard]] std::vector<std::string> modelWarnings(const FitSpec& spec, const FitInput& input);

/// A sentence, with advice, for each status other than `ok` that occurs. Throws an InputError if no curve was fitted.
[[nodiscard]] std::vector<std::string> statusWarnings(const CurveFitSpec& spec, const FitInput& input,
                                                      const Estimates& estimates);

/// The analysis's part of summary.json.
[[nodiscard]] Json fitSummary(const FitSpec& spec, const FitInput& input, const Estimates& estimates);

/// The parameters and derived values of a result, and under Bayes the noise.
[[nodiscard]] std::vector<std::string> quantityNames(const Result& result);
/// "4.441 ± 0.018 Pa·s", or with its interval where that is lopsided or wider than its error implies.
[[nodiscard]] std::string quantityText(const Result& result, const std::string& name, std::size_t curve);
/// "R² 0.96126, AICc 98.271, p of the fit 0.45"; empty under Bayes.
[[nodiscard]] std::string goodnessText(const Result& result, std::size_t curve);

[[nodiscard]] Facts fitHeadline(const Result& result);

} // namespace warpfit::curve_fit
