#pragma once

// The `mcmc` engine: posteriors by the No-U-Turn sampler (Hoffman and Gelman 2014) of core/solvers/nuts.h.
//
// The sampler is scaled by the normal approximation at the posterior mode, and each chain starts at a random point
// around that mode. A tail probability is the share of the draws beyond the margin. The summary holds the draws' mean
// and SD, and the quantile at level p is the draw of rank ⌈p·n⌉.
//
// Each lane has its own sampler, and one evaluation of the density serves all lanes. The samplers work in double
// precision but the density is in single, so above 10,000 patients (a tuning choice) the log density is taken from
// `Density::rise`, which avoids subtracting large totals. On a GPU a chain can pause and resume in the next launch.

#include "core/analyses/power/kernel/order_statistic.h"
#include "core/analyses/power/kernel/posterior/posteriors.h"

#include <new>

namespace warpfit::power {

template <class V>
class SampledPosterior {
public:
    WARPFIT_HOST_DEVICE explicit SampledPosterior(const PosteriorInput<V>& posteriorInput)
        : m_posteriorInput(posteriorInput), m_count(posteriorInput.task.drawsPerEffect()),
          m_density(posteriorInput.task.design.model, posteriorInput.statistics),
          m_top(findMode(m_density, m_density.estimate(), nothingHeld, posteriorInput.lanes))
    {
        for (int i = 0; i < coefficientCount; ++i) {
            if (m_density.has(i))
                m_free[m_size++] = i;
        }
        bool resumes = posteriorInput.resumes;
        m_divergences = resumes ? posteriorInput.paused->divergences : 0;
        for (int chain = resumes ? posteriorInput.paused->chain : 0;
             chain < posteriorInput.task.sampler.chains && !m_isPaused; ++chain, resumes = false)
            m_size <= ofTwoArms ? runChain<Nuts<ofTwoArms>>(chain, resumes)
                                : runChain<Nuts<coefficientCount>>(chain, resumes);
    }

    /// Whether the sampling is to go on in the next launch. There is no posterior until it is over.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool isPaused() const { return m_isPaused; }

    /// An effect's draws, ordered by chain. Under priors by arm, those of the control's level follow the last.
    [[nodiscard]] WARPFIT_HOST_DEVICE Strided<V> draws(int effect) const
    {
        return m_posteriorInput.scratch.from(m_posteriorInput.task.scratch.posterior + effect * m_count);
    }

