#include "core/analyses/xpcs/output/estimates.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfit::xpcs {
namespace {

class Estimator {
public:
    Estimator(const LeastSquares& fit, const Uncertainty& uncertainty, const Posterior* posterior, const FitSpec& spec)
        : m_fit(fit), m_uncertainty(uncertainty), m_posterior(posterior), m_spec(spec),
          m_summariser(spec.sampler.chains, spec.sampler.draws, {})
    {
    }

    [[nodiscard]] Estimate parameter(int index) const
    {
        const ParameterSpec& spec = m_spec.parameters.at(index);
        Estimate estimate{.name = m_spec.nameOf(index),
                          .unit = parameterUnits.at(index),
                          .value = m_fit.best.parameters.at(index),
                          .isFixed = spec.isFixed};
        if (spec.isFixed)
            return estimate;
        estimate.errors = m_uncertainty.ofParameter(index);
        estimate.isAtBound = spec.isOnBound(estimate.value);
        estimate.isUnconverged = !m_fit.hasConverged && !m_posterior;
        const bool isNull = std::isnan(estimate.errors.standard) && std::isinf(spec.priorSd);
        const double turns = index == phi0Index && std::isinf(spec.upper - spec.lower) ? wholeTurns() : 0;
        takeDraws(estimate, [&](std::size_t draw) { return m_posterior->parameters[draw][index] - turns; });

        const std::array limits{std::abs(estimate.value) / 2, 0.5, unbounded};
        estimate.isUnidentified =
            isNull || !(estimate.errors.standard <= (index == phi0Index ? 10 : limits.at(index % partsOfRate)));
        return estimate;
    }

    /// With all three of its parameters free, a rate that may be constant has no exponent, and one whose exponent may
    /// be 0 has no finite amplitude or offset.
    void flagSteadyRate(Rate rate, std::span<Estimate> parts, double referenceTime) const
    {
        if (std::ranges::any_of(parts, &Estimate::isFixed))
            return;
        const auto slopeOf = [&](const Parameters& at) {
            return at[rate] * std::pow(referenceTime, at[rate + exponentPart]) * at[rate + exponentPart];
        };
        const auto holdsZero = [](const Estimate& one) {
            const bool hasSign = one.interval()[0] > 0 || one.interval()[1] < 0;
            return !hasSign;
        };
        Estimate b{.value = slopeOf(m_fit.best.parameters), .errors = m_uncertainty.ofRate(rate, {.basis = {0, 1, 0}})};
        takeDraws(b, [&](std::size_t draw) { return slopeOf(m_posterior->parameters[draw]); });
        const bool isNearPole = holdsZero(parts[exponentPart]);
        parts[exponentPart].isUnidentified |= holdsZero(b);
        for (const int part : {amplitudePart, offsetPart}) {
            parts[part].isUnidentified |= holdsZero(b) || isNearPole;
            if (isNearPole && m_posterior)
                parts[part].value = parts[part].posterior.median;
        }
    }

    /// Weak shear shows as a decay that grows with g²·cos²(phi0 − phi). If the error of phi0 is over 10°, that pattern
    /// is under three errors from nothing, and noise alone could have set it. Any direction is then possible, and any
    /// mean rate from 0 to the largest that the root mean square of g allows.
    void widenWeakShear(Estimate& phi0, Estimate& mean, const Experiment& experiment) const
    {
        if (m_posterior || !phi0.isUnidentified || std::isnan(phi0.errors.standard) || mean.isFixed)
            return;
        double squares = 0;
        for (int frame = 1; frame < experiment.frames; ++frame)
            squares += square(experiment.rateAt(m_fit.best.parameters, Shear, experiment.timeOf(frame)).value);
        const double relativeError = 2 * phi0.errors.standard * pi / 180;
        const double largest = std::sqrt(squares / (experiment.frames - 1) * (1 + 1.96 * relativeError));
        const ParameterSpec& spec = m_spec.parameters[phi0Index];
        phi0.limits = {spec.clamped(phi0.value - 90), spec.clamped(phi0.value + 90)};
        mean.limits = {0, std::fmax(largest, mean.interval()[1])};
        mean.isUnidentified = true;
    }

