#include "core/analyses/curve_fit/tasks/fit_stage.h"

#include "core/analyses/curve_fit/intervals/fit_report.h"
#include "core/analyses/curve_fit/tasks/long_curves.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/typed_stage.h"
#include "core/math/statistics.h"

// Runs work on batches of curves as a stage. The work's logic is on the host, and its passes over many curves run on
// the slot's device (CurveBatch).
//
// The costs in the plan are tuning choices that affect only scheduling: the passes that a fit takes, a quarter of the
// work staying on the host, blocks of about 2 ms, and a GPU that is worth 100 cores.

namespace warpfit::curve_fit {
namespace {

StagePlan planOf(const CurveModel& model, const CurvePass& pass, std::int64_t curves, std::int64_t longest,
                 double meanPoints)
{
    const std::int64_t points = formula::padded(std::max<std::int64_t>(longest, 1));
    const double seconds = pass.evaluations * model.secondsPerPass(meanPoints);
    const auto perBlock = std::clamp<std::int64_t>(
        std::min(longestBatchCurve / points, std::int64_t{std::llround(2e-3 / seconds)}), 1, 256);
    const std::size_t bytes =
        points * (model.columns.bytesPerPoint() + sizeof(double)) + 4 * pass.width * sizeof(double);
    const int size = std::min(model.size(), maxUnknowns);
    const std::size_t trialBytes = withCapacity(size, []<int capacity>() { return sizeof(Solver<capacity>); }) +
                                   gpuScratchBytes(model.view(model.residuals)) + 2 * sumCount(size) * sizeof(double);
    return {.name = pass.name,
            .unit = "fits",
            .work = "curve fits",
            .layout = 3,
            .items = curves,
            .blocks = divideUp(curves, perBlock),
            .itemsPerBlock = perBlock,
            .host = {.bytesPerItem = bytes},
            .gpu = {.fixedBytes = maxTrialsAtOnce * trialBytes, .bytesPerItem = bytes + trialBytes},
            .resultBytes = curves * pass.width * sizeof(double),
            .gpuBatchItems = std::max<std::int64_t>((1 << 20) / points, 1024),
            .stopsWithinBatch = true,
            .cpuSecondsPerItem = seconds,
            .gpuCost = gpuCostOf(0.75 * seconds, (model.size() > maxParameters ? 1 : 0.25) * seconds, bytes),
            .checkpointPolicy = pass.isKept ? CheckpointPolicy::Blocks : CheckpointPolicy::Nothing};
}

CurvePass passOfFits(const CurveModel& model, std::span<const std::int64_t> curves)
{
    const bool hasStarts = std::ranges::all_of(model.free, [](const Parameter& one) { return one.start.has_value(); });
    const auto quantities = static_cast<double>(model.free.size() + model.derived.size());
    return {.name = "Fitting",
            .curves = curves,
            .width = FitRows::widthOf(model),
            .evaluations =
                10 + (hasStarts ? 0 : 4 * model.size()) + (model.spec.hasProfileIntervals ? 4 * quantities : 0),
            .thins = true,
            .compute = [](CurveBatch& batch, std::int64_t /*first*/) {
                return reportFits(batch, findBestFits(batch, Starts(batch))).values;
            }};
}

class CurveStage final : public TypedStage<TypedBlock<double>> {
public:
    CurveStage(const FitWork& work, const CurvePass& pass) : m_work(work), m_pass(pass)
    {
        std::int64_t longest = 0;
        double points = 0;
        for (const std::int64_t curve : pass.curves) {
            const std::int64_t count = std::min(work.input.counts[curve], pass.thins ? longestBatchCurve : INT64_MAX);
            longest = std::max(longest, count);
            points += static_cast<double>(count) / static_cast<double>(pass.curves.size());
        }
        m_plan = planOf(work.model, pass, std::ssize(pass.curves), longest, points);
        rows.reserve(pass.curves.size() * pass.width);
        preferLargePages(rows.data(), rows.capacity() * sizeof(double));
    }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot);
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const std::int64_t perPart = std::min<std::int64_t>(m_plan.itemsPerBlock, 32);
        const auto sampleOf = [this, perPart](std::string kernel,
                                              std::vector<SampleItem> (*compute)(CurveBatch&, const Trials&)) {
            return KernelSample{
                .kernel = std::move(kernel),
                .parts = std::min<std::int64_t>(divideUp(m_plan.items, perPart), 64),
                .timedItems = std::min(perPart, m_plan.items),
                .compute = [=, this](Slot& slot, std::int64_t part) {
                    LoadedCurves loaded = load({part * perPart, std::min(perPart, m_plan.items - part * perPart)});
                    loaded.thin();
                    CurveBatch onHost(m_work.model, loaded.parts, {.stop = m_work.context.stopToken()});
                    Starts starts(onHost);
                    completeStarts(onHost, starts);
                    const std::unique_ptr<CurveKernels> kernels = m_work.kernels.make(slot);
                    CurveBatch batch(m_work.model, loaded.parts, {&slot, kernels.get(), m_work.context.stopToken()});
                    return compute(batch, starts.points);
                }};
        };
        std::vector all{sampleOf("the sums of curves", sampleSums)};
        if (m_work.model.size() <= maxParameters)
            all.insert(all.begin(), sampleOf(concat("curve fits ", capacityText(m_work.model.size())), sampleFits));
        return all;
    }

