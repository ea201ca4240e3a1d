#pragma once

#include "core/engine/dispatcher.h"

namespace warpfit {

/// What a task has to work with: its limits, where it reports, and the dispatcher that runs its stages.
class RunContext {
public:
    explicit RunContext(RunSetup setup);

    [[nodiscard]] const Performance& performance() const { return m_setup.performance; }
    [[nodiscard]] Progress& progress() const { return m_setup.progress; }
    [[nodiscard]] const std::stop_token& stopToken() const { return m_setup.stop; }
    [[nodiscard]] std::filesystem::path scratchFolder() const;
    /// The other ranks, or null if the run has only one.
    [[nodiscard]] Peers* peers() const { return m_dispatcher.peers(); }
    [[nodiscard]] Dispatcher& dispatcher() { return m_dispatcher; }

    /// Throws an InputError that states the limit if `bytes`, needed for `purpose`, exceed the memory budget.
    void requireMemory(double bytes, std::string_view purpose) const;
    /// Registers a file that the job reads but does not name, so that a checkpoint can detect changes to it. Call it
    /// before the first stage.
    void addInput(const std::filesystem::path& path) const;
    /// Declares that the task will not read its input again. Throws InputError if the input changed while it was being
    /// read.
    void finishReading() const;

private:
    RunSetup m_setup;
    Dispatcher m_dispatcher;
};

/// A run on the CPU that nobody watches, such as a preview's.
class CpuRun {
public:
    CpuRun(Performance performance, std::stop_token stop);

    [[nodiscard]] RunContext& context() { return m_context; }

private:
    std::unique_ptr<GpuRuntime> m_noGpus = makeAbsentGpuRuntime();
    Progress m_progress;
    RunContext m_context;
};

} // namespace warpfit
