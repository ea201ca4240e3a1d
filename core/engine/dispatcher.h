#pragma once

#include "core/base/errors.h"
#include "core/engine/batching.h"
#include "core/engine/devices/time_estimates.h"
#include "core/engine/pipeline.h"
#include "core/engine/run_setup.h"
#include "core/engine/sharing/saved_states.h"

namespace warpfit {

/// Where a run's stages were computed, and how long they took.
struct DeviceRecord {
    Device device;  ///< the last one used, or the first of several cards
    std::string id; ///< names all the devices: "gpu:0,1"
    std::string reason;
    std::int64_t batchItems = 0;
    double startupSeconds = 0; ///< with the time that cards took to prove their kernels
    double stageSeconds = 0;   ///< without start-up
};

/// Thrown to end the run on a rank other than the first, once that rank has no work left.
struct ShareDone : std::exception {};

/// Runs the stages of one job. It chooses devices for the first, has cards prove their kernels, sizes batches, halves
/// them when a GPU's memory runs out, and gives a failed card's work to the others, or to the CPU if the job allows it.
class Dispatcher {
public:
    explicit Dispatcher(const RunSetup& setup);

    /// Returns when every block has been collected. Throws InputError, DeviceError or Cancelled.
    void run(Stage& stage) { run(stage, false); }
    /// The same for a job's last stage, whose outputs go only to the first rank. On the others it throws ShareDone.
    void runLast(Stage& stage);
    /// Chooses the run's devices by `plan`, and starts them. Only the first call has any effect. The first stage makes
    /// that call, unless the task has already made it with a plan for all its work.
    void selectDevice(const StagePlan& plan);
    /// The engine of the first device that was selected.
    [[nodiscard]] Engine& engine() const { return *m_devices.at(0).engine; }
    /// For a job that has no stages, records the CPU as its device, with `reason` as the explanation.
    void stayOnHost(const std::string& reason);

    /// The saved states of the series of stages that begins now, under CheckpointPolicy::States. Only the plan's work,
    /// layout and fingerprint are used.
    [[nodiscard]] SavedStates statesOf(const StagePlan& series);

    [[nodiscard]] const DeviceRecord& record() const { return m_record; }
    /// The other ranks, or null if the run has only one.
    [[nodiscard]] Peers* peers() const { return m_participants.peers; }

private:
    struct StartedDevice {
        std::unique_ptr<Engine> engine;
        GpuInfo card;               ///< blank for the CPU
        std::size_t localBytes = 0; ///< the local memory that was allowed for when batches were planned
    };

    void run(Stage& stage, bool isLast);
    void startCards(const std::vector<GpuInfo>& cards);
    void useCpu(std::string reason);
    void noteEngines();
    [[nodiscard]] bool isOnGpu() const { return m_record.device.kind == DeviceKind::Gpu; }
    /// The share of a card's memory that is left for batches. Throws DeviceError if its local memory leaves none.
    [[nodiscard]] std::size_t batchBudget(StartedDevice& device) const;
    /// These two throw SlotFailure. The first returns false if the stage's data cannot show whether a card is right.
    [[nodiscard]] bool proveCards(const Stage& stage);
    [[nodiscard]] Batching batchingFor(const StagePlan& plan);
    void computeShare(const Stage& stage, Exchange& exchange);
    void computeOnStandIn(const Stage& stage, const StagePlan& plan, Exchange& exchange);
    void computeInBatches(const Stage& stage, Exchange& exchange, Batching batching);
    /// Returns the batching to try next, or nothing if that must be planned anew.
    [[nodiscard]] std::optional<Batching> recover(const SlotFailure& failure, std::optional<Batching> batching);
    void goOnWithout(const std::string& gpu, const std::string& cause);
    void warn(const std::string& warning);

    Performance m_performance;
    GpuRuntime& m_gpus;
    Progress& m_progress;
    std::stop_token m_stop;
    Place m_job;
    std::vector<StartedDevice> m_devices;          ///< the CPU, or the cards
    std::vector<std::unique_ptr<Engine>> m_failed; ///< kept alive, since kernels may still refer to their slots
    std::unique_ptr<Engine> m_standIn;             ///< the CPU, for stages on which the cards cannot be checked
    RunTimings m_timings;
    DeviceRecord m_record;
    Participants m_participants;
    std::int64_t m_stagesBegun = 0;
};

} // namespace warpfit
