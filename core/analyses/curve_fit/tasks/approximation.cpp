#include "core/analyses/curve_fit/tasks/approximation.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/engine/progress.h"
#include "core/solvers/prior_text.h"

#include <numeric>

// The Laplace approximation of a curve's posterior, from which the chains take their starts and their first metric.
//
// The mode is found on the unconstrained ("free") scales by Newton's method, with each step halved until the density
// rises. The negative Hessian H is approximated by the Gauss-Newton matrix JᵀJ/s², converted to the free scales, plus
// diagonal terms for the noise, the priors and the change of scale. With H = RᵀR, the approximation is mode + R⁻¹z for
// standard normal z.
//
// The search runs from the least-squares fit and from typical values of the priors. The second result is used if the
// first fails, or if its log density is higher by more than 0.01. A search stops when gᵀH⁻¹g ≤ 1e-5 for the gradient g,
// or after 300 steps. A parameter that was fitted on a bound starts 20 units toward that bound on its free scale. These
// numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

double spreadOf(std::span<const double> values)
{
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double sum = 0;
    for (const double value : values)
        sum += square(value - mean);
    return sum > 0 ? std::sqrt(sum / (count - 1)) : (mean != 0 ? std::abs(mean) : 1);
}

/// Newton's method on the free scales, with the Gauss-Newton curvature and a line search.
class ModeFinder {
    using System = TriangularSystem<maxUnknowns>;

public:
    ModeFinder(const CurveModel& model, const CurvePart& curve, std::span<BoundedPrior> priors, std::stop_token stop)
        : m_view(model.view()), m_priors(priors), m_stop(std::move(stop)),
          m_packed(model.residuals.pack(curve, m_runner, m_storage)), m_points(static_cast<double>(curve.count)),
          m_size(m_view.unknowns()), m_gradient(m_size), m_sums(m_view.sumCount())
    {
    }

    /// A start on the free scales. Each parameter takes its fitted value, or a value just inside the bound if it was
    /// fitted on one. Without a fit, it takes a typical value of its prior.
    [[nodiscard]] Numbers startFrom(const double* fitted)
    {
        Numbers free(m_size);
        std::vector<int> onBounds;
        for (int i = 0; i < m_size; ++i) {
            free[i] = m_priors[i].freeValue(i < m_view.size && fitted ? fitted[i] : notANumber);
            if (std::isinf(free[i]))
                onBounds.push_back(i);
        }
        const Numbers asFitted = free;
        for (int i = 0; i < m_size; ++i)
            free[i] = isFinite(free[i]) ? free[i] : m_priors[i].freeValue(typicalValue(m_priors[i]));
        for (const int i : onBounds)
            free[i] = std::copysign(20, asFitted[i]) + (m_priors[i].knee > 0 ? min(free[i], 0) : free[i]);
        if (m_size > m_view.size) {
            static_cast<void>(density(free));
            if (const double noise = m_priors.back().freeValue(std::sqrt(m_sums[0] / m_points)); isFinite(noise))
                free.back() = noise;
        }
        return free;
    }

    /// Sets the softplus knee of each offset's prior to the standard error that least squares would give at `free`.
    void setKnees(const Numbers& free, std::span<const int> offsets)
    {
        if (offsets.empty() || std::isnan(density(free)))
            return;
        System system{};
        system.factorise(m_view.size, m_sums.data());
        Numbers inverse(square(m_view.size));
        system.invertProduct(inverse.data());
        const double sd = m_size > m_view.size ? m_priors.back().at(free.back()).parameter.value : m_view.noiseSd;
        for (const int i : offsets) {
            const double error = sd * std::sqrt(inverse[i * (m_view.size + 1)]);
            m_priors[i].knee = isFinite(error) ? error : 0;
        }
    }

    /// Moves `free` to the mode. Returns the log density there, or NaN.
    double climb(Numbers& free)
    {
        double height = density(free);
        for (int iteration = 0; iteration < 300 && isFinite(height); ++iteration) {
            const System system = curvatureAt(free);
            Numbers step(m_size);
            system.solve(step.data());
            if (!(system.gain(step.data()) > 1e-5) || !improve(free, step, height))
                break;
        }
        return height;
    }

