#include "core/analyses/curve_fit/intervals/profile.h"

// Profile limits (Bates and Watts 1988, chapter 6), to 1% of their distance from the estimate.
//
// Most are found by jumps, which run on the device. At a point, the linearised problem has elliptical contours. The
// jump goes to the point of the wanted contour that is furthest along the quantity's gradient g, which is the
// Gauss-Newton step plus a multiple of (JᵀJ)⁻¹g (after Venzon and Moolgavkar 1988, Appl. Statist. 37, 87). The first
// jump gives Wald's limit, and two more are usual. The last jump is the one that moves the quantity by under 4% of the
// distance, since the error that it leaves is of the second order.
//
// A limit whose jumps take it past its bound or do not settle in eight is found on the host. The quantity walks outward
// in growing steps with the others fitted again, and the step that crosses the contour is then narrowed by
// interpolation. It nears 0 in quarters, since a longer step could land on a mirror image of the fit beyond a barrier.
// A derived value is moved by a penalty on its distance from the goal. Whatever its weight, the optimum lies on the
// profile. An end is open if the walk gets a thousand times as far as the estimate's size and its Wald interval,
// or if the numbers give out first.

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

/// Moves the point inside the bounds. Returns false if that changes the quantity, where that is an unknown.
bool clampOthers(const LeastSquaresProblem& problem, int quantity, double* point)
{
    bool isKept = true;
    for (int i = 0; i < problem.size; ++i) {
        const double inside = clamp(point[i], problem.lower[i], problem.upper[i]);
        isKept = isKept && isFinite(point[i]) && (i != quantity || inside == point[i]);
        point[i] = inside;
    }
    return isKept;
}

/// Moves `point` by one jump. Returns whether the jumps should go on, and sets the limit's value if they have settled.
template <class System>
bool jump(Objective& objective, const double* sums, double contour, Limit& limit, double* point)
{
    const LeastSquaresProblem problem = objective.problem(limit.target.problem);
    using Vector = typename System::Vector;
    const typename System::Size size = problem.size;
    System system;
    system.factorise(size, sums);
    Vector gradient(size);
    const double value = objective.quantityAt(limit.target.problem, limit.target.quantity, point, gradient.data());
    Vector step(size);
    Vector isHeld(size);
    double length = 0; // of the step, as the squared change of the residuals
    for (;;) {
        // In the coordinates R·step, the contours are spheres around c.
        Vector along = gradient;
        system.solveTransposed(along.data());
        double variance = 0;
        double gain = 0;
        for (int i = 0; i < size; ++i) {
            variance += square(along[i]);
            gain += square(system.c[i]);
        }
        const double reach = limit.side * std::sqrt((contour - sums[0] + gain) / variance);
        length = 0;
        for (int i = 0; i < size; ++i) {
            step[i] = system.c[i] + reach * along[i];
            length += square(step[i]);
        }
        system.divide(step.data());
        int leaving = -1;
        for (int i = 0; i < size; ++i) {
            if (isHeld[i] == 0 &&
                ((point[i] <= problem.lower[i] && !(step[i] > 0)) || (point[i] >= problem.upper[i] && !(step[i] < 0))))
                leaving = i;
        }
        if (leaving < 0)
            break;
        system.hold(leaving);
        isHeld[leaving] = 1;
        gradient[leaving] = 0;
    }
    double change = 0;
    bool isInside = true;
    for (int i = 0; i < size; ++i) {
        point[i] += step[i];
        change += gradient[i] * step[i];
        isInside = isInside && point[i] >= problem.lower[i] && point[i] <= problem.upper[i];
    }
    if (!isInside)
        return clampOthers(problem, limit.target.quantity, point);
    const double distance = limit.side * (value + change - limit.estimate);
    const bool hasSettled =
        std::abs(change) < 0.04 * std::min(distance, limit.wald) && length < 0.01 * limit.target.rise;
    if (hasSettled)
        limit.value = value + change;
    return !hasSettled;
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
        double step = (size > 0 ? std::min(m_limit.wald, std::max(size, 0.01 * m_limit.wald)) : m_limit.wald) / 3;
        for (int round = 0; round < 60; ++round) {
            const double gone = std::abs(m_inside.value - m_limit.estimate);
            if (side * (m_bound - m_inside.value) <= 1e-6 * gone)
                return m_bound;
            if ((!m_outside && gone > 1e3 * (size + m_limit.wald)) || (round > 2 && nearsOverflow()))
                return notANumber;
            if (m_outside && std::abs(m_outside->value - m_inside.value) < toleranceAt(m_inside.value)) {
                // The fit there may only have failed, which one from so near would not.
                if ((m_outside->isConverged && m_outside->height < m_inside.height + 0.002) ||
                    !takeIfInside(placeAt(m_outside->value)))
                    return limitWithinBracket();
                m_outside.reset();
                continue;
            }
            const Place earlier = m_inside;
            const double goal = m_outside ? goalWithinBracket() : goalAhead(step);
            Place place = placeAt(goal);
            if (place.height <= 1 && !(side * (place.value - earlier.value) > 1e-4 * std::abs(goal - earlier.value)))
                return earlier.value; // a derived value that the bounds let go no further
            if (const double found = crossing(earlier, place);
                place.isConverged && std::abs(place.value - earlier.value) < 0.3 * gone &&
                side * (m_bound - found) > 0 && std::abs(found - place.value) < toleranceAt(found) / 2)
                return found;
            if (!takeIfInside(place))
                m_outside = std::move(place);
            step = nextStep();
        }
        return m_outside ? m_inside.value : notANumber;
    }

