#include "core/signal/signals.h"

#include <algorithm>
#include <numeric>

namespace warpfit::dsp {

Extent Extent::asSingle() const
{
    // Without volatile, GCC 12's vectoriser drops the rounding.
    const volatile auto least = static_cast<float>(low);
    const volatile auto greatest = static_cast<float>(high);
    return {least, greatest};
}

void Signal::fail(SignalStatus why)
{
    status = status == SignalStatus::Ok ? why : status;
    count = 0;
    x = steps = {};
}

std::int64_t Signals::points() const
{
    return std::transform_reduce(curves.begin(), curves.end(), std::int64_t{0}, std::plus{},
                                 std::mem_fn(&Signal::count));
}

std::int64_t Signals::longest() const
{
    return curves.empty() ? 0 : std::ranges::max(curves, {}, &Signal::count).count;
}

void Signals::readX(const Signal& curve, IndexRange part, double* out) const
{
    if (!curve.even) {
        x->read({0, 1}, {curve.firstX + part.first, part.count}, out);
        return;
    }
    for (std::int64_t i = 0; i < part.count; ++i)
        out[i] = curve.even->at(part.first + i);
}

Numbers Signals::xOf(const Signal& curve, IndexRange part) const
{
    Numbers values(part.count);
    readX(curve, part, values.data());
    return values;
}

Numbers Signals::sigmaOf(const Signal& curve, IndexRange part) const
{
    return sigma ? sigma->values({curve.firstSigma + part.first, part.count}) : Numbers();
}

void forEachPart(const Signal& curve, const std::function<void(IndexRange)>& visit)
{
    constexpr std::int64_t atOnce = 1 << 16;
    for (std::int64_t first = 0; first < curve.count; first += atOnce)
        visit({first, std::min(atOnce, curve.count - first)});
}

SignalWriter::SignalWriter(const Storage& storage, bool isSingle, bool hasSigma)
    : m_x(std::make_shared<Store>(storage, false)), m_y(std::make_shared<Store>(storage, isSingle)),
      m_sigma(hasSigma ? std::make_shared<Store>(storage, false) : nullptr)
{
}

void SignalWriter::begin(const Signal& like)
{
    m_curves.push_back({.status = like.status,
                        .dropped = like.dropped,
                        .firstX = m_x->size(),
                        .firstY = m_y->size(),
                        .firstSigma = m_y->size(),
                        .even = like.even,
                        .curve = like.curve,
                        .draw = like.draw});
}

void SignalWriter::add(std::span<const double> x, std::span<const double> y, std::span<const double> sigma)
{
    for (std::size_t first = 0, end = 0; first < y.size(); first = ++end) {
        while (end < y.size() && isFinite(x[end]) && isFinite(y[end]))
            ++end;
        if (end > first)
            addFinite(x.subspan(first, end - first), y.subspan(first, end - first),
                      m_sigma ? sigma.subspan(first, end - first) : sigma);
        m_curves.back().dropped += end < y.size() ? 1 : 0;
    }
}

void SignalWriter::addFinite(std::span<const double> x, std::span<const double> y, std::span<const double> sigma)
{
    Signal& curve = m_curves.back();
    if (curve.even && curve.count == 0)
        curve.even->offset = std::llround(clamp((x.front() - curve.even->start) / curve.even->step, -1e18, 1e18));
    bool isEven = curve.even.has_value();
    for (std::size_t i = 0; i < x.size() && isEven; ++i)
        isEven = x[i] == curve.even->at(curve.count + static_cast<std::int64_t>(i));
    if (isEven) {
        curve.x.include(x.front());
        curve.x.include(x.back());
        curve.steps.include(curve.even->step);
    } else {
        leaveGrid();
        m_x->append(x);
        for (std::size_t i = 0; i < x.size(); ++i) {
            curve.x.include(x[i]);
            if (i > 0 || curve.count > 0)
                curve.steps.include(x[i] - (i > 0 ? x[i - 1] : m_lastX));
        }
    }
    m_lastX = x.back();
    m_y->append(y);
    if (m_sigma)
        m_sigma->append(sigma);
    curve.count += std::ssize(y);
}

void SignalWriter::leaveGrid()
{
    Signal& curve = m_curves.back();
    if (!curve.even)
        return;
    forEachPart(curve, [&](IndexRange part) { m_x->append(Signals().xOf(curve, part)); });
    curve.even.reset();
    if (curve.count < 2)
        curve.steps = {};
}

void SignalWriter::widen(const Storage& storage)
{
    if (!m_y->isSingle())
        return;
    const std::shared_ptr<const Store> floats = std::exchange(m_y, std::make_shared<Store>(storage, false));
    forEachPart({.count = floats->size()}, [&](IndexRange part) { m_y->append(floats->values(part)); });
}

Signals SignalWriter::finish() &&
{
    return {std::move(m_curves), m_x, m_y, m_sigma};
}

} // namespace warpfit::dsp
