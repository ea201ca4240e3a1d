#pragma once

#include "core/analyses/localize/input/localize_input.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/io/images/image_series.h"

#include <atomic>

namespace warpfit::localize {

constexpr std::int64_t framesPerBlock = 16;

/// The frame whose static background is used for all the block of this frame.
[[nodiscard]] inline double middleOfBlock(std::int64_t frame)
{
    return static_cast<double>(frame - frame % framesPerBlock) + 0.5 * (framesPerBlock - 1);
}

/// What to fit. It owns nothing.
struct SpotSource {
    const ImageSeries& series;
    IndexRange images;
    bool isMovie = false;
    bool checksummed = true;
    const StaticBackground* background = nullptr;
    Placement origin; ///< of a movie's images, on its whole frames

    [[nodiscard]] static SpotSource of(const LocalizeInput& input, IndexRange images, bool checksummed)
    {
        return {input.series, images, input.isMovie, checksummed, &input.background, input.origin()};
    }
};

/// Fits a stack of regions, or finds and fits the spots of a movie.
class SpotStage final : public TypedStage<SpotBlock> {
public:
    /// The series in `source`, `setup` and `kernels` must outlive the stage.
    SpotStage(SpotSource source, const SpotSetup& setup, const SpotFactories& kernels);

    /// The plan for `shape.count` such images.
    [[nodiscard]] static StagePlan planFor(const ImageShape& shape, bool isMovie, const SpotSetup& setup);

    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return imagesIn({block, 1}).count; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    /// Calls `watcher` with each block as it is collected.
    void watch(std::function<void(const SpotBlock&)> watcher) { m_watcher = std::move(watcher); }

    /// All the blocks, in order.
    [[nodiscard]] std::vector<SpotBlock> takeBlocks() { return std::move(m_blocks); }
    /// The share of the workers' time that went on reading.
    [[nodiscard]] double readShare() const;

private:
    class Worker;

    void take(std::int64_t number, Block block) override;

    /// Blocks start at multiples of their length, so that a movie's noise is measured on the same frames whichever
    /// range is fitted.
    [[nodiscard]] IndexRange imagesIn(IndexRange blocks) const;

    SpotSource m_source;
    const SpotSetup& m_setup;
    const SpotFactories& m_kernels;
    std::vector<SpotBlock> m_blocks;
    std::function<void(const SpotBlock&)> m_watcher;
    mutable std::atomic<double> m_readSeconds = 0;
    mutable std::atomic<double> m_workSeconds = 0;
};

/// `count` images of this shape at `pixels`.
[[nodiscard]] ImageBatch batchOf(const ImageShape& shape, std::int64_t count, const std::byte* pixels);

} // namespace warpfit::localize
