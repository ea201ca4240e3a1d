#include "core/analyses/xpcs/tasks/descent.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

// Bounded Levenberg-Marquardt on the problem that variable projection leaves (projection.cpp). In the coordinates of
// coordinates.h, scaled to unit curvature, a step solves
//   (JᵀJ + λ·I)·s = Jᵀr,   and predicts that the sum of squares falls by 2·sᵀJᵀr − sᵀJᵀJ·s.
// After an accepted step with the gain ratio ρ, λ is multiplied by max(1 − (2ρ − 1)³, 0.02). This is Nielsen's rule
// (1999), with 0.02 in place of his 1/3. After successive rejections λ grows by 4, 8, 16 and so on. For parameters on a
// bound, every combination of holding and releasing them is solved, and the best feasible step is taken. A step that
// crosses a bound is shortened by bisection.
//
// The fit has converged when the undamped step is under 0.01 standard errors (0.003 with a robust loss), or when a
// rejected step predicted a fall of under 1e-6 residual variances, or λ exceeds 1e12. These thresholds, the other
// limits on λ and the floor on an exponent's scale are tuning choices.

namespace warpfit::xpcs {
namespace {

constexpr double minDamping = 1e-11;

} // namespace

VariableProjection::VariableProjection(const FitSpec& spec, double referenceTime, Iterate start)
    : m_spec(&spec), m_referenceTime(referenceTime), m_trial(std::move(start)), m_best(m_trial.parameters)
{
}

void VariableProjection::run(const Evaluate& evaluate, int evaluations)
{
    for (; evaluations > 0 && !m_hasConverged && !m_hasFailed; --evaluations)
        take(evaluate(m_trial));
}

double VariableProjection::variance() const
{
    return std::max(m_at.rss / std::max(m_at.degrees(), 1.0), 1e-26);
}

void VariableProjection::take(Projection projection)
{
    const bool isFinite =
        std::isfinite(projection.rss) && projection.curvature.allFinite() && projection.gradient.allFinite();
    const double gain = isFinite ? rss() - projection.rss : -unbounded;
    if (isFinite && (m_isSure || gain > (m_isCutShort ? -1e-6 * variance() : 0))) {
        if (!m_isSure && !m_isCutShort) // Nielsen's rule, with a faster fall
            m_damping = std::max(m_damping * std::max(1 - std::pow(2 * std::min(gain / m_predicted, 1.0) - 1, 3), 0.02),
                                 minDamping);
        m_growth = 4;
        m_best = m_trial.parameters;
        m_at = std::move(projection);
        m_hasBest = true;
    } else {
        m_hasFailed = !m_hasBest;
        m_damping = std::max(m_damping, 1e-7) * std::exchange(m_growth, 2 * m_growth);
        // No step helps at a kink, where a rate meets its floor.
        m_hasConverged = m_hasBest && (m_damping > 1e12 || (!m_isCutShort && m_predicted < 1e-6 * variance()));
    }
    m_isSure = false;
    if (!m_hasConverged && !m_hasFailed)
        propose();
}

void VariableProjection::propose()
{
    // A step of one standard error lowers the sum of squares by one residual variance. Reweighting for a robust loss
    // converges slowly, so it has a tighter tolerance.
    const bool isRobust = m_spec->loss != Loss::Linear;
    const double enough = square(isRobust ? 0.003 : 0.01) * variance();
    if (gainOf(bestMove(minDamping).slopes) < enough) {
        m_trial = best();
        m_isSure = m_at.scalingGain > (isRobust ? enough : 1e7 * m_at.rss) || turnsFlatRateAround();
        m_hasConverged = !m_isSure;
        return;
    }

    const Move move = bestMove(m_damping);
    double share = 1;
    m_isCutShort = !follow(move, share, m_trial.parameters);
    if (m_isCutShort) { // bisect to just past the first bound, so that clamping lands on it
        double inside = 0;
        for (int round = 0; round < 50; ++round) {
            const double middle = (inside + share) / 2;
            (follow(move, middle, m_trial.parameters) ? inside : share) = middle;
        }
        follow(move, share, m_trial.parameters);
    }
    m_predicted = gainOf(share * move.slopes);
    m_trial.scalings = m_at.scalings(m_trial.scalings.size(), share * move.slopes);
}

/// If a rate's amplitude is 0, its exponent has no effect, and an exponent of the other sign may let the amplitude grow
/// again. Proposes that once for each rate, and returns whether it did.
bool VariableProjection::turnsFlatRateAround()
{
    for (const Rate rate : {Diffusion, Shear}) {
        const ParameterSpec& exponent = m_spec->parameters[rate + exponentPart];
        if (m_best[rate] == 0 && !m_spec->parameters[rate].isFixed && !exponent.isFixed &&
            !std::exchange(m_hasTurned.at(rate / partsOfRate), true)) {
            m_trial.parameters[rate + exponentPart] = exponent.clamped(m_best[rate + exponentPart] > 0 ? -0.5 : 0.5);
            return true;
        }
    }
    return false;
}

int VariableProjection::blockedWay(int index) const
{
    const ParameterSpec& spec = m_spec->parameters[index];
    const double value = m_best[index];
    if (spec.isOnBound(value))
        return value <= spec.lower ? -1 : 1;
    if (!spec.isFixed && index % partsOfRate == exponentPart && std::abs(value) == minExponent)
        return value > 0 ? -1 : 1;
    return 0;
}

VariableProjection::Move VariableProjection::solve(const Held& isHeld, double damping) const
{
    Move move{isHeld, Coordinates::around(m_best, isHeld, m_referenceTime)};
    Square directions = move.coordinates.toSlopes(m_best);
    Vector scales = (directions.transpose() * m_at.curvature * directions).diagonal().cwiseMax(0).cwiseSqrt();
    for (const Rate rate : {Diffusion, Shear}) {
        // A nearly constant rate hardly depends on its exponent, whose step would be huge without this floor.
        const double level =
            m_best[rate] * std::pow(m_referenceTime, m_best[rate + exponentPart]) + m_best[rate + offsetPart];
        const double least = 0.1 * std::abs(level) * std::sqrt(std::max(m_at.curvature(rate + 2, rate + 2), 0.0));
        scales(rate + exponentPart) = std::max(scales(rate + exponentPart), least);
    }
    for (int i = 0; i < slopeCount; ++i)
        scales(i) = isHeld[i] || !(scales(i) > 1e-150) ? 0 : 1 / scales(i);
    directions *= scales.asDiagonal();
    const Square system = directions.transpose() * m_at.curvature * directions + damping * Square::Identity();
    const Vector scaled = system.ldlt().solve(directions.transpose() * m_at.gradient);
    move.step = scales.cwiseProduct(scaled);
    move.slopes = directions * scaled;
    return move;
}

VariableProjection::Move VariableProjection::bestMove(double damping) const
{
    unsigned blocked = 0;
    for (int i = 0; i < slopeCount; ++i)
        blocked |= blockedWay(i) != 0 ? 1U << i : 0;
    Move best;
    for (unsigned held = blocked;; held = (held - 1) & blocked) {
        Held isHeld{};
        for (int i = 0; i < slopeCount; ++i)
            isHeld[i] = m_spec->parameters[i].isFixed || (held >> i & 1U) != 0;
        const Move move = solve(isHeld, damping);
        const Vector change = move.coordinates.toParameters(m_best) * move.step;
        bool staysInside = true;
        for (int i = 0; i < slopeCount; ++i)
            staysInside = staysInside && (isHeld[i] || blockedWay(i) * change(i) <= 0);
        if (held == blocked || (staysInside && gainOf(move.slopes) > gainOf(best.slopes)))
            best = move;
        if (held == 0)
            return best;
    }
}

bool VariableProjection::follow(const Move& move, double share, Parameters& reached) const
{
    bool isInside = true;
    Vector z = move.coordinates.of(m_best) + share * move.step;
    for (const Rate rate : {Diffusion, Shear}) {
        const double side = std::copysign(1.0, m_best[rate + exponentPart]);
        if (move.coordinates.formOf(rate) == RateForm::Bent && side * z(rate + exponentPart) < minExponent) {
            z(rate + exponentPart) = side * minExponent;
            isInside = false;
        }
    }
    reached = move.coordinates.at(z);
    for (int i = 0; i < slopeCount; ++i) {
        const double kept = move.isHeld[i] ? m_best[i] : m_spec->parameters[i].clamped(reached[i]);
        isInside = isInside && (move.isHeld[i] || kept == reached[i]);
        reached[i] = kept;
    }
    return isInside;
}

} // namespace warpfit::xpcs
