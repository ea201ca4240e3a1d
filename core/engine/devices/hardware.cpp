#include "core/engine/devices/hardware.h"

#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/simd.h"

#include <algorithm>

namespace warpfit {
namespace {

class AbsentGpuRuntime final : public GpuRuntime {
public:
    GpuSurvey survey() override { return {.cardOnBus = hasNvidiaCard()}; }

    std::unique_ptr<Engine> open(int /*index*/, int /*slotCount*/) override
    {
        throw DeviceError("this Warpfit was built without CUDA");
    }
};

/// The problem that prevents the use of any card, if there is one.
std::optional<std::string> driverProblem(const GpuSurvey& survey)
{
    if (!survey.moduleProblem.empty())
        return survey.moduleProblem;
    if (!survey.builtWithCuda)
        return "This Warpfit was built without CUDA. To use an NVIDIA card, install the CUDA build.";
    const bool cuda13 = *survey.builtWithCuda >= 13000;
    const int neededDriver = cuda13 ? 580 : 525;
    switch (survey.driver) {
    case DriverState::Missing:
        if (!survey.cardOnBus)
            return "This machine has no NVIDIA card. None is needed.";
        return concat("This machine has an NVIDIA card, but no driver for it. Install driver ", neededDriver,
                      " or newer.");
    case DriverState::TooOld:
        return concat("The NVIDIA driver is too old: it supports CUDA ", cudaVersionText(survey.driverCuda.value_or(0)),
                      ", and this build needs CUDA ", cudaVersionText(*survey.builtWithCuda), ". Update it to ",
                      neededDriver, " or newer", cuda13 ? ", or use the CUDA 12 build." : ".");
    case DriverState::Mismatched:
        return "The NVIDIA driver and its library differ in version, as they do just after an update. Reboot.";
    case DriverState::Denied:
        return "The NVIDIA card is busy, or you have no permission to use it. Free the card, or ask for access.";
    case DriverState::Broken:
        return concat("The NVIDIA driver does not start (", survey.driverError, "). Check that nvidia-smi runs.");
    case DriverState::Ready:
        break;
    }
    return std::nullopt;
}

std::string hiddenByVariable(const std::string& value)
{
    return concat("CUDA_VISIBLE_DEVICES is ", inQuotes(value), ", which hides the card. Change or unset it.");
}

} // namespace

CpuInfo surveyCpu()
{
    return {.name = processorName(),
            .threads = availableThreads(),
            .simd = std::string(simdName(chosenSimdSet())),
            .memoryBytes = physicalMemoryBytes()};
}

std::string cudaVersionText(int version)
{
    return concat(version / 1000, ".", version % 1000 / 10);
}

std::string cardProblem(const GpuSurvey& survey, const GpuInfo& gpu)
{
    switch (gpu.state) {
    case CardState::Unreachable:
        return driverProblem(survey).value_or(survey.visibleDevices
                                                  ? hiddenByVariable(*survey.visibleDevices)
                                                  : concat(gpu.name, " is not open to this program. Ask for access."));
    case CardState::NoCode:
        return concat("This build has no code for ", gpu.name, " (compute capability ",
                      gpu.computeCapability.value_or("unknown"),
                      "). Build Warpfit on this machine, with CUDA 12 for a card older than 7.5.");
    case CardState::Busy:
        return concat(gpu.name, " is busy, or you have no permission to use it. Free the card, or ask for access.");
    case CardState::Failed:
        return concat(gpu.name, " failed during a run. Restart Warpfit to use it again.");
    case CardState::Usable:
        break;
    }
    return {};
}

std::optional<std::string> diagnosis(const GpuSurvey& survey)
{
    if (std::ranges::any_of(survey.gpus, &GpuInfo::isUsable))
        return std::nullopt;
    if (!survey.gpus.empty())
        return cardProblem(survey, survey.gpus.front());
    if (auto problem = driverProblem(survey))
        return problem;
    if (survey.visibleDevices)
        return hiddenByVariable(*survey.visibleDevices);
    return "The NVIDIA driver finds no card. None is needed.";
}

std::unique_ptr<GpuRuntime> makeAbsentGpuRuntime()
{
    return std::make_unique<AbsentGpuRuntime>();
}

} // namespace warpfit
