#include "core/analyses/curve_fit/search/best_fit.h"

#include "core/analyses/curve_fit/search/candidates.h"
#include "core/analyses/curve_fit/search/peak_search.h"
#include "core/analyses/curve_fit/search/term_order.h"

// Finds the best fit of each curve of a batch. Each step is taken for all the curves that need it at once, so that its
// passes run on the device.
//
// Parameters without a start take the best of a few candidates (candidates.cpp), with the linear ones and any
// amplitudes solved for. The fit from there stands if it is sound and not doubtful, and at most one parameter was
// drawn. Otherwise up to four rounds follow, or eight for over three nonlinear parameters. In each, four groups of 8
// candidates for each nonlinear parameter are ranked, and the best of each group is fitted roughly. A curve leaves the
// search when its fit is no longer doubtful, or when three fits agree and nothing but the few points speaks against
// them.
//
// A fit must be better by 1e-6 to replace another, unless only it is sound. An alias counts as 1% worse. The normal
// equations square the Jacobian's condition number, so a fit that is ill-conditioned or did not converge goes on by QR
// on the host, after a fit in logarithms if it ran out of steps. All these numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

constexpr int rounds = 4;
constexpr int tries = 4;

bool isSound(const FitOutcome& outcome)
{
    return outcome.state == SolverState::Converged && outcome.condition <= worstCondition;
}

std::vector<int> nonlinearOf(const CurveModel& model, const formula::Leaves& known)
{
    std::vector<int> drawn;
    for (int i = 0; i < std::ssize(model.structure.scales); ++i) {
        if (!known[i] && !model.isLinear(i))
            drawn.push_back(i);
    }
    return drawn;
}

/// The sums of squares that one Gauss-Newton step in the parameters that are not `held` would leave. That is exact for
/// a factor times a sum of amplitudes.
Numbers leftAfterStep(CurveBatch& batch, const Trials& trials, const formula::Leaves& held)
{
    const Numbers sums = batch.sums(trials);
    Numbers left(trials.count());
    withCapacity(batch.size(), [&]<int capacity>() {
        for (std::size_t trial = 0; trial < left.size(); ++trial) {
            const double* own = &sums[trial * sumCount(batch.size())];
            TriangularSystem<capacity> system;
            system.factorise(batch.size(), own);
            left[trial] = own[0];
            for (int i = 0; i < batch.size(); ++i) {
                if (held[i] || system.r[i][i] == 0)
                    system.hold(i);
                left[trial] -= square(system.c[i]);
            }
            left[trial] = isFinite(left[trial]) ? left[trial] : unbounded;
        }
    });
    return left;
}

/// For each of the curves, the best candidate of each group. `base` has a point for every curve of the batch.
Trials bestCandidates(CurveBatch& batch, Candidates& candidates, std::span<const int> curves, const double* base,
                      const formula::Leaves& known, int round, int groups)
{
    const std::vector<int> drawn = nonlinearOf(batch.model(), known);
    const bool hasWaves =
        std::ranges::count(batch.model().structure.scales, ParameterScale::Role::Frequency, &ParameterScale::role) > 0;
    const int each = std::clamp(8 * static_cast<int>(drawn.size()), 1, 96) * (hasWaves ? 2 : 1);
    const bool hasAmplitudes = !drawn.empty() && (batch.model().amplitudes & ~known).any();
    formula::Leaves shapes = known;
    for (const int i : drawn)
        shapes[i] = !batch.model().amplitudes[i];
    Trials best{batch.size()};
    Trials all{batch.size()};
    for (const int curve : curves) {
        candidates.add(curve, base + std::ptrdiff_t{curve} * batch.size(), drawn, round, groups * each, all);
        if (curve != curves.back() && all.count() + std::size_t{1} * groups * each <= maxTrialsAtOnce)
            continue;
        Numbers left = batch.solveLinear(all, known);
        if (hasAmplitudes)
            left = leftAfterStep(batch, all, shapes);
        for (std::size_t i = 0; i < left.size(); ++i)
            left[i] = batch.model().isSensible(all.point(i)) ? left[i] : unbounded;
        for (auto first = left.begin(); first != left.end(); first += each) {
            const std::size_t trial = std::min_element(first, first + each) - left.begin();
            best.add(all.problems[trial], all.point(trial));
        }
        all = {batch.size()};
    }
    if (hasAmplitudes) {
        const Fits scaled = batch.fit(best, {12, 1e-2, shapes});
        std::ranges::transform(scaled.points, best.points, best.points.begin(),
                               [](double value, double old) { return std::isnan(value) ? old : value; });
    }
    return best;
}

