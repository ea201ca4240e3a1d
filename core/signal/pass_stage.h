#pragma once

#include "core/engine/stage.h"
#include "core/formula/tape.h"
#include "core/signal/kernel/interface.h"
#include "core/signal/signals.h"

namespace warpfit::dsp {

/// Inclusive pairs of x, end to end.
using Regions = Numbers;

/// An operation as the host keeps it.
struct PlannedOperation {
    Operation operation; ///< its pointers are not set here
    Regions regions;
    Numbers numbers;
    std::vector<Numbers> own; ///< each curve's own numbers (see Action); may be empty
    formula::Tape tape;

    [[nodiscard]] bool needsX(const Signal& curve) const;
    /// A rough estimate of the time per point on one core.
    [[nodiscard]] double secondsPerPoint() const;
};

/// What a pass does, and where its results go. The functions are called in the order of curves and points.
struct Pass {
    std::string name;
    std::vector<const PlannedOperation*> operations; ///< the last is a reduction
    std::function<void(std::size_t curve, IndexRange points, std::span<const double> values)> takeTile;
    Store* store = nullptr; ///< gets the curves' y end to end
    /// Receives the points, as an alternative to `store`. Its x is empty unless the last step but one makes a new x.
    std::function<void(std::size_t curve, IndexRange points, std::span<const double> x, std::span<const double> y)>
        takePoints;
};

struct Chunking {
    std::int64_t points = 1 << 15;
    std::uint64_t seed = 1;
};

/// One pass over all the curves. A block is a chunk: part of a long curve, or several short ones.
class PassStage final : public Stage {
public:
    /// `series`, `pass` and `kernels` must outlive the stage.
    PassStage(const Signals& series, const Pass& pass, const SignalFactories& kernels, Chunking chunking);

    [[nodiscard]] static StagePlan planFor(std::int64_t points, double cpuSecondsPerPoint);

    [[nodiscard]] StagePlan plan() const override { return m_plan; }
    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override;
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override;
    void collect(std::int64_t block, BlockOutput output) override;
    [[nodiscard]] std::vector<KernelSample> samples() const override;

    /// Runs the whole pass in one batch, and returns what repeats it with no transfer.
    [[nodiscard]] std::function<void()> runResident(Slot& slot);

private:
    class Worker;
    struct Piece {
        std::size_t curve = 0;
        IndexRange points;
        std::int64_t stored = 0; ///< where it goes in the pass's store
    };
    [[nodiscard]] std::span<const Piece> piecesIn(IndexRange blocks) const;
    [[nodiscard]] bool makesX() const;
    /// Whether the store is filled through the outputs, so that it can be from a checkpoint or another rank.
    [[nodiscard]] bool sendsStored() const
    {
        return m_pass.store && m_plan.checkpointPolicy == CheckpointPolicy::Blocks;
    }

    const Signals& m_signals;
    const Pass& m_pass;
    const SignalFactories& m_kernels;
    std::uint64_t m_seed;
    int m_halo = 0;
    StagePlan m_plan;
    std::vector<Piece> m_pieces;
    std::vector<std::size_t> m_blockStarts{0}; ///< each block's first piece, then the number of pieces
};

} // namespace warpfit::dsp
