#include "core/analyses/curve_fit/fit_workloads.h"

#include "core/analyses/curve_fit/bayes/chain_stage.h"
#include "core/analyses/curve_fit/global/global_fit.h"
#include "core/analyses/curve_fit/settings/fit_schema.h"
#include "core/base/text.h"

namespace warpfit::curve_fit {
namespace {

constexpr const char* powerLawPoints =
#include "examples/power_law_50.inc"
    ;

constexpr int batchPoints = 64;

std::shared_ptr<const CurveModel> modelOf(const char* job)
{
    return std::make_shared<const CurveModel>(curveFitSpecOf({parseYaml(job, "workload"), fitSchema(), {}}).fit);
}

/// Decays with a from 1 to 5 and c from −0.5 to 0.5, and tau from 0.5 to 3 or, where it is shared, 1.5.
class BatchProblem final : public Problem {
public:
    BatchProblem(std::shared_ptr<const CurveModel> model, std::int64_t count, const CurveFactories& kernels,
                 const std::stop_token& stop)
        : m_model(std::move(model)), m_kernels(kernels), m_rows(*m_model, 0)
    {
        const Numbers x = spaced(0, 0.15 * (batchPoints - 1), batchPoints, false);
        Numbers y(batchPoints);
        curves::CurveSet set;
        set.reserve((count + 2) * batchPoints);
        for (std::int64_t curve = 0; curve < count; ++curve) {
            throwIfStopped(stop);
            RandomStream random(1, static_cast<std::uint32_t>(curve), 0);
            auto& [a, tau, c] = m_truths.emplace_back(
                std::array{1 + 4 * random.uniform(), 0.5 + 2.5 * random.uniform(), random.uniform() - 0.5});
            tau = m_model->spec.isGlobal() ? 1.5 : tau;
            random.fillNormal(y.data(), batchPoints);
            for (int i = 0; i < batchPoints; ++i)
                y[i] = a * std::exp(-x[i] / tau) + c + 0.05 * y[i];
            set.add({x, {}, {}, {}, y});
        }
        m_input = FitInput::of(std::move(set));
    }

    void run(std::int64_t items, RunContext& context) override
    {
        m_input.counts.resize(items, batchPoints);
        const FitWork work{*m_model, m_input, m_kernels, context};
        m_rows = m_model->spec.isGlobal() ? fitGlobally(work) : fitEach(work, m_input.allCurves());
    }

    /// The errors of the curves' own parameters, in standard errors, must spread as Student's t does. The intervals
    /// must hold the truth as often as they say, and a shared value must be within four errors of it.
    [[nodiscard]] Answer answer() const override
    {
        Answer answer{.correct = true};
        double sum = 0;
        double covered = 0;
        for (std::size_t curve = 0; curve < m_rows.count(); ++curve) {
            for (int i = 0; i < m_model->size(); ++i) {
                const double* own = m_rows.quantity(curve, i);
                const double truth = m_truths[curve].at(m_model->placeOfFree[i]);
                const double miss = answer.values.emplace_back((own[FitRows::Value] - truth) / own[FitRows::Error]);
                answer.correct = answer.correct && (i < m_model->ownCount || std::abs(miss) < 4);
                sum += i < m_model->ownCount ? square(miss) : 0;
                const bool isMissed = own[FitRows::Low] > truth || own[FitRows::High] < truth;
                covered += i < m_model->ownCount && !isMissed ? 1 : 0;
            }
        }
        const auto count = static_cast<double>(m_rows.count());
        const double dof = m_rows.row(0)[FitRows::Dof];
        const double spread = std::sqrt(sum / count / m_model->ownCount * (dof - 2) / dof);
        covered /= count * m_model->ownCount;
        answer.correct = answer.correct && std::abs(spread - 1) < 0.01 + 3 / std::sqrt(count) &&
                         std::abs(covered - 0.95) < 0.005 + 0.7 / std::sqrt(count);
        answer.note = concat("the errors are ", roundedNumber(spread, 4), " times what the fits say, and ",
                             roundedNumber(100 * covered), "% of the intervals hold the truth");
        return answer;
    }

private:
    std::shared_ptr<const CurveModel> m_model;
    const CurveFactories& m_kernels;
    FitInput m_input;
    std::vector<std::array<double, 3>> m_truths;
    FitRows m_rows;
};

FitInput powerLawCurve()
{
    std::array<Numbers, 2> columns;
    for (const std::string& line : split(trimmed(powerLawPoints), '\n')) {
        const std::vector<std::string> cells = split(line, ',');
        for (int i = 0; i < 2 && parseNumber(cells[i]); ++i)
            columns[i].push_back(*parseNumber(cells[i]));
    }
    curves::CurveSet curve;
    curve.add({columns[0], {}, {}, {}, columns[1]});
    return FitInput::of(std::move(curve));
}

class ChainProblem final : public Problem {
public:
    ChainProblem(std::shared_ptr<const CurveModel> model, const CurveFactories& kernels)
        : m_model(std::move(model)), m_kernels(kernels)
    {
    }

