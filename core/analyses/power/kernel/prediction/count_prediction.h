#pragma once

// The predictive probability of efficacy for binary outcomes under beta priors, for one trial.
//
// Given the final size of an arm, its further good outcomes are a mixture of beta-binomials. Efficacy at the last look
// rises with the treated arm's count and falls with the control's, so for each count of the control there is a least
// treated count that wins. The probability is a sum along that staircase, and then over the final sizes, which dropout
// and simple randomization make binomial.
//
// Counts beyond about 10⁻⁸ of a distribution are left out, and sizes whose chance is under 10⁻⁵ of the likeliest. Where
// there is dropout too, only every so many splits between the arms are taken, an SD apart.

#include "core/analyses/power/kernel/posterior/arm_posterior.h"
#include "core/formula/operation.h"

namespace warpfit::power {

/// What is known of two arms at a look.
struct ArmCounts {
    float patients[2];
    float events[2];
    Outlook<float> outlook;
};

/// Decides the last look from counts. Good outcomes are the events if higher is better, and else the non-events.
class FinalCounts {
public:
    /// `tables` has room for the level tables of two arms.
    WARPFIT_HOST_DEVICE FinalCounts(const Design& design, const Look& last, Strided<float> tables)
        : m_design(design), m_last(last), m_tables(tables)
    {
    }

    /// Sets the arms' final sizes.
    WARPFIT_HOST_DEVICE void resize(int controls, int treated)
    {
        m_sizes[0] = controls;
        m_sizes[1] = treated;
    }

    /// The fewest good treated outcomes that win against so many of the controls', or one more than there are patients.
    [[nodiscard]] WARPFIT_COLD int leastWinning(int controls, int guess) const
    {
        int losing = -1;
        int winning = m_sizes[1] + 1;
        int next = clampOf(guess, 0, m_sizes[1]);
        for (int stride = 1; winning - losing > 1; stride *= 2) {
            const bool isWin = wins(controls, next);
            (isWin ? winning : losing) = next;
            next += isWin ? -stride : stride;
            next = next > losing && next < winning ? next : (losing + winning) / 2;
        }
        return winning;
    }

private:
    [[nodiscard]] WARPFIT_HOST_DEVICE bool wins(int controls, int treated) const
    {
        const Model& model = m_design.model;
        const Rules& rules = m_design.rules;
        SufficientStatistics<float> statistics = noStatistics<float>(model);
        for (int arm = 0; arm < 2; ++arm) {
            const int good = arm == 0 ? controls : treated;
            statistics.arms[arm].patients = static_cast<float>(m_sizes[arm]);
            statistics.arms[arm].events = static_cast<float>(rules.isHigherBetter[0] ? good : m_sizes[arm] - good);
        }
        const Density<float> density(model, statistics);
        RateMixture<float> arms[2];
        for (int arm = model.hasControl ? 0 : 1; arm < 2; ++arm)
            findRate(density, arm, 0.0F, true, m_tables.from(levelTablesBefore(model, arm)), {}, arms[arm]);
        for (int criterion = 0; criterion < rules.efficacyCount; ++criterion) {
            const Margin margin = rules.margins[rules.marginOf[criterion]];
            const Tails<float> tails = effectTails(model, arms, 0, margin.value, margin.isDifference);
            if (!((rules.failsAbove(criterion) ? tails.above : tails.below) <= m_last.tailThresholds[criterion]))
                return false;
        }
        return true;
    }

    const Design& m_design;
    const Look& m_last;
    Strided<float> m_tables;
    int m_sizes[2] = {};
};

/// Walks up through the counts of a beta-binomial distribution, with masses that are not normalised.
class CountWalk {
public:
    WARPFIT_HOST_DEVICE CountWalk(int draws, double a, double b) : m_draws(draws), m_a(a), m_b(b)
    {
        const double mean = draws * a / (a + b);
        const double variance = mean * b / (a + b) * (a + b + draws) / (a + b + 1);
        const double reach = 5.5 * ::sqrt(variance);
        count = static_cast<int>(max(mean - reach - 12 * variance / max(draws - mean, 1e-9) - 1, 0.0));
        m_last = static_cast<int>(min(mean + reach + 12 * variance / max(mean, 1e-9) + 2, static_cast<double>(draws)));
    }

