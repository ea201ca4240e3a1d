#pragma once

// Runs whole trials, one in each lane, with the same code on the CPU and the GPU.
//
// A trial draws its true values (truth.h) and, unless its schedule is fixed, its enrolment (enrolment.h). At each look
// it updates the sufficient statistics (outcomes.h), computes the posterior probabilities by the task's method, and
// applies the decision rules (stopping_rules.h). Unless records are kept, it computes only the posteriors that can
// still affect a result. Individual patients exist only in the lane's scratch memory.
//
// Random numbers come from Philox4x32-10 (Salmon et al. 2011), keyed by the seed and the trial's number, so they do not
// depend on how trials are divided among lanes, threads or devices.

#include "core/analyses/power/kernel/enrolment.h"
#include "core/analyses/power/kernel/sampled_posterior.h"
#include "core/analyses/power/kernel/stopping_rules.h"
#include "core/analyses/power/neural/examples.h"
#include "core/analyses/power/neural/neural_posterior.h"

#include <type_traits>

namespace warpfit::power {

/// Whether a GPU thread may pause part-way through a trial of this method. The other methods take little time per look.
template <Method method>
constexpr bool canPause = method == Method::General || method == Method::Sampled;

/// Runs a task's trials from number `first` on, one in each lane. It holds no pointers into itself, so it can be
/// copied.
template <Method method, class V, class Weight>
class TrialRun {
public:
    WARPFIT_HOST_DEVICE TrialRun(const TrialTask& task, const TrialArrays& arrays, int first, Strided<V> scratch,
                                 std::int64_t* sums)
        : m_task(task), m_model(task.design.model), m_arrays(arrays), m_first(first), m_scratch(scratch),
          m_sums(sums), m_random{task.seed, task.firstTrial + first}, m_truth(drawTruth(task.design, m_random)),
          m_enrolment(task.design, scratch), m_normal(m_model), m_statistics(noStatistics<V>(m_model)),
          m_stoppingRules(task, task.count - first, sums)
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
    using Posterior =
        std::conditional_t<method == Method::Student, StudentPosterior<V>,
                           std::conditional_t<method == Method::General, GeneralPosterior<V>,
                                              std::conditional_t<method == Method::Sampled, SampledPosterior<V>,
                                                                 NeuralPosterior<V, Weight>>>>;

    WARPFIT_HOST_DEVICE void begin()
    {
        for (int arm = 0; arm < m_model.arms; ++arm)
            m_statistics.arms[arm].covariates = m_scratch.from(m_task.scratch.covariates[arm]);
        if (!m_task.design.schedule.isFixed)
            m_enrolment.enrol(m_truth, m_random);
    }

    /// Brings the sufficient statistics up to a look, and starts the look's record.
    WARPFIT_HOST_DEVICE void observe(int number, const Look& look, bool isFinal)
    {
        V before[maxArms];
        for (int arm = 0; arm < m_model.arms; ++arm) {
            before[arm] = m_statistics.arms[arm].patients;
            m_statistics.arms[arm].patients = V(look.patients[arm]);
        }
        const LookCounts<V> lookCounts =
            m_task.design.schedule.isFixed
                ? LookCounts<V>{everyLane<V>(look.takesPlace), V(look.enrolled), V(0.0F), V(look.time)}
                : m_enrolment.lookAt(look.target, isFinal, m_statistics);
        if (m_task.isGiven) {
            m_statistics =
                givenStatistics(m_model, m_task.given, m_arrays.covariates + m_task.firstCovariate, m_scratch);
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

    WARPFIT_HOST_DEVICE void decide(int number, const Look& look, bool isFinal, PausedChain* paused)
    {
        const MaskOf<V> lanes = m_record[State] == V(lookAnalysed) &&
                                (m_task.keepsRecords ? m_stoppingRules.counts() : m_stoppingRules.needsPosterior());
        if (!any(lanes)) {
            m_stoppingRules.judge(look, isFinal, m_record);
            return;
        }
        const PosteriorInput<V> posteriorInput{m_task, m_arrays, m_statistics, m_scratch, lanes, m_random.firstItem,
                                               number, paused,   m_isSampling};
        Posterior posterior(posteriorInput);
        if constexpr (method == Method::Sampled) {
            m_isSampling = posterior.isPaused();
            if (m_isSampling)
                return;
        }
        const RecordLayout& layout = m_task.record;
        for (int margin = 0; margin < layout.margins; ++margin) {
            for (int effect = 0; effect < layout.effects && isNeeded(margin, look); ++effect) {
                const Tails<V> tails = posterior.tails(effect, m_task.design.rules.margins[margin]);
                set(layout.probability(margin, effect, false), lanes, tails.below);
                set(layout.probability(margin, effect, true), lanes, tails.above);
            }
        }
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
        m_record[field] = select(lanes, value, V(NAN));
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