    void run(std::int64_t items, RunContext& context) override
    {
        const FitWork work{*m_model, m_curve, m_kernels, context};
        const Posteriors posteriors = approximatePosteriors(work, fitEach(work, m_curve.allCurves()));
        m_options = m_model->spec.sampler;
        m_options.chains = static_cast<int>(items);
        ChainStage stage(work, posteriors, m_options, SIZE_MAX,
                         [this](std::vector<CurveDraws> draws) { m_draws = std::move(draws.at(0)); });
        context.dispatcher().run(stage);
        stage.flush();
    }

    [[nodiscard]] Answer answer() const override
    {
        // The means and sds of K, n and the noise, by quadrature.
        constexpr std::array<std::array<double, 2>, 3> known{{{5.0038, 0.0457}, {0.60487, 0.00557}, {0.2511, 0.0265}}};
        const DrawSummariser summariser(m_options.chains, m_options.draws, {});
        Answer answer{.correct = true, .yieldPerItem = unbounded};
        double worst = 0;
        for (std::size_t i = 0; i < known.size(); ++i) {
            const DrawSummary summary = summariser.summarise(m_draws.unknowns[i]);
            const double miss = (summary.mean - known[i][0]) / known[i][1];
            const double slack = 0.01 + 4.5 / std::sqrt(summary.essBulk); // in Monte Carlo errors
            answer.correct = answer.correct && std::abs(miss) < slack && std::abs(summary.sd / known[i][1] - 1) < slack;
            answer.values.push_back(miss);
            answer.yieldPerItem = std::min(answer.yieldPerItem, summary.essBulk / m_options.chains);
            worst = std::max(worst, std::abs(miss));
        }
        answer.note = concat("the means are within ", roundedNumber(worst, 2), " sd of the exact ones");
        return answer;
    }

private:
    std::shared_ptr<const CurveModel> m_model;
    const CurveFactories& m_kernels;
    FitInput m_curve = powerLawCurve();
    SamplerOptions m_options;
    CurveDraws m_draws;
};

Workload batchWorkload(const char* name, const char* variant, const char* job, std::int64_t curves,
                       const CurveFactories& kernels)
{
    const auto model = modelOf(job);
    return {.name = name,
            .variant = variant,
            .cpuItems = curves,
            .gpuItems = curves,
            .smallestItems = 100,
            .largestItems = 1'000'000,
            .tolerance = 1e-4,
            .differenceUnit = "standard errors",
            .needsDouble = true,
            .plan = [model](std::int64_t items) { return planOfFits(*model, items, batchPoints); },
            .inputBytesPerItem = batchPoints * sizeof(double),
            .prepare =
                [model, &kernels](std::int64_t items, const std::stop_token& stop) {
                    return std::make_unique<BatchProblem>(model, items, kernels, stop);
                }};
}

Workload chainWorkload(int chains, const CurveFactories& kernels)
{
    const auto model =
        modelOf("{model: power_law, noise: constant, method: bayes, parameters: {K: {prior: 'lognormal(0, 2)'}, "
                "n: {prior: 'normal(0.5, 0.5)'}, noise_sd: {prior: halfnormal(1)}}}");
    const bool isMany = chains > 4;
    return {.name = "curve_nuts",
            .variant = concat(chains, " chains"),
            .yieldUnit = "ESS",
            .isSlow = isMany,
            .cpuItems = chains,
            .gpuItems = chains,
            .smallestItems = 1,
            .largestItems = isMany ? 10'240 : 16,
            .tolerance = 0.25,
            .differenceUnit = "posterior sds",
            .needsDouble = true,
            .plan = [model](std::int64_t items) { return ChainStage::planFor(*model, powerLawCurve(), items); },
            .inputBytesPerItem = 15 * sizeof(double) * model->spec.sampler.draws,
            .prepare =
                [model, &kernels](std::int64_t /*items*/, const std::stop_token& /*stop*/) {
                    return std::make_unique<ChainProblem>(model, kernels);
                }};
}

} // namespace

std::vector<Workload> fitWorkloads(const CurveFactories& kernels)
{
    return {batchWorkload("curve_batch", "wald",
                          "{formula: a*exp(-x/tau)+c, parameters: {a: 2, tau: 1, c: 0}, interval: wald}", 100'000,
                          kernels),
            batchWorkload("curve_batch", "profile", "{formula: a*exp(-x/tau)+c, parameters: {a: 2, tau: 1, c: 0}}",
                          100'000, kernels),
            batchWorkload(
                "curve_global", "",
                "{formula: a*exp(-x/tau)+c, parameters: {a: 2, tau: {start: 1, shared: true}, c: 0}, interval: wald}",
                1000, kernels),
            chainWorkload(4, kernels), chainWorkload(1024, kernels)};
}

} // namespace warpfit::curve_fit
