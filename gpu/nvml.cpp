#include "gpu/nvml.h"

#include "core/base/text.h"

#include <array>
#include <cmath>

#include <dlfcn.h>

namespace warpfit::gpu {
namespace {

// The little of nvml.h that we need. Not every toolkit has that header.
enum Status : std::uint8_t { Success = 0, NoPermission = 4, NotFound = 13, VersionMismatch = 18 };

struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

struct Utilization {
    unsigned gpu;
    unsigned memory;
};

constexpr int dieSensor = 0;

} // namespace

template <class... Arguments>
int Nvml::call(const char* name, Arguments... arguments) const
{
    void* function = m_library ? dlsym(m_library, name) : nullptr;
    return function ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : NotFound;
}

template <class... Arguments>
std::optional<std::string> Nvml::text(const char* name, Arguments... arguments) const
{
    std::array<char, 96> letters{};
    if (call(name, arguments..., letters.data(), static_cast<unsigned>(letters.size())) != Success)
        return std::nullopt;
    return letters.data();
}

Nvml::Nvml() : m_library(dlopen("libnvidia-ml.so.1", RTLD_NOW))
{
    const int status = call("nvmlInit_v2");
    if (status == Success)
        m_driver = DriverState::Ready;
    else if (status == NoPermission)
        m_driver = DriverState::Denied;
    else if (status == VersionMismatch)
        m_driver = DriverState::Mismatched;
}

Nvml::~Nvml()
{
    if (m_driver == DriverState::Ready)
        call("nvmlShutdown");
    if (m_library)
        dlclose(m_library);
}

std::optional<std::string> Nvml::driverVersion() const
{
    return text("nvmlSystemGetDriverVersion");
}

std::vector<GpuInfo> Nvml::cards() const
{
    std::vector<GpuInfo> cards;
    unsigned count = 0;
    call("nvmlDeviceGetCount_v2", &count);
    for (unsigned i = 0; i < count; ++i) {
        if (void* card = nullptr; call("nvmlDeviceGetHandleByIndex_v2", i, &card) == Success)
            cards.push_back(read(card));
    }
    return cards;
}

GpuInfo Nvml::read(void* card) const
{
    GpuInfo gpu{.name = text("nvmlDeviceGetName", card).value_or("NVIDIA GPU"),
                .uuid = text("nvmlDeviceGetUUID", card).value_or("")};
    if (int major = 0, minor = 0; call("nvmlDeviceGetCudaComputeCapability", card, &major, &minor) == Success)
        gpu.computeCapability = concat(major, ".", minor);
    if (Memory memory{}; call("nvmlDeviceGetMemoryInfo", card, &memory) == Success) {
        gpu.memoryTotalBytes = memory.total;
        gpu.memoryFreeBytes = memory.free;
    }
    if (Utilization use{}; call("nvmlDeviceGetUtilizationRates", card, &use) == Success)
        gpu.utilizationPercent = use.gpu;
    if (unsigned degrees = 0; call("nvmlDeviceGetTemperature", card, dieSensor, &degrees) == Success)
        gpu.temperatureC = degrees;
    if (unsigned milliwatts = 0; call("nvmlDeviceGetPowerUsage", card, &milliwatts) == Success)
        gpu.powerW = milliwatts / 1000.0;
    if (unsigned generation = 0, lanes = 0; call("nvmlDeviceGetMaxPcieLinkGeneration", card, &generation) == Success &&
                                            call("nvmlDeviceGetMaxPcieLinkWidth", card, &lanes) == Success &&
                                            generation > 0 && lanes > 0) {
        gpu.pcieLink = concat("PCIe ", generation, ".0 ×", lanes);
        // A lane of PCIe 3.0 carries 0.985 GB/s and each generation doubles that. Copies reach about four fifths of it.
        gpu.speed.linkBytesPerSecond = std::ldexp(0.8 * 0.985e9 * lanes, static_cast<int>(generation) - 3);
    }
    return gpu;
}

} // namespace warpfit::gpu
