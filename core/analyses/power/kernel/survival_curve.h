#pragma once

// The true survival of an arm, in the job's unit of time.
//
// Those controls who are not cured have the cumulative hazard H₀(t) = ln 2·(t/median)^shape, where the median is
// ln 2/e^intercept, or else that of the periods' constant hazards. All controls together have
//   H(t) = −ln(cured + (1 − cured)·e^−H₀(t)).
// A treated arm's hazard is that of H times each period's ratio. A time is drawn by inverting these in turn.

#include "core/analyses/power/kernel/design.h"

namespace warpfit::power {

template <class V>
class SurvivalCurve {
public:
    /// `shape` must outlive this.
    WARPFIT_HOST_DEVICE SurvivalCurve(const SurvivalShape& shape, V intercept)
        : m_shape(shape), m_median(V(ln2) * exp(clamp(-intercept, V(-40.0F), V(40.0F))))
    {
        for (int i = 1; i < shape.periods; ++i)
            m_widths[i - 1] = controlsBy(V(shape.starts[i])) - controlsBy(V(shape.starts[i - 1]));
        m_widths[shape.periods - 1] = V(infinity);
        for (int i = 0; i < shape.periods; ++i)
            m_inverseRatios[i] = ::expf(-shape.logRatios[i]);
    }

    /// The controls' cumulative hazard.
    [[nodiscard]] WARPFIT_HOST_DEVICE V controlsBy(V time) const
    {
        V hazard = m_shape.hasHazards ? V(0.0F) : V(ln2) * exp(V(m_shape.weibull) * log(time / m_median));
        for (int i = 0; m_shape.hasHazards && i < m_shape.periods; ++i)
            hazard = fma(V(m_shape.hazards[i]), clamp(time - V(m_shape.starts[i]), V(0.0F), V(lengthOf(i))), hazard);
        return m_shape.cured == 0 ? min(hazard, V(1e30F))
                                  : -log1p(V(1 - m_shape.cured) * expm1(-min(hazard, V(60.0F))));
    }

    /// The time by which an arm's cumulative hazard is `hazard` times e^effect. It is infinite if there is none.
    [[nodiscard]] WARPFIT_HOST_DEVICE V timeOf(V hazard, MaskOf<V> isTreated) const
    {
        V controls(0.0F);
        for (int i = 0; i < m_shape.periods; ++i) {
            const V inverseRatio = select(isTreated, V(m_inverseRatios[i]), V(1.0F));
            controls += min(hazard * inverseRatio, m_widths[i]);
            hazard = max(hazard - m_widths[i] / inverseRatio, V(0.0F));
        }
        if (m_shape.cured > 0) {
            const V failed = -expm1(-min(controls, V(60.0F))) * V(1 / (1 - m_shape.cured));
            controls = select(failed < V(1.0F), -log1p(-min(failed, V(0.99999994F))), V(infinity));
        }
        if (!m_shape.hasHazards)
            return m_median * exp(log(controls * V(1 / ln2)) * V(1 / m_shape.weibull));
        V time(0.0F);
        for (int i = 0; i < m_shape.periods; ++i) {
            time += select(controls > V(0.0F), min(controls / V(m_shape.hazards[i]), V(lengthOf(i))), V(0.0F));
            controls -= V(m_shape.hazards[i] * lengthOf(i));
        }
        return time;
    }

    /// The same arm's cumulative hazard by a time, without its effect.
    [[nodiscard]] WARPFIT_HOST_DEVICE V hazardBy(V time, bool isTreated) const
    {
        V controls = controlsBy(time);
        V hazard(0.0F);
        for (int i = 0; i < m_shape.periods; ++i) {
            hazard += min(controls, m_widths[i]) / V(isTreated ? m_inverseRatios[i] : 1.0F);
            controls = max(controls - m_widths[i], V(0.0F));
        }
        return hazard;
    }

private:
    static constexpr float ln2 = 0.693147181F;

    [[nodiscard]] WARPFIT_HOST_DEVICE float lengthOf(int period) const
    {
        return period + 1 < m_shape.periods ? m_shape.starts[period + 1] - m_shape.starts[period] : infinity;
    }

    const SurvivalShape& m_shape;
    V m_median;
    V m_widths[maxPeriods]; ///< the controls' cumulative hazard within each period
    float m_inverseRatios[maxPeriods];
};

} // namespace warpfit::power
