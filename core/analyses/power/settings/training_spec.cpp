#include "core/analyses/power/settings/training_spec.h"

#include "core/analyses/power/settings/network_limits.h"
#include "core/base/text.h"

namespace warpfit::power {
namespace {

/// The keys that a network shares with the jobs that use it.
Node modelPart(const Settings& settings)
{
    Node job;
    job.set("analysis", Node::plain("power"));
    job.set("model", settings.value("model"));
    for (const char* key : {"priors", "truth.covariate"}) {
        if (settings.has(key))
            job.set(key, *settings.root().find(key));
    }
    return job;
}

/// The job's text, with only the keys that determine the network.
std::string trainingJob(const Settings& settings)
{
    Node job = modelPart(settings);
    for (const char* key : {"task", "seed", "neural.n_total", "neural.sigma", "neural.steps"})
        job.set(key, settings.value(key));
    return blockYaml(job);
}

/// The sigma in the middle of the trained range, on a logarithmic scale.
double typicalSigma(const Settings& settings)
{
    const Numbers range = settings.numbers("neural.sigma");
    return std::sqrt(range[0] * range[1]);
}

/// Four sizes that span the trained range.
Integers someSizes(const Settings& settings)
{
    const Numbers range = settings.numbers("neural.n_total");
    Integers sizes;
    for (const double place : {0.0, 1 / 3.0, 2 / 3.0, 1.0}) {
        if (const auto size = std::llround(range[0] * std::pow(range[1] / range[0], place));
            sizes.empty() || size != sizes.back())
            sizes.push_back(size);
    }
    return sizes;
}

Quantity drawnFrom(const Prior& prior)
{
    if (prior.isFlat())
        return {};
    return prior.isNormal()
               ? Quantity{.distribution = Distribution::Normal, .a = prior.location, .b = prior.scale}
               : Quantity{
                     .distribution = Distribution::Student, .a = prior.degrees, .b = prior.location, .c = prior.scale};
}

/// Trials whose coefficients are drawn from the priors.
TrialCondition priorCondition(const Settings& settings, std::int64_t patients)
{
    Node job = modelPart(settings);
    job.set("truth.effect", Node::plain("0"));
    if (settings.has("truth.covariate"))
        job.set("truth.covariate", Node::plain("0"));
    if (familyOf(settings) == Family::Linear)
        job.set("truth.sigma", Node::plain(exactNumber(typicalSigma(settings))));
    TrialCondition condition = Study({std::move(job), settings.schema(), {}}).condition(0, {patients});

    const Model& model = condition.design.model;
    Truth& truth = condition.design.truth;
    truth.intercept = drawnFrom(model.intercept);
    truth.covariate = model.hasCovariate ? drawnFrom(model.covariate) : Quantity();
    truth.effects[0] = drawnFrom(model.effect);
    return condition;
}

} // namespace

TrainingSpec trainingSpecOf(const Settings& settings)
{
    for (const char* key : {"neural.n_total", "neural.sigma"}) {
        if (const Numbers range = settings.numbers(key); range[0] > range[1])
            refuse(settings.value(key), key, "[low, high], with low at most high");
    }
    checkNeuralModel(settings, {typicalSigma(settings)});
    const Integers sizes = someSizes(settings);
    TrainingSpec spec{.run = runSpecOf(settings),
                      .job = trainingJob(settings),
                      .steps = static_cast<int>(settings.integer("neural.steps")),
                      .minPatients = static_cast<int>(sizes.front()),
                      .examples = priorCondition(settings, sizes.back())};
    const Numbers sigmas = settings.numbers("neural.sigma");
    spec.examples.design.truth.sigma = {.distribution = Distribution::LogUniform,
                                        .a = static_cast<float>(sigmas[0] / sigmaMargin / typicalSigma(settings)),
                                        .b = static_cast<float>(sigmas[1] * sigmaMargin / typicalSigma(settings))};
    for (const std::int64_t size : spec.run.auditTrials ? sizes : Integers())
        spec.audited.push_back(priorCondition(settings, size));
    return spec;
}

Node jobForNetwork(const Settings& settings, const std::filesystem::path& file)
{
    Node job = modelPart(settings);
    const auto set = [&job](const char* key, const std::string& yaml) { job.set(key, parseYaml(yaml, key)); };
    set("engine", "neural");
    job.set("neural.file", Node::string(file.string()));
    if (familyOf(settings) == Family::Linear) {
        set("truth.sigma", roundedNumber(typicalSigma(settings), 6));
        set("truth.effect", roundedNumber(0.4 * typicalSigma(settings), 2));
    } else {
        set("truth.control_rate", "0.3");
        set("truth.odds_ratio", "2");
    }
    std::vector<std::string> sizes;
    for (const std::int64_t size : someSizes(settings))
        sizes.push_back(concat(size));
    set("grid", concat("{design.n_total: [", join(sizes, ", "), "]}"));
    set("audit.trials", "200");
    return job;
}

} // namespace warpfit::power