    /// The binomial, as the limit of a beta that is certain.
    WARPFIT_HOST_DEVICE static CountWalk binomial(int draws, double chance)
    {
        return {draws, 1e12 * chance + 1e-9, 1e12 * (1 - chance) + 1e-9};
    }

    int count;
    double mass = 1;
    double passed = 0; ///< the mass of the counts before this

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isOver() const { return count > m_last; }
    WARPFIT_HOST_DEVICE void advance()
    {
        passed += mass;
        mass *= (m_draws - count) * (m_a + count) /
                ((count + 1) * (m_b + m_draws - count - 1 + (count == m_draws ? 1 : 0)));
        ++count;
    }
    WARPFIT_HOST_DEVICE double total()
    {
        while (!isOver())
            advance();
        return passed;
    }

private:
    int m_draws;
    double m_a;
    double m_b;
    int m_last;
};

/// `Staircase` has the members of FinalCounts.
template <class Staircase>
class CountPrediction {
public:
    WARPFIT_HOST_DEVICE CountPrediction(const Design& design, const ArmCounts& counts, Staircase& staircase)
        : m_counts(counts), m_staircase(staircase), m_treatedShare(design.schedule.share(1))
    {
        for (int arm = 0; arm < 2; ++arm) {
            const bool isHigher = design.rules.isHigherBetter[0];
            m_good[arm] = static_cast<int>(isHigher ? counts.events[arm] : counts.patients[arm] - counts.events[arm]);
            update(design.model.priorOf(arm), arm, isHigher);
        }
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE float probability()
    {
        const Outlook<float>& outlook = m_counts.outlook;
        const auto unassigned = static_cast<int>(outlook.unassigned);
        const int stride =
            outlook.kept < 1 ? 1 + static_cast<int>(::sqrtf(outlook.unassigned * m_treatedShare * (1 - m_treatedShare)))
                             : 1;
        double sum = 0;
        double total = 0;
        forEachLikely(unassigned, m_treatedShare, 1, [&](int treated, double split) {
            if ((treated - static_cast<int>(outlook.unassigned * m_treatedShare)) % stride != 0)
                return;
            forEachCompletion(0, unassigned - treated, split, [&](int controls, double chance) {
                forEachCompletion(1, treated, chance, [&](int others, double weight) {
                    sum += weight * givenSizes(controls, others);
                    total += weight;
                });
            });
        });
        return static_cast<float>(sum / total);
    }

private:
    struct Beta {
        double weight;
        double a;
        double b;
    };

    WARPFIT_HOST_DEVICE void update(const ArmPrior& prior, int arm, bool isHigher)
    {
        const auto logBeta = [](double a, double b) {
            return formula::logGamma(a) + formula::logGamma(b) - formula::logGamma(a + b);
        };
        Beta* const parts = m_posteriors[arm];
        m_components[arm] = prior.count;
        double top = -unbounded;
        for (int i = 0; i < prior.count; ++i) {
            const double a = isHigher ? prior.components[i].a : prior.components[i].b;
            const double b = isHigher ? prior.components[i].b : prior.components[i].a;
            parts[i] = {0, a + m_good[arm], b + m_counts.patients[arm] - m_good[arm]};
            if (prior.count > 1)
                parts[i].weight =
                    ::log(double{prior.components[i].weight}) + logBeta(parts[i].a, parts[i].b) - logBeta(a, b);
            top = max(top, parts[i].weight);
        }
        double sum = 0;
        for (int i = 0; i < prior.count; ++i)
            sum += parts[i].weight = ::exp(parts[i].weight - top);
        for (int i = 0; i < prior.count; ++i)
            parts[i].weight /= sum;
    }

    /// Calls `visit(count, weight)` with `weight` times each binomial count's chance over that of the likeliest.
    template <class Visit>
    WARPFIT_HOST_DEVICE static void forEachLikely(int draws, double chance, double weight, const Visit& visit)
    {
        if (draws == 0 || chance >= 1)
            return visit(draws, weight);
        double most = 0;
        for (CountWalk walk = CountWalk::binomial(draws, chance); !walk.isOver(); walk.advance())
            most = max(most, walk.mass);
        for (CountWalk walk = CountWalk::binomial(draws, chance); !walk.isOver(); walk.advance()) {
            if (weight * walk.mass > 1e-5 * most)
                visit(walk.count, weight * walk.mass / most);
        }
    }

    /// The same for an arm's further outcomes, if it gets so many of the patients who have no arm yet.
    template <class Visit>
    WARPFIT_HOST_DEVICE void forEachCompletion(int arm, int assigned, double weight, const Visit& visit) const
    {
        const Outlook<float>& outlook = m_counts.outlook;
        const int coming = static_cast<int>(outlook.coming[arm]) + assigned;
        const double expected = double{outlook.coming[arm]} * outlook.retained[arm] + assigned * double{outlook.kept};
        forEachLikely(coming, expected / maxOf(coming, 1), weight, visit);
    }

    WARPFIT_HOST_DEVICE double givenSizes(int controls, int treated)
    {
        m_staircase.resize(static_cast<int>(m_counts.patients[0]) + controls,
                           static_cast<int>(m_counts.patients[1]) + treated);
        double sum = 0;
        for (int i = 0; i < m_components[0]; ++i) {
            for (int j = 0; j < m_components[1]; ++j) {
                const Beta& first = m_posteriors[0][i];
                const Beta& second = m_posteriors[1][j];
                if (first.weight * second.weight > 1e-9)
                    sum += first.weight * second.weight *
                           alongStaircase({controls, first.a, first.b}, {treated, second.a, second.b});
            }
        }
        return sum;
    }

    WARPFIT_HOST_DEVICE double alongStaircase(CountWalk controls, CountWalk treated)
    {
        double losing = 0;
        for (int least = m_good[0] + controls.count; !controls.isOver(); controls.advance()) {
            spend(200);
            if (!treated.isOver())
                least = m_staircase.leastWinning(m_good[0] + controls.count, least);
            while (!treated.isOver() && m_good[1] + treated.count < least)
                treated.advance();
            losing += controls.mass * treated.passed;
        }
        return 1 - losing / (controls.passed * treated.total());
    }

    const ArmCounts& m_counts;
    Staircase& m_staircase;
    float m_treatedShare;
    int m_good[2] = {};
    int m_components[2] = {};
    Beta m_posteriors[2][maxComponents] = {};
};

/// The probability, with the staircases remembered by the calling thread.
[[nodiscard]] float predictCountsOnHost(const Design& design, const Look& last, const ArmCounts& counts);

/// `tables` has room for the level tables of two arms.
template <class V>
WARPFIT_NOINLINE V predictCounts(const Design& design, const Look& last, const SufficientStatistics<V>& statistics,
                                 const Outlook<V>& outlook, MaskOf<V> lanes, [[maybe_unused]] Strided<V> tables)
{
    LaneValues<V> values(oneWhere<V>(lanes));
    for (int lane = 0; lane < Lanes<V>::width; ++lane) {
        if (values.lane[lane] == 0)
            continue;
        const auto own = [lane](const V& all) { return reinterpret_cast<const float*>(&all)[lane]; };
        const ArmCounts counts{{own(statistics.arms[0].patients), own(statistics.arms[1].patients)},
                               {own(statistics.arms[0].events), own(statistics.arms[1].events)},
                               {{own(outlook.coming[0]), own(outlook.coming[1])},
                                {own(outlook.retained[0]), own(outlook.retained[1])},
                                own(outlook.unassigned),
                                outlook.kept}};
#ifdef __CUDA_ARCH__
        FinalCounts staircase(design, last, tables);
        values.lane[lane] = CountPrediction(design, counts, staircase).probability();
#else
        values.lane[lane] = predictCountsOnHost(design, last, counts);
#endif
    }
    return values.packed();
}

} // namespace warpfit::power
