#include "core/analyses/curve_fit/global/global_fit.h"

#include "core/analyses/curve_fit/global/global_report.h"
#include "core/math/statistics.h"

#include <numeric>

// A global fit alternates two steps until the second changes nothing. Levenberg-Marquardt fits the shared values
// (schur_problems.cpp). Then each curve's own parameters get the whole search of a lone fit, with the shared ones held,
// and the scale of robust noise takes a step.
//
// Given starts are tried first. The shared values are searched for if any has no start, or if the fit has under 20
// degrees of freedom or a fifth of its curves show a misfit. That search works on a sample of 24 curves for each value.
// It fits each of them alone, and starts the sample's global fit from the medians and from six of those fits. These
// numbers are tuning choices.

namespace warpfit::curve_fit {
namespace {

constexpr int loneStarts = 6;

std::vector<int> numbersUpTo(std::size_t count)
{
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

class GlobalFit {
public:
    GlobalFit(const FitWork& work, std::vector<LinkedCurves> sets)
        : problems(work, std::move(sets)), fits(problems.size(), problems.problems.size()), m_work(work),
          m_model(work.model)
    {
    }

    /// Starts from each problem's centre. `hasOwnStarts` says whether the curves' own parameters all have starts.
    void run(bool hasOwnStarts, int rounds)
    {
        const bool findsScale = m_model.spec.noise == Noise::Robust && !m_model.spec.noiseSd.fixed;
        problems.scale = m_model.spec.noise == Noise::Robust ? m_model.spec.noiseSd.fixed : std::nullopt;
        if (!hasOwnStarts || findsScale)
            searchOwn(hasOwnStarts);
        for (int round = 0; round < (findsScale ? 20 * rounds : rounds); ++round) {
            const std::optional<double> earlier = problems.scale;
            if (findsScale)
                problems.scale = std::sqrt(std::max(review.scale[0] / review.scale[1], 1e-300));
            const double rss = fitShared();
            searchOwn(true);
            if (review.totals.rss >= rss * (1 - 1e-6) &&
                (!findsScale || std::abs(earlier.value_or(0) / *problems.scale - 1) < 1e-5))
                return;
        }
        fitShared();
    }

    [[nodiscard]] bool isDoubtful() const
    {
        return review.totals.dof() < 20 + problems.size() || review.misfits > 0.2 * review.curves ||
               std::ranges::any_of(fits.outcomes, [](const FitOutcome& one) {
                   return one.state != SolverState::Converged || !(one.condition <= worstCondition);
               });
    }

    /// Less is better: the number of curves that a problem leaves out, and its rss.
    [[nodiscard]] std::pair<std::int64_t, double> scoreOf(std::size_t number) const
    {
        const std::vector<bool>& isLeftOut = problems.problems[number].isLeftOut;
        return {std::count(isLeftOut.begin(), isLeftOut.end(), true), fits.outcomes[number].rss};
    }

    SchurProblems problems;
    Fits fits;
    GlobalReview review;

private:
    /// Returns the rss of all the problems.
    double fitShared()
    {
        Trials starts{problems.size()};
        for (SchurProblems::Problem& own : problems.problems) {
            own.rss = unbounded;
            starts.add(static_cast<int>(starts.count()), own.centre.data());
        }
        fits = fitInStep(problems, starts, {300, 1e-7});
        for (std::size_t number = 0; number < starts.count(); ++number) {
            if (fits.outcomes[number].state != SolverState::BadStart)
                problems.moveTo(problems.problems[number], fits.point(number));
        }
        return std::transform_reduce(fits.outcomes.begin(), fits.outcomes.end(), 0.0, std::plus{},
                                     std::mem_fn(&FitOutcome::rss));
    }

    /// A row has the free parameters, and then the numbers of a GlobalReview.
    void addRow(CurveBatch& batch, int curve, const BestFits& best, Numbers& rows) const
    {
        GlobalReview own;
        if (best.fits.outcomes[curve].state != SolverState::BadStart) {
            const GoodnessOfFit& goodness = best.goodness[curve];
            const FitTotals totals = totalsOf(batch, curve, best, m_model.ownCount);
            const double testable = goodness.points >= 20 && totals.squares > 0 ? 1 : 0;
            own = {totals,
                   1,
                   goodness.showsMisfit() ? 1.0 : 0.0,
                   testable,
                   goodness.hasUnevenNoise() ? 1.0 : 0.0,
                   testable * totals.dof(),
                   testable * totals.squares,
                   testable > 0 ? totals.dof() * std::log(totals.squares / totals.dof()) : 0};
            if (m_model.spec.noise == Noise::Robust)
                own.scale = scaleSums(batch.evaluate(m_model.misses, curve, best.fits.point(curve)).col(0),
                                      batch.scaleOf(curve));
        }
        rows.insert(rows.end(), best.fits.point(curve), best.fits.point(curve + 1));
        std::ranges::copy(std::bit_cast<ReviewNumbers>(own), std::back_inserter(rows));
    }

    void searchOwn(bool hasStarts)
    {
        const SchurProblems::Members members = problems.membersOf(numbersUpTo(problems.problems.size()));
        const auto compute = [&](CurveBatch& batch, std::int64_t first) {
            Starts starts(batch);
            starts.held = ~(~formula::Leaves() << m_model.size()) & ~formula::Leaves() << m_model.ownCount;
            starts.given |= hasStarts ? ~(~formula::Leaves() << m_model.size()) : starts.held;
            starts.minPoints = m_model.ownCount + 1;
            starts.holdsScales = true;
            for (int curve = 0; curve < batch.count(); ++curve) {
                const auto [number, member] = members.places[first + curve];
                problems.predict(problems.problems[number], member, problems.problems[number].centre.data(),
                                 starts.points.point(curve));
            }
            const BestFits best = findBestFits(batch, std::move(starts));
            Numbers rows;
            for (int curve = 0; curve < batch.count(); ++curve)
                addRow(batch, curve, best, rows);
            return rows;
        };
        const std::size_t width = m_model.size() + ReviewNumbers().size();
        const Numbers rows = runOverCurves(
            m_work, {"Fitting each curve", members.curves, width, 5, false, false, problems.scale, compute});
        ReviewNumbers sums{};
        for (std::size_t i = 0; i < members.curves.size(); ++i) {
            const std::span<const double> row = std::span(rows).subspan(i * width, width);
            SchurProblems::Problem& own = problems.problems[members.places[i][0]];
            own.isLeftOut[members.places[i][1]] = std::isnan(row.front());
            if (!std::isnan(row.front()))
                problems.setOwn(own, members.places[i][1], row.data());
            std::ranges::transform(sums, row.last(sums.size()), sums.begin(), std::plus{});
        }
        review = std::bit_cast<GlobalReview>(sums);
    }

    using ReviewNumbers = std::array<double, sizeof(GlobalReview) / sizeof(double)>;

    const FitWork& m_work;
    const CurveModel& m_model;
};

/// For each unknown, the values that its curves give when they are fitted alone.
std::vector<Numbers> loneValues(const LinkedCurves& set, std::span<const double> points, int size)
{
    std::vector<Numbers> values(set.parameters.size());
    for (std::size_t member = 0; member < set.curves.size(); ++member) {
        for (const int unknown : set.unknownsOf(member)) {
            if (const double value = points[member * size + set.parameters[unknown]]; isFinite(value))
                values[unknown].push_back(value);
        }
    }
    return values;
}

/// The shared values of each set, from the search on a sample of its curves.
std::vector<Numbers> searchShared(const FitWork& work, const std::vector<LinkedCurves>& sets)
{
    const int size = work.model.size();
    std::vector<LinkedCurves> samples;
    Integers curves;
    for (const LinkedCurves& set : sets) {
        samples.insert(samples.end(), loneStarts + 1, set.sample(24));
        curves.insert(curves.end(), samples.back().curves.begin(), samples.back().curves.end());
    }
    const auto fitAlone = [](CurveBatch& batch, std::int64_t /*first*/) {
        Starts starts(batch);
        starts.minPoints = 1;
        return findBestFits(batch, std::move(starts)).fits.points;
    };
    const Numbers points = runOverCurves(
        work, {"Fitting some curves alone", curves, work.model.free.size(), 50, true, false, {}, fitAlone});

    GlobalFit rivals(work, samples);
    for (std::size_t first = 0, set = 0; set < sets.size(); first += samples[set++ * (loneStarts + 1)].curves.size()) {
        const std::vector<Numbers> values =
            loneValues(samples[set * (loneStarts + 1)], std::span(points).subspan(first * size), size);
        for (std::size_t k = 0; k <= loneStarts; ++k) {
            Numbers& centre = rivals.problems.problems[set * (loneStarts + 1) + k].centre;
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (!values[i].empty())
                    centre[i] = k == 0 ? median(values[i]) : values[i][(k - 1) * values[i].size() / loneStarts];
            }
        }
    }
    rivals.run(false, 1);

    std::vector<Numbers> found;
    for (std::size_t first = 0; first < samples.size(); first += loneStarts + 1) {
        std::size_t best = first;
        for (std::size_t other = first + 1; other <= first + loneStarts; ++other) {
            const auto [leftOut, rss] = rivals.scoreOf(other);
            best = std::pair(leftOut, rss * (1 + 1e-6)) < rivals.scoreOf(best) ? other : best;
        }
        found.push_back(rivals.problems.problems[best].centre);
    }
    return found;
}

} // namespace

FitRows fitGlobally(const FitWork& work)
{
    const auto haveStarts = [](std::span<const Parameter> some) {
        return std::ranges::all_of(some, [](const Parameter& one) { return one.start.has_value(); });
    };
    const std::span<const Parameter> free = work.model.free;
    const std::vector<LinkedCurves> sets = linkCurves(work.model, work.input);
    const bool isGiven = haveStarts(free.subspan(work.model.ownCount));
    GlobalFit fit(work, sets);
    if (isGiven)
        fit.run(haveStarts(free), 4);
    if (!isGiven || (work.model.spec.searches && fit.isDoubtful())) {
        std::vector<Numbers> centres = searchShared(work, sets);
        GlobalFit searched(work, sets);
        for (std::size_t set = 0; set < sets.size(); ++set)
            searched.problems.problems[set].centre = centres[set];
        searched.run(false, 4);
        bool isChanged = false;
        for (std::size_t set = 0; set < sets.size() && isGiven; ++set) {
            const auto [leftOut, rss] = searched.scoreOf(set);
            if (std::pair(leftOut, rss * (1 + 1e-6)) < fit.scoreOf(set)) {
                fit.problems.problems[set] = searched.problems.problems[set];
                isChanged = true;
            }
        }
        if (!isGiven)
            return reportGlobalFit(work, searched.problems, searched.fits, searched.review);
        if (isChanged)
            fit.run(true, 4);
    }
    return reportGlobalFit(work, fit.problems, fit.fits, fit.review);
}

} // namespace warpfit::curve_fit
