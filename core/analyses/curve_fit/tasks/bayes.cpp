#include "core/analyses/curve_fit/tasks/bayes.h"

#include "core/analyses/curve_fit/output/bands.h"
#include "core/analyses/curve_fit/tasks/chain_stage.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/solvers/prior_text.h"

// The Bayesian method. It approximates each curve's posterior at its mode (approximation.cpp), samples it by NUTS
// (chain_stage.cpp), and summarises the draws (core/solvers/draw_summary.cpp). Derived values and bands are computed
// for every draw, and the covariance is the sample covariance of all chains together. A curve is `unreliable` if any
// trajectory diverged after the warm-up, if a sampled unknown has no R̂, or if any quantity fails the limits on R̂ and
// the effective sample size.

namespace warpfit::curve_fit {
namespace {

constexpr double maxKeptBytes = 1e9;

/// "normal(0.5, 1)", and "normal(0.5, 1) from 0 to 2" where it is cut.
std::string priorInUse(const BoundedPrior& prior)
{
    const BoundedPrior whole = makePrior(prior.family, prior.a, prior.b, prior.c);
    return concat(priorText(prior), prior.lower > whole.lower ? concat(" from ", prior.lower) : "",
                  prior.upper < whole.upper ? concat(" to ", prior.upper) : "");
}

Table priorTable(const Estimates& estimates, const Posteriors& posteriors)
{
    Table table;
    const std::size_t unknowns = estimates.freeQuantities.size();
    for (std::size_t i = 0; i < unknowns; ++i) {
        std::vector<std::string> texts(estimates.statuses.size());
        for (std::size_t k = 0; k < posteriors.curves.size(); ++k)
            texts[posteriors.curves[k]] = priorInUse(posteriors.priors[k * unknowns + i]);
        table.columns.push_back(
            {estimates.quantities[estimates.freeQuantities[i]].name, "", Labels::of({texts.begin(), texts.end()})});
    }
    return table;
}

/// Summarises each curve's draws into the estimates. Several threads may add different curves at once.
class Summariser {
public:
    Summariser(const FitWork& work, Estimates& estimates, Numbers& divergences)
        : m_work(work), m_model(work.model), m_estimates(estimates), m_divergences(divergences),
          m_count(std::size_t{1} * m_model.spec.sampler.chains * m_model.spec.sampler.draws),
          m_summariser(m_model.spec.sampler.chains, m_model.spec.sampler.draws, m_model.spec.interval),
          m_bands(m_model, m_model.spec.predictAt.empty() ? 0 : m_count)
    {
    }

    void add(const CurveDraws& draws) const
    {
        const std::int64_t curve = draws.curve;
        bool isDoubtful = draws.divergences > 0;
        for (std::size_t i = 0; i < draws.unknowns.size(); ++i) {
            const DrawSummary& summary = summarise(m_estimates.freeQuantities[i], curve, draws.unknowns[i]);
            isDoubtful = isDoubtful || summary.isDoubtful() || std::isnan(summary.rhat);
        }
        const std::vector<std::span<const double>> columns(draws.unknowns.begin(), draws.unknowns.end());
        if (!m_model.spec.derived.empty()) {
            const auto outputs = formula::TapeRunner().outputs(m_model.derived, nullptr, columns, m_count);
            for (int k = 0; k < std::ssize(m_model.spec.derived); ++k) {
                const Numbers& values = outputs[k * (m_model.size() + 1)];
                DrawSummary& summary = summarise(m_estimates.firstDerived + k, curve, values);
                if (!m_model.derivedVaries[k])
                    summary = {values.front()};
                isDoubtful = isDoubtful || summary.isDoubtful();
            }
        }
        if (!m_model.spec.predictAt.empty())
            fillBandTable(m_estimates.tables.at("bands"), curve,
                          m_bands.at(columns, m_model.spec.predictAt, m_work.stop));
        m_estimates.setKnown(m_model, curve, covarianceOf(draws));
        m_estimates.statuses[curve] = isDoubtful ? Status::Unreliable : Status::Ok;
        m_divergences[curve] = static_cast<double>(draws.divergences);
    }

private:
    DrawSummary& summarise(int quantity, std::int64_t curve, const Numbers& draws) const
    {
        throwIfStopped(m_work.stop);
        Quantity& own = m_estimates.quantities[quantity];
        if (const auto kept = m_estimates.draws.find("draws/" + own.name); kept != m_estimates.draws.end())
            std::ranges::copy(draws, kept->second.values.begin() + curve * std::ssize(draws));
        return own.values[curve] = m_summariser.summarise(draws);
    }

