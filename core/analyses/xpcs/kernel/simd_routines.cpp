// Compiled once for each instruction set.

#include "core/analyses/xpcs/kernel/simd_routines.h"

#include "core/math/simd_lanes.h"

namespace warpfit::xpcs::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Doubles;
using L = Lanes<Doubles>;

void addLanes(const Doubles* lanes, double* sums)
{
    for (int i = 0; i < sumCount; ++i)
        sums[i] = L::total(lanes[i]);
}

template <bool isFlow, bool wantsCurvature, class Stored>
WARPFIT_NOINLINE void sumBandAs(const Pass pass, const Band band, const double* tables, const Stored* values,
                                double* sums)
{
    PointSums<Doubles, isFlow, wantsCurvature> lanes;
    for (int first = 0; first < band.strips * stripColumns; first += L::width)
        addColumns(pass, band, tables, values, first, lanes);
    addLanes(lanes.sums, sums);
}

void sumBand(const Pass& pass, const Band& band, const double* tables, const void* values, double* sums)
{
    withKindOf(pass, [&]<bool isFlow, bool wantsCurvature, class Stored> {
        sumBandAs<isFlow, wantsCurvature>(pass, band, tables, static_cast<const Stored*>(values), sums);
    });
}

template <bool isFlow>
WARPFIT_NOINLINE void sumPairsAs(const Pass pass, const MapTerms map, const double* differences, const double* values,
                                 int count, double* sums)
{
    PointSums<Doubles, isFlow, true> lanes;
    for (int i = 0; i < count; i += L::width) {
        Doubles own[Spread + 1];
        for (int k = 0; k <= Spread; ++k)
            own[k] = L::load(differences + std::ptrdiff_t{k} * count + i);
        ShearFactor<Doubles> shear{Doubles(1.0), Doubles(0.0)};
        if constexpr (isFlow) {
            const Doubles phase = map.phasePerStrain * own[Strain];
            // Whole turns are taken out first, as xsimd is slow with large angles.
            const auto [sine, cosine] = xsimd::sincos(phase - 2 * pi * xsimd::nearbyint(phase * (0.5 / pi)));
            shear = shearFactor(phase, sine, cosine, pass.isFourthPower);
        }
        lanes.add(pass, map, L::load(values + i), exp(-min(map.qSquared * own[Spread], Doubles(longestDecay))), shear,
                  own);
    }
    addLanes(lanes.sums, sums);
}

void sumPairs(const Pass& pass, const MapTerms& map, const double* differences, const double* values, int count,
              double* sums)
{
    (pass.isFlow ? sumPairsAs<true> : sumPairsAs<false>)(pass, map, differences, values, count, sums);
}

template <bool isFlow>
WARPFIT_NOINLINE void addJacobianAs(const Pass pass, const MapTerms map, const double* tables, int row, double* values,
                                    double* sums)
{
    const std::ptrdiff_t stride = pass.stride;
    const Doubles zero(0.0);
    for (int first = (row + 1) / L::width * L::width; first < stride; first += L::width) {
        const auto difference = [&](int table) {
            return L::load(tables + table * stride + first) - tables[table * stride + row];
        };
        const auto add = [&](int column, Doubles term) {
            double* sum = sums + column * stride + first;
            L::store(sum, L::load(sum) + term);
        };
        const Doubles value = L::load(values + first);
        const Doubles weight = select(abs(value) < Doubles(unbounded), Doubles(1.0), zero);
        const Doubles decay = weight * exp(-clamp(map.qSquared * difference(Spread), zero, Doubles(longestDecay)));
        ShearFactor<Doubles> shear{Doubles(1.0), zero};
        if constexpr (isFlow)
            shear = shearBetween(pass, tables + pass.mapTables(0) + Sine * stride, row, first,
                                 map.phasePerStrain * difference(Strain));
        const Doubles shape = decay * shear.value;
        L::store(values + first, value - (map.contrast * shape + map.offset));
        add(0, weight);
        add(1, shape);
        for (int k = 0; k < (isFlow ? slopeCount : 3); ++k)
            add(2 + k, (k < 3 ? shape : decay * shear.slope) * difference(k));
    }
}

void addJacobian(const Pass& pass, const MapTerms& map, const double* tables, int row, double* values, double* sums)
{
    (pass.isFlow ? addJacobianAs<true> : addJacobianAs<false>)(pass, map, tables, row, values, sums);
}

} // namespace

const MapRoutines mapRoutines{sumBand, sumPairs, addJacobian};

} // namespace warpfit::xpcs::WARPFIT_SIMD_SET
