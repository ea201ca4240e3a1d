#pragma once

#include "core/engine/run_context.h"
#include "core/signal/pass_stage.h"

#include <deque>

namespace warpfit::dsp {

/// What passes run on. It must outlive them.
struct PipelineContext {
    RunContext& run;
    const SignalFactories& kernels;
    Storage storage;
    Chunking chunking;
    /// If set, it runs each pass in the dispatcher's place.
    std::function<void(PassStage&)> runPass;
};

/// Curves with operations that wait to be done to them. Waiting operations are fused into the next pass, and one that
/// only measures leaves them waiting, so a long curve is computed again and never held.
class PassRunner {
public:
    using TileSink = std::function<void(std::size_t curve, IndexRange points, std::span<const double> sums)>;

    PassRunner(const PipelineContext& context, Signals series) : m_context(context), m_signals(std::move(series)) {}

    /// Failing one takes it out of later passes.
    [[nodiscard]] std::vector<Signal>& curves() { return m_signals.curves; }
    /// What later passes are called.
    void setName(std::string name) { m_name = std::move(name); }

    void add(PlannedOperation operation);

    /// Each curve's, as it would be after the waiting operations.
    [[nodiscard]] const std::vector<Extent>& extents();
    /// One pass that gives `sink` each tile's sums for the reduction.
    void measure(const PlannedOperation& reduction, const TileSink& sink);
    /// The same after one more operation, which is only tried.
    void measureAfter(const PlannedOperation& trial, const PlannedOperation& reduction, const TileSink& sink);
    /// Drops the points that the waiting operations leave with no finite value.
    void dropFlaws();

    /// For a last step that only rescales: stores a few points as floats, if that loses little of their spread.
    void keepAsSingleIfSafe();
    /// Does the waiting operations, and stores y as floats, unless those cannot hold it.
    void settleAsSingle();
    /// Does the waiting operations, and lays the curves end to end.
    [[nodiscard]] const Signals& settle();
    /// The same for a last operation that makes x, or for a crop, which keeps only the points in `regions`.
    void rebuild(const Regions& regions = {});
    void replace(Signals series);

private:
    /// Undoes itself if floats cannot hold some curve, or its spread is less than this share of its size.
    void trySingle(double minSpread);
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] bool isWorthKeeping(std::size_t valueBytes) const;
    void run(Pass pass, const PlannedOperation& reduction, const TileSink& sink);
    void runInto(bool asSingle, const PlannedOperation& reduction, const TileSink& sink);

    const PipelineContext& m_context;
    Signals m_signals;
    std::string m_name = "Transforming";
    std::deque<PlannedOperation> m_operations; ///< all, so that a resident pass can be repeated
    std::size_t m_done = 0;
    std::optional<std::vector<Extent>> m_extents;
    bool m_hasFlaws = false;
};

} // namespace warpfit::dsp