    [[nodiscard]] Estimate meanRate(Rate rate, const Experiment& experiment) const
    {
        const RateAt mean = experiment.meanRate(m_fit.best.parameters, rate);
        Estimate estimate{.name = rate == Diffusion ? "D_mean" : "gamma_dot_mean",
                          .unit = parameterUnits.at(rate),
                          .value = mean.value};
        estimate.isFixed =
            std::ranges::all_of(std::span(m_spec.parameters).subspan(rate, partsOfRate), &ParameterSpec::isFixed);
        if (estimate.isFixed)
            return estimate;
        estimate.errors = m_uncertainty.ofRate(rate, mean);
        // On its floor throughout, a rate has no derivatives.
        estimate.errors = mean.basis[0] > 0 ? estimate.errors : Errors();
        estimate.isUnidentified = std::isnan(estimate.errors.standard);
        estimate.isUnconverged = !m_fit.hasConverged && !m_posterior;
        takeDraws(estimate,
                  [&](std::size_t draw) { return experiment.meanRate(m_posterior->parameters[draw], rate).value; });
        return estimate;
    }

    [[nodiscard]] Estimate scaling(std::size_t map, const Bin& bin, bool isContrast) const
    {
        const auto part = isContrast ? &Scaling::contrast : &Scaling::offset;
        const Group& group = m_fit.at.groupOf(map);
        Estimate estimate{.name = isContrast ? "contrast" : "offset", .bin = bin, .isUnidentified = group.rank == 1};
        if (group.rank < 2)
            return estimate;
        estimate.value = m_fit.best.scalings[map].*part;
        estimate.errors = m_uncertainty.ofScaling(map, isContrast ? 1 : 0);
        takeDraws(estimate,
                  [&](std::size_t draw) { return m_posterior->scalings[draw][m_spec.sharesScaling ? 0 : map].*part; });
        return estimate;
    }

private:
    /// The multiple of 180° to subtract from phi0's draws to bring their mean into (−90, 90].
    [[nodiscard]] double wholeTurns() const
    {
        double mean = 0;
        for (std::size_t draw = 0; m_posterior && draw < m_posterior->parameters.size(); ++draw)
            mean += m_posterior->parameters[draw][phi0Index] / static_cast<double>(m_posterior->parameters.size());
        return mean - wrapped(mean, 180);
    }

    void takeDraws(Estimate& estimate, const std::function<double(std::size_t)>& drawn) const
    {
        if (!m_posterior)
            return;
        estimate.draws.resize(m_posterior->parameters.size());
        for (std::size_t draw = 0; draw < estimate.draws.size(); ++draw)
            estimate.draws[draw] = drawn(draw);
        estimate.posterior = m_summariser.summarise(estimate.draws);
        estimate.value = estimate.posterior.mean;
        estimate.errors.standard = estimate.posterior.sd;
        estimate.isUnconverged = !(estimate.posterior.rhat <= 1.01) || !(estimate.posterior.essBulk >= 400);
    }

    const LeastSquares& m_fit;
    const Uncertainty& m_uncertainty;
    const Posterior* m_posterior;
    const FitSpec& m_spec;
    DrawSummariser m_summariser;
};

} // namespace

std::array<double, 2> Estimate::interval() const
{
    if (!draws.empty())
        return {posterior.low, posterior.high};
    if (limits)
        return *limits;
    const double reach = 1.96 * errors.standard;
    if (isLogarithmic)
        return {value * std::exp(-reach / value), value * std::exp(reach / value)};
    return {value - reach, value + reach};
}

