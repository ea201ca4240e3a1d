#pragma once

// Applies the decision rules to a trial's looks in order, and adds the outcome to the task's sums. Both new and stored
// trials are decided here, so they give the same table.
//
// A criterion holds if the posterior probability on the wrong side of its margin is at most the look's tail threshold.
// An arm meets a rule if all of the rule's criteria hold. The trial shows efficacy if any treated arm does, and is
// futile if all are; with `needsAllArms`, "any" and "all" change places. Efficacy takes precedence over futility. A
// trial is decided at the first look with either result, or else at the final look.
//
// Trials are followed beyond a stop for futility, to count efficacy under a non-binding futility rule. The tail
// probability 2 stands for "cannot show efficacy", since it exceeds every threshold. Real numbers are summed in fixed
// point, so that the order of addition does not affect the totals.

#include "core/analyses/power/kernel/task.h"
#include <cstring>

namespace warpfit::power {

template <class V>
class StoppingRules {
public:
    /// Only the first `trials` lanes are counted in `sums`.
    WARPFIT_HOST_DEVICE StoppingRules(const TrialTask& task, int trials, std::int64_t* sums)
        : m_task(task), m_rules(task.design.rules), m_sums(sums), m_trials(trials),
          m_counts(Lanes<V>::toFloat(Lanes<V>::sequence(0)) < V(static_cast<float>(trials))), m_open(m_counts),
          m_unproven(m_counts)
    {
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> counts() const { return m_counts; }
    /// The lanes in which later looks still matter. They include trials that stopped for futility, which need not bind.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> needsPosterior() const { return m_unproven; }

    /// Applies the rules to the probabilities in `record`, and returns the lanes whose trials are decided at this look.
    WARPFIT_HOST_DEVICE MaskOf<V> judge(const Look& look, bool isFinal, const V* record)
    {
        const MaskOf<V> analysed = record[State] == V(lookAnalysed);
        const bool needsAll = m_rules.needsAllArms;
        V minTail(needsAll ? 0.0F : 2.0F);
        m_futility = everyLane<V>(!needsAll);
        for (int effect = 0; effect < m_task.record.effects; ++effect) {
            const V tail =
                select(allHold(look, record, effect, 1, m_rules.efficacyCount), against(record, effect, 0), V(2.0F));
            minTail = needsAll ? max(minTail, tail) : min(minTail, tail);
            const MaskOf<V> futile = allHold(look, record, effect, m_rules.efficacyCount, m_rules.criteria());
            m_futility = needsAll ? m_futility || futile : m_futility && futile;
        }
        m_minTail = select(analysed, min(m_minTail, minTail), m_minTail);
        m_efficacy = analysed && m_unproven && minTail <= V(look.tailThresholds[0]);
        m_futility = analysed && m_futility && !m_efficacy && everyLane<V>(m_rules.futilityCount > 0);
        m_unproven = m_unproven && !m_efficacy;
        m_settles = m_open && (m_efficacy || m_futility || everyLane<V>(isFinal));
        m_skipped = m_skipped || (m_open && record[State] == V(lookNotAnalysed));
        m_open = m_open && !m_settles;
        return m_settles;
    }

    /// Adds the look that was last judged to the sums. `record` must by now hold the summaries of the trials that it
    /// decided.
    WARPFIT_HOST_DEVICE void count(int number, const Look& look, const V* record)
    {
        const MaskOf<V> held = m_counts && record[State] != V(lookNotHeld);
        addCount(sumIndex(number, LookSum::Held), held);
        addWhole(sumIndex(number, LookSum::Patients), held, record[Analysed]);
        addLarge(sumIndex(number, LookSum::Time), held, record[Time] * V(m_task.timeUnits));
        addCount(sumIndex(Sum::Nonbinding), m_efficacy);
        if (!any(m_settles))
            return;
        addCount(sumIndex(number, LookSum::Settled), m_settles);
        addCount(sumIndex(number, LookSum::Efficacy), m_settles && m_efficacy);
        addCount(sumIndex(number, LookSum::Futility), m_settles && m_futility);
        addCount(sumIndex(Sum::Skipped), m_settles && m_skipped);
        addWhole(sumIndex(Sum::Events), m_settles, record[Events]);
        if (!m_task.design.schedule.isFixed) // a fixed schedule's sums follow from the looks
            countSchedule(look, record);

        const MaskOf<V> judged = m_settles && record[State] == V(lookAnalysed);
        addCount(sumIndex(Sum::Judged), judged);
        const V scaled = clamp(V(1.0F) - against(record, 0, 0), V(0.0F), V(1.0F)) * V(probabilityUnits);
        addWhole(sumIndex(Sum::Probability), judged, scaled + V(0x1p23F) - V(0x1p23F)); // 2²³ rounds it
        if (m_task.record.summaries > 0)
            countSummary(judged, record + m_task.record.summary(0), record[TrueEffect]);
    }

    /// After the last look, calls `add(bin)` for each trial.
    template <class Add>
    WARPFIT_HOST_DEVICE void bin(const Add& add) const
    {
        const Histogram& histogram = m_task.histogram;
        const bool ofTail = histogram.of == Histogram::Of::MinTail;
        const LaneValues<V> values(ofTail ? m_minTail : m_patients);
        for (int lane = 0; histogram.bins > 0 && lane < Lanes<V>::width && lane < m_trials; ++lane) {
            int whole = static_cast<int>(values.lane[lane]);
            if (ofTail)
                ::memcpy(&whole, &values.lane[lane], sizeof whole);
            const int bin = whole < histogram.first ? 0 : (whole - histogram.first) >> histogram.shift;
            add(bin < histogram.bins ? bin : histogram.bins - 1);
        }
    }

private:
    /// The posterior probability on the wrong side of a criterion's margin.
    [[nodiscard]] WARPFIT_HOST_DEVICE V against(const V* record, int effect, int criterion) const
    {
        const bool isAbove = (criterion < m_rules.efficacyCount) != m_rules.higherIsBetter;
        return record[m_task.record.probability(m_rules.marginOf[criterion], effect, isAbove)];
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> allHold(const Look& look, const V* record, int effect, int first,
                                                        int end) const
    {
        MaskOf<V> hold = everyLane<V>(true);
        for (int criterion = first; criterion < end; ++criterion)
            hold = hold && against(record, effect, criterion) <= V(look.tailThresholds[criterion]);
        return hold;
    }

    WARPFIT_HOST_DEVICE void countSchedule(const Look& look, const V* record)
    {
        m_patients = select(m_settles, record[Analysed], m_patients);
        addWhole(sumIndex(Sum::Patients), m_settles, record[Analysed]);
        addWhole(sumIndex(Sum::Enrolled), m_settles, record[Enrolled]);
        addWhole(sumIndex(Sum::Dropped), m_settles, record[Dropped]);
        addLarge(sumIndex(Sum::Duration), m_settles, record[Time] * V(m_task.timeUnits));
        if (m_task.design.schedule.lookUnit == LookUnit::Events)
            addCount(sumIndex(Sum::Short), m_settles && record[Events] < V(look.target));
        for (const float patients : LaneValues<V>(select(m_settles, record[Analysed], V(0.0F))).lane)
            m_sums[sumIndex(Sum::PatientSquares)] += square(static_cast<std::int64_t>(patients));
    }

    WARPFIT_HOST_DEVICE void countSummary(MaskOf<V> lanes, const V* summary, V truth)
    {
        const auto add = [&](int index, V value) {
            addLarge(index, lanes, clamp(value, V(-2e6F), V(2e6F)) * V(effectUnits));
        };
        for (int i = 0; i < Summary<V>::size; ++i)
            add(sumIndex(Sum::Summary) + i, summary[i]);
        add(sumIndex(Sum::TrueEffect), truth);
        addCount(sumIndex(Sum::Unbounded), lanes && !isFinite(summary[1]));
        addCount(sumIndex(Sum::Covered), lanes && summary[2] <= truth && truth <= summary[4]);
    }

    WARPFIT_HOST_DEVICE void addCount(int index, MaskOf<V> lanes) { m_sums[index] += Lanes<V>::count(lanes); }

    /// Adds whole numbers of up to 2²⁰, which can be summed exactly across the lanes in a float.
    WARPFIT_HOST_DEVICE void addWhole(int index, MaskOf<V> lanes, V values)
    {
        m_sums[index] += static_cast<std::int64_t>(Lanes<V>::total(select(lanes, values, V(0.0F))));
    }

    WARPFIT_HOST_DEVICE void addLarge(int index, MaskOf<V> lanes, V values)
    {
        std::int64_t sum = 0;
        for (const float value : LaneValues<V>(select(lanes && isFinite(values), values, V(0.0F))).lane)
            sum += static_cast<std::int64_t>(value);
        m_sums[index] += sum;
    }

    const TrialTask& m_task;
    const Rules& m_rules;
    std::int64_t* m_sums;
    int m_trials;
    MaskOf<V> m_counts;
    MaskOf<V> m_open;     ///< not yet decided
    MaskOf<V> m_unproven; ///< not yet shown to be effective
    MaskOf<V> m_skipped = everyLane<V>(false);
    MaskOf<V> m_efficacy = m_skipped; ///< this and the next two describe the look last judged
    MaskOf<V> m_futility = m_skipped;
    MaskOf<V> m_settles = m_skipped;
    V m_minTail = V(2.0F);
    V m_patients = V(0.0F);
};

} // namespace warpfit::power
