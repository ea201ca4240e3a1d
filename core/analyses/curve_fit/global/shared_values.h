#pragma once

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/model/curve_model.h"

namespace warpfit::curve_fit {

/// Curves that are linked by the values that they share, directly or through other curves. Each value is an unknown.
struct LinkedCurves {
    Integers curves;
    std::vector<int> parameters; ///< for each unknown, the number of its free parameter
    std::vector<int> unknowns;   ///< for each curve in turn, the unknown of each shared parameter

    [[nodiscard]] std::span<const int> unknownsOf(std::size_t member) const
    {
        const std::size_t each = unknowns.size() / curves.size();
        return std::span(unknowns).subspan(member * each, each);
    }
    /// The same unknowns with at most about so many curves for each, from all along its own.
    [[nodiscard]] LinkedCurves sample(std::size_t perUnknown) const;
};

/// The most shared values that may be linked.
constexpr int maxLinkedValues = 1000;

/// For each curve, the number of its value of a shared parameter, counted in the order of first use.
[[nodiscard]] std::vector<int> valueNumbers(const Parameter& parameter, const FitInput& input);

/// Throws InputError if too many values are linked.
[[nodiscard]] std::vector<LinkedCurves> linkCurves(const CurveModel& model, const FitInput& input);

} // namespace warpfit::curve_fit
