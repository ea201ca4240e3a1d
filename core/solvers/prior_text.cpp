#include "core/solvers/prior_text.h"

#include "core/base/call_text.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

namespace warpfit {
namespace {

using enum PriorFamily;

struct Form {
    const char* name;
    const char* arguments;
    std::size_t count;
    const char* rule;
};

/// In the order of PriorFamily.
constexpr std::array forms{
    Form{"normal", "mean, sd", 2, "an sd above 0"},
    Form{"lognormal", "mu, sd", 2, "an sd above 0"},
    Form{"halfnormal", "sd", 1, "an sd above 0"},
    Form{"uniform", "lo, hi", 2, "lo below hi"},
    Form{"loguniform", "lo, hi", 2, "lo above 0 and below hi"},
    Form{"exponential", "rate", 1, "a rate above 0"},
    Form{"gamma", "shape, rate", 2, "both above 0"},
    Form{"student_t", "df, loc, scale", 3, "df and scale above 0"},
};

bool isProper(const BoundedPrior& prior)
{
    if (prior.family == Uniform || prior.family == LogUniform)
        return prior.a < prior.b && (prior.family == Uniform || prior.a > 0);
    if (prior.family == Normal || prior.family == LogNormal)
        return prior.b > 0;
    return prior.a > 0 && (prior.family != Gamma || prior.b > 0) && (prior.family != StudentT || prior.c > 0);
}

/// Before it is cut to its bounds.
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

BoundedPrior parsePrior(const std::string& text)
{
    Call call = parseCall(text);
    std::vector<std::string> choices;
    for (std::size_t i = 0; i < forms.size(); ++i) {
        choices.push_back(concat(forms[i].name, "(", forms[i].arguments, ")"));
        if (!call.is(forms[i].name, forms[i].count))
            continue;
        call.arguments.resize(3);
        const BoundedPrior prior =
            makePrior(static_cast<PriorFamily>(i), call.arguments[0], call.arguments[1], call.arguments[2]);
        if (!isProper(prior))
            throw std::invalid_argument(concat(choices.back(), " with ", forms[i].rule));
        return prior;
    }
    throw std::invalid_argument(alternatives(choices));
}

std::string priorText(const BoundedPrior& prior)
{
    const Form& form = forms.at(static_cast<std::size_t>(prior.family));
    std::vector arguments{exactNumber(prior.a), exactNumber(prior.b), exactNumber(prior.c)};
    arguments.resize(form.count);
    return concat(form.name, "(", join(arguments, ", "), ")");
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
    if (!isNumber(prior.lower) && !isNumber(prior.upper))
        return centreAndWidth(prior)[1];
    return prior.family == LogNormal ? std::max(prior.b, 2.0) : 2;
}

} // namespace warpfit