std::vector<NamedCell> Estimate::cells() const
{
    std::vector<std::string> flags;
    for (const auto& [flag, isSet] : {std::pair{"fixed", isFixed},
                                      {"at_bound", isAtBound},
                                      {"unidentified", isUnidentified},
                                      {"not_converged", isUnconverged}}) {
        if (isSet)
            flags.emplace_back(flag);
    }
    return {{"name", name},
            {"q", bin.q, "1/Å"},
            {"phi", bin.phi, "°"},
            {"value", value},
            {"std_error", errors.standard},
            {"std_error_plain", errors.plain},
            {"std_error_jackknife", errors.jackknife},
            {"lower", interval()[0]},
            {"upper", interval()[1]},
            {"rhat", posterior.rhat},
            {"ess", posterior.essBulk},
            {"unit", unit},
            {"flags", join(flags, ";")}};
}

std::vector<Estimate> estimatesOf(const LeastSquares& fit, const Uncertainty& uncertainty, const Posterior* posterior,
                                  const FitSpec& spec, const Experiment& experiment)
{
    const Estimator estimator(fit, uncertainty, posterior, spec);
    std::vector<Estimate> estimates;
    estimates.reserve(slopeCount + 2 + 2 * experiment.bins.size());
    for (int index = 0; index < spec.parameterCount(); ++index)
        estimates.push_back(estimator.parameter(index));
    for (const Rate rate : spec.model == Model::Steady ? std::vector<Rate>() : experiment.rates()) {
        estimator.flagSteadyRate(rate, std::span(estimates).subspan(rate, partsOfRate), experiment.referenceTime());
        estimates.push_back(estimator.meanRate(rate, experiment));
    }
    if (experiment.isFlow)
        estimator.widenWeakShear(estimates[phi0Index], estimates.back(), experiment);
    for (std::size_t map = 0; map < experiment.bins.size(); ++map) {
        for (const bool isContrast : {true, false})
            estimates.push_back(estimator.scaling(map, experiment.bins[map], isContrast));
    }
    return estimates;
}

std::vector<std::string> warningsOf(const std::vector<Estimate>& estimates, Model model)
{
    std::vector<std::string> warnings;
    const auto warnOf = [&](const std::function<bool(const Estimate&)>& applies, const char* before,
                            const char* after) {
        std::vector<std::string> names;
        for (const Estimate& estimate : estimates) {
            if (applies(estimate) && std::ranges::count(names, estimate.name) == 0)
                names.push_back(estimate.name);
        }
        if (!names.empty())
            warnings.push_back(concat(before, join(names, ", "), after));
    };
    warnOf([](const Estimate& one) { return one.isAtBound && !one.isUnidentified; },
           "The fit ended on a bound (at_bound) for ", ". The errors do not allow for that.");
    const std::array advice{". Use D_mean, or model steady if the dynamics do not change.",
                            ". Use the mean rates where those are not flagged, or fix some parameters.",
                            ". The decay may be too fast or too slow for these frames, or too faint.",
                            ". In those bins the decay may be too fast or too slow for the lags, or too faint."};
    warnOf(&Estimate::isUnidentified, "The data leave unidentified: ", advice.at(static_cast<std::size_t>(model)));
    warnOf([](const Estimate& one) { return one.isUnconverged && one.draws.empty(); },
           "The fit has not converged (not_converged) for ",
           model == Model::G2 ? ". Fix the exponent or the baseline." : ". Raise nlsq.max_iterations.");
    warnOf([](const Estimate& one) { return one.isUnconverged && !one.draws.empty(); },
           "R-hat is above 1.01 or the ESS under 400 (not_converged) for ", ". Raise mcmc.draws, or fix parameters.");
    warnOf([](const Estimate& one) { return !one.isUnidentified && one.errors.jackknife > 2 * one.errors.standard; },
           "The jackknife error is over twice std_error for ",
           ". The maps disagree with each other, so the model misses something; quote std_error_jackknife.");
    return warnings;
}

} // namespace warpfit::xpcs
