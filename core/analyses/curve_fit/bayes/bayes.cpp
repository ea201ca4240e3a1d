#include "core/analyses/curve_fit/bayes/bayes.h"

#include "core/analyses/curve_fit/bayes/chain_stage.h"
#include "core/analyses/curve_fit/global/global_fit.h"
#include "core/analyses/curve_fit/output/bands.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/solvers/prior_text.h"

#include <numeric>

// The Bayesian method. It approximates each curve's posterior at its mode (approximation.cpp), samples it by NUTS
// (chain_stage.cpp), and summarises the draws (core/solvers/draw_summary.cpp). Derived values and bands are computed
// for every draw, and the covariance is the sample covariance of all chains together. A curve is `unreliable` if any
// trajectory diverged after the warm-up, if a sampled unknown has no R̂, or if any quantity fails the limits on R̂ and
// the effective sample size, or if its posterior has a second mode.
//
// A posterior on which any chain diverges is sampled again from the start with shorter steps, tuned to an acceptance of
// 0.99. The second run stands, whatever it gives.

namespace warpfit::curve_fit {
namespace {

constexpr double maxKeptBytes = 1e9;
constexpr double carefulAcceptance = 0.99;

/// "normal(0.5, 1)", and "normal(0.5, 1) from 0 to 2" where it is cut.
std::string priorInUse(const BoundedPrior& prior)
{
    const BoundedPrior whole = makePrior(prior.family, prior.a, prior.b, prior.c);
    return concat(priorText(prior), prior.lower > whole.lower ? concat(" from ", prior.lower) : "",
                  prior.upper < whole.upper ? concat(" to ", prior.upper) : "");
}

/// Calls `visit(curve, unknowns)` for each curve of a posterior. `unknowns` has the posterior's unknown for each of the
/// curve's free parameters, and then for the noise if that is sampled.
void forEachCurveOf(const Posteriors& posteriors, std::int64_t curve, int count,
                    const std::function<void(std::int64_t, const std::vector<int>&)>& visit)
{
    std::vector<int> unknowns(count);
    std::iota(unknowns.begin(), unknowns.end(), 0);
    if (!posteriors.joint)
        return visit(curve, unknowns);
    unknowns.back() = posteriors.joint->model().size();
    for (std::size_t member = 0; member < posteriors.joint->curves().size(); ++member) {
        std::ranges::copy(posteriors.joint->unknownsOf(member), unknowns.begin());
        visit(posteriors.joint->curves()[member], unknowns);
    }
}

/// Summarises each curve's draws into the estimates. Several threads may add different curves at once.
class Summariser {
public:
    Summariser(const FitWork& work, const Posteriors& posteriors, Estimates& estimates, Numbers& divergences)
        : m_work(work), m_model(work.model), m_posteriors(posteriors), m_estimates(estimates),
          m_divergences(divergences), m_places(estimates.placesOf(m_model)),
          m_unknowns(m_model.view(m_model.posterior).unknowns()),
          m_count(std::size_t{1} * m_model.spec.sampler.chains * m_model.spec.sampler.draws),
          m_summariser(m_model.spec.sampler.chains, m_model.spec.sampler.draws, m_model.spec.interval),
          m_bands(m_model, m_model.spec.predictAt.empty() ? 0 : m_count)
    {
    }

    void add(const CurveDraws& draws) const
    {
        forEachCurveOf(m_posteriors, draws.curve, m_unknowns,
                       [&](std::int64_t curve, const std::vector<int>& unknowns) {
                           std::vector<std::span<const double>> columns(unknowns.size());
                           std::ranges::transform(unknowns, columns.begin(),
                                                  [&draws](int i) { return std::span(draws.unknowns[i]); });
                           const bool isSound = addCurve(curve, columns) && draws.divergences == 0 &&
                                                !m_posteriors.secondModes.contains(curve);
                           m_estimates.statuses[curve] = isSound ? Status::Ok : Status::Unreliable;
                           m_divergences[curve] = static_cast<double>(draws.divergences);
                       });
    }

