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
    /// All must outlive this.
    Passes(const MapStore& store, const FitSpec& spec, const MapFactories& kernels, RunContext& context);

    /// Of one pass at so many guesses.
    [[nodiscard]] static StagePlan planFor(const Experiment& experiment, std::size_t valueBytes, bool isResident,
                                           std::int64_t iterates);

    /// With all that least squares needs.
    [[nodiscard]] Projection withCurvature(const Iterate& iterate, Loss loss);
    /// One pass that serves all the guesses, each on its own shard. The projections have no curvature. A checkpoint
    /// does not keep it.
    [[nodiscard]] std::vector<Projection> withSlopes(const std::vector<Iterate>& iterates);

    [[nodiscard]] std::int64_t count() const { return m_count; }
    /// Counts those that an earlier run made, and that this one is spared.
    void countAsMade(std::int64_t passes) { m_count += passes; }
    [[nodiscard]] const MapStore& store() const { return m_store; }
    [[nodiscard]] RunContext& context() const { return m_context; }

private:
    class PassStage;

    [[nodiscard]] std::vector<Projection> run(const Pass& pass, std::span<const Iterate> iterates);
    /// They are kept from pass to pass, and with them a GPU's copy of the maps.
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
