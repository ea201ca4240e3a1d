#include "core/analyses/power/tasks/tally.h"

#include <algorithm>
#include <numeric>

namespace warpfit::power {

Tally::Tally(const TrialTask& task)
    : sums(task.sumCount()), timeUnits(task.timeUnits), record(task.record), valuesPerLook(task.valuesPerLook()),
      m_looks(task.design.schedule.looks)
{
}

void Tally::add(std::int64_t count, std::span<const std::int64_t> blockSums, std::span<const float> blockValues)
{
    trials += count;
    bins.resize(blockSums.size() - sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += static_cast<long double>(blockSums[i]);
    for (std::size_t i = 0; i < bins.size(); ++i)
        bins[i] += blockSums[sums.size() + i];
    values.insert(values.end(), blockValues.begin(), blockValues.end());
}

void Tally::finish(const Histogram& histogram)
{
    if (histogram.of != Histogram::Of::Patients)
        return;
    // Bins end at the trial's size, so that a trial that runs to its end is not rounded.
    Numbers tops(bins.size());
    for (int bin = 0; bin < histogram.bins; ++bin)
        tops[bin] = histogram.first + ((bin + 1) << histogram.shift) - 1;
    medianPatients = medianOfCounts(tops, Numbers(bins.begin(), bins.end()));
    bins = Integers();
}

double Tally::overLooks(LookSum sum) const
{
    double total = 0;
    for (int look = 0; look < looks(); ++look)
        total += at(look, sum);
    return total;
}

double medianOfCounts(const Numbers& values, const Numbers& counts)
{
    Numbers upTo(counts.size());
    std::partial_sum(counts.begin(), counts.end(), upTo.begin());
    const double half = upTo.back() / 2;
    return (values.at(std::ranges::lower_bound(upTo, half) - upTo.begin()) +
            values.at(std::ranges::upper_bound(upTo, half) - upTo.begin())) /
           2;
}

} // namespace warpfit::power
