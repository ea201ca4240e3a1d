#include "core/signal/pass_runner.h"

#include "core/signal/kernel/pass.h"

namespace warpfit::dsp {
namespace {

const PlannedOperation extremesOnly;

/// Results up to this size stay in the caches, so storing them is quicker than computing them again.
constexpr std::size_t maxBytesToKeep = 1 << 23;

} // namespace

void PassRunner::add(PlannedOperation operation)
{
    m_operations.push_back(std::move(operation));
    m_extents.reset();
}

const std::vector<Extent>& PassRunner::extents()
{
    if (!m_extents)
        measure(extremesOnly, {});
    return *m_extents;
}

void PassRunner::measure(const PlannedOperation& reduction, const TileSink& sink)
{
    if (isWorthKeeping(sizeof(double)))
        runInto(false, reduction, sink);
    else
        run({}, reduction, sink);
}

void PassRunner::measureAfter(const PlannedOperation& trial, const PlannedOperation& reduction, const TileSink& sink)
{
    add(trial);
    run({}, reduction, sink);
    m_operations.pop_back();
    m_extents.reset();
}

void PassRunner::dropFlaws()
{
    static_cast<void>(extents());
    if (m_hasFlaws)
        rebuild();
}

void PassRunner::keepAsSingleIfSafe()
{
    if (isWorthKeeping(sizeof(float)))
        trySingle(1.0 / 16);
}

void PassRunner::settleAsSingle()
{
    if (!isSettled() || !m_signals.y->isSingle())
        trySingle(0);
}

void PassRunner::trySingle(double minSpread)
{
    const Signals before = m_signals;
    const std::size_t done = m_done;
    runInto(true, extremesOnly, {});
    const auto fits = [minSpread](const Extent& y) {
        const double size = max(-y.low, y.high);
        return size <= 0 || (size > 1e-30 && size < 1e38 && y.high - y.low >= minSpread * size);
    };
    if (std::ranges::all_of(*m_extents, fits)) {
        std::ranges::transform(*m_extents, m_extents->begin(), &Extent::asSingle);
    } else {
        m_signals = before;
        m_done = done;
    }
}

bool PassRunner::isWorthKeeping(std::size_t valueBytes) const
{
    return m_done < m_operations.size() && m_signals.points() * valueBytes <= maxBytesToKeep && !m_context.runPass;
}

bool PassRunner::isSettled() const
{
    std::int64_t next = 0;
    const auto isNext = [&next](const Signal& curve) {
        return curve.count == 0 || curve.firstY == std::exchange(next, next + curve.count);
    };
    return m_done == m_operations.size() && std::ranges::all_of(m_signals.curves, isNext) &&
           next == m_signals.y->size();
}

const Signals& PassRunner::settle()
{
    if (!isSettled())
        runInto(false, extremesOnly, {});
    return m_signals;
}

void PassRunner::rebuild(const Regions& regions)
{
    SignalWriter writer(m_context.storage, false, m_signals.sigma != nullptr);
    std::size_t begun = 0;
    const auto beginUpTo = [&](std::size_t end) {
        for (; begun < end; ++begun)
            writer.begin(m_signals.curves[begun]);
    };
    const Operation crop{.regionCount = static_cast<int>(regions.size() / 2), .regions = regions.data()};
    const auto take = [&](std::size_t curve, IndexRange points, std::span<const double> newX,
                          std::span<const double> y) {
        beginUpTo(curve + 1);
        const Numbers x =
            newX.empty() ? m_signals.xOf(m_signals.curves[curve], points) : Numbers(newX.begin(), newX.end());
        const Numbers sigma = m_signals.sigmaOf(m_signals.curves[curve], points);
        for (std::size_t first = 0, end = 0; first < x.size(); first = ++end) {
            while (end < x.size() && isInRegions(crop, x[end]))
                ++end;
            const auto kept = [&](std::span<const double> values) {
                return values.empty() ? values : values.subspan(first, end - first);
            };
            writer.add(kept(x), kept(y), kept(sigma));
        }
    };
    run({.takePoints = take}, extremesOnly, {});
    beginUpTo(m_signals.curves.size());
    replace(std::move(writer).finish());
}

void PassRunner::replace(Signals series)
{
    m_signals = std::move(series);
    m_done = m_operations.size();
    m_extents.reset();
}

void PassRunner::runInto(bool asSingle, const PlannedOperation& reduction, const TileSink& sink)
{
    const auto store = std::make_shared<Store>(m_context.storage, asSingle, m_signals.points());
    run({.store = store.get()}, reduction, sink);
    m_signals.y = store;
    for (std::int64_t next = 0; Signal & curve : m_signals.curves)
        curve.firstY = std::exchange(next, next + curve.count);
    m_done = m_operations.size();
}

void PassRunner::run(Pass pass, const PlannedOperation& reduction, const TileSink& sink)
{
    pass.name = m_name;
    for (std::size_t i = m_done; i < m_operations.size(); ++i)
        pass.operations.push_back(&m_operations[i]);
    pass.operations.push_back(&reduction);
    std::vector<Extent>& extents = m_extents.emplace(m_signals.curves.size());
    m_hasFlaws = false;
    pass.takeTile = [&](std::size_t curve, IndexRange points, std::span<const double> values) {
        extents[curve].include(values[0]);
        extents[curve].include(values[1]);
        m_hasFlaws = m_hasFlaws || values[2] != 0;
        if (sink)
            sink(curve, points, values.subspan(extremeValues));
    };
    PassStage stage(m_signals, pass, m_context.kernels, m_context.chunking);
    if (m_context.runPass)
        m_context.runPass(stage);
    else
        m_context.run.dispatcher().run(stage);
}

} // namespace warpfit::dsp
