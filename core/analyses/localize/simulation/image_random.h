#pragma once

#include "core/math/random.h"

#include <cmath>
#include <numbers>

namespace warpfit::localize {

constexpr double fullTurn = 2 * std::numbers::pi;

/// One image's random numbers, for the standard library's distributions.
class ImageRandom {
public:
    using result_type = std::uint32_t;

    ImageRandom(std::uint64_t seed, std::int64_t image) : m_items{seed, static_cast<std::uint64_t>(image)} {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
    result_type operator()()
    {
        if (m_drawn % 4 == 0)
            m_words = m_items.words(0, m_drawn / 4);
        return m_words.word[m_drawn++ % 4];
    }

    double uniform() { return ((*this)() + 0.5) * 0x1p-32; }

    /// Draws a Poisson count by inverting the distribution function, which for a camera's usual counts is several times
    /// as fast as std::poisson_distribution.
    int poisson(double mean)
    {
        constexpr double maxAtOnce = 500; // where exp(−mean) is still far from underflow
        if (mean > maxAtOnce)
            return poisson(mean / 2) + poisson(mean / 2);
        double term = std::exp(-mean);
        double left = uniform() - term;
        int count = 0;
        while (left > 0 && term > 0) {
            term *= mean / ++count;
            left -= term;
        }
        return count;
    }

private:
    RandomItems<float> m_items;
    RandomWords<float> m_words{};
    std::uint32_t m_drawn = 0;
};

} // namespace warpfit::localize
