#pragma once

// Chooses the quadrature grids for a posterior that is far from normal.
//
// Newton's method is run from the data's estimate and again from the priors' locations, which may find a second mode.
// The modes' masses are compared by Laplace's approximation, density × |Hessian|^−½, and the lesser is dropped if it is
// smaller by a factor of e¹⁶ or more. A coefficient's grid then has up to three bands of close nodes: one over ±2.5 SDs
// of each mode, and one at the centre of a t prior. An effect's grid runs outward for at least 6 SDs, and until an
// estimate of the fall in the log mass per node reaches 16 (e⁻¹⁶ is about 10⁻⁷).
//
// Nodes are 0.8 marginal SDs apart for an effect, and 1 or 1.1 conditional SDs for the other coefficients, but at most
// 0.4 for ln σ and 0.7 on a logit or log scale. These and the other factors here are tuning choices that trade time for
// accuracy. docs/power_methods.md gives the accuracy that the tests require.

#include "core/analyses/power/kernel/posterior/marginal.h"
#include "core/analyses/power/kernel/posterior/mode.h"
#include "core/analyses/power/kernel/posterior/quadrature_grid.h"

namespace warpfit::power {

/// A mode with its widths.
template <class V>
struct Peak {
    Coefficients<V> beta;
    Coefficients<V> sd;
    Coefficients<V> narrowest; ///< the conditional SD; for an effect, given the control's level
    V logVolume;
};

template <class V>
WARPFIT_NOINLINE Peak<V> peakOf(const Density<V>& density, const Mode<V>& mode)
{
    const Hessian<V>& hessian = mode.at.steering;
    const Factors<V> factors(hessian);
    Peak<V> peak{.beta = mode.beta, .logVolume = V(0.0F)};
    for (int i = 0; i < coefficientCount; ++i) {
        peak.sd[i] = peak.narrowest[i] = V(1.0F);
        if (!density.has(i))
            continue;
        const V share = i >= FirstEffect ? density.share(i - FirstEffect + 1) : V(0.0F);
        const V precision =
            hessian(i, i) + share * (V(2.0F) * hessian(i, Intercept) + share * hessian(Intercept, Intercept));
        peak.sd[i] = sqrt(factors.inverseDiagonal(i));
        peak.narrowest[i] = min(V(1.0F) / sqrt(precision), peak.sd[i]);
        peak.logVolume -= V(0.5F) * log(factors.pivot(i));
    }
    return peak;
}

/// A posterior can have a mode that follows the data, another that follows the priors, and mixtures of the two.
template <class V>
class GridPlan {
public:
    WARPFIT_NOINLINE GridPlan(const Density<V>& density, const Mode<V>& fromData, MaskOf<V> lanes) : m_density(density)
    {
        const Peak<V> first = peakOf(density, fromData);
        const Peak<V> second = peakOf(density, findMode(density, priorStart(fromData.beta), nothingHeld, lanes));
        const V logRatio = density.rise(first.beta, second.beta) + second.logVolume - first.logVolume;
        m_peaks[0] = chosen(logRatio > V(0.0F), second, first);
        m_peaks[1] = chosen(abs(logRatio) < V(16.0F), chosen(logRatio > V(0.0F), first, second), m_peaks[0]);
    }

