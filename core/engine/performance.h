#pragma once

#include "core/base/errors.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace warpfit {

/// The device that a job asks for.
struct DeviceRequest {
    enum class Kind : std::uint8_t { Auto, Cpu, Gpu };
    Kind kind = Kind::Auto;
    std::vector<int> gpuIndices; ///< empty for any GPU
};

/// Reads "auto", "cpu", "gpu", "gpu:0" or "gpu:0,1".
[[nodiscard]] std::optional<DeviceRequest> parseDeviceRequest(std::string_view text);
constexpr std::string_view deviceRequestForms = "auto, cpu, gpu, gpu:N or gpu:N,M";

/// Whether a job's input is read before the work begins, or block by block.
enum class Reading : std::uint8_t { Auto, AllFirst, Streaming };

/// A job's `performance` section, with each `auto` resolved if that is possible before the run.
struct Performance {
    DeviceRequest device;
    bool allowFallback = false;
    double gpuMemoryFraction = 0.8;
    std::optional<std::int64_t> batchItems;
    int threads = 1;
    std::size_t hostBudgetBytes = 0;
    Reading reading = Reading::Auto;
    bool mixedPrecision = false;

    [[nodiscard]] bool loadsAllInput() const { return reading == Reading::AllFirst; }

    /// Throws an InputError at `job` that states the limit if `bytes`, needed for `purpose`, exceed the budget.
    void requireMemory(double bytes, std::string_view purpose, const Place& job) const;

    /// What a job with no `performance` section gets on this machine.
    [[nodiscard]] static Performance automatic();
};

} // namespace warpfit
