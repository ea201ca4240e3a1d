#include "core/analyses/curve_fit/search/term_order.h"

// Each change is tried, with the linear parameters solved for again, and kept only if the fit is as good to 1e-6:
// - a nonlinear parameter's sign, alone and with the phases' signs;
// - half a turn of a phase, which changes the sign of its amplitude, and then whole turns;
// - an exchange of two terms (formula_structure.cpp). The parameters that they have in common, such as a fraction, are
//   fitted again.
// The built-in `hill` takes the sign of its slope that puts top above bottom.

namespace warpfit::curve_fit {
namespace {

using Role = ParameterScale::Role;

class TermOrder {
public:
    TermOrder(CurveBatch& batch, int curve, const formula::Leaves& held, Fits& fits)
        : m_batch(batch), m_model(batch.model()), m_scales(m_model.structure.scales), m_curve(curve), m_held(held),
          m_fits(fits), m_point(fits.point(curve))
    {
    }

    void run()
    {
        for (int i = 0; i < std::ssize(m_scales); ++i) {
            if (!m_held[i] && !m_model.isLinear(i) && m_scales[i].role != Role::Position &&
                m_scales[i].role != Role::Phase && wantsOtherSign(i))
                changeSign(i);
        }
        for (int i = 0; i < std::ssize(m_scales); ++i) {
            if (!m_held[i] && m_scales[i].role == Role::Phase)
                turn(i);
        }
        for (const Exchange& pairs : m_model.structure.exchanges)
            exchange(pairs);
    }

private:
    [[nodiscard]] Numbers copyOfPoint() const { return {m_point, m_point + m_model.size()}; }
    [[nodiscard]] bool hasWrongSign(const double* point, int i) const
    {
        return point[i] * (m_model.free[i].start < 0 && m_model.free[i].start ? -1 : 1) < 0;
    }

    [[nodiscard]] bool wantsOtherSign(int i) const
    {
        if (!m_model.spec.isModel("hill") || m_model.free[i].name != "slope")
            return hasWrongSign(m_point, i);
        const Numbers values = m_model.allValues(m_point);
        return values[1] < values[0];
    }

    /// Fits from `point` with the `moved` parameters held, and then with them free. Returns whether that is as good.
    bool offer(const Numbers& point, const formula::Leaves& moved, int iterations)
    {
        const FitOutcome own = m_fits.outcomes[m_curve];
        const double limit = own.rss * (1 + 1e-6) + m_batch.roundingOf(m_curve);
        const Fits fit = fitOnHost(m_batch, m_curve, point.data(), {iterations, 1e-6, m_held | moved});
        const auto hasStayed = [&](int i) { return !moved[i] || fit.point(0)[i] == point[i]; };
        for (int i = 0; i < m_model.size(); ++i) {
            if (!(fit.outcomes.front().rss <= limit) || !hasStayed(i))
                return false;
        }
        const Effort effort{.held = m_held};
        m_fits.assign(m_curve, needsCare(own) ? m_batch.fitByQr(m_curve, fit.point(0), effort)
                                              : fitOnHost(m_batch, m_curve, fit.point(0), effort));
        m_fits.outcomes[m_curve].iterations += own.iterations;
        return true;
    }

    /// Solves for the linear parameters, and returns whether the fit is then about as good as the one so far.
    bool isPlausible(Numbers& point)
    {
        Numbers own = copyOfPoint();
        const double limit =
            1.001 * m_batch.solveLinear(m_curve, own.data(), m_held) + 1e14 * m_batch.roundingOf(m_curve);
        return m_batch.solveLinear(m_curve, point.data(), m_held) <= limit;
    }

    void changeSign(int i)
    {
        Numbers point = copyOfPoint();
        point[i] = -point[i];
        if (point[i] < m_model.lower[i] || point[i] > m_model.upper[i] ||
            (isPlausible(point) && offer(point, formula::Leaves().set(i), 10)))
            return;
        for (int phase = 0; phase < m_model.size(); ++phase) {
            if (m_scales[phase].role != Role::Phase || m_held[phase])
                continue;
            point[phase] = -point[phase];
            if (isPlausible(point) && offer(point, formula::Leaves().set(i), 10))
                return;
            point[phase] = -point[phase];
        }
    }

    void turn(int i)
    {
        const double half = pi * m_scales[i].factor;
        const double start = m_model.free[i].start.value_or(0);
        const auto wrapped = [half, centre = std::abs(start) > half ? start : 0](double phase) {
            return centre + std::remainder(phase - centre, 2 * half);
        };
        const auto wrongSigns = [this](const double* point) {
            return std::ranges::count_if(m_model.linear, [&](int k) { return hasWrongSign(point, k); });
        };
        Numbers point = copyOfPoint();
        point[i] = wrapped(point[i] + half);
        if (isPlausible(point) && wrongSigns(point.data()) < wrongSigns(m_point) &&
            offer(point, formula::Leaves().set(i), 10))
            return;
        point = copyOfPoint();
        point[i] = wrapped(point[i]);
        if (std::abs(point[i] - m_point[i]) > half)
            offer(point, formula::Leaves().set(i), 10);
    }

    void exchange(const Exchange& pairs)
    {
        const auto startsRise = [this](const std::array<int, 2>& pair) {
            const std::optional<double>& first = m_model.free[pair[0]].start;
            const std::optional<double>& second = m_model.free[pair[1]].start;
            return first && second ? *second - *first : 0;
        };
        const auto differing = std::ranges::find_if(pairs, startsRise);
        const auto [first, second] = differing == pairs.end() ? pairs.front() : *differing;
        if (!((m_point[second] - m_point[first]) * (differing == pairs.end() ? 1 : startsRise(*differing)) < 0))
            return;
        Numbers point = copyOfPoint();
        formula::Leaves moved;
        for (const auto& [i, j] : pairs) {
            if (m_held[i] || m_held[j])
                return;
            std::swap(point[i], point[j]);
            moved.set(i, !m_model.isLinear(i)).set(j, !m_model.isLinear(j));
        }
        m_batch.solveLinear(m_curve, point.data(), m_held);
        offer(point, moved, 30);
    }

    CurveBatch& m_batch;
    const CurveModel& m_model;
    const std::vector<ParameterScale>& m_scales;
    int m_curve;
    const formula::Leaves& m_held;
    Fits& m_fits;
    const double* m_point;
};

} // namespace

void putInOrder(CurveBatch& batch, int curve, const formula::Leaves& held, Fits& fits)
{
    if (fits.outcomes[curve].state != SolverState::BadStart)
        TermOrder(batch, curve, held, fits).run();
}

} // namespace warpfit::curve_fit
