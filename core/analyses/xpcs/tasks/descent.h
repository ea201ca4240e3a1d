#pragma once

#include "core/analyses/xpcs/tasks/coordinates.h"
#include "core/solvers/levenberg_marquardt.h"

namespace warpfit::xpcs {

/// rᵀr, Jᵀr and JᵀJ in the order in which the solver takes them.
template <int size>
[[nodiscard]] auto solverSums(double rss, const Eigen::Matrix<double, size, 1>& gradient,
                              const Eigen::Matrix<double, size, size>& curvature)
{
    std::array<double, 1 + size + sumIndex(size, 0)> sums{rss};
    double* next = std::copy(gradient.begin(), gradient.end(), &sums[1]);
    for (int i = 0; i < size; ++i)
        next = std::copy(curvature.col(i).begin() + i, curvature.col(i).end(), next);
    return sums;
}

/// The least-squares fit from one start.
class Descent {
public:
    using Evaluate = std::function<Projection(const Iterate&)>;

    /// `spec` and `experiment` must outlive this.
    Descent(const FitSpec& spec, const Experiment& experiment, Iterate start);

    /// Iterates until it converges, or has made `evaluations` more evaluations.
    void run(const Evaluate& evaluate, int evaluations);

    [[nodiscard]] bool hasConverged() const { return m_hasEnded && m_solver.has_value(); }
    /// The best residual sum of squares so far, which is infinite if the start gave no finite value.
    [[nodiscard]] double rss() const { return m_solver ? m_at.rss : unbounded; }
    /// The residuals' variance, roughly.
    [[nodiscard]] double variance() const;
    /// The best parameters so far, with their optimal contrasts and offsets.
    [[nodiscard]] Iterate best() const
    {
        return {m_best, m_solver ? m_at.scalings(m_trial.scalings.size()) : m_trial.scalings};
    }
    [[nodiscard]] const Projection& projection() const { return m_at; }

private:
    using Solver = LevenbergMarquardt<TriangularSystem<slopeCount>>;

    void take(Projection projection);
    [[nodiscard]] Coordinates coordinatesAtBest() const;
    /// Gives the solver a projection that was made at `parameters`.
    void tell(Solver& solver, const Parameters& parameters, const Projection& projection) const;
    [[nodiscard]] Solver startSolver() const;
    void propose(const Solver& solver);
    void endOrStartAgain();
    /// Sets the trial to the point a fraction `share` along the step, clamped to the bounds. Returns true if no
    /// clamping was needed.
    bool follow(const Vector& from, const Vector& to, double share);

    const FitSpec* m_spec;
    const Experiment* m_experiment;
    Coordinates m_coordinates;
    std::optional<Solver> m_solver; ///< from the first finite evaluation on
    Iterate m_trial;
    Parameters m_best;
    Projection m_at;
    double m_predicted = 0;
    bool m_isSure = true; ///< whether to accept the next trial even if it is no better
    bool m_isCutShort = false;
    bool m_hasEnded = false;
    std::array<bool, 2> m_hasTurned{};
};

} // namespace warpfit::xpcs
