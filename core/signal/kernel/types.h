#pragma once

// The plain structs that pass between the host and either device's kernels.

#include "core/formula/tape_view.h"

namespace warpfit::dsp {

/// Sums are taken over tiles of this many points, counted from a curve's first, and added in order. So no result
/// depends on how the curve was cut into chunks.
constexpr int tilePoints = 512;

/// What lies beyond a curve's ends, for a filter.
enum class Edges : std::uint8_t {
    Reflect,    ///< b a | a b
    Nearest,    ///< a a | a b
    Odd,        ///< 2a − b | a b
    Polynomial, ///< nothing: the ends come from the first and last window's fit
};

/// What a pass does to y. The comments say what is in its `numbers`, and in each curve's `own`.
enum class Action : std::uint8_t {
    Convolve, ///< the weights from the centre out; for Polynomial edges then an orthonormal basis, point by point
    Median,
    Slope,
    Curvature,
    Accumulate, ///< own: the integral up to each tile, from the segment's first
    Rescale,    ///< own: a, b, c, low, high, for (y − a)·b + c within low and high
    Subtract,   ///< own: the centre and inverse half-width of x, then Chebyshev coefficients
    Perturb,    ///< adds N(0, sigma)
    Formula,    ///< own: the tape's parameters. Its columns are x and y, and its outputs y and perhaps x

    // The last operation of a pass is one of these. Each tile gives its least and greatest y, 0 if all are finite, and:
    Extremes,
    Moments,   ///< the mean, and the sum of squares about it
    Trapezoid, ///< the integral, in the direction of x, between its two `numbers`
    Project,   ///< own as for Subtract; gives the sums of T₀ to T₂ₙ, then of y·T₀ to y·Tₙ
};

constexpr int extremeValues = 3;
constexpr int highestDegree = 20;

struct Operation {
    Action action = Action::Extremes;
    int radius = 0; ///< the half-width of a filter's window
    int order = 0;  ///< a polynomial's degree; for Slope, 1 is forward, −1 backward and 0 central
    Edges edges = Edges::Reflect;
    std::int64_t endPoints = 0; ///< if not 0, Project takes only the first so many points, or minus the last
    int regionCount = 0;        ///< if not 0, it applies only within these pairs of x
    const double* regions = nullptr;
    const double* numbers = nullptr;
    formula::TapeView tape;

    /// How far beyond its output it may read.
    [[nodiscard]] WARPFIT_HOST_DEVICE int halo() const
    {
        if (action == Action::Accumulate || action == Action::Trapezoid)
            return action == Action::Accumulate ? tilePoints : 1;
        return action == Action::Curvature || edges == Edges::Polynomial ? 2 * radius : radius;
    }

    /// The number of values that a reduction gives for each tile.
    [[nodiscard]] WARPFIT_HOST_DEVICE int tileValues() const
    {
        if (action == Action::Project)
            return extremeValues + 3 * order + 2;
        return extremeValues + (action == Action::Moments ? 2 : (action == Action::Trapezoid ? 1 : 0));
    }
};

/// Part of a curve, with the halo that its pass needs. Indices count from the first point of that halo.
struct Segment {
    std::int64_t origin = 0; ///< the position of index 0 in the whole curve
    std::int64_t total = 0;  ///< the number of points in the whole curve
    int length = 0;
    int first = 0; ///< the index of the first wanted point, which starts a tile
    int count = 0;
    double step = 0; ///< the spacing of x if it is evenly spaced, else 0
    std::uint32_t curve = 0;
    std::uint32_t draw = 0;
    bool isUneven = false; ///< whether the steps of x differ by more than their rounding

    /// The indices that are wanted, and `halo` more on each side.
    [[nodiscard]] WARPFIT_HOST_DEVICE int from(int halo) const { return first > halo ? first - halo : 0; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int to(int halo) const
    {
        return length - first - count > halo ? first + count + halo : length;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int tiles() const { return (count + tilePoints - 1) / tilePoints; }
};

/// What an operation sees of a segment.
struct Window {
    const Segment& segment;
    const double* x; ///< x and sigma are valid only if the pass needs them
    const double* sigma;
    const double* y;
    const double* own;
    std::uint64_t seed;
};

} // namespace warpfit::dsp
