#pragma once

#include "core/analyses/power/kernel/task.h"
#include "core/io/data/table.h"

#include <span>
#include <vector>

namespace warpfit::power {

/// The sums over one condition's trials.
struct Tally {
    std::int64_t trials = 0;
    std::vector<long double> sums; ///< which stay exact up to 2⁶⁴
    Integers bins;
    double medianPatients = notANumber; ///< set only if the schedule is not fixed
    double timeUnits = 1;
    RecordLayout record;
    std::int64_t valuesPerLook = 0;
    std::vector<float> values; ///< by trial and look

    Tally() = default;
    explicit Tally(const TrialTask& task);

    /// Adds what a kernel gave for `count` more trials.
    void add(std::int64_t count, std::span<const std::int64_t> blockSums, std::span<const float> blockValues);
    /// Call this after the last trial. It replaces a histogram of patients with its median.
    void finish(const Histogram& histogram);

    [[nodiscard]] double operator[](Sum sum) const { return static_cast<double>(sums[sumIndex(sum)]); }
    [[nodiscard]] double at(int look, LookSum sum) const { return static_cast<double>(sums[sumIndex(look, sum)]); }
    [[nodiscard]] double ofArm(int arm, ArmSum sum) const
    {
        return static_cast<double>(sums[sumIndex(m_looks, arm, sum)]);
    }
    [[nodiscard]] int looks() const { return m_looks; }
    /// The rate of efficacy if futility is ignored.
    [[nodiscard]] double nonbinding() const { return (*this)[Sum::Nonbinding] / static_cast<double>(trials); }
    [[nodiscard]] double overLooks(LookSum sum) const;
    [[nodiscard]] double power() const { return overLooks(LookSum::Efficacy) / static_cast<double>(trials); }
    /// What was kept of a trial at a look.
    [[nodiscard]] std::span<const float> valuesAt(std::int64_t trial, int look) const
    {
        return std::span(values).subspan((trial * looks() + look) * valuesPerLook, valuesPerLook);
    }

private:
    int m_looks = 0;
};

/// The median of `values` that are in order, each of which occurs as often as `counts` says.
[[nodiscard]] double medianOfCounts(const Numbers& values, const Numbers& counts);

} // namespace warpfit::power
