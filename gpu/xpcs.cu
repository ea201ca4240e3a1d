#include "core/analyses/xpcs/kernel/interface.h"
#include "core/engine/progress.h"
#include "gpu/kernels.h"
#include "gpu/launch.cuh"

// The XPCS pass of core/analyses/xpcs/kernel/pass.h on a CUDA card, in double precision. Each thread sums one column of
// a band, and each warp one strip. A second kernel adds the strips in a fixed order, so that the sums are reproducible.
//
// The correlators of correlation.h follow. For multi-tau a thread takes a pixel. For two-time, one kernel lists each
// frame's photons and another spreads them into panels, a group of tiles at a time; then a warp takes a row of a strip.

namespace warpfit::gpu {
namespace {

using namespace xpcs;

static_assert(stripColumns == threadsPerWarp);

struct Strips {
    Pass pass;
    const Band* bands;
    const double* tables;
    const void* values;
    int sets;
    int perBand;  ///< the largest number of strips in any band
    double* sums; ///< indexed by band, parameter set and strip; zeroed beforehand
};

/// A warp for each strip.
template <bool isFlow, bool wantsCurvature, class Stored>
struct SumStrips {
    Strips strips;

    __device__ void operator()(std::int64_t thread) const
    {
        const std::int64_t warp = thread / stripColumns;
        const std::int64_t task = warp / strips.perBand;
        const Band band = strips.bands[task / strips.sets];
        const auto column = static_cast<int>(thread % (std::int64_t{strips.perBand} * stripColumns));
        if (column / stripColumns >= band.strips)
            return;
        PointSums<double, isFlow, wantsCurvature> own;
        addColumns(strips.pass, band, strips.tables + task % strips.sets * strips.pass.tableLength(),
                   static_cast<const Stored*>(strips.values) + (band.firstValue - strips.bands[0].firstValue), column,
                   own);
        WARPFIT_UNROLL
        for (int i = 0; i < sumCount; ++i) {
            if (const double sum = sumOverWarp(own.sums[i]); isFirstOfWarp())
                strips.sums[warp * sumCount + i] = sum;
        }
    }
};

struct AddStrips {
    Strips strips;
    double* totals;

    __device__ void operator()(std::int64_t thread) const
    {
        double total = 0;
        for (int strip = 0; strip < strips.perBand; ++strip)
            total += strips.sums[(thread / sumCount * strips.perBand + strip) * sumCount + thread % sumCount];
        totals[thread] = total;
    }
};

template <class Sample>
struct AdvancePixels {
    const Sample* samples;
    int frames;
    std::int64_t before;
    int levels;
    float* state;

    __device__ void operator()(std::int64_t thread) const
    {
        const std::int64_t tile = thread / tilePixels;
        const std::int64_t pixel = thread % tilePixels;
        for (int first = 0; first < frames; first += spellFrames)
            advanceSpell<float>(samples + (tile * frames + first) * tilePixels + pixel,
                                minOf(spellFrames, frames - first), before + first, levels,
                                state + tile * levels * levelValues + pixel);
    }
};

/// The photons of a group of tiles, with room for all the pixels of each tile and frame.
struct PhotonGrid {
    Photon* photons;
    int* counts;
    int frames;
};

/// A thread for each tile and frame.
template <class Sample>
struct ListPhotons {
    const Sample* samples;
    const int* staticOf;
    const float* scales;
    int statics;
    PhotonGrid grid;

    __device__ void operator()(std::int64_t thread) const
    {
        grid.counts[thread] = listPhotons(samples + thread * tilePixels, staticOf + thread / grid.frames * tilePixels,
                                          scales + thread % grid.frames * statics, grid.photons + thread * tilePixels);
    }
};

/// A thread for each tile and frame. The panels are zeroed beforehand.
struct SpreadPhotons {
    PhotonGrid grid;
    float* panels;
    int panelWidth;

