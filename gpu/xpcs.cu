#include "core/analyses/xpcs/kernel/interface.h"
#include "gpu/kernels.h"
#include "gpu/launch.cuh"

// The XPCS pass of core/analyses/xpcs/kernel/pass.h on a CUDA card, in double precision. Each thread sums one column of
// a band, and each warp one strip. A second kernel adds the strips in a fixed order, so that the sums are reproducible.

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

private:
    enum BufferName : std::uint8_t { Bands, Tables, Partial, Totals };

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
