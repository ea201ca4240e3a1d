#include "core/solvers/prior_text.h"

#include "core/solvers/distribution_text.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace warpfit {
namespace {

using enum PriorFamily;

/// In the order of PriorFamily, and then one that is read as Student's t.
constexpr std::array priorNames{DistributionName::Normal,  DistributionName::LogNormal,  DistributionName::HalfNormal,
                                DistributionName::Uniform, DistributionName::LogUniform, DistributionName::Exponential,
                                DistributionName::Gamma,   DistributionName::StudentT,   DistributionName::Cauchy};

/// A typical value and a rough width of the prior, before it is truncated to its bounds.
std::array<double, 2> centreAndWidth(const BoundedPrior& prior)
{
    // clang-format off
    switch (prior.family) {
    case Normal: return {prior.a, prior.b};
    case LogNormal: return {std::exp(prior.a), std::exp(prior.a)};
    case HalfNormal: return {prior.a, prior.a};
    case LogUniform: return {std::sqrt(prior.lower * prior.upper), unbounded};
    case Exponential: return {1 / prior.a, 1 / prior.a};
    case Gamma: return {prior.a / prior.b, std::sqrt(prior.a) / prior.b};
    case StudentT: return {prior.b, prior.c};
    default: return {std::midpoint(prior.lower, prior.upper), unbounded};
    }
    // clang-format on
}

} // namespace

BoundedPrior makePrior(PriorFamily family, double a, double b, double c)
{
    if (family == Uniform || family == LogUniform)
        return {family, a, b, c, a, b};
    return {family, a, b, c, family == Normal || family == StudentT ? -unbounded : 0};
}

std::vector<std::string> priorForms()
{
    return distributionForms(priorNames);
}

BoundedPrior parsePrior(const std::string& text)
{
    const auto [name, arguments] = parseDistribution(text, priorNames);
    const auto family = static_cast<PriorFamily>(std::ranges::find(priorNames, name) - priorNames.begin());
    return makePrior(family, arguments[0], arguments[1], arguments[2]);
}

std::string priorText(const BoundedPrior& prior)
{
    return WrittenDistribution{priorNames.at(static_cast<std::size_t>(prior.family)), {prior.a, prior.b, prior.c}}
        .text();
}

double typicalValue(const BoundedPrior& prior)
{
    const auto [centre, width] = centreAndWidth(prior);
    const double inset = std::min(width, (prior.upper - prior.lower) / 2);
    if (centre <= prior.lower)
        return prior.lower + inset;
    return centre >= prior.upper ? prior.upper - inset : centre;
}

double freeSpread(const BoundedPrior& prior)
{
    if (!isFinite(prior.lower) && !isFinite(prior.upper))
        return centreAndWidth(prior)[1];
    return prior.family == LogNormal ? std::max(prior.b, 2.0) : 2;
}

} // namespace warpfit
