#include "core/analyses/xpcs/tasks/ring_fit.h"

#include "core/analyses/xpcs/errors/anisotropy.h"
#include "core/base/text.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

// Fits one ring (least_squares.cpp), estimates the errors (errors/uncertainty.cpp), and samples the posterior. A rate's
// 95% band is its value ± 1.96 standard errors by the delta method or, after sampling, the interval of at most 1,000
// evenly spaced draws. The rates are tabulated at 100 frames that are evenly spaced on a logarithmic scale.

namespace warpfit::xpcs {
namespace {

/// How many different angles there are, when opposite ones count as one.
std::size_t directionsOf(const std::vector<Bin>& bins)
{
    std::set<std::int64_t> tenths;
    for (const Bin& bin : bins)
        tenths.insert((std::llround(10 * bin.phi) % 1800 + 1800) % 1800);
    return tenths.size();
}

/// A rate with its 95 % band.
std::array<double, 3> bandOf(Rate rate, double time, const Parameters& best, const Uncertainty& uncertainty,
                             const Posterior* posterior, const Experiment& experiment)
{
    const RateAt at = experiment.rateAt(best, rate, time);
    if (!posterior) {
        const double reach = 1.96 * uncertainty.ofRate(rate, at).standard;
        return {at.value, at.value - reach, at.value + reach};
    }
    Numbers draws;
    for (std::size_t draw = 0; draw < posterior->parameters.size(); draw += posterior->parameters.size() / 1000 + 1)
        draws.push_back(experiment.rateAt(posterior->parameters[draw], rate, time).value);
    const double mean = std::reduce(draws.begin(), draws.end()) / static_cast<double>(draws.size());
    const auto [low, high] = intervalOf(draws, {});
    return {mean, low, high};
}

void keepDraws(Findings& findings, const SamplerOptions& sampler)
{
    for (int scalings = 0; const Estimate& estimate : findings.estimates) {
        const std::string name =
            std::isnan(estimate.bin.phi) ? estimate.name : concat(estimate.name, "_", scalings++ / 2 + 1);
        if (!estimate.draws.empty())
            findings.arrays["draws/" + name] = {
                {static_cast<std::uint64_t>(sampler.chains), static_cast<std::uint64_t>(sampler.draws)},
                estimate.draws,
                estimate.unit};
    }
}

void keepFit(Findings& findings, const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec)
{
    const int count = spec.parameterCount();
    const Eigen::MatrixXd covariance = uncertainty.covariance().topLeftCorner(count, count);
    findings.arrays["covariance"] = {{static_cast<std::uint64_t>(count), static_cast<std::uint64_t>(count)},
                                     {covariance.data(), covariance.data() + covariance.size()}};
    for (const Optimum& optimum : fit.optima) {
        Findings::Row& cells = findings.optima.emplace_back(Findings::Row{{"sample_rss", optimum.rss}});
        for (int i = 0; i < count; ++i)
            cells.push_back({spec.nameOf(i), optimum.parameters.at(i), parameterUnits.at(i)});
    }
}

std::vector<Findings::Row> rateRows(const Parameters& best, const Uncertainty& uncertainty, const Posterior* posterior,
                                    const Experiment& experiment)
{
    std::vector<Findings::Row> rows(100);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const double time = experiment.timeOf(std::pow(experiment.frames - 1, static_cast<double>(i) / 99));
        rows[i] = {{"t", time, "s"}};
        for (const Rate rate : experiment.rates()) {
            const std::array band = bandOf(rate, time, best, uncertainty, posterior, experiment);
            for (std::size_t k = 0; const char* suffix : {"", "_lower", "_upper"})
                rows[i].push_back(
                    {concat(rate == Diffusion ? "D" : "gamma_dot", suffix), band.at(k++), parameterUnits.at(rate)});
        }
    }
    return rows;
}

/// The bins whose maps take part in the fit. A fit can drop a map that it does not suit by giving it next to no
/// contrast.
std::vector<Bin> binsWithContrast(const LeastSquares& fit, const Uncertainty& uncertainty, const Experiment& experiment)
{
    const auto contrastOf = [&](std::size_t map, double errors) {
        return fit.best.scalings[map].contrast + errors * uncertainty.ofScaling(map, 1).standard;
    };
    double highest = 0;
    for (std::size_t map = 0; map < experiment.bins.size(); ++map)
        highest = std::fmax(highest, contrastOf(map, -2));
    std::vector<Bin> bins;
    for (std::size_t map = 0; map < experiment.bins.size(); ++map) {
        if (contrastOf(map, 2) >= highest / 3)
            bins.push_back(experiment.bins[map]);
    }
    return bins;
}

/// Why the direction of flow has more than one answer; empty if it has not.
std::string ambiguityOfFlow(const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec,
                            const Experiment& experiment)
{
    const ParameterSpec& phi0 = spec.parameters[phi0Index];
    if (phi0.isFixed)
        return {};
    if (phi0.upper - phi0.lower >= 90 && directionsOf(binsWithContrast(fit, uncertainty, experiment)) == 2) {
        return concat(directionsOf(experiment.bins) == 2 ? "The maps have only two directions"
                                                         : "The fit finds contrast in only two directions",
                      ", which two values of phi0 fit equally well");
    }
    // Two errors lower the fit's quality by four variances.
    const double close = fit.optima.front().rss + 4 * fit.variance * uncertainty.inflation().parameters;
    for (const Optimum& other : fit.optima) {
        const double apart = std::abs(wrapped(other.parameters[phi0Index] - fit.best.parameters[phi0Index], 180));
        if (other.isPlausible && other.rss < close && apart > 5 * uncertainty.ofParameter(phi0Index).standard)
            return concat("Another optimum, with phi0 = ", roundedNumber(other.parameters[phi0Index]),
                          ", fits about as well");
    }
    return {};
}

void warnOfAngles(Findings& findings, const LeastSquares& fit, const Uncertainty& uncertainty, const FitSpec& spec,
                  const Experiment& experiment)
{
    if (const std::string cause = ambiguityOfFlow(fit, uncertainty, spec, experiment); !cause.empty()) {
        findings.warnings.insert(
            findings.warnings.begin(),
            concat(cause,
                   ", so phi0 and the shear rate are unidentified. Add angles, bound phi0, or set scaling to shared."));
        for (Estimate& estimate : findings.estimates)
            estimate.isUnidentified |=
                !estimate.isFixed && (estimate.name == "phi0" || estimate.name.starts_with("gamma_dot"));
    }
    if (!experiment.isFlow && directionsOf(experiment.bins) > 1 && ratesDifferByMap(fit, uncertainty)) {
        findings.warnings.emplace(findings.warnings.begin(),
                                  "The maps' rates differ by angle beyond their errors, so no one D describes them. "
                                  "If the sample is sheared, fit model laminar_flow.");
        findings.summary["suggested_model"] = "laminar_flow";
    }
}

} // namespace

