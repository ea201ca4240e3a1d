#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/analyses/curve_fit/kernel/simd_routines.h"
#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/engine/progress.h"
#include "core/formula/tape.h"

#include <list>

// Runs the fits and chains of solvers.h on one CPU thread. Fits and sums are in simd_routines.cpp. The sampler is
// scalar, and uses SIMD across a curve's points. Chains run a few at a time, with their steps interleaved. Each has its
// own random stream, so the grouping does not change the draws.

namespace warpfit::curve_fit {
namespace {

/// The curve-fitting kernels of one CPU slot.
class CpuCurveKernels final : public CurveKernels {
public:
    explicit CpuCurveKernels(SimdSet set) : m_routines(WARPFIT_FOR_SIMD_SET(set, curveRoutines)), m_runner(set) {}

    Fits fit(const ModelView& model, const PackedPoints& points, std::span<const double> starts) override
    {
        Fits fits(model.size, points.pieces.size());
        m_routines.fit(passesOf(model, points, starts), fits.outcomes.data(), fits.points.data(), fits.inverses.data());
        return fits;
    }

    std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                            std::span<const double> parameters) override
    {
        std::vector<double> sums(points.pieces.size() * model.sumCount());
        m_routines.sum(passesOf(model, points, parameters), sums.data());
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
    Passes passesOf(const ModelView& model, const PackedPoints& points, std::span<const double> parameters)
    {
        Passes passes{.model = model,
                      .values = points.values.data(),
                      .starts = points.starts.data(),
                      .columns = static_cast<int>(points.starts.size()),
                      .pieces = points.pieces.data(),
                      .count = std::ssize(points.pieces),
                      .parameters = parameters.data()};
        m_scratch.resize(std::max(m_scratch.size(), passes.scratchLength()));
        passes.scratch = m_scratch.data();
        return passes;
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

    const CurveRoutines& m_routines;
    std::vector<LaneStorage> m_scratch;
    formula::TapeRunner m_runner;
};

} // namespace

std::unique_ptr<CurveKernels> makeCpuCurveKernels(SimdSet set)
{
    return std::make_unique<CpuCurveKernels>(set);
}

std::unique_ptr<CurveKernels> cpuCurveKernels(Slot& /*slot*/)
{
    return makeCpuCurveKernels();
}

} // namespace warpfit::curve_fit
