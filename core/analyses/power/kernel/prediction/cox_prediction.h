#pragma once

// The predictive probability of efficacy under Cox's model, for two arms.
//
// The future has the effect at its mode, and the constant hazard that the events so far give. Patients who are followed
// further join the risk sets of past events, and are expected to have events of their own. Those are put in 48 equal
// steps of the time since entry, which is a tuning choice. The final normal score is centred on that of this expected
// partial likelihood, and has the variance (sd/sd′)² − 1, where the SDs are the effect's now and then.
//
// A last look that waits for events is put at the time by which they are expected.

#include "core/analyses/power/kernel/posterior/asymptotic_posterior.h"
#include "core/analyses/power/kernel/prediction/normal_prediction.h"
#include "core/analyses/power/kernel/survival_outcomes.h"

namespace warpfit::power {

template <class V>
class CoxPrediction {
public:
    static constexpr int steps = 48;

    [[nodiscard]] static int scratchLength(int patients) { return RiskSets<V>::rowLength(2) * (patients + steps); }

    /// All the arguments must outlive this.
    WARPFIT_HOST_DEVICE CoxPrediction(const Design& design, const SufficientStatistics<V>& statistics,
                                      const Enrolment<V>& enrolment, const SurvivalOutcomes<V>& outcomes,
                                      const LookCounts<V>& look, Prediction prediction)
        : m_design(design), m_schedule(design.schedule), m_statistics(statistics), m_enrolment(enrolment),
          m_outcomes(outcomes), m_look(look), m_hasNewPatients(prediction == Prediction::AllPatients)
    {
    }

    /// It is NaN before the first event.
    [[nodiscard]] WARPFIT_NOINLINE V probability(const Look& last, MaskOf<V> lanes, Strided<V> scratch)
    {
        const Density<V> density(m_design.model, m_statistics);
        const Mode<V> top = findMode(density, density.estimate(), nothingHeld, lanes);
        const V events = m_statistics.arms[0].events + m_statistics.arms[1].events;
        const V ratio = exp(top.beta[FirstEffect]);
        lanes = lanes && events > V(0.0F);
        m_hazards[0] = max(events, V(1.0F)) * V(m_schedule.gap) /
                       max(fma(ratio, m_statistics.arms[1].exposure, m_statistics.arms[0].exposure), V(1e-20F));
        m_hazards[1] = ratio * m_hazards[0];

        const SufficientStatistics<V> expected = expectedAfter(timeLeft(last, events), scratch);
        const Density<V> later(m_design.model, expected);
        const Mode<V> laterTop = findMode(later, top.beta, nothingHeld, lanes);
        const AsymptoticPosterior<V> posterior(later, laterTop);
        const V precision = laterTop.at.steering(FirstEffect, FirstEffect);
        const V spread = sqrt(max(precision / top.at.steering(FirstEffect, FirstEffect) - V(1.0F), V(0.0F)));
        const Rules& rules = m_design.rules;
        V chance(1.0F);
        for (int criterion = 0; criterion < rules.efficacyCount; ++criterion) {
            const float margin = rules.margins[rules.marginOf[criterion]].value;
            V score = posterior.score(0, margin, lanes);
            score = select(isFinite(score), score, (laterTop.beta[FirstEffect] - V(margin)) * sqrt(precision));
            chance = min(chance, chanceOfPassing(rules.failsAbove(criterion) ? -score : score, V(1.0F),
                                                 last.tailThresholds[criterion], spread));
        }
        return select(lanes, chance, V(NAN));
    }

private:
    struct Patient {
        MaskOf<V> isTreated;
        MaskOf<V> isFollowed;
        V stay;  ///< the time at risk so far
        V delay; ///< until entry
        V fall;  ///< the hazard of an event or a dropout
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE Patient patientAt(int i) const
    {
        const V now = m_look.time;
        const MaskOf<V> isIn = m_enrolment.isIn(i, now);
        const MaskOf<V> isTreated = m_enrolment.arms[i] > V(0.0F);
        return {isTreated,
                (isIn && m_outcomes.events[i] > now && m_enrolment.losses[i] > now) ||
                    (!isIn && everyLane<V>(m_hasNewPatients)),
                select(isIn, max(m_outcomes.stayOf(i, now, m_enrolment), V(0.0F)), V(0.0F)),
                select(isIn, V(0.0F), m_enrolment.expectedEntry(i, now, m_look.enrolled) - now),
                select(isTreated, m_hazards[1], m_hazards[0]) + V(m_schedule.lossHazard)};
    }

    WARPFIT_HOST_DEVICE static V survival(V hazard) { return Lanes<V>::expOfModerate(-min(hazard, V(60.0F))); }

    [[nodiscard]] WARPFIT_HOST_DEVICE V eventsWithin(V time) const
    {
        spend(m_schedule.patients, 120);
        V sum(0.0F);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const Patient patient = patientAt(i);
            const V failing = V(1.0F) - survival(patient.fall * max(time - patient.delay, V(0.0F)));
            sum += select(patient.isFollowed, failing - failing * V(m_schedule.lossHazard) / patient.fall, V(0.0F));
        }
        return sum;
    }

