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

enum class Noise : std::uint8_t { Constant, Log, Poisson, Robust, Known };

/// In the order of Noise.
inline constexpr std::array noiseNames{"constant", "log", "poisson", "robust", "sigma"};

struct Derived {
    std::string name;
    formula::Formula formula; ///< may use the parameters, the conditions and earlier derived values
    const BuiltinParameter* builtin = nullptr;
};

/// A name that stands for one of several consecutive parameters. A constant of each curve says which.
struct ParameterChoice {
    std::string name;
    std::size_t first = 0;
    int count = 0;
    std::string constant;
};

/// A job's model and method, checked.
struct FitSpec {
    std::shared_ptr<const BuiltinModel> builtin;
    bool choosesTerms = false;              ///< whether each curve gets as many peaks as it shows
    std::vector<std::string> texts;         ///< the formulas as text
    std::vector<formula::Formula> formulas; ///< one for each channel
    std::vector<std::string> channels;      ///< the y that are fitted together; empty if there is only one
    int variables = 1;
    tables::Conversion toKelvin; ///< converts x, if that is a temperature
    std::vector<Parameter> parameters;
    std::vector<Derived> derived;
    std::vector<std::string> conditions;
    /// The names in the formulas that have a value for each curve: conditions, and a built-in model's origin.
    std::vector<std::string> constants;
    std::optional<double> commonOrigin; ///< of all the curves of a global fit
    std::vector<ParameterChoice> choices;

    Noise noise = Noise::Constant;
    Parameter noiseSd;                ///< fixed at 1 where the noise is known
    std::optional<double> sigmaValue; ///< sigma, if it is the same for all points
    std::vector<dsp::Step> smoothers; ///< that the data and the model both pass through

    bool searches = true;
    bool isBayes = false;
    SamplerOptions sampler;
    std::uint64_t seed = 1;
    IntervalRule interval;
    bool hasProfileIntervals = true;
    /// The bands' x: a column for each variable, and then one of channels if there are any. It is empty for no bands.
    std::vector<Numbers> predictAt;

    [[nodiscard]] curves::PointRules pointRules() const;
    /// Lets a model of temperature take x in the data's unit.
    void setUnitOfX(const std::string& unit);
    /// The variable that a formula's name stands for, if any.
    [[nodiscard]] std::optional<int> variableNamed(const std::string& name) const;
    [[nodiscard]] std::string unitOfNoise(const std::string& yUnit) const
    {
        return noise == Noise::Constant || noise == Noise::Robust ? yUnit : "";
    }
    [[nodiscard]] bool isModel(std::string_view name) const { return builtin && builtin->choice.name == name; }
    [[nodiscard]] bool hasOrigin() const { return isModel("exponential") || isModel("exponentials"); }
    [[nodiscard]] bool isGlobal() const;
    /// The formulas as one text.
    [[nodiscard]] std::string text() const;
    /// These x for each channel in turn, with a column of the channels. With no channels they are unchanged.
    [[nodiscard]] std::vector<Numbers> inEachChannel(const std::vector<Numbers>& x) const;

    /// Takes a built-in model. Parameters that it already has by name keep their settings.
    void setBuiltin(const ModelChoice& choice);
    [[nodiscard]] FitSpec withTerms(int terms) const;
};

/// The most parameters of a typed formula.
constexpr int maxParameters = maxUnknowns - 1;

/// A model that `compare` lists.
struct RivalModel {
    std::string label;
    FitSpec fit;
};

/// All that a curve_fit job says.
struct CurveFitSpec {
    curves::CurveSpec curves;
    std::vector<dsp::Step> steps; ///< applied to the curves before the fit
    FitSpec fit;
    std::vector<RivalModel> rivals;
};

/// Reads and checks a curve_fit job's settings. Throws InputError.
[[nodiscard]] CurveFitSpec curveFitSpecOf(const Settings& settings);

/// What is added to a parameter's name for each of its columns.
[[nodiscard]] std::vector<std::string> columnSuffixes(bool isBayes);

} // namespace warpfit::curve_fit
