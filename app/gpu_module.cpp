#include "app/gpu_module.h"

#include "core/base/errors.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace warpfit {

ModuleRuntime::ModuleRuntime(std::filesystem::path file)
    : GpuRuntime(DeviceHistory::usualFolder()), m_file(std::move(file))
{
}

GpuRuntime* ModuleRuntime::loaded()
{
    std::call_once(m_loading, [this] {
        if (m_file.empty()) {
            m_runtime = makeAbsentGpuRuntime();
            return;
        }
        try {
            const auto* module = static_cast<const gpu::Module*>(loadSymbol(m_file, gpu::moduleSymbol));
            if (module->version != version())
                throw DeviceError(concat("it belongs to Warpfit ", module->version, ", and this is ", version()));
            std::error_code ignored;
            m_build = concat("Warpfit ", version(), ", module ", file_size(m_file, ignored), " ",
                             last_write_time(m_file, ignored).time_since_epoch().count());
            m_module = module;
            m_runtime = module->makeRuntime();
        } catch (const DeviceError& error) {
            std::string_view cause = error.what();
            cause.remove_prefix(cause.starts_with(m_file.string() + ": ") ? m_file.string().size() + 2 : 0);
            m_problem = concat("The GPU module ", m_file.string(), " cannot be loaded: ", cause,
                               ". Install Warpfit again, or name its module in WARPFIT_GPU_MODULE.");
        }
    });
    return m_runtime.get();
}

bool ModuleRuntime::isSlowToSurvey()
{
    return loaded() && m_runtime->isSlowToSurvey();
}

GpuSurvey ModuleRuntime::survey()
{
    if (!loaded())
        return {.moduleProblem = m_problem, .cardOnBus = hasNvidiaCard()};
    GpuSurvey survey = m_runtime->survey();
    for (GpuInfo& gpu : survey.gpus)
        gpu.identity += concat("; ", m_build);
    return survey;
}

std::unique_ptr<Engine> ModuleRuntime::open(int index, int slotCount)
{
    if (!loaded())
        throw DeviceError(m_problem);
    return m_runtime->open(index, slotCount);
}

std::filesystem::path gpuModulePath()
{
    std::error_code ignored;
    if (const std::string named = environmentVariable("WARPFIT_GPU_MODULE").value_or(""); !named.empty())
        return std::filesystem::absolute(named, ignored);
#ifdef WARPFIT_HAS_CUDA
    return programPath().parent_path().parent_path() / "lib/warpfit/gpu.so";
#else
    return {};
#endif
}

} // namespace warpfit
