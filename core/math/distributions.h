#pragma once

// Distribution functions on lanes, in float: the logistic function, and the tails of the normal, t and χ²
// distributions.
//
// The normal tail is Φ(−z) = φ(z)·M(z), where φ is the density and M is Mills' ratio, approximated by a polynomial.
// Student's t uses the finite series of Abramowitz and Stegun (26.7.3, 26.7.4) up to 12 degrees of freedom, and above
// that Hill's (1970) transformation to a normal deviate, whose coefficients are from that paper. The χ² tail is the
// finite series of Abramowitz and Stegun (26.4.4, 26.4.5), returned as a logarithm.
//
// 0.398942280 is 1/√(2π) and 0.636619772 is 2/π. The χ² tail is held constant where Chernoff's bound puts the lower
// tail under exp(−18) = 1.5e-8, which a float cannot tell from 0 when it is subtracted from 1.

#include "core/base/c_library.h"
#include "core/math/lanes.h"

namespace warpfit {

/// The probability on each side of a point. Both are kept, since 1 − p loses a small tail.
template <class V>
struct Tails {
    V below;
    V above;
};

template <class V>
WARPFIT_HOST_DEVICE Tails<V> select(MaskOf<V> mask, const Tails<V>& ifSet, const Tails<V>& ifClear)
{
    return {select(mask, ifSet.below, ifClear.below), select(mask, ifSet.above, ifClear.above)};
}

/// The logistic function.
template <class V>
WARPFIT_HOST_DEVICE V expit(V x)
{
    return V(1.0F) / (V(1.0F) + Lanes<V>::expOfModerate(-clamp(x, V(-30.0F), V(30.0F))));
}

template <class V>
WARPFIT_HOST_DEVICE V normalDensity(V z)
{
    return V(0.398942280F) * exp(V(-0.5F) * z * z);
}

/// Mills' ratio Φ(−z)/φ(z) for z ≥ 0: a minimax polynomial in 1/(1 + z/4) with a relative error of 3.4e-8.
/// A caller that needs the density too pays for one exponential, where erfc would cost a second.
template <class V>
WARPFIT_HOST_DEVICE V millsRatio(V z)
{
    const V t = V(1.0F) / fma(z, V(0.25F), V(1.0F));
    return t * polynomial(t, 0.0495890839F, -0.202742384F, 0.239650459F, -0.0795281977F, 0.159684233F, 0.147823763F,
                          0.204549684F, 0.234285297F, 0.250002165F, 0.249999991F);
}

/// The tails of a symmetric distribution at `x`, given the smaller one.
template <class V>
WARPFIT_HOST_DEVICE Tails<V> symmetricTails(V x, V smaller)
{
    const MaskOf<V> negative = x < V(0.0F);
    const V larger = V(1.0F) - smaller;
    return {select(negative, smaller, larger), select(negative, larger, smaller)};
}

template <class V>
WARPFIT_HOST_DEVICE Tails<V> normalTails(V z)
{
    return symmetricTails(z, normalDensity(z) * millsRatio(abs(z)));
}

/// The z whose normal tails these are, up to ±12.7: Abramowitz and Stegun 26.2.23, and a step of Newton's method.
template <class V>
WARPFIT_HOST_DEVICE V normalScore(const Tails<V>& tails)
{
    const V logTail = Lanes<V>::logOfPositive(max(min(tails.below, tails.above), V(1e-37F)));
    const V t = sqrt(V(-2.0F) * logTail);
    V z = max(t - polynomial(t, 0.010328F, 0.802853F, 2.515517F) / polynomial(t, 0.001308F, 0.189269F, 1.432788F, 1.0F),
              V(0.0F));
    const V ratio = millsRatio(z);
    z = fma(Lanes<V>::logOfPositive(V(0.398942280F) * ratio) - V(0.5F) * z * z - logTail, ratio, z);
    return select(tails.below < tails.above, -z, z);
}

/// Student's t with whole degrees of freedom, to about 1e-6.
template <class V>
WARPFIT_HOST_DEVICE Tails<V> studentTails(V t, V degrees)
{
    const V ratio = min(t * t / degrees, V(1e30F));
    const MaskOf<V> many = degrees > V(12.0F);
    V smaller(0.0F);
    if (any(many)) { // Hill 1970, CACM algorithm 395
        const V b = V(48.0F) * square(degrees - V(0.5F));
        const V y = (degrees - V(0.5F)) * log1p(ratio);
        const V inner = polynomial(y, -0.4F, -3.3F, -24.0F, -85.5F) / fma(V(0.8F) * y, y, V(100.0F) + b);
        smaller = normalTails(((inner + y + V(3.0F)) / b + V(1.0F)) * sqrt(y)).above;
    }
    if (all(many))
        return symmetricTails(t, smaller);

    // Abramowitz and Stegun 26.7.3 and 26.7.4, with tan θ = |t|/√ν.
    const V cosine2 = V(1.0F) / (V(1.0F) + ratio);
    const V tangent = sqrt(ratio);
    V series = oneWhere<V>(degrees > V(1.5F));
    V k = degrees - V(2.0F);
    for (int term = 0; term < 5; ++term) {
        const MaskOf<V> goesOn = k > V(1.5F);
        series = select(goesOn, fma(series * cosine2, (k - V(1.0F)) / k, V(1.0F)), series);
        k = select(goesOn, k - V(2.0F), k);
    }
    const V within = select(k == V(0.0F), tangent * sqrt(cosine2) * series,
                            V(0.636619772F) * fma(tangent * cosine2, series, atan(tangent)));
    return symmetricTails(t, select(many, smaller, max(V(0.5F) - V(0.5F) * within, V(0.0F))));
}

/// The upper tail of χ², as its logarithm, so that a hopeless fit still has a p-value in a double.
class ChiSquaredTail {
public:
    ChiSquaredTail() = default;

    explicit ChiSquaredTail(int degrees) : m_degrees(degrees)
    {
        const double a = 0.5 * degrees;
        m_logScale = static_cast<float>((a - 1) * std::log(a) - a - logGammaOnHost(a));
        // The sum below overflows far under the mean, where the tail is 1 anyway. Chernoff's bound says where.
        double share = 1;
        while (a * (std::log(share) + 1 - share) > -18)
            share *= 0.98;
        m_minHalf = static_cast<float>(a * share);
    }

    /// Abramowitz and Stegun 26.4.4 and 26.4.5, with the term of the highest power taken out.
    template <class V>
    [[nodiscard]] WARPFIT_HOST_DEVICE V logAbove(V chi2) const
    {
        const float a = 0.5F * static_cast<float>(m_degrees);
        const V half = max(V(0.5F) * chi2, V(m_minHalf));
        const V inverse = V(0.5F) / half;
        V sum(1.0F);
        if (m_degrees % 2 == 1) {
            const V z = sqrt(half + half);
            sum = z * millsRatio(z);
        }
        for (int k = 2 - m_degrees % 2; k < m_degrees; k += 2)
            sum = fma(V(static_cast<float>(k)) * inverse, sum, V(1.0F));
        return min(V(a - 1) * log(half / V(a)) - (half - V(a)) + V(m_logScale) + log(sum), V(0.0F));
    }

private:
    int m_degrees = 2;
    float m_logScale = 0;
    float m_minHalf = 0;
};

} // namespace warpfit
