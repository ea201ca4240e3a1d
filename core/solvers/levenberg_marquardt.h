#pragma once

// Bounded least squares by the trust-region method of Moré (1978), as a state machine that either device can drive.
// No rule depends on the scale of the data or of a parameter. Each lane of the system's values is a problem of its own
// (core/math/lanes.h). Of a lane that has ended, only the best point and what is known there keep their meaning.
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
    using V = typename System::Value;
    using Mask = MaskOf<V>;
    using Vector = typename System::Vector;

public:
    WARPFIT_HOST_DEVICE LevenbergMarquardt(const LeastSquaresProblem& problem, const V* start)
        : m_size(problem.size), m_maxIterations(problem.maxIterations), m_tolerance(problem.tolerance)
    {
        m_system.resize(m_size);
        restart(everyLane<V>(true), problem, start, V(problem.dataNorm));
    }

    /// Gives some lanes new data, which have that norm.
    WARPFIT_HOST_DEVICE void restart(Mask lanes, const LeastSquaresProblem& problem, const V* start, V dataNorm)
    {
        for (int i = 0; i < m_size; ++i) {
            setWhere(lanes, m_lower[i], V(problem.lower[i]));
            setWhere(lanes, m_upper[i], V(problem.upper[i]));
            setWhere(lanes, m_point[i], withinBounds(start[i], i));
            setWhere(lanes, m_trial[i], m_point[i]);
        }
        enter(lanes, SolverState::Running);
        setWhere(lanes, m_dataNorm, dataNorm);
        setWhere(lanes, m_iterations, V(0.0));
        setWhere(lanes, m_rss, V(notANumber));
        setWhere(lanes, m_freshStarts, V(0.0));
        setWhere(lanes, m_rssAtFreshStart, V(unbounded));
        m_polishing = m_polishing && !lanes;
    }

    WARPFIT_HOST_DEVICE void abandon() { enter(running(), SolverState::GaveUp); }

    /// Keeps an unknown at its start. Call it before the first `take`.
    WARPFIT_HOST_DEVICE void fix(int unknown) { m_lower[unknown] = m_upper[unknown] = m_point[unknown]; }

    /// The point at which the caller must evaluate the residuals and the Jacobian next.
    [[nodiscard]] WARPFIT_HOST_DEVICE const V* trial() const { return m_trial.data(); }

    /// Advances the solver, given rᵀr, Jᵀr and JᵀJ at the trial point, laid out as for TriangularSystem::factorise.
    WARPFIT_HOST_DEVICE void take(const V* sums)
    {
        System system;
        system.factorise(m_size, sums);
        take(system, sums[0]);
    }

    WARPFIT_HOST_DEVICE void take(const System& system, V rss)
    {
        Vector norms(m_size);
        V anything = rss;
        for (int i = 0; i < m_size; ++i) {
            norms[i] = system.norm(i);
            anything += norms[i];
        }
        m_trialIsFinite = isFinite(anything);
        const Mask isFirst = running() && m_iterations == V(0.0);
        m_iterations += oneWhere<V>(running());
        enter(isFirst && !m_trialIsFinite, SolverState::BadStart);
        const Mask isBetter = judge(running() && !isFirst, select(m_trialIsFinite, m_rss - rss, V(-unbounded)));
        if (const Mask isTaken = isBetter || (isFirst && m_trialIsFinite); any(isTaken))
            moveToTrial(isTaken, system, rss, norms);
        if (any(isFirst))
            startAfresh(isFirst);
        if (any(running()))
            propose();
        enter(running() && m_iterations >= V(m_maxIterations), SolverState::GaveUp);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Mask running() const { return m_state == codeOf(SolverState::Running); }
    [[nodiscard]] WARPFIT_HOST_DEVICE SolverState state(int lane = 0) const
    {
        return static_cast<SolverState>(Lanes<V>::lane(m_state, lane));
    }
    [[nodiscard]] WARPFIT_HOST_DEVICE int iterations(int lane = 0) const
    {
        return static_cast<int>(Lanes<V>::lane(m_iterations, lane));
    }
    /// The best point so far.
    [[nodiscard]] WARPFIT_HOST_DEVICE const V* point() const { return m_point.data(); }
    [[nodiscard]] WARPFIT_HOST_DEVICE V rss() const { return m_rss; }

    /// Gives the system at that point, with the parameters that are on a bound held there.
    WARPFIT_HOST_DEVICE void findFreeSystem(System& system) const
    {
        system.assign(m_system);
        for (int i = 0; i < m_size; ++i)
            system.holdWhere(m_point[i] <= m_lower[i] || m_point[i] >= m_upper[i], i);
    }

private:
    static constexpr double epsilon = std::numeric_limits<double>::epsilon();

    WARPFIT_HOST_DEVICE static V codeOf(SolverState state) { return V(static_cast<double>(state)); }
    WARPFIT_HOST_DEVICE void enter(Mask lanes, SolverState state) { setWhere(lanes, m_state, codeOf(state)); }

    /// It keeps a NaN.
    [[nodiscard]] WARPFIT_HOST_DEVICE V withinBounds(V value, int i) const
    {
        return min(m_upper[i], max(m_lower[i], value));
    }

    WARPFIT_HOST_DEVICE void moveToTrial(Mask lanes, const System& system, V rss, const Vector& norms)
    {
        m_system.assignWhere(lanes, system);
        setWhere(lanes, m_rss, rss);
        V reach(0.0);
        for (int i = 0; i < m_size; ++i) {
            setWhere(lanes, m_point[i], m_trial[i]);
            setWhere(lanes, m_norm[i], norms[i]);
            m_scale[i] = max(m_scale[i], m_norm[i]);
            reach += square(m_norm[i] * m_point[i]);
        }
        m_reach = sqrt(reach);
        m_roundingGain = 1e-14 * m_rss + 16.0 * roundingLength() * sqrt(m_rss);
    }

    /// Restarts the trust region. D becomes the current column norms, and the radius becomes ‖Dp‖ for the point p, or
    /// more if a step that short would not show in the sum of squares.
    WARPFIT_HOST_DEVICE void startAfresh(Mask lanes)
    {
        for (int i = 0; i < m_size; ++i)
            setWhere(lanes, m_scale[i], m_norm[i]);
        setWhere(lanes, m_radius, select(m_reach > V(0.0), max(m_reach, 1e-5 * sqrt(m_rss)), sqrt(m_rss)));
    }

    /// An estimate of the rounding error in the norm of the residuals.
    [[nodiscard]] WARPFIT_HOST_DEVICE V roundingLength() const { return V(epsilon) * (m_dataNorm + m_reach); }

    /// Whether to take the trial, which lowered the sum of squares by `gain`. Sets the next radius.
    WARPFIT_HOST_DEVICE Mask judge(Mask lanes, V gain)
    {
        const Mask isNoWorse = gain >= -4.0 * m_roundingGain;
        enter(lanes && m_polishing && !isNoWorse, SolverState::Converged);
        const Mask isJudged = lanes && !m_polishing;
        const V ratio = gain / m_predicted;
        const V wider = select(m_blocked, max(m_radius, 2.0 * m_stepLength), 2.0 * m_stepLength);
        const Mask isPoor = isJudged && ratio <= V(0.25);
        setWhere(isJudged && !isPoor && (!m_damped || ratio >= V(0.75)), m_radius, wider);
        if (any(isPoor)) {
            const V shrinkage = clamp(1.0 / (2.0 - min(ratio, V(0.0))), V(0.1), V(0.5));
            setWhere(isPoor, m_radius, shrinkage * min(m_radius, 10.0 * m_stepLength));
        }
        return (isJudged && ratio >= V(1e-4)) || (lanes && m_polishing && isNoWorse);
    }

    WARPFIT_HOST_DEVICE void propose()
    {
        const V before = select(m_polishing, m_predicted, V(unbounded));
        for (;;) {
            findStep();
            const Mask hasCollapsed = running() && m_damped && !(m_predicted > m_roundingGain);
            if (!any(hasCollapsed) || !any(widenOrStall(hasCollapsed)))
                break;
        }
        // The sum of squares resolves only half the digits, so the last steps are taken for as long as they shrink.
        const Mask isFull = running() && !m_damped;
        m_polishing = isFull && m_predicted <= 4.0 * m_roundingGain;
        const Mask hasGrown = isFull && m_predicted >= before;
        const Mask isLast =
            isFull && !hasGrown && m_predicted <= max(square(m_tolerance) * m_rss, square(roundingLength()));
        enter(hasGrown || isLast, SolverState::Converged);
        for (int i = 0; i < m_size; ++i) // on a bound, the model may have no value
            setWhere(isLast && !m_blocked, m_point[i], m_trial[i]);
    }

    /// Called when the trust region has collapsed. The cause may be a scaling D left over from distant points, so the
    /// region is restarted, up to four times, if the fit has improved since the last restart. Returns whether it was.
    WARPFIT_HOST_DEVICE Mask widenOrStall(Mask lanes)
    {
        const Mask widens = lanes && m_freshStarts < V(4.0) && m_rss < 0.999 * m_rssAtFreshStart;
        m_freshStarts += oneWhere<V>(widens);
        setWhere(widens, m_rssAtFreshStart, m_rss);
        startAfresh(widens);
        enter(lanes && !widens && m_trialIsFinite, SolverState::Stalled);
        enter(lanes && !widens && !m_trialIsFinite, SolverState::GaveUp);
        return widens;
    }

    WARPFIT_HOST_DEVICE void findStep()
    {
        System movable;
        movable.assign(m_system);
        Vector isHeld(m_size);
        for (int i = 0; i < m_size; ++i) {
            const Mask isPinned = (m_point[i] <= m_lower[i] && m_system.descent(i) <= V(0.0)) ||
                                  (m_point[i] >= m_upper[i] && m_system.descent(i) >= V(0.0));
            const Mask holds = running() && (isPinned || !(abs(movable.r[i][i]) > 1e-14 * m_norm[i]));
            movable.holdWhere(holds, i);
            isHeld[i] = oneWhere<V>(holds);
        }
        Vector step(m_size);
        System damped;
        damped.assign(movable);
        V damping(0.0);
        for (int round = 0;; ++round) { // Hebden's iteration, which rises to the damping that fits the radius
            spend(m_size * m_size, 100 + 15.0F * m_size);
            damped.solve(step.data());
            m_stepLength = scaledLength(step);
            const Mask isTooLong = running() && m_stepLength > 1.1 * m_radius;
            if (!any(isTooLong) || round == 40)
                break;
            V slope(0.0);
            for (int i = 0; i < m_size; ++i)
                step[i] *= m_scale[i] * (m_scale[i] / m_stepLength);
            damped.solveTransposed(step.data());
            for (int i = 0; i < m_size; ++i)
                slope += square(step[i]);
            setWhere(isTooLong, damping, damping + (m_stepLength / m_radius - 1.0) / slope);
            damped.assign(movable);
            for (int i = 0; i < m_size; ++i)
                damped.damp(i, sqrt(damping) * m_scale[i]);
        }
        m_damped = !(damping == V(0.0));
        keepWithinBounds(damped, step, isHeld);
        m_predicted = m_system.gain(step.data());
    }

    /// Holds each parameter on the bound that the step meets first, and solves again for the rest. Sets the trial.
    WARPFIT_HOST_DEVICE void keepWithinBounds(System& system, Vector& step, Vector& isHeld)
    {
        Vector reached(m_size);
        for (int i = 0; i < m_size; ++i)
            m_trial[i] = m_point[i];
        for (m_blocked = everyLane<V>(false);;) {
            V first(-1.0);
            V share(1.0);
            for (int i = 0; i < m_size; ++i) {
                const Mask isFree = running() && isHeld[i] == V(0.0);
                setWhere(isFree, m_trial[i], withinBounds(m_point[i] + step[i], i));
                if (const Mask leaves = isFree && !(m_trial[i] == m_point[i] + step[i]); any(leaves)) {
                    const V own = (m_trial[i] - m_point[i] - reached[i]) / (step[i] - reached[i]);
                    setWhere(leaves && own <= share, first, V(i));
                    setWhere(leaves && own <= share, share, own);
                }
            }
            const Mask meets = first >= V(0.0);
            if (!any(meets))
                break;
            m_blocked = m_blocked || meets;
            for (int i = 0; i < m_size; ++i) {
                setWhere(meets, reached[i], reached[i] + share * (step[i] - reached[i]));
                setWhere(first == V(i), isHeld[i], V(1.0));
                system.holdWhere(first == V(i), i, m_trial[i] - m_point[i]);
            }
            system.solve(step.data());
        }
        if (any(m_blocked))
            m_stepLength = scaledLength(step);
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE V scaledLength(const Vector& step) const
    {
        V sum(0.0);
        for (int i = 0; i < m_size; ++i)
            sum += square(m_scale[i] * step[i]);
        return sqrt(sum);
    }

    typename System::Size m_size;
    int m_maxIterations;
    double m_tolerance;
    V m_dataNorm{};
    Vector m_lower{m_size};
    Vector m_upper{m_size};

    V m_state{}; ///< a SolverState
    V m_iterations{};
    Vector m_point{m_size};
    V m_rss{};
    V m_roundingGain{}; ///< an estimate of the rounding error in the sum of squares
    System m_system{};
    Vector m_norm{m_size};  ///< the norms of J's columns
    Vector m_scale{m_size}; ///< D: the largest value that each norm has had
    V m_reach{};            ///< the length of the point, scaled by those norms
    V m_radius{};
    V m_freshStarts{};
    V m_rssAtFreshStart{};

    Vector m_trial{m_size};
    V m_stepLength{};
    V m_predicted{};
    Mask m_damped{};
    Mask m_blocked{};
    Mask m_polishing{};
    Mask m_trialIsFinite{};
};

} // namespace warpfit
