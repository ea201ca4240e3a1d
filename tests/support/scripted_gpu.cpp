#include "tests/support/scripted_gpu.h"

#include "core/analyses/curve_fit/fit_analysis.h"
#include "core/analyses/localize/localize_analysis.h"
#include "core/analyses/power/power_analysis.h"
#include "core/analyses/transform/transform_analysis.h"
#include "core/analyses/xpcs/xpcs_analysis.h"

#include <deque>
#include <thread>

namespace warpfit::test {
namespace {

class ScriptedSlot final : public Slot {
public:
    ScriptedSlot(ScriptedGpu& script, bool isSlow) : m_script(script), m_isSlow(isSlow) {}

    [[nodiscard]] DeviceKind kind() const override { return DeviceKind::Gpu; }

    std::span<std::byte> lendInput(std::size_t bytes) override
    {
        if (m_script.waitsForSlowCard && !m_isSlow)
            m_script.slowBatches.wait(0);
        if (m_script.findings.gpus.size() > 1) // the time that the card takes to compute
            std::this_thread::sleep_for(std::chrono::milliseconds(m_isSlow ? 30 : 3));
        if (m_isSlow) {
            ++m_script.slowBatches;
            m_script.slowBatches.notify_all();
        } else if (bytes > m_script.maxBatchBytes) {
            throw OutOfDeviceMemory("out of memory");
        } else if (m_script.batches++ >= m_script.batchesBeforeFailure) {
            throw DeviceError("the script says so");
        }
        m_input.resize(bytes);
        return m_input;
    }

    void release() override { m_input.clear(); }

private:
    ScriptedGpu& m_script;
    bool m_isSlow;
    std::vector<std::byte> m_input;
};

class ScriptedEngine final : public Engine {
public:
    ScriptedEngine(ScriptedGpu& script, int index, int slotCount) : m_card(script.findings.gpus.at(index))
    {
        for (int i = 0; i < slotCount; ++i)
            m_slots.emplace_back(script, index > 0);
    }

    [[nodiscard]] Device device() const override { return m_card.device(); }
    [[nodiscard]] int slotCount() const override { return static_cast<int>(m_slots.size()); }
    Slot& slot(int index) override { return m_slots.at(index); }
    [[nodiscard]] std::size_t freeBytes() const override { return m_card.memoryFreeBytes.value_or(0); }

private:
    GpuInfo m_card;
    std::deque<ScriptedSlot> m_slots;
};

} // namespace

ScriptedGpu::ScriptedGpu()
    : findings{.builtWithCuda = 13000,
               .driver = DriverState::Ready,
               .driverVersion = "580.0",
               .driverCuda = 13000,
               .cardOnBus = true,
               .gpus = {{.index = 0,
                         .name = "Scripted card",
                         .uuid = "GPU-0",
                         .computeCapability = "9.0",
                         .memoryTotalBytes = 8ULL << 30U,
                         .memoryFreeBytes = 6ULL << 30U,
                         .utilizationPercent = 12,
                         .temperatureC = 41,
                         .identity = "Scripted card 0"}}}
{
}

std::unique_ptr<Engine> ScriptedGpu::open(int index, int slotCount)
{
    if (failsToStart && index == 0)
        throw DeviceError("the script says so");
    return std::make_unique<ScriptedEngine>(*this, index, slotCount);
}

void ScriptedGpu::addSlowCard()
{
    findings.gpus.push_back(findings.gpus.front());
    findings.gpus.back().index = 1;
    findings.gpus.back().identity = "Scripted card 1";
}

Workbench testWorkbench(std::unique_ptr<GpuRuntime> gpus)
{
    Workbench workbench{.gpus = std::move(gpus)};
    workbench.analyses.push_back(localize::makeLocalizeAnalysis(localize::cpuSpotKernels));
    workbench.analyses.push_back(power::makePowerAnalysis(power::cpuTrialKernels));
    workbench.analyses.push_back(curve_fit::makeCurveFitAnalysis(curve_fit::cpuCurveKernels));
    workbench.analyses.push_back(transform::makeTransformAnalysis(dsp::cpuSignalKernels));
    workbench.analyses.push_back(xpcs::makeXpcsAnalysis(xpcs::cpuMapKernels));
    return workbench;
}

} // namespace warpfit::test
