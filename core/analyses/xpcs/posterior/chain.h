#pragma once

#include "core/analyses/xpcs/posterior/sampling_space.h"
#include "core/engine/block_output.h"

namespace warpfit::xpcs {

/// The marginal likelihood, with the contrasts, the offsets and sigma integrated out.
struct Likelihood {
    Inflation inflation;
    double variance = 0; ///< of the residuals at the least-squares fit

    [[nodiscard]] double logAt(const Projection& at) const;
    [[nodiscard]] Vector slopeAt(const Projection& at) const;

private:
    [[nodiscard]] double inflatedRss(const Projection& at) const;
};

/// One Markov chain on one shard. It is given a pass's result for each point that its sampler asks for.
class Chain {
public:
    Chain(const Approximation& guess, const FitSpec& spec, Likelihood likelihood, int shard, int number);

    [[nodiscard]] const Nuts<slopeCount>& sampler() const { return m_sampler; }
    /// Gives the sampler the density at the point that it asked for. `at` is null outside the bounds.
    void take(const SamplingSpace::Site& site, const Projection* at);

    /// Appends its state, and the draws that it has not saved before.
    void save(BlockOutput& output);
    /// Restores the chain. It must be called with each output of `save`, in the order they were written.
    void restore(BlockReader& reader);

    std::vector<Vector> positions;
    std::vector<std::vector<Scaling>> scalings;

private:
    /// The conditional normal distribution of a group's offset and contrast. Its covariance is sigma² times `inverse`.
    struct ScalingDistribution {
        Scaling best;
        std::array<double, 4> inverse{};
    };

    struct Visit {
        Vector position = Vector::Zero();
        double rss = 0;
        double degrees = 0;
        std::vector<ScalingDistribution> groups;
    };

    void remember(const Projection& at);
    /// Draws the offsets and contrasts from their conditional distribution, given the current draw of the parameters.
    [[nodiscard]] std::vector<Scaling> drawScalings();

    Nuts<slopeCount> m_sampler;
    RandomStream m_random;
    int m_size;
    int m_shards;
    Likelihood m_likelihood;
    std::vector<Visit> m_visits;
    std::size_t m_savedDraws = 0;
};

} // namespace warpfit::xpcs