Findings fitRing(const MapStore& store, const FitSpec& spec, const MapFactories& kernels, RunContext& context,
                 bool isLastInput)
{
    const Experiment& experiment = store.experiment();
    Passes passes(store, spec, kernels, context);
    const LeastSquares fit = fitLeastSquares(passes, spec);
    Uncertainty uncertainty(fit, spec, experiment);
    uncertainty.allowForCorrelation(store, context);
    if (store.resident() && isLastInput)
        context.finishReading();
    std::optional<Posterior> sampled;
    if (spec.samples())
        sampled = samplePosterior(passes, spec, fit, uncertainty);
    const Posterior* posterior = sampled ? &*sampled : nullptr;

    Findings findings{.estimates = estimatesOf(fit, uncertainty, posterior, spec, experiment),
                      .rates = rateRows(fit.best.parameters, uncertainty, posterior, experiment)};
    findings.summary = {{"sigma", std::sqrt(fit.variance)},
                        {"converged", (posterior || fit.hasConverged) &&
                                          std::ranges::none_of(findings.estimates, &Estimate::isUnconverged)},
                        {"passes", passes.count()},
                        {"variance_inflation", uncertainty.inflation().parameters}};
    findings.warnings = warningsOf(findings.estimates, spec.model);
    warnOfAngles(findings, fit, uncertainty, spec, experiment);
    if (posterior)
        findings.summary["divergences"] = posterior->divergences;
    if (posterior && posterior->divergences > 0)
        findings.warnings.push_back(concat(posterior->divergences,
                                           " of the draws diverged or met a bound, so the posterior may be "
                                           "biased. Raise mcmc.target_accept, or fix parameters."));
    for (std::size_t map = 0; map < experiment.bins.size(); ++map)
        findings.curves.push_back(curveOfMap(store, map, uncertainty.noise()[map].residualSums));
    keepDraws(findings, spec.sampler);
    keepFit(findings, fit, uncertainty, spec);
    addPictures(findings, store, context, [&](int map) {
        return rowsOf({experiment, fit.best.parameters, map, fit.best.scalings[map]});
    });
    return findings;
}

} // namespace warpfit::xpcs
