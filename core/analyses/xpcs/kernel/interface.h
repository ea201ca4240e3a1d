#pragma once

#include "core/analyses/xpcs/kernel/pass.h"
#include "core/engine/engine.h"

#include <vector>

namespace warpfit::xpcs {

/// Consecutive bands, each to be summed for every set of parameters in `tables`.
struct BandBatch {
    Pass pass;
    std::span<const Band> bands;
    std::span<const std::byte> values; ///< starting at the first band's first value
    bool valuesStay = false;           ///< whether `values` outlives the kernels, so a copy may be kept
    std::span<const double> tables;

    [[nodiscard]] std::int64_t sets() const { return std::ssize(tables) / pass.tableLength(); }
};

/// Passes on one slot of a device.
class MapKernels {
public:
    virtual ~MapKernels() = default;
    /// `sumCount` sums for each band and set, which are valid until the next call.
    [[nodiscard]] virtual std::span<const double> sum(const BandBatch& batch) = 0;
};

using MapFactories = KernelFactories<MapKernels>;

/// The factory for a CPU's slots.
[[nodiscard]] std::unique_ptr<MapKernels> cpuMapKernels(Slot& slot);

} // namespace warpfit::xpcs
