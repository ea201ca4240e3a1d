#pragma once

// Bounded least squares by the trust-region method of Moré (1978), as a state machine that either device can drive.
// No rule depends on the scale of the data or of a parameter.
//
// With residuals r and Jacobian J, each step s minimises ‖r + J·s‖² subject to ‖D·s‖ ≤ Δ, so it solves
//       (JᵀJ + λD²)·s = −Jᵀr.
//
// D is diagonal and holds the largest norm that each column of J has had. The damping λ is 0 if the Gauss-Newton step
// fits in the region. Otherwise Hebden's iteration raises it until ‖D·s‖ ≤ 1.1Δ. Bounds are handled by an active set: a
// parameter is held on its bound while the descent direction points outward, or once the step reaches the bound.
//
// Let ρ be the ratio of the actual to the predicted fall in the sum of squares. A step is accepted if ρ ≥ 1e-4. The
// radius Δ is multiplied by 0.1 to 0.5 if ρ ≤ 0.25, and becomes twice the step's length if ρ ≥ 0.75 or the step was
// undamped. These thresholds are those of Moré's method as MINPACK implements it.
//
// The fit has converged when an undamped step would change the residuals by less than `tolerance` of their norm, or by
// less than their rounding error. Once the predicted fall is too small to show in the sum of squares, Gauss-Newton
// steps go on for as long as they shrink ("polishing"). The multiples of the rounding error and the limit of four
// restarts of the trust region are tuning choices.

#include "core/math/launch_budget.h"
#include "core/solvers/triangular_system.h"

namespace warpfit {

enum class SolverState : std::uint8_t {
    Running,
    Converged,
    Stalled, ///< no step of any length helps: a kink, a plateau or a flat valley
    GaveUp,
    BadStart,
};

struct LeastSquaresProblem {
    int size = 0;
    const double* lower = nullptr;
    const double* upper = nullptr;
    double dataNorm = 0; ///< the norm of the weighted data, which sets the residuals' rounding error
    int maxIterations = 100;
    double tolerance = 1e-9; ///< a step that changes the residuals by less than this share of their norm is the last
};

/// `System` is the linear system of a step, with the members of TriangularSystem.
template <class System>
class LevenbergMarquardt {
    using Vector = typename System::Vector;

public:
    WARPFIT_HOST_DEVICE LevenbergMarquardt(const LeastSquaresProblem& problem, const double* start)
        : m_size(problem.size), m_maxIterations(problem.maxIterations), m_dataNorm(problem.dataNorm),
          m_tolerance(problem.tolerance)
    {
        for (int i = 0; i < m_size; ++i) {
            m_lower[i] = problem.lower[i];
            m_upper[i] = problem.upper[i];
            m_point[i] = m_trial[i] = clamp(start[i], m_lower[i], m_upper[i]);
        }
    }

    /// Keeps an unknown at its start. Call it before the first `take`.
    WARPFIT_HOST_DEVICE void fix(int unknown) { m_lower[unknown] = m_upper[unknown] = m_point[unknown]; }

    /// The point at which the caller must evaluate the residuals and the Jacobian next.
    [[nodiscard]] WARPFIT_HOST_DEVICE const double* trial() const { return m_trial.data(); }

    /// Advances the solver, given rᵀr, Jᵀr and JᵀJ at the trial point, laid out as for TriangularSystem::factorise.
    WARPFIT_HOST_DEVICE void take(const double* sums)
    {
        System system;
        system.factorise(m_size, sums);
        take(system, sums[0]);
    }