class Search {
public:
    Search(CurveBatch& batch, const Starts& starts)
        : m_batch(batch), m_model(batch.model()), m_starts(starts), m_held(starts.held),
          m_candidates(batch), m_best{{batch.size(), starts.points.count()}, std::vector<GoodnessOfFit>(batch.count())},
          m_fits(m_best.fits)
    {
    }

    BestFits run() &&
    {
        Trials firsts{m_batch.size()};
        for (int curve = 0; curve < m_batch.count(); ++curve) {
            if (m_batch.part(curve).count >= m_starts.minPoints)
                firsts.add(curve, m_starts.points.point(curve));
        }
        const Fits fits = m_batch.fit(firsts, {.held = m_held});
        for (std::size_t i = 0; i < firsts.count(); ++i) {
            m_fits.assign(firsts.problems[i], fits, i);
            resume(firsts.problems[i], m_starts.given == m_held && m_model.spec.searches ? 100 : 2000);
            review(firsts.problems[i]);
        }
        if (m_model.spec.searches)
            search(firsts.problems);
        const bool settles = m_model.spec.noise == Noise::Robust && !m_starts.holdsScales;
        if (settles)
            settleScales(m_batch, m_fits);
        for (const int curve : firsts.problems) {
            putInOrder(m_batch, curve, m_held, m_fits);
            clearRoundingErrors(curve);
            if (settles)
                review(curve);
        }
        return std::move(m_best);
    }

private:
    void review(int curve) { m_best.goodness[curve] = goodnessOf(m_batch, curve, m_fits.point(curve)); }

    void replace(int curve, const Fits& others, std::size_t which)
    {
        const int earlier = m_fits.outcomes[curve].iterations;
        m_fits.assign(curve, others, which);
        m_fits.outcomes[curve].iterations += earlier;
    }

    void resume(int curve, int iterations)
    {
        if (m_fits.outcomes[curve].state == SolverState::GaveUp) {
            if (const Fits far = fitInLogarithms(m_batch, curve, m_fits.point(curve), {100, 1e-4, m_held});
                far.outcomes.front().rss < m_fits.outcomes[curve].rss)
                std::ranges::copy(far.points, m_fits.point(curve));
        }
        if (needsCare(m_fits.outcomes[curve]) && m_fits.outcomes[curve].state != SolverState::BadStart)
            replace(curve, m_batch.fitByQr(curve, m_fits.point(curve), {.maxIterations = iterations, .held = m_held}),
                    0);
    }

    [[nodiscard]] double scoreOf(int curve, const Fits& fits, std::size_t which)
    {
        const double rss = fits.outcomes[which].rss + m_batch.roundingOf(curve);
        return std::isnan(rss) || (&fits != &m_fits && !m_model.isSensible(fits.point(which)))
                   ? unbounded
                   : rss * (m_candidates.isAlias(curve, fits.point(which)) ? 1.01 : 1);
    }

    /// Takes fit number `which` of `others` if it is better than the curve's own.
    void offer(int curve, const Fits& others, std::size_t which)
    {
        const double own = scoreOf(curve, m_fits, curve);
        const double other = scoreOf(curve, others, which);
        const double slack = 1e-6 * other + m_batch.roundingOf(curve);
        if (other + slack < own ||
            (other < own + slack && isSound(others.outcomes[which]) && !isSound(m_fits.outcomes[curve]))) {
            replace(curve, others, which);
            resume(curve, 300);
            review(curve);
        }
    }

    [[nodiscard]] bool showsTrouble(int curve)
    {
        return !isSound(m_fits.outcomes[curve]) || m_best.goodness[curve].showsMisfit() ||
               m_candidates.isAlias(curve, m_fits.point(curve));
    }

