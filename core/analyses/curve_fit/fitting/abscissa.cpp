#include "core/analyses/curve_fit/fitting/abscissa.h"

#include "core/math/statistics.h"

#include <numeric>

namespace warpfit::curve_fit {

Abscissa::Abscissa(const CurvePart& part)
{
    std::vector<std::span<const double>> keys;
    for (const int column : {curves::channelColumn, 0, 1, 2, 3}) {
        if (!part.column(column).empty())
            keys.push_back(part.column(column));
    }
    if (keys.empty() ||
        (keys.size() == 1 && std::ranges::adjacent_find(keys[0], std::greater_equal{}) == keys[0].end()))
        return;
    const auto isBefore = [&keys](std::size_t a, std::size_t b) {
        const auto key = std::ranges::find_if(keys, [=](std::span<const double> one) { return one[a] != one[b]; });
        return key != keys.end() && (*key)[a] < (*key)[b];
    };
    order.resize(part.count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, isBefore);
    std::size_t replicated = 0;
    for (std::size_t end = 1; end <= order.size(); ++end) {
        if (end < order.size() && !isBefore(order[end - 1], order[end]))
            continue;
        const std::size_t length = end - (replicateEnds.empty() ? 0 : replicateEnds.back());
        replicated += length > 1 ? length : 0;
        replicateEnds.push_back(end);
    }
    if (2 * replicated < order.size())
        replicateEnds.clear();
}

Spacing::Spacing(std::span<const double> values)
{
    Numbers gaps(values.begin(), values.end());
    std::ranges::sort(gaps);
    gaps.erase(std::unique(gaps.begin(), gaps.end()), gaps.end());
    if (gaps.empty() || (gaps.size() == 1 && gaps.front() == 0))
        return;
    span = leastGap = usualGap = largest = std::max(-gaps.front(), gaps.back());
    if (gaps.size() == 1)
        return;
    span = gaps.back() - gaps.front();
    std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
    gaps.erase(gaps.begin());
    leastGap = std::ranges::min(gaps);
    usualGap = median(gaps);
}

} // namespace warpfit::curve_fit
