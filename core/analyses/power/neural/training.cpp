#include "core/analyses/power/neural/training.h"

#include "core/analyses/power/neural/learning_stage.h"
#include "core/analyses/power/neural/network_inputs.h"
#include "core/analyses/power/output/report.h"
#include "core/analyses/power/settings/network_limits.h"
#include "core/analyses/power/tasks/audit.h"
#include "core/analyses/power/tasks/simulation.h"
#include "core/base/text.h"
#include "core/io/data/row_table.h"

// Trains a network and checks it by simulation-based calibration (Talts et al. 2018).
//
// Up to 2²² examples (2²⁰ for a binary outcome; both tuning choices) are simulated once, their inputs are standardised,
// and the training steps cycle through them. Then 100,000 new trials are simulated with another seed. If the posteriors
// are right, the posterior probability below the true effect is uniform on (0, 1). `ks` is the Kolmogorov distance, sup
// |F(p) − p|, of those probabilities' empirical distribution F from the uniform. A NaN counts as 0.

namespace warpfit::power {
namespace {

constexpr std::int64_t calibrationTrials = 100'000;

/// Sets the network's `mean` and `sd` from the examples, and standardises their inputs in place.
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

/// Computes the Kolmogorov distance and the calibration table. `levels` are the posterior probabilities below the true
/// effects.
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

Training train(const TrainingSpec& spec, TrialRunner& runner)
{
    const TrialCondition& condition = spec.examples;
    Training training{.trained = {.job = spec.job}};
    Network<float>& network = training.trained.network;
    network.inputs = inputCount(condition.design.model);
    const int steps = spec.steps;
    runner.context().progress().beginTrace("Step", "Loss");
    runner.context().dispatcher().selectDevice(learningPlan(steps, network.inputs));

    const std::int64_t maxExamples = condition.design.model.family == Family::Linear ? 1 << 22 : 1 << 20;
    RunOptions options{.trials = std::min(maxExamples, std::int64_t{steps} * batchTrials),
                       .seed = spec.run.options.seed,
                       .minExamplePatients = spec.minPatients};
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

std::vector<std::string> TrainingTask::extraFiles() const
{
    return {reportFileName, networkFileName};
}

AnalysisOutput TrainingTask::run(RunContext& context) const
{
    TrialRunner runner(context, m_kernels);
    Training training = train(m_spec, runner);
    const auto trained = std::make_shared<const TrainedNetwork>(std::move(training.trained));
    AnalysisOutput output{.result = {.table = std::move(training.losses)},
                          .items = std::int64_t{m_spec.steps} * batchTrials,
                          .computeSeconds = runner.context().dispatcher().record().stageSeconds,
                          .batchItems = batchTrials};
    Result& result = output.result;
    result.tables["network_calibration"] = std::move(training.calibration);
    result.files[networkFileName] = [trained](const FileWriting& to) { writeNetworkFile(to.file, *trained); };
    result.summary = summaryOf(TaskKind::Train, PosteriorEngine::Neural, 1, output);
    result.summary["calibration"] = trained->calibration();
    if (!trained->passed())
        runner.warn(concat("The network ", failedCalibration(*trained), " No job will accept it."));

    if (const std::optional<std::int64_t> trials = m_spec.run.auditTrials) {
        RunOptions options = m_spec.run.options;
        options.engine = PosteriorEngine::Neural;
        options.network = {trained, &trained->network};
        audit(m_spec.audited, *trials, options, runner, result);
    }
    addReport(result);
    return output;
}

} // namespace warpfit::power
