#include "core/analyses/localize/tasks/spot_stage.h"

#include "core/analyses/localize/kernel/joint/molecule.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/analyses/localize/settings/spot_spec.h"
#include "core/analyses/localize/tasks/frame_fitter.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/arrays/slab_reader.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <cmath>

namespace warpfit::localize {
namespace {

std::int64_t imagesPerBlock(bool isMovie)
{
    return isMovie ? framesPerBlock : 1024;
}

/// Prepares a fit for comparison between devices, which agree if they are within the benchmark's 0.05 standard errors.
/// A fit that was slow to converge is not compared, because it lies on a ridge along which rounding moves it further.
SampleItem sampleItemOf(const SpotRow& row, std::int64_t key, PsfModel model)
{
    SampleItem item{.key = key,
                    .status = static_cast<int>(row.status),
                    .isTelling = row.status == SpotStatus::Ok && row.iterations <= 10};
    for (int i = 0; i < parameterCount(model); ++i) {
        item.values.insert(item.values.end(), {row.value[i], row.error[i]});
        item.tolerances.insert(item.tolerances.end(), item.isTelling ? 2 : 0, 0.05 * row.error[i]);
    }
    return item;
}

} // namespace

ImageBatch batchOf(const ImageShape& shape, std::int64_t count, const std::byte* pixels)
{
    return {pixels, shape.type == SampleType::F32, static_cast<int>(count), shape.width, shape.height};
}

class SpotStage::Worker final : public TypedWorker<Block> {
public:
    Worker(const SpotStage& stage, Slot& slot)
        : m_stage(stage), m_series(stage.m_source.series), m_shape(m_series.shape()), m_slot(slot),
          m_kernels(stage.m_kernels.make(slot)),
          m_frameFitter(*m_kernels, stage.m_setup, stage.m_source.background ? *stage.m_source.background : m_none)
    {
    }

    std::vector<Block> computeBlocks(IndexRange blocks) override
    {
        const Stopwatch clock;
        std::vector<Block> outputs;
        if (m_stage.m_source.isMovie) {
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block)
                outputs.push_back(fitFrames(block));
        } else {
            outputs = fitRegions(blocks);
        }
        m_stage.m_workSeconds += clock.seconds();
        return outputs;
    }

private:
    /// Reads the blocks' images into the slot's buffer, and notes each block's checksums.
    ImageBatch read(IndexRange blocks)
    {
        const IndexRange images = m_stage.imagesIn(blocks);
        const std::span<std::byte> buffer = m_slot.lendInput(images.count * m_shape.imageBytes());
        const Stopwatch clock;
        m_checksums.assign(blocks.count, {});
        for (std::int64_t i = 0; i < blocks.count; ++i) {
            const IndexRange its = m_stage.imagesIn({blocks.first + i, 1});
            m_series.read(
                its,
                buffer.subspan((its.first - images.first) * m_shape.imageBytes(), its.count * m_shape.imageBytes()),
                m_stage.m_source.checksummed ? &m_checksums[i] : nullptr);
        }
        m_stage.m_readSeconds += clock.seconds();
        return batchOf(m_shape, images.count, buffer.data());
    }

    std::vector<Block> fitRegions(IndexRange blocks)
    {
        const IndexRange images = m_stage.imagesIn(blocks);
        const auto placements = m_series.hasPlacements() ? m_series.placements(images) : std::vector<Placement>();
        const Camera& camera = m_stage.m_setup.camera;
        std::vector<Site> sites;
        for (const Placement& placement : camera.hasMaps() ? std::span(placements) : std::span<const Placement>()) {
            camera.requireCovers(placement.x, placement.y, m_shape.width, m_shape.height);
            sites.push_back({.cornerX = placement.x, .cornerY = placement.y});
        }
        const std::span<const SpotRow> rows = m_kernels->fitRegions(read(blocks), sites);

        std::vector<Block> outputs;
        for (std::int64_t i = 0; i < blocks.count; ++i) {
            const IndexRange its = m_stage.imagesIn({blocks.first + i, 1});
            const auto part = [&]<class T>(std::span<const T> all) {
                return all.empty() ? all : all.subspan(its.first - images.first, its.count);
            };
            outputs.push_back(Block(m_checksums[i], {}, part(std::span(placements)), part(rows)));
        }
        return outputs;
    }

