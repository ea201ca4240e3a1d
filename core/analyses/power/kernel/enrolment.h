#pragma once

// Simulates when each patient enters, which arm they join and whether they drop out, and from that finds which patients
// each look can analyse. Time is measured in mean gaps between patients.
//
// Patient i of n, counted from 0, enters at time i under uniform accrual, at √(n·i) under a linearly rising rate, or
// after an exponential gap under Poisson accrual. Allocation is either deterministic and balanced (`BlockedArms`) or
// independent for each patient. Times to dropout are exponential. A normal or binary outcome arrives one follow-up
// after entry, unless the patient has dropped out by then. A survival time is exponential with hazard e^η in the job's
// unit of time, and is censored by dropout or by the look.
//
// A look is due at a given time, or when a given number of outcomes or events is reached. The trial ends one follow-up
// after the last entry at the latest.

#include "core/analyses/power/kernel/order_statistic.h"
#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/analyses/power/kernel/truth.h"

namespace warpfit::power {

/// The state of a trial's enrolment at a look.
template <class V>
struct LookCounts {
    MaskOf<V> takesPlace; ///< false for an interim look if the trial ends first
    V enrolled;
    V dropped;
    V time;
};

/// Gives each patient to the arm that is furthest behind its share, ties to the first.
class BlockedArms {
public:
    WARPFIT_HOST_DEVICE int next(const TrialSchedule& schedule, int arms)
    {
        int chosen = 0;
        std::int64_t total = 0;
        for (int arm = 0; arm < arms; ++arm) {
            m_owed[arm] += schedule.weights[arm];
            total += schedule.weights[arm];
            chosen = m_owed[arm] > m_owed[chosen] ? arm : chosen;
        }
        m_owed[chosen] -= total;
        return chosen;
    }

private:
    std::int64_t m_owed[maxArms] = {};
};

template <class V>
class Enrolment {
public:
    static constexpr int scratchPerPatient = 4;

    WARPFIT_HOST_DEVICE Enrolment(const Design& design, Strided<V> scratch)
        : m_schedule(design.schedule), m_arms(design.model.arms),
          m_isSurvival(design.model.family == Family::Exponential), m_entry(scratch),
          m_arm(scratch.from(m_schedule.patients)), m_loss(scratch.from(2 * m_schedule.patients)),
          m_event(scratch.from(3 * m_schedule.patients))
    {
    }

    WARPFIT_NOINLINE void enrol(const TrueValues<V>& truth, const RandomItems<V>& random)
    {
        spend(m_schedule.patients, 300 + 15.0F * m_arms);
        drawEntries(random);
        drawArms(random);
        drawLosses(random);
        if (m_isSurvival)
            drawEvents(truth, random);
    }

    /// Sets each arm's patients, and for survival its events and exposure.
    WARPFIT_NOINLINE LookCounts<V> lookAt(float target, bool isFinal, SufficientStatistics<V>& statistics) const
    {
        spend(m_schedule.patients, 50 + 35.0F * m_arms);
        V patients[maxArms];
        for (V& count : patients)
            count = V(0.0F);
        const V end = m_entry[m_schedule.patients - 1] + V(m_schedule.followUp);
        const V due = m_isSurvival ? survivalLookTime(target) : countOutcomes(target, patients);
        LookCounts<V> lookCounts{due <= withSlack(end) || everyLane<V>(isFinal), V(0.0F), V(0.0F), min(due, end)};
        const V now = withSlack(lookCounts.time);
        for (int i = 0; i < m_schedule.patients; ++i) {
            lookCounts.enrolled += oneWhere<V>(m_entry[i] <= now);
            lookCounts.dropped += oneWhere<V>(m_loss[i] <= now);
        }
        for (int arm = 0; arm < m_arms; ++arm) {
            if (m_isSurvival)
                followArm(arm, lookCounts.time, statistics.arms[arm]);
            else
                statistics.arms[arm].patients = patients[arm];
        }
        return lookCounts;
    }

private:
    /// Adds a few units in the last place, so that rounding does not separate two simultaneous times.
    [[nodiscard]] WARPFIT_HOST_DEVICE static V withSlack(V time) { return time * V(1 + 0x1p-22F); }

    [[nodiscard]] WARPFIT_HOST_DEVICE static V exponential(V share) { return -Lanes<V>::logOfPositive(share); }

    /// Calls `visit(patient, a uniform number)`.
    template <class Visit>
    WARPFIT_HOST_DEVICE void forEachDraw(const RandomItems<V>& random, Purpose purpose, Visit visit) const
    {
        for (int first = 0; first < m_schedule.patients; first += 4) {
            const RandomWords<V> bits = random.words(sequenceOf(purpose), first / 4);
            WARPFIT_UNROLL
            for (int k = 0; k < 4; ++k) {
                if (first + k < m_schedule.patients)
                    visit(first + k, uniform<V>(bits.word[k]));
            }
        }
    }

    WARPFIT_HOST_DEVICE void drawEntries(const RandomItems<V>& random)
    {
        if (m_schedule.accrual == Accrual::Poisson) {
            V time(0.0F);
            forEachDraw(random, Purpose::Gaps, [&](int i, V share) { m_entry[i] = time += exponential(share); });
            return;
        }
        for (int i = 0; i < m_schedule.patients; ++i) {
            const auto before = static_cast<float>(i);
            m_entry[i] = V(m_schedule.accrual == Accrual::Ramp ? sqrt(static_cast<float>(m_schedule.patients) * before)
                                                               : before);
        }
    }

