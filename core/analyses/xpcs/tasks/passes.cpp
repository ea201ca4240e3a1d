#include "core/analyses/xpcs/tasks/passes.h"

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/engine/typed_stage.h"
#include <cstring>

// Runs the pass of kernel/pass.h over all maps, for one or several parameter sets. It fills each set's tables, has the
// dispatcher compute the sums band by band, adds them up for each map, and applies variable projection
// (projection.cpp). The times per item in `planFor` are rough cost estimates for scheduling, and do not enter the sums.

namespace warpfit::xpcs {
namespace {

/// Prepares one band's sums for comparison between devices. Each must agree to 1e-5 of the product of its two terms'
/// norms. Over 10 million points, that moves an estimate by less than the benchmark's 0.05 standard errors.
SampleItem sampleItemOf(std::span<const double> sums, std::size_t iterate)
{
    const double points = sums[sumIndex(One, One)];
    SampleItem item{
        .key = static_cast<std::int64_t>(iterate), .values = {sums.begin(), sums.end()}, .isTelling = points > 0};
    // A derivative's square may not have been summed, so its norm is bounded from below by its products with the first
    // three terms (Cauchy-Schwarz).
    std::array<double, termCount> sizes{};
    for (int i = 0; i < termCount; ++i) {
        sizes[i] = std::sqrt(sums[sumIndex(i, i)]) + (i < FirstSlope ? 1e-6 * std::sqrt(points) : 0);
        for (int j = 0; i >= FirstSlope && j < FirstSlope && points > 0; ++j)
            sizes[i] = std::max(sizes[i], std::abs(sums[sumIndex(i, j)]) / sizes[j]);
        for (int j = 0; j <= i; ++j)
            item.tolerances.push_back(1e-5 * sizes[i] * sizes[j]);
    }
    return item;
}

} // namespace

class Passes::PassStage final : public TypedStage<TypedBlock<double>> {
public:
    PassStage(Passes& passes, const Pass& pass, std::span<const Iterate> iterates)
        : m_passes(passes), m_store(passes.m_store), m_pass(pass),
          m_sums(iterates.size(), Numbers(std::size_t{sumCount} * pass.maps))
    {
        m_plan = planFor(m_store.experiment(), m_store.valueBytes(), m_store.resident() != nullptr, std::ssize(m_sums));
        m_plan.checkpointPolicy = m_pass.wantsCurvature ? CheckpointPolicy::Outcome : CheckpointPolicy::States;
        for (const Iterate& iterate : iterates)
            m_plan.fingerprint = checksumOf(std::as_bytes(std::span(iterate.parameters)), m_plan.fingerprint);
    }

    [[nodiscard]] std::int64_t itemsIn(std::int64_t block) const override
    {
        return m_store.bands()[block].valueCount();
    }

    [[nodiscard]] std::unique_ptr<BlockWorker> makeWorker(Slot& slot) const override
    {
        return std::make_unique<Worker>(*this, slot, m_passes.kernelsFor(slot));
    }

    [[nodiscard]] BlockOutput outcome() const override
    {
        BlockOutput all;
        for (const Numbers& sums : m_sums)
            appendArray<double>(all, sums);
        return all;
    }

    void adopt(const BlockOutput& outcome) override
    {
        BlockReader reader(outcome);
        for (Numbers& sums : m_sums)
            sums = reader.array<double>();
    }

    [[nodiscard]] std::vector<KernelSample> samples() const override
    {
        const auto compute = [this](Slot& slot, std::int64_t band) {
            const std::unique_ptr<MapKernels> kernels = m_passes.m_factories.make(slot);
            const auto [sums] = Worker(*this, slot, *kernels).computeBlocks({band, 1}).front().arrays();
            std::vector<SampleItem> items;
            items.reserve(m_sums.size());
            for (std::size_t iterate = 0; iterate < m_sums.size(); ++iterate)
                items.push_back(sampleItemOf(std::span(sums).subspan(iterate * sumCount, sumCount), iterate));
            return items;
        };
        return {
            {.kernel = concat("XPCS passes", m_pass.isFlow ? " with flow" : "",
                              m_pass.wantsCurvature ? "" : " for a sampler", m_pass.isDouble ? " over doubles" : ""),
             .parts = std::min<std::int64_t>(std::ssize(m_store.bands()), 8),
             .timedItems = itemsIn(0),
             .compute = compute}};
    }

    [[nodiscard]] const Numbers& sumsOf(std::size_t iterate) const { return m_sums[iterate]; }

private:
    void take(std::int64_t number, Block block) override
    {
        const auto [sums] = block.arrays();
        const std::size_t first = std::size_t{sumCount} * m_store.bands()[number].map;
        for (std::size_t i = 0; i < sums.size(); ++i)
            m_sums[i / sumCount][first + i % sumCount] += sums[i];
    }

    class Worker final : public TypedWorker<Block> {
    public:
        Worker(const PassStage& stage, Slot& slot, MapKernels& kernels)
            : m_stage(stage), m_slot(slot), m_kernels(kernels), m_stream(stage.m_store)
        {
        }

