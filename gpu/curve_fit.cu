#include "core/analyses/curve_fit/curve_kernel.h"
#include "core/engine/progress.h"
#include "core/formula/tape_kernel.h"
#include "gpu/gpu.h"
#include "gpu/launch.cuh"

#include <algorithm>
#include <new>

namespace warpfit::gpu {
namespace {

using namespace curve_fit;

/// A model and a batch's points, on the card.
struct Batch {
    ModelView model;
    const double* values;
    const std::int64_t* starts;
    const Piece* pieces;
    double* scratch; ///< interleaved
    std::ptrdiff_t threads;
};

/// One thread's sums over a piece. It is kept out of line, so that all the solvers share one interpreter.
struct Sum {
    const Batch& batch;
    std::int64_t thread;
    const Piece& piece;

    WARPFIT_OUT_OF_LINE WARPFIT_KERNEL void operator()(const double* parameters, int rows, double* sums) const
    {
        formula::Interpreter<double, gpuTile>(batch.model.tape, parameters, {batch.scratch + thread, batch.threads})
            .sumProducts({batch.values, batch.starts, piece.first, piece.count}, rows, sums);
    }
};

template <int capacity>
struct FitPieces {
    Batch batch;
    const double* starts;
    FitOutcome* outcomes;
    double* points;
    double* inverses;

    WARPFIT_DEVICE void operator()(std::int64_t i) const
    {
        const int size = batch.model.size;
        outcomes[i] = fitCurve<capacity>(batch.model, batch.pieces[i], Sum{batch, i, batch.pieces[i]},
                                         starts + i * size, points + i * size, inverses + i * size * size);
    }
};

struct SumPieces {
    Batch batch;
    const double* parameters;
    double* sums;

    WARPFIT_DEVICE void operator()(std::int64_t i) const
    {
        Sum{batch, i, batch.pieces[i]}(parameters + i * batch.model.size, batch.model.size + 1,
                                       sums + i * batch.model.sumCount());
    }
};

/// A chain's state waits in `states` from one launch to the next.
template <int capacity>
struct AdvanceChains {
    Batch batch;
    SamplerOptions options;
    std::uint64_t seed;
    const ChainTask* tasks;
    const BoundedPrior* priors;
    const double* approximations;
    Nuts<capacity>* states;
    double* draws;
    int* divergences;
    unsigned* unfinished = nullptr;
    bool isFirst = true;

    WARPFIT_DEVICE void operator()(std::int64_t i) const
    {
        if (!isFirst && states[i].isDone())
            return;
        const int unknowns = batch.model.unknowns();
        const ChainTask task = tasks[i];
        const Piece& piece = batch.pieces[task.piece];
        Nuts<capacity> chain =
            isFirst ? startChain<capacity>(unknowns, approximations + task.piece * approximationLength(unknowns),
                                           options, seed, task)
                    : states[i];
        const Posterior posterior{batch.model, priors + task.piece * unknowns, static_cast<double>(piece.count)};
        Posterior::Evaluation<capacity> at{};
        // Few enough steps for cancellation and a display's watchdog.
        for (std::int64_t steps = 1 + (1 << 16) / (piece.count + 16); steps > 0 && !chain.isDone(); --steps) {
            posterior.evaluate(chain.point(), Sum{batch, i, piece}, at);
            if (chain.take(at.logDensity, at.gradient))
                posterior.keepDraw(chain, draws + i * unknowns * options.draws, options.draws);
        }
        new (states + i) Nuts<capacity>(chain);
        divergences[i] = chain.divergences();
        if (!chain.isDone())
            takeNext(unfinished);
    }
};

class CudaCurveKernels final : public CurveKernels {
public:
    explicit CudaCurveKernels(CudaSlot& slot) : m_slot(slot) {}