    WARPFIT_HOST_DEVICE void drawArms(const RandomItems<V>& random)
    {
        if (m_schedule.isBlocked) {
            BlockedArms blocked;
            for (int i = 0; i < m_schedule.patients; ++i)
                m_arm[i] = V(static_cast<float>(blocked.next(m_schedule, m_arms)));
            return;
        }
        float bounds[maxArms] = {};
        float total = 0;
        for (int arm = 0; arm < m_arms; ++arm)
            bounds[arm] = total += static_cast<float>(m_schedule.weights[arm]);
        forEachDraw(random, Purpose::Arms, [&](int i, V share) {
            V number(0.0F);
            for (int arm = 0; arm + 1 < m_arms; ++arm)
                number += oneWhere<V>(share * V(total) > V(bounds[arm]));
            m_arm[i] = number;
        });
    }

    /// The time of each patient's loss is infinite if there is none.
    WARPFIT_HOST_DEVICE void drawLosses(const RandomItems<V>& random)
    {
        if (m_schedule.lossHazard == 0) {
            for (int i = 0; i < m_schedule.patients; ++i)
                m_loss[i] = V(infinity);
            return;
        }
        const V meanDelay(1 / m_schedule.lossHazard);
        forEachDraw(random, Purpose::Losses, [&](int i, V share) {
            const V delay = exponential(share) * meanDelay;
            m_loss[i] = m_isSurvival
                            ? m_entry[i] + delay
                            : select(delay < V(1.0F), fma(delay, V(m_schedule.followUp), m_entry[i]), V(infinity));
        });
    }

    /// Draws the event times. Only the earlier of a patient's event and dropout happens; the other is set to infinity.
    WARPFIT_HOST_DEVICE void drawEvents(const TrueValues<V>& truth, const RandomItems<V>& random)
    {
        V meanTimes[maxArms];
        for (int arm = 0; arm < m_arms; ++arm)
            meanTimes[arm] = exp(clamp(-truth.level(arm), V(-40.0F), V(40.0F))) * V(1 / m_schedule.gap);
        forEachDraw(random, Purpose::EventTimes, [&](int i, V share) {
            V meanTime = meanTimes[0];
            for (int arm = 1; arm < m_arms; ++arm)
                meanTime = select(m_arm[i] == V(static_cast<float>(arm)), meanTimes[arm], meanTime);
            const V time = fma(exponential(share), meanTime, m_entry[i]);
            const MaskOf<V> isSeen = time <= m_loss[i];
            m_event[i] = select(isSeen, time, V(infinity));
            m_loss[i] = select(isSeen, V(infinity), m_loss[i]);
        });
    }

    /// Counts each arm's available outcomes at a look, and returns the look's time, which is infinite if too few
    /// outcomes ever arrive.
    WARPFIT_HOST_DEVICE V countOutcomes(float target, V* patients) const
    {
        const bool byTime = m_schedule.lookUnit == LookUnit::Time;
        const V wanted(byTime ? infinity : target);
        const V latest = withSlack(V(byTime ? target : infinity));
        V count(0.0F);
        V lastArrival(0.0F);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const V arrival = m_entry[i] + V(m_schedule.followUp);
            const MaskOf<V> isIn = m_loss[i] == V(infinity) && count < wanted && arrival <= latest;
            count += oneWhere<V>(isIn);
            lastArrival = select(isIn, arrival, lastArrival);
            WARPFIT_UNROLL
            for (int arm = 0; arm < maxArms; ++arm) {
                if (arm < m_arms)
                    patients[arm] += oneWhere<V>(isIn && m_arm[i] == V(static_cast<float>(arm)));
            }
        }
        return byTime ? V(target) : select(count < wanted, V(infinity), lastArrival);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V survivalLookTime(float target) const
    {
        if (m_schedule.lookUnit == LookUnit::Events)
            return orderStatistic(m_event, m_schedule.patients, V(target), everyLane<V>(true));
        return m_schedule.lookUnit == LookUnit::Time ? V(target)
                                                     : m_entry[static_cast<int>(target) - 1] + V(m_schedule.followUp);
    }

    WARPFIT_HOST_DEVICE void followArm(int arm, V time, ArmData<V>& data) const
    {
        constexpr int patientsPerSum = 1024; // partial sums keep a float precise for a million patients
        V patients(0.0F);
        V events(0.0F);
        V exposure(0.0F);
        for (int first = 0; first < m_schedule.patients; first += patientsPerSum) {
            V sum(0.0F);
            for (int i = first; i < first + patientsPerSum && i < m_schedule.patients; ++i) {
                const MaskOf<V> isIn = m_arm[i] == V(static_cast<float>(arm)) && m_entry[i] <= withSlack(time);
                patients += oneWhere<V>(isIn);
                events += oneWhere<V>(isIn && m_event[i] <= time);
                sum += select(isIn, min(min(m_event[i], m_loss[i]), time) - m_entry[i], V(0.0F));
            }
            exposure += sum;
        }
        data.patients = patients;
        data.events = events;
        data.exposure = max(exposure, V(0.0F)) * V(m_schedule.gap);
    }

    const TrialSchedule& m_schedule;
    int m_arms;
    bool m_isSurvival;
    Strided<V> m_entry;
    Strided<V> m_arm;
    Strided<V> m_loss;
    Strided<V> m_event;
};

} // namespace warpfit::power
