#pragma once

// Selects the k-th smallest of some values in every lane at once. Lanes cannot branch separately as sorting needs, so
// the answer is bracketed by counting: each pass counts the values up to a cut, and moves one end of the bracket to the
// nearest value. The cut is interpolated linearly from the ranks, except that every third pass bisects, so that skewed
// values cannot stall it. The result is exact.

#include "core/math/launch_budget.h"

namespace warpfit::power {

/// In each lane, the value of this rank, where the smallest has rank 1. It is infinite if too few values are finite.
template <class V>
WARPFIT_NOINLINE V orderStatistic(Strided<V> values, int count, V rank, MaskOf<V> lanes)
{
    // The answer lies from low to high, both of which are among the values.
    V low(infinity);
    V high(-infinity);
    V beforeLow(0.0F);
    V throughHigh(0.0F);
    spend(count, 16);
    for (int i = 0; i < count; ++i) {
        const MaskOf<V> finite = values[i] < V(infinity);
        low = min(low, values[i]);
        high = select(finite, max(high, values[i]), high);
        throughHigh += oneWhere<V>(finite);
    }
    const MaskOf<V> exists = throughHigh >= rank;
    for (int pass = 0;; ++pass) {
        lanes = lanes && low < high && throughHigh > rank && beforeLow + V(1.0F) < rank;
        if (!any(lanes))
            return select(exists, select(throughHigh == rank, high, low), V(infinity));
        const V share = pass % 3 == 2 ? V(0.5F) : (rank - beforeLow - V(0.5F)) / (throughHigh - beforeLow - V(1.0F));
        V cut = fma(share, high - low, low);
        cut = select(cut < high, cut, low);
        V through(0.0F);
        V justBelow = low;
        V justAbove = high;
        spend(count, 20);
        for (int i = 0; i < count; ++i) {
            const MaskOf<V> below = values[i] <= cut;
            through += oneWhere<V>(below);
            justBelow = select(below, max(justBelow, values[i]), justBelow);
            justAbove = select(below, justAbove, min(justAbove, values[i]));
        }
        const MaskOf<V> lowers = lanes && through >= rank;
        const MaskOf<V> raises = lanes && !lowers;
        high = select(lowers, justBelow, high);
        throughHigh = select(lowers, through, throughHigh);
        low = select(raises, justAbove, low);
        beforeLow = select(raises, through, beforeLow);
    }
}

} // namespace warpfit::power
