#pragma once

// The output of a mixture density network (Bishop 1994): a mixture of three normals for the standardised effect u,
//   p(u) = Σ w_k·φ(z_k)/σ_k,   z_k = (u − μ_k)/σ_k,   w = softmax(logits).
// Tail probabilities, the mean and the variance have closed forms; quantiles take 20 steps of bisection.
//
// The training loss is −ln p(u). With the responsibilities r_k = w_k·φ(z_k)/(σ_k·p(u)), its derivatives are w_k − r_k
// in a logit, −r_k·z_k/σ_k in a mean, and r_k·(1 − z_k²) in a log SD.
//
// Log SDs are clipped to ±5, a tuning choice. In tail probabilities z is clipped to ±12, where Φ still fits a float.

#include "core/analyses/power/kernel/sufficient_statistics.h"
#include "core/analyses/power/neural/network.h"
#include "core/math/distributions.h"

namespace warpfit::power {

/// The normal mixture that a network's outputs describe: logits, then means, then log SDs.
template <class V>
class Mixture {
public:
    using Outputs = SmallVector<V, networkOutputs>;

    WARPFIT_HOST_DEVICE explicit Mixture(const Outputs& outputs)
    {
        for (int k = 0; k < mixtureParts; ++k) {
            m_logits[k] = outputs[k];
            m_means[k] = outputs[mixtureParts + k];
            m_logSds[k] = clamp(outputs[2 * mixtureParts + k], V(-maxLogSd), V(maxLogSd));
            m_inverseSds[k] = exp(-m_logSds[k]);
        }
        m_weights = softmax(m_logits);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Tails<V> tails(V u) const
    {
        Tails<V> sum{V(0.0F), V(0.0F)};
        for (int k = 0; k < mixtureParts; ++k) {
            const Tails<V> part = normalTails(clamp(score(k, u), V(-12.0F), V(12.0F)));
            sum = {fma(m_weights.shares[k], part.below, sum.below), fma(m_weights.shares[k], part.above, sum.above)};
        }
        return {min(sum.below, V(1.0F)), min(sum.above, V(1.0F))};
    }

    /// The summary of the effect, `centre` + `scale`·u.
    [[nodiscard]] WARPFIT_NOINLINE Summary<V> summary(V centre, V scale) const
    {
        const V mean = dot(m_weights.shares, m_means);
        V variance(0.0F);
        for (int k = 0; k < mixtureParts; ++k)
            variance =
                fma(m_weights.shares[k], square(m_means[k] - mean) + V(1.0F) / square(m_inverseSds[k]), variance);
        const V sd = sqrt(variance);
        Summary<V> summary{fma(scale, mean, centre), scale * sd};
        for (int i = 0; i < 3; ++i) { // bisection; by Cantelli's inequality they are within 6.3 SDs of the mean
            V u = mean;
            V step = V(3.2F) * sd;
            for (int pass = 0; pass < 20; ++pass, step *= V(0.5F))
                u += select(tails(u).below < V(summaryLevel(i)), step, -step);
            summary.quantiles[i] = fma(scale, u, centre);
        }
        return summary;
    }

    /// The negative log density at `u`, with its derivatives in the outputs.
    WARPFIT_HOST_DEVICE V loss(V u, Outputs& derivatives) const
    {
        Parts logs;
        for (int k = 0; k < mixtureParts; ++k)
            logs[k] = fma(V(-0.5F), square(score(k, u)), m_logits[k] - m_logSds[k]);
        const Softmax responsibilities = softmax(logs);
        for (int k = 0; k < mixtureParts; ++k) {
            const V share = responsibilities.shares[k];
            const V z = score(k, u);
            derivatives[k] = m_weights.shares[k] - share;
            derivatives[mixtureParts + k] = -share * z * m_inverseSds[k];
            derivatives[2 * mixtureParts + k] =
                select(abs(m_logSds[k]) < V(maxLogSd), share * (V(1.0F) - z * z), V(0.0F));
        }
        return m_weights.highest - responsibilities.highest + log(m_weights.sum / responsibilities.sum) +
               V(0.918938533F); // ln √(2π)
    }

private:
    static constexpr float maxLogSd = 5;
    using Parts = SmallVector<V, mixtureParts>;

    struct Softmax {
        Parts shares;
        V highest;
        V sum; ///< of the exponentials, relative to the highest
    };

    [[nodiscard]] WARPFIT_HOST_DEVICE static Softmax softmax(const Parts& logs)
    {
        Softmax result{logs, max(max(logs[0], logs[1]), logs[2]), V(0.0F)};
        for (int k = 0; k < mixtureParts; ++k) {
            // Smaller terms would only lead to denormal numbers, which are slow.
            const V below = logs[k] - result.highest;
            result.sum += result.shares[k] =
                select(below > V(-30.0F), Lanes<V>::expOfModerate(max(below, V(-30.0F))), V(0.0F));
        }
        for (int k = 0; k < mixtureParts; ++k)
            result.shares[k] /= result.sum;
        return result;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V score(int k, V u) const { return (u - m_means[k]) * m_inverseSds[k]; }

    Parts m_logits;
    Parts m_means;
    Parts m_logSds;
    Parts m_inverseSds;
    Softmax m_weights;
};

} // namespace warpfit::power
