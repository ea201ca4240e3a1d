#pragma once

// The rough alignment of segments, and the types that it shares with the refinement in drift.cpp.

#include "core/analyses/localize/postprocess/drift.h"

#include <cmath>
#include <span>
#include <unordered_map>

namespace warpfit::localize {

/// The spots of a run of consecutive frames.
struct Segment {
    std::span<const DriftSpot> spots;
    double meanFrame = 0;
};

/// Cuts spots that are sorted by frame into segments of about `size` spots. No segment spans a long gap without spots.
[[nodiscard]] std::vector<Segment> segmentsOf(std::span<const DriftSpot> spots, std::size_t size);

/// Finds each segment's shift against those already aligned, from the peak of their pairs' displacements. Returns
/// nothing if over a quarter of the spots are in segments with no clear peak. `blurNm` is the typical distance between
/// two localizations of one molecule.
[[nodiscard]] std::optional<DriftCurve> alignSegments(const std::vector<Segment>& segments, double blurNm,
                                                      const std::stop_token& stop);

/// Finds the items near a place.
template <class Item>
class NeighbourGrid {
public:
    explicit NeighbourGrid(double reachNm) : m_reach(reachNm) {}

    void add(const Shift& place, const Item& item) { m_cells[keyOf(place, 0, 0)].push_back(item); }

    /// Calls `visit(item, weight)` for all items within reach along x and y, and for some further off. A crowded cell
    /// is subsampled to about `most` evenly spaced items, starting from one that `salt` chooses, and `weight` is the
    /// number of items that each represents.
    template <class Visit>
    void forEachNear(const Shift& place, std::size_t most, std::size_t salt, const Visit& visit) const
    {
        for (int neighbour = 0; neighbour < 9; ++neighbour) {
            const auto cell = m_cells.find(keyOf(place, neighbour % 3 - 1, neighbour / 3 - 1));
            if (cell == m_cells.end())
                continue;
            const std::size_t stride = 1 + cell->second.size() / most;
            for (std::size_t i = salt % stride; i < cell->second.size(); i += stride)
                visit(cell->second[i], static_cast<double>(stride));
        }
    }

private:
    [[nodiscard]] std::uint64_t keyOf(const Shift& place, int right, int down) const
    {
        const auto cell = [this](double nm) { return static_cast<std::uint64_t>(std::llrint(nm / m_reach)); };
        return (cell(place[0]) + right) * 0x9e3779b1U + cell(place[1]) + down;
    }

    double m_reach;
    std::unordered_map<std::uint64_t, std::vector<Item>> m_cells;
};

[[nodiscard]] inline Shift difference(const Shift& a, const Shift& b)
{
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

} // namespace warpfit::localize
