#pragma once

#include "core/engine/engine.h"
#include "core/signal/kernel/types.h"

#include <complex>
#include <vector>

namespace warpfit::dsp {

/// An operation, with the memory that it points to.
struct PassStep {
    Operation operation; ///< its pointers refer to the two spans below
    std::span<const double> regions;
    std::span<const double> numbers;
};

/// Where a segment's values lie on the host.
struct SegmentData {
    const std::byte* y = nullptr;
    const double* x = nullptr;
    const double* sigma = nullptr;
    std::byte* newY = nullptr; ///< for the points that are wanted; null if the pass only reduces
    double* newX = nullptr;    ///< null unless the last step but one gives any
    double* tiles = nullptr;
};

struct PassBatch {
    std::vector<PassStep> steps; ///< the last is a reduction
    bool yIsSingle = false;
    bool newYIsSingle = false;
    std::uint64_t seed = 1;
    std::vector<Segment> segments;
    std::vector<SegmentData> data;
    std::vector<std::span<const double>> own; ///< by segment, then by step

    /// How far beyond the wanted points the output of step number `step` is needed; for −1, the input.
    [[nodiscard]] int haloAfter(int step) const
    {
        int halo = 0;
        for (std::size_t later = step + 1; later < steps.size(); ++later)
            halo += steps[later].operation.halo();
        return halo;
    }
};

/// The fewest points that are transformed on a GPU. For a shorter curve, making the FFT plan costs too much.
constexpr std::int64_t shortestGpuSpectrum = 1 << 15;

/// Passes over curves, on one slot of a device.
class SignalKernels {
public:
    virtual ~SignalKernels() = default;

    /// Runs the pass on a batch, which must have at least one segment.
    virtual void run(const PassBatch& batch) = 0;
    /// Runs it with the points that the last `run` left on the device, and fetches nothing: to time the device alone.
    virtual void runResident(const PassBatch& batch) = 0;
    /// The first n/2 + 1 terms of the discrete Fourier transform; none if this device has no way of its own.
    [[nodiscard]] virtual std::vector<std::complex<double>> fourier(std::span<const double> values) = 0;
};

using SignalFactories = KernelFactories<SignalKernels>;

/// The factory for a CPU's slots.
[[nodiscard]] std::unique_ptr<SignalKernels> cpuSignalKernels(Slot& slot);

} // namespace warpfit::dsp
