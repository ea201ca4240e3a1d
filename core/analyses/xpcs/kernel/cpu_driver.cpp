#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/kernel/simd_routines.h"
#include "core/engine/progress.h"

#include <array>

namespace warpfit::xpcs {
namespace {

class CpuMapKernels final : public MapKernels {
public:
    std::span<const double> sum(const BandBatch& batch) override
    {
        m_sums.resize(batch.bands.size() * batch.sets() * sumCount);
        double* sums = m_sums.data();
        for (const Band& band : batch.bands) {
            const std::int64_t first =
                (band.firstValue - batch.bands.front().firstValue) * (batch.pass.isDouble ? 8 : 4);
            for (std::int64_t set = 0; set < batch.sets(); ++set, sums += sumCount)
                m_routines.sumBand(batch.pass, band, &batch.tables[set * batch.pass.tableLength()],
                                   &batch.values[first], sums);
        }
        return m_sums;
    }

    void advance(const MultiTauBatch& batch) override
    {
        for (int tile = 0; tile < batch.samples.tiles; ++tile)
            m_correlators.advance(batch.samples.at(tile, 0), batch.samples.isFloat, batch.frames, batch.framesBefore,
                                  batch.levels, &batch.state[std::size_t{levelValues} * batch.levels * tile]);
    }

    std::span<const float> multiply(const PatchBatch& batch) override
    {
        const Patch& patch = batch.patch;
        if (!m_scratch)
            m_scratch = std::make_unique_for_overwrite<PatchScratch>();
        std::fill_n(m_scratch->values.begin(), patch.offsetOf(patch.strips()), 0);
        for (int tile = 0; tile < batch.samples.tiles; ++tile) {
            throwIfStopped(batch.stop);
            const auto list = [&](std::size_t side, int first, int frames, std::span<const float> scales) {
                const PhotonLists lists{m_scratch->photons.at(side).data(), m_scratch->firsts.at(side).data()};
                m_correlators.list(batch.samples.at(tile, first), batch.samples.isFloat, frames,
                                   &batch.staticOf[std::size_t{tilePixels} * tile], scales.data(), batch.statics,
                                   lists);
                return lists;
            };
            const PhotonLists rows = list(0, patch.firstRow, patch.rows, batch.rowScales);
            const PhotonLists columns = patch.firstColumn == patch.firstRow
                                            ? rows
                                            : list(1, patch.firstColumn, patch.columns, batch.columnScales);
            m_correlators.multiply(patch, rows, columns, m_scratch->panel.data(), m_scratch->values.data());
        }
        return std::span(m_scratch->values).first(patch.offsetOf(patch.strips()));
    }

private:
    struct alignas(64) PatchScratch {
        std::array<float, std::size_t{Patch::side} * Patch::side> values;
        std::array<float, std::size_t{tilePixels} * Patch::stripWidth> panel;
        std::array<std::array<Photon, std::size_t{Patch::side} * tilePixels>, 2>
            photons; ///< of the rows and the columns
        std::array<std::array<int, Patch::side + 1>, 2> firsts;
    };

    const CorrelationRoutines& m_correlators = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), correlationRoutines);
    std::unique_ptr<PatchScratch> m_scratch;
    const MapRoutines& m_routines = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), mapRoutines);
    std::vector<double> m_sums;
};

} // namespace

std::unique_ptr<MapKernels> cpuMapKernels(Slot& /*slot*/)
{
    return std::make_unique<CpuMapKernels>();
}

} // namespace warpfit::xpcs
