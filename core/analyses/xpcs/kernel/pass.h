#pragma once

// One pass over the maps, for both CPU and GPU. At each point it evaluates the shape f = decay·shear of model.h, the
// residual r = c2 − (offset + contrast·f) and the seven derivatives of f (the "slopes"). It accumulates all pairwise
// products of (1, f, r, derivatives), from which tasks/projection.h forms the normal equations. No Jacobian is stored.
//
// A robust loss ρ(z), with z = (r/scale)², is handled by iteratively reweighted least squares with the weight ρ′(z):
//   soft L1: 2·(√(1 + z) − 1),   Huber: z up to 1 and then 2·√z − 1,   Cauchy: ln(1 + z).
// Below a phase of 0.05, sinc and its derivative use Taylor series, because the derivative's closed form cancels there.
// The decay has a floor of 1e-60, and `longestDecay` is −ln(1e-60) rounded down.
//
// A map's upper triangle is cut into bands of rows, and a band into strips of columns, each stored row by row. A strip
// is as wide as a CUDA warp; the band's height is a tuning choice. A point that is not to be fitted is NaN. Each SIMD
// lane or GPU thread works up one column of a band.

#include "core/math/double_lanes.h"
#include <initializer_list>

namespace warpfit::xpcs {

constexpr int bandRows = 64;
constexpr int stripColumns = 32;

struct Band {
    int map = 0;
    int firstRow = 0; ///< also the band's first column
    int rows = 0;
    int strips = 0;
    std::int64_t firstValue = 0;

    [[nodiscard]] WARPFIT_HOST_DEVICE std::int64_t valueCount() const
    {
        return std::int64_t{rows} * strips * stripColumns;
    }
    /// The offset of a column's top value from the band's first value. `column` counts from the band's first column.
    [[nodiscard]] WARPFIT_HOST_DEVICE std::int64_t offsetOf(int column) const
    {
        return std::int64_t{column / stripColumns} * rows * stripColumns + column % stripColumns;
    }
};

/// The number of the Jacobian's columns: three basis functions for each rate, and phi0.
constexpr int slopeCount = 7;

/// The terms whose pairwise products a pass sums. The residual is taken from a provisional contrast and offset, which
/// limits cancellation when the best ones are solved for.
enum Term : std::uint8_t { One, Shape, Residual, FirstSlope };
constexpr int termCount = FirstSlope + slopeCount;

/// The index of the summed product of terms `i` and `j`, with `j` ≤ `i`.
WARPFIT_HOST_DEVICE constexpr int sumIndex(int i, int j)
{
    return i * (i + 1) / 2 + j;
}
constexpr int lossIndex = sumIndex(termCount, 0);
constexpr int sumCount = lossIndex + 1;

/// The tables with a value for each frame. The first six are the cumulative integrals of the two rates' basis
/// functions. Then come ∫g (`Strain`), ∫D (`Spread`) and the frame number. A point uses their differences between its
/// two frames.
enum FrameTable : std::uint8_t { Strain = slopeCount - 1, Spread, FrameNumber, FrameTableCount };
/// For each frame: the decay from it to the next, and the sine and cosine of its shear phase.
enum MapTable : std::uint8_t { Step, Sine, Cosine, MapTableCount };

enum class Loss : std::uint8_t { Linear, SoftL1, Huber, Cauchy };

/// The floor on the decay factor, which keeps denormal numbers out of the sums.
constexpr double minDecay = 1e-60;
constexpr double longestDecay = 138;

struct MapTerms {
    double qSquared;
    double phasePerStrain;
    double offset;
    double contrast;
};

struct Pass {
    bool isFlow = false;
    bool isFourthPower = false; ///< whether the shear factor is sinc⁴ instead of sinc²
    bool isDouble = false;      ///< whether the maps are stored as double instead of float
    bool wantsCurvature = true; ///< whether to sum the products of two derivatives, JᵀJ
    Loss loss = Loss::Linear;
    double lossScale = 1;
    int stride = 0; ///< the length of every table
    int maps = 0;
    int shards = 1;
    std::uint32_t seed = 0; ///< for the random assignment of points to shards

