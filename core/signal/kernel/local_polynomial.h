#pragma once

// Smoothing on an uneven x, for both devices: the value at one point of the weighted least-squares polynomial through
// its window. With t the distance in x from that point, the polynomials Pₖ that are orthogonal under the weights w obey
//       Pₖ₊₁(t) = (t − αₖ)·Pₖ(t) − βₖ·Pₖ₋₁(t)
// (Forsythe 1957, J. SIAM 5, 74), and point j has the share wⱼ·Σ Pₖ(tⱼ)·Pₖ(0)/‖Pₖ‖² in the result. A window with too
// few different x for the degree takes the highest degree that it can.

#include "core/signal/kernel/types.h"

namespace warpfit::dsp {

/// `Distance` gives t for a point of the window, which is named by its offset from the point being smoothed.
template <class V, class Distance>
class LocalPolynomial {
public:
    /// The window has the offsets from `first` to `first + 2·radius`.
    WARPFIT_HOST_DEVICE LocalPolynomial(const Operation& operation, int first, const Distance& distance)
        : m_weights(operation.edges == Edges::Polynomial ? nullptr : operation.numbers),
          m_degree(m_weights ? 1 : operation.order), m_distance(distance)
    {
        const int last = first + 2 * operation.radius;
        V reach(1e-300);
        for (int j = first; j <= last; ++j)
            reach = max(reach, abs(distance(j)));
        m_scale = V(1.0) / reach;
        V earlierNorm(1.0);
        for (int k = 0; k <= m_degree; ++k) {
            V norm(0.0);
            V moment(0.0);
            for (int j = first; j <= last; ++j) {
                const V t = distance(j) * m_scale;
                const V weighted = V(weightOf(j)) * square(polynomial(k, t));
                norm = norm + weighted;
                moment = fma(weighted, t, moment);
            }
            const auto exists = norm > V(1e-20) * earlierNorm;
            const V inverse = select(exists, V(1.0) / norm, V(0.0));
            m_alpha[k] = moment * inverse;
            m_beta[k] = k == 0 ? V(0.0) : select(exists, norm / earlierNorm, V(0.0));
            m_atPoint[k] = polynomial(k, V(0.0)) * inverse;
            earlierNorm = select(exists, norm, V(unbounded));
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V shareOf(int offset) const
    {
        const V t = m_distance(offset) * m_scale;
        V before(0.0);
        V value(1.0);
        V sum = m_atPoint[0];
        for (int k = 0; k < m_degree; ++k) {
            advance(k, t, before, value);
            sum = fma(value, m_atPoint[k + 1], sum);
        }
        return V(weightOf(offset)) * sum;
    }

private:
    [[nodiscard]] WARPFIT_HOST_DEVICE double weightOf(int offset) const
    {
        return m_weights ? m_weights[offset < 0 ? -offset : offset] : 1;
    }

    WARPFIT_HOST_DEVICE void advance(int k, V t, V& before, V& value) const
    {
        const V next = (t - m_alpha[k]) * value - m_beta[k] * before;
        before = value;
        value = next;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V polynomial(int degree, V t) const
    {
        V before(0.0);
        V value(1.0);
        for (int k = 0; k < degree; ++k)
            advance(k, t, before, value);
        return value;
    }

    const double* m_weights;
    int m_degree;
    Distance m_distance;
    V m_scale;
    V m_alpha[highestDegree + 1];
    V m_beta[highestDegree + 1];
    V m_atPoint[highestDegree + 1];
};

/// The smoothed value. `x` and `y` give the values at an offset from the point.
template <class V, class X, class Y>
WARPFIT_HOST_DEVICE V localFit(const Operation& operation, int first, const X& x, const Y& y)
{
    const auto distance = [&x, own = x(0)](int offset) { return x(offset) - own; };
    const LocalPolynomial<V, decltype(distance)> fit(operation, first, distance);
    const V own = y(0);
    V sum = own;
    for (int j = first; j <= first + 2 * operation.radius; ++j)
        sum = fma(fit.shareOf(j), y(j) - own, sum);
    return sum;
}

/// The offset of the first point in the window of a point that has so many before and after it.
WARPFIT_HOST_DEVICE int windowStart(const Operation& operation, std::int64_t before, std::int64_t after)
{
    if (operation.edges != Edges::Polynomial || (before >= operation.radius && after >= operation.radius))
        return -operation.radius;
    return static_cast<int>(before < operation.radius ? -before : after - 2 * std::int64_t{operation.radius});
}

} // namespace warpfit::dsp