    WARPFIT_HOST_DEVICE void take(const System& system, double rss)
    {
        Vector norms(m_size);
        double anything = rss;
        for (int i = 0; i < m_size; ++i) {
            norms[i] = system.norm(i);
            anything += norms[i];
        }
        m_trialIsFinite = isFinite(anything);
        const bool isFirst = m_iterations++ == 0;
        if (isFirst && !m_trialIsFinite) {
            m_state = SolverState::BadStart;
            return;
        }
        if (isFirst || judge(m_trialIsFinite ? m_rss - rss : -unbounded))
            moveToTrial(system, rss, norms);
        if (isFirst)
            startAfresh();
        if (m_state == SolverState::Running)
            propose();
        if (m_state == SolverState::Running && m_iterations >= m_maxIterations)
            m_state = SolverState::GaveUp;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE SolverState state() const { return m_state; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int iterations() const { return m_iterations; }
    /// The best point so far.
    [[nodiscard]] WARPFIT_HOST_DEVICE const double* point() const { return m_point.data(); }
    [[nodiscard]] WARPFIT_HOST_DEVICE double rss() const { return m_rss; }

    /// Gives the system at that point, with the parameters that are on a bound held there.
    WARPFIT_HOST_DEVICE void findFreeSystem(System& system) const
    {
        system.assign(m_system);
        for (int i = 0; i < m_size; ++i) {
            if (m_point[i] <= m_lower[i] || m_point[i] >= m_upper[i])
                system.hold(i);
        }
    }

private:
    static constexpr double epsilon = std::numeric_limits<double>::epsilon();

    WARPFIT_HOST_DEVICE void moveToTrial(const System& system, double rss, const Vector& norms)
    {
        m_system.assign(system);
        m_rss = rss;
        m_reach = 0;
        for (int i = 0; i < m_size; ++i) {
            m_point[i] = m_trial[i];
            m_norm[i] = norms[i];
            m_scale[i] = max(m_scale[i], norms[i]);
            m_reach += square(norms[i] * m_point[i]);
        }
        m_reach = ::sqrt(m_reach);
    }

    /// Restarts the trust region. D becomes the current column norms, and the radius becomes ‖Dp‖ for the point p, or
    /// more if a step that short would not show in the sum of squares.
    WARPFIT_HOST_DEVICE void startAfresh()
    {
        for (int i = 0; i < m_size; ++i)
            m_scale[i] = m_norm[i];
        m_radius = m_reach > 0 ? max(m_reach, 1e-5 * ::sqrt(m_rss)) : ::sqrt(m_rss);
    }

    /// Estimates of the rounding error in the norm of the residuals and, below, in their sum of squares.
    [[nodiscard]] WARPFIT_HOST_DEVICE double roundingLength() const { return epsilon * (m_dataNorm + m_reach); }
    [[nodiscard]] WARPFIT_HOST_DEVICE double roundingGain() const
    {
        return 1e-14 * m_rss + 16 * roundingLength() * ::sqrt(m_rss);
    }

    /// Whether to take the trial, which lowered the sum of squares by `gain`. Sets the next radius.
    WARPFIT_HOST_DEVICE bool judge(double gain)
    {
        if (m_polishing) {
            const bool noWorse = gain >= -4 * roundingGain();
            m_state = noWorse ? m_state : SolverState::Converged;
            return noWorse;
        }
        const double ratio = gain / m_predicted;
        if (ratio <= 0.25)
            m_radius = clamp(1 / (2 - min(ratio, 0)), 0.1, 0.5) * min(m_radius, 10 * m_stepLength);
        else if (!m_damped || ratio >= 0.75)
            m_radius = m_blocked ? max(m_radius, 2 * m_stepLength) : 2 * m_stepLength;
        return ratio >= 1e-4;
    }

    WARPFIT_HOST_DEVICE void propose()
    {
        const double before = m_polishing ? m_predicted : unbounded;
        for (;;) {
            findStep();
            if (!m_damped || m_predicted > roundingGain() || !widenOrStall())
                break;
        }
        m_polishing = m_polishing && !m_damped;
        if (m_damped || m_state != SolverState::Running)
            return;
        // The sum of squares resolves only half the digits, so the last steps are taken for as long as they shrink.
        m_polishing = m_predicted <= 4 * roundingGain();
        if (m_predicted >= before) {
            m_state = SolverState::Converged;
        } else if (m_predicted <= max(square(m_tolerance) * m_rss, square(roundingLength()))) {
            m_state = SolverState::Converged;
            for (int i = 0; i < m_size && !m_blocked; ++i) // on a bound, the model may have no value
                m_point[i] = m_trial[i];
        }
    }

    /// Called when the trust region has collapsed. The cause may be a scaling D left over from distant points, so the
    /// region is restarted, up to four times, if the fit has improved since the last restart. Returns whether it was.
    WARPFIT_HOST_DEVICE bool widenOrStall()
    {
        if (m_freshStarts < 4 && m_rss < 0.999 * m_rssAtFreshStart) {
            ++m_freshStarts;
            m_rssAtFreshStart = m_rss;
            m_polishing = false;
            startAfresh();
            return true;
        }
        m_state = m_trialIsFinite ? SolverState::Stalled : SolverState::GaveUp;
        return false;
    }

    WARPFIT_HOST_DEVICE void findStep()
    {
        System movable;
        movable.assign(m_system);
        Vector isHeld(m_size);
        for (int i = 0; i < m_size; ++i) {
            const bool pinned = (m_point[i] <= m_lower[i] && m_system.descent(i) <= 0) ||
                                (m_point[i] >= m_upper[i] && m_system.descent(i) >= 0);
            if (pinned || !(::fabs(movable.r[i][i]) > 1e-14 * m_norm[i])) {
                movable.hold(i);
                isHeld[i] = 1;
            }
        }
        Vector step(m_size);
        System damped;
        damped.assign(movable);
        double damping = 0;
        for (int round = 0;; ++round) { // Hebden's iteration, which rises to the damping that fits the radius
            spend(m_size * m_size, 100 + 15.0F * m_size);
            damped.solve(step.data());
            m_stepLength = scaledLength(step);
            if (!(m_stepLength > 1.1 * m_radius) || round == 40)
                break;
            double slope = 0;
            for (int i = 0; i < m_size; ++i)
                step[i] *= m_scale[i] * (m_scale[i] / m_stepLength);
            damped.solveTransposed(step.data());
            for (int i = 0; i < m_size; ++i)
                slope += square(step[i]);
            damping += (m_stepLength / m_radius - 1) / slope;
            damped.assign(movable);
            for (int i = 0; i < m_size; ++i)
                damped.damp(i, ::sqrt(damping) * m_scale[i]);
        }
        m_damped = damping != 0;
        keepWithinBounds(damped, step, isHeld);
        m_predicted = m_system.gain(step.data());
    }

    /// Holds each parameter on the bound that the step meets first, and solves again for the rest. Sets the trial.
    WARPFIT_HOST_DEVICE void keepWithinBounds(System& system, Vector& step, Vector& isHeld)
    {
        Vector reached(m_size);
        for (int i = 0; i < m_size; ++i)
            m_trial[i] = m_point[i];
        for (m_blocked = false;; m_blocked = true) {
            int first = -1;
            double share = 1;
            for (int i = 0; i < m_size; ++i) {
                if (isHeld[i] != 0)
                    continue;
                m_trial[i] = clamp(m_point[i] + step[i], m_lower[i], m_upper[i]);
                if (m_trial[i] == m_point[i] + step[i])
                    continue;
                if (const double own = (m_trial[i] - m_point[i] - reached[i]) / (step[i] - reached[i]); own <= share) {
                    first = i;
                    share = own;
                }
            }
            if (first < 0)
                break;
            for (int i = 0; i < m_size; ++i)
                reached[i] += share * (step[i] - reached[i]);
            isHeld[first] = 1;
            system.hold(first, m_trial[first] - m_point[first]);
            system.solve(step.data());
        }
        if (m_blocked)
            m_stepLength = scaledLength(step);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE double scaledLength(const Vector& step) const
    {
        double sum = 0;
        for (int i = 0; i < m_size; ++i)
            sum += square(m_scale[i] * step[i]);
        return ::sqrt(sum);
    }

    typename System::Size m_size;
    int m_maxIterations;
    double m_dataNorm;
    double m_tolerance;
    Vector m_lower{m_size};
    Vector m_upper{m_size};

    SolverState m_state = SolverState::Running;
    int m_iterations = 0;
    Vector m_point{m_size};
    double m_rss = notANumber;
    System m_system{};
    Vector m_norm{m_size};  ///< the norms of J's columns
    Vector m_scale{m_size}; ///< D: the largest value that each norm has had
    double m_reach = 0;     ///< the length of the point, scaled by those norms
    double m_radius = 0;
    int m_freshStarts = 0;
    double m_rssAtFreshStart = unbounded;

    Vector m_trial{m_size};
    double m_stepLength = 0;
    double m_predicted = 0;
    bool m_damped = false;
    bool m_blocked = false;
    bool m_polishing = false;
    bool m_trialIsFinite = true;
};

} // namespace warpfit
