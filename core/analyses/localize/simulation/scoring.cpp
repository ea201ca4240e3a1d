#include "core/analyses/localize/simulation/scoring.h"

#include <algorithm>

namespace warpfit::localize {

void MatchScore::add(std::span<const TrueSpot> truth, std::span<const TrueSpot> found, const ImageShape& frame)
{
    const auto inner = [&frame](std::span<const TrueSpot> all) {
        std::vector<TrueSpot> some;
        std::ranges::copy_if(all, std::back_inserter(some), [&](const TrueSpot& spot) {
            return std::min({spot.x, spot.y, frame.width - spot.x, frame.height - spot.y}) > 4;
        });
        return some;
    };
    const std::array sides{inner(truth), inner(found)};
    std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
    for (std::size_t i = 0; i < sides[0].size(); ++i) {
        for (std::size_t j = 0; j < sides[1].size(); ++j) {
            if (const double squared = square(sides[0][i].x - sides[1][j].x) + square(sides[0][i].y - sides[1][j].y);
                squared < square(2.5))
                pairs.emplace_back(squared, i, sides[0].size() + j);
        }
    }
    std::ranges::sort(pairs);
    std::vector<bool> isTaken(sides[0].size() + sides[1].size());
    for (const auto& [squared, i, j] : pairs) {
        if (isTaken[i] || isTaken[j])
            continue;
        isTaken[i] = isTaken[j] = true;
        ++m_matched;
        m_squares += squared;
    }
    m_spots += static_cast<double>(isTaken.size());
}

} // namespace warpfit::localize
