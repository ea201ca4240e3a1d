#include "core/signal/pass_stage.h"

#include "core/math/statistics.h"
#include "core/signal/pass_sample.h"

#include <deque>

namespace warpfit::dsp {

namespace {

/// Below this cost per point, recomputing is quicker than storing points in a checkpoint or sending them to every rank.
constexpr double minSecondsToKeep = 1.5e-8;

std::size_t doublesFor(const Store& store, std::int64_t values)
{
    return (values * store.valueBytes() + sizeof(double) - 1) / sizeof(double);
}

} // namespace

bool PlannedOperation::needsX(const Signal& curve) const
{
    using enum Action;
    const Action action = operation.action;
    return !regions.empty() || action == Accumulate || action == Subtract || action == Formula || action == Trapezoid ||
           action == Project || (!curve.even && (action == Slope || action == Curvature)) ||
           (curve.isUneven() && action == Convolve);
}

double PlannedOperation::secondsPerPoint() const
{
    if (operation.action == Action::Median || operation.action == Action::Perturb)
        return 2e-8 + 3e-10 * operation.radius;
    return 3e-10 + 1e-10 * operation.radius + 1e-9 * (operation.order + tape.view().instructionCount);
}

class PassStage::Worker final : public BlockWorker {
public:
    Worker(const PassStage& stage, Slot& slot)
        : m_stage(stage), m_signals(stage.m_signals), m_pass(stage.m_pass), m_kernels(stage.m_kernels.make(slot))
    {
        for (const PlannedOperation* planned : m_pass.operations) {
            PassStep& step =
                m_batch.steps.emplace_back(PassStep{planned->operation, planned->regions, planned->numbers});
            step.operation.regionCount = static_cast<int>(planned->regions.size() / 2);
            step.operation.regions = planned->regions.data();
            step.operation.numbers = planned->numbers.data();
            step.operation.tape = planned->tape.view();
        }
        m_batch.yIsSingle = m_signals.y->isSingle();
        m_batch.newYIsSingle = m_pass.store && m_pass.store->isSingle();
        m_batch.seed = stage.m_seed;
    }

    /// A block's output is each piece's tiles, and then any points that the pass takes.
    std::vector<BlockOutput> compute(IndexRange blocks) override
    {
        const std::span<const Piece> pieces = m_stage.piecesIn(blocks);
        const IndexRange stored{pieces.front().stored,
                                pieces.back().stored + pieces.back().points.count - pieces.front().stored};
        const bool writesFile = m_pass.store && !m_pass.store->isInMemory() && !m_stage.sendsStored();
        beginBatch(pieces);
        auto* newY = writesFile ? reinterpret_cast<std::byte*>(buffer(stored.count)) : nullptr;
        for (const Piece& piece : pieces)
            add(piece, writesFile ? newY + (piece.stored - stored.first) * m_pass.store->valueBytes() : nullptr);
        m_kernels->run(m_batch);
        if (writesFile)
            m_pass.store->writeBytes(stored, newY);

        std::vector<BlockOutput> outputs(blocks.count);
        for (std::size_t i = 0, block = 0; i < pieces.size(); ++i) {
            block += i == m_stage.piecesIn({blocks.first, static_cast<std::int64_t>(block) + 1}).size() ? 1 : 0;
            const SegmentData& data = m_batch.data[i];
            const auto count = static_cast<std::size_t>(pieces[i].points.count);
            const auto put = [&](const double* values, std::size_t length) {
                const auto bytes = std::as_bytes(std::span(values, length));
                outputs[block].insert(outputs[block].end(), bytes.begin(), bytes.end());
            };
            put(data.tiles, tileValues(m_batch.segments[i]));
            if (m_stage.sendsStored())
                put(reinterpret_cast<const double*>(data.newY), doublesFor(*m_pass.store, pieces[i].points.count));

            if (m_pass.takePoints)
                put(reinterpret_cast<const double*>(data.newY), count);
            if (data.newX)
                put(data.newX, count);
        }
        return outputs;
    }

    void repeat() { m_kernels->runResident(m_batch); }

    /// Computes a block without writing to the pass's store.
    std::vector<SampleItem> sample(std::int64_t block, DeviceKind kind)
    {
        const std::span<const Piece> pieces = m_stage.piecesIn({block, 1});
        beginBatch(pieces);
        for (const Piece& piece : pieces)
            add(piece, reinterpret_cast<std::byte*>(buffer(1)));
        return samplePass(m_batch, *m_kernels, kind == DeviceKind::Cpu);
    }

private:
    void beginBatch(std::span<const Piece> pieces)
    {
        m_batch.segments.clear();
        m_batch.data.clear();
        m_batch.own.clear();
        m_buffersUsed = 0;
        readAhead(pieces);
    }

    [[nodiscard]] std::size_t tileValues(const Segment& segment) const
    {
        return std::size_t{1} * segment.tiles() * m_batch.steps.back().operation.tileValues();
    }