    [[nodiscard]] bool isDoubtful(int curve)
    {
        return m_best.goodness[curve].isDoubtful(m_batch.size() - static_cast<int>(m_held.count())) ||
               showsTrouble(curve);
    }

    void search(std::vector<int> curves)
    {
        const auto isSettled = [this](int curve) { return !isDoubtful(curve); };
        if (nonlinearOf(m_model, m_starts.given).size() < 2 || m_model.spec.isModel("peaks"))
            std::erase_if(curves, isSettled);
        if (m_model.spec.isModel("peaks") && (m_starts.given & ~m_held).any() && !curves.empty()) {
            PeakSearch peaks(m_model.spec);
            for (const int curve : curves) {
                Numbers point(m_starts.points.point(curve), m_starts.points.point(curve + 1));
                peaks.findStart(m_batch, curve, m_held, point.data());
                offer(curve, fitOnHost(m_batch, curve, point.data(), {.held = m_held}), 0);
            }
            std::erase_if(curves, isSettled);
        }
        const std::size_t drawn = nonlinearOf(m_model, m_held).size();
        const bool isForPeakSearch = m_model.spec.isModel("peaks") && m_model.spec.builtin->choice.terms > 2;
        for (int round = 0; round < (drawn > 3 ? 2 : 1) * rounds && !curves.empty() && !isForPeakSearch; ++round) {
            const std::vector<int> agreeing = tryCandidates(curves, round);
            std::erase_if(curves, [&](int curve) {
                return drawn == 0 || isSettled(curve) ||
                       (agreeing[curve] >= 3 &&
                        (drawn == 1 || (round > 0 && (round >= rounds || !showsTrouble(curve)))));
            });
        }
        for (const int curve : curves) {
            if (m_fits.outcomes[curve].state == SolverState::GaveUp)
                resume(curve, 1000);
        }
    }

    /// One round. Returns, for each curve of the batch, how many of its fits were about as good as its best.
    std::vector<int> tryCandidates(const std::vector<int>& curves, int round)
    {
        Numbers base = m_starts.points.points;
        for (const int curve : curves) {
            if (m_fits.outcomes[curve].state != SolverState::BadStart)
                std::copy_n(m_fits.point(curve), m_batch.size(), base.begin() + std::ptrdiff_t{curve} * m_batch.size());
        }
        const Trials starts = bestCandidates(m_batch, m_candidates, curves, base.data(), m_held, round, tries);
        const Fits rough = m_batch.fit(starts, {25, 1e-2, m_held});
        std::vector<int> agreeing(m_batch.count());
        Trials promising{m_batch.size()};
        for (std::size_t i = 0; i < curves.size(); ++i) {
            const int curve = curves[i];
            std::array<double, tries + 1> scores{};
            for (int k = 0; k < tries; ++k)
                scores.at(k) = scoreOf(curve, rough, i * tries + k);
            scores.back() = scoreOf(curve, m_fits, curve);
            const double least = std::ranges::min(scores);
            agreeing[curve] =
                static_cast<int>(std::ranges::count_if(scores, [least](double one) { return one < 1.001 * least; }));
            const std::size_t best = std::min_element(scores.begin(), scores.end() - 1) - scores.begin();
            const bool hasEnded = rough.outcomes[i * tries + best].state == SolverState::Converged;
            if (isFinite(scores.at(best)) &&
                (scores.at(best) < scores.back() || !hasEnded || !isSound(m_fits.outcomes[curve])))
                promising.add(curve, rough.point(i * tries + best));
        }
        const Fits fine = m_batch.fit(promising, {.held = m_held});
        for (std::size_t i = 0; i < promising.count(); ++i)
            offer(promising.problems[i], fine, i);
        return agreeing;
    }

