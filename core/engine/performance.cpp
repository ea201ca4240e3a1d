#include "core/engine/performance.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <algorithm>

namespace warpfit {

std::optional<DeviceRequest> parseDeviceRequest(std::string_view text)
{
    using Kind = DeviceRequest::Kind;
    if (text == "auto")
        return DeviceRequest{Kind::Auto};
    if (text == "cpu")
        return DeviceRequest{Kind::Cpu};
    DeviceRequest request{Kind::Gpu};
    if (text == "gpu")
        return request;
    if (!text.starts_with("gpu:"))
        return std::nullopt;
    for (const std::string& digits : split(text.substr(4), ',')) {
        if (digits.empty() || digits.size() > 4 || digits.find_first_not_of("0123456789") != std::string::npos)
            return std::nullopt;
        const int index = std::stoi(digits);
        if (std::ranges::count(request.gpuIndices, index) > 0)
            return std::nullopt;
        request.gpuIndices.push_back(index);
    }
    return request;
}

void Performance::requireMemory(double bytes, std::string_view purpose, const Place& job) const
{
    const auto budget = static_cast<double>(hostBudgetBytes);
    if (bytes > budget) {
        throw InputError(job,
                         concat(purpose, " needs ", byteSize(bytes), " of memory, but the limit is ", byteSize(budget),
                                ". Raise performance.host_memory_mb, or ask for less."),
                         "performance.host_memory_mb");
    }
}

Performance Performance::automatic()
{
    return {.threads = availableThreads(), .hostBudgetBytes = availableMemoryBytes() / 2};
}

} // namespace warpfit
