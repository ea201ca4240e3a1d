#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/coordinates.h"

namespace warpfit::xpcs {

/// Levenberg-Marquardt from one start. The bounds are a box in the parameters, but not in the more nearly linear
/// coordinates in which it steps.
class VariableProjection {
public:
    using Evaluate = std::function<Projection(const Iterate&)>;

    /// `spec` must outlive this.
    VariableProjection(const FitSpec& spec, double referenceTime, Iterate start);

    /// Iterates until it converges, or has made `evaluations` more evaluations.
    void run(const Evaluate& evaluate, int evaluations);

    [[nodiscard]] bool hasConverged() const { return m_hasConverged; }
    /// The best residual sum of squares so far, which is infinite if the start gave no finite value.
    [[nodiscard]] double rss() const { return m_hasBest ? m_at.rss : unbounded; }
    /// The residuals' variance, roughly.
    [[nodiscard]] double variance() const;
    /// The best parameters so far, with their optimal contrasts and offsets.
    [[nodiscard]] Iterate best() const
    {
        return {m_best, m_hasBest ? m_at.scalings(m_trial.scalings.size()) : m_trial.scalings};
    }
    [[nodiscard]] const Projection& projection() const { return m_at; }

private:
    using Held = std::array<bool, slopeCount>;

    struct Move {
        Held isHeld{};
        Coordinates coordinates;
        Vector step = Vector::Zero();
        Vector slopes = Vector::Zero(); ///< the same step, in the basis of a pass's derivatives
    };

    void take(Projection projection);
    void propose();
    [[nodiscard]] bool turnsFlatRateAround();
    /// Which way a parameter may not go: −1, 1, or 0 if it is on no bound.
    [[nodiscard]] int blockedWay(int index) const;
    [[nodiscard]] Move solve(const Held& isHeld, double damping) const;
    /// Among the steps that cross no active bound, the one that is predicted to lower the sum of squares most.
    [[nodiscard]] Move bestMove(double damping) const;
    [[nodiscard]] double gainOf(const Vector& slopes) const
    {
        return slopes.dot(2 * m_at.gradient - m_at.curvature * slopes);
    }
    /// Sets `reached` to the point a fraction `share` along the move, clamped to the bounds. Returns true if no
    /// clamping was needed.
    bool follow(const Move& move, double share, Parameters& reached) const;

    const FitSpec* m_spec;
    double m_referenceTime;
    Iterate m_trial;
    Parameters m_best;
    Projection m_at;
    double m_damping = 1e-4;
    double m_growth = 4;
    double m_predicted = 0;
    bool m_hasBest = false;
    bool m_isSure = true; ///< whether to accept the next trial even if it is no better
    bool m_isCutShort = false;
    bool m_hasConverged = false;
    bool m_hasFailed = false;
    std::array<bool, 2> m_hasTurned{};
};

} // namespace warpfit::xpcs
