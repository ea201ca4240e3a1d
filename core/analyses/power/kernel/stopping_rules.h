#pragma once

// Applies the decision rules to a trial's looks in order, and adds the outcome to the task's sums. Both new and stored
// trials are decided here, so they give the same table.
//
// A criterion holds if the posterior probability on the wrong side of its margin is at most the look's tail threshold.
// An arm meets a rule if all of the rule's criteria hold. The trial shows efficacy if any treated arm does, and is
// futile if all are; with `needsAllArms`, "any" and "all" change places. Efficacy takes precedence over futility. A
// trial is decided at the first look with either result, or else at the final look.
//
// A dropped arm cannot win, and counts as futile. A stop of accrual comes after efficacy, and before futility.
//
// Trials are followed beyond a stop for futility, to count efficacy under a non-binding futility rule. Real numbers are
// summed in fixed point, so that the order of addition does not affect the totals.

#include "core/analyses/power/kernel/task.h"
#include "core/math/distributions.h"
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
        for (int effect = 0; effect < task.record.effects; ++effect)
            m_isDropped[effect] = everyLane<V>(false);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> counts() const { return m_counts; }
    /// The lanes in which later looks still matter. They include trials that stopped for futility, which need not bind.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> needsPosterior() const { return m_unproven; }

    /// Applies the rules to the probabilities in `record`, and returns the lanes whose trials are decided at this look.
    WARPFIT_HOST_DEVICE MaskOf<V> judge(const Look& look, bool isFinal, const V* record)
    {
        const MaskOf<V> analysed = record[State] == V(lookAnalysed);
        const bool needsAll = m_rules.needsAllArms;
        const bool isCalibrating = m_task.histogram.of == Histogram::Of::ScoreRatio;
        MaskOf<V> mayBeFutile = everyLane<V>(m_rules.hasFutility());
        if (m_rules.predictsFutility)
            mayBeFutile = record[m_task.record.prediction(Prediction::AllPatients)] < V(look.futileBelow);
        m_efficacy = everyLane<V>(needsAll);
        m_futility = everyLane<V>(!needsAll);
        for (int effect = 0; effect < m_task.record.effects; ++effect) {
            m_wins[effect] = !m_isDropped[effect] && allHold(look, record, effect, 0, m_rules.efficacyCount);
            m_isFutile[effect] =
                m_isDropped[effect] ||
                (mayBeFutile && allHold(look, record, effect, m_rules.efficacyCount, m_rules.criteria()));
            if (!isJudged(effect))
                continue;
            m_efficacy = needsAll ? m_efficacy && m_wins[effect] : m_efficacy || m_wins[effect];
            m_futility = needsAll ? m_futility || m_isFutile[effect] : m_futility && m_isFutile[effect];
        }
        if (isCalibrating)
            m_minRatio = select(analysed, min(m_minRatio, scoreRatio(look, record)), m_minRatio);
        m_efficacy = analysed && m_unproven && m_efficacy && everyLane<V>(!isCalibrating);
        if (m_rules.stopsAccrual)
            m_stopsAccrual = analysed && m_unproven && !m_efficacy &&
                             record[m_task.record.prediction(Prediction::ThoseEnrolled)] > V(look.stopsAccrualAbove);
        m_hasStopped = m_hasStopped || m_stopsAccrual;
        m_futility = analysed && m_futility && !m_efficacy && !m_stopsAccrual;
        m_unproven = m_unproven && !m_efficacy;
        m_settles = m_open && (m_efficacy || m_futility || everyLane<V>(isFinal));
        m_skipped = m_skipped || (m_open && record[State] == V(lookNotAnalysed));
        m_open = m_open && !m_settles;
        return m_settles;
    }

    /// The lanes whose accrual stops at the look that was last judged.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> stopsAccrual() const { return m_stopsAccrual; }

    /// Drops the arms that the design's adaptation calls for after that look, and writes the lanes that drop each.
    WARPFIT_HOST_DEVICE void dropArms(int number, const V* record, MaskOf<V>* drops)
    {
        const Adaptation& adaptation = m_rules.adaptation;
        const MaskOf<V> goesOn = record[State] == V(lookAnalysed) && m_unproven;
        for (int effect = 0; effect < m_task.record.effects; ++effect) {
            V better(0.0F);
            for (int other = 0; other < m_task.record.effects; ++other) {
                const V lead = against(record, effect, 0) - against(record, other, 0);
                better += oneWhere<V>(other < effect ? lead >= V(0.0F) : lead > V(0.0F));
            }
            const MaskOf<V> isWorse =
                adaptation.kind == Adaptation::Kind::DropFutile
                    ? m_isFutile[effect] && !m_futility
                    : better >= V(static_cast<float>(adaptation.kept)) && everyLane<V>(number == adaptation.look);
            drops[effect] = goesOn && isWorse && !m_isDropped[effect];
            m_isDropped[effect] = m_isDropped[effect] || drops[effect];
        }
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
        if (m_task.design.model.family != Family::Linear)
            addWhole(sumIndex(number, LookSum::Events), held, record[Events]);
        if (m_rules.stopsAccrual)
            addCount(sumIndex(number, LookSum::StopAccrual), m_open && m_stopsAccrual);
        if (!any(m_settles))
            return;
        addCount(sumIndex(number, LookSum::Settled), m_settles);
        addCount(sumIndex(number, LookSum::Efficacy), m_settles && m_efficacy);
        addCount(sumIndex(number, LookSum::Futility), m_settles && m_futility);
        addCount(sumIndex(Sum::Skipped), m_settles && m_skipped);
        addWhole(sumIndex(Sum::Events), m_settles, record[Events]);
        if (!m_task.design.schedule.isFixed) // a fixed schedule's sums follow from the looks
            countSchedule(look, record);
        for (int effect = 0; effect < m_task.record.effects && m_task.record.effects > 1; ++effect) {
            addCount(armSum(effect + 1, ArmSum::Efficacy), m_settles && m_efficacy && m_wins[effect]);
            addCount(armSum(effect + 1, ArmSum::Dropped), m_settles && m_isDropped[effect]);
        }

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
        const bool ofRatio = histogram.of == Histogram::Of::ScoreRatio;
        const LaneValues<V> values(ofRatio ? min(m_minRatio * V(Histogram::ratioUnit), V(2.0F)) : m_patients);
        for (int lane = 0; histogram.bins > 0 && lane < Lanes<V>::width && lane < m_trials; ++lane) {
            int whole = static_cast<int>(values.lane[lane]);
            if (ofRatio)
                ::memcpy(&whole, &values.lane[lane], sizeof whole);
            const int bin = whole < histogram.first ? 0 : (whole - histogram.first) >> histogram.shift;
            add(bin < histogram.bins ? bin : histogram.bins - 1);
        }
    }

