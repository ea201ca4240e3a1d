#include "core/analyses/power/tasks/audit.h"

#include "core/analyses/power/output/stored_trials.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/io/data/row_table.h"
#include "core/math/statistics.h"

// Checks an engine's posterior probabilities against MCMC on the same trials.
//
// The Monte Carlo standard error of a sampled probability is taken as
//   se = √((p·(1 − p) + 4/n)/n),
// where p is the mean of the two engines' values, and n is the least of the bulk and tail effective sample sizes
// (Vehtari et al. 2021) and the number of draws. The audit warns if any difference exceeds tolerance + 5.5·se, or if
// the mean difference exceeds the mean tolerance + 4.5·(mean se)/√trials.
//
// The tolerances are the accuracies stated in docs/power_methods.md and, as an average, in docs/neural.md. The factors
// 5.5 and 4.5, which control the rate of false alarms, and the floor 4/n are tuning choices.

namespace warpfit::power {
namespace {

/// One posterior probability by both engines.
struct Pair {
    std::size_t condition;
    double tested;
    double sampled;
    double error; ///< the Monte Carlo standard error of the sampled one
    double tolerance;
    DrawSummary diagnostics;
};

struct Comparison {
    std::vector<Pair> pairs;
    std::int64_t trials = 0;
    std::int64_t sameDecisions = 0;
    double divergences = 0;
};

/// The engine's stated accuracy.
double toleranceOf(PosteriorEngine engine, const Model& model)
{
    if (engine == PosteriorEngine::Neural)
        return 0.006;
    return model.family == Family::Linear ? 0.001 : 0.004;
}

std::vector<Pair> pairsOf(std::size_t index, const TrialCondition& condition, const Tally& tested, const Tally& sampled,
                          std::int64_t trial, const RunOptions& options, const DrawSummariser& summariser)
{
    const SamplerOptions& sampler = options.sampler;
    const RecordLayout& layout = tested.record;
    std::vector<Pair> pairs;
    for (int look = 0; look < tested.looks(); ++look) {
        const std::span<const float> ours = tested.valuesAt(trial, look);
        const std::span<const float> theirs = sampled.valuesAt(trial, look);
        for (int effect = 0; effect < layout.effects && ours[State] == lookAnalysed; ++effect) {
            const DrawSummary diagnostics = diagnose(sampled, theirs, effect, sampler, summariser);
            const double draws =
                std::fmin(std::fmin(diagnostics.essBulk, diagnostics.essTail), sampler.chains * sampler.draws);
            for (int margin = 0; margin < layout.margins; ++margin) {
                const int field = layout.probability(margin, effect, condition.design.rules.isHigherBetter[0]);
                // The count of draws in a thin tail is far from normal, so the variance has a floor.
                const double p = (ours[field] + theirs[field]) / 2.0;
                pairs.push_back({index, ours[field], theirs[field], std::sqrt((p * (1 - p) + 4 / draws) / draws),
                                 toleranceOf(options.engine, condition.design.model), diagnostics});
            }
        }
    }
    return pairs;
}

void compare(const std::vector<std::size_t>& chosen, const std::vector<TrialCondition>& all, RunOptions options,
             TrialRunner& runner, Comparison& comparison)
{
    std::vector<TrialCondition> conditions;
    conditions.reserve(chosen.size());
    for (const std::size_t index : chosen)
        conditions.push_back(all[index]);
    options.keepsRecords = options.keepsDraws = true;
    options.engine = options.engine == PosteriorEngine::Mcmc ? PosteriorEngine::Auto : options.engine;
    const std::vector<Tally> tested = runner.run(conditions, options, "Auditing");
    RunOptions sampling = options;
    sampling.engine = PosteriorEngine::Mcmc;
    const std::vector<Tally> sampled = runner.run(conditions, sampling, "Auditing");

    const DrawSummariser summariser(options.sampler.chains, options.sampler.draws, {});
    for (std::size_t i = 0; i < conditions.size(); ++i) {
        std::vector<std::vector<Pair>> pairs(options.trials);
        parallelFor(options.trials, runner.context().performance().threads, [&](std::int64_t trial) {
            throwIfStopped(runner.context().stopToken());
            pairs[trial] = pairsOf(chosen[i], conditions[i], tested[i], sampled[i], trial, options, summariser);
        });
        for (std::int64_t trial = 0; trial < options.trials; ++trial) {
            comparison.pairs.insert(comparison.pairs.end(), pairs[trial].begin(), pairs[trial].end());
            comparison.sameDecisions +=
                decisionOf(conditions[i], tested[i], trial) == decisionOf(conditions[i], sampled[i], trial) ? 1 : 0;
        }
        comparison.trials += options.trials;
        comparison.divergences += sampled[i][Sum::Divergences];
    }
}

Json judge(const Comparison& comparison, const TrialRunner& runner)
{
    double largest = 0;
    double rhat = notANumber;
    double ess = notANumber;
    double excess = 0; // minus the sum of the tolerances
    double sum = 0;
    double errors = 0;
    const Pair* worst = nullptr;
    for (const Pair& pair : comparison.pairs) {
        const double difference = std::abs(pair.tested - pair.sampled);
        if (!(difference <= pair.tolerance + 5.5 * pair.error) &&
            (!worst || difference > std::abs(worst->tested - worst->sampled)))
            worst = &pair;
        largest = std::max(largest, difference);
        rhat = std::fmax(rhat, pair.diagnostics.rhat);
        ess = std::fmin(ess, pair.diagnostics.essBulk);
        sum += pair.tested - pair.sampled;
        errors += pair.error;
        excess -= pair.tolerance;
    }
    // The probabilities of one trial share their draws, so it is the trials that are independent.
    const bool isBiased = std::abs(sum) + excess > 4.5 * errors / std::sqrt(static_cast<double>(comparison.trials));
    if (worst) {
        runner.warn(concat("The audit found a difference beyond sampling error: in condition ", worst->condition + 1,
                           " a posterior probability is ", roundedNumber(worst->tested, 4), ", but ",
                           roundedNumber(worst->sampled, 4),
                           " by MCMC. A posterior with two modes can mislead either engine."));
    } else if (isBiased) {
        runner.warn(
            concat("The audit found a difference beyond sampling error: posterior probabilities are on average ",
                   roundedNumber(sum / static_cast<double>(comparison.pairs.size()), 2), " from those by MCMC."));
    }
    return {{"trials", comparison.trials},
            {"max_error", largest},
            {"decisions_agree", static_cast<double>(comparison.sameDecisions) / static_cast<double>(comparison.trials)},
            {"within_sampling_error", !worst && !isBiased},
            {"max_rhat", rhat},
            {"min_ess", ess},
            {"divergences", std::llround(comparison.divergences)}};
}

} // namespace

DrawSummary diagnose(const Tally& tally, std::span<const float> values, int effect, const SamplerOptions& sampler,
                     const DrawSummariser& summariser)
{
    const std::size_t count = static_cast<std::size_t>(sampler.chains) * sampler.draws;
    const std::span<const float> draws = values.subspan(tally.record.length() + effect * count, count);
    return summariser.summarise(Numbers(draws.begin(), draws.end()));
}

void audit(const std::vector<TrialCondition>& conditions, std::int64_t trials, const RunOptions& options,
           TrialRunner& runner, Result& result)
{
    if (conditions.empty())
        return;
    // Fewer trials of a condition than there are lanes would cost no less.
    const std::int64_t minEach = std::min<std::int64_t>(options.trials, widestLanes);
    const std::int64_t count = std::min(std::ssize(conditions), divideUp(trials, minEach));
    trials = conditions.front().given ? count : trials;
    Comparison comparison;
    for (const bool takesExtra : {true, false}) {
        std::vector<std::size_t> chosen;
        for (std::int64_t i = takesExtra ? 0 : trials % count; i < (takesExtra ? trials % count : count); ++i)
            chosen.push_back((2 * i + 1) * conditions.size() / (2 * count));
        RunOptions each = options.plain();
        each.trials = trials / count + (takesExtra ? 1 : 0);
        compare(chosen, conditions, each, runner, comparison);
    }
    result.summary["audit"] = judge(comparison, runner);
    RowTable rows;
    for (const Pair& pair : comparison.pairs) {
        rows.add({{"condition", static_cast<std::int64_t>(pair.condition + 1)},
                  {"probability", pair.tested},
                  {"mcmc", pair.sampled},
                  {"se_mcmc", pair.error},
                  {"rhat", pair.diagnostics.rhat},
                  {"ess", pair.diagnostics.essBulk}});
    }
    result.tables["audit"] = std::move(rows).table();
}

} // namespace warpfit::power