    [[nodiscard]] Table priorTable() const
    {
        std::vector texts(m_unknowns, std::vector<std::string>(m_estimates.statuses.size()));
        for (std::size_t k = 0; k < m_posteriors.curves.size(); ++k) {
            const BoundedPrior* priors =
                &m_posteriors.priors[k * (m_posteriors.priors.size() / m_posteriors.curves.size())];
            forEachCurveOf(m_posteriors, m_posteriors.curves[k], m_unknowns,
                           [&](std::int64_t curve, const std::vector<int>& unknowns) {
                               for (int i = 0; i < m_unknowns; ++i)
                                   texts[i][curve] = priorInUse(priors[unknowns[i]]);
                           });
        }
        Table table;
        for (int i = 0; i < m_unknowns; ++i)
            table.columns.push_back(
                {m_estimates.quantities[m_places[i]].name, "", Labels::of({texts[i].begin(), texts[i].end()})});
        return table;
    }

private:
    /// Returns whether the draws pass the diagnostics.
    [[nodiscard]] bool addCurve(std::int64_t curve, const std::vector<std::span<const double>>& columns) const
    {
        const FitSpec& spec = m_model.spec;
        const Numbers constants = m_work.input.load({&curve, 1}, spec).parts.front().constants;
        bool isDoubtful = false;
        for (int i = 0; i < m_unknowns; ++i) {
            const DrawSummary summary = summarise(m_places[i], curve, columns[i]);
            isDoubtful = isDoubtful || summary.isDoubtful() || std::isnan(summary.rhat);
        }
        const auto derived =
            formula::TapeRunner().outputs(m_model.derivedOverDraws, constants.data(), columns, m_count);
        for (std::size_t k = 0; k < derived.size(); ++k) {
            isDoubtful = (summarise(m_places[m_unknowns + k], curve, derived[k]).isDoubtful() &&
                          m_model.derivedVaries(k, m_model.size())) ||
                         isDoubtful;
            if (!m_model.derivedVaries(k, m_model.size()))
                m_estimates.quantities[m_places[m_unknowns + k]].set(curve, {derived[k].front()});
        }
        if (!spec.predictAt.empty())
            fillBandTable(m_estimates.tables.at("bands"), curve,
                          m_bands.at(columns, constants, spec.predictAt, m_work.context.stopToken()));
        if (spec.hasOrigin())
            m_estimates.arrays.at(originName).values[curve] = constants.front();
        m_estimates.setKnown(spec, std::span(m_places).first(m_model.size()), curve,
                             covarianceOf(curve, columns).data());
        return !isDoubtful;
    }

    [[nodiscard]] DrawSummary summarise(int quantity, std::int64_t curve, std::span<const double> draws) const
    {
        throwIfStopped(m_work.context.stopToken());
        Quantity& own = m_estimates.quantities[quantity];
        if (const auto kept = m_estimates.arrays.find("draws/" + own.name); kept != m_estimates.arrays.end())
            std::ranges::copy(draws, kept->second.values.begin() + curve * std::ssize(draws));
        const DrawSummary summary = m_summariser.summarise(draws);
        own.set(curve, summary);
        return summary;
    }

    [[nodiscard]] Numbers covarianceOf(std::int64_t curve, const std::vector<std::span<const double>>& draws) const
    {
        const int size = m_model.size();
        const auto mean = [&](int i) { return m_estimates.quantities[m_places[i]].columns.front()[curve]; };
        Numbers covariance(static_cast<std::size_t>(size) * size);
        for (int i = 0; i < size; ++i) {
            for (int j = 0; j <= i; ++j) {
                const std::array centre{mean(i), mean(j)};
                double sum = 0;
                for (std::size_t k = 0; k < m_count; ++k)
                    sum += (draws[i][k] - centre[0]) * (draws[j][k] - centre[1]);
                covariance[i * size + j] = covariance[j * size + i] = sum / static_cast<double>(m_count - 1);
            }
        }
        return covariance;
    }

