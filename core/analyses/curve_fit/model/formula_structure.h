#pragma once

// What the form of a formula says about its parameters, for the search and for the order of its terms.

#include "core/formula/tape.h"

namespace warpfit::curve_fit {

struct CurveModel;

/// A parameter is about `factor` times a product of powers of the graph's variables.
struct ParameterScale {
    enum class Role : std::uint8_t { Size, Position, Frequency, Phase };

    Role role = Role::Size;
    std::vector<std::pair<int, double>> powers; ///< each a variable and its power, which is not 0
    double factor = 1;
    /// If the parameter is added to or subtracted from a term of the data, such as x or ln x, this gives the value that
    /// cancels that term. Its parameters are the curve's constants.
    std::optional<formula::Tape> landmark;
};

/// Two terms of the same form, as the pairs of parameters that change places with them. The pairs that the model is
/// not linear in come first, in the formula's order.
using Exchange = std::vector<std::array<int, 2>>;

struct FormulaStructure {
    std::vector<ParameterScale> scales; ///< for each free parameter
    std::vector<Exchange> exchanges;
};

/// `f` is the model's formula, with the leaves of its residuals. The model's `linear` must be known.
[[nodiscard]] FormulaStructure structureOf(formula::Graph& graph, formula::Term f, const CurveModel& model);

} // namespace warpfit::curve_fit
