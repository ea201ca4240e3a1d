#include "core/analyses/curve_fit/tasks/fit_stage.h"

#include "core/analyses/curve_fit/tasks/qr_refitter.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

#include <deque>

// Fits a batch of curves by least squares, in three steps. The host finds each curve's start (StartFinder). A kernel on
// either device runs Levenberg-Marquardt on the normal equations. The host then refits by QR any curve that failed or
// is ill-conditioned (QrRefitter). A curve of over `longestBatchCurve` points is thinned to that many here, and refined
// on all its points later (long_curves.cpp).
//
// The costs in the plan are tuning choices that affect only scheduling: 8 passes over the points for a fit, 15 for
// finding a built-in model's start, and a GPU that is worth 100 cores.

namespace warpfit::curve_fit {

class FitStage::Worker final : public TypedWorker<Block> {
public:
    Worker(const FitStage& stage, Slot& slot)
        : m_stage(stage), m_model(stage.m_work.model), m_slot(slot), m_kernels(stage.m_work.kernels.make(slot)),
          m_finder(m_model), m_refitter(m_model, stage.m_work.stop)
    {
    }

    std::vector<Block> computeBlocks(IndexRange blocks) override
    {
        const IndexRange range = m_stage.itemsOf(blocks);
        const Fits fits = fit(range, true);
        std::vector<Block> outputs;
        for (std::int64_t block = 0; block < blocks.count; ++block) {
            const IndexRange own = m_stage.itemsOf({blocks.first + block, 1});
            const std::size_t first = own.first - range.first;
            outputs.emplace_back(std::span(fits.outcomes).subspan(first, own.count),
                                 std::span(fits.point(first), fits.point(first + own.count)),
                                 std::span(fits.inverse(first), fits.inverse(first + own.count)));
        }
        return outputs;
    }

    /// A fit agrees if it is within the benchmark's 0.0001 standard errors, or within rounding if the model is exact.
    /// One that is slow or ill-conditioned may end elsewhere on each device, and is not compared.
    std::vector<SampleItem> sample(IndexRange range)
    {
        const int size = m_model.size();
        const Fits fits = fit(range, false);
        std::vector<SampleItem> items;
        for (std::int64_t curve = 0; curve < range.count; ++curve) {
            const FitOutcome& outcome = fits.outcomes[curve];
            SampleItem& item =
                items.emplace_back(SampleItem{.key = curve,
                                              .values = {fits.point(curve), fits.point(curve + 1)},
                                              .isTelling = !needsCare(outcome) && outcome.iterations <= 30});
            if (!item.isTelling)
                continue;
            const CurvePart part = CurvePart::whole(m_stage.m_work.curves, range.first + curve);
            const auto degrees = static_cast<double>(std::min(part.count, longestBatchCurve) - size);
            const double slack = 1e-4 * std::sqrt(outcome.rss / degrees) + 1e-10 * m_model.dataNorm(part);
            for (int i = 0; i < size; ++i)
                item.tolerances.push_back(slack * std::sqrt(fits.inverse(curve)[i * size + i]) +
                                          1e-10 * std::abs(item.values[i]));
        }
        return items;
    }

private:
    Fits fit(IndexRange range, bool isReviewed)
    {
        const curves::CurveSet& all = m_stage.m_work.curves;
        std::deque<curves::CurveSet> thinned;
        std::vector<CurvePart> parts;
        parts.reserve(range.count);
        for (std::int64_t curve = range.first; curve < range.end(); ++curve) {
            parts.push_back(all[curve].count <= longestBatchCurve
                                ? CurvePart::whole(all, curve)
                                : CurvePart::whole(thinned.emplace_back(all.thinned(curve, longestBatchCurve)), 0));
        }
        PackedPoints packed = m_model.residuals.pack(parts, m_runner, m_slot);
        std::vector<StartFinder::Starts> starts;
        starts.reserve(parts.size());
        Numbers firsts;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            packed.pieces[i].dataNorm = m_model.dataNorm(parts[i]);
            std::ranges::copy(starts.emplace_back(m_finder.starts(parts[i])).first, std::back_inserter(firsts));
        }
        Fits fits = m_kernels->fit(m_model.view(), packed, firsts);
        for (std::size_t i = 0; isReviewed && i < parts.size(); ++i) {
            if (parts[i].count > m_model.size())
                m_refitter.review(parts[i], starts[i], m_finder, fits, i);
        }
        return fits;
    }

