#pragma once

#include "gpu/module.h"

#include <mutex>

namespace warpfit {

/// The GPUs, as the module with the device code finds them. It is loaded at the first question. One that does not load
/// is a survey's `moduleProblem`.
class ModuleRuntime final : public GpuRuntime {
public:
    explicit ModuleRuntime(std::filesystem::path file);

    [[nodiscard]] bool isSlowToSurvey() override;
    [[nodiscard]] GpuSurvey survey() override;
    [[nodiscard]] std::unique_ptr<Engine> open(int index, int slotCount) override;

    /// The factory for this runtime's slots. It must not outlive this.
    template <class Kernels>
    [[nodiscard]] auto kernels(gpu::MakeKernels<Kernels> gpu::Module::*make,
                               std::unique_ptr<Kernels> (*makeOnCpu)(Slot&))
    {
        return [this, make, makeOnCpu](Slot& slot) { return (m_module->*make)(slot, makeOnCpu(slot)); };
    }

private:
    /// Null if the module does not load.
    GpuRuntime* loaded();

    std::filesystem::path m_file;
    std::once_flag m_loading;
    const gpu::Module* m_module = nullptr;
    std::unique_ptr<GpuRuntime> m_runtime;
    std::string m_problem;
    std::string m_build; ///< which changes whenever the module's file does
};

/// The file that WARPFIT_GPU_MODULE names, or else lib/warpfit/gpu.so beside the program's folder. It is empty in a
/// build without CUDA.
[[nodiscard]] std::filesystem::path gpuModulePath();

} // namespace warpfit
