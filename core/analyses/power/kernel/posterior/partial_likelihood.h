#pragma once

// Cox's (1972) partial likelihood of the arms' effects θ, with θ₀ = 0 for the control:
//   ℓ = Σ over the arms of events_k·θ_k − Σ over the risk sets of weight·ln Σ atRisk_k·e^θ_k.
//
// The first term is shared equally among the risk sets, and the sums are taken in parts, so that a float is precise
// enough for a million events. The ratios are taken relative to the largest, so that none overflows.

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/math/launch_budget.h"
#include "core/math/small_matrix.h"

namespace warpfit::power {

/// It serves up to `capacity` effects.
template <class V, int capacity>
class PartialLikelihood {
public:
    struct Derivatives {
        SmallVector<V, capacity> score;
        SymmetricMatrix<V, capacity> information;
    };

    WARPFIT_HOST_DEVICE PartialLikelihood(const Model& model, const SufficientStatistics<V>& statistics)
        : m_sets(statistics.riskSets), m_effects(capacity == 1 ? 1 : model.effects())
    {
        const V events = max(totalOf(&ArmData<V>::events, model, statistics), V(1e-30F));
        for (int k = 0; k < capacity; ++k)
            m_shares[k] = k < m_effects ? statistics.arms[k + 1].events / events : V(0.0F);
    }

    [[nodiscard]] WARPFIT_NOINLINE Derivatives derivatives(const V* effects) const
    {
        spend(m_sets.rows, 30 + 12.0F * capacity * capacity);
        const Ratios ratios = ratiosOf(effects);
        Derivatives sums{SmallVector<V, capacity>::filled(V(0.0F)), SymmetricMatrix<V, capacity>::zero()};
        for (int first = 0; first < m_sets.rows; first += rowsPerSum) {
            Derivatives part{SmallVector<V, capacity>::filled(V(0.0F)), SymmetricMatrix<V, capacity>::zero()};
            for (int row = first; row < minOf(first + rowsPerSum, m_sets.rows); ++row)
                addRow(row, ratios, part);
            for (int j = 0; j < capacity; ++j) {
                sums.score[j] += part.score[j];
                for (int k = 0; k <= j; ++k)
                    sums.information(j, k) += part.information(j, k);
            }
        }
        return sums;
    }

    /// The log likelihood at `to` less that at `from`.
    [[nodiscard]] WARPFIT_NOINLINE V rise(const V* from, const V* to) const
    {
        spend(m_sets.rows, 60 + 10.0F * capacity);
        const Ratios before = ratiosOf(from);
        const Ratios after = ratiosOf(to);
        V gain = before.largest - after.largest;
        for (int k = 0; k < capacity && k < m_effects; ++k)
            gain = fma(m_shares[k], to[k] - from[k], gain);
        V sum(0.0F);
        for (int first = 0; first < m_sets.rows; first += rowsPerSum) {
            V part(0.0F);
            for (int row = first; row < minOf(first + rowsPerSum, m_sets.rows); ++row)
                part = fma(m_sets.weight(row), gain - Lanes<V>::logOfPositive(riskOf(row, after) / riskOf(row, before)),
                           part);
            sum += part;
        }
        return sum;
    }

private:
    static constexpr int rowsPerSum = 512;

    struct Ratios {
        V largest; ///< of the effects, and 0
        V ofArms[capacity + 1];
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE Ratios ratiosOf(const V* effects) const
    {
        Ratios ratios{V(0.0F)};
        for (int k = 0; k < capacity && k < m_effects; ++k)
            ratios.largest = max(ratios.largest, effects[k]);
        for (int arm = 0; arm <= capacity; ++arm)
            ratios.ofArms[arm] = exp((arm > 0 && arm <= m_effects ? effects[arm - 1] : V(0.0F)) - ratios.largest);
        return ratios;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V riskOf(int row, const Ratios& ratios) const
    {
        V sum(1e-30F);
        WARPFIT_UNROLL
        for (int arm = 0; arm <= capacity; ++arm)
            sum = arm <= m_effects ? fma(m_sets.atRisk(row, arm), ratios.ofArms[arm], sum) : sum;
        return sum;
    }

    WARPFIT_HOST_DEVICE void addRow(int row, const Ratios& ratios, Derivatives& sums) const
    {
        const V weight = m_sets.weight(row);
        const V inverse = V(1.0F) / riskOf(row, ratios);
        V chances[capacity];
        WARPFIT_UNROLL
        for (int j = 0; j < capacity; ++j) {
            chances[j] = j < m_effects ? m_sets.atRisk(row, j + 1) * ratios.ofArms[j + 1] * inverse : V(0.0F);
            sums.score[j] = fma(weight, m_shares[j] - chances[j], sums.score[j]);
            WARPFIT_UNROLL
            for (int k = 0; k <= j; ++k)
                sums.information(j, k) =
                    fma(weight * chances[j], V(j == k ? 1.0F : 0.0F) - chances[k], sums.information(j, k));
        }
    }

    RiskSets<V> m_sets;
    int m_effects;
    V m_shares[capacity]; ///< of the events, that each treated arm has
};

} // namespace warpfit::power
