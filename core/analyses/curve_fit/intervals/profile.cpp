#include "core/analyses/curve_fit/intervals/profile.h"

// Profile limits (Bates and Watts 1988, chapter 6), to 1% of their distance from the estimate.
//
// Most are found by jumps, which run on the device. At a point, the linearised problem has elliptical contours. The
// jump goes to the point of the wanted contour that is furthest along the quantity's gradient g, which is the
// Gauss-Newton step plus a multiple of (JᵀJ)⁻¹g (after Venzon and Moolgavkar 1988, Appl. Statist. 37, 87). The first
// jump gives Wald's limit, and two more are usual. The last jump is the one that moves the quantity by under 4% of the
// distance, since the error that it leaves is of the second order.
//
// A limit whose jumps leave the bounds or do not settle in six is found on the host. The quantity walks outward in
// doubling steps with the others fitted again, and the step that crosses the contour is then narrowed by interpolation.
// It nears 0 in quarters, since a longer step could land on a mirror image of the fit beyond a barrier.
// A derived value is moved by a penalty on its distance from the goal. Whatever its weight, the optimum lies on the
// profile. An end is open if the walk gets a thousand times as far as the estimate's size and its Wald interval.

namespace warpfit::curve_fit {
namespace {

struct Limit {
    ProfileTarget target;
    double side = 1;
    double estimate = 0;
    double wald = 0; ///< the half-width of that interval
    double value = notANumber;
};

bool isOnBound(const LeastSquaresProblem& problem, const double* point, int i)
{
    return point[i] <= problem.lower[i] || point[i] >= problem.upper[i];
}

bool isWithinBounds(const LeastSquaresProblem& problem, const double* point)
{
    bool isWithin = true;
    for (int i = 0; i < problem.size; ++i)
        isWithin = isWithin && point[i] >= problem.lower[i] && point[i] <= problem.upper[i];
    return isWithin;
}

/// Moves `point` by one jump. Returns whether the jumps should go on, and sets the limit's value if they have settled.
template <int capacity>
bool jump(Objective& objective, const double* sums, double contour, Limit& limit, double* point)
{
    const LeastSquaresProblem problem = objective.problem(limit.target.problem);
    TriangularSystem<capacity> whole;
    whole.factorise(problem.size, sums);
    TriangularSystem<capacity> system = whole;
    SolverVector<capacity> gradient(problem.size);
    const double value = objective.quantityAt(limit.target.problem, limit.target.quantity, point, gradient.data());
    SolverVector<capacity> along = gradient;
    for (int i = 0; i < problem.size; ++i) {
        if (isOnBound(problem, point, i)) {
            // The walk can free a parameter that would leave its bound.
            if (problem.lower[i] < problem.upper[i] &&
                (gradient[i] != 0 || whole.descent(i) * (point[i] <= problem.lower[i] ? 1 : -1) > 0))
                return false;
            system.hold(i);
        }
    }
    SolverVector<capacity> step(problem.size);
    system.solve(step.data());
    system.multiplyByInverse(along.data());
    double variance = 0;
    for (int i = 0; i < problem.size; ++i)
        variance += gradient[i] * along[i];
    const double gain = whole.gain(step.data());
    const double reach = limit.side * std::sqrt((contour - sums[0] + gain) / variance);
    double change = 0;
    for (int i = 0; i < problem.size; ++i) {
        step[i] += reach * along[i];
        point[i] += step[i];
        change += gradient[i] * step[i];
    }
    if (!isWithinBounds(problem, point))
        return false;
    const double distance = limit.side * (value + change - limit.estimate);
    double length = 0; // of the step, as the squared change of the residuals
    for (int i = 0; i < problem.size; ++i)
        length += 2 * whole.descent(i) * step[i];
    length -= whole.gain(step.data());
    if (!(std::abs(change) < 0.04 * std::min(distance, limit.wald) && length < 0.01 * limit.target.rise))
        return true;
    limit.value = value + change;
    return false;
}

class Walk {
public:
    Walk(Objective& objective, const Fits& fits, const Limit& limit)
        : m_objective(objective), m_limit(limit), m_problem(limit.target.problem), m_quantity(limit.target.quantity),
          m_least(fits.outcomes[m_problem].rss),
          m_gradient(objective.size()), m_inside{{fits.point(m_problem), fits.point(m_problem + 1)}, limit.estimate, 0},
          m_before(m_inside)
    {
        const LeastSquaresProblem problem = objective.problem(m_problem);
        m_bound = m_quantity < problem.size ? (limit.side > 0 ? problem.upper : problem.lower)[m_quantity]
                                            : limit.side * unbounded;
    }

