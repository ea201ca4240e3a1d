#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/kernel/simd_routines.h"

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

private:
    const MapRoutines& m_routines = WARPFIT_FOR_SIMD_SET(chosenSimdSet(), mapRoutines);
    std::vector<double> m_sums;
};

} // namespace

std::unique_ptr<MapKernels> cpuMapKernels(Slot& /*slot*/)
{
    return std::make_unique<CpuMapKernels>();
}

} // namespace warpfit::xpcs