private:
    struct Place {
        Numbers point;
        double value;
        double height; ///< the root of the rise, over that of the wanted rise
        bool isConverged = false;
    };

    /// Whether a parameter that the quantity depends on does.
    [[nodiscard]] bool nearsOverflow() const
    {
        for (std::size_t i = 0; i < m_gradient.size(); ++i) {
            const double size = std::abs(m_inside.point[i]);
            if (m_gradient[i] != 0 && (size > 1e100 || (size != 0 && size < 1e-100)))
                return true;
        }
        return false;
    }

    /// Where the line through two places has the wanted height.
    [[nodiscard]] static double crossing(const Place& a, const Place& b)
    {
        return std::lerp(a.value, b.value, (1 - a.height) / (b.height - a.height));
    }

    /// A limit near 0 is also found to 1% of itself.
    [[nodiscard]] double toleranceAt(double value) const
    {
        const double distance = std::abs(value - m_limit.estimate);
        return 0.01 * std::min(distance, std::abs(value) + 1e-3 * distance);
    }

    /// It aims a little beyond where the profile seems to cross, but at most quadruples the distance.
    [[nodiscard]] double nextStep() const
    {
        const double reached = std::abs(m_inside.value - m_limit.estimate);
        const double left = m_limit.side * (crossing(m_before, m_inside) - m_inside.value);
        return left > 0 ? clamp(1.1 * left, 0.02 * reached, 3 * reached) : 3 * reached;
    }

    /// The end is open if the fits fail well before the contour.
    [[nodiscard]] double limitWithinBracket() const
    {
        return m_inside.height < 0.9 && !m_outside->isConverged ? notANumber : crossing(m_inside, *m_outside);
    }

    [[nodiscard]] double goalWithinBracket() const
    {
        const double share = (1 - m_inside.height) / (m_outside->height - m_inside.height);
        return std::lerp(m_inside.value, m_outside->value,
                         m_outside->height < 1.1 ? clamp(share, 0.1, 0.97) : clamp(share, 0.2, 0.8));
    }

    [[nodiscard]] double goalAhead(double step) const
    {
        const double here = m_inside.value;
        double goal = here + m_limit.side * step;
        if (m_limit.side * (goal - m_bound) >= 0)
            goal = std::lerp(here, m_bound,
                             std::abs(here - m_bound) < 0.02 * std::abs(m_limit.estimate - m_bound) ? 1 - 1e-5 : 0.9);
        return goal * here < 0 && std::abs(here) > 1e-3 * std::abs(m_limit.estimate) ? here / 4 : goal;
    }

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
    std::optional<Place> m_outside;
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

/// `jumping` says which limit each trial belongs to.
void jumpAll(Objective& objective, const Fits& fits, std::span<Limit> limits, std::vector<std::size_t> jumping,
             Trials trials)
{
    const int size = objective.size();
    for (int round = 0; round < 8 && !jumping.empty(); ++round) {
        const Numbers sums = objective.sums(trials);
        Trials next{size};
        withSystemOf(size, [&]<class System>() {
            for (std::size_t i = 0; i < trials.count(); ++i) {
                Limit& limit = limits[jumping[i]];
                const double contour = fits.outcomes[limit.target.problem].rss + limit.target.rise;
                if (jump<System>(objective, &sums[i * sumCount(size)], contour, limit, trials.point(i))) {
                    jumping[next.count()] = jumping[i];
                    next.add(trials.problems[i], trials.point(i));
                }
            }
        });
        trials = std::move(next);
        jumping.resize(trials.count());
    }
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
            if (variance > 0 && clampOthers(problem, target.quantity, point.data())) {
                trials.add(target.problem, point.data());
                jumping.push_back(limits.size() - 1);
            }
        }
    }

    jumpAll(objective, fits, limits, std::move(jumping), std::move(trials));

    std::vector<std::array<double, 2>> found(targets.size());
    for (std::size_t i = 0; i < limits.size(); ++i) {
        const Limit& limit = limits[i];
        const bool needsWalk = std::isnan(limit.value) && limit.wald > 0 && isFinite(limit.wald);
        found[i / 2].at(i % 2) = needsWalk ? Walk(objective, fits, limit).run() : limit.value;
    }
    return found;
}

} // namespace warpfit::curve_fit
