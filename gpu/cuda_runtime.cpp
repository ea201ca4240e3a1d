#include "core/base/system.h"
#include "core/base/text.h"
#include "gpu/cuda_engine.h"
#include "gpu/kernels.h"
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

enum class Code : std::uint8_t { None, Ptx, Machine };

/// The best that this build has for a card. Machine code runs on later cards of its generation. PTX runs on any later
/// card, if the driver is new enough to read it.
Code codeFor(int capability, int driverCuda)
{
    Code best = Code::None;
    for (const std::string& architecture : split(WARPFIT_CUDA_ARCHITECTURES, ' ')) {
        const auto built = parseInteger(architecture.substr(0, architecture.find_first_not_of("0123456789")));
        if (!built) // "all" or "native": starting the card will tell
            return Code::Machine;
        if (*built <= capability && !architecture.ends_with("-virtual") && *built / 10 == capability / 10)
            return Code::Machine;
        if (*built <= capability && !architecture.ends_with("-real") && driverCuda >= CUDART_VERSION)
            best = Code::Ptx;
    }
    return best;
}

/// Of a card that answers, with the defaults for what it does not say.
CardSpeed speedOf(int index, const cudaDeviceProp& properties)
{
    CardSpeed speed{.multiprocessors = properties.multiProcessorCount};
    if (int kilohertz = 0;
        cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index) == cudaSuccess && kilohertz > 0)
        speed.clockHz = 1e3 * kilohertz;
    cudaDeviceGetAttribute(&speed.singleToDoubleRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
    return speed;
}

/// Adds NVML's readings to what CUDA said of a card.
GpuInfo withReadings(const GpuInfo& known, GpuInfo reading)
{
    const double linkBytesPerSecond = reading.speed.linkBytesPerSecond;
    reading.index = known.index;
    reading.state = known.state;
    reading.computeCapability = known.computeCapability;
    reading.memoryTotalBytes = reading.memoryTotalBytes ? reading.memoryTotalBytes : known.memoryTotalBytes;
    reading.speed = known.speed;
    reading.speed.linkBytesPerSecond = linkBytesPerSecond;
    reading.needsCompiling = known.needsCompiling;
    reading.identity = known.identity;
    return reading;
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
    bool isSlowToSurvey() override
    {
        int driverCuda = 0;
        cudaDriverGetVersion(&driverCuda);
        return driverCuda > 0 && hasNvidiaCard();
    }

    GpuSurvey survey() override
    {
        std::call_once(m_discovered, [this] { discover(); });
        GpuSurvey survey = m_found;
        for (GpuInfo& reading : m_nvml->cards()) {
            const auto known = std::ranges::find(survey.gpus, reading.uuid, &GpuInfo::uuid);
            reading.state = CardState::Unreachable;
            if (known == survey.gpus.end())
                survey.gpus.push_back(reading);
            else
                *known = withReadings(*known, reading);
        }
        for (GpuInfo& gpu : survey.gpus) {
            if (gpu.isUsable() && contextOf(gpu.device().index).hasFailed)
                gpu.state = CardState::Failed;
        }
        return survey;
    }

    std::unique_ptr<Engine> open(int index, int slotCount) override
    {
        return makeCudaEngine(index, contextOf(index), slotCount);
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
            const Code code = codeFor(10 * properties.major + properties.minor, driverCuda);
            if (!answers || mode == cudaComputeModeProhibited)
                gpu.state = CardState::Busy;
            else if (code == Code::None && !gpu.isInterpreted())
                gpu.state = CardState::NoCode;
            if (answers)
                gpu.speed = speedOf(index, properties);
            gpu.needsCompiling = code == Code::Ptx && !gpu.isInterpreted();
            gpu.identity = concat(gpu.name, " ", gpu.uuid, "; driver ", m_found.driverVersion.value_or("unknown"),
                                  " for CUDA ", cudaVersionText(driverCuda));
            m_found.gpus.push_back(gpu);
        }
    }

    CardContext& contextOf(int index)
    {
        const std::scoped_lock lock(m_mutex);
        return m_contexts[index];
    }

    std::once_flag m_discovered;
    std::unique_ptr<Nvml> m_nvml;
    GpuSurvey m_found;
    std::mutex m_mutex;
    std::map<int, CardContext> m_contexts;
};

} // namespace

std::unique_ptr<GpuRuntime> makeCudaRuntime()
{
    return std::make_unique<CudaRuntime>();
}

} // namespace warpfit::gpu
