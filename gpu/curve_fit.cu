#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/formula/tape_kernel.h"
#include "gpu/bounded_launch.cuh"
#include "gpu/kernels.h"
#include "gpu/tape_cost.h"

#include <algorithm>
#include <new>

// Runs the solvers of core/analyses/curve_fit/kernel/solvers.h on a GPU, in double precision. One thread handles one
// fit, one chain, or one piece of a long curve. A thread that uses up its launch's budget saves its solver, and resumes
// in the next launch (core/math/launch_budget.h). An item whose single step is too long for a launch is redone on the
// CPU.

namespace warpfit::gpu {
namespace {

using namespace curve_fit;

/// A model and a batch's points, on the card.
struct Batch {
    ModelView model;
    const double* values;
    const std::int64_t* starts;
    const Piece* pieces;
    double* scratch; ///< the threads' scratch arrays, interleaved
    std::ptrdiff_t threads;
    float instructionsPerPoint;
};

/// One thread's sums over a piece. It is kept out of line, so that all the solvers share one interpreter.
struct Sum {
    const Batch& batch;
    std::int64_t thread;
    const Piece& piece;

    WARPFIT_NOINLINE void operator()(const double* parameters, int rows, double* sums) const
    {
        spend(piece.count + gpuTile,
              batch.instructionsPerPoint + instructionsPerProduct * batch.model.tape.productCount(rows));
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
    Solver<capacity>* paused;

    __device__ bool operator()(std::int64_t i, bool isNew) const
    {
        const int size = batch.model.size;
        const Piece& piece = batch.pieces[i];
        if (piece.count == 0) {
            outcomes[i] = {};
            return true;
        }
        auto solver = isNew ? startFit<capacity>(batch.model, piece, starts + i * size) : paused[i];
        if (!advanceFit(solver, size, Sum{batch, i, piece})) {
            new (paused + i) Solver<capacity>(solver);
            return false;
        }
        outcomes[i] = report(solver, size, points + i * size, inverses + i * size * size);
        return true;
    }
};

struct SumPieces {
    Batch batch;
    const double* parameters;
    double* sums;

    __device__ bool operator()(std::int64_t i, bool /*isNew*/) const
    {
        Sum{batch, i, batch.pieces[i]}(parameters + i * batch.model.size, batch.model.tape.outputCount,
                                       sums + i * batch.model.sumCount());
        return true;
    }
};

template <int capacity>
struct AdvanceChains {
    Batch batch;
    SamplerOptions options;
    std::uint64_t seed;
    const ChainTask* tasks;
    const BoundedPrior* priors;
    const double* approximations;
    Nuts<capacity>* paused;
    double* draws;
    int* divergences;

    __device__ bool operator()(std::int64_t i, bool isNew) const
    {
        const int unknowns = batch.model.unknowns();
        const ChainTask task = tasks[i];
        const Piece& piece = batch.pieces[task.piece];
        Nuts<capacity> chain =
            isNew ? startChain<capacity>(unknowns, approximations + task.piece * approximationLength(unknowns), options,
                                         seed, task)
                  : paused[i];
        const Posterior posterior{batch.model, priors + task.piece * unknowns, static_cast<double>(piece.count)};
        Posterior::Evaluation<capacity> at{};
        do {
            posterior.evaluate(chain.point(), Sum{batch, i, piece}, at);
            if (chain.take(at.logDensity, at.gradient))
                posterior.keepDraw(chain, draws + i * unknowns * options.draws, options.draws);
        } while (!chain.isDone() && !shouldPause());
        if (!chain.isDone())
            new (paused + i) Nuts<capacity>(chain);
        divergences[i] = chain.divergences();
        return chain.isDone();
    }
};

PackedPoints pieceOf(const PackedPoints& points, std::int64_t piece)
{
    return {points.values, points.starts, {points.pieces[piece]}};
}

class CudaCurveKernels final : public CurveKernels {
public:
    CudaCurveKernels(CudaSlot& slot, std::unique_ptr<CurveKernels> onCpu) : m_slot(slot), m_onCpu(std::move(onCpu)) {}

