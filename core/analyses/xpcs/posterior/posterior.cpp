#include "core/analyses/xpcs/posterior/posterior.h"

#include "core/analyses/xpcs/posterior/chain.h"
#include "core/base/checksum.h"
#include "core/base/text.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

// Samples the posterior with NUTS chains (chain.cpp) that start from the normal approximation at the least-squares fit.
// The chains advance together, so that one pass over the maps gives each of them its next gradient.
//
// With several shards this is consensus Monte Carlo (Scott et al. 2016). Each shard s is sampled on its own, and the
// draws are combined one by one, with Wₛ the inverse of that shard's sample covariance:
//   θ = (Σ Wₛ)⁻¹·Σ Wₛ·θₛ.
// That is exact only for a normal posterior. Parameters are combined in the sampler's coordinates, and each group's
// offset and contrast separately from them.

namespace warpfit::xpcs {
namespace {

/// Creates the chains, ordered by shard.
std::vector<Chain> startChains(Passes& passes, const FitSpec& spec, const SamplingSpace& space, const Iterate& best,
                               const Likelihood& likelihood)
{
    const SamplingSpace::Site site = space.at(space.start().data());
    std::vector<Iterate> iterates;
    iterates.reserve(spec.shards);
    for (int shard = 0; shard < spec.shards; ++shard)
        iterates.push_back({site.parameters, best.scalings, shard});
    const Numbers shape = space.shape(spec.shards);
    std::vector<Chain> chains;
    for (int shard = 0; const Projection& at : passes.withSlopes(iterates)) {
        if (!site.isInside || at.degrees() <= spec.freeCount() || !std::isfinite(likelihood.logAt(at))) {
            throw InputError({passes.store().file().path.string()},
                             spec.shards > 1
                                 ? concat("cmc.shards is ", spec.shards,
                                          ", which leaves a shard too few points of a map. Use fewer, or method: mcmc.")
                                 : "there is no posterior to sample: the fitted model does not decay within some map.");
        }
        const Approximation guess{static_cast<int>(space.free().size()), space.start().data(), shape.data(),
                                  likelihood.logAt(at) + site.logPrior / spec.shards};
        for (int number = 0; number < spec.sampler.chains; ++number)
            chains.emplace_back(guess, spec, likelihood, shard, number);
        ++shard;
    }
    return chains;
}

/// Every chain that is not done takes one step, in one pass. If that throws, none has moved.
void step(std::vector<Chain>& chains, Passes& passes, const FitSpec& spec, const SamplingSpace& space,
          const Iterate& best)
{
    std::vector<std::pair<Chain*, SamplingSpace::Site>> waiting;
    std::vector<Iterate> iterates;
    for (Chain& chain : chains) {
        if (chain.sampler().isDone())
            continue;
        if (const auto& site = waiting.emplace_back(&chain, space.at(chain.sampler().point())).second; site.isInside)
            iterates.push_back(
                {site.parameters, best.scalings, static_cast<int>(&chain - chains.data()) / spec.sampler.chains});
    }
    const std::vector<Projection> projections = passes.withSlopes(iterates);
    for (const Projection* next = projections.data(); const auto& [chain, site] : waiting)
        chain->take(site, site.isInside ? next++ : nullptr);
}

/// Runs the chains to their ends, from where the checkpoint left them.
void runChains(std::vector<Chain>& chains, Passes& passes, const FitSpec& spec, const SamplingSpace& space,
               const Iterate& best)
{
    Progress& progress = passes.context().progress();
    const std::int64_t total = std::ssize(chains) * (spec.sampler.warmup + spec.sampler.draws);
    progress.begin("Sampling", "draws", total);
    const auto isDone = [&] {
        std::int64_t done = 0;
        for (const Chain& chain : chains)
            done += chain.sampler().drawsMade() + spec.sampler.warmup;
        progress.setDone(std::max<std::int64_t>(done, 0));
        return done == total;
    };

    SavedStates states = passes.context().dispatcher().statesOf(
        {.work = "XPCS chains", .layout = 2, .fingerprint = checksumOf(std::as_bytes(std::span(best.parameters)))});
    for (std::optional<BlockOutput> state; !isDone() && (state = states.recall());) {
        BlockReader reader(*state);
        for (Chain& chain : chains)
            chain.restore(reader);
    }
    progress.restartPace();
    const std::int64_t earlierPasses = passes.count();
    passes.countAsMade(states.steps());
    const auto save = [&] {
        states.save(passes.count() - earlierPasses, [&chains] {
            BlockOutput state;
            for (Chain& chain : chains)
                chain.save(state);
            return state;
        });
    };
    try {
        while (!isDone()) {
            step(chains, passes, spec, space, best);
            if (states.isDue())
                save();
        }
    } catch (const Cancelled&) {
        save();
        throw;
    } catch (const DeviceError&) {
        save();
        throw;
    }
    save();
}

/// Averages the shards draw by draw, each weighted by its inverse covariance (Scott et al. 2016). A shard has a column
/// for each draw.
Eigen::MatrixXd consensus(const std::vector<Eigen::MatrixXd>& shards)
{
    if (shards.size() == 1)
        return shards.front();
    const Eigen::Index size = shards.front().rows();
    const Eigen::VectorXd centre = shards.front().rowwise().mean();
    const Eigen::VectorXd scales = (shards.front().colwise() - centre).rowwise().norm().cwiseMax(1e-150);
    Eigen::MatrixXd total = Eigen::MatrixXd::Zero(size, size);
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(size, shards.front().cols());
    for (const Eigen::MatrixXd& shard : shards) {
        const Eigen::MatrixXd scaled = scales.cwiseInverse().asDiagonal() * (shard.colwise() - centre);
        const Eigen::MatrixXd centred = scaled.colwise() - scaled.rowwise().mean();
        const Eigen::MatrixXd weight =
            (centred * centred.transpose()).ldlt().solve(Eigen::MatrixXd::Identity(size, size));
        total += weight;
        sum += weight * scaled;
    }
    return (scales.asDiagonal() * total.ldlt().solve(sum)).colwise() + centre;
}

/// The consensus of `size` values, which `valuesOf(chain, draw)` points to.
template <class ValuesOf>
Eigen::MatrixXd consensusOf(const std::vector<Chain>& chains, const FitSpec& spec, Eigen::Index size,
                            const ValuesOf& valuesOf)
{
    const Eigen::Index draws = spec.sampler.draws;
    std::vector<Eigen::MatrixXd> shards(spec.shards, Eigen::MatrixXd(size, spec.sampler.chains * draws));
    for (Eigen::Index i = 0; i < std::ssize(chains); ++i) {
        for (Eigen::Index draw = 0; draw < draws; ++draw)
            shards[i / spec.sampler.chains].col(i % spec.sampler.chains * draws + draw) =
                valuesOf(chains[i], draw).head(size);
    }
    return consensus(shards);
}

} // namespace

Posterior samplePosterior(Passes& passes, const FitSpec& spec, const LeastSquares& fit, const Uncertainty& uncertainty)
{
    const double count = static_cast<double>(spec.sampler.chains) * spec.sampler.draws;
    passes.context().requireMemory(count * (spec.shards + 3) * static_cast<double>(128 + 16 * fit.at.groups.size()),
                                   "with so many mcmc.draws, the posterior");
    const SamplingSpace space(fit, uncertainty, spec, passes.store().experiment());
    std::vector<Chain> chains = startChains(passes, spec, space, fit.best, {uncertainty.inflation(), fit.variance});
    runChains(chains, passes, spec, space, fit.best);

    Posterior posterior;
    const Eigen::MatrixXd positions =
        consensusOf(chains, spec, std::ssize(space.free()),
                    [](const Chain& chain, Eigen::Index draw) { return chain.positions[draw]; });
    for (Eigen::Index draw = 0; draw < positions.cols(); ++draw)
        posterior.parameters.push_back(space.at(positions.col(draw).data()).parameters);
    posterior.scalings.resize(positions.cols());
    for (std::size_t group = 0; group < fit.at.groups.size(); ++group) {
        const Eigen::MatrixXd drawn = consensusOf(chains, spec, 2, [group](const Chain& chain, Eigen::Index draw) {
            return Eigen::Vector2d(chain.scalings[draw][group].offset, chain.scalings[draw][group].contrast);
        });
        for (Eigen::Index draw = 0; draw < drawn.cols(); ++draw)
            posterior.scalings[draw].push_back({drawn(0, draw), drawn(1, draw)});
    }
    for (const Chain& chain : chains)
        posterior.divergences += chain.sampler().divergences();
    return posterior;
}

} // namespace warpfit::xpcs