    const FitStage& m_stage;
    const CurveModel& m_model;
    Slot& m_slot;
    std::unique_ptr<CurveKernels> m_kernels;
    formula::TapeRunner m_runner;
    StartFinder m_finder;
    QrRefitter m_refitter;
};

FitStage::FitStage(FitWork work, std::int64_t count) : m_work(std::move(work)), m_fits(m_work.model.size(), count)
{
    m_plan = planFor(m_work.model, count, m_work.curves.longest(),
                     static_cast<double>(m_work.curves.totalPoints()) / static_cast<double>(m_work.curves.size()));
}

StagePlan FitStage::planFor(const CurveModel& model, std::int64_t curves, std::int64_t points, double meanPoints)
{
    points = formula::padded(std::clamp<std::int64_t>(points, 1, longestBatchCurve));
    const std::int64_t perBlock = std::min<std::int64_t>(longestBatchCurve / points, 256);
    const std::size_t fitBytes = sizeof(FitOutcome) + model.size() * (model.size() + 1) * sizeof(double);
    const std::size_t bytes = points * model.residuals.bytesPerPoint() + 2 * fitBytes;
    const std::size_t solverBytes =
        withCapacity(model.size(), []<int capacity>() { return sizeof(LevenbergMarquardt<capacity>); });
    const double pass = model.secondsPerPass(std::min<double>(meanPoints, longestBatchCurve));
    // The host packs the points and finds the starts, whichever device fits them.
    const double hostSeconds = pass * (model.spec.builtin ? 15 : 0.5);
    return {.name = "Fitting",
            .unit = "fits",
            .work = "curve fits",
            .layout = 1,
            .items = curves,
            .blocks = divideUp(curves, perBlock),
            .itemsPerBlock = perBlock,
            .host = {.bytesPerItem = bytes},
            .gpu = {.bytesPerItem = bytes + solverBytes + gpuScratchBytes(model.view())},
            .resultBytes = curves * fitBytes,
            .gpuBatchItems = std::max<std::int64_t>((1 << 20) / points, 1024),
            .cpuSecondsPerItem = hostSeconds + 8 * pass,
            .gpuCost = gpuCostOf(8 * pass, hostSeconds, bytes)};
}

std::unique_ptr<BlockWorker> FitStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

void FitStage::take(std::int64_t number, Block block)
{
    const std::int64_t first = itemsOf({number, 1}).first;
    const auto [outcomes, points, inverses] = block.arrays();
    std::ranges::copy(outcomes, m_fits.outcomes.begin() + first);
    std::ranges::copy(points, m_fits.point(first));
    std::ranges::copy(inverses, m_fits.inverse(first));
}

std::vector<KernelSample> FitStage::samples() const
{
    const std::int64_t perPart = std::min<std::int64_t>(m_plan.itemsPerBlock, 32);
    const auto compute = [this, perPart](Slot& slot, std::int64_t part) {
        return Worker(*this, slot).sample({part * perPart, std::min(perPart, m_plan.items - part * perPart)});
    };
    return {{.kernel = concat("curve fits ", capacityText(m_work.model.size())),
             .parts = std::min<std::int64_t>(divideUp(m_plan.items, perPart), 64),
             .timedItems = std::min(perPart, m_plan.items),
             .compute = compute}};
}

GpuCost gpuCostOf(double cpuSeconds, double hostSeconds, std::size_t linkBytes)
{
    constexpr double gpuInCores = 100;
    return {.secondsPerItem = cpuSeconds / gpuInCores,
            .serialSeconds = cpuSeconds * gpuThreadSlowdown,
            .linkBytesPerItem = static_cast<double>(linkBytes),
            .hostSecondsPerItem = hostSeconds,
            .needsDouble = true};
}

std::string capacityText(int unknowns)
{
    return concat("of up to ", withCapacity(unknowns, []<int capacity>() { return capacity; }), " unknowns");
}

std::size_t gpuScratchBytes(const ModelView& model)
{
    return model.tape.scratchLength(gpuTile) * sizeof(double);
}

} // namespace warpfit::curve_fit
