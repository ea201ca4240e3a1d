#pragma once

#include "core/math/launch_budget.h"

namespace warpfit::power {

/// In each lane, the value of this rank, counted from 1 for the least. It is infinite if too few values are finite.
/// Lanes cannot sort, so this narrows a range by counting.
template <class V>
WARPFIT_NOINLINE V orderStatistic(Strided<V> values, int count, V rank, MaskOf<V> lanes)
{
    // The answer is one of the values from low to high, both of which are values.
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