    Block fitFrames(std::int64_t block)
    {
        const ImageBatch frames = read({block, 1});
        const std::int64_t firstFrame = m_stage.imagesIn({block, 1}).first;
        FrameSpots spots = m_frameFitter.fit(frames, middleOfBlock(firstFrame));
        const Placement origin = m_stage.m_source.origin;
        for (Placement& corner : spots.corners)
            corner = {origin.x + corner.x, origin.y + corner.y, firstFrame + corner.frame};
        return Block(m_checksums.front(), {&spots.noiseRatio, 1}, spots.corners, spots.rows);
    }

    const SpotStage& m_stage;
    const ImageSeries& m_series;
    ImageShape m_shape;
    Slot& m_slot;
    std::unique_ptr<SpotKernels> m_kernels;
    StaticBackground m_none;
    FrameFitter m_frameFitter;
    std::vector<std::vector<ChecksumPart>> m_checksums;
};

SpotStage::SpotStage(SpotSource source, const SpotSetup& setup, const SpotFactories& kernels)
    : m_source(source), m_setup(setup), m_kernels(kernels)
{
    ImageShape shape = source.series.shape();
    shape.count = source.images.count;
    m_plan = planFor(shape, source.isMovie, setup);
    if (source.background && !source.background->isEmpty()) {
        m_plan.host.fixedBytes += 4 * shape.pixels() * sizeof(float);
        m_plan.gpu.fixedBytes += 3 * shape.pixels() * sizeof(float);
        m_plan.resultBytes += source.background->images.size() * shape.pixels() * sizeof(float);
    }
    m_plan.resultBytes += SlabReader::reservedBytes();
    if (shape.count > 0)
        m_plan.blocks =
            divideUp(source.images.end(), m_plan.itemsPerBlock) - source.images.first / m_plan.itemsPerBlock;
}

StagePlan SpotStage::planFor(const ImageShape& shape, bool isMovie, const SpotSetup& setup)
{
    const auto pixels = static_cast<double>(shape.pixels());
    const auto bytes = static_cast<double>(shape.imageBytes());
    constexpr double copySecondsPerByte = 1e-10; // on one core
    constexpr double gpuInCores = 200;
    StagePlan plan{.name = "Fitting",
                   .unit = isMovie ? "frames" : "fits",
                   .work = isMovie ? "movies" : "spot regions",
                   .layout = 3,
                   .items = shape.count,
                   .blocks = divideUp(shape.count, imagesPerBlock(isMovie)),
                   .itemsPerBlock = imagesPerBlock(isMovie),
                   .gpuCost = {.linkBytesPerItem = bytes, .hostSecondsPerItem = bytes * copySecondsPerByte}};
    const std::size_t maps = setup.camera.mapBytes();
    const std::size_t scratch = FitTask{setup.fit, setup.camera.view()}.scratchLength() * sizeof(float);
    if (isMovie) {
        // A movie is processed one block at a time, so the memory does not depend on the batch size.
        const std::size_t frames = shape.imageBytes() * std::min(plan.itemsPerBlock, shape.count);
        const std::size_t planes = Planes{nullptr, shape.width, shape.height}.length() * sizeof(float);
        const std::size_t sites = maxSpots(shape.width, shape.height) * sizeof(Site);
        constexpr std::size_t pixelsPerSpot = 100; // in a dense movie
        const std::size_t spots = shape.pixels() / pixelsPerSpot * plan.itemsPerBlock;
        plan.host = {.fixedBytes =
                         frames + planes + sites + spots * 3 * sizeof(SpotRow) + 3 * shape.pixels() * sizeof(float)};
        plan.gpu = {.fixedBytes =
                        maps + frames + planes + sites * plan.itemsPerBlock + spots * (sizeof(SpotRow) + scratch)};
        plan.cpuSecondsPerItem = 6e-9 * pixels;
        plan.gpuCost.hostSecondsPerItem += 5e-10 * pixels; // the host measures the noise
    } else {
        const std::size_t moved = shape.imageBytes() + sizeof(SpotRow) + sizeof(Site);
        plan.host = {.bytesPerItem = moved + sizeof(SpotRow)};
        plan.gpu = {maps, moved + scratch};
        plan.resultBytes = shape.count * tableBytesPerRow;
        plan.gpuBatchItems = static_cast<std::int64_t>(4e6 / bytes);
        plan.cpuSecondsPerItem = 0.7e-9 * pixels * parameterCount(setup.fit.psf.model);
    }
    plan.gpuCost.secondsPerItem = plan.cpuSecondsPerItem / gpuInCores;
    if (setup.fitsJointly || setup.fit.psf.model == PsfModel::Spline) {
        // A warp shares each of these fits, so a card gains less.
        const double seconds = isMovie ? 3e-9 * pixels : 3e-6;
        plan.cpuSecondsPerItem += seconds;
        plan.gpuCost.secondsPerItem += seconds / (isMovie ? 10 : 40);
        const std::size_t cells = isMovie ? shape.pixels() * sizeof(float) : 0;
        const std::size_t warps = isMovie ? shape.pixels() * framesPerBlock / 200 : SIZE_MAX / jointScratchLength();
        plan.host.fixedBytes += cells + jointScratchLength() * sizeof(float);
        plan.gpu.fixedBytes +=
            cells * framesPerBlock +
            std::min<std::size_t>(warps * jointScratchLength(), maxJointScratchLength) * sizeof(float);
    }
    plan.cpuSecondsPerItem += plan.gpuCost.hostSecondsPerItem;
    return plan;
}