        std::vector<Block> computeBlocks(IndexRange blocks) override
        {
            const MapStore& store = m_stage.m_store;
            const std::span bands = std::span(store.bands()).subspan(blocks.first, blocks.count);
            const auto offset = [&](std::int64_t value) {
                return (value - bands.front().firstValue) * store.valueBytes();
            };
            const std::size_t bytes = offset(bands.back().firstValue + bands.back().valueCount());
            const bool isResident = store.resident() != nullptr;
            const std::span<std::byte> buffer = m_slot.lendInput(isResident ? 0 : bytes);
            for (const Band& band : bands) {
                if (isResident)
                    m_stream.load(band);
                else
                    m_stream.fill(band, &buffer[offset(band.firstValue)]);
            }
            const std::byte* values =
                isResident ? store.resident() + bands.front().firstValue * store.valueBytes() : buffer.data();

            const std::span<const double> sums =
                m_kernels.sum({m_stage.m_pass, bands, {values, bytes}, isResident, m_stage.m_passes.m_tables});
            std::vector<Block> outputs;
            const std::size_t each = sums.size() / blocks.count;
            outputs.reserve(blocks.count);
            for (std::int64_t i = 0; i < blocks.count; ++i)
                outputs.emplace_back(sums.subspan(i * each, each));
            return outputs;
        }

    private:
        const PassStage& m_stage;
        Slot& m_slot;
        MapKernels& m_kernels;
        MapStore::Stream m_stream;
    };

    Passes& m_passes;
    const MapStore& m_store;
    Pass m_pass;
    std::vector<Numbers> m_sums; ///< one for each iterate
};

Passes::Passes(const MapStore& store, const FitSpec& spec, const MapFactories& kernels, RunContext& context)
    : m_store(store), m_spec(spec), m_factories(kernels), m_context(context), m_pass(store.experiment().pass())
{
    m_pass.isDouble = store.file().isDouble;
    m_pass.lossScale = spec.lossScale;
    m_pass.seed = static_cast<std::uint32_t>(spec.seed * 0x9E3779B97F4A7C15U >> 40U);
}

StagePlan Passes::planFor(const Experiment& experiment, std::size_t valueBytes, bool isResident, std::int64_t iterates)
{
    const Pass pass = experiment.pass();
    const std::int64_t frames = experiment.frames;
    const std::int64_t blocks = pass.maps * ((frames - 2) / bandRows + 1);
    const std::int64_t perBlock = std::int64_t{bandRows} * pass.stride;
    const std::size_t tableBytes = iterates * pass.tableLength() * sizeof(double);
    const auto work = static_cast<double>(iterates) * (pass.isFlow ? 3 : 1);
    return {.name = "Fitting",
            .unit = "points",
            .work = "XPCS passes",
            .layout = 1,
            .items = pass.maps * frames * frames / 2,
            .blocks = blocks,
            .itemsPerBlock = perBlock,
            .countsProgress = false,
            .host = {isResident ? 0 : 2 * perBlock * sizeof(double), isResident ? 0 : valueBytes},
            .gpu = {tableBytes, valueBytes + iterates / 4 + 1},
            .resultBytes = tableBytes,
            .gpuBatchItems = isResident ? blocks * perBlock : 1 << 22,
            .cpuSecondsPerItem = 1.3e-9 * work + (isResident ? 0 : 5e-9),
            .gpuCost = {.secondsPerItem = 2e-11 * work,
                        .linkBytesPerItem = isResident ? 0 : static_cast<double>(valueBytes),
                        .hostSecondsPerItem = isResident ? 0 : 5e-9,
                        .needsDouble = true},
            .isRepeated = true};
}

Projection Passes::withCurvature(const Iterate& iterate, Loss loss)
{
    Pass pass = m_pass;
    pass.loss = loss;
    return std::move(run(pass, {&iterate, 1}).front());
}

std::vector<Projection> Passes::withSlopes(const std::vector<Iterate>& iterates)
{
    Pass pass = m_pass;
    pass.wantsCurvature = false;
    pass.shards = m_spec.shards;
    return iterates.empty() ? std::vector<Projection>() : run(pass, iterates);
}

std::vector<Projection> Passes::run(const Pass& pass, std::span<const Iterate> iterates)
{
    const Experiment& experiment = m_store.experiment();
    m_context.requireMemory(8 * static_cast<double>(iterates.size() * pass.tableLength()),
                            "with so many chains and shards, a pass");
    m_tables.resize(iterates.size() * pass.tableLength());
    for (double* tables = m_tables.data(); const Iterate& iterate : iterates) {
        experiment.fillFrameTables(iterate.parameters, tables);
        tables += pass.tableLength();
        tables[-1] = iterate.shard;
    }
    const auto fill = [&](std::int64_t index) {
        const Iterate& iterate = iterates[index / pass.maps];
        const auto map = static_cast<int>(index % pass.maps);
        double* tables = &m_tables[index / pass.maps * pass.tableLength()];
        const MapTerms terms = experiment.termsOf(iterate.parameters, map, iterate.scalings[map]);
        experiment.fillMapTables(tables, terms, tables + pass.mapTables(map));
        std::memcpy(tables + pass.mapTerms(map), &terms, sizeof terms);
    };
    parallelFor(std::ssize(iterates) * pass.maps, m_tables.size() > 30'000 ? m_context.performance().threads : 1, fill);

    PassStage stage(*this, pass, iterates);
    m_context.dispatcher().run(stage);
    ++m_count;
    std::vector<Projection> projections;
    projections.reserve(iterates.size());
    for (const Iterate& iterate : iterates)
        projections.push_back(
            project(experiment, iterate, stage.sumsOf(projections.size()), m_spec.sharesScaling, pass.loss));
    return projections;
}

MapKernels& Passes::kernelsFor(Slot& slot)
{
    const std::scoped_lock lock(m_mutex);
    std::unique_ptr<MapKernels>& kernels = m_kernels[{&slot, slot.kind()}];
    if (!kernels)
        kernels = m_factories.make(slot);
    return *kernels;
}

} // namespace warpfit::xpcs