    __device__ void operator()(std::int64_t thread) const
    {
        float* column = panels + thread / grid.frames * tilePixels * panelWidth + thread % grid.frames;
        for (int i = 0; i < grid.counts[thread]; ++i) {
            const Photon photon = grid.photons[thread * tilePixels + i];
            column[photon.pixel * panelWidth] = photon.value;
        }
    }
};

/// A warp for each strip and row.
struct MultiplyTiles {
    Patch patch;
    PhotonGrid rows;
    const float* panels;
    int tiles;
    float* values;

    __device__ void operator()(std::int64_t thread) const
    {
        const auto lane = static_cast<int>(thread % threadsPerWarp);
        const auto row = static_cast<int>(thread / threadsPerWarp % patch.rows);
        const auto strip = static_cast<int>(thread / threadsPerWarp / patch.rows);
        if (row >= patch.rowsOf(strip))
            return;
        const int panelWidth = patch.strips() * Patch::stripWidth;
        float* sums = values + patch.offsetOf(strip) + row * Patch::stripWidth + lane;
        for (std::int64_t tile = 0; tile < tiles; ++tile) {
            const std::int64_t list = tile * patch.rows + row;
            addPhotons<float, Patch::stripWidth / threadsPerWarp>(rows.photons + list * tilePixels, rows.counts[list],
                                                                  panels + tile * tilePixels * panelWidth +
                                                                      strip * Patch::stripWidth + lane,
                                                                  panelWidth, threadsPerWarp, sums);
        }
    }
};

class CudaMapKernels final : public MapKernels {
public:
    explicit CudaMapKernels(CudaSlot& slot) : m_slot(slot) {}

    std::span<const double> sum(const BandBatch& batch) override
    {
        int perBand = 0;
        for (const Band& band : batch.bands)
            perBand = std::max(perBand, band.strips);
        const std::int64_t tasks = std::ssize(batch.bands) * batch.sets();
        const Strips strips{batch.pass,
                            m_slot.upload(Bands, batch.bands),
                            m_slot.upload(Tables, batch.tables),
                            valuesOnCard(batch),
                            static_cast<int>(batch.sets()),
                            perBand,
                            m_slot.zeros<double>(Partial, tasks * perBand * sumCount)};
        withKindOf(batch.pass, Start{m_slot, tasks * perBand * stripColumns, strips});
        auto* totals = m_slot.allocate<double>(Totals, tasks * sumCount);
        launch(m_slot, tasks * sumCount, AddStrips{strips, totals});
        return m_slot.download(totals, tasks * sumCount);
    }

    void advance(const MultiTauBatch& batch) override
    {
        const int tiles = batch.samples.tiles;
        const void* samples = samplesOnCard(batch.samples, {0, tiles}, {0, batch.frames});
        float* state = batch.framesBefore > 0 ? m_slot.upload<float>(State, batch.state)
                                              : m_slot.zeros<float>(State, batch.state.size());
        batch.samples.withType([&](auto type) {
            using Sample = std::remove_cvref_t<decltype(*type)>;
            launch(m_slot, std::int64_t{tiles} * tilePixels,
                   AdvancePixels<Sample>{static_cast<const Sample*>(samples), batch.frames, batch.framesBefore,
                                         batch.levels, state},
                   60.0 * batch.frames);
        });
        std::ranges::copy(m_slot.download(state, batch.state.size()), batch.state.begin());
    }

