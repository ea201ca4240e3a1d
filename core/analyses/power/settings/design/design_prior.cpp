#include "core/analyses/power/settings/design/design_prior.h"

#include "core/analyses/power/settings/design/model_settings.h"
#include "core/base/call_text.h"
#include "core/base/text.h"
#include "core/solvers/quantiles.h"

#include <boost/math/distributions/students_t.hpp>

#include <numbers>

namespace warpfit::power {
namespace {

namespace math = boost::math;
using Quiet = math::policies::policy<math::policies::overflow_error<math::policies::ignore_error>>;

struct Form {
    const char* name;
    std::size_t arguments;
    Distribution distribution;
};

constexpr std::array distributionForms{
    Form{"normal", 2, Distribution::Normal},   Form{"student_t", 3, Distribution::Student},
    Form{"uniform", 2, Distribution::Uniform}, Form{"lognormal", 2, Distribution::LogNormal},
    Form{"gamma", 2, Distribution::Gamma},     Form{"beta", 2, Distribution::Beta}};

bool isProper(const DesignPrior& prior)
{
    const auto [a, b, c] = prior.arguments;
    if (prior.distribution == Distribution::Uniform)
        return a < b;
    if (prior.distribution == Distribution::Normal || prior.distribution == Distribution::LogNormal)
        return b > 0;
    return a >= 0.01 && a <= 1e9 &&
           (prior.distribution == Distribution::Student
                ? c > 0
                : b > 0 && (prior.distribution == Distribution::Gamma || (b >= 0.01 && b <= 1e9)));
}

} // namespace

DesignPrior DesignPrior::read(const Node& node, const std::string& key, const Range& range)
{
    if (node.text.find('(') == std::string::npos)
        return {Distribution::Fixed, {checkedNumber(node, key, range)}};
    if (node.text.find(')') == std::string::npos)
        refuse(node, key, "in quotes: inside { } or [ ], a comma ends a value");
    const Call call = parseCall(node.text);
    const auto* form =
        std::ranges::find_if(distributionForms, [&call](const Form& one) { return call.is(one.name, one.arguments); });
    if (form == distributionForms.end()) {
        refuse(node, key,
               "a number, pilot, normal(mean, sd), student_t(df, location, scale), uniform(low, high), "
               "lognormal(meanlog, sdlog), gamma(shape, rate) or beta(a, b)");
    }
    DesignPrior prior{form->distribution};
    std::ranges::copy(call.arguments, prior.arguments.begin());
    if (!isProper(prior))
        refuse(node, key,
               prior.distribution == Distribution::Uniform ? "given a low end below its high end"
                                                           : "given a scale above 0, and shapes from 0.01 to 1e9");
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

} // namespace warpfit::power
