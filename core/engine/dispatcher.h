#pragma once

#include "core/base/errors.h"
#include "core/engine/batching.h"
#include "core/engine/hardware.h"
#include "core/engine/progress.h"

#include <filesystem>

namespace warpfit {

class Collector;

/// Where a run's stages were computed, and how long they took.
struct DeviceRecord {
    Device device; ///< the last one used
    std::string reason;
    std::int64_t batchItems = 0;
    double startupSeconds = 0;
    double stageSeconds = 0; ///< without start-up
};

/// Runs the stages of one job. It chooses a device for the first, sizes batches, halves them when the GPU's memory
/// runs out, and moves to the CPU when the GPU fails and the job allows it.
class Dispatcher {
public:
    /// `job` is blamed when a stage cannot fit in the memory budget.
    Dispatcher(Performance performance, GpuRuntime& gpus, Progress& progress, std::stop_token stop, Place job = {});

    /// Returns when every block has been collected. Throws InputError, DeviceError or Cancelled.
    void run(Stage& stage);
    /// The engine that `plan` would run on, started.
    [[nodiscard]] Engine& engineFor(const StagePlan& plan);
    /// For a job that has no stages: records the CPU as its device, because `reason`.
    void stayOnHost(const std::string& reason);

    /// Throws an InputError that states the limit if `bytes`, needed for `purpose`, exceed the memory budget.
    void requireMemory(double bytes, std::string_view purpose) const;

    /// Where an analysis may keep what does not fit in memory.
    void setScratchFolder(std::filesystem::path folder) { m_scratchFolder = std::move(folder); }
    [[nodiscard]] const std::filesystem::path& scratchFolder() const { return m_scratchFolder; }

    [[nodiscard]] const Performance& performance() const { return m_performance; }
    [[nodiscard]] const DeviceRecord& record() const { return m_record; }
    [[nodiscard]] Progress& progress() const { return m_progress; }
    [[nodiscard]] const std::stop_token& stopToken() const { return m_stop; }

private:
    void use(std::unique_ptr<Engine> engine, std::string reason);
    void finishOnEngine(Stage& stage, Collector& collector);
    void fallBack(const std::string& gpu, const DeviceError& error, bool afterResults);

    Performance m_performance;
    GpuRuntime& m_gpus;
    Progress& m_progress;
    std::stop_token m_stop;
    Place m_job;
    std::filesystem::path m_scratchFolder;
    std::unique_ptr<Engine> m_engine;
    DeviceRecord m_record;
};

} // namespace warpfit
