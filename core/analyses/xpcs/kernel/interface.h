#pragma once

#include "core/analyses/xpcs/kernel/correlation.h"
#include "core/analyses/xpcs/kernel/pass.h"
#include "core/engine/stage.h"

#include <stop_token>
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

/// Some tiles' samples in the host's memory, by tile, frame and pixel.
struct TileSamples {
    const std::byte* first = nullptr;
    bool isFloat = false; ///< else they are 16-bit counts
    int tiles = 0;
    int heldFrames = 0; ///< of each tile

    [[nodiscard]] std::size_t frameBytes() const { return std::size_t{tilePixels} * (isFloat ? 4 : 2); }
    [[nodiscard]] const std::byte* at(int tile, int frame) const
    {
        return first + (std::size_t{1} * tile * heldFrames + frame) * frameBytes();
    }
    /// Calls `visit` with a null pointer to the samples' type.
    template <class Visit>
    void withType(const Visit& visit) const
    {
        isFloat ? visit(static_cast<const float*>(nullptr)) : visit(static_cast<const std::uint16_t*>(nullptr));
    }
};

/// The next frames of some tiles, for the multi-tau correlator.
struct MultiTauBatch {
    TileSamples samples;
    int frames = 0;
    std::int64_t framesBefore = 0; ///< a multiple of `spellFrames`
    int levels = 0;
    std::span<float> state; ///< which is left as it was if the device fails
};

/// How many tiles a card multiplies at a time.
constexpr int tilesOnCard = 16;

/// A patch of the two-time map of the pixels in `samples`.
struct PatchBatch {
    Patch patch;
    TileSamples samples;
    std::span<const int> staticOf; ///< each pixel's static bin, from 0
    int statics = 0;
    std::span<const float> rowScales; ///< what normalises a sample, by frame of the patch and static bin
    std::span<const float> columnScales;
    std::stop_token stop;
};

/// Passes and correlators on one slot of a device.
class MapKernels {
public:
    virtual ~MapKernels() = default;
    /// `sumCount` sums for each band and set, which are valid until the next call.
    [[nodiscard]] virtual std::span<const double> sum(const BandBatch& batch) = 0;
    virtual void advance(const MultiTauBatch& batch) = 0;
    /// The patch's values, which are valid until the next call. Throws Cancelled.
    [[nodiscard]] virtual std::span<const float> multiply(const PatchBatch& batch) = 0;
};

using MapFactories = KernelFactories<MapKernels>;

/// The factory for a CPU's slots.
[[nodiscard]] std::unique_ptr<MapKernels> cpuMapKernels(Slot& slot);

} // namespace warpfit::xpcs