    [[nodiscard]] Numbers covarianceOf(const CurveDraws& draws) const
    {
        const int size = m_model.size();
        const auto mean = [&](int i) {
            return m_estimates.quantities[m_estimates.freeQuantities[i]].values[draws.curve].mean;
        };
        Numbers covariance(static_cast<std::size_t>(size) * size);
        for (int i = 0; i < size; ++i) {
            for (int j = 0; j <= i; ++j) {
                const std::array centre{mean(i), mean(j)};
                double sum = 0;
                for (std::size_t k = 0; k < m_count; ++k)
                    sum += (draws.unknowns[i][k] - centre[0]) * (draws.unknowns[j][k] - centre[1]);
                covariance[i * size + j] = covariance[j * size + i] = sum / static_cast<double>(m_count - 1);
            }
        }
        return covariance;
    }

    const FitWork& m_work;
    const CurveModel& m_model;
    Estimates& m_estimates;
    Numbers& m_divergences;
    std::size_t m_count;
    DrawSummariser m_summariser;
    DrawnBands m_bands;
};

void makeRoomForDraws(const FitSpec& spec, Estimates& estimates, RunContext& context)
{
    std::vector<int> sampled = estimates.freeQuantities;
    for (int k = 0; k < std::ssize(spec.derived); ++k)
        sampled.push_back(estimates.firstDerived + k);
    const std::size_t count = estimates.statuses.size();
    const double eachBytes = 1.0 * spec.sampler.chains * spec.sampler.draws * sizeof(double);
    const auto workingArrays = static_cast<double>(sampled.size() + 10 + spec.derived.size() * spec.parameters.size());
    context.requireMemory(eachBytes * workingArrays, "summarising one curve's draws (sampler.chains × sampler.draws)");

    const double bytes = eachBytes * static_cast<double>(count * sampled.size());
    const double room = static_cast<double>(context.performance().hostBudgetBytes) / 2;
    if (bytes > std::min(maxKeptBytes, room)) {
        context.progress().warn(concat("The draws are left out of result.h5: they would take ", byteSize(bytes),
                                       ", which is over ",
                                       bytes > maxKeptBytes ? "1 GB." : "half of the memory limit."));
        return;
    }
    const std::vector<std::uint64_t> shape{count, static_cast<std::uint64_t>(spec.sampler.chains),
                                           static_cast<std::uint64_t>(spec.sampler.draws)};
    for (const int i : sampled)
        estimates.draws["draws/" + estimates.quantities[i].name] = {
            shape, Numbers(count * shape[1] * shape[2], notANumber), estimates.quantities[i].unit};
}

} // namespace

Estimates bayesEstimates(const FitWork& work, const curves::CurveInput& input, const Fits& fits, RunContext& context)
{
    Estimates estimates(work.model, input);
    for (std::int64_t curve = 0; curve < work.curves.size(); ++curve)
        estimates.statuses[curve] =
            work.curves[curve].count > work.model.size() ? Status::BadStart : Status::TooFewPoints;
    makeRoomForDraws(work.model.spec, estimates, context);

    const Performance& performance = context.performance();
    context.progress().announce("Finding the modes");
    const Posteriors posteriors = approximatePosteriors(work, fits, performance.threads);
    estimates.tables["priors"] = priorTable(estimates, posteriors);

    Numbers divergences(work.curves.size(), notANumber);
    const Summariser summariser(work, estimates, divergences);
    ChainStage stage(work, posteriors, work.model.spec.sampler,
                     std::min<std::size_t>(performance.hostBudgetBytes / 8, 1 << 24),
                     [&](const std::vector<CurveDraws>& finished) {
                         parallelFor(std::ssize(finished), performance.threads,
                                     [&](std::int64_t i) { summariser.add(finished[i]); });
                     });
    context.dispatcher().runLast(stage);
    context.progress().announce("Summarising");
    stage.flush();
    estimates.statistics = {{"divergences", "", std::move(divergences)}};
    return estimates;
}

} // namespace warpfit::curve_fit