    [[nodiscard]] double* buffer(std::size_t values)
    {
        Numbers& one = m_buffersUsed++ < m_buffers.size() ? m_buffers[m_buffersUsed - 1] : m_buffers.emplace_back();
        one.resize(std::max(one.size(), values));
        return one.data();
    }

    /// The bytes of part of a store. They are not copied if the store is in memory.
    [[nodiscard]] const std::byte* bytesOf(const Store& store, IndexRange part)
    {
        if (store.isInMemory())
            return store.address(part.first);
        auto* bytes = reinterpret_cast<std::byte*>(buffer(part.count));
        store.readBytes(part, bytes);
        return bytes;
    }

    /// The piece's points together with its halo, clipped to its curve.
    [[nodiscard]] IndexRange reachOf(const Piece& piece) const
    {
        const std::int64_t origin = std::max<std::int64_t>(piece.points.first - m_stage.m_halo, 0);
        return {origin, std::min(piece.points.end() + m_stage.m_halo, m_signals.curves[piece.curve].count) - origin};
    }

    /// Gets the pieces' y with one read, unless they are far apart.
    void readAhead(std::span<const Piece> pieces)
    {
        std::int64_t first = INT64_MAX;
        std::int64_t end = 0;
        std::int64_t needed = 0;
        for (const Piece& piece : pieces) {
            const IndexRange reach = reachOf(piece);
            first = std::min(first, m_signals.curves[piece.curve].firstY + reach.first);
            end = std::max(end, m_signals.curves[piece.curve].firstY + reach.end());
            needed += reach.count;
        }
        m_firstRead = first;
        m_read = end - first <= needed ? bytesOf(*m_signals.y, {first, end - first}) : nullptr;
    }

    /// Adds a piece to the batch. `newY` is where its results go, if the caller has a place for them.
    void add(const Piece& piece, std::byte* newY)
    {
        const Signal& curve = m_signals.curves[piece.curve];
        const IndexRange reach = reachOf(piece);
        const std::int64_t origin = reach.first;
        const std::int64_t length = reach.count;
        const Segment& segment = m_batch.segments.emplace_back(
            Segment{origin, curve.count, static_cast<int>(length), static_cast<int>(piece.points.first - origin),
                    static_cast<int>(piece.points.count), curve.even ? curve.even->step : 0, curve.curve, curve.draw,
                    curve.isUneven()});

        SegmentData& data = m_batch.data.emplace_back(
            SegmentData{m_read ? m_read + (curve.firstY + origin - m_firstRead) * m_signals.y->valueBytes()
                               : bytesOf(*m_signals.y, {curve.firstY + origin, length})});
        for (const PlannedOperation* planned : m_pass.operations) {
            if (!data.x && planned->needsX(curve)) {
                double* x = buffer(length);
                m_signals.readX(curve, {origin, length}, x);
                data.x = x;
            }
            if (planned->operation.action == Action::Perturb)
                data.sigma =
                    reinterpret_cast<const double*>(bytesOf(*m_signals.sigma, {curve.firstSigma + origin, length}));
            std::span<const double> own = planned->own.empty() ? std::span<const double>() : planned->own[piece.curve];
            if (planned->operation.action == Action::Accumulate)
                own = own.first(divideUp(origin + length, tilePoints)).subspan(origin / tilePoints);
            m_batch.own.push_back(own);
        }
        if (newY)
            data.newY = newY;
        else if (m_pass.store && !m_stage.sendsStored())
            data.newY = m_pass.store->address(piece.stored);
        else if (m_pass.store || m_pass.takePoints)
            data.newY = reinterpret_cast<std::byte*>(buffer(segment.count));
        data.newX = m_stage.makesX() ? buffer(segment.count) : nullptr;
        data.tiles = buffer(tileValues(segment));
    }