    std::span<const float> multiply(const PatchBatch& batch) override
    {
        const Patch& patch = batch.patch;
        const int panelWidth = patch.strips() * Patch::stripWidth;
        float* values = m_slot.zeros<float>(Totals, patch.offsetOf(patch.strips()));
        const int* staticOf = m_slot.upload(StaticBins, batch.staticOf);
        const float* rowScales = m_slot.upload(RowScales, batch.rowScales);
        const float* columnScales = m_slot.upload(ColumnScales, batch.columnScales);
        for (int first = 0; first < batch.samples.tiles; first += tilesOnCard) {
            throwIfStopped(batch.stop);
            const IndexRange tiles{first, std::min(tilesOnCard, batch.samples.tiles - first)};
            PhotonGrid grid = photonsOnCard(batch, tiles, {patch.firstColumn, patch.columns}, staticOf, columnScales);
            float* panels = m_slot.zeros<float>(Panels, tiles.count * tilePixels * panelWidth);
            launch(m_slot, tiles.count * patch.columns, SpreadPhotons{grid, panels, panelWidth}, 10.0 * tilePixels);
            if (patch.firstRow != patch.firstColumn)
                grid = photonsOnCard(batch, tiles, {patch.firstRow, patch.rows}, staticOf, rowScales);
            launch(m_slot, std::int64_t{patch.strips()} * patch.rows * threadsPerWarp,
                   MultiplyTiles{patch, grid, panels, static_cast<int>(tiles.count), values},
                   16.0 * tilePixels * static_cast<double>(tiles.count));
        }
        return m_slot.download(values, patch.offsetOf(patch.strips()));
    }

private:
    enum BufferName : std::uint8_t {
        Bands,
        Tables,
        Partial,
        Totals,
        Samples,
        State,
        StaticBins,
        RowScales,
        ColumnScales,
        Photons,
        Counts,
        Panels,
    };

    /// Copies some frames of some tiles to the card, in their own type.
    const void* samplesOnCard(const TileSamples& samples, IndexRange tiles, IndexRange frames)
    {
        m_slot.wait(); // for the last copy out of the lent buffer
        const std::size_t each = frames.count * samples.frameBytes();
        const std::span<std::byte> pinned = m_slot.lendInput(tiles.count * each).first(tiles.count * each);
        for (std::int64_t tile = 0; tile < tiles.count; ++tile)
            std::memcpy(&pinned[tile * each],
                        samples.at(static_cast<int>(tiles.first + tile), static_cast<int>(frames.first)), each);
        return m_slot.upload<std::byte>(Samples, pinned);
    }

    PhotonGrid photonsOnCard(const PatchBatch& batch, IndexRange tiles, IndexRange frames, const int* staticOf,
                             const float* scales)
    {
        const void* samples = samplesOnCard(batch.samples, tiles, frames);
        const std::int64_t lists = tiles.count * frames.count;
        const PhotonGrid grid{m_slot.allocate<Photon>(Photons, lists * tilePixels), m_slot.allocate<int>(Counts, lists),
                              static_cast<int>(frames.count)};
        batch.samples.withType([&](auto type) {
            using Sample = std::remove_cvref_t<decltype(*type)>;
            launch(m_slot, lists,
                   ListPhotons<Sample>{static_cast<const Sample*>(samples), staticOf + tiles.first * tilePixels, scales,
                                       batch.statics, grid},
                   20.0 * tilePixels);
        });
        return grid;
    }

    struct Start {
        CudaSlot& slot;
        std::int64_t threads;
        const Strips& strips;

        template <bool isFlow, bool wantsCurvature, class Stored>
        void operator()() const
        {
            launch(slot, threads, SumStrips<isFlow, wantsCurvature, Stored>{strips}, bandRows * 1000);
        }
    };

    /// Copies the batch's values to the card. The copy is reused in later passes if the values stay in the host's
    /// memory.
    const void* valuesOnCard(const BandBatch& batch)
    {
        const bool areThere = batch.values.data() == m_copied.data() && batch.values.size() == m_copied.size();
        m_copied = {};
        void* onCard = m_values.reserve(batch.values.size(), m_slot.card());
        if (!areThere)
            m_slot.copyToCard(onCard, batch.values);
        if (batch.valuesStay)
            m_copied = batch.values;
        return onCard;
    }

    CudaSlot& m_slot;
    Buffer m_values;
    std::span<const std::byte> m_copied;
};

} // namespace

std::unique_ptr<MapKernels> makeMapKernels(Slot& slot, std::unique_ptr<MapKernels> /*onCpu*/)
{
    return std::make_unique<CudaMapKernels>(dynamic_cast<CudaSlot&>(slot));
}

} // namespace warpfit::gpu