    /// From now to the last look.
    [[nodiscard]] WARPFIT_HOST_DEVICE V timeLeft(const Look& last, V events) const
    {
        V lastDelay(-infinity);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const V own = select(m_hasNewPatients ? everyLane<V>(true) : m_enrolment.isIn(i, m_look.time),
                                 min(m_enrolment.entries[i] - m_look.time, V(0.0F)) + patientAt(i).delay, V(-infinity));
            lastDelay = max(lastDelay, own);
        }
        const V end = max(lastDelay + V(m_schedule.followUp), V(0.0F));
        if (!m_hasNewPatients || m_schedule.lookUnit != LookUnit::Events)
            return m_hasNewPatients && m_schedule.lookUnit == LookUnit::Time
                       ? clamp(V(last.target) - m_look.time, V(0.0F), end)
                       : end;

        const V wanted = max(V(last.target) - events, V(0.0F));
        V low(0.0F);
        V high =
            min(end, max(lastDelay, V(0.0F)) + V(8.0F) / (min(m_hazards[0], m_hazards[1]) + V(m_schedule.lossHazard)));
        V atLow(0.0F);
        V atHigh = eventsWithin(high);
        for (int pass = 0; pass < 7; ++pass) {
            const V middle = V(0.5F) * (low + high);
            const V count = eventsWithin(middle);
            const MaskOf<V> isShort = count < wanted;
            low = select(isShort, middle, low);
            atLow = select(isShort, count, atLow);
            high = select(isShort, high, middle);
            atHigh = select(isShort, atHigh, count);
        }
        return fma(min((wanted - atLow) / max(atHigh - atLow, V(1e-20F)), V(1.0F)), high - low, low);
    }

    /// The first rows of its risk sets are the steps.
    [[nodiscard]] WARPFIT_HOST_DEVICE SufficientStatistics<V> expectedAfter(V time, Strided<V> scratch) const
    {
        SufficientStatistics<V> expected = m_statistics;
        const RiskSets<V>& past = m_statistics.riskSets;
        const RiskSets<V>& sets = expected.riskSets = {scratch, 2, steps + past.rows};
        V longest(1e-20F);
        for (int i = 0; i < m_schedule.patients; ++i) {
            const Patient patient = patientAt(i);
            longest =
                max(longest, patient.stay + select(patient.isFollowed, max(time - patient.delay, V(0.0F)), V(0.0F)));
        }
        const V length = longest * V(1.0F / steps);
        V further[2][steps];
        for (int step = 0; step < steps; ++step)
            further[0][step] = further[1][step] = sets.atRisk(step, 0) = sets.atRisk(step, 1) = V(0.0F);
        for (int i = 0; i < m_schedule.patients; ++i)
            follow(patientAt(i), time, length, sets, further);
        for (int step = 0; step < steps; ++step) {
            sets.weight(step) = V(0.0F);
            for (int arm = 0; arm < 2; ++arm) {
                const V events = m_hazards[arm] * length * further[arm][step];
                sets.weight(step) += events;
                expected.arms[arm].events += events;
                sets.atRisk(step, arm) += further[arm][step];
            }
        }
        spend(past.rows, 60);
        for (int row = 0; row < past.rows; ++row) {
            const V step =
                clamp(nearestWhole(max(past.time(row), V(0.0F)) / length - V(0.5F)), V(0.0F), V(steps - 1.0F));
            sets.weight(steps + row) = past.weight(row);
            for (int arm = 0; arm < 2; ++arm)
                sets.atRisk(steps + row, arm) = past.atRisk(row, arm) + gather<V>({further[arm]}, step);
        }
        return expected;
    }

    /// Adds the share of each step for which the patient has been at risk, and is expected to be.
    WARPFIT_HOST_DEVICE void follow(const Patient& patient, V time, V length, const RiskSets<V>& sets,
                                    V (&further)[2][steps]) const
    {
        spend(steps, 60);
        const V from = patient.stay / length;
        const V to = from + select(patient.isFollowed, max(time - patient.delay, V(0.0F)), V(0.0F)) / length;
        const V treated = oneWhere<V>(patient.isTreated);
        for (int step = 0; step < steps; ++step) {
            const V edge(static_cast<float>(step));
            const V first = clamp(from - edge, V(0.0F), V(1.0F));
            const V last = clamp(to - edge, V(0.0F), V(1.0F));
            const V ahead =
                (last - first) * survival(patient.fall * length * max(edge + V(0.5F) * (first + last) - from, V(0.0F)));
            sets.atRisk(step, 0) += first - treated * first;
            sets.atRisk(step, 1) += treated * first;
            further[0][step] += ahead - treated * ahead;
            further[1][step] += treated * ahead;
        }
    }

    const Design& m_design;
    const TrialSchedule& m_schedule;
    const SufficientStatistics<V>& m_statistics;
    const Enrolment<V>& m_enrolment;
    const SurvivalOutcomes<V>& m_outcomes;
    const LookCounts<V>& m_look;
    bool m_hasNewPatients;
    V m_hazards[2]; ///< of each arm's events, per mean gap between patients
};

} // namespace warpfit::power
