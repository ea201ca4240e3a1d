#include "core/analyses/curve_fit/curve_kernel.h"
#include "core/analyses/curve_fit/curve_kernels.h"
#include "core/engine/progress.h"
#include "core/formula/tape.h"

namespace warpfit::curve_fit {
namespace {

/// The solvers are scalar; the lanes run over a curve's points.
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
        withCapacity(model.size, [&]<int capacity>() {
            for (std::size_t i = 0; i < points.pieces.size(); ++i) {
                fits.outcomes[i] = fitCurve<capacity>(model, points.pieces[i], sumOver(model, points.of(i)),
                                                      starts.data() + i * model.size, fits.point(i), fits.inverse(i));
            }
        });
        return fits;
    }

    std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                            std::span<const double> parameters) override
    {
        std::vector<double> sums(points.pieces.size() * model.sumCount());
        for (std::size_t i = 0; i < points.pieces.size(); ++i)
            sumOver(model, points.of(i))(parameters.data() + i * model.size, model.size + 1,
                                         &sums[i * model.sumCount()]);
        return sums;
    }

    Chains sample(const ModelView& model, const PackedPoints& points, const ChainBatch& batch) override
    {
        const int unknowns = model.unknowns();
        const std::size_t length = std::size_t{1} * unknowns * batch.options.draws;
        Chains chains{std::vector<double>(batch.tasks.size() * length)};
        withCapacity(unknowns, [&]<int capacity>() {
            for (const ChainTask& task : batch.tasks) {
                const std::int64_t count = points.pieces[task.piece].count;
                const Posterior posterior{model, batch.priors.data() + task.piece * unknowns,
                                          static_cast<double>(count)};
                Nuts<capacity> chain =
                    startChain<capacity>(unknowns, &batch.approximations[task.piece * approximationLength(unknowns)],
                                         batch.options, batch.seed, task);
                while (!chain.isDone()) {
                    throwIfStopped(batch.stop);
                    advanceChain(chain, posterior, sumOver(model, points.of(task.piece)), 1 + (1 << 18) / count,
                                 chains.draws.data() + chains.divergences.size() * length, batch.options.draws);
                }
                chains.divergences.push_back(chain.divergences());
            }
        });
        return chains;
    }

private:
    formula::TapeRunner m_runner;
};

} // namespace

std::unique_ptr<CurveKernels> cpuCurveKernels(Slot& /*slot*/)
{
    return std::make_unique<CpuCurveKernels>();
}

} // namespace warpfit::curve_fit
