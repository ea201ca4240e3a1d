#pragma once

// Draws a trial's true values from their design priors, and converts them to the scale of the linear predictor η.
//
// With z standard normal, u uniform and G(a) a gamma variate of shape a and rate 1, the draws are
//   normal: a + b·z            lognormal: exp(a + b·z)    uniform: a + (b − a)·u    log-uniform: a·(b/a)^u
//   t: b + c·z·√(a/(2G(a/2)))  gamma: G(a)/b              beta: G(a)/(G(a) + G(b)).
// The link is then the identity, the log, the logit, or ln ln 2 − ln(median), which is the log hazard of an exponential
// survival time. The clamps only keep extreme draws finite in single precision.

#include "core/analyses/power/kernel/design.h"
#include "core/math/distributions.h"
#include "core/math/random.h"

namespace warpfit::power {

/// What random numbers are drawn for. Each purpose has a separate sequence for each arm, look or quantity.
enum class Purpose : std::uint8_t { Truth, SecondOfTruth, Arms, Gaps, Losses, EventTimes, Outcomes, Spread, Residuals };

WARPFIT_HOST_DEVICE std::uint32_t sequenceOf(Purpose purpose, int number = 0)
{
    return static_cast<std::uint32_t>(purpose) + 16U * static_cast<std::uint32_t>(number);
}

/// The log odds of the rate that is `difference` above that of `level`. They are ±10⁶ if there is no such rate.
template <class V>
WARPFIT_HOST_DEVICE V withRateMoved(V level, V difference)
{
    const V events = expit(level) + difference;
    const V others = expit(-level) - difference;
    return select(events > V(0.0F), select(others > V(0.0F), log(abs(events / others)), V(1e6F)), V(-1e6F));
}

template <class V>
struct TrueValues {
    V intercept;
    V covariate;
    V sigma;
    V effects[maxEffects];

    /// η for a patient whose covariate is 0.
    [[nodiscard]] WARPFIT_HOST_DEVICE V level(int arm) const
    {
        return arm == 0 ? intercept : intercept + effects[arm - 1];
    }
};

namespace detail {

template <class V>
WARPFIT_HOST_DEVICE V drawAsWritten(const Quantity& quantity, const RandomItems<V>& random, int number)
{
    const std::uint32_t first = sequenceOf(Purpose::Truth, number);
    const std::uint32_t second = sequenceOf(Purpose::SecondOfTruth, number);
    const V a(quantity.a);
    const V b(quantity.b);
    const RandomWords<V> bits = random.words(first, 0);
    const V z = normalPair<V>(bits.word[0], bits.word[1]).first;
    if (quantity.distribution == Distribution::Normal)
        return fma(b, z, a);
    if (quantity.distribution == Distribution::LogNormal)
        return exp(fma(b, z, a));
    if (quantity.distribution == Distribution::Uniform)
        return fma(b - a, uniform<V>(bits.word[0]), a);

    if (quantity.distribution == Distribution::LogUniform)
        return a * exp(log(b / a) * uniform<V>(bits.word[0]));
    const V gamma =
        max(gammaDraw(random, second, quantity.distribution == Distribution::Student ? V(0.5F) * a : a), V(1e-30F));
    if (quantity.distribution == Distribution::Student)
        return fma(V(quantity.c), z * sqrt(V(0.5F) * a / gamma), b);
    return quantity.distribution == Distribution::Gamma ? gamma / b : gamma / (gamma + gammaDraw(random, first, b));
}

template <class V>
WARPFIT_NOINLINE V draw(const Quantity& quantity, const RandomItems<V>& random, int number)
{
    const V value = drawAsWritten(quantity, random, number);
    if (quantity.link == Link::Identity)
        return clamp(value * V(quantity.scale), V(-1e6F), V(1e6F));
    const V logarithm = log(clamp(value, V(1e-20F), V(1e20F)));
    if (quantity.link == Link::Logit)
        return logarithm - log(max(V(1.0F) - value, V(1e-8F)));
    return quantity.link == Link::Log ? logarithm : V(-0.366512921F) - logarithm; // ln ln 2
}

} // namespace detail

template <class V>
WARPFIT_HOST_DEVICE TrueValues<V> drawTruth(const Design& design, const RandomItems<V>& random)
{
    const auto valueOf = [&random](const Quantity& quantity, int number) {
        return quantity.distribution == Distribution::Fixed ? V(quantity.a) : detail::draw(quantity, random, number);
    };
    const Truth& truth = design.truth;
    TrueValues<V> values;
    values.intercept = valueOf(truth.intercept, 0);
    values.covariate = valueOf(truth.covariate, 1);
    values.sigma = max(valueOf(truth.sigma, 2), V(1e-6F));
    const V control = values.intercept;
    values.intercept += V(truth.shift);
    for (int i = 0; i < design.model.effects(); ++i) {
        V& effect = values.effects[i];
        if (truth.sharesEffect && i > 0) {
            effect = values.effects[0];
            continue;
        }
        effect = valueOf(truth.effects[i], 3 + i);
        if (truth.form == EffectForm::Level)
            effect = (effect - control) * V(truth.effectPerLevel);
        else if (truth.form == EffectForm::RateDifference)
            effect = withRateMoved(values.intercept, effect) - values.intercept;
    }
    return values;
}

} // namespace warpfit::power
