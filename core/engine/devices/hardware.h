#pragma once

#include "core/engine/devices/device_history.h"
#include "core/engine/engine.h"

#include <optional>
#include <string>
#include <vector>

namespace warpfit {

struct CpuInfo {
    std::string name;
    int threads = 1;
    std::string simd;
    std::uint64_t memoryBytes = 0;
};

[[nodiscard]] CpuInfo surveyCpu();

enum class CardState : std::uint8_t {
    Usable,
    Unreachable, ///< the driver lists it, but CUDA does not
    NoCode,      ///< this build has no code that it can run
    Busy,
    Failed, ///< it has failed, and stays unusable until the process ends
};

/// What a card's speed is estimated from. The defaults are an H100's, but for the link, which is PCIe 3.0 ×16.
struct CardSpeed {
    int multiprocessors = 132;
    double clockHz = 1.98e9;
    int singleToDoubleRatio = 2;
    double linkBytesPerSecond = 12e9;
};

/// A card, with whichever readings were available.
struct GpuInfo {
    std::optional<int> index; ///< CUDA's device number
    std::string name;
    std::string uuid;
    CardState state = CardState::Usable;
    std::optional<std::string> computeCapability;
    std::optional<std::uint64_t> memoryTotalBytes;
    std::optional<std::uint64_t> memoryFreeBytes;
    std::optional<double> utilizationPercent;
    std::optional<double> temperatureC;
    std::optional<double> powerW;
    std::optional<std::string> pcieLink; ///< the best that card and slot can do: "PCIe 4.0 ×16"
    CardSpeed speed;
    bool needsCompiling = false; ///< the driver must compile the kernels: the build has only PTX for it
    std::string identity;        ///< identifies the card, its driver and our build together

    [[nodiscard]] bool isUsable() const { return state == CardState::Usable; }
    [[nodiscard]] bool isInterpreted() const { return device().isInterpreted(); }
    [[nodiscard]] Device device() const { return {DeviceKind::Gpu, index.value_or(0), name}; }
};

enum class DriverState : std::uint8_t { Missing, TooOld, Mismatched, Denied, Broken, Ready };

/// What is known of this machine's GPUs and their driver. CUDA versions are numbered as CUDA does: 12090 is 12.9.
struct GpuSurvey {
    std::optional<int> builtWithCuda;
    std::string moduleProblem; ///< why the module with the device code did not load, if it did not
    DriverState driver = DriverState::Missing;
    std::optional<std::string> driverVersion;
    std::optional<int> driverCuda; ///< the newest CUDA that the driver supports
    std::string driverError;       ///< CUDA's own words for a broken driver
    bool cardOnBus = false;
    std::optional<std::string> visibleDevices; ///< CUDA_VISIBLE_DEVICES
    std::vector<GpuInfo> gpus;
};

/// "12.9"
[[nodiscard]] std::string cudaVersionText(int version);
/// Why the card cannot be used, and what to do; empty if it can.
[[nodiscard]] std::string cardProblem(const GpuSurvey& survey, const GpuInfo& gpu);
/// Why no GPU can be used, and what to do; nothing if one can.
[[nodiscard]] std::optional<std::string> diagnosis(const GpuSurvey& survey);

/// The interface to the computer's GPUs. It is safe to call from several threads.
class GpuRuntime {
public:
    virtual ~GpuRuntime() = default;

    /// Whether a survey may have to wake a driver, which takes longer than a short job does.
    [[nodiscard]] virtual bool isSlowToSurvey() { return false; }
    /// Takes fresh readings. Allocates nothing on any card.
    [[nodiscard]] virtual GpuSurvey survey() = 0;
    /// Starts a card and proves that it runs our code. Throws DeviceError.
    [[nodiscard]] virtual std::unique_ptr<Engine> open(int index, int slotCount) = 0;

    [[nodiscard]] DeviceHistory& history() { return m_history; }

protected:
    explicit GpuRuntime(std::filesystem::path cacheFolder = {}) : m_history(std::move(cacheFolder)) {}

private:
    DeviceHistory m_history;
};

/// The runtime of a build without CUDA.
[[nodiscard]] std::unique_ptr<GpuRuntime> makeAbsentGpuRuntime();

} // namespace warpfit
