#pragma once

// The plain structs of a joint fit, and where a frame's molecules are kept while it is made.

#include "core/analyses/localize/kernel/detection.h"

namespace warpfit::localize {

/// One molecule of a frame. x and y count from the frame's corner.
struct Molecule {
    static constexpr std::uint8_t settled = 255;

    float value[maxParameters]; ///< a Gaussian has both its widths here, whether they are fitted or not
    std::int32_t seed;          ///< the lone fit that it came from and still agrees with, or -1
    std::uint8_t freeShapes;    ///< how many of `Shape` and `ShapeY` are fitted
    std::uint8_t dueSweep;      ///< the sweep in which it is next to be looked at, or `settled`

    [[nodiscard]] WARPFIT_HOST_DEVICE float squaredDistanceTo(const Molecule& other) const
    {
        return square(value[X] - other.value[X]) + square(value[Y] - other.value[Y]);
    }
};

/// The most molecules that are fitted together, and the most that one trial adds to those.
constexpr int maxMembers = 6;
constexpr int maxAdded = 2;

/// Molecules that are fitted together, on one flat background.
struct Group {
    Molecule molecule[maxMembers + maxAdded];
    int count = 0;
    float background = 0;

    WARPFIT_HOST_DEVICE Molecule& operator[](int i) { return molecule[i]; }
    WARPFIT_HOST_DEVICE const Molecule& operator[](int i) const { return molecule[i]; }
    WARPFIT_HOST_DEVICE void add(const Molecule& one) { molecule[count++] = one; }
};

/// A rectangle of pixels. The right and bottom edges are not in it.
struct PixelBox {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE int width() const { return right - left; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int height() const { return bottom - top; }
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isEmpty() const { return right <= left || bottom <= top; }
    [[nodiscard]] WARPFIT_HOST_DEVICE PixelBox unitedWith(const PixelBox& other) const
    {
        return {minOf(left, other.left), minOf(top, other.top), maxOf(right, other.right), maxOf(bottom, other.bottom)};
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE PixelBox within(const PixelBox& other) const
    {
        return {maxOf(left, other.left), maxOf(top, other.top), minOf(right, other.right), minOf(bottom, other.bottom)};
    }
};

/// The pixels whose centres are within these distances of a molecule.
WARPFIT_HOST_DEVICE PixelBox boxAround(const Molecule& molecule, float reachX, float reachY)
{
    const auto edge = [](float at) { return static_cast<int>(::floorf(at + 0.5F)); };
    return {edge(molecule.value[X] - reachX), edge(molecule.value[Y] - reachY), edge(molecule.value[X] + reachX),
            edge(molecule.value[Y] + reachY)};
}

/// Frames are cut into square cells, each of which lists the molecules that lie in it. It does not own its arrays.
struct Cells {
    static constexpr int capacity = 32;

    Molecule* molecules = nullptr; ///< `capacity` for each cell
    int* counts = nullptr;
    int side = 16;
    int across = 0;
    int down = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE int perFrame() const { return across * down; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int columnOf(const Molecule& molecule) const
    {
        return clampOf(static_cast<int>(molecule.value[X]) / side, 0, across - 1);
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int rowOf(const Molecule& molecule) const
    {
        return clampOf(static_cast<int>(molecule.value[Y]) / side, 0, down - 1);
    }
    /// The cells of a later frame, where these are a batch's.
    [[nodiscard]] WARPFIT_HOST_DEVICE Cells ofFrame(int frame) const
    {
        const std::ptrdiff_t first = std::ptrdiff_t{frame} * perFrame();
        return {molecules + first * capacity, counts + first, side, across, down};
    }
    /// Returns false if the cell is full.
    WARPFIT_HOST_DEVICE bool insert(const Molecule& molecule, int column, int row) const
    {
        const int cell = row * across + column;
        if (counts[cell] == capacity)
            return false;
        molecules[cell * capacity + counts[cell]++] = molecule;
        return true;
    }
};

/// A tile is 2 × 2 cells, and work on it touches only those and the cells around them. So tiles of the same colour,
/// which are every second one along each axis, can be worked on at the same time.
constexpr int tileColours = 4;
/// Molecules that are still changing after this many sweeps over the frame are left as they are.
constexpr int maxSweeps = 10;

struct TileGrid {
    int colour;
    int across;
    int down;

    WARPFIT_HOST_DEVICE TileGrid(const Cells& cells, int tileColour)
        : colour(tileColour), across((cells.across + 3 - 2 * (tileColour % 2)) / 4),
          down((cells.down + 3 - 2 * (tileColour / 2)) / 4)
    {
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int count() const { return across * down; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int firstColumn(int tile) const { return tile % across * 4 + 2 * (colour % 2); }
    [[nodiscard]] WARPFIT_HOST_DEVICE int firstRow(int tile) const { return tile / across * 4 + 2 * (colour / 2); }
};

/// All that the joint fit of a batch of frames needs.
struct JointTask {
    FitTask fit;                       ///< its sites and rows are not used
    const Site* seedSites = nullptr;   ///< the spots that were detected, in order of their frames
    const SpotRow* seedRows = nullptr; ///< their lone fits
    const float* thresholds = nullptr; ///< of detection, in each noise tile
    float threshold = 5;               ///< the same where the noise is as the camera predicts

    [[nodiscard]] Cells emptyCells() const
    {
        const float width = fit.options.psf.sigma;
        const int side = width > 2 || hasDepth(fit.options.psf.model) ? 24 : 16;
        return {nullptr, nullptr, side, (fit.images.width + side - 1) / side, (fit.images.height + side - 1) / side};
    }
};

/// The longest side of the pixels that a group is fitted to.
constexpr int maxWindow = 32;
/// The floats of scratch that a fit of up to `molecules` needs; see window.h.
constexpr int jointScratchLength(int molecules = maxMembers + maxAdded)
{
    return (9 + 5 * molecules) * (maxWindow + 1) * maxWindow;
}
/// The most that a card's slot spends on it, which limits the warps of a launch.
constexpr int maxJointScratchLength = 1 << 24;

} // namespace warpfit::localize
