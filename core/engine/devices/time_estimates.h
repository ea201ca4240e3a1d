#pragma once

// How long a stage will take on a device: an estimate from the work and the hardware, corrected by earlier timings.

#include "core/engine/devices/hardware.h"
#include "core/engine/stage.h"

namespace warpfit {

/// The stage's time on the CPU, when `ranks` ranks share it with `threads` threads each.
[[nodiscard]] double estimatedCpuSeconds(const StagePlan& plan, int threads, int ranks = 1);
/// The stage's time with one card for each rank, fed by `threads` threads. Start-up is not included.
[[nodiscard]] double estimatedGpuSeconds(const StagePlan& plan, const CardSpeed& card, int threads, int ranks = 1);
/// The time per item on a card that is kept fully busy.
[[nodiscard]] double gpuSecondsPerItem(const StagePlan& plan, const CardSpeed& card, int threads);

/// About what it takes to load the driver, start a context and pin the first buffers.
constexpr double usualGpuStartSeconds = 0.4;
/// The name under which a card's start-up is timed.
constexpr const char* gpuStartWork = "start-up";
/// What the driver takes, once, to compile our PTX for a card that the build has no machine code for.
constexpr int compilingSeconds = 20;

/// The name under which this machine's CPU is timed.
[[nodiscard]] std::string cpuIdentity();

/// An estimate, scaled by how such estimates have turned out on the device.
[[nodiscard]] double corrected(double estimatedSeconds, const std::optional<Timing>& earlier);

/// Adds up the timings of a run's stages, which may be thousands, and gives them to the history at the end.
class RunTimings {
public:
    explicit RunTimings(DeviceHistory& history) : m_history(history) {}
    ~RunTimings();
    RunTimings(const RunTimings&) = delete;
    RunTimings& operator=(const RunTimings&) = delete;

    /// Adds a timing. An empty `device` means the CPU.
    void add(const std::string& device, const std::string& work, Timing timing);

private:
    DeviceHistory& m_history;
    std::map<std::pair<std::string, std::string>, Timing> m_sums;
};

} // namespace warpfit
