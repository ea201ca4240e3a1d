#pragma once

#include "core/analyses/xpcs/input/map_store.h"
#include "core/analyses/xpcs/kernel/interface.h"
#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/projection.h"
#include "core/engine/run_context.h"

#include <map>

namespace warpfit::xpcs {

/// Full passes over a store, on the job's device. A block is one band of one map.
class Passes {
public:
    /// All the arguments must outlive this object.
    Passes(const MapStore& store, const FitSpec& spec, const MapFactories& kernels, RunContext& context);

    /// The plan for one pass that evaluates `iterates` parameter sets.
    [[nodiscard]] static StagePlan planFor(const Experiment& experiment, std::size_t valueBytes, bool isResident,
                                           std::int64_t iterates);

    /// Makes one pass that includes JᵀJ, as least squares needs.
    [[nodiscard]] Projection withCurvature(const Iterate& iterate, Loss loss);
    /// Makes one pass for all the iterates, each on its own shard. The projections have gradients but no JᵀJ. The pass
    /// is not saved in a checkpoint.
    [[nodiscard]] std::vector<Projection> withSlopes(const std::vector<Iterate>& iterates);

    [[nodiscard]] std::int64_t count() const { return m_count; }
    /// Adds to the count the passes that an earlier run made before its checkpoint.
    void countAsMade(std::int64_t passes) { m_count += passes; }
    [[nodiscard]] const MapStore& store() const { return m_store; }
    [[nodiscard]] RunContext& context() const { return m_context; }

private:
    class PassStage;

    [[nodiscard]] std::vector<Projection> run(const Pass& pass, std::span<const Iterate> iterates);
    /// A slot's kernels are kept from pass to pass, and with them a GPU's copy of the maps.
    [[nodiscard]] MapKernels& kernelsFor(Slot& slot);

    const MapStore& m_store;
    const FitSpec& m_spec;
    const MapFactories& m_factories;
    RunContext& m_context;
    Pass m_pass;
    Numbers m_tables;
    std::mutex m_mutex;
    std::map<std::pair<const Slot*, DeviceKind>, std::unique_ptr<MapKernels>> m_kernels;
    std::int64_t m_count = 0;
};

} // namespace warpfit::xpcs