    Fits fit(const ModelView& model, const PackedPoints& points, std::span<const double> starts) override
    {
        const int size = model.size;
        Fits fits(size, points.pieces.size());
        const Batch batch = upload(model, points, points.pieces.size());
        const double* startsOnCard = m_slot.upload(Parameters, starts);
        auto* outcomes = m_slot.allocate<FitOutcome>(Counts, fits.outcomes.size());
        auto* values = m_slot.allocate<double>(Results, fits.points.size() + fits.inverses.size() + 1);
        const std::vector<std::int64_t> tooLong = withCapacity(size, [&]<int capacity>() {
            return launchBounded(m_slot, batch.threads,
                                 FitPieces<capacity>{batch, startsOnCard, outcomes, values, values + fits.points.size(),
                                                     m_slot.allocate<Solver<capacity>>(States, batch.threads)});
        });
        fetch(outcomes, fits.outcomes);
        fetch(values, fits.points);
        fetch(values + fits.points.size(), fits.inverses);
        for (const std::int64_t i : tooLong)
            fits.assign(i, m_onCpu->fit(model, pieceOf(points, i), starts.subspan(i * size, size)));
        for (std::size_t i = 0; i < fits.outcomes.size(); ++i) {
            if (fits.outcomes[i].state == SolverState::BadStart) // the card wrote no point or inverse
                fits.assign(i, Fits(size, 1));
        }
        return fits;
    }

    std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                            std::span<const double> parameters) override
    {
        std::vector<double> sums(points.pieces.size() * model.sumCount());
        const SumPieces work{upload(model, points, points.pieces.size()), m_slot.upload(Parameters, parameters),
                             m_slot.allocate<double>(Results, sums.size())};
        const std::vector<std::int64_t> tooLong = launchBounded(m_slot, work.batch.threads, work);
        fetch(work.sums, sums);
        for (const std::int64_t i : tooLong) {
            std::ranges::copy(m_onCpu->sum(model, pieceOf(points, i), parameters.subspan(i * model.size, model.size)),
                              &sums[i * model.sumCount()]);
        }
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
        States
    };

    template <int capacity>
    Chains sampleWith(const ModelView& model, const PackedPoints& points, const ChainBatch& batch)
    {
        const std::size_t count = batch.tasks.size();
        Chains chains{std::vector<double>(count * model.unknowns() * batch.options.draws), std::vector<int>(count)};
        const AdvanceChains<capacity> work{upload(model, points, count),
                                           batch.options,
                                           batch.seed,
                                           m_slot.upload<ChainTask>(Tasks, batch.tasks),
                                           m_slot.upload(Priors, batch.priors),
                                           m_slot.upload(Parameters, batch.approximations),
                                           m_slot.allocate<Nuts<capacity>>(States, count),
                                           m_slot.allocate<double>(Results, chains.draws.size()),
                                           m_slot.allocate<int>(Counts, count)};
        const std::vector<std::int64_t> tooLong = launchBounded(m_slot, work.batch.threads, work, batch.stop);
        fetch(work.draws, chains.draws);
        fetch(work.divergences, chains.divergences);

        ChainBatch rest = batch;
        rest.tasks.clear();
        for (const std::int64_t i : tooLong)
            rest.tasks.push_back(batch.tasks[i]);
        const Chains fromCpu = m_onCpu->sample(model, points, rest);
        const std::size_t length = chains.draws.size() / count;
        for (std::size_t i = 0; i < tooLong.size(); ++i) {
            std::copy_n(&fromCpu.draws[i * length], length, &chains.draws[tooLong[i] * length]);
            chains.divergences[tooLong[i]] = fromCpu.divergences[i];
        }
        return chains;
    }

    Batch upload(ModelView model, const PackedPoints& points, std::size_t threads)
    {
        formula::TapeView& tape = model.tape;
        const float instructions = instructionsPerPoint(tape);
        tape.instructions = m_slot.upload(Instructions, std::span(tape.instructions, tape.instructionCount));
        tape.constants = m_slot.upload(Constants, std::span(tape.constants, tape.constantCount));
        tape.outputs = m_slot.upload(Outputs, std::span(tape.outputs, tape.outputCount));
        if (points.identity != m_uploaded)
            m_values = m_slot.upload(Values, points.values);
        m_uploaded = points.identity;
        return {model,
                m_values,
                m_slot.upload<std::int64_t>(Starts, points.starts),
                m_slot.upload<Piece>(Pieces, points.pieces),
                m_slot.allocate<double>(Scratch, threads * tape.scratchLength(gpuTile)),
                static_cast<std::ptrdiff_t>(threads),
                instructions};
    }

    template <class T>
    void fetch(const T* onCard, std::vector<T>& values)
    {
        std::ranges::copy(m_slot.download(onCard, values.size()), values.begin());
    }

    CudaSlot& m_slot;
    std::unique_ptr<CurveKernels> m_onCpu;
    std::uint64_t m_uploaded = 0; ///< the identity of the points that are on the card
    const double* m_values = nullptr;
};

} // namespace

std::unique_ptr<CurveKernels> makeCurveKernels(Slot& slot, std::unique_ptr<CurveKernels> onCpu)
{
    return std::make_unique<CudaCurveKernels>(dynamic_cast<CudaSlot&>(slot), std::move(onCpu));
}

} // namespace warpfit::gpu
