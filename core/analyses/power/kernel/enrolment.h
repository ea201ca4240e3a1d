#pragma once

// Simulates when each patient enters, which arm they join and whether they drop out, and from that finds which patients
// each look can analyse. Time is measured in mean gaps between patients.
//
// Patient i, counted from 0, enters when i patients are due (`TrialSchedule::timeOf`), or under Poisson accrual when
// the sum of i + 1 exponential draws are. Allocation is either deterministic and balanced (`BlockedArms`) or
// independent for each patient. Times to dropout are exponential. A normal or binary outcome arrives one follow-up
// after entry, unless the patient has dropped out by then.
//
// A look is due at a given time, or when a given number of outcomes or events is reached. The trial ends one follow-up
// after the last entry at the latest.
//
// All places are drawn before the first look. A look may then leave later places empty or draw their arms again. An
// empty place still counts toward a look's outcomes.

#include "core/analyses/power/kernel/task.h"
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
WARPFIT_HOST_DEVICE V exponentialDraw(V share)
{
    return -Lanes<V>::logOfPositive(share);
}

/// Calls `visit(patient, a uniform number)`.
template <class V, class Visit>
WARPFIT_HOST_DEVICE void forEachDraw(const RandomItems<V>& random, Purpose purpose, int patients, Visit visit)
{
    for (int first = 0; first < patients; first += 4) {
        const RandomWords<V> bits = random.words(sequenceOf(purpose), first / 4);
        WARPFIT_UNROLL
        for (int k = 0; k < 4; ++k) {
            if (first + k < patients)
                visit(first + k, uniform<V>(bits.word[k]));
        }
    }
}

/// Adds a few units in the last place, so that rounding does not separate two simultaneous times.
template <class V>
WARPFIT_HOST_DEVICE V withSlack(V time)
{
    return time * V(1 + 0x1p-22F);
}

template <class V>
class Enrolment {
public:
    static constexpr int scratchPerPatient = 3;
    static constexpr float emptyPlace = -1; ///< as an arm

    WARPFIT_HOST_DEVICE Enrolment(const Design& design, Strided<V> scratch)
        : entries(scratch), arms(scratch.from(design.schedule.patients)),
          losses(scratch.from(2 * design.schedule.patients)), m_schedule(design.schedule), m_model(design.model)
    {
    }

    Strided<V> entries;
    Strided<V> arms;
    Strided<V> losses; ///< the time of each patient's dropout, which is infinite if there is none

    WARPFIT_NOINLINE void enrol(const RandomItems<V>& random)
    {
        spend(m_schedule.patients, 200 + 15.0F * m_model.arms + 8.0F * m_schedule.periodCount);
        drawEntries(random);
        drawArms(random);
        drawLosses(random);
        m_lastEntry = entries[m_schedule.patients - 1];
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V end() const { return m_lastEntry + V(m_schedule.followUp); }
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> isIn(int patient, V time) const
    {
        return entries[patient] <= withSlack(time) && arms[patient] != V(emptyPlace);
    }

    /// The look that is due at that time, unless the trial ends first or its accrual has been stopped.
    [[nodiscard]] WARPFIT_NOINLINE LookCounts<V> lookAt(V due, bool isFinal) const
    {
        spend(m_schedule.patients, 30);
        due = select(m_hasStopped, V(infinity), due);
        LookCounts<V> counts{due <= withSlack(end()) || everyLane<V>(isFinal), V(0.0F), V(0.0F), min(due, end())};
        for (int i = 0; i < m_schedule.patients; ++i) {
            counts.enrolled += oneWhere<V>(isIn(i, counts.time));
            counts.dropped += oneWhere<V>(losses[i] <= withSlack(counts.time) && arms[i] != V(emptyPlace));
        }
        return counts;
    }

    /// Sets each arm's patients to its outcomes at a look, and returns the time at which that is due. That is infinite
    /// if too few outcomes ever arrive.
    WARPFIT_NOINLINE V countOutcomes(float target, SufficientStatistics<V>& statistics) const
    {
        spend(m_schedule.patients, 30 + 35.0F * m_model.arms);
        const bool byTime = m_schedule.lookUnit == LookUnit::Time;
        const V wanted = select(m_hasStopped, V(infinity), V(byTime ? infinity : target));
        const V latest = select(m_hasStopped, V(infinity), withSlack(V(byTime ? target : infinity)));
        V patients[maxArms];
        for (V& count : patients)
            count = V(0.0F);
        V count(0.0F);
        V lastArrival(0.0F);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const V arrival = entries[i] + V(m_schedule.followUp);
            const MaskOf<V> hasArrived = losses[i] == V(infinity) && count < wanted && arrival <= latest;
            count += oneWhere<V>(hasArrived);
            lastArrival = select(hasArrived, arrival, lastArrival);
            WARPFIT_UNROLL
            for (int arm = 0; arm < maxArms; ++arm) {
                if (arm < m_model.arms)
                    patients[arm] += oneWhere<V>(hasArrived && arms[i] == V(static_cast<float>(arm)));
            }
        }
        for (int arm = 0; arm < m_model.arms; ++arm)
            statistics.arms[arm].patients = patients[arm];
        return byTime ? V(target) : select(count < wanted, V(infinity), lastArrival);
    }

    WARPFIT_NOINLINE void stopAccrual(MaskOf<V> lanes, V now)
    {
        spend(m_schedule.patients, 25);
        m_hasStopped = m_hasStopped || lanes;
        for (int i = 0; i < m_schedule.patients; ++i) {
            m_lastEntry = select(lanes && entries[i] <= withSlack(now), entries[i], m_lastEntry);
            arms[i] = select(lanes && entries[i] > withSlack(now), V(emptyPlace), arms[i]);
        }
    }

