#pragma once

#include "core/analyses/xpcs/correlate/histories.h"

namespace warpfit::xpcs {

/// The multi-tau correlation of a movie, which takes its pixels a group at a time and their frames in order.
class MultiTauCorrelator {
public:
    /// `layout` must outlive this.
    MultiTauCorrelator(const PixelLayout& layout, std::int64_t frames);

    [[nodiscard]] static StagePlan planFor(std::int64_t pixels, std::int64_t frames, std::size_t sampleBytes);
    /// What it keeps of each tile between calls of `take`.
    [[nodiscard]] std::size_t stateBytes() const { return sizeof(float) * levelValues * m_levels; }

    /// Takes the next `frames` of some sections, which `histories` holds. All but the last range must be whole spells.
    void take(const Histories& histories, IndexRange sections, IndexRange frames, const MapFactories& kernels,
              RunContext& context);
    /// For the dynamic bins that have pixels, rounded as a file stores it.
    [[nodiscard]] MultiTau result() const;

private:
    class Step;

    struct Lag {
        int level = 0;
        int steps = 0; ///< in the level's own frames
    };

    /// Sums over pixels, at one lag. G2, IP and IF leave out factors that cancel in their ratios.
    struct PixelSums {
        double products = 0; ///< of their mean products, G2
        double earlier = 0;  ///< of their means over the earlier frames, IP
        double later = 0;    ///< IF
        double ratios = 0;   ///< of G2/(IP·IF)
        double squaredRatios = 0;

        void operator+=(const PixelSums& other)
        {
            products += other.products;
            earlier += other.earlier;
            later += other.later;
            ratios += other.ratios;
            squaredRatios += other.squaredRatios;
        }
    };

    /// Adds a tile's pixels to `sums`, which has a row of lags for each place in `rowOf`.
    void addTile(const float* state, std::span<const int> rowOf, PixelSums* sums) const;

    const PixelLayout& m_layout;
    std::int64_t m_frames;
    int m_levels = 0;
    std::vector<Lag> m_lags;
    std::shared_ptr<std::byte> m_state; ///< of the sections that are under way
    std::vector<PixelSums> m_sums;      ///< by static bin and lag
};

} // namespace warpfit::xpcs
