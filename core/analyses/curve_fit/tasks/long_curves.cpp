#include "core/analyses/curve_fit/tasks/long_curves.h"

#include "core/analyses/curve_fit/intervals/fit_report.h"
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

/// Computes the sums of some trials.
class SumStage final : public TypedStage<TypedBlock<double>> {
public:
    SumStage(const FitWork& work, const std::vector<CurvePart>& curves, const Trials& trials, int step)
        : sums(trials.count() * sumCount(trials.size)), m_work(work), m_curves(curves), m_trials(trials),
          m_view(work.model.view(work.model.residuals))
    {
        const std::size_t bytes = work.model.columns.bytesPerPoint();
        m_plan = {.name = concat("Refining, step ", step),
                  .unit = "points",
                  .work = "long curves",
                  .layout = 2,
                  .itemsPerBlock = longestBatchCurve,
                  .host = {.bytesPerItem = bytes},
                  .gpu = {.bytesPerItem = bytes + 1 + 2 * gpuScratchBytes(m_view) / piecePoints},
                  .gpuBatchItems = 1 << 22,
                  .cpuSecondsPerItem = work.model.secondsPerPass(1e6) / 1e6};
        m_plan.gpuCost = gpuCostOf(m_plan.cpuSecondsPerItem, m_plan.cpuSecondsPerItem / 4, bytes);
        for (std::size_t trial = 0; trial < trials.count(); ++trial) {
            const std::int64_t count = curves[trials.problems[trial]].count;
            for (std::int64_t first = 0; first < count; first += longestBatchCurve)
                m_blocks.push_back({trial, {first, std::min(longestBatchCurve, count - first)}});
            m_plan.items += count;
        }
        m_plan.blocks = std::ssize(m_blocks);
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override { return m_blocks[block].points.count; }
    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t block) {
            return std::vector{
                sampleOfSums(std::get<Numbers>(Worker(*this, slot).computeBlocks({block, 1}).front().arrays()),
                             m_view.size, m_work.model.dataNorm(m_curves[m_trials.problems[m_blocks[block].trial]]))};
        };
        return {{.kernel = "the sums of long curves", .timedItems = itemsIn(0), .compute = compute}};
    }

    Numbers sums;

private:
    void take(std::int64_t number, Block block) override
    {
        double* own = &sums[m_blocks[number].trial * m_view.sumCount()];
        std::ranges::transform(std::get<Numbers>(block.arrays()), std::span(own, m_view.sumCount()), own, std::plus{});
    }

    /// The number of points that one GPU thread sums.
    static constexpr std::int64_t piecePoints = 256;

    struct Stretch {
        std::size_t trial;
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
            const Trials& trials = m_stage.m_trials;
            const std::span<const Stretch> own = std::span(m_stage.m_blocks).subspan(blocks.first, blocks.count);
            std::vector<CurvePart> parts;
            Numbers parameters;
            for (const auto& [trial, points] : own) {
                const CurvePart& whole = m_stage.m_curves[trials.problems[trial]];
                for (std::int64_t first = points.first; first < points.end(); first += piecePoints) {
                    parts.push_back(
                        {whole.set, whole.curve, first, std::min(piecePoints, points.end() - first), whole.constants});
                    parameters.insert(parameters.end(), trials.point(trial), trials.point(trial + 1));
                }
            }
            Numbers unused;
            const Numbers ofPieces =
                m_kernels->sum(view, m_stage.m_work.model.columns.pack(parts, m_runner, &m_slot, unused), parameters);

            std::vector<Block> outputs;
            auto next = ofPieces.begin();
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
    const std::vector<CurvePart>& m_curves;
    const Trials& m_trials;
    ModelView m_view;
    std::vector<Stretch> m_blocks;
};

/// Long curves as problems whose sums are stages.
class LongCurves final : public Objective {
public:
    LongCurves(const FitWork& work, const std::vector<CurvePart>& curves) : m_work(work), m_curves(curves) {}

    [[nodiscard]] int size() const override { return m_work.model.size(); }
    [[nodiscard]] LeastSquaresProblem problem(int number) const override
    {
        return {size(), m_work.model.lower.data(), m_work.model.upper.data(), m_work.model.dataNorm(m_curves[number])};
    }

    [[nodiscard]] Numbers sums(const Trials& trials) override
    {
        SumStage stage(m_work, m_curves, trials, ++m_steps);
        m_work.context.dispatcher().run(stage);
        return std::move(stage.sums);
    }

    double derivedAt(int number, int which, const double* point, double* gradient) override
    {
        return m_derived.at(m_work.model, which, point, m_curves[number].constants, gradient);
    }

private:
    const FitWork& m_work;
    const std::vector<CurvePart>& m_curves;
    DerivedValues m_derived;
    int m_steps = 0;
};

} // namespace

void refineLongCurves(const FitWork& work, std::span<const std::int64_t> curves, FitRows& rows)
{
    const CurveModel& model = work.model;
    Integers numbers;
    std::vector<std::size_t> places;
    Trials starts{model.size()};
    for (std::size_t i = 0; i < curves.size(); ++i) {
        if (work.input.counts[curves[i]] > longestBatchCurve && rows.isFitted(i)) {
            starts.add(static_cast<int>(places.size()), rows.point(i).data());
            numbers.push_back(curves[i]);
            places.push_back(i);
        }
    }
    if (places.empty())
        return;
    LoadedCurves loaded = work.input.load(numbers, model.spec);
    for (std::size_t i = 0; i < places.size() && model.spec.noise == Noise::Robust; ++i)
        loaded.parts[i].constants.push_back(1 / rows.row(places[i])[FitRows::NoiseSd]);
    LongCurves objective(work, loaded.parts);
    const Fits fits = fitInStep(objective, starts, {});

    parallelFor(std::ssize(places), work.context.performance().threads, [&](std::int64_t i) {
        CurveBatch batch(model, {loaded.parts[i]}, {.stop = work.context.stopToken()});
        BestFits best{{model.size(), 1}};
        best.fits.assign(0, fits, i);
        if (needsCare(fits.outcomes[i]) && fits.outcomes[i].state != SolverState::BadStart)
            best.fits = batch.fitByQr(0, fits.point(i), {});
        if (model.spec.noise == Noise::Robust)
            settleScales(batch, best.fits);
        best.fits.outcomes.front().iterations += static_cast<int>(rows.row(places[i])[FitRows::Iterations]);
        best.goodness = {goodnessOf(batch, 0, best.fits.point(0))};
        std::ranges::copy(reportFits(batch, std::move(best)).values, rows.row(places[i]));
    });
}

} // namespace warpfit::curve_fit
