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

    /// The curves. One that is marked as failed is left out of later passes.
    [[nodiscard]] std::vector<Signal>& curves() { return m_signals.curves; }
    /// Sets the name under which later passes report their progress.
    void setName(std::string name) { m_name = std::move(name); }

    void add(PlannedOperation operation);

    /// Each curve's range of y, as it would be after the waiting operations.
    [[nodiscard]] const std::vector<Extent>& extents();
    /// One pass that gives `sink` each tile's sums for the reduction.
    void measure(const PlannedOperation& reduction, const TileSink& sink);
    /// Like `measure`, but after the operation `trial`, which is then discarded.
    void measureAfter(const PlannedOperation& trial, const PlannedOperation& reduction, const TileSink& sink);
    /// Drops the points that the waiting operations leave with no finite value.
    void dropFlaws();

    /// Before a last step that only rescales, stores a small result as floats, if that loses little of its spread.
    void keepAsSingleIfSafe();
    /// Does the waiting operations, and stores y as floats, unless those cannot hold it.
    void settleAsSingle();
    /// Does the waiting operations, and lays the curves end to end.
    [[nodiscard]] const Signals& settle();
    /// Like `settle`, but also rewrites x. It is needed after an operation that makes a new x, and for a crop, which
    /// keeps only the points in `regions`.
    void rebuild(const Regions& regions = {});
    void replace(Signals series);

private:
    /// Stores y as floats. It undoes this if floats cannot hold some curve, or if a curve's range is less than
    /// `minSpread` times its largest magnitude.
    void trySingle(double minSpread);
    [[nodiscard]] bool isSettled() const;
    [[nodiscard]] bool isWorthKeeping(std::size_t valueBytes) const;
    void run(Pass pass, const PlannedOperation& reduction, const TileSink& sink);
    void runInto(bool asSingle, const PlannedOperation& reduction, const TileSink& sink);

    const PipelineContext& m_context;
    Signals m_signals;
    std::string m_name = "Transforming";
    std::deque<PlannedOperation> m_operations; ///< finished ones too, so that a resident pass can be repeated
    std::size_t m_done = 0;
    std::optional<std::vector<Extent>> m_extents;
    bool m_hasFlaws = false;
};

} // namespace warpfit::dsp
