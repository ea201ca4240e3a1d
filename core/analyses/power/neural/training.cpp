#include "core/analyses/power/neural/training.h"

#include "core/analyses/power/neural/learning_stage.h"
#include "core/analyses/power/neural/network_inputs.h"
#include "core/analyses/power/settings/design/model_settings.h"
#include "core/analyses/power/settings/network_limits.h"
#include "core/analyses/power/settings/study.h"
#include "core/analyses/power/tasks/audit.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/text.h"
#include "core/io/data/row_table.h"

namespace warpfit::power {
namespace {

constexpr std::int64_t calibrationTrials = 100'000;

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

/// With only what decides the network.
std::string trainingJob(const Settings& settings)
{
    Node job = modelPart(settings);
    for (const char* key : {"task", "seed", "neural.n_total", "neural.sigma", "neural.steps"})
        job.set(key, settings.value(key));
    return blockYaml(job);
}

/// In the middle of the range, on a logarithmic scale.
double typicalSigma(const Settings& settings)
{
    const Numbers range = settings.numbers("neural.sigma");
    return std::sqrt(range[0] * range[1]);
}

/// Four that span the range.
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
    TrialCondition condition = Study({std::move(job), settings.schema(), {}}).condition(0, patients);

    const Model& model = condition.design.model;
    Truth& truth = condition.design.truth;
    truth.intercept = drawnFrom(model.intercept);
    truth.covariate = model.hasCovariate ? drawnFrom(model.covariate) : Quantity();
    truth.effects[0] = drawnFrom(model.effect);
    return condition;
}

/// Sets the network's scaling, and applies it.
void standardise(std::vector<float>& examples, Network<float>& network)
{
    const std::size_t length = network.inputs + 1;
    const double count = static_cast<double>(examples.size()) / static_cast<double>(length);
    std::array<double, maxInputs + 1> sums{};
    std::array<double, maxInputs + 1> squares{};
    for (std::size_t first = 0; first < examples.size(); first += length) {
        for (std::size_t i = 0; i < length; ++i) {
            const double offset = examples[first + i] - examples[i];
            sums[i] += offset;
            squares[i] += offset * offset;
        }
    }
    for (int i = 0; i < network.inputs; ++i) {
        const double sd = std::sqrt(squares[i] / count - std::pow(sums[i] / count, 2));
        network.mean[i] = static_cast<float>(examples[i] + sums[i] / count);
        network.sd[i] = sd > 1e-6 ? static_cast<float>(sd) : 1;
    }
    for (std::size_t first = 0; first < examples.size(); first += length) {
        for (int i = 0; i < network.inputs; ++i)
            examples[first + i] = (examples[first + i] - network.mean[i]) / network.sd[i];
    }
}

/// From the posterior probabilities below the true effects, which are uniform if the posteriors are right.
void judgeCalibration(std::vector<float> levels, Training& training)
{
    std::ranges::replace_if(
        levels, [](float level) { return std::isnan(level); }, 0.0F);
    std::ranges::sort(levels);
    const auto count = static_cast<double>(levels.size());
    training.trained.ks = 0;
    for (double below = 0; const float level : levels) {
        training.trained.ks = std::max({training.trained.ks, level - below / count, (below + 1) / count - level});
        below += 1;
    }
    RowTable rows;
    for (int percent = 0; percent <= 100; ++percent) {
        const double level = percent / 100.0;
        rows.add({{"level", level},
                  {"share", static_cast<double>(std::ranges::upper_bound(levels, level) - levels.begin()) / count}});
    }
    training.calibration = std::move(rows).table();
}

} // namespace

void checkTraining(const Settings& settings)
{
    for (const char* key : {"neural.n_total", "neural.sigma"}) {
        if (const Numbers range = settings.numbers(key); range[0] > range[1])
            refuse(settings.value(key), key, "[low, high], with low at most high");
    }
    checkNeuralModel(settings, {typicalSigma(settings)});
    static_cast<void>(priorCondition(settings, someSizes(settings).back()));
}

Training train(const Settings& settings, TrialRunner& runner)
{
    const Integers sizes = someSizes(settings);
    TrialCondition condition = priorCondition(settings, sizes.back());
    const Numbers sigmas = settings.numbers("neural.sigma");
    condition.design.truth.sigma = {.distribution = Distribution::LogUniform,
                                    .a = static_cast<float>(sigmas[0] / sigmaMargin / typicalSigma(settings)),
                                    .b = static_cast<float>(sigmas[1] * sigmaMargin / typicalSigma(settings))};
    Training training{.trained = {.job = trainingJob(settings)}};
    Network<float>& network = training.trained.network;
    network.inputs = inputCount(condition.design.model);
    const auto steps = static_cast<int>(settings.integer("neural.steps"));
    runner.dispatcher().progress().beginTrace("Step", "Loss");
    static_cast<void>(runner.dispatcher().engineFor(learningPlan(steps, network.inputs)));

    const std::int64_t maxExamples = condition.design.model.family == Family::Linear ? 1 << 22 : 1 << 20;
    RunOptions options{.trials = std::min(maxExamples, std::int64_t{steps} * batchTrials),
                       .seed = static_cast<std::uint64_t>(settings.integer("seed")),
                       .minExamplePatients = static_cast<int>(sizes.front())};
    std::vector<float> examples = std::move(runner.run({condition}, options).front().values);
    standardise(examples, network);
    const std::unique_ptr<AdamState> adamState = newAdamState(network.inputs, options.seed);
    RowTable losses;
    for (const auto& [step, value] : learn(*adamState, examples, network.inputs, steps, runner))
        losses.add({{"step", std::int64_t{step}}, {"loss", value}});
    training.losses = std::move(losses).table();
    std::ranges::copy(adamState->parameters, network.parameters);

    options.trials = calibrationTrials;
    options.seed = ~options.seed;
    options.network = std::make_shared<const Network<float>>(network);
    judgeCalibration(std::move(runner.run({condition}, options, "Calibrating").front().values), training);
    return training;
}

AnalysisOutput runTraining(const Settings& settings, TrialRunner& runner)
{
    Training training = train(settings, runner);
    const auto trained = std::make_shared<const TrainedNetwork>(std::move(training.trained));
    AnalysisOutput output{.result = {.table = std::move(training.losses)},
                          .items = settings.integer("neural.steps") * batchTrials,
                          .computeSeconds = runner.dispatcher().record().stageSeconds,
                          .batchItems = batchTrials};
    Result& result = output.result;
    result.tables["network_calibration"] = std::move(training.calibration);
    result.files[networkFileName] = [trained](PendingFile& file, const Result&) { writeNetworkFile(file, *trained); };
    result.summary = summaryOf(settings.with({{"engine", Node::plain("neural")}}), 1, output);
    result.summary["calibration"] = trained->calibration();
    if (!trained->passed())
        runner.warn(concat("The network ", failedCalibration(*trained), " No job will accept it."));

    if (settings.has("audit")) {
        std::vector<TrialCondition> conditions;
        for (const std::int64_t size : someSizes(settings))
            conditions.push_back(priorCondition(settings, size));
        RunOptions options = runOptionsOf(settings);
        options.engine = PosteriorEngine::Neural;
        options.network = {trained, &trained->network};
        audit(conditions, settings.integer("audit.trials"), options, runner, result);
    }
    return output;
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
