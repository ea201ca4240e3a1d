#pragma once

// A sequential stream of random doubles, from the Philox generator of core/math/random.h. The key is the seed, and the
// counter is (problem, chain, position in the stream), so both devices draw the same numbers. A 32-bit word w gives the
// uniform number (w + ½)/2³². Normal draws use Marsaglia's polar method: a point (x, y) that is uniform in the unit
// disc, with s = x² + y², gives the pair (x, y)·√(−2·ln s/s).

#include "core/math/double_lanes.h"
#include "core/math/random.h"

namespace warpfit {

/// One chain's random numbers, keyed by the seed, the problem and the chain.
class RandomStream {
public:
    /// `place` selects where the stream starts. Consecutive places are 256 uniform numbers apart.
    WARPFIT_HOST_DEVICE RandomStream(std::uint64_t seed, std::uint32_t problem, std::uint32_t chain,
                                     std::uint64_t place = 0)
        : m_seed(seed), m_problem(problem), m_chain(chain), m_made(place << 8U)
    {
    }

    /// Strictly between 0 and 1.
    [[nodiscard]] WARPFIT_HOST_DEVICE double uniform()
    {
        if (m_left == 0) {
#ifdef __CUDA_ARCH__ // where a thread that makes more holds up its neighbours
            make<4>();
#else
            restock();
#endif
        }
        return (m_words[--m_left] + 0.5) * 0x1p-32;
    }

    /// Standard normals, by Marsaglia's polar method.
    WARPFIT_HOST_DEVICE void fillNormal(double* values, int count)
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
    static constexpr int stock = 16;

    /// Makes several of Philox's blocks at once, which a CPU overlaps. A stream's first block comes alone, since many
    /// need no more.
    void restock();

    template <int count>
    WARPFIT_HOST_DEVICE void make()
    {
        for (m_left = 0; m_left < count; m_made += 4) {
            const RandomWords<float> block = philox<float>(
                {{m_problem, m_chain, static_cast<std::uint32_t>(m_made), static_cast<std::uint32_t>(m_made >> 32U)}},
                m_seed);
            for (const std::uint32_t word : block.word)
                m_words[count - ++m_left] = word;
        }
    }

    std::uint64_t m_seed;
    std::uint32_t m_problem;
    std::uint32_t m_chain;
    std::uint64_t m_made;
    int m_left = 0;
    std::uint32_t m_words[stock] = {}; ///< the next to be drawn is the last of those left
};

} // namespace warpfit