    const FitWork& m_work;
    const CurveModel& m_model;
    const Posteriors& m_posteriors;
    Estimates& m_estimates;
    Numbers& m_divergences;
    std::vector<int> m_places;
    int m_unknowns;
    std::size_t m_count;
    DrawSummariser m_summariser;
    DrawnBands m_bands;
};

void makeRoomForDraws(const CurveModel& model, Estimates& estimates, RunContext& context)
{
    const FitSpec& spec = model.spec;
    const std::vector<int> sampled = estimates.placesOf(model);
    const std::size_t count = estimates.statuses.size();
    const double eachBytes = 1.0 * spec.sampler.chains * spec.sampler.draws * sizeof(double);
    const auto workingArrays = static_cast<double>(sampled.size() + 10 + spec.derived.size());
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
        estimates.arrays["draws/" + estimates.quantities[i].name] = {
            shape, Numbers(count * shape[1] * shape[2], notANumber), estimates.quantities[i].unit};
}

/// Samples the posteriors, and gives their draws to `summariser`. Returns the places of those that diverged, if they
/// are to be sampled again; those are not summarised.
std::vector<std::size_t> sample(const FitWork& work, const Posteriors& posteriors, const SamplerOptions& options,
                                const Summariser& summariser)
{
    const Performance& performance = work.context.performance();
    const bool mayRepeat = options.targetAccept < carefulAcceptance && options.warmup > 0;
    std::vector<std::size_t> diverged;
    ChainStage stage(work, posteriors, options, std::min<std::size_t>(performance.hostBudgetBytes / 8, 1 << 24),
                     [&](std::vector<CurveDraws> finished) {
                         std::erase_if(finished, [&](const CurveDraws& draws) {
                             if (mayRepeat && draws.divergences > 0)
                                 diverged.push_back(std::ranges::lower_bound(posteriors.curves, draws.curve) -
                                                    posteriors.curves.begin());
                             return mayRepeat && draws.divergences > 0;
                         });
                         parallelFor(std::ssize(finished), performance.threads,
                                     [&](std::int64_t i) { summariser.add(finished[i]); });
                     });
    work.context.dispatcher().run(stage);
    work.context.progress().announce("Summarising");
    stage.flush();
    return diverged;
}

std::string secondModeWarning(const FitWork& work, const Posteriors& posteriors)
{
    const auto& [curve, mode] = *posteriors.secondModes.begin();
    std::vector<std::string> values;
    values.reserve(work.model.free.size());
    for (const Parameter& parameter : work.model.free)
        values.push_back(concat(parameter.name, " = ", roundedNumber(mode.point[values.size()], 4)));
    const auto others = std::ssize(posteriors.secondModes) - 1;
    return concat("The posterior of curve ", curve, " (", inQuotes(work.input.names.text(curve)),
                  ") has a second mode at ", join(values, ", "), ", with about ", roundedNumber(100 * mode.share, 2),
                  "% of the mass. The chains were started at the first.",
                  others > 0 ? concat(" There is a second mode for ", counted(others, "more curve"), " too.") : "",
                  " Choose one with a prior or bounds.");
}

} // namespace

Estimates bayesEstimates(const FitWork& work)
{
    const CurveModel& model = work.model;
    const FitInput& input = work.input;
    if (model.spec.isGlobal())
        JointModel::checkSize(model, input);
    // The sampling decides the device, not the fits that lead up to it.
    work.context.dispatcher().selectDevice(ChainStage::planFor(model, input, input.size() * model.spec.sampler.chains));
    const FitRows rows = model.spec.isGlobal() ? fitGlobally(work) : fitEach(work, input.allCurves());
    Estimates estimates(model.spec, input);
    bool hasFit = false;
    for (std::int64_t curve = 0; curve < input.size(); ++curve) {
        estimates.statuses[curve] =
            rows.status(curve) == Status::TooFewPoints ? Status::TooFewPoints : Status::BadStart;
        hasFit = hasFit || rows.isFitted(curve);
    }
    makeRoomForDraws(model, estimates, work.context);

    work.context.progress().announce("Finding the modes");
    std::optional<JointModel> joint;
    if (model.spec.isGlobal() && hasFit)
        joint.emplace(model, input, rows);
    const FitWork sampled{joint ? joint->model() : model, input, work.kernels, work.context};
    const Posteriors posteriors = joint ? approximatePosteriors(sampled, *joint) : approximatePosteriors(sampled, rows);
    Numbers divergences(input.size(), notANumber);
    const Summariser summariser(work, posteriors, estimates, divergences);
    estimates.tables["priors"] = summariser.priorTable();

    SamplerOptions options = model.spec.sampler;
    if (const std::vector<std::size_t> diverged = sample(sampled, posteriors, options, summariser); !diverged.empty()) {
        options.targetAccept = carefulAcceptance;
        sample(sampled, posteriors.only(diverged), options, summariser);
    }
    estimates.statistics = {{"divergences", "", std::move(divergences)}};
    if (!posteriors.secondModes.empty())
        estimates.warnings.push_back(secondModeWarning(work, posteriors));
    return estimates;
}

} // namespace warpfit::curve_fit
