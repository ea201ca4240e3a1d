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
    std::string unit;                           ///< a pattern in which X and Y stand for the units of x and y
    std::function<double(const Sample&)> guess; ///< a value for the search to try, where the model suggests one
    BoundedPrior (*prior)(const Sample&) = nullptr;
    bool isOffset = false; ///< a level that is added to the rest of the curve
};

enum class PeakShape : std::uint8_t { Gaussian, Lorentzian, Voigt };
enum class Background : std::uint8_t { None, Constant, Linear };

constexpr int maxPeaks = 50;

/// A built-in model's name, with the keys that stand beside it.
struct ModelChoice {
    std::string name;
    int terms = 1;
    PeakShape shape = PeakShape::Gaussian;
    Background background = Background::Constant;

    /// The most terms that the model can have; 0 if it takes no such number.
    [[nodiscard]] int maxTerms() const;
};

/// The name that a built-in model's formula gives to the x from which it counts.
constexpr const char* originName = "x0";

struct BuiltinModel {
    enum class Kind : std::uint8_t { Viscosity, Stress, Temperature, Moduli, General };

    ModelChoice choice;
    std::vector<std::string> formulas; ///< one for each y that is fitted together
    Kind kind = Kind::General;
    std::vector<BuiltinParameter> parameters;
    std::vector<std::pair<BuiltinParameter, std::string>> derived; ///< each with its formula
    /// If it is set, whether the search may offer a fit with these values of all the parameters.
    bool (*isSensible)(std::span<const double>) = nullptr;

    [[nodiscard]] curves::PointRules::X xRule() const;
};

[[nodiscard]] std::vector<std::string> builtinModelNames();
[[nodiscard]] BuiltinModel builtinModel(const ModelChoice& choice);

/// The unit of a parameter; empty if it needs one that the data lack.
[[nodiscard]] std::string unitOf(const BuiltinParameter& parameter, const std::string& xUnit, const std::string& yUnit);

} // namespace warpfit::curve_fit