    WARPFIT_NOINLINE void dropArm(MaskOf<V> lanes, V now, int arm)
    {
        spend(m_schedule.patients, 20);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const MaskOf<V> isLeft = lanes && entries[i] > withSlack(now) && arms[i] == V(static_cast<float>(arm));
            arms[i] = select(isLeft, V(emptyPlace), arms[i]);
        }
    }

    /// Draws the arms of the patients who enter after `now`, with these shares.
    WARPFIT_NOINLINE void allocate(MaskOf<V> lanes, V now, const V* shares, const RandomItems<V>& random)
    {
        spend(m_schedule.patients, 60 + 10.0F * m_model.arms);
        V bounds[maxArms];
        V total(0.0F);
        for (int arm = 0; arm < m_model.arms; ++arm)
            bounds[arm] = total += shares[arm];
        forEachDraw(random, Purpose::Arms, m_schedule.patients, [&](int i, V share) {
            V number(0.0F);
            for (int arm = 0; arm + 1 < m_model.arms; ++arm)
                number += oneWhere<V>(share * total > bounds[arm]);
            arms[i] = select(lanes && entries[i] > withSlack(now), number, arms[i]);
        });
    }

    /// When a patient who has not entered by `now` is expected to, given that so many have.
    [[nodiscard]] WARPFIT_HOST_DEVICE V expectedEntry(int patient, V now, V enrolled) const
    {
        if (m_schedule.accrual != Accrual::Poisson)
            return entries[patient];
        return m_schedule.timeOf(m_schedule.dueBy(now) + V(static_cast<float>(patient + 1)) - enrolled);
    }

    /// The outcomes of two arms that arrive after a look, and by the time `last`.
    [[nodiscard]] WARPFIT_NOINLINE Outlook<V> outlook(const LookCounts<V>& look, V last, Prediction prediction) const
    {
        spend(m_schedule.patients, 120);
        const V zero(0.0F);
        const V now = withSlack(look.time);
        Outlook<V> outlook{{zero, zero}, {zero, zero}, zero, ::expf(-m_schedule.lossHazard)};
        for (int i = 0; i < m_schedule.patients; ++i) {
            const MaskOf<V> isEnrolled = entries[i] <= now;
            const V arrival =
                select(isEnrolled, entries[i], expectedEntry(i, look.time, look.enrolled)) + V(m_schedule.followUp);
            const MaskOf<V> isComing =
                arrival <= withSlack(last) && ((isEnrolled && arrival > now && losses[i] > now) ||
                                               (!isEnrolled && everyLane<V>(prediction == Prediction::AllPatients)));
            const MaskOf<V> hasArm = isEnrolled || everyLane<V>(m_schedule.isBlocked);
            const V left = m_schedule.lossHazard > 0 ? min((arrival - now) / V(m_schedule.followUp), V(1.0F)) : zero;
            outlook.unassigned += oneWhere<V>(isComing && !hasArm);
            for (int arm = 0; arm < 2; ++arm) {
                const MaskOf<V> counts = isComing && hasArm && arms[i] == V(static_cast<float>(arm));
                outlook.coming[arm] += oneWhere<V>(counts);
                outlook.retained[arm] += select(counts, exp(-left * V(m_schedule.lossHazard)), zero);
            }
        }
        for (int arm = 0; arm < 2; ++arm)
            outlook.retained[arm] /= max(outlook.coming[arm], V(1.0F));
        return outlook;
    }

private:
    WARPFIT_HOST_DEVICE void drawEntries(const RandomItems<V>& random)
    {
        if (m_schedule.accrual == Accrual::Poisson) {
            V due(0.0F);
            forEachDraw(random, Purpose::Gaps, m_schedule.patients,
                        [&](int i, V share) { entries[i] = m_schedule.timeOf(due += exponentialDraw(share)); });
            return;
        }
        for (int i = 0; i < m_schedule.patients; ++i)
            entries[i] = m_schedule.timeOf(V(static_cast<float>(i)));
    }

    WARPFIT_HOST_DEVICE void drawArms(const RandomItems<V>& random)
    {
        BlockedArms blocked;
        for (int i = 0; i < m_schedule.patients; ++i)
            arms[i] = V(m_schedule.isBlocked ? static_cast<float>(blocked.next(m_schedule, m_model.arms)) : 0.0F);
        if (m_schedule.isBlocked)
            return;
        V weights[maxArms];
        for (int arm = 0; arm < m_model.arms; ++arm)
            weights[arm] = V(static_cast<float>(m_schedule.weights[arm]));
        allocate(everyLane<V>(true), V(-1.0F), weights, random);
    }

    WARPFIT_HOST_DEVICE void drawLosses(const RandomItems<V>& random)
    {
        if (m_schedule.lossHazard == 0) {
            for (int i = 0; i < m_schedule.patients; ++i)
                losses[i] = V(infinity);
            return;
        }
        const V meanDelay(1 / m_schedule.lossHazard);
        forEachDraw(random, Purpose::Losses, m_schedule.patients, [&](int i, V share) {
            const V delay = exponentialDraw(share) * meanDelay;
            losses[i] = m_model.isSurvival()
                            ? entries[i] + delay
                            : select(delay < V(1.0F), fma(delay, V(m_schedule.followUp), entries[i]), V(infinity));
        });
    }

    const TrialSchedule& m_schedule;
    const Model& m_model;
    V m_lastEntry = V(0.0F);
    MaskOf<V> m_hasStopped = everyLane<V>(false);
};

} // namespace warpfit::power
