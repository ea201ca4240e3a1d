#include "core/base/system.h"
#include "core/base/text.h"
#include "gpu/cuda_engine.h"
#include "gpu/gpu.h"
#include "gpu/nvml.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace warpfit::gpu {
namespace {

/// As NVML writes it.
std::string uuidText(const cudaUUID_t& uuid)
{
    std::string text = "GPU";
    for (int i = 0; i < 16; ++i) {
        const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
        text += concat(i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", "0123456789abcdef"[byte / 16],
                       "0123456789abcdef"[byte % 16]);
    }
    return text;
}

/// Machine code runs on later cards of its generation. PTX runs on any later card, if the driver is new enough to read
/// it.
bool hasCodeFor(int capability, int driverCuda)
{
    return std::ranges::any_of(split(WARPFIT_CUDA_ARCHITECTURES, ' '), [&](const std::string& architecture) {
        const auto built = parseInteger(architecture.substr(0, architecture.find_first_not_of("0123456789")));
        if (!built) // "all" or "native": starting the card will tell
            return true;
        const bool asMachineCode = !architecture.ends_with("-virtual") && *built / 10 == capability / 10;
        const bool asPtx = !architecture.ends_with("-real") && driverCuda >= CUDART_VERSION;
        return *built <= capability && (asMachineCode || asPtx);
    });
}

DriverState driverState(cudaError_t status, int driverCuda, DriverState byNvml)
{
    if (status == cudaSuccess)
        return DriverState::Ready;
    if (status == cudaErrorSystemDriverMismatch || status == cudaErrorCompatNotSupportedOnDevice ||
        byNvml == DriverState::Mismatched)
        return DriverState::Mismatched;
    if (status == cudaErrorDevicesUnavailable || byNvml == DriverState::Denied)
        return DriverState::Denied;
    if (driverCuda == 0 || status == cudaErrorStubLibrary)
        return DriverState::Missing;
    if (status == cudaErrorInsufficientDriver)
        return DriverState::TooOld;
    if (status != cudaErrorNoDevice)
        return DriverState::Broken;
    // The library finds no card either when all are hidden or when the kernel's half of the driver is not loaded.
    return byNvml == DriverState::Ready || environmentVariable("CUDA_VISIBLE_DEVICES") ? DriverState::Ready
                                                                                       : DriverState::Missing;
}

class CudaRuntime final : public GpuRuntime {
public:
    GpuSurvey survey() override
    {
        std::call_once(m_discovered, [this] { discover(); });
        GpuSurvey survey = m_found;
        for (GpuInfo& reading : m_nvml->cards()) {
            const auto known = std::ranges::find(survey.gpus, reading.uuid, &GpuInfo::uuid);
            reading.index = known == survey.gpus.end() ? std::nullopt : known->index;
            reading.state = known == survey.gpus.end() ? CardState::Unreachable : known->state;
            if (known == survey.gpus.end()) {
                survey.gpus.push_back(reading);
            } else {
                reading.computeCapability = known->computeCapability;
                reading.memoryTotalBytes =
                    reading.memoryTotalBytes ? reading.memoryTotalBytes : known->memoryTotalBytes;
                *known = reading;
            }
        }
        for (GpuInfo& gpu : survey.gpus) {
            if (gpu.isUsable() && hasFailed(gpu.device().index))
                gpu.state = CardState::Failed;
        }
        return survey;
    }

    std::unique_ptr<Engine> open(int index, int slotCount) override
    {
        return makeCudaEngine({index, &hasFailed(index)}, slotCount);
    }

private:
    /// What does not change while we run. None of these calls makes a context.
    void discover()
    {
        m_nvml = std::make_unique<Nvml>();
        int driverCuda = 0;
        int count = 0;
        cudaDriverGetVersion(&driverCuda);
        const cudaError_t status = cudaGetDeviceCount(&count);
        m_found = {.builtWithCuda = CUDART_VERSION,
                   .driver = driverState(status, driverCuda, m_nvml->driver()),
                   .driverVersion = m_nvml->driverVersion(),
                   .driverCuda = driverCuda > 0 ? std::optional(driverCuda) : std::nullopt,
                   .driverError = cudaGetErrorString(status),
                   .cardOnBus = hasNvidiaCard(),
                   .visibleDevices = environmentVariable("CUDA_VISIBLE_DEVICES")};
        for (int index = 0; status == cudaSuccess && index < count; ++index) {
            cudaDeviceProp properties{};
            int mode = cudaComputeModeDefault;
            const bool answers = cudaGetDeviceProperties(&properties, index) == cudaSuccess;
            cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index);
            GpuInfo gpu{.index = index,
                        .name = static_cast<const char*>(properties.name),
                        .uuid = uuidText(properties.uuid),
                        .computeCapability = concat(properties.major, ".", properties.minor),
                        .memoryTotalBytes = properties.totalGlobalMem};
            if (!answers || mode == cudaComputeModeProhibited)
                gpu.state = CardState::Busy;
            else if (!hasCodeFor(10 * properties.major + properties.minor, driverCuda))
                gpu.state = CardState::NoCode;
            m_found.gpus.push_back(gpu);
        }
    }

    std::atomic<bool>& hasFailed(int index)
    {
        const std::scoped_lock lock(m_mutex);
        return m_failed[index];
    }

    std::once_flag m_discovered;
    std::unique_ptr<Nvml> m_nvml;
    GpuSurvey m_found;
    std::mutex m_mutex;
    std::map<int, std::atomic<bool>> m_failed;
};

} // namespace

std::unique_ptr<GpuRuntime> makeCudaRuntime()
{
    return std::make_unique<CudaRuntime>();
}

} // namespace warpfit::gpu
