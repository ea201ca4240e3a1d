#pragma once

#include "core/math/double_lanes.h"
#include "core/math/random.h"

namespace warpfit {

/// One chain's random numbers, keyed by the seed, the problem and the chain.
class RandomStream {
public:
    /// Each `place` has 256 numbers before it runs into the next.
    WARPFIT_KERNEL RandomStream(std::uint64_t seed, std::uint32_t problem, std::uint32_t chain, std::uint64_t place = 0)
        : m_seed(seed), m_problem(problem), m_chain(chain), m_drawn(place << 8U)
    {
    }

    /// Strictly between 0 and 1.
    [[nodiscard]] WARPFIT_KERNEL double uniform()
    {
        if (m_drawn % 4 == 0) {
            m_words = philox<float>(
                {{m_problem, m_chain, static_cast<std::uint32_t>(m_drawn), static_cast<std::uint32_t>(m_drawn >> 32U)}},
                m_seed);
        }
        return (m_words.word[m_drawn++ % 4] + 0.5) * 0x1p-32;
    }

    /// Standard normals, by Marsaglia's polar method.
    WARPFIT_KERNEL void fillNormal(double* values, int count)
    {
        for (int i = 0; i < count;) {
            const double x = 2 * uniform() - 1;
            const double y = 2 * uniform() - 1;
            if (const double radius2 = x * x + y * y; radius2 < 1) {
                const double factor = ::sqrt(-2 * ::log(radius2) / radius2);
                values[i++] = x * factor;
                if (i < count)
                    values[i++] = y * factor;
            }
        }
    }

private:
    std::uint64_t m_seed;
    std::uint32_t m_problem;
    std::uint32_t m_chain;
    std::uint64_t m_drawn;
    RandomWords<float> m_words{};
};

} // namespace warpfit
