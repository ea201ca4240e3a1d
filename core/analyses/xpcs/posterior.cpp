#include "core/analyses/xpcs/posterior.h"

#include "core/analyses/xpcs/sampling_space.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

/// With the contrasts, the offsets and sigma integrated out.
double logLikelihood(const Projection& at)
{
    return -(at.logDeterminant + at.degrees() * std::log(at.rss)) / 2;
}

/// By Marsaglia and Tsang's method.
double chiSquaredDraw(double degrees, RandomStream& random)
{
    if (degrees < 2)
        return square(normalQuantile(random.uniform()));
    const double d = degrees / 2 - 1.0 / 3;
    for (;;) {
        const double z = normalQuantile(random.uniform());
        const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(random.uniform()) < z * z / 2 + d * (1 - v + std::log(v)))
            return 2 * d * v;
    }
}

class Chain {
public:
    Chain(const Approximation& guess, const FitSpec& spec, int shard, int number)
        : m_sampler(guess, spec.sampler, RandomStream(spec.seed, shard, number)),
          m_random(spec.seed, shard, 0x40000000U + number), m_size(guess.size), m_shards(spec.shards)
    {
    }

    [[nodiscard]] const Nuts<slopeCount>& sampler() const { return m_sampler; }

    /// `at` is null outside the bounds.
    void take(const SamplingSpace::Site& site, const Projection* at)
    {
        double logDensity = -unbounded;
        Vector gradient = Vector::Zero();
        if (at) {
            logDensity = logLikelihood(*at) + site.logPrior / m_shards;
            gradient = site.toSlopes.transpose() * (at->degrees() / at->rss * at->pull - at->logDeterminantSlope / 2) +
                       site.priorSlope / m_shards;
            remember(*at);
        }
        const int before = m_sampler.drawsMade();
        const bool isDraw = m_sampler.take(logDensity, gradient.data());
        if (m_sampler.drawsMade() == before)
            return;
        Vector position = Vector::Zero();
        m_sampler.draw(position.data());
        // The draw is one of the points since the last, or that one again.
        if (const auto visit = std::ranges::min_element(
                m_visits, {}, [&](const Visit& one) { return (one.position - position).squaredNorm(); });
            visit != m_visits.end())
            m_visits = {*visit};
        if (isDraw) {
            positions.push_back(position);
            scalings.push_back(drawScalings());
        }
    }

    std::vector<Vector> positions;
    std::vector<std::vector<Scaling>> scalings;

private:
    struct Visit {
        Vector position = Vector::Zero();
        double rss = 0;
        double degrees = 0;
        std::vector<std::pair<Scaling, Eigen::Matrix2d>> groups;
    };

    void remember(const Projection& at)
    {
        Visit& visit = m_visits.emplace_back(Visit{.rss = at.rss, .degrees = at.degrees()});
        std::copy_n(m_sampler.point(), m_size, visit.position.data());
        for (const Group& group : at.groups)
            visit.groups.emplace_back(group.best, group.inverse);
    }

    /// From their law given the draw.
    std::vector<Scaling> drawScalings()
    {
        const Visit& visit = m_visits.at(0);
        const double sigma = std::sqrt(visit.rss / chiSquaredDraw(visit.degrees, m_random));
        std::vector<Scaling> drawn;
        for (const auto& [best, inverse] : visit.groups) {
            Eigen::Vector2d noise;
            m_random.fillNormal(noise.data(), 2);
            noise = sigma * (inverse.llt().matrixL() * noise).eval();
            drawn.push_back({best.offset + noise(0), best.contrast + noise(1)});
        }
        return drawn;
    }

    Nuts<slopeCount> m_sampler;
    RandomStream m_random;
    int m_size;
    int m_shards;
    std::vector<Visit> m_visits;
};

/// Shard by shard.
std::vector<Chain> startChains(Passes& passes, const FitSpec& spec, const SamplingSpace& space, const Guess& best)
{
    const SamplingSpace::Site site = space.at(space.start().data());
    std::vector<Guess> guesses;
    guesses.reserve(spec.shards);
    for (int shard = 0; shard < spec.shards; ++shard)
        guesses.push_back({site.parameters, best.scalings, shard});
    const Numbers shape = space.shape(spec.shards);
    std::vector<Chain> chains;
    for (int shard = 0; const Projection& at : passes.withSlopes(guesses)) {
        if (!site.isInside || at.degrees() <= spec.freeCount() || !std::isfinite(logLikelihood(at))) {
            throw InputError({passes.store().file().path.string()},
                             spec.shards > 1
                                 ? concat("cmc.shards is ", spec.shards,
                                          ", which leaves a shard too few points of a map. Use fewer, or method: mcmc.")
                                 : "there is no posterior to sample: the fitted model does not decay within some map.");
        }
        const Approximation guess{static_cast<int>(space.free().size()), space.start().data(), shape.data(),
                                  logLikelihood(at) + site.logPrior / spec.shards};
        for (int number = 0; number < spec.sampler.chains; ++number)
            chains.emplace_back(guess, spec, shard, number);
        ++shard;
    }
    return chains;
}

/// Every chain that is not done takes one step in each pass.
void runChains(std::vector<Chain>& chains, Passes& passes, const FitSpec& spec, const SamplingSpace& space,
               const Guess& best)
{
    Progress& progress = passes.dispatcher().progress();
    progress.begin("Sampling", "draws", std::ssize(chains) * (spec.sampler.warmup + spec.sampler.draws));
    for (;;) {
        std::vector<std::pair<Chain*, SamplingSpace::Site>> waiting;
        std::vector<Guess> guesses;
        std::int64_t done = 0;
        for (Chain& chain : chains) {
            done += chain.sampler().drawsMade() + spec.sampler.warmup;
            if (chain.sampler().isDone())
                continue;
            if (const auto& site = waiting.emplace_back(&chain, space.at(chain.sampler().point())).second;
                site.isInside)
                guesses.push_back(
                    {site.parameters, best.scalings, static_cast<int>(&chain - chains.data()) / spec.sampler.chains});
        }
        progress.setDone(std::max<std::int64_t>(done, 0));
        if (waiting.empty())
            return;
        const std::vector<Projection> projections = passes.withSlopes(guesses);
        for (const Projection* next = projections.data(); const auto& [chain, site] : waiting)
            chain->take(site, site.isInside ? next++ : nullptr);
    }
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
    passes.dispatcher().requireMemory(count * (spec.shards + 3) * static_cast<double>(128 + 16 * fit.at.groups.size()),
                                      "with so many mcmc.draws, the posterior");
    const SamplingSpace space(fit, uncertainty, spec, passes.store().experiment().referenceTime());
    std::vector<Chain> chains = startChains(passes, spec, space, fit.best);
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
