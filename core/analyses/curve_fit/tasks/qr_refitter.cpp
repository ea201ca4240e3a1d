#include "core/analyses/curve_fit/tasks/qr_refitter.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/engine/progress.h"
#include "core/solvers/householder.h"

// Repairs the fits that a kernel could not finish accurately. The normal equations square the Jacobian's condition
// number, so at 1e4 they lose about 8 of a double's 16 digits. From there on, or if the kernel did not converge, the
// same Levenberg-Marquardt solver continues on a QR factorisation of J, and the condition number is computed from the
// singular values of J with unit columns.
//
// A fit that is still unconverged or unidentified is tried from StartFinder's other starts, and a rival start is always
// tried. The lowest sum of squares wins. Two sums tie if they differ by at most 1e-9 of their size plus
// (1e-13·dataNorm)², which allows for rounding; a converged, well-conditioned fit then wins. These tolerances and the
// limits on iterations are tuning choices.

namespace warpfit::curve_fit {
namespace {

bool isSound(const FitOutcome& outcome)
{
    return outcome.state == SolverState::Converged && outcome.condition <= worstCondition;
}

bool isTie(const FitOutcome& a, const FitOutcome& b, double dataNorm)
{
    return std::abs(a.rss - b.rss) <= 1e-9 * b.rss + square(1e-13 * dataNorm);
}

bool isBetter(const FitOutcome& a, const FitOutcome& b, double dataNorm)
{
    if (a.state == SolverState::BadStart || b.state == SolverState::BadStart)
        return a.state != SolverState::BadStart;
    const auto rank = [](const FitOutcome& one) { return std::pair(isSound(one), one.state != SolverState::GaveUp); };
    return isTie(a, b, dataNorm) ? rank(a) > rank(b) : a.rss < b.rss;
}

/// Replaces fit number `index` by `fit` if `isTaken`. The iterations of both are added up in either case.
void offer(const Fits& fit, bool isTaken, Fits& fits, std::size_t index)
{
    const int iterations = fits.outcomes[index].iterations + fit.outcomes.front().iterations;
    if (isTaken) {
        fits.outcomes[index] = fit.outcomes.front();
        std::ranges::copy(fit.points, fits.point(index));
        std::ranges::copy(fit.inverses, fits.inverse(index));
    }
    fits.outcomes[index].iterations = iterations;
}

} // namespace

void QrRefitter::review(const CurvePart& curve, const StartFinder::Starts& starts, StartFinder& finder, Fits& fits,
                        std::size_t index)
{
    const FitOutcome& outcome = fits.outcomes[index];
    if (needsCare(outcome))
        resume(curve, fits, index, 2000);
    std::vector<Numbers> others = isSound(outcome) ? std::vector<Numbers>() : finder.others(curve);
    if (!starts.rival.empty())
        others.push_back(starts.rival);
    for (const Numbers& start : others) {
        const Fits other = fitFrom(curve, start.data(), 300);
        offer(other, isBetter(other.outcomes.front(), outcome, m_model.dataNorm(curve)), fits, index);
    }
    if (const Numbers start = finder.inStartOrder(curve, starts.first.data(), fits.point(index)); !start.empty()) {
        const Fits other = fitFrom(curve, start.data(), 100);
        offer(other, !isBetter(outcome, other.outcomes.front(), m_model.dataNorm(curve)), fits, index);
    }
    clearRoundingErrors(curve, fits, index);
}

void QrRefitter::clearRoundingErrors(const CurvePart& curve, Fits& fits, std::size_t index)
{
    const double rounding = square(1e-13 * m_model.dataNorm(curve));
    if (!(fits.outcomes[index].rss <= rounding))
        return;
    Numbers point(fits.point(index), fits.point(index + 1));
    for (const int i : m_model.linear)
        point[i] = square(point[i]) <= rounding * fits.inverse(index)[i * (m_view.size + 1)] ? 0 : point[i];
    const Fits cleared = fitFrom(curve, point.data(), 1);
    const FitOutcome& outcome = cleared.outcomes.front();
    offer(cleared, outcome.rss <= rounding && outcome.condition > worstCondition, fits, index);
}

void QrRefitter::resume(const CurvePart& curve, Fits& fits, std::size_t index, int maxIterations)
{
    if (fits.outcomes[index].state != SolverState::BadStart)
        offer(fitFrom(curve, fits.point(index), maxIterations), true, fits, index);
}

Fits QrRefitter::fitFrom(const CurvePart& curve, const double* start, int maxIterations)
{
    PackedPoints packed = m_model.residuals.pack(curve, m_runner, m_storage);
    packed.pieces.front().dataNorm = m_model.dataNorm(curve);
    return withCapacity(m_view.size, [&]<int capacity>() { return solve<capacity>(packed, start, maxIterations); });
}

template <int capacity>
Fits QrRefitter::solve(const PackedPoints& packed, const double* start, int maxIterations)
{
    constexpr std::int64_t atOnce = 1024;
    const int size = m_view.size;
    m_outputs.resize((size + 1) * atOnce);
    std::array<double*, capacity + 1> columns{};
    for (int i = 0; i <= size; ++i)
        columns[i] = &m_outputs[i * atOnce];

    const Piece& piece = packed.pieces.front();
    LevenbergMarquardt<capacity> solver({size, m_view.lower, m_view.upper, piece.dataNorm, maxIterations}, start);
    while (solver.state() == SolverState::Running) {
        RunningQr qr(size);
        for (formula::Points points = packed.of(0); points.first < piece.count; points.first += atOnce) {
            throwIfStopped(m_stop);
            points.count = std::min(atOnce, piece.count - points.first);
            m_runner.evaluate(m_view.tape, solver.trial(), points, columns.data());
            qr.add(columns.data(), points.count);
        }
        solver.take(qr.system<capacity>(), qr.rss());
    }

    Fits fit(size, 1);
    fit.outcomes.front() = report(solver, size, fit.point(0), fit.inverse(0));
    if (solver.state() == SolverState::BadStart)
        return fit;
    TriangularSystem<capacity> system{};
    solver.findFreeSystem(system);
    Numbers unitColumns(static_cast<std::size_t>(size) * size);
    for (int j = 0; j < size; ++j) {
        for (int i = 0; i <= j; ++i)
            unitColumns[j * size + i] = system.r[i][j] / system.norm(j);
    }
    fit.outcomes.front().condition = conditionNumber(unitColumns, size);
    return fit;
}

} // namespace warpfit::curve_fit