    /// The mode with the greater mass.
    [[nodiscard]] WARPFIT_HOST_DEVICE const Peak<V>& main() const { return m_peaks[0]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V lowest(int i, float sds = 0) const
    {
        return min(reach(0, i, -sds), reach(1, i, -sds));
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE V highest(int i, float sds = 0) const
    {
        return max(reach(0, i, sds), reach(1, i, sds));
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE V widest(int i) const { return max(m_peaks[0].sd[i], m_peaks[1].sd[i]); }
    [[nodiscard]] WARPFIT_HOST_DEVICE V narrowest(int i) const
    {
        return min(m_peaks[0].narrowest[i], m_peaks[1].narrowest[i]);
    }

    /// The grid for the slope, ln σ or an effect, with nodes measured from `origin`.
    [[nodiscard]] WARPFIT_NOINLINE QuadratureGrid<V, 3> grid(int i, V origin) const
    {
        // An effect's table is interpolated, and needs closer nodes than a sum does.
        const bool isEffect = i >= FirstEffect;
        const bool isLinear = m_density.model().family == Family::Linear;
        const V longest(i == LogSigma ? 0.4F : (isLinear ? infinity : 0.7F));
        QuadratureGrid<V, 3> grid;
        for (int k = 0; k < 2; ++k) {
            const Peak<V>& peak = m_peaks[k];
            V step = isEffect ? V(0.8F) * peak.sd[i] : V(isLinear ? 1.1F : 1.0F) * peak.narrowest[i];
            if (isEffect && m_density.model().effects() > 1)
                step = min(step, V(1.1F) * peak.narrowest[i]);
            grid.bands[k] = {reach(k, i, -2.5F) - origin, reach(k, i, 2.5F) - origin, min(step, longest)};
        }
        const MaskOf<V> isAlike = abs(m_peaks[1].beta[i] - main().beta[i]) < main().sd[i] &&
                                  grid.bands[1].step > V(0.8F) * grid.bands[0].step;
        grid.bands[1].step = select(isAlike, V(Band<V>::unused), grid.bands[1].step);

        const Prior prior = m_density.prior(i);
        V centre = V(prior.location) - origin;
        V step(prior.isNormal() ? Band<V>::unused
                                : prior.scale * min(0.3F * sqrt(prior.degrees), 0.8F) * (isEffect ? 1 : 2.0F));
        if (i == LogSigma) {
            const float sigma = max(prior.location, min(prior.scale, 1e12F));
            centre = log(V(sigma) / m_density.sigmaUnit());
            step = min(step * V(1 / sigma), V(Band<V>::unused));
        }
        grid.bands[2] = {centre, centre, step};
        return grid;
    }

    /// Gives the table its nodes, and clears its masses.
    WARPFIT_NOINLINE void layOut(int effect, MaskOf<V> lanes, Marginal<V>& table) const
    {
        const int i = FirstEffect + effect;
        const Prior prior = m_density.prior(i);
        // A narrow prior's scale may be below the float precision of its location, so nodes are then measured from that
        // location.
        table.origin = select(V(prior.scale) < V(4.0F) * widest(i), V(prior.location), main().beta[i]);
        QuadratureGrid<V, 3> nodes = grid(i, table.origin);
        V count(0.0F);
        const V first = farEnd(effect, nodes, table.origin, -1, lanes, count);
        const V last = farEnd(effect, nodes, table.origin, 1, lanes, count);
        nodes.stretch = max(count * V(1.15F / Marginal<V>::maxNodes), V(1.0F));

        table.count = V(0.0F);
        V x = first;
        for (table.rows = 0; table.rows < Marginal<V>::maxNodes && (any(lanes) || table.rows < 6); ++table.rows) {
            const V weight = nodes.spacing(x);
            table.nodes[table.rows] = x;
            table.weights[table.rows] = weight;
            table.logPriors[table.rows] =
                select(lanes, logPrior(prior, table.origin - V(prior.location) + x) + log(weight), V(-infinity));
            table.masses[table.rows] = V(0.0F);
            table.count += oneWhere<V>(lanes);
            lanes = lanes && x < last;
            x = select(lanes, nodes.next(x, weight, 1), x);
        }
    }

private:
    [[nodiscard]] WARPFIT_HOST_DEVICE static Peak<V> chosen(MaskOf<V> mask, const Peak<V>& ifSet,
                                                            const Peak<V>& ifClear)
    {
        return {select(mask, ifSet.beta, ifClear.beta), select(mask, ifSet.sd, ifClear.sd),
                select(mask, ifSet.narrowest, ifClear.narrowest), V(0.0F)};
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V reach(int peak, int i, float sds) const
    {
        return fma(V(sds), m_peaks[peak].sd[i], m_peaks[peak].beta[i]);
    }

    /// The starting point for the second mode: coefficients at their priors' locations, and a sigma large enough to
    /// explain the resulting misfit.
    [[nodiscard]] WARPFIT_HOST_DEVICE Coefficients<V> priorStart(const Coefficients<V>& fromData) const
    {
        const Coefficients<V> estimate = m_density.estimate();
        Coefficients<V> start = fromData;
        V squares(0.0F);
        for (int i = 0; i < coefficientCount; ++i) {
            if (const Prior prior = m_density.prior(i);
                i != LogSigma && !prior.isFlat() && (m_density.model().estimatesSigma() || !prior.isNormal())) {
                start[i] = V(prior.location);
                squares += square(start[i] - estimate[i]);
            }
        }
        if (const Prior sigma = m_density.prior(LogSigma); sigma.location > sigma.scale)
            start[LogSigma] = log(V(sigma.location) / m_density.sigmaUnit());
        else if (m_density.has(LogSigma))
            start[LogSigma] = V(0.5F) * log1p(squares / square(m_density.sigmaUnit()));
        return start;
    }

    /// A cautious (low) estimate of how far the log likelihood has fallen at `distance` beyond its peak in `direction`.
    [[nodiscard]] WARPFIT_HOST_DEVICE V likelihoodFall(int effect, V distance, float direction) const
    {
        const Model& model = m_density.model();
        const V sd = widest(FirstEffect + effect);
        if (model.family == Family::Linear) {
            const Estimate<V> estimate = leastSquaresEffect(model, m_density.data(), effect);
            return V(0.5F) * (estimate.degrees + V(1.0F)) *
                   log1p(square(distance / max(V(1.3F) * estimate.error, sd)) / estimate.degrees);
        }
        // Far out, one arm's level must fall or the other's rise, at a cost for each of its events or non-events.
        const ArmData<V>& falling = m_density.data().arms[direction > 0 ? 0 : effect + 1];
        const ArmData<V>& rising = m_density.data().arms[direction > 0 ? effect + 1 : 0];
        const V slope =
            model.family == Family::Logistic ? min(falling.events, rising.patients - rising.events) : falling.events;
        const V knee = max(slope * sd * sd, V(model.hasCovariate ? 4.0F : 2.0F));
        return slope * distance * distance / (sqrt(fma(distance, distance, knee * knee)) + knee);
    }

    /// The point in `direction` beyond which the effect's posterior is negligible. Adds the number of nodes on the way
    /// to `count`.
    WARPFIT_HOST_DEVICE V farEnd(int effect, const QuadratureGrid<V, 3>& nodes, V origin, float direction,
                                 MaskOf<V> lanes, V& count) const
    {
        const int i = FirstEffect + effect;
        const Prior prior = m_density.prior(i);
        const V sign(direction);
        const auto outermost = [&](float sds) {
            return sign * ((direction > 0 ? highest(i, sds) : lowest(i, sds)) - origin);
        };
        const V modes = outermost(0);
        const V peaks = max(modes, sign * (m_density.estimate()[i] - origin));
        const auto logPriorAt = [&](V outward) { return logPrior(prior, origin - V(prior.location) + sign * outward); };
        V x = sign * (main().beta[i] - origin);
        for (int node = 0; node < 1000 && any(lanes); ++node) {
            spend(500);
            const V spacing = nodes.spacing(sign * x);
            const V priorFall = prior.isNormal() ? -logPrior(prior, max(x - modes, V(0.0F)))
                                                 : max(logPriorAt(peaks) - logPriorAt(max(x, peaks)), V(0.0F));
            const V fall = likelihoodFall(effect, max(x - peaks, V(0.0F)), direction) + priorFall -
                           log(max(spacing / widest(i), V(1.0F)));
            lanes = lanes && (x < outermost(6) || fall < V(16.0F)) && x < V(1e12F);
            x = select(lanes, x + spacing, x);
            count += oneWhere<V>(lanes);
        }
        return sign * x;
    }

    const Density<V>& m_density;
    Peak<V> m_peaks[2];
};

} // namespace warpfit::power
