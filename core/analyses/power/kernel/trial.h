#pragma once

// Runs whole trials, one in each lane, with the same code on the CPU and the GPU.
//
// A trial draws its true values (truth.h) and, unless its schedule is fixed, its enrolment (enrolment.h). At each look
// it observes the outcomes (outcomes.h, survival_outcomes.h), analyses them by the task's method, applies the decision
// rules (stopping_rules.h), and adapts the enrolment that is still to come. Unless records are kept, it computes only
// the posteriors that can still affect a result. Individual patients exist only in the lane's scratch memory.
//
// A network's answer is replaced by that of `auto` for a binary analysis of under 50 patients, and where its normal
// score is within 0.5 of a threshold's, once both are clipped to ±2.5.
//
// Random numbers come from Philox4x32-10 (Salmon et al. 2011), keyed by the seed and the trial's number, so they do not
// depend on how trials are divided among lanes, threads or devices.

#include "core/analyses/power/kernel/posterior/sampled_posterior.h"
#include "core/analyses/power/kernel/prediction/count_prediction.h"
#include "core/analyses/power/kernel/prediction/cox_prediction.h"
#include "core/analyses/power/kernel/stopping_rules.h"
#include "core/analyses/power/neural/examples.h"
#include "core/analyses/power/neural/neural_posterior.h"

#include <tuple>
#include <type_traits>

namespace warpfit::power {

/// Whether a GPU thread may pause part-way through a trial of this method. The other methods take little time per look.
template <Method method>
constexpr bool canPause = method == Method::General || method == Method::ByArm || method == Method::Sampled;

/// Whether a method serves predictive rules and adaptive arms.
template <Method method>
constexpr bool canAdapt = method == Method::General || method == Method::ByArm;

template <Method method, class V, class Weight>
using PosteriorOf =
    std::tuple_element_t<static_cast<int>(method), std::tuple<StudentPosterior<V>, GeneralPosterior<V>, ArmPosterior<V>,
                                                              SampledPosterior<V>, NeuralPosterior<V, Weight>>>;

/// Runs a task's trials from number `first` on, one in each lane. It holds no pointers into itself, so it can be
/// copied.
template <Method method, class V, class Weight>
class TrialRun {
public:
    WARPFIT_HOST_DEVICE TrialRun(const TrialTask& task, const TrialArrays& arrays, int first, Strided<V> scratch,
                                 std::int64_t* sums)
        : m_task(task), m_model(task.design.model), m_arrays(arrays), m_first(first), m_scratch(scratch),
          m_sums(sums), m_random{task.seed, task.firstTrial + first}, m_truth(drawTruth(task.design, m_random)),
          m_enrolment(task.design, scratch), m_normal(m_model), m_survival(task, scratch),
          m_statistics(noStatistics<V>(m_model)), m_stoppingRules(task, task.count - first, sums)
    {
    }

    /// Calls `addToBin(bin)` for each trial, if the task has a histogram. Returns false if it has paused, and is to be
    /// called again with the same `paused`.
    template <class AddToBin>
    WARPFIT_HOST_DEVICE bool run(const AddToBin& addToBin, PausedChain* paused = nullptr)
    {
        const TrialSchedule& schedule = m_task.design.schedule;
        if (m_look == 0 && !m_isSampling)
            begin();
        while (m_look < schedule.looks) {
            const int number = m_look;
            const Look& look = m_arrays.looks[m_task.firstLook + number];
            const bool isFinal = number + 1 == schedule.looks;
            if (!m_isSampling)
                observe(number, look, isFinal);
            decide(number, look, isFinal, paused);
            if (m_isSampling)
                return false;
            m_stoppingRules.count(number, look, m_record);
            if constexpr (canAdapt<method>) {
                if (m_task.design.rules.changesEnrolment() && !isFinal)
                    adapt(number);
            }
            if (m_task.keepsRecords)
                keep({m_record}, m_task.record.length(), number, 0);
            ++m_look;
            if (canPause<method> && !isFinal && shouldPause())
                return false;
        }
        m_stoppingRules.bin(addToBin);
        return true;
    }

private:
    /// Only these methods have survival models.
    static constexpr bool followsEvents = method == Method::General || method == Method::Sampled;

