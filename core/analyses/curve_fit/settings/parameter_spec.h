#pragma once

#include "core/analyses/curve_fit/settings/builtin_models.h"

namespace warpfit::curve_fit {

constexpr const char* noiseName = "noise_sd";

/// What the job and the model together say of a parameter.
struct Parameter {
    std::string name;
    const BuiltinParameter* builtin = nullptr;
    double lower = -unbounded; ///< under Bayes, within the prior's range
    double upper = unbounded;
    std::optional<double> start; ///< if it is typed
    std::optional<double> fixed;
    std::optional<BoundedPrior> prior; ///< if it is typed
    /// If curves share it, the condition for each of whose values it has one value. It is empty if they all share one.
    std::optional<std::string> sharedBy;

    /// The start that the job gives. Without one it is 1, moved inside the bounds if need be.
    [[nodiscard]] double firstGuess() const;
    /// The job's prior, or else the model's default, or else a uniform one. It is truncated to the bounds.
    [[nodiscard]] BoundedPrior priorFor(const Sample& sample) const;
};

/// Reads the parameter's entry in `parameters`, if it has one. Throws InputError.
[[nodiscard]] Parameter parameterOf(const Settings& settings, const std::string& name, const BuiltinParameter* builtin);

} // namespace warpfit::curve_fit
