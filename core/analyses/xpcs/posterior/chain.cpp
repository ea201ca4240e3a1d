#include "core/analyses/xpcs/posterior/chain.h"

#include "core/solvers/quantiles.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

// One NUTS chain (Hoffman and Gelman 2014) on the marginal posterior of the model's parameters. The noise is normal
// with p(σ) ∝ 1/σ, and the offsets and contrasts have flat priors. Integrating all of these out leaves
//   ln L = −½·(ln det XᵀX + ν·ln RSS),   ∇ln L = (ν/RSS)·Jᵀr − ½·∇ln det XᵀX,
// where X = [1, f] as in tasks/projection.cpp, and ν is the number of points less the offsets and contrasts.
// Correlated residuals hold less information than that says. So the changes in ln L are divided by T, the inflation of
// the least-squares variances (the magnitude adjustment of Ribatet, Cooley and Davison 2012). With RSS₀ at the fit,
//   ln L = −½·(ln det XᵀX/T + ν·ln(RSS + (T − 1)·RSS₀)).
// Dividing before the integration would leave ln det XᵀX at full weight, which pulls the rate to 0. Dividing ν·ln RSS
// itself is the same near the fit, but leaves so few degrees of freedom that a chain on a short map can wander off to
// rates that fit nothing. On a
// shard, the log prior is divided by the number of shards (Scott et al. 2016). For each draw, the quantities that were
// integrated out are drawn from their conditional distribution:
//   σ² = RSS/χ²(ν),   (offset, contrast) ~ Normal(their best values, their inflation·σ²·(XᵀX)⁻¹).

namespace warpfit::xpcs {
namespace {

/// Draws χ² as twice a gamma variate of shape degrees/2, by the method of Marsaglia and Tsang 2000.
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

} // namespace

double Likelihood::inflatedRss(const Projection& at) const
{
    return at.rss + (inflation.parameters - 1) * variance * at.degrees();
}

double Likelihood::logAt(const Projection& at) const
{
    return -(at.logDeterminant / inflation.parameters + at.degrees() * std::log(inflatedRss(at))) / 2;
}

Vector Likelihood::slopeAt(const Projection& at) const
{
    return at.degrees() / inflatedRss(at) * at.gradient - at.logDeterminantSlope / (2 * inflation.parameters);
}

Chain::Chain(const Approximation& guess, const FitSpec& spec, Likelihood likelihood, int shard, int number)
    : m_sampler(guess, spec.sampler, RandomStream(spec.seed, shard, number)),
      m_random(spec.seed, shard, 0x40000000U + number), m_size(guess.size), m_shards(spec.shards),
      m_likelihood(std::move(likelihood))
{
}

void Chain::take(const SamplingSpace::Site& site, const Projection* at)
{
    double logDensity = -unbounded;
    Vector gradient = Vector::Zero();
    if (at) {
        logDensity = m_likelihood.logAt(*at) + site.logPrior / m_shards;
        gradient = site.toSlopes.transpose() * m_likelihood.slopeAt(*at) + site.priorSlope / m_shards;
        remember(*at);
    }
    const int before = m_sampler.drawsMade();
    const bool isDraw = m_sampler.take(logDensity, gradient.data());
    if (m_sampler.drawsMade() == before)
        return;
    Vector position = Vector::Zero();
    m_sampler.draw(position.data());
    // The new draw is either the previous draw or a point visited since, so that point's sums are already known.
    if (const auto visit = std::ranges::min_element(
            m_visits, {}, [&](const Visit& one) { return (one.position - position).squaredNorm(); });
        visit != m_visits.end())
        m_visits = {*visit};
    if (isDraw) {
        positions.push_back(position);
        scalings.push_back(drawScalings());
    }
}

void Chain::remember(const Projection& at)
{
    Visit& visit = m_visits.emplace_back(Visit{.rss = at.rss, .degrees = at.degrees()});
    std::copy_n(m_sampler.point(), m_size, visit.position.data());
    for (const Group& group : at.groups)
        Eigen::Matrix2d::Map(visit.groups.emplace_back(ScalingDistribution{group.best}).inverse.data()) = group.inverse;
}

std::vector<Scaling> Chain::drawScalings()
{
    const Visit& visit = m_visits.at(0);
    const double sigma = std::sqrt(visit.rss / chiSquaredDraw(visit.degrees, m_random));
    std::vector<Scaling> drawn;
    for (const auto& [best, inverse] : visit.groups) {
        Eigen::Vector2d noise;
        m_random.fillNormal(noise.data(), 2);
        noise = sigma * std::sqrt(m_likelihood.inflation.scalings[drawn.size()]) *
                (Eigen::Matrix2d(inverse.data()).llt().matrixL() * noise).eval();
        drawn.push_back({best.offset + noise(0), best.contrast + noise(1)});
    }
    return drawn;
}

void Chain::save(BlockOutput& output)
{
    appendValue(output, m_sampler);
    appendValue(output, m_random);
    appendValue(output, std::array{m_visits.size(), positions.size()});
    for (const Visit& visit : m_visits) {
        appendArray<double>(output, {visit.position.data(), slopeCount});
        appendValue(output, visit.rss);
        appendValue(output, visit.degrees);
        appendArray<ScalingDistribution>(output, visit.groups);
    }
    for (; m_savedDraws < positions.size(); ++m_savedDraws) {
        appendArray<double>(output, {positions[m_savedDraws].data(), slopeCount});
        appendArray<Scaling>(output, scalings[m_savedDraws]);
    }
}

void Chain::restore(BlockReader& reader)
{
    reader.read(m_sampler);
    reader.read(m_random);
    std::array<std::size_t, 2> counts{};
    reader.read(counts);
    m_visits.resize(counts[0]);
    for (Visit& visit : m_visits) {
        visit.position = Vector(reader.array<double>().data());
        reader.read(visit.rss);
        reader.read(visit.degrees);
        visit.groups = reader.array<ScalingDistribution>();
    }
    for (; m_savedDraws < counts[1]; ++m_savedDraws) {
        positions.emplace_back(reader.array<double>().data());
        scalings.push_back(reader.array<Scaling>());
    }
}

} // namespace warpfit::xpcs
