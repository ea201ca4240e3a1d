#pragma once

#include "core/analyses/curve_fit/settings/parameter_spec.h"
#include "core/curves/settings/curve_spec.h"
#include "core/curves/settings/x_values.h"
#include "core/formula/parser.h"
#include "core/signal/settings/steps.h"
#include "core/solvers/draw_summary.h"
#include "core/solvers/nuts.h"

namespace warpfit::curve_fit {

using curves::spaced;

enum class Noise : std::uint8_t { Constant, Log, Known };

struct Derived {
    std::string name;
    formula::Formula formula; ///< may use the parameters and earlier derived values
};

/// A job's model and method, checked.
struct FitSpec {
    const BuiltinModel* builtin = nullptr;
    std::string text; ///< the formula as text
    formula::Formula formula;
    int variables = 1;
    tables::Conversion toKelvin; ///< converts x, if that is a temperature
    std::vector<Parameter> parameters;
    std::vector<Derived> derived;
    std::vector<std::string> conditions;

    Noise noise = Noise::Constant;
    Parameter noiseSd;                ///< fixed at 1 where the noise is known
    std::optional<double> sigmaValue; ///< sigma, if it is the same for all points

    bool isBayes = false;
    SamplerOptions sampler;
    std::uint64_t seed = 1;
    IntervalRule interval;
    std::vector<Numbers> predictAt; ///< the bands' x, a column for each variable; empty for no bands

    [[nodiscard]] curves::PointRules pointRules() const;
    /// Lets a model of temperature take x in the data's unit.
    void setUnitOfX(const std::string& unit);
    /// The variable that a formula's name stands for, if any.
    [[nodiscard]] std::optional<int> variableNamed(const std::string& name) const;
    [[nodiscard]] std::string unitOfNoise(const std::string& yUnit) const
    {
        return noise == Noise::Constant ? yUnit : "";
    }
};

constexpr int maxParameters = maxUnknowns - 1;

/// All that a curve_fit job says.
struct CurveFitSpec {
    curves::CurveSpec curves;
    std::vector<dsp::Step> steps; ///< applied to the curves before the fit
    FitSpec fit;
};

/// Reads and checks a curve_fit job's settings. Throws InputError.
[[nodiscard]] CurveFitSpec curveFitSpecOf(const Settings& settings);

/// What is added to a parameter's name for each of its columns.
[[nodiscard]] std::vector<std::string> columnSuffixes(bool isBayes);

} // namespace warpfit::curve_fit
