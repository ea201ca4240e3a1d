#pragma once

// Simulates times to an event, and reduces them at a look to each arm's events and time at risk, and to Cox's risk
// sets. A time is censored by dropout or by the look.
//
// For the risk sets the patients' times are sorted by Batcher's merge exchange (Knuth 1998, algorithm 5.2.2M), whose
// comparisons are the same in every lane. The last four bits of a time carry the patient's arm and whether the time is
// censored, so times that agree to six digits count as tied.

#include "core/analyses/power/kernel/enrolment.h"
#include "core/analyses/power/kernel/order_statistic.h"
#include "core/analyses/power/kernel/survival_curve.h"

namespace warpfit::power {

template <class V>
WARPFIT_NOINLINE void sortLanes(Strided<V> values, int count)
{
    int top = 1;
    while (2 * top < count)
        top *= 2;
    for (int run = top; run > 0; run /= 2) {
        for (int next = top, offset = 0, distance = run; next >= run; distance = next - run, next /= 2, offset = run) {
            spend(count, 12);
            for (int first = offset; first + distance < count; first += 2 * run) {
                for (int i = first; i < minOf(first + run, count - distance); ++i) {
                    const V lower = min(values[i], values[i + distance]);
                    values[i + distance] = max(values[i], values[i + distance]);
                    values[i] = lower;
                }
            }
        }
    }
}

template <class V>
class SurvivalOutcomes {
public:
    static constexpr int scratchPerPatient = 1; ///< after the enrolment's

    WARPFIT_HOST_DEVICE SurvivalOutcomes(const TrialTask& task, Strided<V> scratch)
        : events(scratch.from(Enrolment<V>::scratchPerPatient * task.design.schedule.patients)), m_design(task.design),
          m_schedule(task.design.schedule), m_sorted(scratch.from(task.scratch.odds))
    {
    }

    Strided<V> events; ///< the time of each patient's event

    /// Only the earlier of a patient's event and dropout happens; the other is set to infinity.
    WARPFIT_NOINLINE void draw(const TrueValues<V>& truth, const RandomItems<V>& random, const Enrolment<V>& enrolment)
    {
        const SurvivalShape& shape = m_design.truth.survival;
        spend(m_schedule.patients, shape.isExponential() ? 120.0F : 400 + 60.0F * shape.periods);
        const SurvivalCurve<V> curve(shape, truth.intercept);
        V scales[maxArms];
        for (int arm = 0; arm < m_design.model.arms; ++arm) {
            const V level = truth.level(arm) - (shape.isExponential() ? V(0.0F) : truth.intercept);
            scales[arm] = exp(clamp(-level, V(-40.0F), V(40.0F))) * V(1 / shape.hazardFactor);
        }
        forEachDraw(random, Purpose::EventTimes, m_schedule.patients, [&](int i, V share) {
            V scale = scales[0];
            for (int arm = 1; arm < m_design.model.arms; ++arm)
                scale = select(enrolment.arms[i] == V(static_cast<float>(arm)), scales[arm], scale);
            events[i] = exponentialDraw(share) * scale;
        });
        for (int i = 0; i < m_schedule.patients; ++i) {
            const V stay = shape.isExponential() ? events[i] : curve.timeOf(events[i], enrolment.arms[i] > V(0.0F));
            const V time = fma(stay, V(1 / m_schedule.gap), enrolment.entries[i]);
            const MaskOf<V> isSeen = time <= enrolment.losses[i];
            events[i] = select(isSeen, time, V(infinity));
            enrolment.losses[i] = select(isSeen, V(infinity), enrolment.losses[i]);
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V timeOfLook(float target, const Enrolment<V>& enrolment) const
    {
        if (m_schedule.lookUnit == LookUnit::Events)
            return orderStatistic(events, m_schedule.patients, V(target), everyLane<V>(true));
        return m_schedule.lookUnit == LookUnit::Time
                   ? V(target)
                   : enrolment.entries[static_cast<int>(target) - 1] + V(m_schedule.followUp);
    }

    /// How long a patient who has entered has been at risk by then.
    [[nodiscard]] WARPFIT_HOST_DEVICE V stayOf(int patient, V time, const Enrolment<V>& enrolment) const
    {
        return min(min(events[patient], enrolment.losses[patient]), time) - enrolment.entries[patient];
    }

    /// The risk sets are left as they are unless some lane `needsPosterior`.
    WARPFIT_NOINLINE void update(const LookCounts<V>& look, const Enrolment<V>& enrolment, MaskOf<V> needsPosterior,
                                 SufficientStatistics<V>& statistics) const
    {
        const auto rows = static_cast<int>(greatestLane(look.enrolled));
        spend(rows, 60 + 50.0F * m_design.model.arms);
        for (int arm = 0; arm < m_design.model.arms; ++arm)
            followArm(arm, rows, look.time, enrolment, statistics.arms[arm]);
        if (m_design.model.family == Family::Cox && any(needsPosterior))
            findRiskSets(rows, look.time, enrolment, statistics.riskSets);
    }

private:
    WARPFIT_HOST_DEVICE void followArm(int arm, int rows, V time, const Enrolment<V>& enrolment, ArmData<V>& data) const
    {
        constexpr int patientsPerSum = 1024; // partial sums keep a float precise for a million patients
        V patients(0.0F);
        V count(0.0F);
        V exposure(0.0F);
        for (int first = 0; first < rows; first += patientsPerSum) {
            V sum(0.0F);
            for (int i = first; i < minOf(first + patientsPerSum, rows); ++i) {
                const MaskOf<V> isIn =
                    enrolment.arms[i] == V(static_cast<float>(arm)) && enrolment.entries[i] <= withSlack(time);
                patients += oneWhere<V>(isIn);
                count += oneWhere<V>(isIn && events[i] <= time);
                sum += select(isIn, stayOf(i, time, enrolment), V(0.0F));
            }
            exposure += sum;
        }
        data.patients = patients;
        data.events = count;
        data.exposure = max(exposure, V(0.0F)) * V(m_schedule.gap);
    }

    WARPFIT_HOST_DEVICE void findRiskSets(int rows, V time, const Enrolment<V>& enrolment, RiskSets<V>& sets) const
    {
        constexpr float censored = 8; // above the arms, so that such a patient is at risk at a tied event
        for (int i = 0; i < rows; ++i) {
            const V tag = enrolment.arms[i] + select(events[i] <= time, V(0.0F), V(censored));
            m_sorted[i] = select(enrolment.isIn(i, time),
                                 Lanes<V>::withTag(max(stayOf(i, time, enrolment), V(1e-30F)), tag), V(-1.0F));
        }
        sortLanes(m_sorted, rows);
        V atRisk[maxArms];
        for (V& count : atRisk)
            count = V(0.0F);
        sets.rows = rows;
        for (int row = 0; row < rows; ++row) {
            const V stay = m_sorted[rows - 1 - row];
            const V tag = Lanes<V>::tagOf(stay);
            const V own = select(stay > V(0.0F), select(tag < V(censored), tag, tag - V(censored)), V(-1.0F));
            sets.weight(row) = oneWhere<V>(own == tag);
            sets.time(row) = stay;
            WARPFIT_UNROLL
            for (int arm = 0; arm < maxArms; ++arm) {
                if (arm < sets.arms)
                    sets.atRisk(row, arm) = atRisk[arm] += oneWhere<V>(own == V(static_cast<float>(arm)));
            }
        }
    }

    const Design& m_design;
    const TrialSchedule& m_schedule;
    Strided<V> m_sorted;
};

} // namespace warpfit::power
