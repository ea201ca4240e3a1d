#include "core/analyses/xpcs/correlate/two_time.h"

#include "core/base/text.h"
#include "core/engine/typed_stage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// A bin's map is ⟨I₁I₂⟩/(⟨I₁⟩⟨I₂⟩) over its pixels, after each frame has been divided by its mean in each static bin,
// as in the APS's boost_corr. A mean of 0 counts as 1. Both divisions and the root of the number of pixels make one
// factor for each frame and static bin, so that the kernel has only products to sum. A block is one patch of one map.

namespace warpfit::xpcs {
namespace {

template <class Sample>
double sumOfSamples(const Sample* samples, int count)
{
    using Sum = std::conditional_t<std::is_integral_v<Sample>, std::uint32_t, double>;
    // A whole tile is the usual case, and a loop of a known length is quicker.
    if (count == tilePixels)
        return std::accumulate(samples, samples + tilePixels, Sum{0});
    return std::accumulate(samples, samples + count, Sum{0});
}

/// The factors for some frames, by frame and static bin.
std::vector<float> scalesOf(const TileSamples& samples, std::span<const int> staticOf,
                            std::span<const PixelLayout::StaticBin> statics, int firstFrame, int frames)
{
    Numbers sums(frames * statics.size());
    for (int first = 0, end = 0; first < std::ssize(staticOf); first = end) {
        const int tile = first / tilePixels;
        end =
            static_cast<int>(std::upper_bound(&staticOf[first], staticOf.data() + std::ptrdiff_t{tile + 1} * tilePixels,
                                              staticOf[first]) -
                             staticOf.data());
        samples.withType([&](auto type) {
            auto own = reinterpret_cast<decltype(type)>(samples.at(tile, firstFrame)) + first % tilePixels;
            for (int frame = 0; frame < frames; ++frame, own += tilePixels)
                sums[frame * statics.size() + staticOf[first]] += sumOfSamples(own, end - first);
        });
    }
    std::vector<float> scales(sums.size());
    for (std::size_t first = 0; first < sums.size(); first += statics.size()) {
        double pixels = 0;
        double lit = 0; // the normalised frame's sum, since each static bin's mean is then 1 or 0
        for (std::size_t i = 0; i < statics.size(); ++i) {
            pixels += statics[i].pixels;
            lit += sums[first + i] != 0 ? statics[i].pixels : 0;
        }
        const double common = (lit > 0 ? pixels / lit : 1) / std::sqrt(pixels);
        for (std::size_t i = 0; i < statics.size(); ++i)
            scales[first + i] =
                static_cast<float>(common * (sums[first + i] != 0 ? statics[i].pixels / sums[first + i] : 1));
    }
    return scales;
}

class TwoTimeStage final : public TypedStage<TypedBlock<float>> {
public:
    TwoTimeStage(const Movie& movie, const PixelLayout& layout, const Histories& histories, IndexRange sections,
                 PatchFile& maps, const MapFactories& kernels, std::stop_token stop)
        : m_layout(layout), m_histories(histories), m_firstMap(sections.first), m_maps(maps), m_kernels(kernels),
          m_stop(std::move(stop))
    {
        m_plan = twoTimePlan(movie, sections.count, layout.tilesOf(sections).count * tilePixels / sections.count);
        m_plan.seriesItems = std::ssize(layout.sections) * std::ssize(maps.patches());
        m_plan.fingerprint = sections.first;
    }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, m_kernels.make(slot));
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t part) {
            const int frames = std::min(m_maps.patches().front().rows, 32);
            const std::unique_ptr<MapKernels> kernels = m_kernels.make(slot);
            const std::span<const float> values = multiply(*kernels, m_firstMap + part, {0, frames, 0, frames});
            std::vector<SampleItem> items(frames);
            for (int row = 0; row < frames; ++row) {
                const std::span own = values.subspan(std::size_t{Patch::stripWidth} * row, frames);
                items[row] = {.key = row,
                              .values = {own.begin(), own.end()},
                              .tolerances = Numbers(frames, 1e-5 * own[row]),
                              .isTelling = own[row] > 0};
            }
            return items;
        };
        return {{.kernel = concat("XPCS two-time maps",
                                  m_histories.samplesOf(m_layout.tilesOf({m_firstMap, 1})).isFloat ? " of floats" : ""),
                 .parts = m_plan.blocks / std::ssize(m_maps.patches()),
                 .compute = compute}};
    }

