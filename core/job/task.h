#pragma once

#include "core/engine/run_context.h"
#include "core/io/results/result.h"

namespace warpfit {

/// What a task hands back. `computeJob` completes it.
struct AnalysisOutput {
    Result result; ///< whose `summary` is the analysis's own part; it has a `job` only if that is more than was given
    std::int64_t items = 0; ///< fits or trials
    double readSeconds = 0;
    double computeSeconds = 0;
    std::optional<std::int64_t> batchItems; ///< of the main stage, where that was not the last
    bool usedMixedPrecision = false;
};

/// One thing that a job can ask for, with the job's values in typed form. It reads its inputs and splits its work into
/// stages. It never chooses a device or writes a file.
class Task {
public:
    virtual ~Task() = default;

    /// Throws InputError, DeviceError or Cancelled.
    [[nodiscard]] virtual AnalysisOutput run(RunContext& context) const = 0;
    /// The names of all that its result may have in `files`. They must be free before the work begins.
    [[nodiscard]] virtual std::vector<std::string> extraFiles() const { return {}; }
};

/// A task that holds its spec and its analysis's kernels.
template <class Spec, class Kernels>
class TaskOf : public Task {
public:
    TaskOf(Spec spec, KernelFactories<Kernels> kernels) : m_spec(std::move(spec)), m_kernels(std::move(kernels)) {}

protected:
    Spec m_spec;
    KernelFactories<Kernels> m_kernels;
};

} // namespace warpfit