    double run()
    {
        const double side = m_limit.side;
        const double size = std::abs(m_limit.estimate);
        double step = std::min(m_limit.wald, std::max(size, 1e-3 * m_limit.wald)) / 4;
        std::optional<Place> outside;
        for (int round = 0; round < 80; ++round) {
            const double gone = std::abs(m_inside.value - m_limit.estimate);
            if (side * (m_bound - m_inside.value) <= 1e-6 * gone)
                return m_bound;
            if (!outside && gone > 1e3 * (size + m_limit.wald))
                return notANumber;
            double goal = m_inside.value + side * step;
            goal = side * (goal - m_bound) < 0 ? goal : std::lerp(m_inside.value, m_bound, 0.9);
            if (goal * m_inside.value <= 0 && std::abs(m_inside.value) > 1e-3 * size)
                goal = m_inside.value / 4;
            if (outside) {
                const double share = (1 - m_inside.height) / (outside->height - m_inside.height);
                if (std::abs(outside->value - m_inside.value) <
                    0.01 * std::min(gone, std::abs(m_inside.value) + 1e-3 * gone)) {
                    // The fit there may only have failed, which one from so near would not.
                    if (outside->height > 1.1 && takeIfInside(placeAt(outside->value))) {
                        outside.reset();
                        continue;
                    }
                    return std::lerp(m_inside.value, outside->value, share);
                }
                goal = std::lerp(m_inside.value, outside->value, clamp(share, 0.15, 0.85));
            }
            const double earlier = m_inside.value;
            Place place = placeAt(goal);
            if (place.height <= 1 && !(side * (place.value - earlier) > 1e-4 * std::abs(goal - earlier)))
                return earlier; // a derived value that the bounds let go no further
            if (takeIfInside(place))
                step = std::max(2 * std::abs(m_inside.value - earlier), gone);
            else
                outside = std::move(place);
        }
        return outside ? m_inside.value : notANumber;
    }

private:
    struct Place {
        Numbers point;
        double value;
        double height; ///< the root of the rise, over that of the wanted rise
        bool isConverged = false;
    };

    bool takeIfInside(const Place& place)
    {
        if (place.height <= 1)
            m_before = std::exchange(m_inside, place);
        return place.height <= 1;
    }

    /// The fit starts on the line through the last two places. If that fails or ends outside, it starts on their line
    /// in logarithms, and then from the last place.
    Place placeAt(double goal)
    {
        Numbers ahead = m_inside.point;
        const double share = (goal - m_inside.value) / (m_inside.value - m_before.value);
        for (std::size_t i = 0; i < ahead.size() && isFinite(share); ++i)
            ahead[i] += share * (ahead[i] - m_before.point[i]);
        Place best = fitFrom(ahead, goal, fitOnHost);
        const auto offer = [&best](Place other) { best = other.height < best.height ? std::move(other) : best; };
        if (best.isConverged && best.height <= 1.1)
            return best;

        const double power = std::log(goal / m_inside.value) / std::log(m_inside.value / m_before.value);
        for (std::size_t i = 0; i < ahead.size(); ++i) {
            const double factor = std::pow(m_inside.point[i] / m_before.point[i], power);
            ahead[i] = m_inside.point[i] * (factor > 0 && isFinite(factor) ? factor : 1);
        }
        offer(fitFrom(ahead, goal, fitInLogarithms));
        if (best.height > 1.1 && isFinite(share))
            offer(fitFrom(m_inside.point, goal, fitOnHost));
        return best;
    }

