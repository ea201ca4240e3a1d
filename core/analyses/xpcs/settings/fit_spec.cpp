#include "core/analyses/xpcs/settings/fit_spec.h"

#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include <algorithm>
#include <cmath>

namespace warpfit::xpcs {
namespace {

constexpr std::array defaultLower{0.0, -2.0, -1e12, 0.0, -2.0, -1e3};
constexpr std::array defaultUpper{1e12, 2.0, 1e12, 1e3, 2.0, 1e3};

ParameterSpec readParameter(const Settings& settings, const char* name, ParameterSpec spec, Range range = {-1e30, 1e30})
{
    const std::string key = concat("parameters.", name);
    if (!settings.has(key))
        return spec;
    const Node given = settings.value(key);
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

/// The default bounds on an amplitude and an offset hold only if the job limits one of them.
void readRate(const Settings& settings, Rate rate, std::span<ParameterSpec, partsOfRate> parts)
{
    bool isLimited = false;
    for (int part = 0; part < partsOfRate; ++part) {
        const char* name = parameterNames.at(rate + part);
        const ParameterSpec defaults{defaultLower.at(rate + part), defaultUpper.at(rate + part)};
        parts[part] = part == exponentPart ? readParameter(settings, name, defaults, {-10, 10})
                                           : readParameter(settings, name, defaults);
        for (const char* key : {"min", "max", "fixed", "prior"})
            isLimited = isLimited || (part != exponentPart && settings.has(concat("parameters.", name, ".", key)));
    }
    ParameterSpec& exponent = parts[exponentPart];
    if (isLimited || (exponent.isFixed && exponent.start == 0))
        return;
    for (const int part : {amplitudePart, offsetPart})
        parts[part] = {.start = parts[part].start};
    // No amplitude and offset stand for a rate that changes with an exponent of exactly 0.
    exponent.lower = exponent.lower == 0 ? std::min(1e-7, exponent.upper) : exponent.lower;
    exponent.upper = exponent.upper == 0 ? std::max(-1e-7, exponent.lower) : exponent.upper;
}

} // namespace

int FitSpec::parameterCount() const
{
    return model == Model::Steady ? 1 : (model == Model::LaminarFlow ? slopeCount : partsOfRate);
}

int FitSpec::freeCount() const
{
    return static_cast<int>(std::ranges::count(parameters, false, &ParameterSpec::isFixed));
}

FitSpec fitSpecOf(const Settings& settings)
{
    const auto count = [&settings](const char* key) { return static_cast<int>(settings.integer(key)); };
    const auto method = settings.choice<Method>("method");
    FitSpec spec{.model = settings.choice<Model>("model"),
                 .sharesScaling = settings.text("scaling") == "shared",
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
    spec.parameters.fill({.start = 0, .isFixed = true});
    const std::span parameters(spec.parameters);
    if (spec.model == Model::Steady)
        parameters[amplitudePart] = readParameter(settings, "D", {defaultLower[0], defaultUpper[0]});
    else if (spec.model != Model::G2)
        readRate(settings, Diffusion, parameters.subspan<Diffusion, partsOfRate>());
    if (spec.model == Model::LaminarFlow) {
        readRate(settings, Shear, parameters.subspan<Shear, partsOfRate>());
        parameters[phi0Index] = readParameter(settings, "phi0", {});
    }
    return spec;
}

G2Spec g2SpecOf(const Settings& settings)
{
    const G2Spec defaults;
    return {readParameter(settings, "exponent", defaults.exponent, {0.05, 10}),
            readParameter(settings, "contrast", defaults.contrast), readParameter(settings, "baseline", {})};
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
