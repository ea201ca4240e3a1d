#include "core/analyses/power/settings/design/design_prior.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/text.h"
#include "core/solvers/distribution_text.h"
#include "core/solvers/quantiles.h"

#include <boost/math/distributions/students_t.hpp>

#include <numbers>

namespace warpfit::power {
namespace {

namespace math = boost::math;
using Quiet = math::policies::policy<math::policies::overflow_error<math::policies::ignore_error>>;

/// In the order of Distribution after Fixed, and then one that is read as Student's t.
constexpr std::array drawnNames{DistributionName::Normal,    DistributionName::StudentT, DistributionName::Uniform,
                                DistributionName::LogNormal, DistributionName::Gamma,    DistributionName::Beta,
                                DistributionName::Cauchy};

DesignPrior drawnFrom(const Node& node, const std::string& key)
{
    try {
        const auto [name, arguments] = parseDistribution(node.text, drawnNames);
        return {static_cast<Distribution>(std::ranges::find(drawnNames, name) - drawnNames.begin() + 1), arguments};
    } catch (const std::invalid_argument& wanted) {
        refuse(node, key, concat("a number, pilot, or ", wanted.what()));
    }
}

/// Whether its shapes or degrees of freedom are ones that float arithmetic can draw from.
bool hasUsableShapes(const DesignPrior& prior)
{
    using enum Distribution;
    const int shapes =
        prior.distribution == Beta ? 2 : (prior.distribution == Student || prior.distribution == Gamma ? 1 : 0);
    return std::ranges::all_of(std::span(prior.arguments).first(shapes),
                               [](double shape) { return shape >= 0.01 && shape <= 1e9; });
}

} // namespace

DesignPrior DesignPrior::read(const Node& node, const std::string& key, const Range& range)
{
    if (node.text.find('(') == std::string::npos)
        return {Distribution::Fixed, {checkedNumber(node, key, range)}};
    if (node.text.find(')') == std::string::npos)
        refuse(node, key, "in quotes: inside { } or [ ], a comma ends a value");
    const DesignPrior prior = drawnFrom(node, key);
    if (!hasUsableShapes(prior))
        refuse(node, key, "given shapes from 0.01 to 1e9");
    if (prior.quantile(1e-6) < range.low || prior.quantile(1 - 1e-6) > range.high)
        refuse(node, key,
               concat("a distribution that stays ", range.text(), ", such as ",
                      range.high == 1 ? "beta" : "lognormal or gamma"));
    return prior;
}

double DesignPrior::quantile(double probability) const
{
    const auto [a, b, c] = arguments;
    switch (distribution) {
    case Distribution::Fixed:
        break;
    case Distribution::Normal:
        return a + b * normalQuantile(probability);
    case Distribution::LogNormal:
        return std::exp(a + b * normalQuantile(probability));
    case Distribution::Student:
        return b + c * math::quantile(math::students_t_distribution<double, Quiet>(a), probability);
    case Distribution::Uniform:
        return std::lerp(a, b, probability);
    case Distribution::LogUniform:
        return a * std::pow(b / a, probability);
    case Distribution::Gamma:
        return math::gamma_p_inv(a, probability, Quiet()) / b;
    case Distribution::Beta:
        return math::ibeta_inv(a, b, probability, Quiet());
    }
    return a;
}

Quantity DesignPrior::quantity(Link link, double unit) const
{
    const auto [a, b, c] = arguments;
    if (distribution == Distribution::Fixed)
        return {.a = static_cast<float>(linked(link, a) / unit)};
    return {distribution,          link,
            static_cast<float>(a), static_cast<float>(b),
            static_cast<float>(c), static_cast<float>(1 / unit)};
}

double linked(Link link, double value)
{
    if (link == Link::Identity)
        return value;
    if (link == Link::Logit)
        return std::log(value / (1 - value));
    return std::log(link == Link::Log ? value : std::numbers::ln2 / value);
}

std::vector<std::string> designPriorForms()
{
    return distributionForms(drawnNames);
}

} // namespace warpfit::power