private:
    /// The posterior probability on the wrong side of a criterion's margin.
    [[nodiscard]] WARPFIT_HOST_DEVICE V against(const V* record, int effect, int criterion) const
    {
        return record[m_task.record.probability(m_rules.marginOf[criterion], effect, m_rules.failsAbove(criterion))];
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isJudged(int effect) const
    {
        return m_rules.judgedEffect == Rules::allEffects || m_rules.judgedEffect == effect;
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int armSum(int arm, ArmSum sum) const
    {
        return sumIndex(m_task.design.schedule.looks, arm, sum);
    }

    /// The calibrated scores over those that were reached, for the criterion and the arm that decide. It is infinite
    /// where no factor of the former would give efficacy.
    [[nodiscard]] WARPFIT_HOST_DEVICE V scoreRatio(const Look& look, const V* record) const
    {
        V deciding(m_rules.needsAllArms ? 0.0F : infinity);
        for (int effect = 0; effect < m_task.record.effects; ++effect) {
            V hardest = select(m_isDropped[effect], V(infinity), V(0.0F));
            for (int criterion = 0; criterion < m_rules.efficacyCount; ++criterion) {
                const V tail = against(record, effect, criterion);
                const V reached = select(tail == V(0.0F), V(infinity), normalScore(Tails<V>{V(1.0F) - tail, tail}));
                const float score = look.calibratedScores[criterion];
                const MaskOf<V> canHold = score > 0 ? tail < V(0.5F) : tail <= V(look.tailThresholds[criterion]);
                hardest = max(hardest, select(canHold, V(score) / max(reached, V(1e-9F)), V(infinity)));
            }
            if (isJudged(effect))
                deciding = m_rules.needsAllArms ? max(deciding, hardest) : min(deciding, hardest);
        }
        return deciding;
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
            addCount(sumIndex(Sum::Short), m_settles && !m_hasStopped && record[Events] < V(look.target));
        for (int arm = 0; arm < m_task.design.model.arms; ++arm)
            addWhole(armSum(arm, ArmSum::Patients), m_settles, record[m_task.record.armSize(arm)]);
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
    MaskOf<V> m_hasStopped = m_skipped; ///< its accrual
    MaskOf<V> m_isDropped[maxEffects];
    MaskOf<V> m_efficacy = m_skipped; ///< this and the next five describe the look last judged
    MaskOf<V> m_futility = m_skipped;
    MaskOf<V> m_stopsAccrual = m_skipped;
    MaskOf<V> m_settles = m_skipped;
    MaskOf<V> m_wins[maxEffects];
    MaskOf<V> m_isFutile[maxEffects];
    V m_minRatio = V(infinity);
    V m_patients = V(0.0F);
};

} // namespace warpfit::power
