#include "core/analyses/xpcs/tasks/descent.h"

#include <cmath>
#include <utility>

// Drives the shared Levenberg-Marquardt solver on the problem that variable projection leaves (projection.cpp), in the
// coordinates of coordinates.h. A job's bounds on an amplitude or an offset are not a box in those. So a step that
// crosses one is shortened by bisection, and the solver starts again in a form that has this parameter as a
// coordinate. It starts again in the more nearly linear form once the parameter leaves its bound.
//
// The fit has converged when the undamped step is under 0.01 standard errors of independent points (0.003 with a
// robust loss), or when a step that failed had predicted a fall of under 1e-6 residual variances, as at a kink where a
// rate meets its floor. These thresholds are tuning choices.

namespace warpfit::xpcs {

Descent::Descent(const FitSpec& spec, const Experiment& experiment, Iterate start)
    : m_spec(&spec), m_experiment(&experiment), m_coordinates(experiment), m_trial(std::move(start)),
      m_best(m_trial.parameters)
{
    // In the bent form, an exponent of exactly 0 has no parameters.
    for (const Rate rate : {Diffusion, Shear}) {
        if (spec.isOpen(rate) && m_best[rate + exponentPart] == 0)
            m_coordinates.setForm(rate, RateForm::Bent);
    }
    m_trial.parameters = m_coordinates.at(m_coordinates.of(m_best));
}

void Descent::run(const Evaluate& evaluate, int evaluations)
{
    for (; evaluations > 0 && !m_hasEnded; --evaluations)
        take(evaluate(m_trial));
}

double Descent::variance() const
{
    return std::max(m_at.rss / std::max(m_at.degrees(), 1.0), 1e-26);
}

void Descent::take(Projection projection)
{
    const bool isFinite =
        std::isfinite(projection.rss) && projection.curvature.allFinite() && projection.gradient.allFinite();
    const bool isSure = std::exchange(m_isSure, false);
    if (isSure && !isFinite) {
        m_hasEnded = true;
        return;
    }
    const bool startsAgain = isSure || (m_isCutShort && isFinite && projection.rss < rss() + 1e-6 * variance());
    bool isTaken = startsAgain;
    if (m_solver && !startsAgain) {
        tell(*m_solver, m_trial.parameters, projection);
        isTaken = m_solver->rss() == projection.rss && projection.rss != m_at.rss;
    }
    if (isTaken) {
        m_best = m_trial.parameters;
        m_at = std::move(projection);
        const Coordinates wanted = coordinatesAtBest();
        if (startsAgain || wanted.formOf(Diffusion) != m_coordinates.formOf(Diffusion) ||
            wanted.formOf(Shear) != m_coordinates.formOf(Shear)) {
            m_coordinates = wanted;
            m_solver = startSolver();
        }
    }
    if (m_solver && m_solver->running() && (isTaken || m_isCutShort || m_predicted > 1e-6 * variance()))
        propose(*m_solver);
    else
        endOrStartAgain();
}

Coordinates Descent::coordinatesAtBest() const
{
    Coordinates::Held isHeld{};
    for (int i = 0; i < slopeCount; ++i)
        isHeld[i] = m_spec->parameters[i].isFixed || m_spec->parameters[i].isOnBound(m_best[i]);
    return Coordinates::around(m_best, isHeld, *m_spec, *m_experiment);
}

void Descent::tell(Solver& solver, const Parameters& parameters, const Projection& projection) const
{
    Square toSlopes = m_coordinates.toSlopes(parameters);
    for (int i = 0; i < slopeCount; ++i)
        toSlopes.col(i) *= m_spec->parameters[i].isFixed ? 0 : 1;
    solver.take(solverSums<slopeCount>(projection.rss, -toSlopes.transpose() * projection.gradient,
                                       toSlopes.transpose() * projection.curvature * toSlopes)
                    .data());
}

Descent::Solver Descent::startSolver() const
{
    const Vector start = m_coordinates.of(m_best);
    Vector lower = Vector::Constant(-unbounded);
    Vector upper = Vector::Constant(unbounded);
    for (int i = 0; i < slopeCount; ++i) {
        const ParameterSpec& spec = m_spec->parameters[i];
        if (m_coordinates.isOwn(i)) {
            lower(i) = spec.clamped(-unbounded);
            upper(i) = spec.clamped(unbounded);
        }
    }
    for (const Rate rate : {Diffusion, Shear}) {
        const int i = rate + exponentPart;
        if (m_coordinates.formOf(rate) != RateForm::Bent || m_spec->isOpen(rate))
            continue;
        if (start(i) > 0)
            lower(i) = std::max(lower(i), minExponent);
        else
            upper(i) = std::min(upper(i), -minExponent);
    }
    // Reweighting for a robust loss converges slowly, so it has a tighter tolerance.
    const double standardErrors = m_spec->loss == Loss::Linear ? 0.01 : 0.003;
    Solver solver({.size = slopeCount,
                   .lower = lower.data(),
                   .upper = upper.data(),
                   .maxIterations = std::numeric_limits<int>::max(),
                   .tolerance = standardErrors * std::sqrt(variance() / std::max(m_at.rss, 1e-300))},
                  start.data());
    tell(solver, m_best, m_at);
    return solver;
}

void Descent::propose(const Solver& solver)
{
    const Vector from(solver.point());
    const Vector to(solver.trial());
    double share = 1;
    m_isCutShort = !follow(from, to, share);
    if (m_isCutShort) { // bisect to just past the first bound, so that clamping lands on it
        double inside = 0;
        for (int round = 0; round < 50; ++round) {
            const double middle = (inside + share) / 2;
            (follow(from, to, middle) ? inside : share) = middle;
        }
        follow(from, to, share);
    }
    const Vector slopes = m_coordinates.toSlopes(m_best) * (share * (to - from));
    m_predicted = slopes.dot(2 * m_at.gradient - m_at.curvature * slopes);
    m_trial.scalings = m_at.scalings(m_trial.scalings.size(), slopes);
}

bool Descent::follow(const Vector& from, const Vector& to, double share)
{
    const Parameters reached = m_coordinates.at(share == 1 ? to : Vector(from + share * (to - from)));
    for (int i = 0; i < slopeCount; ++i)
        m_trial.parameters[i] = m_spec->parameters[i].clamped(reached[i]);
    return m_trial.parameters == reached;
}

/// The sums must be taken again if they were of contrasts and offsets far from the best. And a rate whose amplitude is
/// held at 0 gets one try with an exponent of the other sign, which may let the amplitude grow again.
void Descent::endOrStartAgain()
{
    m_trial = best();
    m_isSure = m_at.scalingGain > (m_spec->loss == Loss::Linear ? 1e7 * m_at.rss : square(0.003) * variance());
    for (const Rate rate : {Diffusion, Shear}) {
        const ParameterSpec& exponent = m_spec->parameters[rate + exponentPart];
        if (!m_isSure && m_best[rate] == 0 && m_spec->parameters[rate].isOnBound(0) && !exponent.isFixed &&
            !std::exchange(m_hasTurned.at(rate / partsOfRate), true)) {
            m_trial.parameters[rate + exponentPart] = exponent.clamped(m_best[rate + exponentPart] > 0 ? -0.5 : 0.5);
            m_isSure = true;
        }
    }
    m_hasEnded = !m_isSure;
}

} // namespace warpfit::xpcs