    // One parameter set's tables are laid out in this order: the frame tables, each map's tables, each map's MapTerms,
    // and the shard's number.
    [[nodiscard]] WARPFIT_HOST_DEVICE std::int64_t mapTables(int map) const
    {
        return (FrameTableCount + std::int64_t{map} * MapTableCount) * stride;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE std::int64_t mapTerms(int map) const
    {
        return mapTables(maps) + std::int64_t{4} * map;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE std::int64_t tableLength() const { return mapTerms(maps) + 1; }
};

template <class V>
struct ShearFactor {
    V value;
    V slope; ///< the derivative with respect to the phase
};

/// sinc² or sinc⁴ of a phase whose sine and cosine are known.
template <class V>
WARPFIT_HOST_DEVICE ShearFactor<V> shearFactor(V phase, V sine, V cosine, bool isFourthPower)
{
    const auto isSmall = abs(phase) < V(0.05);
    const V inverse = V(1.0) / select(isSmall, V(1.0), phase);
    V sinc = sine * inverse;
    V slope = (cosine - sinc) * inverse;
    if (any(isSmall)) {
        const V x = phase * phase;
        sinc = select(isSmall, V(1.0) + x * (V(-1.0 / 6) + x * (V(1.0 / 120) - x * V(1.0 / 5040))), sinc);
        slope = select(isSmall, phase * (V(-1.0 / 3) + x * (V(1.0 / 30) - x * V(1.0 / 840))), slope);
    }
    const ShearFactor<V> squared{sinc * sinc, V(2.0) * sinc * slope};
    if (!isFourthPower)
        return squared;
    return {squared.value * squared.value, V(2.0) * squared.value * squared.slope};
}

/// The shear factor between the frame `row` and the frames from `first` on, one to a lane. `sines` is a map's table
/// of that name.
template <class V>
WARPFIT_HOST_DEVICE ShearFactor<V> shearBetween(const Pass& pass, const double* sines, int row, int first, V phase)
{
    const double* cosines = sines + std::int64_t{Cosine - Sine} * pass.stride;
    const V sine = Lanes<V>::load(sines + first);
    const V cosine = Lanes<V>::load(cosines + first);
    const V rowSine(sines[row]);
    const V rowCosine(cosines[row]);
    return shearFactor(phase, sine * rowCosine - cosine * rowSine, cosine * rowCosine + sine * rowSine,
                       pass.isFourthPower);
}

/// Accumulates the products over points. The derivatives omit the factors that are constant over a map; see
/// Experiment::slopeFactors.
template <class V, bool isFlow, bool wantsCurvature>
struct PointSums {
    using L = Lanes<V>;
    static constexpr int slopes = isFlow ? slopeCount : 3;

    V sums[sumCount];

    WARPFIT_HOST_DEVICE PointSums()
    {
        for (V& sum : sums)
            sum = V(0.0);
    }

    /// `differences` are those of the frame tables between the point's two frames.
    WARPFIT_HOST_DEVICE void add(const Pass& pass, const MapTerms& map, V value, V decay, ShearFactor<V> shear,
                                 const V* differences)
    {
        const V shape = isFlow ? decay * shear.value : decay;
        const auto isThere = abs(value) < V(unbounded);
        const V residual = select(isThere, value - fma(V(map.contrast), shape, V(map.offset)), V(0.0));
        V weight = select(isThere, V(1.0), V(0.0)); // the square root of the point's weight
        if (wantsCurvature && pass.loss != Loss::Linear)
            weight = weight * reweigh(pass, residual);

        V terms[FirstSlope + slopes] = {weight, weight * shape, weight * residual};
        const V turn = weight * decay * shear.slope;
        WARPFIT_UNROLL
        for (int k = 0; k < slopes; ++k)
            terms[FirstSlope + k] = (k < 3 ? terms[Shape] : turn) * differences[k];
        WARPFIT_UNROLL
        for (int i = 0; i < FirstSlope + slopes; ++i) {
            WARPFIT_UNROLL
            for (int j = 0; j <= i; ++j) {
                if (wantsCurvature || j < FirstSlope)
                    sums[sumIndex(i, j)] = fma(terms[i], terms[j], sums[sumIndex(i, j)]);
            }
        }
    }

private:
    /// Adds the robust loss, scaled to equal r² near 0. Returns the square root of its derivative with respect to r².
    WARPFIT_HOST_DEVICE V reweigh(const Pass& pass, V residual)
    {
        const V unit(pass.lossScale * pass.lossScale);
        const V z = residual * residual / unit;
        V inverse = V(1.0) + z;
        V loss = z;
        if (pass.loss == Loss::SoftL1) {
            inverse = sqrt(inverse);
            loss = V(2.0) * z / (V(1.0) + inverse);
        } else if (pass.loss == Loss::Huber) {
            inverse = sqrt(max(z, V(1.0)));
            loss = min(z, V(2.0) * inverse - V(1.0));
        } else {
            loss = select(z < V(1e-8), z, log(inverse));
        }
        sums[lossIndex] = fma(unit, loss, sums[lossIndex]);
        return V(1.0) / sqrt(inverse);
    }
};

/// Calls `visit.template operator()<isFlow, wantsCurvature, Stored>()`.
template <class Visit>
void withKindOf(const Pass& pass, const Visit& visit)
{
    const auto withStored = [&]<bool isFlow, bool wantsCurvature> {
        if (pass.isDouble)
            visit.template operator()<isFlow, wantsCurvature, double>();
        else
            visit.template operator()<isFlow, wantsCurvature, float>();
    };
    if (pass.isFlow)
        pass.wantsCurvature ? withStored.template operator()<true, true>()
                            : withStored.template operator()<true, false>();
    else
        pass.wantsCurvature ? withStored.template operator()<false, true>()
                            : withStored.template operator()<false, false>();
}

/// The shard that a point belongs to. Points are assigned in runs of eight along a row, so that all the lanes of a
/// CPU's vector are in the same shard.
WARPFIT_HOST_DEVICE int shardOf(const Pass& pass, int map, int row, int column)
{
    std::uint64_t bits = (std::uint64_t{pass.seed} + map) << 40U ^ static_cast<std::uint64_t>(row) << 20U ^ column / 8;
    for (const std::uint64_t factor : {0xBF58476D1CE4E5B9U, 0x94D049BB133111EBU}) // SplitMix64's mixing
        bits = (bits ^ bits >> 29U) * factor;
    return static_cast<int>((bits >> 32U) * pass.shards >> 32U);
}

/// Adds the band's columns from `first` on, one to a lane. `values` are the band's.
template <class V, bool isFlow, bool wantsCurvature, class Stored>
WARPFIT_HOST_DEVICE void addColumns(const Pass& pass, const Band& band, const double* tables, const Stored* values,
                                    int first, PointSums<V, isFlow, wantsCurvature>& sums)
{
    using L = Lanes<V>;
    const auto frameTable = [&](int table) { return tables + std::int64_t{table} * pass.stride + band.firstRow; };
    const auto mapTable = [&](int table) { return frameTable(table) + pass.mapTables(band.map); };
    const double* terms = tables + pass.mapTerms(band.map);
    const MapTerms map{terms[0], terms[1], terms[2], terms[3]};
    const auto shard = static_cast<int>(tables[pass.tableLength() - 1]);
    const int rows = band.rows < first + L::width - 1 ? band.rows : first + L::width - 1;
    values += band.offsetOf(first);

    // The decay is built up by one factor for each row. Splitting it as exp(q²·∫D at t1)·exp(−q²·∫D at t2) could
    // overflow.
    const V spread = L::load(frameTable(Spread) + first) - V(frameTable(Spread)[rows]);
    V decay = exp(-min(V(map.qSquared) * max(spread, V(0.0)), V(longestDecay)));
    for (int row = rows - 1; row >= 0; --row) {
        const auto difference = [&](int table) {
            return L::load(frameTable(table) + first) - V(frameTable(table)[row]);
        };
        decay = max(decay * select(difference(FrameNumber) > V(0.0), V(mapTable(Step)[row]), V(1.0)), V(minDecay));
        if (!wantsCurvature && pass.shards > 1 &&
            shardOf(pass, band.map, band.firstRow + row, band.firstRow + first) != shard)
            continue;
        V differences[slopeCount];
        WARPFIT_UNROLL
        for (int k = 0; k < sums.slopes; ++k)
            differences[k] = difference(k);
        ShearFactor<V> shear{V(1.0), V(0.0)};
        if constexpr (isFlow)
            shear = shearBetween(pass, mapTable(Sine), row, first, V(map.phasePerStrain) * differences[Strain]);
        double widened[L::width];
        for (int lane = 0; lane < L::width; ++lane)
            widened[lane] = values[row * stripColumns + lane];
        sums.add(pass, map, L::load(widened), decay, shear, differences);
    }
}

} // namespace warpfit::xpcs