    Place fitFrom(Numbers start, double goal, decltype(fitOnHost) fitter)
    {
        const int size = m_objective.size();
        Effort effort{40, 0.02 * std::sqrt(std::min(m_limit.target.rise / m_least, 1.0))};
        Penalty penalty;
        const double weight = 10 * std::sqrt(m_limit.target.rise) /
                              std::max(std::abs(goal - m_inside.value), 0.1 * std::abs(goal - m_limit.estimate));
        if (m_quantity < size) {
            start[m_quantity] = goal;
            effort.held.set(m_quantity);
        } else {
            penalty = [&](const double* point, double* sums) {
                const double miss =
                    weight * (m_objective.quantityAt(m_problem, m_quantity, point, m_gradient.data()) - goal);
                const auto output = [&](int i) { return i == 0 ? miss : weight * m_gradient[i - 1]; };
                for (int i = 0; i <= size; ++i) {
                    for (int j = i; j <= size; ++j)
                        *sums++ += output(i) * output(j);
                }
            };
        }
        Fits fit = fitter(m_objective, m_problem, start.data(), effort, penalty);
        if (fit.outcomes.front().state == SolverState::BadStart)
            return {std::move(start), goal, 1e3};
        const double value = m_objective.quantityAt(m_problem, m_quantity, fit.point(0), m_gradient.data());
        const double rise = fit.outcomes.front().rss - square(weight * (value - goal)) - m_least;
        const double height = std::sqrt(std::max(rise, 0.0) / m_limit.target.rise);
        const bool isAhead = m_limit.side * (value - m_inside.value) > 0;
        return {std::move(fit.points), isAhead || height <= 1 ? value : goal, height,
                fit.outcomes.front().state == SolverState::Converged};
    }

    Objective& m_objective;
    const Limit& m_limit;
    int m_problem;
    int m_quantity;
    double m_least;
    double m_bound;
    Numbers m_gradient;
    Place m_inside;
    Place m_before;
};

/// The half-width of a Wald interval for a quantity that depends only on parameters that are on their bounds, as if
/// the others were fixed.
double widthAtBound(Objective& objective, const Fits& fits, const ProfileTarget& target, const Numbers& gradient)
{
    const int size = objective.size();
    Numbers sums(sumCount(size));
    objective.sumsAt(target.problem, fits.point(target.problem), sums.data());
    double variance = 0;
    for (int i = 0, diagonal = size + 1; i < size; diagonal += size - i++)
        variance += gradient[i] == 0 ? 0 : square(gradient[i]) / sums[diagonal];
    return std::sqrt(target.rise * variance);
}

} // namespace

std::vector<std::array<double, 2>> profileLimits(Objective& objective, const Fits& fits,
                                                 std::span<const ProfileTarget> targets)
{
    const int size = objective.size();
    std::vector<Limit> limits;
    limits.reserve(2 * targets.size());
    Trials trials{size};
    std::vector<std::size_t> jumping;
    Numbers gradient(size);
    Numbers along(size);
    Numbers point(size);
    for (const ProfileTarget& target : targets) {
        const LeastSquaresProblem problem = objective.problem(target.problem);
        const double* best = fits.point(target.problem);
        const double estimate = objective.quantityAt(target.problem, target.quantity, best, gradient.data());
        double variance = 0;
        for (int i = 0; i < size; ++i) {
            along[i] = 0;
            for (int j = 0; j < size && !isOnBound(problem, best, i); ++j)
                along[i] += gradient[j] == 0 ? 0 : fits.inverse(target.problem)[i * size + j] * gradient[j];
            variance += gradient[i] * along[i];
        }
        const double wald =
            variance > 0 ? std::sqrt(target.rise * variance) : widthAtBound(objective, fits, target, gradient);
        for (const double side : {-1, 1}) {
            limits.push_back({target, side, estimate, wald});
            for (int i = 0; i < size; ++i)
                point[i] = best[i] + side * along[i] * (wald / variance);
            if (variance > 0 && isWithinBounds(problem, point.data())) {
                trials.add(target.problem, point.data());
                jumping.push_back(limits.size() - 1);
            }
        }
    }

    for (int round = 0; round < 6 && !jumping.empty(); ++round) {
        const Numbers sums = objective.sums(trials);
        Trials next{size};
        withAnyCapacity(size, [&]<int capacity>() {
            for (std::size_t i = 0; i < trials.count(); ++i) {
                Limit& limit = limits[jumping[i]];
                const double contour = fits.outcomes[limit.target.problem].rss + limit.target.rise;
                if (jump<capacity>(objective, &sums[i * sumCount(size)], contour, limit, trials.point(i))) {
                    jumping[next.count()] = jumping[i];
                    next.add(trials.problems[i], trials.point(i));
                }
            }
        });
        trials = std::move(next);
        jumping.resize(trials.count());
    }

    std::vector<std::array<double, 2>> found(targets.size());
    for (std::size_t i = 0; i < limits.size(); ++i) {
        const Limit& limit = limits[i];
        const bool needsWalk = std::isnan(limit.value) && limit.wald > 0 && isFinite(limit.wald);
        found[i / 2].at(i % 2) = needsWalk ? Walk(objective, fits, limit).run() : limit.value;
    }
    return found;
}

} // namespace warpfit::curve_fit
