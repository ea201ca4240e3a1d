#pragma once

// The two correlators, for both CPU and GPU. Pixels come in tiles, and a tile's samples are stored frame by frame in
// the movie's own type.
//
// Multi-tau (Schätzel et al. 1988) keeps, for each pixel, a series of levels. Level 0 is the frames, and each further
// level the sums of pairs of the one before. A level holds the products of its values at lags 1 to 8, their total, and
// its first and latest eight values, from which the means of the earlier and the later frames follow. Frames are taken
// in spells of a fixed length, and each spell is summed on its own before it is added. That limits the rounding error,
// and makes the sums the same however the movie is cut.
//
// A two-time map is the matrix of products of normalised frames. Most pixels of most frames are dark, so one side of
// the product is a list of a frame's photons, and each photon adds its pixel's history to the frame's row. The work is
// then in proportion to the light. Each tile is summed on its own before it is added, for the same reasons.

#include "core/math/lanes.h"

namespace warpfit::xpcs {

constexpr int tilePixels = 256;

constexpr int lagsPerLevel = 8;
constexpr int spellFrames = 128;
/// What a level keeps. A tile's state has a value for each level, field and pixel, in that order.
enum LevelField : std::uint8_t {
    LagProducts = 0,
    LatestValues = lagsPerLevel, ///< the last comes first
    FirstValues = 2 * lagsPerLevel,
    LevelTotal = 3 * lagsPerLevel,
    LevelFieldCount,
};
constexpr int levelValues = LevelFieldCount * tilePixels;

template <class V, class Sample>
WARPFIT_HOST_DEVICE V loadSamples(const Sample* samples)
{
    float widened[Lanes<V>::width];
    for (int lane = 0; lane < Lanes<V>::width; ++lane)
        widened[lane] = static_cast<float>(samples[lane]);
    return Lanes<V>::load(widened);
}

/// Gives a level `count` more values, after `before` others. They are replaced by the sums of the pairs that they
/// complete, whose number is returned.
template <class V>
WARPFIT_HOST_DEVICE int advanceLevel(float* level, std::int64_t before, V* values, int count)
{
    using L = Lanes<V>;
    const auto kept = [=](int field) {
        return before > 0 ? L::load(level + field * std::ptrdiff_t{tilePixels}) : V(0.0F);
    };
    const auto keep = [=](int field, V value) { L::store(level + field * std::ptrdiff_t{tilePixels}, value); };
    for (int t = 0; t < count && before + t < lagsPerLevel; ++t)
        keep(FirstValues + static_cast<int>(before) + t, values[t]);
    V latest[lagsPerLevel];
    V products[lagsPerLevel];
    WARPFIT_UNROLL
    for (int k = 0; k < lagsPerLevel; ++k) {
        latest[k] = kept(LatestValues + k);
        products[k] = V(0.0F);
    }
    V total(0.0F);
    const auto isOdd = static_cast<int>(before & 1);
    for (int t = 0; t < count; ++t) {
        const V now = values[t];
        if (((t + isOdd) & 1) != 0)
            values[t / 2] = latest[0] + now;
        total = total + now;
        WARPFIT_UNROLL
        for (int k = lagsPerLevel - 1; k >= 0; --k) {
            products[k] = fma(now, latest[k], products[k]);
            latest[k] = k > 0 ? latest[k - 1] : now;
        }
    }
    WARPFIT_UNROLL
    for (int k = 0; k < lagsPerLevel; ++k) {
        keep(LatestValues + k, latest[k]);
        keep(LagProducts + k, kept(LagProducts + k) + products[k]);
    }
    keep(LevelTotal, kept(LevelTotal) + total);
    return (count + isOdd) / 2;
}

/// Takes one spell of up to `spellFrames` frames, after `before` others, with a pixel in each lane. `samples` and
/// `state` point to the first of those pixels in a tile. The state needs no clearing.
template <class V, class Sample>
WARPFIT_HOST_DEVICE void advanceSpell(const Sample* samples, int frames, std::int64_t before, int levels, float* state)
{
    V values[spellFrames];
    for (int t = 0; t < frames; ++t)
        values[t] = loadSamples<V>(samples + std::ptrdiff_t{t} * tilePixels);
    for (int level = 0; level < levels && frames > 0; ++level)
        frames = advanceLevel(state + std::ptrdiff_t{level} * levelValues, before >> level, values, frames);
}

/// A rectangle of a two-time map, on or above the diagonal. It is stored as strips of columns, each row by row, and a
/// strip ends where it has passed the diagonal.
struct Patch {
    static constexpr int side = 1024;
    static constexpr int stripWidth = 128;

    int firstRow = 0;
    int rows = 0;
    int firstColumn = 0;
    int columns = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE int strips() const { return (columns + stripWidth - 1) / stripWidth; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int rowsOf(int strip) const
    {
        return minOf(rows, firstColumn - firstRow + (strip + 1) * stripWidth);
    }
    /// Where a strip begins. For `strips()` it is the number of values.
    [[nodiscard]] WARPFIT_HOST_DEVICE int offsetOf(int strip) const
    {
        int offset = 0;
        for (int earlier = 0; earlier < strip; ++earlier)
            offset += rowsOf(earlier) * stripWidth;
        return offset;
    }
};

/// A pixel of a tile that is not 0, with its normalised value.
struct Photon {
    int pixel;
    float value;
};

/// Lists one frame's photons in a tile, and returns their number. `staticOf` is each pixel's place in `scales`, and
/// there must be room for all the pixels.
template <class Sample>
WARPFIT_HOST_DEVICE int listPhotons(const Sample* samples, const int* staticOf, const float* scales, Photon* photons)
{
    int count = 0;
    for (int pixel = 0; pixel < tilePixels; ++pixel) {
        photons[count].pixel = pixel;
        count += samples[pixel] != 0 ? 1 : 0;
    }
    for (int i = 0; i < count; ++i)
        photons[i].value = static_cast<float>(samples[photons[i].pixel]) * scales[staticOf[photons[i].pixel]];
    return count;
}

/// Adds one row's photons to `ways` runs of its columns, which lie `step` apart in `sums`. `panel` has the normalised
/// values of the same columns, in a row of `panelWidth` for each pixel.
template <class V, int ways>
WARPFIT_HOST_DEVICE void addPhotons(const Photon* photons, int count, const float* panel, int panelWidth,
                                    std::ptrdiff_t step, float* sums)
{
    using L = Lanes<V>;
    V own[ways];
    WARPFIT_UNROLL
    for (int way = 0; way < ways; ++way)
        own[way] = V(0.0F);
    for (int i = 0; i < count; ++i) {
        const float* history = panel + std::ptrdiff_t{photons[i].pixel} * panelWidth;
        const V value(photons[i].value);
        WARPFIT_UNROLL
        for (int way = 0; way < ways; ++way)
            own[way] = fma(value, L::load(history + way * step), own[way]);
    }
    WARPFIT_UNROLL
    for (int way = 0; way < ways; ++way)
        L::store(sums + way * step, L::load(sums + way * step) + own[way]);
}

} // namespace warpfit::xpcs