IndexRange SpotStage::imagesIn(IndexRange blocks) const
{
    const std::int64_t length = imagesPerBlock(m_source.isMovie);
    const std::int64_t skipped = m_source.images.first / length;
    const std::int64_t first = std::max((skipped + blocks.first) * length, m_source.images.first);
    return {first, std::min((skipped + blocks.end()) * length, m_source.images.end()) - first};
}

std::unique_ptr<BlockWorker> SpotStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

void SpotStage::take(std::int64_t /*number*/, Block block)
{
    if (m_watcher)
        m_watcher(block);
    m_blocks.push_back(std::move(block));
}

std::vector<KernelSample> SpotStage::samples() const
{
    const PsfModel model = m_setup.fit.psf.model;
    const std::int64_t perPart = m_source.isMovie ? 2 : 256;
    const auto compute = [this, model, perPart](Slot& slot, std::int64_t part) {
        SpotSource some = m_source;
        some.images.first += part * perPart;
        some.images.count = std::min(perPart, m_source.images.end() - some.images.first);
        some.checksummed = false;
        const SpotStage stage(some, m_setup, m_kernels);
        std::vector<SampleItem> items;
        for (const Block& block : Worker(stage, slot).computeBlocks({0, stage.plan().blocks})) {
            const auto [checksums, noiseRatio, placements, rows] = block.arrays();
            for (std::size_t i = 0; i < rows.size(); ++i) {
                const Placement at = m_source.isMovie ? placements[i] : Placement{.frame = std::ssize(items)};
                items.push_back(sampleItemOf(rows[i], (at.frame * 0x10000 + at.y) * 0x10000 + at.x, model));
            }
        }
        return items;
    };
    return {{.kernel =
                 concat(m_source.isMovie ? (m_setup.fitsJointly ? "the joint fits of a movie" : "the spots of a movie")
                                         : "spot fits",
                        " with the ", nameOf(model), " PSF"),
             .parts = divideUp(m_source.images.count, perPart),
             .timedItems = std::min(perPart, m_source.images.count),
             .wantedEvidence = m_source.isMovie ? 100 : 8, // a fault in detection may change few spots
             .compute = compute}};
}

double SpotStage::readShare() const
{
    return m_workSeconds > 0 ? std::min(m_readSeconds / m_workSeconds, 1.0) : 0;
}

} // namespace warpfit::localize
