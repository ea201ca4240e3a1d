#include "core/analyses/xpcs/settings/fit_spec.h"

#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

constexpr Parameters defaultLower{0, -2, -1e12, 0, -2, -1e3, -unbounded};
constexpr Parameters defaultUpper{1e12, 2, 1e12, 1e3, 2, 1e3, unbounded};

ParameterSpec readParameter(const Settings& settings, int index)
{
    const std::string key = concat("parameters.", parameterNames.at(index));
    ParameterSpec spec{defaultLower.at(index), defaultUpper.at(index)};
    if (!settings.has(key))
        return spec;
    const Node given = settings.value(key);
    const Range range = index % partsOfRate == exponentPart ? Range{-10, 10} : Range{-1e30, 1e30};
    checkKeys(given, key,
              {{.key = "start", .range = range},
               {.key = "min", .range = range},
               {.key = "max", .range = range},
               {.key = "fixed", .range = range},
               {.key = "prior.mean"},
               {.key = "prior.sd", .range = Range::above(0)}});
    if (const std::optional<double> fixed = numberIn(given, "fixed"))
        return {.start = fixed, .isFixed = true};

    spec.lower = numberIn(given, "min").value_or(spec.lower);
    spec.upper = numberIn(given, "max").value_or(spec.upper);
    spec.start = numberIn(given, "start");
    if (spec.lower > spec.upper)
        settings.fail(key, concat("has min ", spec.lower, " above max ", spec.upper, "."));
    if (spec.start && (*spec.start < spec.lower || *spec.start > spec.upper))
        settings.fail(key + ".start", concat("is ", *spec.start, ", but must be within the bounds, ", spec.lower,
                                             " to ", spec.upper, "."));
    if (spec.lower == spec.upper)
        return {.start = spec.lower, .isFixed = true};
    if (given.find("prior") && (!given.find("prior.mean") || !given.find("prior.sd")))
        settings.fail(key + ".prior", "needs both mean and sd.");
    spec.priorMean = numberIn(given, "prior.mean").value_or(0);
    spec.priorSd = numberIn(given, "prior.sd").value_or(unbounded);
    return spec;
}

} // namespace

int FitSpec::freeCount() const
{
    return static_cast<int>(std::ranges::count(parameters, false, &ParameterSpec::isFixed));
}

FitSpec fitSpecOf(const Settings& settings)
{
    const auto count = [&settings](const char* key) { return static_cast<int>(settings.integer(key)); };
    const auto method = settings.choice<Method>("method");
    FitSpec spec{.sharesScaling = settings.text("scaling") == "shared",
                 .loss = settings.choice<Loss>("nlsq.loss"),
                 .lossScale = settings.number("nlsq.loss_scale"),
                 .maxIterations = count("nlsq.max_iterations"),
                 .method = method,
                 .sampler = {count("mcmc.chains"), count("mcmc.warmup"), count("mcmc.draws"),
                             count("mcmc.max_tree_depth"), settings.number("mcmc.target_accept")},
                 .shards = method == Method::Consensus ? count("cmc.shards") : 1,
                 .seed = seedOf(settings)};
    if (settings.optionalNumber("nlsq.starts"))
        spec.starts = count("nlsq.starts");
    const bool isFlow = settings.text("model") == "laminar_flow";
    for (int i = 0; i < slopeCount; ++i)
        spec.parameters.at(i) =
            isFlow || i < Shear ? readParameter(settings, i) : ParameterSpec{.start = 0, .isFixed = true};
    return spec;
}

Parameters givenStart(const FitSpec& spec, const Experiment& experiment)
{
    Parameters start{};
    std::ranges::transform(spec.parameters, start.begin(),
                           [](const ParameterSpec& one) { return one.clamped(one.start.value_or(0)); });
    for (const Rate rate : experiment.rates()) {
        if (const ParameterSpec& amplitude = spec.parameters.at(rate); !amplitude.start)
            start.at(rate) = amplitude.clamped(rateDecayingIn(experiment.frames / 8.0, rate, experiment) /
                                               std::pow(experiment.referenceTime(), start.at(rate + exponentPart)));
    }
    return start;
}

double rateDecayingIn(double frames, Rate rate, const Experiment& experiment)
{
    return 1 / (frames * experiment.dt *
                (rate == Diffusion ? square(experiment.bins.front().q) : experiment.phaseScale(0)));
}

} // namespace warpfit::xpcs