private:
    [[nodiscard]] std::int64_t mapOf(std::int64_t block) const
    {
        return m_firstMap + block / std::ssize(m_maps.patches());
    }
    [[nodiscard]] std::size_t patchOf(std::int64_t block) const { return block % m_maps.patches().size(); }

    void take(std::int64_t number, Block block) override
    {
        m_maps.write(mapOf(number), patchOf(number), std::get<0>(block.arrays()));
    }

    [[nodiscard]] std::span<const float> multiply(MapKernels& kernels, std::int64_t map, const Patch& patch) const
    {
        const IndexRange tiles = m_layout.tilesOf({map, 1});
        const std::span all = std::span(m_layout.staticOf).subspan(tiles.first * tilePixels, tiles.count * tilePixels);
        std::vector<int> staticOf(all.size());
        std::ranges::transform(all, staticOf.begin(), [&all](int number) { return number - all.front(); });
        const std::span statics = std::span(m_layout.statics).subspan(all.front(), staticOf.back() + 1);
        const TileSamples samples = m_histories.samplesOf(tiles);
        const std::vector<float> rowScales = scalesOf(samples, staticOf, statics, patch.firstRow, patch.rows);
        const std::vector<float> columnScales =
            patch.firstColumn == patch.firstRow
                ? rowScales
                : scalesOf(samples, staticOf, statics, patch.firstColumn, patch.columns);
        return kernels.multiply(
            {patch, samples, staticOf, static_cast<int>(statics.size()), rowScales, columnScales, m_stop});
    }

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const TwoTimeStage& stage, std::unique_ptr<MapKernels> kernels)
            : m_stage(stage), m_kernels(std::move(kernels))
        {
        }

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            std::vector<Block> outputs;
            outputs.reserve(blocks.count);
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block)
                outputs.emplace_back(m_stage.multiply(*m_kernels, m_stage.mapOf(block),
                                                      m_stage.m_maps.patches()[m_stage.patchOf(block)]));
            return outputs;
        }

    private:
        const TwoTimeStage& m_stage;
        std::unique_ptr<MapKernels> m_kernels;
    };

    const PixelLayout& m_layout;
    const Histories& m_histories;
    std::int64_t m_firstMap;
    PatchFile& m_maps;
    const MapFactories& m_kernels;
    std::stop_token m_stop;
};

} // namespace

PatchFile::PatchFile(int frames, const std::filesystem::path& scratchFolder)
    : m_patches(patchesOf(frames)), m_offsets{0}, m_file(scratchFolder)
{
    for (const Patch& patch : m_patches)
        m_offsets.push_back(m_offsets.back() + sizeof(float) * patch.offsetOf(patch.strips()));
}

std::vector<Patch> PatchFile::patchesOf(int frames)
{
    std::vector<Patch> patches;
    for (int row = 0; row < frames; row += Patch::side) {
        for (int column = row; column < frames; column += Patch::side)
            patches.push_back(
                {row, std::min(Patch::side, frames - row), column, std::min(Patch::side, frames - column)});
    }
    return patches;
}

double PatchFile::bytesPerMap(int frames)
{
    return sizeof(float) * static_cast<double>(frames) * (frames + Patch::stripWidth) / 2;
}

void PatchFile::write(std::int64_t map, std::size_t patch, std::span<const float> values)
{
    m_file.write(map * m_offsets.back() + m_offsets[patch], std::as_bytes(values));
}

void PatchFile::read(int map, IndexRange rows, IndexRange columns, double* out) const
{
    std::fill_n(out, rows.count * columns.count, 0);
    std::vector<float> values;
    for (std::size_t number = 0; number < m_patches.size(); ++number) {
        const Patch& patch = m_patches[number];
        const std::int64_t top = std::max<std::int64_t>(rows.first, patch.firstRow);
        for (int strip = 0;
             top < std::min<std::int64_t>(rows.end(), patch.firstRow + patch.rows) && strip < patch.strips(); ++strip) {
            const std::int64_t bottom = std::min<std::int64_t>(rows.end(), patch.firstRow + patch.rowsOf(strip));
            const std::int64_t left = patch.firstColumn + strip * Patch::stripWidth;
            const std::int64_t right = std::min(columns.end(), left + Patch::stripWidth);
            if (top >= bottom || std::max(left, columns.first) >= right)
                continue;
            values.resize((bottom - top) * Patch::stripWidth);
            m_file.read(map * m_offsets.back() + m_offsets[number] +
                            sizeof(float) * (patch.offsetOf(strip) + (top - patch.firstRow) * Patch::stripWidth),
                        std::as_writable_bytes(std::span(values)));
            for (std::int64_t row = top; row < bottom; ++row) {
                if (const std::int64_t first = std::max({left, columns.first, row}); first < right)
                    std::copy_n(&values[(row - top) * Patch::stripWidth + first - left], right - first,
                                out + (row - rows.first) * columns.count + first - columns.first);
            }
        }
    }
}

StagePlan twoTimePlan(const Movie& movie, std::int64_t maps, std::int64_t pixelsPerMap)
{
    const auto frames = static_cast<int>(movie.frames.count);
    const std::int64_t patches = maps * std::ssize(PatchFile::patchesOf(frames));
    const std::size_t side = std::min(frames, Patch::side);
    const double samples = 2 * static_cast<double>(side * pixelsPerMap);
    const double products = movie.litShare * samples * static_cast<double>(side) / 3;
    const std::size_t patchBytes = sizeof(float) * side * (side + Patch::stripWidth);
    return {.name = "Correlating",
            .unit = "patches",
            .work = "XPCS two-time maps",
            .items = patches,
            .blocks = patches,
            .host = {2 * patchBytes, 4 * patchBytes},
            .gpu = {patchBytes + 20 * side * tilePixels * tilesOnCard, 0},
            .stopsWithinBatch = true,
            .cpuSecondsPerItem = 4e-10 * samples + 2e-11 * products,
            .gpuCost = {.secondsPerItem = 2e-11 * samples + 3e-13 * products,
                        .linkBytesPerItem = samples * static_cast<double>(sampleBytes(movie.images.shape().type)),
                        .hostSecondsPerItem = 3e-10 * samples}};
}

void multiplyFrames(const Movie& movie, const PixelLayout& layout, const Histories& histories, IndexRange sections,
                    PatchFile& maps, const MapFactories& kernels, RunContext& context)
{
    TwoTimeStage stage(movie, layout, histories, sections, maps, kernels, context.stopToken());
    context.dispatcher().run(stage);
}

} // namespace warpfit::xpcs
