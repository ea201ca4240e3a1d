#pragma once

#include "core/math/double_lanes.h"
#include "core/signal/store.h"

#include <algorithm>
#include <functional>
#include <stop_token>
#include <utility>

namespace warpfit::dsp {

enum class SignalStatus : std::uint8_t { Ok, TooFewPoints, BadX };

/// In the order of SignalStatus.
inline constexpr std::array signalStatusNames{"ok", "too_few_points", "bad_x"};

struct Extent {
    double low = unbounded;
    double high = -unbounded;

    void include(double value) { *this = {min(low, value), max(high, value)}; }
    /// The extent with both ends rounded to float.
    [[nodiscard]] Extent asSingle() const;
};

/// An x that needs no storing: point number i is at start + step·(offset + i).
struct EvenX {
    double start = 0;
    double step = 1;
    std::int64_t offset = 0;

    [[nodiscard]] double at(std::int64_t point) const { return start + step * static_cast<double>(offset + point); }
};

/// One curve, whose values lie in the stores of its Signals.
struct Signal {
    SignalStatus status = SignalStatus::Ok; ///< a curve that is not Ok has no points
    std::int64_t count = 0;
    std::int64_t dropped = 0; ///< the number of points that steps have dropped
    std::int64_t firstX = 0;
    std::int64_t firstY = 0;
    std::int64_t firstSigma = 0;
    std::optional<EvenX> even;
    Extent x;
    Extent steps;            ///< the range of the steps from each x to the next
    std::uint32_t curve = 0; ///< with `draw`, the key of its random numbers
    std::uint32_t draw = 0;

    [[nodiscard]] bool isMonotonic() const { return steps.low > 0 || steps.high < 0; }
    /// Whether its steps differ by more than rounding to single precision explains.
    [[nodiscard]] bool isUneven() const
    {
        return !even && steps.high - steps.low > min(3e-7 * max(-x.low, x.high), 1e-3 * max(-steps.low, steps.high));
    }
    void fail(SignalStatus why);
};

/// Curves of any length. Copies share their stores.
struct Signals {
    std::vector<Signal> curves;
    std::shared_ptr<const Store> x;
    std::shared_ptr<const Store> y;
    std::shared_ptr<const Store> sigma; ///< null if the curves have no sigma

    [[nodiscard]] std::int64_t points() const;
    [[nodiscard]] std::int64_t longest() const;
    void readX(const Signal& curve, IndexRange part, double* out) const;
    [[nodiscard]] Numbers xOf(const Signal& curve, IndexRange part) const;
    [[nodiscard]] Numbers yOf(const Signal& curve, IndexRange part) const
    {
        return y->values({curve.firstY + part.first, part.count});
    }
    [[nodiscard]] Numbers sigmaOf(const Signal& curve, IndexRange part) const;
    /// One of the curves alone.
    [[nodiscard]] Signals only(std::size_t curve) const { return {{curves.at(curve)}, x, y, sigma}; }
};

/// Calls `visit` with consecutive parts of a curve, each short enough to hold.
void forEachPart(const Signal& curve, const std::function<void(IndexRange)>& visit);

/// Makes Signals, curve after curve.
class SignalWriter {
public:
    SignalWriter(const Storage& storage, bool isSingle, bool hasSigma);

    /// Starts a curve with the status, count of dropped points and keys of `like`. If that is even, so is this one
    /// for as long as its x are neighbours on the same grid.
    void begin(const Signal& like);
    /// Appends points to the current curve, and drops those that are not finite.
    void add(std::span<const double> x, std::span<const double> y, std::span<const double> sigma = {});
    /// Holds y as doubles from now on.
    void widen(const Storage& storage);
    [[nodiscard]] Signals finish() &&;

private:
    void addFinite(std::span<const double> x, std::span<const double> y, std::span<const double> sigma);
    void leaveGrid();

    std::vector<Signal> m_curves;
    std::shared_ptr<Store> m_x;
    std::shared_ptr<Store> m_y;
    std::shared_ptr<Store> m_sigma;
    double m_lastX = 0;
};

} // namespace warpfit::dsp