    /// The number of divergent transitions, summed over the lanes.
    [[nodiscard]] WARPFIT_HOST_DEVICE int divergences() const { return m_divergences; }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(int effect, Margin margin) const
    {
        const V count(static_cast<float>(m_count));
        V above(0.0F);
        const Strided<V> controls = draws(m_density.model().effects());
        spend(m_count, margin.isDifference ? 80 : 15);
        for (int i = 0; i < m_count; ++i) {
            const V draw = draws(effect)[i];
            above += oneWhere<V>((margin.isDifference ? expit(controls[i] + draw) - expit(controls[i]) : draw) >
                                 V(margin.value));
        }
        return {(count - above) / count, above / count};
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Summary<V> summary(int effect, MaskOf<V> lanes) const
    {
        const auto count = static_cast<float>(m_count);
        const V centre = m_top.beta[FirstEffect + effect];
        V sum(0.0F);
        V squares(0.0F);
        spend(m_count, 15);
        for (int i = 0; i < m_count; ++i) {
            sum += draws(effect)[i] - centre;
            squares += square(draws(effect)[i] - centre);
        }
        Summary<V> summary{centre + sum / V(count), sqrt(max(squares - sum * sum / V(count), V(0.0F)) / V(count - 1))};
        for (int i = 0; i < 3; ++i)
            summary.quantiles[i] = orderStatistic(draws(effect), m_count, V(::ceilf(summaryLevel(i) * count)), lanes);
        return summary;
    }

private:
    static constexpr int width = Lanes<V>::width;
    static constexpr int ofTwoArms = FirstEffect + 1;

    /// Storage for a sampler, which cannot be constructed until its starting point is known.
    template <class Sampler>
    union Unconstructed {
        WARPFIT_HOST_DEVICE Unconstructed() {} // NOLINT(modernize-use-equals-default)
        Sampler value;
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE static float& laneOf(V& values, int lane)
    {
        return reinterpret_cast<float*>(&values)[lane];
    }

    template <class Sampler>
    WARPFIT_HOST_DEVICE void startChain(Unconstructed<Sampler>& place, int chain, int lane)
    {
        const Factors<V> factors(m_top.at.steering);
        double mode[coefficientCount];
        double shape[coefficientCount * coefficientCount];
        for (int j = 0; j < m_size; ++j) {
            mode[j] = laneOf(m_top.beta[m_free[j]], lane);
            Coefficients<V> column = factors.inverseRootColumn(m_free[j]);
            for (int i = 0; i < m_size; ++i)
                shape[i * m_size + j] = laneOf(column[m_free[i]], lane);
        }
        // The top bit keeps these numbers apart from those that made the data.
        const std::uint64_t trial = m_posteriorInput.firstTrial + lane;
        const RandomStream random(m_posteriorInput.task.seed, static_cast<std::uint32_t>(trial),
                                  0x80000000U + chain * maxLooks + m_posteriorInput.look, trial >> 32U << 32U);
        new (&place.value) Sampler({m_size, mode, shape}, m_posteriorInput.task.sampler, random);
    }

    /// Advances a lane's sampler after an evaluation of the density, and stores any finished draw. Returns whether the
    /// sampler needs another evaluation.
    template <class Sampler>
    WARPFIT_HOST_DEVICE bool advance(Sampler& sampler, int chain, int lane)
    {
        if (!sampler.proceed())
            return true;
        double values[coefficientCount];
        sampler.draw(values);
        const int effects = m_density.model().effects();
        const int number = chain * m_posteriorInput.task.sampler.draws + sampler.drawsMade() - 1;
        for (int effect = 0; effect < effects; ++effect)
            laneOf(draws(effect)[number], lane) = static_cast<float>(values[m_size - effects + effect]);
        if (m_density.model().hasArmPriors) {
            auto control = static_cast<float>(values[0]);
            for (int effect = 0; effect < effects; ++effect)
                control -= LaneValues<V>(m_density.share(effect + 1)).lane[lane] * laneOf(draws(effect)[number], lane);
            laneOf(draws(effects)[number], lane) = control;
            laneOf(draws(0)[number], lane) += m_density.model().hasControl ? 0 : control;
        }
        m_divergences += sampler.isDone() ? sampler.divergences() : 0;
        return !sampler.isDone();
    }

    template <class Sampler>
    WARPFIT_HOST_DEVICE void weigh(Unconstructed<Sampler>* samplers, V& logDensity, Coefficients<V>& gradient) const
    {
        double slopes[width][coefficientCount];
        for (int i = 0; i < m_size; ++i) {
            for (int lane = 0; lane < width; ++lane)
                slopes[lane][i] = laneOf(gradient[m_free[i]], lane);
        }
        for (int lane = 0; lane < width; ++lane) {
            if (!samplers[lane].value.isDone())
                samplers[lane].value.receive(laneOf(logDensity, lane), slopes[lane]);
        }
        for (int lane = 0; lane < width; ++lane)
            samplers[lane].value.weigh();
    }

    template <class Sampler>
    WARPFIT_HOST_DEVICE void pause(const Sampler& sampler, int chain)
    {
        m_isPaused = true;
        m_posteriorInput.paused->chain = chain;
        m_posteriorInput.paused->divergences = m_divergences;
        new (m_posteriorInput.paused->sampler) Sampler(sampler);
    }

    template <class Sampler>
    WARPFIT_NOINLINE void runChain(int chain, bool resumes)
    {
        Unconstructed<Sampler> samplers[width];
        LaneValues<V> isRunning(oneWhere<V>(m_posteriorInput.lanes));
        for (int lane = 0; lane < width && !resumes; ++lane)
            startChain(samplers[lane], chain, lane);
        if (width == 1 && resumes)
            new (&samplers[0].value) Sampler(*reinterpret_cast<const Sampler*>(m_posteriorInput.paused->sampler));
        const TrialArrays& arrays = m_posteriorInput.arrays;
        Coefficients<V> point = m_top.beta;
        Coefficients<V> gradient;
        const V atTop = m_density.logWithGradient(point, gradient);
        while (any(isRunning.packed() > V(0.0F)) && (arrays.isStopped == nullptr || !arrays.isStopped(arrays.stop))) {
            for (int lane = 0; lane < width; ++lane) {
                for (int i = 0; i < m_size; ++i)
                    laneOf(point[m_free[i]], lane) = static_cast<float>(samplers[lane].value.point()[i]);
            }
            V logDensity = m_density.logWithGradient(point, gradient) - atTop;
            if (m_posteriorInput.task.design.schedule.patients > 10'000)
                logDensity = m_density.rise(m_top.beta, point);
            weigh(samplers, logDensity, gradient);
            for (int lane = 0; lane < width; ++lane) {
                if (isRunning.lane[lane] > 0 && !advance(samplers[lane].value, chain, lane))
                    isRunning.lane[lane] = 0;
            }
            if (isRunning.lane[0] > 0 && shouldPause())
                return pause(samplers[0].value, chain);
        }
    }

    const PosteriorInput<V>& m_posteriorInput;
    int m_count; ///< the number of draws of each effect
    Density<V> m_density;
    Mode<V> m_top;
    int m_free[coefficientCount] = {}; ///< the coefficients that the model has
    int m_size = 0;
    int m_divergences = 0;
    bool m_isPaused = false;
};

} // namespace warpfit::power