    /// In an exact fit, sets to 0 any linear parameter that is only rounding error, if that shows the fit to be
    /// unidentified. Such an amplitude would make the parameters of its term look determined.
    void clearRoundingErrors(int curve)
    {
        const double rounding = m_batch.roundingOf(curve);
        if (!(m_fits.outcomes[curve].rss <= rounding))
            return;
        Numbers point(m_fits.point(curve), m_fits.point(curve + 1));
        for (const int i : m_model.linear)
            point[i] = !m_held[i] && square(point[i]) <= rounding * m_fits.inverse(curve)[i * (m_batch.size() + 1)]
                           ? 0
                           : point[i];
        const Fits cleared = m_batch.fitByQr(curve, point.data(), {.maxIterations = 1, .held = m_held});
        if (cleared.outcomes.front().rss <= rounding && cleared.outcomes.front().condition > worstCondition)
            replace(curve, cleared, 0);
    }

    CurveBatch& m_batch;
    const CurveModel& m_model;
    const Starts& m_starts;
    formula::Leaves m_held;
    Candidates m_candidates;
    BestFits m_best;
    Fits& m_fits;
};

} // namespace

Starts::Starts(const CurveBatch& batch) : points{batch.size()}, minPoints(batch.size() + 1)
{
    Numbers point;
    for (const Parameter& parameter : batch.model().free) {
        given[point.size()] = parameter.start.has_value();
        point.push_back(parameter.firstGuess());
    }
    for (int curve = 0; curve < batch.count(); ++curve)
        points.add(curve, point.data());
}

void completeStarts(CurveBatch& batch, Starts& starts)
{
    if (static_cast<int>(starts.given.count()) == batch.size())
        return;
    std::vector<int> curves;
    for (int curve = 0; curve < batch.count(); ++curve) {
        if (batch.part(curve).count >= starts.minPoints)
            curves.push_back(curve);
    }
    if (batch.model().spec.isModel("peaks")) {
        PeakSearch peaks(batch.model().spec);
        for (const int curve : curves)
            peaks.findStart(batch, curve, starts.given, starts.points.point(curve));
        return;
    }
    Candidates candidates(batch);
    const Trials best = bestCandidates(batch, candidates, curves, starts.points.points.data(), starts.given, 0, 1);
    for (std::size_t i = 0; i < best.count(); ++i)
        std::copy_n(best.point(i), batch.size(), starts.points.point(best.problems[i]));
}

BestFits findBestFits(CurveBatch& batch, Starts starts)
{
    completeStarts(batch, starts);
    return Search(batch, starts).run();
}

void settleScales(CurveBatch& batch, Fits& fits)
{
    if (batch.model().spec.noiseSd.fixed)
        return;
    Numbers scales(batch.count());
    Trials moving{batch.size()};
    for (int curve = 0; curve < batch.count(); ++curve) {
        scales[curve] = batch.scaleOf(curve);
        if (fits.outcomes[curve].state != SolverState::BadStart)
            moving.add(curve, fits.point(curve));
    }
    for (int round = 0; round < 100 && moving.count() > 0; ++round) {
        Trials next{batch.size()};
        for (const int curve : moving.problems) {
            const CurveBatch::Outputs misses = batch.evaluate(batch.model().misses, curve, fits.point(curve));
            double scale = scales[curve];
            for (int step = 0; step < 4; ++step) {
                const auto [squares, weights] = scaleSums(misses.col(0), scale);
                scale = std::sqrt(std::max({squares / weights, batch.roundingOf(curve), 1e-300}));
            }
            if (std::abs(scale / scales[curve] - 1) > 1e-6) {
                scales[curve] = scale;
                next.add(curve, fits.point(curve));
            }
        }
        batch.setScales(scales);
        const Fits refitted = batch.fit(next, {});
        for (std::size_t i = 0; i < next.count(); ++i) {
            const int earlier = fits.outcomes[next.problems[i]].iterations;
            fits.assign(next.problems[i], refitted, i);
            fits.outcomes[next.problems[i]].iterations += earlier;
        }
        moving = std::move(next);
    }
}

Fits localOptima(CurveBatch& batch, int curve, const double* best)
{
    Candidates candidates(batch);
    Numbers base(std::size_t{1} * batch.count() * batch.size());
    std::copy_n(best, batch.size(), base.begin() + std::ptrdiff_t{curve} * batch.size());
    return batch.fit(bestCandidates(batch, candidates, std::array{curve}, base.data(), {}, 0, rounds * tries),
                     {50, 1e-3});
}

} // namespace warpfit::curve_fit
