#include "core/analyses/curve_fit/tasks/least_squares.h"

#include "core/analyses/curve_fit/global/global_fit.h"
#include "core/analyses/curve_fit/output/bands.h"
#include "core/analyses/curve_fit/search/peak_search.h"
#include "core/base/text.h"
#include "core/engine/progress.h"

namespace warpfit::curve_fit {
namespace {

/// Gathers the rows of one or more models into estimates.
class Tabulator {
public:
    Tabulator(const FitSpec& spec, const FitInput& input)
        : m_input(input), m_estimates(spec, input), m_noiseUnit(spec.unitOfNoise(input.yUnit))
    {
        m_statistics.fill(Numbers(input.size(), notANumber));
    }

    void add(const FitWork& work, std::span<const std::int64_t> curves, const FitRows& rows)
    {
        const CurveModel& model = work.model;
        const std::vector<int> places = m_estimates.placesOf(model);
        for (std::size_t i = 0; i < curves.size(); ++i) {
            const std::int64_t curve = curves[i];
            m_estimates.statuses[curve] = rows.status(i);
            for (std::size_t k = 0; k < m_statistics.size(); ++k)
                m_statistics.at(k)[curve] = isFinite(rows.row(i)[k]) ? rows.row(i)[k] : notANumber;
            if (!rows.isFitted(i))
                continue;
            for (std::size_t which = 0; which < places.size(); ++which) {
                const double* own = rows.quantity(i, which);
                m_estimates.quantities[places[which]].set(
                    curve, {own[FitRows::Value], own[FitRows::Error], own[FitRows::Low], own[FitRows::High]});
            }
            m_estimates.setKnown(model.spec, std::span(places).first(model.size()), curve, rows.covariance(i));
            if (model.spec.predictAt.empty())
                continue;
            throwIfStopped(work.context.stopToken());
            const Estimate estimate{rows.point(i),
                                    m_input.load(curves.subspan(i, 1), model.spec).parts.front().constants,
                                    {rows.covariance(i), rows.row(i + 1)},
                                    rows.row(i)[FitRows::NoiseSd],
                                    rows.row(i)[FitRows::Multiplier]};
            fillBandTable(m_estimates.tables["bands"], curve, deltaBand(model, estimate, model.spec.predictAt));
        }
    }

    Estimates finish(const FitSpec& spec) &&
    {
        warnOfNoise(spec);
        const auto take = [this](FitRows::Statistic which) { return std::move(m_statistics.at(which)); };
        const Numbers iterations = take(FitRows::Iterations);
        m_estimates.statistics = {{"rss", "", take(FitRows::Rss)},
                                  {"dof", "", take(FitRows::Dof)},
                                  {"aic", "", take(FitRows::Aic)},
                                  {"iterations", "", Integers(iterations.begin(), iterations.end())},
                                  {noiseName, m_noiseUnit, take(FitRows::NoiseSd)}};
        m_estimates.extras = {
            {"r2", "", take(FitRows::R2)}, {"aicc", "", take(FitRows::Aicc)}, {"p_fit", "", take(FitRows::PFit)}};
        if (spec.hasOrigin())
            m_estimates.arrays[originName].values = take(FitRows::Origin);
        return std::move(m_estimates);
    }

private:
    void warnOfNoise(const FitSpec& spec)
    {
        const Numbers& p = m_statistics[FitRows::POfNoise];
        const auto isTooNoisy = [](double one) { return one < 0.001; };
        const auto first = std::ranges::find_if(p, isTooNoisy) - p.begin();
        if (first == std::ssize(p))
            return;
        const auto others = std::ranges::count_if(p, isTooNoisy) - 1;
        // Among many curves, a few fail the test by chance.
        const auto isBeyondChance = [count = static_cast<double>(p.size())](double one) { return one * count < 0.001; };
        if (!spec.isGlobal() && others < 2 + std::ssize(p) / 100 && std::ranges::none_of(p, isBeyondChance))
            return;
        const char* claim = spec.noise == Noise::Poisson
                                ? "counts would"
                                : (spec.noise == Noise::Known ? "sigma says" : "noise_sd says");
        m_estimates.warnings.push_back(concat(
            spec.isGlobal() ? "The curves scatter "
                            : concat("Curve ", first, " (", inQuotes(m_input.names.text(first)), ") scatters "),
            roundedNumber(m_statistics[FitRows::NoiseSd][first] / *spec.noiseSd.fixed), " times as much as ", claim,
            " (χ² test, p < 0.001)",
            others > 0 && !spec.isGlobal() ? concat(", and ", groupedNumber(others), " more scatter too much") : "",
            ". The errors are scaled to the scatter. Either the noise is larger, or the model misses the data."));
    }

