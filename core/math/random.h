#pragma once

// Counter-based random numbers: a draw depends only on the seed, the item and the draw's number, so threads, batches
// and devices change nothing.
//
// The generator is Philox4x32-10 (Salmon et al. 2011), with that paper's multipliers and key increments. Its key is the
// seed, and its counter is (item, purpose, index). Normal draws use the transform of Box and Muller (1958).
//
// Gamma draws follow Marsaglia and Tsang (2000): with d = shape − 1/3, t = z/√(9d) and z standard normal, the proposal
// d·(1 + t)³ is accepted or rejected. A shape below 1 is raised by 1, and the draw is multiplied by u^(1/shape) for a
// uniform u. A χ² draw with ν degrees of freedom is twice a gamma draw of shape ν/2.

#include "core/math/lanes.h"

namespace warpfit {

template <class V>
struct RandomWords {
    typename Lanes<V>::Bits word[4];
};

/// Philox4x32-10 (Salmon et al. 2011). Random123's own does not run on SIMD lanes; the tests compare the two.
template <class V>
WARPFIT_HOST_DEVICE RandomWords<V> philox(RandomWords<V> counter, std::uint64_t key)
{
    using L = Lanes<V>;
    auto a = L::toFactors(counter.word[0]);
    auto b = L::toFactors(counter.word[1]);
    auto c = L::toFactors(counter.word[2]);
    auto d = L::toFactors(counter.word[3]);
    auto keyLow = static_cast<std::uint32_t>(key);
    auto keyHigh = static_cast<std::uint32_t>(key >> 32U);
    WARPFIT_UNROLL
    for (int round = 0; round < 10; ++round) {
        typename L::Factors highA, lowA, highC, lowC;
        L::multiply(a, 0xD2511F53U, highA, lowA);
        L::multiply(c, 0xCD9E8D57U, highC, lowC);
        a = highC ^ (b ^ keyLow);
        b = lowC;
        c = highA ^ (d ^ keyHigh);
        d = lowA;
        keyLow += 0x9E3779B9U;
        keyHigh += 0xBB67AE85U;
    }
    return {{L::toBits(a), L::toBits(b), L::toBits(c), L::toBits(d)}};
}

/// The random numbers of consecutive items, one per lane. The items must not straddle a multiple of 2³².
template <class V>
struct RandomItems {
    std::uint64_t seed = 0;
    std::uint64_t firstItem = 0;

    /// Draw number `index` of the sequence kept for `purpose`.
    [[nodiscard]] WARPFIT_HOST_DEVICE RandomWords<V> words(std::uint32_t purpose, std::uint32_t index) const
    {
        using Bits = typename Lanes<V>::Bits;
        return philox<V>({{Lanes<V>::sequence(static_cast<std::uint32_t>(firstItem)),
                           Bits(static_cast<std::uint32_t>(firstItem >> 32U)), Bits(purpose), Bits(index)}},
                         seed);
    }
};

/// Uniform on (0, 1], in steps of 2⁻³¹ near 0.
template <class V>
WARPFIT_HOST_DEVICE V uniform(typename Lanes<V>::Bits word)
{
    return fma(Lanes<V>::toFloat(word >> 1), V(0x1p-31F), V(0x1p-32F));
}

template <class V>
struct NormalPair {
    V first;
    V second;
};

/// Two independent standard normals (Box and Muller 1958). The half angle lies within ±π/2, where short Taylor
/// series reach float precision with no argument reduction.
template <class V>
WARPFIT_HOST_DEVICE NormalPair<V> normalPair(typename Lanes<V>::Bits radiusWord, typename Lanes<V>::Bits angleWord)
{
    const V radius = sqrt(V(-2.0F) * Lanes<V>::logOfPositive(uniform<V>(radiusWord)));
    const V half = (uniform<V>(angleWord) - V(0.5F)) * V(3.14159265F);
    const V h2 = half * half;
    const V sine = half * polynomial(h2, -1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1.0F);
    const V cosine =
        polynomial(h2, 1.0F / 479001600, -1.0F / 3628800, 1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1.0F);
    return {radius * (cosine - sine) * (cosine + sine), radius * V(2.0F) * sine * cosine};
}

/// An exact gamma draw of scale 1 (Marsaglia and Tsang 2000), from the sequence kept for `purpose`. The shape must be
/// above 0.
template <class V>
WARPFIT_HOST_DEVICE V gammaDraw(const RandomItems<V>& random, std::uint32_t purpose, V shape)
{
    const MaskOf<V> isRaised = shape < V(1.0F);
    const V d = shape + select(isRaised, V(2.0F / 3), V(-1.0F / 3));
    const V c = V(1.0F) / sqrt(V(9.0F) * d);
    V draw(0.0F);
    MaskOf<V> wanted = everyLane<V>(true);
    for (std::uint32_t attempt = 0; any(wanted); ++attempt) {
        const RandomWords<V> bits = random.words(purpose, attempt);
        const V z = normalPair<V>(bits.word[0], bits.word[1]).first;
        // The log acceptance ratio is 3d·(ln(1+t) − t + t²/2 − t³/3), which cancels in float unless t is large.
        const V t = c * z;
        const V series = square(t * t) * polynomial(t, -1.0F / 8, 1.0F / 7, -1.0F / 6, 1.0F / 5, -1.0F / 4);
        const MaskOf<V> small = abs(t) < V(0.125F);
        V remainder = series;
        if (!all(small)) {
            const V direct = log(max(V(1.0F) + t, V(1e-30F))) - t * polynomial(t, 1.0F / 3, -0.5F, 1.0F);
            remainder = select(small, series, direct);
        }
        const MaskOf<V> accepted =
            t > V(-1.0F) && Lanes<V>::logOfPositive(uniform<V>(bits.word[2])) <= V(3.0F) * d * remainder;
        const V root = V(1.0F) + t;
        draw = select(wanted, d * root * root * root, draw);
        if (any(isRaised))
            draw = select(wanted && isRaised, draw * exp(log(uniform<V>(bits.word[3])) / shape), draw);
        wanted = wanted && !accepted;
    }
    return draw;
}

/// A draw from the χ² distribution, or 0 where `degrees` is not positive.
template <class V>
WARPFIT_HOST_DEVICE V chiSquared(const RandomItems<V>& random, std::uint32_t purpose, V degrees)
{
    const MaskOf<V> some = degrees > V(0.0F);
    return select(some, V(2.0F) * gammaDraw(random, purpose, select(some, V(0.5F) * degrees, V(1.0F))), V(0.0F));
}

} // namespace warpfit