    Fits fit(const ModelView& model, const PackedPoints& points, std::span<const double> starts) override
    {
        Fits fits(model.size, points.pieces.size());
        const Batch batch = upload(model, points, points.pieces.size());
        const double* startsOnCard = m_slot.upload(Parameters, starts);
        auto* outcomes = m_slot.allocate<FitOutcome>(Counts, fits.outcomes.size());
        auto* values = m_slot.zeros<double>(Results, fits.points.size() + fits.inverses.size() + 1);
        withCapacity(model.size, [&]<int capacity>() {
            launch(m_slot, batch.threads,
                   FitPieces<capacity>{batch, startsOnCard, outcomes, values, values + fits.points.size()});
        });
        fetch(outcomes, fits.outcomes);
        fetch(values, fits.points);
        fetch(values + fits.points.size(), fits.inverses);
        return fits;
    }

    std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                            std::span<const double> parameters) override
    {
        std::vector<double> sums(points.pieces.size() * model.sumCount());
        const SumPieces work{upload(model, points, points.pieces.size()), m_slot.upload(Parameters, parameters),
                             m_slot.allocate<double>(Results, sums.size())};
        launch(m_slot, work.batch.threads, work);
        fetch(work.sums, sums);
        return sums;
    }

    Chains sample(const ModelView& model, const PackedPoints& points, const ChainBatch& batch) override
    {
        return withCapacity(model.unknowns(),
                            [&]<int capacity>() { return sampleWith<capacity>(model, points, batch); });
    }

private:
    enum BufferName : std::uint8_t {
        Instructions,
        Constants,
        Outputs,
        Values,
        Starts,
        Pieces,
        Scratch,
        Parameters,
        Results,
        Counts,
        Tasks,
        Priors,
        States,
        Unfinished
    };

    template <int capacity>
    Chains sampleWith(const ModelView& model, const PackedPoints& points, const ChainBatch& batch)
    {
        const std::size_t count = batch.tasks.size();
        Chains chains{std::vector<double>(count * model.unknowns() * batch.options.draws), std::vector<int>(count)};
        AdvanceChains<capacity> work{upload(model, points, count),
                                     batch.options,
                                     batch.seed,
                                     m_slot.upload<ChainTask>(Tasks, batch.tasks),
                                     m_slot.upload(Priors, batch.priors),
                                     m_slot.upload(Parameters, batch.approximations),
                                     m_slot.allocate<Nuts<capacity>>(States, count),
                                     m_slot.allocate<double>(Results, chains.draws.size()),
                                     m_slot.allocate<int>(Counts, count)};
        do {
            work.unfinished = m_slot.zeros<unsigned>(Unfinished, 1);
            launch(m_slot, work.batch.threads, work);
            work.isFirst = false;
        } while (m_slot.download(work.unfinished, 1).front() > 0 && !batch.stop.stop_requested());
        throwIfStopped(batch.stop);
        fetch(work.draws, chains.draws);
        fetch(work.divergences, chains.divergences);
        return chains;
    }

    Batch upload(ModelView model, const PackedPoints& points, std::size_t threads)
    {
        formula::TapeView& tape = model.tape;
        tape.instructions = m_slot.upload(Instructions, std::span(tape.instructions, tape.instructionCount));
        tape.constants = m_slot.upload(Constants, std::span(tape.constants, tape.constantCount));
        tape.outputs = m_slot.upload(Outputs, std::span(tape.outputs, tape.outputCount));
        return {model,
                m_slot.upload(Values, points.values),
                m_slot.upload<std::int64_t>(Starts, points.starts),
                m_slot.upload<Piece>(Pieces, points.pieces),
                m_slot.allocate<double>(Scratch, threads * tape.scratchLength(gpuTile)),
                static_cast<std::ptrdiff_t>(threads)};
    }

    template <class T>
    void fetch(const T* onCard, std::vector<T>& values)
    {
        std::ranges::copy(m_slot.download(onCard, values.size()), values.begin());
    }

    CudaSlot& m_slot;
};

} // namespace

std::unique_ptr<CurveKernels> makeCurveKernels(Slot& slot)
{
    return std::make_unique<CudaCurveKernels>(dynamic_cast<CudaSlot&>(slot));
}

} // namespace warpfit::gpu