    const PassStage& m_stage;
    const Signals& m_signals;
    const Pass& m_pass;
    std::unique_ptr<SignalKernels> m_kernels;
    PassBatch m_batch;
    std::deque<Numbers> m_buffers;
    std::size_t m_buffersUsed = 0;
    const std::byte* m_read = nullptr;
    std::int64_t m_firstRead = 0;
};

PassStage::PassStage(const Signals& series, const Pass& pass, const SignalFactories& kernels, Chunking chunking)
    : m_signals(series), m_pass(pass), m_kernels(kernels), m_seed(chunking.seed)
{
    double seconds = 0;
    for (const PlannedOperation* planned : pass.operations) {
        m_halo += planned->operation.halo();
        seconds += planned->secondsPerPoint();
    }
    m_halo = static_cast<int>(formula::padded(m_halo)); // which aligns the points that are wanted
    // A chunk must not take long, and a piece of it should fit the fastest cache, unless that leaves mostly halo.
    const auto inTiles = [](double points) {
        return std::max<std::int64_t>(static_cast<std::int64_t>(points) / tilePoints, 1) * tilePoints;
    };
    const std::int64_t chunk = inTiles(std::min(static_cast<double>(chunking.points), 0.2 / seconds));
    const std::int64_t longestPiece = std::min(inTiles(std::max(1024.0, 16.0 * m_halo)), chunk);

    std::int64_t stored = 0;
    std::int64_t inBlock = 0;
    for (std::size_t curve = 0; curve < series.curves.size(); ++curve) {
        for (std::int64_t first = 0; first < series.curves[curve].count; first += longestPiece) {
            const std::int64_t count = std::min(longestPiece, series.curves[curve].count - first);
            if (inBlock + count > chunk) {
                m_blockStarts.push_back(m_pieces.size());
                inBlock = 0;
            }
            m_pieces.push_back({curve, {first, count}, stored});
            stored += count;
            inBlock += count;
        }
    }
    if (inBlock > 0)
        m_blockStarts.push_back(m_pieces.size());

    m_plan = planFor(stored, seconds);
    m_plan.name = pass.name;
    if ((pass.store || pass.takePoints) && seconds < minSecondsToKeep)
        m_plan.checkpointPolicy = CheckpointPolicy::Nothing;
    m_plan.blocks = std::ssize(m_blockStarts) - 1;
    m_plan.itemsPerBlock = chunk;
    const std::size_t withHalo = divideUp(
        std::min<std::int64_t>(longestPiece + 2 * m_halo, std::max(series.longest(), longestPiece)), longestPiece);
    m_plan.host.bytesPerItem *= withHalo;
    m_plan.gpu.bytesPerItem *= withHalo;
}

StagePlan PassStage::planFor(std::int64_t points, double cpuSecondsPerPoint)
{
    return {.name = "Transforming",
            .unit = "points",
            .work = "signal steps",
            .layout = 2,
            .items = points,
            .blocks = divideUp(points, Chunking().points),
            .itemsPerBlock = Chunking().points,
            .host = {.bytesPerItem = 4 * sizeof(double)},
            .gpu = {.bytesPerItem = 6 * sizeof(double)},
            .gpuBatchItems = 1 << 19,
            .cpuSecondsPerItem = cpuSecondsPerPoint,
            // Copying to pinned memory and back takes a core about as long as a simple step does.
            .gpuCost = {.secondsPerItem = cpuSecondsPerPoint / 100,
                        .linkBytesPerItem = 2 * sizeof(double),
                        .hostSecondsPerItem = 1.5e-9,
                        .needsDouble = true}};
}

std::int64_t PassStage::itemsIn(std::int64_t block) const
{
    const std::span<const Piece> pieces = piecesIn({block, 1});
    return pieces.back().stored + pieces.back().points.count - pieces.front().stored;
}

std::unique_ptr<BlockWorker> PassStage::makeWorker(Slot& slot) const
{
    return std::make_unique<Worker>(*this, slot);
}

void PassStage::collect(std::int64_t block, BlockOutput output)
{
    std::span rest(reinterpret_cast<const double*>(output.data()), output.size() / sizeof(double));
    const auto take = [&rest](std::size_t count) { return std::exchange(rest, rest.subspan(count)).first(count); };
    const int tileValues = m_pass.operations.back()->operation.tileValues();
    for (const auto& [curve, points, stored] : piecesIn({block, 1})) {
        for (std::int64_t first = points.first; first < points.end(); first += tilePoints)
            m_pass.takeTile(curve, {first, std::min<std::int64_t>(tilePoints, points.end() - first)}, take(tileValues));
        if (sendsStored())
            m_pass.store->writeBytes({stored, points.count},
                                     std::as_bytes(take(doublesFor(*m_pass.store, points.count))).data());
        if (m_pass.takePoints) {
            const std::span<const double> y = take(points.count);
            m_pass.takePoints(curve, points, take(makesX() ? points.count : 0), y);
        }
    }
}

std::vector<KernelSample> PassStage::samples() const
{
    std::vector<Action> actions;
    actions.reserve(m_pass.operations.size());
    for (const PlannedOperation* planned : m_pass.operations)
        actions.push_back(planned->operation.action);
    return {
        {.kernel = passKernelName(actions),
         .parts = std::min<std::int64_t>(m_plan.blocks, 64),
         .compute = [this](Slot& slot, std::int64_t block) { return Worker(*this, slot).sample(block, slot.kind()); }}};
}

std::function<void()> PassStage::runResident(Slot& slot)
{
    const auto worker = std::make_shared<Worker>(*this, slot);
    for (std::int64_t block = 0; BlockOutput & output : worker->compute({0, m_plan.blocks}))
        collect(block++, std::move(output));
    return [worker] { worker->repeat(); };
}

std::span<const PassStage::Piece> PassStage::piecesIn(IndexRange blocks) const
{
    return std::span(m_pieces).first(m_blockStarts[blocks.end()]).subspan(m_blockStarts[blocks.first]);
}

bool PassStage::makesX() const
{
    return m_pass.takePoints && m_pass.operations.size() > 1 &&
           m_pass.operations.end()[-2]->tape.view().outputCount == 2;
}

} // namespace warpfit::dsp