    const FitInput& m_input;
    Estimates m_estimates;
    std::string m_noiseUnit;
    std::array<Numbers, FitRows::StatisticCount> m_statistics;
};

/// The curves that have each number of peaks.
std::map<int, Integers> countPeaks(const FitWork& work, std::span<const std::int64_t> curves)
{
    const auto count = [](CurveBatch& batch, std::int64_t /*first*/) {
        PeakSearch search(batch.model().spec);
        Numbers counts(batch.count(), 1);
        for (int curve = 0; curve < batch.count(); ++curve)
            counts[curve] = batch.part(curve).count > batch.size() ? search.countPeaks(batch, curve) : 1;
        return counts;
    };
    const Numbers counts = runOverCurves(work, {"Counting peaks", curves, 1, 2000, true, true, {}, count});
    std::map<int, Integers> byCount;
    for (std::size_t i = 0; i < curves.size(); ++i)
        byCount[static_cast<int>(counts[i])].push_back(curves[i]);
    return byCount;
}

} // namespace

Estimates leastSquaresEstimates(FitSpec& spec, const FitInput& input, const CurveFactories& kernels,
                                RunContext& context)
{
    const Integers all = input.allCurves();
    const CurveModel model(spec);
    const FitWork work{model, input, kernels, context};
    if (!spec.choosesTerms) {
        const FitRows rows = spec.isGlobal() ? fitGlobally(work) : fitEach(work, all);
        Tabulator tabulator(spec, input);
        tabulator.add(work, all, rows);
        return std::move(tabulator).finish(spec);
    }

    const std::map<int, Integers> byCount = countPeaks(work, all);
    spec = spec.withTerms(std::max(byCount.rbegin()->first, 1));
    context.requireMemory(estimateBytes(spec, input.size()),
                          concat("holding up to ", counted(spec.builtin->choice.terms, "peak"), " for each curve"));
    Tabulator tabulator(spec, input);
    Integers terms(all.size());
    for (const auto& [count, curves] : byCount) {
        const CurveModel own(model.spec.withTerms(count));
        const FitWork ownWork{own, input, kernels, context};
        tabulator.add(ownWork, curves, fitEach(ownWork, curves));
        for (const std::int64_t curve : curves)
            terms[curve] = count;
    }
    Estimates estimates = std::move(tabulator).finish(spec);
    estimates.extras.push_back({"terms", "", std::move(terms)});
    return estimates;
}

Table compareModels(const CurveFitSpec& spec, const Estimates& own, const FitInput& input,
                    const CurveFactories& kernels, RunContext& context)
{
    const auto aiccOf = [](const Estimates& estimates) {
        return std::get<Numbers>(std::ranges::find(estimates.extras, "aicc", &Column::name)->values);
    };
    Labels models{{spec.fit.builtin ? spec.fit.builtin->choice.name : spec.fit.text()}};
    std::vector<Numbers> criteria{aiccOf(own)};
    for (const RivalModel& rival : spec.rivals) {
        FitSpec adapted = adaptedTo(input, rival.fit);
        criteria.push_back(aiccOf(leastSquaresEstimates(adapted, input, kernels, context)));
        models.texts.push_back(rival.label);
    }
    Integers curves;
    Numbers aicc;
    Numbers weights;
    for (std::int64_t curve = 0; curve < input.size(); ++curve) {
        double least = notANumber;
        double total = 0;
        for (const Numbers& one : criteria)
            least = std::fmin(least, one[curve]);
        const auto likelihoodOf = [&](const Numbers& one) { return std::exp((least - one[curve]) / 2); };
        for (const Numbers& one : criteria)
            total += std::fmax(likelihoodOf(one), 0);
        for (std::uint32_t model = 0; model < criteria.size(); ++model) {
            curves.push_back(curve);
            models.codes.push_back(model);
            aicc.push_back(criteria[model][curve]);
            weights.push_back(likelihoodOf(criteria[model]) / total);
        }
    }
    return {{{"curve", "", std::move(curves)},
             {"model", "", std::move(models)},
             {"aicc", "", std::move(aicc)},
             {"weight", "", std::move(weights)}}};
}

} // namespace warpfit::curve_fit
