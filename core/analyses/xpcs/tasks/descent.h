#pragma once

#include "core/analyses/xpcs/settings/fit_spec.h"
#include "core/analyses/xpcs/tasks/coordinates.h"

namespace warpfit::xpcs {

/// Levenberg-Marquardt from one start. Its bounds are on the parameters, but it steps in straighter coordinates, in
/// which they are not a box.
class VariableProjection {
public:
    using Evaluate = std::function<Projection(const Iterate&)>;

    /// `spec` must outlive this.
    VariableProjection(const FitSpec& spec, double referenceTime, Iterate start);

    /// Goes on until it converges, or has evaluated so many more guesses.
    void run(const Evaluate& evaluate, int evaluations);

    [[nodiscard]] bool hasConverged() const { return m_hasConverged; }
    /// Infinite if the start gave no number.
    [[nodiscard]] double rss() const { return m_hasBest ? m_at.rss : unbounded; }
    /// The residuals' variance, roughly.
    [[nodiscard]] double variance() const;
    /// With its best scalings.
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
        Vector slopes = Vector::Zero(); ///< the same in a pass's directions
    };

    void take(Projection projection);
    void propose();
    [[nodiscard]] bool turnsFlatRateAround();
    /// Which way a parameter may not go: −1, 1, or 0 if it is on no bound.
    [[nodiscard]] int blockedWay(int index) const;
    [[nodiscard]] Move solve(const Held& isHeld, double damping) const;
    /// The best of those that leave no bound the wrong way.
    [[nodiscard]] Move bestMove(double damping) const;
    [[nodiscard]] double gainOf(const Vector& slopes) const
    {
        return slopes.dot(2 * m_at.gradient - m_at.curvature * slopes);
    }
    /// A share of the way, kept within the bounds. Returns whether that changed nothing.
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
    bool m_isSure = true; ///< that the trial is to be taken
    bool m_isCutShort = false;
    bool m_hasConverged = false;
    bool m_hasFailed = false;
    std::array<bool, 2> m_hasTurned{};
};

} // namespace warpfit::xpcs