    WARPFIT_HOST_DEVICE void begin()
    {
        for (int arm = 0; arm < m_model.arms; ++arm)
            m_statistics.arms[arm].covariates = m_scratch.from(m_task.scratch.covariates[arm]);
        m_statistics.riskSets = {m_scratch.from(m_task.scratch.riskSets), m_model.arms};
        spend(m_task.givenCount, 10);
        for (int i = 0; i < m_task.givenCount; ++i)
            m_scratch[i] = V(m_arrays.given[m_task.firstGiven + i]);
        if (m_task.design.schedule.isFixed)
            return;
        m_enrolment.enrol(m_random);
        if constexpr (followsEvents) {
            if (m_model.isSurvival())
                m_survival.draw(m_truth, m_random, m_enrolment);
        }
    }

    /// Sets each arm's patients, and for survival all its statistics.
    WARPFIT_HOST_DEVICE LookCounts<V> enrolUpTo(const Look& look, bool isFinal)
    {
        if (m_task.design.schedule.isFixed) {
            for (int arm = 0; arm < m_model.arms; ++arm)
                m_statistics.arms[arm].patients = V(look.patients[arm]);
            return {everyLane<V>(look.takesPlace), V(look.enrolled), V(0.0F), V(look.time)};
        }
        if constexpr (followsEvents) {
            if (m_model.isSurvival()) {
                const LookCounts<V> counts =
                    m_enrolment.lookAt(m_survival.timeOfLook(look.target, m_enrolment), isFinal);
                m_survival.update(counts, m_enrolment, wantedLanes(), m_statistics);
                return counts;
            }
        }
        return m_enrolment.lookAt(m_enrolment.countOutcomes(look.target, m_statistics), isFinal);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> wantedLanes() const
    {
        return m_task.keepsRecords ? m_stoppingRules.counts() : m_stoppingRules.needsPosterior();
    }

    /// Brings the sufficient statistics up to a look, and starts the look's record.
    WARPFIT_HOST_DEVICE void observe(int number, const Look& look, bool isFinal)
    {
        V before[maxArms];
        for (int arm = 0; arm < m_model.arms; ++arm)
            before[arm] = m_statistics.arms[arm].patients;
        const LookCounts<V> lookCounts = enrolUpTo(look, isFinal);
        if (m_task.isGiven) {
            takeGiven(m_model, m_task.given, m_statistics);
        } else if (method == Method::Student || m_model.family == Family::Linear) {
            m_normal.update(number, m_truth, m_random, m_statistics);
        } else if (m_model.family == Family::Logistic) {
            for (int arm = 0; arm < m_model.arms; ++arm)
                addBinaryOutcomes(arm, before[arm], m_model.hasCovariate, m_truth, m_random, m_statistics.arms[arm]);
        }
        m_record[State] =
            select(lookCounts.takesPlace,
                   select(canBeAnalysed(m_model, m_statistics), V(lookAnalysed), V(lookNotAnalysed)), V(lookNotHeld));
        m_record[Analysed] = totalOf(&ArmData<V>::patients, m_model, m_statistics);
        m_record[Enrolled] = lookCounts.enrolled;
        m_record[Events] = totalOf(&ArmData<V>::events, m_model, m_statistics);
        m_record[Dropped] = lookCounts.dropped;
        m_record[Time] = lookCounts.time;
        m_record[TrueEffect] = m_truth.effects[0];
        for (int field = FirstProbability; field < m_task.record.length(); ++field)
            m_record[field] = V(NAN);
        for (int arm = 0; m_task.record.hasArmSizes && arm < m_model.arms; ++arm)
            m_record[m_task.record.armSize(arm)] = m_statistics.arms[arm].patients;
    }

    /// A margin's probabilities are needed if they may decide the trial at this look, or are to be reported.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isNeeded(int margin, const Look& look) const
    {
        const Rules& rules = m_task.design.rules;
        bool needed = m_task.keepsRecords || margin == rules.marginOf[0];
        for (int criterion = 0; criterion < rules.criteria(); ++criterion)
            needed =
                needed || (rules.marginOf[criterion] == margin && look.tailThresholds[criterion] != Look::untested);
        return needed;
    }

    template <class Posterior>
    WARPFIT_HOST_DEVICE void recordProbabilities(Posterior& posterior, const Look& look, MaskOf<V> lanes)
    {
        const RecordLayout& layout = m_task.record;
        for (int margin = 0; margin < layout.margins; ++margin) {
            for (int effect = 0; effect < layout.effects && isNeeded(margin, look); ++effect) {
                const Tails<V> tails = posterior.tails(effect, m_task.design.rules.margins[margin]);
                set(layout.probability(margin, effect, false), lanes, tails.below);
                set(layout.probability(margin, effect, true), lanes, tails.above);
            }
        }
    }

    /// Has `auto` decide the analyses that a network is not to be trusted with.
    WARPFIT_NOINLINE void recheck(const Look& look, PosteriorInput<V> input)
    {
        const Rules& rules = m_task.design.rules;
        const auto clipped = [](V tail) {
            return clamp(normalScore(Tails<V>{V(1.0F) - tail, tail}), V(-2.5F), V(2.5F));
        };
        MaskOf<V> isClose = m_record[Analysed] < V(m_model.family == Family::Logistic ? 50.0F : 0.0F);
        for (int criterion = 0; criterion < rules.criteria(); ++criterion) {
            const V tail =
                m_record[m_task.record.probability(rules.marginOf[criterion], 0, rules.failsAbove(criterion))];
            if (look.tailThresholds[criterion] != Look::untested)
                isClose = isClose || abs(clipped(tail) - clipped(V(look.tailThresholds[criterion]))) <= V(0.5F);
        }
        input.lanes = input.lanes && isClose;
        if (any(input.lanes) && m_model.isStudent()) {
            StudentPosterior<V> exact(input);
            recordProbabilities(exact, look, input.lanes);
        } else if (any(input.lanes)) {
            GeneralPosterior<V> exact(input);
            recordProbabilities(exact, look, input.lanes);
        }
    }

    WARPFIT_NOINLINE void predict(Prediction prediction, MaskOf<V> lanes)
    {
        if (!any(lanes))
            return;
        const Design& design = m_task.design;
        const Look& last = m_arrays.looks[m_task.firstLook + (m_task.isGiven ? 1 : design.schedule.looks - 1)];
        const LookCounts<V> now{lanes, m_record[Enrolled], m_record[Dropped], m_record[Time]};
        const Strided<V> scratch = m_scratch.from(m_task.scratch.prediction);
        const int field = m_task.record.prediction(prediction);
        if (method == Method::General && m_model.isSurvival())
            return set(field, lanes,
                       CoxPrediction<V>(design, m_statistics, m_enrolment, m_survival, now, prediction)
                           .probability(last, lanes, scratch));
        const Outlook<float>& given = m_task.givenOutlook;
        const bool endsAtTime = design.schedule.lookUnit == LookUnit::Time && prediction == Prediction::AllPatients;
        const Outlook<V> outlook = m_task.isGiven
                                       ? Outlook<V>{{V(given.coming[0]), V(given.coming[1])},
                                                    {V(given.retained[0]), V(given.retained[1])},
                                                    V(given.unassigned),
                                                    given.kept}
                                       : m_enrolment.outlook(now, V(endsAtTime ? last.target : infinity), prediction);
        if constexpr (method == Method::ByArm)
            set(field, lanes, predictCounts(design, last, m_statistics, outlook, lanes, scratch));
        else
            set(field, lanes, predictNormal(design, last, m_statistics, outlook, lanes));
    }

    /// Finds what the rules and the adaptation need beside the probabilities.
    template <class Posterior>
    WARPFIT_HOST_DEVICE void lookAhead(Posterior& posterior, const Look& look, MaskOf<V> lanes)
    {
        const Design& design = m_task.design;
        if (look.futileBelow != Look::untested)
            predict(Prediction::AllPatients, lanes);
        if (look.stopsAccrualAbove < 1)
            predict(Prediction::ThoseEnrolled,
                    lanes && m_record[Enrolled] < V(static_cast<float>(design.schedule.patients)));
        if (design.rules.adaptation.kind != Adaptation::Kind::ByProbability || m_look + 1 == design.schedule.looks)
            return;
        V shares[maxArms];
        posterior.findChancesOfBest(design.rules.isHigherBetter[0], shares + 1);
        const float least = design.rules.adaptation.minShare;
        const float rest = 1 - design.schedule.share(0) - least * static_cast<float>(m_model.effects());
        shares[0] = V(design.schedule.share(0));
        for (int arm = 1; arm < m_model.arms; ++arm)
            shares[arm] = fma(V(rest), shares[arm], V(least));
        m_enrolment.allocate(lanes, m_record[Time], shares, m_random);
    }

    WARPFIT_NOINLINE void adapt(int number)
    {
        if (any(m_stoppingRules.stopsAccrual()))
            m_enrolment.stopAccrual(m_stoppingRules.stopsAccrual(), m_record[Time]);
        const Adaptation::Kind kind = m_task.design.rules.adaptation.kind;
        if (kind != Adaptation::Kind::KeepBest && kind != Adaptation::Kind::DropFutile)
            return;
        MaskOf<V> drops[maxEffects];
        m_stoppingRules.dropArms(number, m_record, drops);
        for (int effect = 0; effect < m_model.effects(); ++effect) {
            if (any(drops[effect]))
                m_enrolment.dropArm(drops[effect], m_record[Time], effect + 1);
        }
    }

    WARPFIT_HOST_DEVICE void decide(int number, const Look& look, bool isFinal, PausedChain* paused)
    {
        const MaskOf<V> lanes = m_record[State] == V(lookAnalysed) && wantedLanes();
        if (!any(lanes)) {
            m_stoppingRules.judge(look, isFinal, m_record);
            return;
        }
        const PosteriorInput<V> posteriorInput{m_task, m_arrays, m_statistics, m_scratch, lanes, m_random.firstItem,
                                               number, paused,   m_isSampling};
        PosteriorOf<method, V, Weight> posterior(posteriorInput);
        if constexpr (method == Method::Sampled) {
            m_isSampling = posterior.isPaused();
            if (m_isSampling)
                return;
        }
        recordProbabilities(posterior, look, lanes);
        if constexpr (method == Method::Neural)
            recheck(look, posteriorInput);
        if constexpr (canAdapt<method>)
            lookAhead(posterior, look, lanes);
        const RecordLayout& layout = m_task.record;
        const MaskOf<V> settles = m_stoppingRules.judge(look, isFinal, m_record);
        const MaskOf<V> summarised = m_task.keepsRecords ? lanes : lanes && settles;
        for (int effect = 0; effect < layout.summaries && any(summarised); ++effect) {
            const Summary<V> summary = posterior.summary(effect, summarised);
            set(layout.summary(effect), summarised, summary.mean);
            set(layout.summary(effect) + 1, summarised, summary.sd);
            for (int i = 0; i < 3; ++i)
                set(layout.summary(effect) + 2 + i, summarised, summary.quantiles[i]);
        }
        if constexpr (method == Method::Sampled) {
            m_sums[sumIndex(Sum::Divergences)] += posterior.divergences();
            if (m_task.keepsDraws)
                keep(posterior.draws(0), layout.effects * m_task.drawsPerEffect(), number, layout.length());
        }
    }

    WARPFIT_HOST_DEVICE void set(int field, MaskOf<V> lanes, V value)
    {
        m_record[field] = select(lanes, value, m_record[field]);
    }

    /// Writes to each trial's values at a look, from `offset` on.
    WARPFIT_HOST_DEVICE void keep(Strided<V> values, int count, int look, int offset) const
    {
        keepValues(m_task, m_arrays, m_first, values, count, look * m_task.valuesPerLook() + offset);
    }

    const TrialTask& m_task;
    const Model& m_model;
    const TrialArrays& m_arrays;
    int m_first;
    Strided<V> m_scratch;
    std::int64_t* m_sums;
    RandomItems<V> m_random;
    TrueValues<V> m_truth;
    Enrolment<V> m_enrolment;
    NormalOutcomes<V> m_normal;
    SurvivalOutcomes<V> m_survival;
    SufficientStatistics<V> m_statistics;
    StoppingRules<V> m_stoppingRules;
    V m_record[RecordLayout::longest];
    int m_look = 0;
    bool m_isSampling = false; ///< true if the sampler has paused within look `m_look`
};

/// The class that runs a task of this method. `Weight` is the type of the network's weights.
template <Method method, class V, class Weight = float>
using RunOf = std::conditional_t<method == Method::Example, ExampleRun<V>, TrialRun<method, V, Weight>>;

/// What a GPU thread keeps of a trial from one launch to the next, beside its sums and its scratch.
template <Method method>
struct PausedTrial {
    TrialRun<method, float, float> run;
};

template <>
struct PausedTrial<Method::Sampled> {
    TrialRun<Method::Sampled, float, float> run;
    PausedChain chain;
};

} // namespace warpfit::power
