#include "core/analyses/xpcs/correlate/multi_tau.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/typed_stage.h"

#include <algorithm>
#include <cmath>
#include <utility>

// The lags are 1 to 8 on the frames, and 5 to 8 on each further level, for as long as a pair is left. The normalisation
// is that of the APS's boost_corr. In each static bin, g2 = mean G2/(mean IP × mean IF) over its pixels, and a dynamic
// bin's g2 is the plain mean of those. Its error is the sample SD of the pixels' own G2/(IP × IF), over √pixels. In
// both ratios, 0/0 is 0.
//
// A block is up to 16 tiles. It advances their state in place, once, and after the last frames returns their sums by
// static bin. The work is bound by reading, so it is neither kept in a checkpoint nor shared between ranks.

namespace warpfit::xpcs {

class MultiTauCorrelator::Step final : public TypedStage<TypedBlock<int, PixelSums>> {
public:
    Step(MultiTauCorrelator& whole, const Histories& histories, IndexRange sections, IndexRange frames,
         const MapFactories& kernels)
        : m_whole(whole), m_histories(histories), m_frames(frames), m_kernels(kernels),
          m_firstTile(whole.m_layout.tilesOf(sections).first)
    {
        for (const auto& [first, tiles] : std::span(whole.m_layout.sections).subspan(sections.first, sections.count)) {
            for (int done = 0; done < tiles; done += PixelLayout::stretchTiles)
                m_blocks.push_back({first + done, std::min(PixelLayout::stretchTiles, tiles - done)});
        }
        m_isAdvanced.resize(m_blocks.size());
        m_plan = planFor(std::ssize(m_blocks) * PixelLayout::stretchTiles * tilePixels, frames.count,
                         histories.samplesOf(m_blocks.front()).frameBytes() / tilePixels);
        m_plan.host.fixedBytes = PixelLayout::stretchTiles * whole.stateBytes();
        m_plan.gpu.fixedBytes = m_plan.host.fixedBytes;
    }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, m_kernels.make(slot));
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t block) {
            const int levels = m_whole.m_levels;
            std::vector<float> state(std::size_t{levelValues} * levels);
            const auto frames = static_cast<int>(std::min<std::int64_t>(m_frames.count, 2 * spellFrames));
            m_kernels.make(slot)->advance(
                {m_histories.samplesOf({m_blocks[block].first, 1}), frames, 0, levels, state});
            std::vector<SampleItem> items(tilePixels);
            for (int pixel = 0; pixel < tilePixels; ++pixel) {
                SampleItem& item =
                    items[pixel] = {.key = pixel, .isTelling = state[LevelTotal * tilePixels + pixel] != 0};
                for (std::size_t at = pixel; at < state.size(); at += tilePixels)
                    item.values.push_back(state[at]);
                const double size =
                    std::abs(std::ranges::max(item.values, {}, [](double value) { return std::abs(value); }));
                for (const double value : item.values)
                    item.tolerances.push_back(1e-5 * std::abs(value) + 1e-7 * size);
            }
            return items;
        };
        return {
            {.kernel = concat("XPCS multi-tau", m_histories.samplesOf(m_blocks.front()).isFloat ? " of floats" : ""),
             .parts = std::ssize(m_blocks),
             .compute = compute}};
    }

private:
    void take(std::int64_t /*number*/, Block block) override
    {
        const auto [statics, sums] = block.arrays();
        const std::size_t lags = m_whole.m_lags.size();
        for (std::size_t i = 0; i < sums.size(); ++i)
            m_whole.m_sums[statics[i / lags] * lags + i % lags] += sums[i];
    }

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const Step& step, std::unique_ptr<MapKernels> kernels) : m_step(step), m_kernels(std::move(kernels)) {}

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            std::vector<Block> outputs;
            outputs.reserve(blocks.count);
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block)
                outputs.push_back(computeBlock(block));
            return outputs;
        }

    private:
        Block computeBlock(std::int64_t block)
        {
            const MultiTauCorrelator& whole = m_step.m_whole;
            const IndexRange tiles = m_step.m_blocks[block];
            const IndexRange frames = m_step.m_frames;
            const std::size_t each = whole.stateBytes() / sizeof(float);
            // If all the frames come at once, no state outlasts the block.
            if (!whole.m_state && !m_ownState)
                m_ownState = allocateUncleared(PixelLayout::stretchTiles * whole.stateBytes());
            float* state = whole.m_state ? reinterpret_cast<float*>(whole.m_state.get()) +
                                               (tiles.first - m_step.m_firstTile) * each
                                         : reinterpret_cast<float*>(m_ownState.get());
            if (m_step.m_isAdvanced[block] == 0 || !whole.m_state)
                m_kernels->advance({m_step.m_histories.samplesOf(tiles),
                                    static_cast<int>(frames.count),
                                    frames.first,
                                    whole.m_levels,
                                    {state, tiles.count * each}});
            m_step.m_isAdvanced[block] = 1;
            if (frames.end() < whole.m_frames)
                return Block({}, {});

            const std::span staticOf =
                std::span(whole.m_layout.staticOf).subspan(tiles.first * tilePixels, tiles.count * tilePixels);
            std::vector<int> statics;
            std::vector<int> rowOfStatic(whole.m_layout.statics.size(), -1);
            std::vector<int> rowOf;
            for (std::size_t i = 0; i < staticOf.size() && whole.m_layout.pixels[tiles.first * tilePixels + i] >= 0;
                 ++i) {
                if (int& row = rowOfStatic[staticOf[i]]; row < 0) {
                    row = static_cast<int>(statics.size());
                    statics.push_back(staticOf[i]);
                }
                rowOf.push_back(rowOfStatic[staticOf[i]]);
            }
            std::vector<PixelSums> sums(statics.size() * whole.m_lags.size());
            for (std::size_t first = 0; first < rowOf.size(); first += tilePixels, state += each)
                whole.addTile(state,
                              std::span(rowOf).subspan(first, std::min<std::size_t>(tilePixels, rowOf.size() - first)),
                              sums.data());
            return Block(statics, sums);
        }

        const Step& m_step;
        std::unique_ptr<MapKernels> m_kernels;
        std::shared_ptr<std::byte> m_ownState;
    };

    MultiTauCorrelator& m_whole;
    const Histories& m_histories;
    IndexRange m_frames;
    const MapFactories& m_kernels;
    std::int64_t m_firstTile;
    std::vector<IndexRange> m_blocks;               ///< the tiles of each
    mutable std::vector<std::uint8_t> m_isAdvanced; ///< by block, since one may be computed again after a card fails
};