    [[nodiscard]] Numbers approximationAt(const Numbers& free)
    {
        Numbers values{density(free)};
        values.insert(values.end(), free.begin(), free.end());
        const System system = curvatureAt(free);
        for (int i = 0; i < m_size; ++i) { // R⁻¹, by rows
            Numbers row(m_size);
            row[i] = 1;
            system.solveTransposed(row.data());
            values.insert(values.end(), row.begin(), row.end());
        }
        return std::ranges::all_of(values, isFinite<double>) ? values : Numbers();
    }

private:
    /// The log density at `free`, or NaN. It also sets `m_gradient` and `m_sums`.
    double density(const Numbers& free)
    {
        throwIfStopped(m_stop);
        const auto sum = [this](const double* parameters, int /*rows*/, double* sums) {
            m_runner.sumProducts(m_view.tape, parameters, m_packed.of(0), m_view.size + 1, m_sums.data());
            std::copy_n(m_sums.begin(), m_view.size + 1, sums);
        };
        Posterior::Evaluation<maxUnknowns> at{};
        Posterior{m_view, m_priors.data(), m_points}.evaluate(free.data(), sum, at);
        std::copy_n(at.gradient, m_size, m_gradient.begin());
        return std::ranges::all_of(m_sums, isFinite<double>) && isFinite(at.logDensity) ? at.logDensity : notANumber;
    }

    bool improve(Numbers& free, const Numbers& step, double& height)
    {
        Numbers trial(m_size);
        for (int halvings = 0; halvings < 30; ++halvings) {
            for (int i = 0; i < m_size; ++i)
                trial[i] = free[i] + std::ldexp(step[i], -halvings);
            if (const double reached = density(trial); reached > height) {
                free = trial;
                height = reached;
                return true;
            }
        }
        return false;
    }

    /// The factorised Newton system at `free`, which must be the point of the last call to `density`.
    [[nodiscard]] System curvatureAt(const Numbers& free) const
    {
        std::vector<BoundedPrior::Freed> at;
        at.reserve(m_size);
        for (int i = 0; i < m_size; ++i)
            at.push_back(m_priors[i].at(free[i]));
        const double sd = m_size > m_view.size ? at.back().parameter.value : m_view.noiseSd;

        Numbers sums(1 + m_size);
        auto product = m_sums.begin() + 1 + m_view.size;
        for (int i = 0; i < m_size; ++i) {
            sums[1 + i] = -m_gradient[i];
            const std::size_t diagonal = sums.size();
            const double slope = at[i].parameter.slope / sd;
            for (int j = i; j < m_size; ++j)
                sums.push_back(j < m_view.size ? *product++ * slope * (at[j].parameter.slope / sd) : 0);
            if (i == m_view.size)
                sums[diagonal] = (m_points + m_sums[0] / (sd * sd)) * slope * slope;
            sums[diagonal] += 1e-12 * sums[diagonal] + ownCurvature(i, free[i], at[i].logDensity.slope);
        }
        System system{};
        system.factorise(m_size, sums.data());
        return system;
    }

    /// The diagonal term that unknown i adds to the Hessian: the prior's curvature, by a finite difference, and for a
    /// bounded parameter the curvature that the change of scale adds to the likelihood.
    [[nodiscard]] double ownCurvature(int i, double free, double priorSlope) const
    {
        const BoundedPrior& prior = m_priors[i];
        const double spread = freeSpread(prior);
        const double ofPrior = (priorSlope - prior.at(free + 1e-3 * spread).logDensity.slope) / (1e-3 * spread);
        const bool isRescaled = isFinite(prior.lower) || isFinite(prior.upper);
        return max(ofPrior, 1 / square(spread)) + (isRescaled ? std::abs(m_gradient[i] - priorSlope) : 0);
    }

    ModelView m_view;
    std::span<BoundedPrior> m_priors;
    std::stop_token m_stop;
    formula::TapeRunner m_runner;
    Numbers m_storage;
    PackedPoints m_packed;
    double m_points;
    int m_size;
    Numbers m_gradient;
    Numbers m_sums;
};

} // namespace

std::vector<BoundedPrior> priorsOf(const CurveModel& model, const Sample& sample)
{
    std::vector<BoundedPrior> priors;
    priors.reserve(model.free.size() + 1);
    for (const Parameter& parameter : model.free)
        priors.push_back(parameter.priorFor(sample));
    if (Parameter noise = model.spec.noiseSd; !noise.fixed) {
        noise.prior = noise.prior.value_or(
            makePrior(PriorFamily::HalfNormal, model.spec.noise == Noise::Log ? 1 : spreadOf(sample.y)));
        priors.push_back(noise.priorFor(sample));
    }
    return priors;
}

Numbers approximatePosterior(const CurveModel& model, const CurvePart& curve, std::span<BoundedPrior> priors,
                             const double* fitted, const std::stop_token& stop)
{
    ModeFinder finder(model, curve, priors, stop);
    finder.setKnees(finder.startFrom(fitted), model.offsets);
    Numbers mode = finder.startFrom(fitted);
    Numbers fromPriors = finder.startFrom(nullptr);
    const double height = finder.climb(mode);
    if (std::isnan(height) || finder.climb(fromPriors) > height + 0.01) {
        mode = fromPriors;
        finder.climb(mode);
    }
    return finder.approximationAt(mode);
}

} // namespace warpfit::curve_fit
