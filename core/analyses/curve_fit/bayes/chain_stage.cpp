#include "core/analyses/curve_fit/bayes/chain_stage.h"

#include "core/base/text.h"
#include "core/math/statistics.h"

#include <numeric>

// Runs the NUTS chains (core/solvers/nuts.h) as a stage, with one chain to a block. A chain's random numbers depend
// only on the seed, the curve and the chain's number.
//
// Rounding differences grow quickly along a chain, so a GPU is checked against the CPU on 32 chains of only three
// draws. A draw agrees if it is within 5% of the interquartile range across those chains, and about 40% of the chains
// may disagree. These limits are tuning choices, as is the estimate of 2 + unknowns leapfrog steps per draw in the
// plan.

namespace warpfit::curve_fit {

class ChainStage::Worker final : public TypedWorker<Block> {
public:
    Worker(const ChainStage& stage, Slot& slot)
        : m_stage(stage), m_slot(slot), m_kernels(stage.m_work.kernels.make(slot))
    {
    }

    std::vector<Block> computeBlocks(IndexRange blocks) override
    {
        const FitWork& work = m_stage.m_work;
        const Posteriors& posteriors = m_stage.m_posteriors;
        const ModelView view = work.model.view(work.model.posterior);
        const int chains = m_stage.m_options.chains;
        const std::int64_t first = blocks.first / chains;
        const std::int64_t count = (blocks.end() - 1) / chains + 1 - first;
        const int length = approximationLength(view.unknowns());
        ChainBatch batch{.options = m_stage.m_options,
                         .seed = work.model.spec.seed,
                         .priors =
                             std::span(posteriors.priors).subspan(first * view.unknowns(), count * view.unknowns()),
                         .approximations = std::span(posteriors.approximations).subspan(first * length, count * length),
                         .stop = work.context.stopToken()};
        for (std::int64_t block = blocks.first; block < blocks.end(); ++block) {
            batch.tasks.push_back({static_cast<int>(block / chains - first),
                                   static_cast<std::uint32_t>(posteriors.curves[block / chains]),
                                   static_cast<std::uint32_t>(block % chains)});
        }
        Numbers unused;
        const Chains sampled =
            m_kernels->sample(view, posteriors.pack(work, {first, count}, m_runner, &m_slot, unused), batch);
        std::vector<Block> outputs;
        outputs.reserve(blocks.count);
        const std::size_t each = sampled.draws.size() / blocks.count;
        for (std::int64_t i = 0; i < blocks.count; ++i)
            outputs.emplace_back(std::span(&sampled.divergences[i], 1),
                                 std::span(sampled.draws).subspan(i * each, each));
        return outputs;
    }

private:
    const ChainStage& m_stage;
    Slot& m_slot;
    std::unique_ptr<CurveKernels> m_kernels;
    formula::TapeRunner m_runner;
};

ChainStage::ChainStage(const FitWork& work, const Posteriors& posteriors, SamplerOptions options, std::size_t maxBytes,
                       Sink sink)
    : m_work(work), m_posteriors(posteriors), m_options(options), m_maxBytes(maxBytes), m_sink(std::move(sink))
{
    m_plan = planFor(m_work.model, m_work.input, std::ssize(posteriors.curves) * options.chains);
}

StagePlan ChainStage::planFor(const CurveModel& model, const FitInput& input, std::int64_t chains)
{
    const SamplerOptions& options = model.spec.sampler;
    const ModelView view = model.view(model.posterior);
    const std::int64_t points = std::reduce(input.counts.begin(), input.counts.end());
    const bool isJoint = !model.spec.choices.empty();
    const std::size_t bytes =
        formula::padded(isJoint ? points : std::ranges::max(input.counts)) * model.columns.bytesPerPoint() +
        sizeof(double) * options.draws * view.unknowns();
    const double steps = (options.warmup + options.draws) * (2.0 + view.unknowns());
    const double seconds =
        steps * model.secondsPerPass(static_cast<double>(points) / static_cast<double>(isJoint ? 1 : input.size()));
    const std::size_t stateBytes = withCapacity(view.unknowns(), []<int capacity>() { return sizeof(Nuts<capacity>); });
    return {.name = "Sampling",
            .unit = "chains",
            .work = "curve posteriors",
            .layout = 2,
            .items = chains,
            .blocks = chains,
            .host = {.bytesPerItem = 3 * bytes},
            .gpu = {.bytesPerItem = bytes + stateBytes + gpuScratchBytes(view)},
            .cpuBatchItems = chainsAbreast,
            .gpuBatchItems = 8192,
            .stopsWithinBatch = true,
            .cpuSecondsPerItem = seconds,
            .gpuCost = gpuCostOf(seconds, 0, bytes)};
}

std::unique_ptr<BlockWorker> ChainStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

std::vector<KernelSample> ChainStage::samples() const
{
    // Rounding soon sends chains apart, so many are compared over their first few steps.
    constexpr SamplerOptions brief{.chains = 32, .warmup = 0, .draws = 3, .maxDepth = 3};
    const auto compute = [this, brief](Slot& slot, std::int64_t part) {
        const ChainStage stage(m_work, m_posteriors, brief, 0, {});
        std::vector<SampleItem> items;
        for (const Block& chain : Worker(stage, slot).computeBlocks({part * brief.chains, brief.chains}))
            items.push_back({.key = std::ssize(items), .values = std::get<Numbers>(chain.arrays()), .isTelling = true});
        for (std::size_t i = 0; i < items.front().values.size(); ++i) {
            Numbers ofChains;
            for (const SampleItem& item : items)
                ofChains.push_back(item.values[i]);
            const double spread = quantile(ofChains, 0.75) - quantile(ofChains, 0.25);
            for (SampleItem& item : items) {
                item.tolerances.push_back(0.05 * spread + 1e-9 * std::abs(item.values[i]));
                // The posterior of a model that fits exactly is as narrow as rounding.
                item.isTelling = item.isTelling && spread > 1e-7 * std::abs(item.values[i]);
            }
        }
        for (SampleItem& item : items)
            item.tolerances.resize(item.isTelling ? item.tolerances.size() : 0);
        return items;
    };
    return {{.kernel = concat("curve posteriors ", capacityText(m_work.model.view(m_work.model.posterior).unknowns())),
             .parts = std::min<std::int64_t>(std::ssize(m_posteriors.curves), 8),
             .strayShare = 0.4,
             .compute = compute}};
}

void ChainStage::take(std::int64_t number, Block block)
{
    const int unknowns = m_work.model.view(m_work.model.posterior).unknowns();
    const std::size_t perCurve = std::size_t{1} * m_options.chains * m_options.draws;
    if (number % m_options.chains == 0) {
        if (m_waiting.size() * perCurve * unknowns * sizeof(double) > m_maxBytes)
            flush();
        m_waiting.push_back({m_posteriors.curves[number / m_options.chains], std::vector(unknowns, Numbers(perCurve))});
    }
    const auto [divergences, draws] = block.arrays();
    m_waiting.back().divergences += divergences.at(0);
    for (std::ptrdiff_t i = 0; i < unknowns; ++i)
        std::copy_n(draws.begin() + i * m_options.draws, m_options.draws,
                    m_waiting.back().unknowns[i].begin() + number % m_options.chains * m_options.draws);
}

} // namespace warpfit::curve_fit