MultiTauCorrelator::MultiTauCorrelator(const PixelLayout& layout, std::int64_t frames)
    : m_layout(layout), m_frames(frames)
{
    for (int first = 1; first < frames >> m_levels; first = lagsPerLevel / 2 + 1, ++m_levels) {
        for (int steps = first; steps <= lagsPerLevel && steps < frames >> m_levels; ++steps)
            m_lags.push_back({m_levels, steps});
    }
    m_sums.resize(layout.statics.size() * m_lags.size());
}

StagePlan MultiTauCorrelator::planFor(std::int64_t pixels, std::int64_t frames, std::size_t sampleBytes)
{
    constexpr std::int64_t perBlock = std::int64_t{PixelLayout::stretchTiles} * tilePixels;
    const auto samples = static_cast<double>(frames);
    return {.name = "Correlating",
            .unit = "pixels",
            .work = "XPCS multi-tau",
            .items = pixels,
            .blocks = (pixels + perBlock - 1) / perBlock,
            .itemsPerBlock = perBlock,
            .countsProgress = false,
            .gpu = {0, frames * sampleBytes},
            .cpuSecondsPerItem = 3e-10 * samples,
            .gpuCost = {.secondsPerItem = 1e-11 * samples,
                        .linkBytesPerItem = samples * static_cast<double>(sampleBytes) + 2000,
                        .hostSecondsPerItem = 2e-10 * samples + 2e-7},
            .checkpointPolicy = CheckpointPolicy::Nothing};
}

void MultiTauCorrelator::take(const Histories& histories, IndexRange sections, IndexRange frames,
                              const MapFactories& kernels, RunContext& context)
{
    if (frames.first == 0 && frames.count < m_frames)
        m_state = allocateUncleared(m_layout.tilesOf(sections).count * stateBytes());
    Step step(*this, histories, sections, frames, kernels);
    context.dispatcher().run(step);
    if (frames.end() == m_frames)
        m_state.reset();
}

void MultiTauCorrelator::addTile(const float* state, std::span<const int> rowOf, PixelSums* sums) const
{
    std::array<float, tilePixels> earlier{};
    std::array<float, tilePixels> later{};
    int taken = 0; // how many values have been taken off each end of the level
    for (std::size_t index = 0; index < m_lags.size(); ++index) {
        const auto [level, steps] = m_lags[index];
        const auto field = [&, level = level](int number) {
            return state + std::ptrdiff_t{level} * levelValues + std::ptrdiff_t{number} * tilePixels;
        };
        if (index == 0 || level != m_lags[index - 1].level) {
            std::copy_n(field(LevelTotal), tilePixels, earlier.begin());
            later = earlier;
            taken = 0;
        }
        for (; taken < steps; ++taken) {
            std::ranges::transform(earlier, std::span(field(LatestValues + taken), tilePixels), earlier.begin(),
                                   std::minus());
            std::ranges::transform(later, std::span(field(FirstValues + taken), tilePixels), later.begin(),
                                   std::minus());
        }
        const float* products = field(LagProducts + steps - 1);
        const auto pairs = static_cast<double>((m_frames >> level) - steps);
        for (std::size_t pixel = 0; pixel < rowOf.size(); ++pixel) {
            const double product = pairs * products[pixel];
            const double both = double{earlier[pixel]} * later[pixel];
            const double ratio = product / (both != 0 ? both : unbounded);
            sums[rowOf[pixel] * m_lags.size() + index] += {product, earlier[pixel], later[pixel], ratio, ratio * ratio};
        }
    }
}

MultiTau MultiTauCorrelator::result() const
{
    const std::size_t maps = m_layout.statics.back().map + 1;
    MultiTau found{{}, std::vector<Numbers>(maps), std::vector<Numbers>(maps)};
    for (std::size_t lag = 0; lag < m_lags.size(); ++lag) {
        found.lags.push_back(std::ldexp(m_lags[lag].steps, m_lags[lag].level));
        for (std::size_t next = 0, map = 0; map < maps; ++map) {
            PixelSums all;
            double g2 = 0;
            double statics = 0;
            double pixels = 0;
            for (; next < m_layout.statics.size() && std::cmp_equal(m_layout.statics[next].map, map); ++next) {
                const PixelSums& own = m_sums[next * m_lags.size() + lag];
                const double count = m_layout.statics[next].pixels;
                g2 += own.earlier * own.later != 0 ? count * own.products / (own.earlier * own.later) : 0;
                all += own;
                statics += 1;
                pixels += count;
            }
            const double spread = std::max(all.squaredRatios - square(all.ratios) / pixels, 0.0);
            found.g2[map].push_back(static_cast<float>(g2 / statics));
            found.errors[map].push_back(static_cast<float>(std::sqrt(spread / (pixels * std::max(pixels - 1, 1.0)))));
        }
    }
    return found;
}

} // namespace warpfit::xpcs
