#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/engine/progress.h"
#include "core/formula/tape.h"

#include <list>
#include <utility>

// Runs the fits and chains of solvers.h on one CPU thread. The solvers are scalar, and SIMD is used across a curve's
// points when the sums rᵀr, Jᵀr and JᵀJ are computed. Chains run a few at a time, with their steps interleaved. Each
// has its own random stream, so the grouping does not change the draws.

namespace warpfit::curve_fit {
namespace {

/// The curve-fitting kernels of one CPU slot.
class CpuCurveKernels final : public CurveKernels {
    auto sumOver(const ModelView& model, formula::Points points)
    {
        return [this, &model, points](const double* parameters, int rows, double* sums) {
            m_runner.sumProducts(model.tape, parameters, points, rows, sums);
        };
    }

public:
    Fits fit(const ModelView& model, const PackedPoints& points, std::span<const double> starts) override
    {
        Fits fits(model.size, points.pieces.size());
        if (model.size == 2)
            fitAll<2, ExactSize<2>>(model, points, starts, fits);
        else if (model.size == 3)
            fitAll<3, ExactSize<3>>(model, points, starts, fits);
        else if (model.size == 4)
            fitAll<4, ExactSize<4>>(model, points, starts, fits);
        else
            withCapacity(model.size, [&]<int capacity>() { fitAll<capacity, int>(model, points, starts, fits); });
        return fits;
    }

    std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                            std::span<const double> parameters) override
    {
        std::vector<double> sums(points.pieces.size() * model.sumCount());
        for (std::size_t i = 0; i < points.pieces.size(); ++i)
            sumOver(model, points.of(i))(parameters.data() + i * model.size, model.tape.outputCount,
                                         &sums[i * model.sumCount()]);
        return sums;
    }

    Chains sample(const ModelView& model, const PackedPoints& points, const ChainBatch& batch) override
    {
        const std::size_t count = batch.tasks.size();
        Chains chains{std::vector<double>(count * model.unknowns() * batch.options.draws), std::vector<int>(count)};
        withCapacity(model.unknowns(), [&]<int capacity>() {
            for (std::size_t first = 0; first < count; first += chainsAbreast)
                runAbreast<capacity>(model, points, batch, first, chains);
        });
        return chains;
    }

private:
    /// Fits a few pieces at a time. Each step of a solver waits for the one before, so they take their steps in turn,
    /// which lets the processor overlap them.
    template <int capacity, class Size>
    void fitAll(const ModelView& model, const PackedPoints& points, std::span<const double> starts, Fits& fits)
    {
        constexpr std::size_t abreast = 4;
        std::vector<Solver<capacity, Size>> solvers;
        std::array<std::array<double, (capacity + 1) * (capacity + 2) / 2>, abreast> sums{};
        for (std::size_t first = 0; first < points.pieces.size(); first += abreast) {
            solvers.clear();
            for (std::size_t i = first; i < std::min(first + abreast, points.pieces.size()); ++i)
                solvers.push_back(startFit<capacity, Size>(model, points.pieces[i], starts.data() + i * model.size));
            const auto isRunning = [&](std::size_t k) {
                return solvers[k].state() == SolverState::Running && points.pieces[first + k].count > 0;
            };
            for (bool goesOn = true; std::exchange(goesOn, false);) {
                for (std::size_t k = 0; k < solvers.size(); ++k) {
                    if (isRunning(k))
                        m_runner.sumProducts(model.tape, solvers[k].trial(), points.of(first + k), model.size + 1,
                                             sums[k].data());
                }
                for (std::size_t k = 0; k < solvers.size(); ++k) {
                    if (isRunning(k))
                        solvers[k].take(sums[k].data());
                    goesOn = goesOn || isRunning(k);
                }
            }
            for (std::size_t k = 0; k < solvers.size(); ++k) {
                if (points.pieces[first + k].count > 0)
                    fits.outcomes[first + k] =
                        report(solvers[k], model.size, fits.point(first + k), fits.inverse(first + k));
            }
        }
    }

    template <int capacity>
    struct Chain {
        std::size_t number;
        formula::Points points;
        Posterior posterior;
        Nuts<capacity> sampler;
        Posterior::Evaluation<capacity> at{};
    };

    /// Runs up to `chainsAbreast` chains, from number `first` on. Each part of a leapfrog step depends on the previous
    /// part, so the chains take each part in turn, which lets the processor overlap them.
    template <int capacity>
    void runAbreast(const ModelView& model, const PackedPoints& points, const ChainBatch& batch, std::size_t first,
                    Chains& results)
    {
        const std::ptrdiff_t unknowns = model.unknowns();
        std::list<Chain<capacity>> chains;
        for (std::size_t i = first; i < std::min(first + chainsAbreast, batch.tasks.size()); ++i) {
            const ChainTask& task = batch.tasks[i];
            const formula::Points own = points.of(task.piece);
            const double* guess =
                &batch.approximations[std::size_t{1} * task.piece * approximationLength(model.unknowns())];
            chains.push_back({i,
                              own,
                              {model, &batch.priors[task.piece * unknowns], static_cast<double>(own.count)},
                              startChain<capacity>(model.unknowns(), guess, batch.options, batch.seed, task)});
        }
        while (!chains.empty()) {
            throwIfStopped(batch.stop);
            for (Chain<capacity>& chain : chains)
                chain.posterior.takePriors(chain.sampler.point(), chain.at);
            for (Chain<capacity>& chain : chains)
                m_runner.sumProducts(model.tape, chain.at.values, chain.points, 1, chain.at.sums);
            for (Chain<capacity>& chain : chains) {
                chain.posterior.takeSums(chain.at);
                chain.sampler.receive(chain.at.logDensity, chain.at.gradient);
            }
            for (Chain<capacity>& chain : chains)
                chain.sampler.weigh();
            chains.remove_if([&](Chain<capacity>& chain) {
                if (!chain.sampler.proceed())
                    return false;
                chain.posterior.keepDraw(chain.sampler, &results.draws[chain.number * unknowns * batch.options.draws],
                                         batch.options.draws);
                results.divergences[chain.number] = chain.sampler.divergences();
                return chain.sampler.isDone();
            });
        }
    }

    formula::TapeRunner m_runner;
};

} // namespace

std::unique_ptr<CurveKernels> makeCpuCurveKernels()
{
    return std::make_unique<CpuCurveKernels>();
}

std::unique_ptr<CurveKernels> cpuCurveKernels(Slot& /*slot*/)
{
    return makeCpuCurveKernels();
}

} // namespace warpfit::curve_fit
