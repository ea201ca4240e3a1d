#pragma once

#include "core/curves/point_filter.h"
#include "core/solvers/prior.h"

namespace warpfit::curve_fit {

/// A curve, for the rules that take their scale from it.
struct Sample {
    std::span<const double> x;
    std::span<const double> y;
};

struct BuiltinParameter {
    std::string name;
    double lower = -unbounded;
    std::string unit; ///< a pattern in which X and Y stand for the units of x and y
    /// Values to try as starts. None if the model is linear in it, since it is then solved for.
    Numbers (*candidates)(const Sample&) = nullptr;
    BoundedPrior (*prior)(const Sample&) = nullptr;
    bool isOffset = false; ///< a level that is added to the rest of the curve
};

struct BuiltinModel {
    enum class Kind : std::uint8_t { Viscosity, Stress, Temperature, General };

    std::string name;
    std::string formula;
    Kind kind = Kind::General;
    std::vector<BuiltinParameter> parameters;

    [[nodiscard]] curves::PointRules::X xRule() const;
};

[[nodiscard]] const std::vector<BuiltinModel>& builtinModels();

/// Values to try for a parameter of a typed formula, of which only its start is known.
[[nodiscard]] Numbers blindCandidates(double start, const Sample& sample);

/// The unit of a parameter; empty if it needs one that the data lack.
[[nodiscard]] std::string unitOf(const BuiltinParameter& parameter, const std::string& xUnit, const std::string& yUnit);

} // namespace warpfit::curve_fit
