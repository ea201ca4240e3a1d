#pragma once

#include "core/analyses/xpcs/kernel/model.h"
#include "core/job/settings/settings.h"
#include "core/solvers/nuts.h"

namespace warpfit::xpcs {

struct ParameterSpec {
    double lower = -unbounded;
    double upper = unbounded;
    std::optional<double> start;
    bool isFixed = false; ///< whether it is held at its starting value
    double priorMean = 0;
    double priorSd = unbounded;

    [[nodiscard]] double clamped(double value) const
    {
        return isFixed ? start.value_or(0) : clamp(value, lower, upper);
    }
    [[nodiscard]] bool isOnBound(double value) const { return !isFixed && (value <= lower || value >= upper); }
};

enum class Model : std::uint8_t { Static, LaminarFlow, Steady, G2 };

/// Least squares alone, or followed by sampling the posterior, either on all points or by the consensus of shards.
enum class Method : std::uint8_t { LeastSquares, Mcmc, Consensus };

/// How a job wants its maps fitted. The parameters that its model lacks are fixed at 0.
struct FitSpec {
    Model model = Model::Static;
    std::array<ParameterSpec, slopeCount> parameters;
    bool sharesScaling = false;
    Loss loss = Loss::Linear;
    double lossScale = 1;
    std::optional<int> starts;
    int maxIterations = 100;
    Method method = Method::LeastSquares;
    SamplerOptions sampler;
    int shards = 1;
    std::uint64_t seed = 1;

    [[nodiscard]] bool samples() const { return method != Method::LeastSquares; }
    [[nodiscard]] int freeCount() const;
    /// How many of the parameters the model has.
    [[nodiscard]] int parameterCount() const;
    [[nodiscard]] const char* nameOf(int index) const
    {
        return model == Model::Steady ? "D" : parameterNames.at(index);
    }
    /// Whether the job leaves the rate's amplitude and offset alone, so that they may have either sign.
    [[nodiscard]] bool isOpen(Rate rate) const
    {
        return !parameters.at(rate).isFixed && std::isinf(parameters.at(rate).lower);
    }
};

/// The limits on the parameters of `model: g2`.
struct G2Spec {
    ParameterSpec exponent{0.1, 3};
    ParameterSpec contrast{0, 2};
    ParameterSpec baseline;
};

/// These throw InputError.
[[nodiscard]] FitSpec fitSpecOf(const Settings& settings);
[[nodiscard]] G2Spec g2SpecOf(const Settings& settings);

/// The job's starting values. Where it gives none, the rates are chosen to decay within the time window.
[[nodiscard]] Parameters givenStart(const FitSpec& spec, const Experiment& experiment);
/// The rate at which the maps would decay in so many frames.
[[nodiscard]] double rateDecayingIn(double frames, Rate rate, const Experiment& experiment);

} // namespace warpfit::xpcs
