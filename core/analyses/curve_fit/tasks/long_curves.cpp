#include "core/analyses/curve_fit/tasks/long_curves.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/analyses/curve_fit/tasks/qr_refitter.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/engine/typed_stage.h"

// Levenberg-Marquardt for curves that are too long for one thread. The solver needs only rᵀr, Jᵀr and JᵀJ, which are
// sums over the points. So it runs on the host, starting from the fit to the thinned curve, and each of its steps
// computes the sums in parallel. Pieces of 256 points (a tuning choice) are added into blocks, and blocks into the
// total, in a fixed order, so the result does not depend on the number of threads. A fit that fails or is
// ill-conditioned goes on by QR.

namespace warpfit::curve_fit {
namespace {

struct LongFit {
    std::int64_t curve;
    LevenbergMarquardt<maxUnknowns> solver;
    Numbers sums;
};

/// Computes rᵀr, Jᵀr and JᵀJ at the trial point of each fit that is still running.
class SumStage final : public TypedStage<TypedBlock<double>> {
public:
    SumStage(const FitWork& work, std::vector<LongFit>& fits, int pass) : m_work(work), m_view(work.model.view())
    {
        m_plan = {.name = concat("Refining, step ", pass),
                  .unit = "points",
                  .work = "long curves",
                  .layout = 1,
                  .itemsPerBlock = longestBatchCurve,
                  .host = {.bytesPerItem = work.model.residuals.bytesPerPoint()},
                  .gpu = {.bytesPerItem =
                              work.model.residuals.bytesPerPoint() + 1 + 2 * gpuScratchBytes(m_view) / piecePoints},
                  .gpuBatchItems = 1 << 22,
                  .cpuSecondsPerItem = work.model.secondsPerPass(1e6) / 1e6};
        m_plan.gpuCost = gpuCostOf(m_plan.cpuSecondsPerItem, m_plan.cpuSecondsPerItem / 4, m_plan.host.bytesPerItem);
        for (LongFit& fit : fits) {
            const std::int64_t count = fit.solver.state() == SolverState::Running ? work.curves[fit.curve].count : 0;
            fit.sums.assign(m_view.sumCount(), 0);
            for (std::int64_t first = 0; first < count; first += longestBatchCurve)
                m_blocks.push_back({&fit, {first, std::min(longestBatchCurve, count - first)}});
            m_plan.items += count;
        }
        m_plan.blocks = std::ssize(m_blocks);
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return m_blocks[block].points.count; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    /// A GPU's sum of products agrees with the CPU's if it is within a millionth of its Cauchy-Schwarz bound, with an
    /// allowance for the rounding of the residuals.
    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t block) {
            SampleItem item{.values = std::get<Numbers>(Worker(*this, slot).computeBlocks({block, 1}).front().arrays()),
                            .isTelling = true};
            const int rows = m_view.size + 1;
            Numbers norms;
            for (int row = 0; row < rows; ++row)
                norms.push_back(std::sqrt(item.values[m_view.tape.productCount(row)]));
            norms.front() += 1e-4 * m_work.model.dataNorm(CurvePart::whole(m_work.curves, m_blocks[block].fit->curve));
            for (int row = 0; row < rows; ++row) {
                for (int column = row; column < rows; ++column)
                    item.tolerances.push_back(1e-6 * norms[row] * (norms[column] + 1e-6 * std::ranges::max(norms)));
            }
            return std::vector{item};
        };
        return {{.kernel = "the sums of long curves", .timedItems = itemsIn(0), .compute = compute}};
    }

private:
    void take(std::int64_t number, Block block) override
    {
        Numbers& sums = m_blocks[number].fit->sums;
        std::ranges::transform(sums, std::get<Numbers>(block.arrays()), sums.begin(), std::plus{});
    }

    /// The number of points that one GPU thread sums.
    static constexpr std::int64_t piecePoints = 256;

    struct Stretch {
        LongFit* fit;
        IndexRange points;
    };

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const SumStage& stage, Slot& slot)
            : m_stage(stage), m_slot(slot), m_kernels(stage.m_work.kernels.make(slot))
        {
        }

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            const ModelView& view = m_stage.m_view;
            const std::span<const Stretch> own = std::span(m_stage.m_blocks).subspan(blocks.first, blocks.count);
            std::vector<CurvePart> parts;
            Numbers parameters;
            for (const auto& [fit, points] : own) {
                for (std::int64_t first = points.first; first < points.end(); first += piecePoints) {
                    parts.push_back(
                        {&m_stage.m_work.curves, fit->curve, first, std::min(piecePoints, points.end() - first)});
                    parameters.insert(parameters.end(), fit->solver.trial(), fit->solver.trial() + view.size);
                }
            }
            const Numbers sums =
                m_kernels->sum(view, m_stage.m_work.model.residuals.pack(parts, m_runner, m_slot), parameters);

            std::vector<Block> outputs;
            auto next = sums.begin();
            for (const Stretch& block : own) {
                Numbers total(view.sumCount());
                for (std::int64_t done = 0; done < block.points.count; done += piecePoints, next += view.sumCount())
                    std::transform(total.begin(), total.end(), next, total.begin(), std::plus{});
                outputs.emplace_back(total);
            }
            return outputs;
        }

    private:
        const SumStage& m_stage;
        Slot& m_slot;
        std::unique_ptr<CurveKernels> m_kernels;
        formula::TapeRunner m_runner;
    };

    const FitWork& m_work;
    ModelView m_view;
    std::vector<Stretch> m_blocks;
};

} // namespace

void refineLongCurves(const FitWork& work, RunContext& context, Fits& fits)
{
    const ModelView view = work.model.view();
    std::vector<LongFit> longFits;
    for (std::int64_t curve = 0; curve < work.curves.size(); ++curve) {
        if (work.curves[curve].count > longestBatchCurve && fits.outcomes[curve].state != SolverState::BadStart) {
            const double norm = work.model.dataNorm(CurvePart::whole(work.curves, curve));
            longFits.push_back({curve, {{view.size, view.lower, view.upper, norm}, fits.point(curve)}});
        }
    }
    const auto isRunning = [](const LongFit& fit) { return fit.solver.state() == SolverState::Running; };
    for (int pass = 1; std::ranges::any_of(longFits, isRunning); ++pass) {
        SumStage stage(work, longFits, pass);
        context.dispatcher().run(stage);
        for (LongFit& fit : longFits) {
            if (isRunning(fit))
                fit.solver.take(fit.sums.data());
        }
    }
    parallelFor(std::ssize(longFits), context.performance().threads, [&](std::int64_t i) {
        const std::int64_t curve = longFits[i].curve;
        FitOutcome& outcome = fits.outcomes[curve];
        const int earlier = outcome.iterations;
        outcome = report(longFits[i].solver, view.size, fits.point(curve), fits.inverse(curve));
        outcome.iterations += earlier;
        if (needsCare(outcome))
            QrRefitter(work.model, work.stop).resume(CurvePart::whole(work.curves, curve), fits, curve, 100);
    });
}

} // namespace warpfit::curve_fit
