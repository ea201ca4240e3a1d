#pragma once

// Spots as bare places in space and time, for what is computed from their geometry.

#include "core/io/data/table.h"

#include <array>
#include <cmath>
#include <span>
#include <unordered_map>

namespace warpfit::localize {

/// x, y and z, in nm.
using Shift = std::array<double, 3>;

constexpr std::array<const char*, 3> placeColumns{"x_nm", "y_nm", "z_nm"};
constexpr std::array<const char*, 3> errorColumns{"x_se_nm", "y_se_nm", "z_se_nm"};

struct SpotPlace {
    std::int64_t frame = 0;
    Shift place{};    ///< z is 0 in two dimensions
    Shift variance{}; ///< of `place`, in nm²
};

/// `axes` is 2 or 3. A table that gives no error of z is taken to have 2.5 times that of x.
[[nodiscard]] std::vector<SpotPlace> placesOf(const TableRows& spots, int axes);

/// A number from 0 to 1 that looks random, but depends only on `key`.
[[nodiscard]] inline double scrambled(std::uint64_t key)
{
    for (const std::uint64_t factor : {0x9e3779b97f4a7c15U, 0xbf58476d1ce4e5b9U, 0x94d049bb133111ebU})
        key = (key ^ key >> 30U) * factor + 1;
    return static_cast<double>(key >> 11U) * 0x1p-53;
}

/// Finds the items near a place.
template <class Item>
class NeighbourGrid {
public:
    explicit NeighbourGrid(double reachNm) : m_reach(reachNm) {}

    void add(const Shift& place, const Item& item) { m_cells[keyOf(place, 0, 0)].push_back(item); }

    /// Replaces all the items.
    template <class PlaceOf>
    void assign(const std::vector<Item>& items, const PlaceOf& placeOf)
    {
        for (auto& [key, cell] : m_cells)
            cell.clear();
        for (const Item& item : items)
            add(placeOf(item), item);
    }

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
