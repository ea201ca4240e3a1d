#pragma once

#include "core/analyses/curve_fit/input/fit_input.h"
#include "core/analyses/curve_fit/output/fit_rows.h"

namespace warpfit::curve_fit {

/// A global fit as one model of all its curves, with an unknown for each shared value and for each curve's own
/// parameters. That is how its posterior is sampled.
class JointModel {
public:
    /// It takes the curves that `rows` has fitted. Throws InputError if they have more unknowns than a sampler can
    /// take.
    JointModel(const CurveModel& lone, const FitInput& input, const FitRows& rows);

    /// Throws that error, if need be, for a fit of all the curves.
    static void checkSize(const CurveModel& lone, const FitInput& input);

    [[nodiscard]] const CurveModel& model() const { return *m_model; }
    [[nodiscard]] const Integers& curves() const { return m_curves; }
    /// For one of those curves, the unknown of each of the lone model's free parameters.
    [[nodiscard]] const std::vector<int>& unknownsOf(std::size_t member) const { return m_unknowns[member]; }
    /// The least-squares fit.
    [[nodiscard]] const Numbers& fitted() const { return m_fitted; }
    /// All the curves, with the constants that say which unknowns are theirs.
    [[nodiscard]] LoadedCurves load() const;

private:
    const CurveModel& m_lone;
    const FitInput& m_input;
    Integers m_curves;
    std::vector<std::vector<int>> m_unknowns;
    Numbers m_fitted;
    std::optional<CurveModel> m_model;
};

} // namespace warpfit::curve_fit