    Numbers rows;

private:
    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const CurveStage& stage, Slot& slot)
            : m_stage(stage), m_slot(slot), m_kernels(stage.m_work.kernels.make(slot))
        {
        }

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            const IndexRange range = m_stage.itemsOf(blocks);
            LoadedCurves loaded = m_stage.load(range);
            CurveBatch batch(m_stage.m_work.model, std::move(loaded.parts),
                             {&m_slot, m_kernels.get(), m_stage.m_work.context.stopToken()});
            const Numbers found = m_stage.m_pass.compute(batch, range.first);
            std::vector<Block> outputs;
            for (std::int64_t block = blocks.first; block < blocks.end(); ++block) {
                const IndexRange own = m_stage.itemsOf({block, 1});
                outputs.emplace_back(std::span(found).subspan((own.first - range.first) * m_stage.m_pass.width,
                                                              own.count * m_stage.m_pass.width));
            }
            return outputs;
        }

    private:
        const CurveStage& m_stage;
        Slot& m_slot;
        std::unique_ptr<CurveKernels> m_kernels;
    };

    [[nodiscard]] LoadedCurves load(IndexRange items) const
    {
        LoadedCurves loaded = m_work.input.load(m_pass.curves.subspan(items.first, items.count), m_work.model.spec);
        if (m_pass.thins)
            loaded.thin();
        for (CurvePart& part : m_pass.scale ? loaded.parts : std::span<CurvePart>())
            part.constants.push_back(1 / *m_pass.scale);
        return loaded;
    }

    /// A fit agrees if it is within the benchmark's 0.0001 standard errors, or within rounding if the model is exact.
    /// One that is slow or ill-conditioned may end elsewhere on each device, and is not compared.
    static std::vector<SampleItem> sampleFits(CurveBatch& batch, const Trials& starts)
    {
        const Fits fits = batch.fit(starts, {});
        std::vector<SampleItem> items;
        for (int curve = 0; curve < batch.count(); ++curve) {
            const FitOutcome& outcome = fits.outcomes[curve];
            const auto degrees = static_cast<double>(batch.part(curve).count - fits.size);
            SampleItem& item = items.emplace_back(
                SampleItem{.key = curve,
                           .values = {fits.point(curve), fits.point(curve + 1)},
                           .isTelling = degrees > 0 && !needsCare(outcome) && outcome.iterations <= 30});
            const double slack = 1e-4 * std::sqrt(outcome.rss / degrees) + 1e-10 * batch.problem(curve).dataNorm;
            for (int i = 0; i < fits.size && item.isTelling; ++i)
                item.tolerances.push_back(slack * std::sqrt(fits.inverse(curve)[i * fits.size + i]) +
                                          1e-10 * std::abs(item.values[i]));
        }
        return items;
    }

    static std::vector<SampleItem> sampleSums(CurveBatch& batch, const Trials& starts)
    {
        const Numbers sums = batch.sums(starts);
        const auto each = static_cast<std::ptrdiff_t>(sumCount(batch.size()));
        std::vector<SampleItem> items;
        for (int curve = 0; curve < batch.count(); ++curve) {
            items.push_back(sampleOfSums({sums.begin() + curve * each, sums.begin() + (curve + 1) * each}, batch.size(),
                                         batch.problem(curve).dataNorm));
            items.back().key = curve;
        }
        return items;
    }

    void take(std::int64_t /*number*/, Block block) override
    {
        const auto [values] = block.arrays();
        rows.insert(rows.end(), values.begin(), values.end());
    }

    const FitWork& m_work;
    const CurvePass& m_pass;
};

} // namespace

Numbers runOverCurves(const FitWork& work, const CurvePass& pass)
{
    CurveStage stage(work, pass);
    if (!pass.curves.empty())
        work.context.dispatcher().run(stage);
    return std::move(stage.rows);
}

FitRows fitEach(const FitWork& work, std::span<const std::int64_t> curves)
{
    FitRows rows(work.model, runOverCurves(work, passOfFits(work.model, curves)));
    refineLongCurves(work, curves, rows);
    return rows;
}

StagePlan planOfFits(const CurveModel& model, std::int64_t curves, std::int64_t points)
{
    return planOf(model, passOfFits(model, {}), curves, points, static_cast<double>(points));
}

SampleItem sampleOfSums(Numbers sums, int unknowns, double dataNorm)
{
    SampleItem item{.isTelling = std::ranges::all_of(sums, isFinite<double>)};
    Numbers norms;
    for (int row = 0, diagonal = 0; row <= unknowns; diagonal += unknowns + 1 - row++)
        norms.push_back(std::sqrt(sums[diagonal]));
    norms.front() += 1e-4 * dataNorm;
    for (int row = 0; row <= unknowns && item.isTelling; ++row) {
        for (int column = row; column <= unknowns; ++column)
            item.tolerances.push_back(1e-6 * norms[row] * (norms[column] + 1e-6 * std::ranges::max(norms)));
    }
    item.values = std::move(sums);
    return item;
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
