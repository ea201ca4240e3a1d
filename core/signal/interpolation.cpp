#include "core/signal/interpolation.h"

#include "core/engine/progress.h"

// Interpolates a curve whose x is strictly monotonic. In an interval of width h with secant slope δ, at t = (x − x₀)/h,
//       linear:  y = y₀ + t·(y₁ − y₀)
//       loglog:  ln y is linear in ln x; NaN unless both points have positive x and y
//       pchip:   y = linear + h·t·(1 − t)·((1 − t)·(d₀ − δ) − t·(d₁ − δ))
//
// The last is the cubic Hermite polynomial with derivatives d₀ and d₁ at the two points. At an inner point, the
// derivative is a weighted harmonic mean of the secant slopes on either side, or 0 unless they have the same sign
// (Fritsch and Butland 1984). At an end of the curve it is the three-point estimate, limited to keep the cubic
// monotonic (Moler 2004).
//
// An x that lies outside the curve by no more than 1e-15 of its size, a few rounding errors, counts as on its end.

namespace warpfit::dsp {
namespace {

/// Reads a curve through a window that follows the places asked for.
class Cursor {
public:
    Cursor(const Signals& series, const Signal& curve)
        : m_signals(series), m_curve(curve), m_sign(curve.steps.low > 0 ? 1 : -1)
    {
    }

    /// Moves to the interval that holds `at`, which must be within the curve.
    void seek(double at)
    {
        const auto isReached = [&](double x) { return m_sign * x <= m_sign * at; };
        const bool isHeld = !m_x.empty() && (m_first == 0 || isReached(m_x[1])) &&
                            (m_first + std::ssize(m_x) == m_curve.count || !isReached(m_x.end()[-2]));
        if (!isHeld) {
            std::int64_t low = 0;
            for (std::int64_t count = m_curve.count; count > windowPoints / 2; count -= count / 2)
                low += isReached(m_signals.xOf(m_curve, {low + count / 2, 1}).front()) ? count / 2 : 0;
            m_first = std::max<std::int64_t>(low - 1, 0);
            const IndexRange part{m_first, std::min(windowPoints, m_curve.count - m_first)};
            m_x = m_signals.xOf(m_curve, part);
            m_y = m_signals.yOf(m_curve, part);
        }
        m_at = std::clamp<std::int64_t>(std::ranges::partition_point(m_x, isReached) - m_x.begin() - 1, 0,
                                        std::ssize(m_x) - 2);
    }

    /// These accessors number the points from the interval's first, from −1 to 2.
    [[nodiscard]] bool has(int point) const { return m_at + point >= 0 && m_at + point < std::ssize(m_x); }
    [[nodiscard]] double x(int point) const { return m_x[m_at + point]; }
    [[nodiscard]] double y(int point) const { return m_y[m_at + point]; }
    [[nodiscard]] double gap(int point) const { return x(point + 1) - x(point); }
    [[nodiscard]] double chord(int point) const { return (y(point + 1) - y(point)) / gap(point); }

private:
    static constexpr std::int64_t windowPoints = 2048;

    const Signals& m_signals;
    const Signal& m_curve;
    double m_sign;
    std::int64_t m_first = 0;
    std::int64_t m_at = 0;
    Numbers m_x;
    Numbers m_y;
};

int signOf(double value)
{
    return static_cast<int>(value > 0) - static_cast<int>(value < 0);
}

/// The derivative at point 0 or 1 of the interval, by the rules of Fritsch and Butland (1984) and, at a curve's end,
/// Moler (2004).
double shapePreservingSlope(const Cursor& at, int point)
{
    if (at.has(point - 1) && at.has(point + 1)) {
        const double before = 2 * at.gap(point) + at.gap(point - 1);
        const double after = at.gap(point) + 2 * at.gap(point - 1);
        return signOf(at.chord(point - 1)) * signOf(at.chord(point)) > 0
                   ? (before + after) / (before / at.chord(point - 1) + after / at.chord(point))
                   : 0;
    }
    if (!at.has(point == 0 ? 2 : -1))
        return at.chord(0);
    const int other = point == 0 ? 1 : -1;
    const double slope =
        ((2 * at.gap(0) + at.gap(other)) * at.chord(0) - at.gap(0) * at.chord(other)) / (at.gap(0) + at.gap(other));
    if (signOf(slope) != signOf(at.chord(0)))
        return 0;
    return signOf(at.chord(0)) != signOf(at.chord(other)) && std::abs(slope) > 3 * std::abs(at.chord(0))
               ? 3 * at.chord(0)
               : slope;
}

double valueBetween(const Cursor& at, double x, Interpolate::Method method)
{
    if (x == at.x(0) || x == at.x(1))
        return at.y(x == at.x(0) ? 0 : 1);
    const double t = (x - at.x(0)) / at.gap(0);
    if (method == Interpolate::Method::LogLog) {
        const bool isPositive = min(min(at.x(0), at.x(1)), min(at.y(0), at.y(1))) > 0;
        return isPositive ? at.y(0) * std::pow(at.y(1) / at.y(0), std::log(x / at.x(0)) / std::log(at.x(1) / at.x(0)))
                          : notANumber;
    }
    const double line = std::lerp(at.y(0), at.y(1), t);
    if (method == Interpolate::Method::Linear)
        return line;
    return line + at.gap(0) * t * (1 - t) *
                      ((1 - t) * (shapePreservingSlope(at, 0) - at.chord(0)) -
                       t * (shapePreservingSlope(at, 1) - at.chord(0)));
}

} // namespace

std::int64_t interpolate(const Signals& series, const Signal& curve, const Interpolate& step, SignalWriter& writer,
                         const std::stop_token& stop)
{
    Cursor cursor(series, curve);
    std::int64_t outside = 0;
    forEachPart({.count = std::ssize(step.x)}, [&](IndexRange part) {
        throwIfStopped(stop);
        Numbers x;
        Numbers y;
        for (const double wanted : std::span(step.x).subspan(part.first, part.count)) {
            const double at = clamp(wanted, curve.x.low, curve.x.high);
            if (std::abs(at - wanted) > 1e-15 * std::abs(wanted)) {
                ++outside;
                continue;
            }
            cursor.seek(at);
            x.push_back(wanted);
            y.push_back(valueBetween(cursor, at, step.method));
        }
        writer.add(x, y);
    });
    return outside;
}

} // namespace warpfit::dsp
