#pragma once

#include "core/analyses/curve_fit/kernel/interface.h"
#include "core/formula/graph.h"
#include "core/io/data/table.h"

namespace warpfit::curve_fit {

/// Points to try, each in one of some problems.
struct Trials {
    int size = 0;
    std::vector<int> problems;
    Numbers points;

    [[nodiscard]] std::size_t count() const { return problems.size(); }
    [[nodiscard]] double* point(std::size_t trial) { return points.data() + trial * size; }
    [[nodiscard]] const double* point(std::size_t trial) const { return points.data() + trial * size; }
    double* add(int problem, const double* values)
    {
        problems.push_back(problem);
        points.insert(points.end(), values, values + size);
        return point(count() - 1);
    }
};

/// How far a fit goes.
struct Effort {
    int maxIterations = 100;
    double tolerance = 1e-9; ///< see LeastSquaresProblem
    formula::Leaves held;    ///< the unknowns that keep their starts
};

/// The length of rᵀr, Jᵀr and the upper triangle of JᵀJ, which together are "the sums".
[[nodiscard]] constexpr std::size_t sumCount(int unknowns)
{
    return static_cast<std::size_t>((unknowns + 1) * (unknowns + 2) / 2);
}

/// Some least-squares problems with equally many unknowns.
class Objective {
public:
    virtual ~Objective() = default;

    [[nodiscard]] virtual int size() const = 0;
    [[nodiscard]] virtual LeastSquaresProblem problem(int number) const = 0;
    /// The sums for each trial in turn, from the device.
    [[nodiscard]] virtual Numbers sums(const Trials& trials) = 0;
    /// The same for one trial, by the quickest way.
    virtual void sumsAt(int problem, const double* point, double* sums);
    /// A derived value, with its gradient.
    virtual double derivedAt(int problem, int which, const double* point, double* gradient) = 0;

    /// Quantities are the unknowns, and then the derived values.
    double quantityAt(int problem, int which, const double* point, double* gradient);
};

/// Changes the sums at a point, to add a penalty.
using Penalty = std::function<void(const double* point, double* sums)>;

/// One fit, by Levenberg-Marquardt on the host.
[[nodiscard]] Fits fitOnHost(Objective& objective, int problem, const double* start, const Effort& effort,
                             const Penalty& penalty = {});

/// The same in the logarithms of the unknowns' sizes, which keeps their signs. That is far quicker along a valley in
/// which an unknown changes by decades. It gives no inverse.
[[nodiscard]] Fits fitInLogarithms(Objective& objective, int problem, const double* start, const Effort& effort,
                                   const Penalty& penalty = {});

/// A fit from each start. They advance together, so that each step is one call of `sums`.
[[nodiscard]] Fits fitInStep(Objective& objective, const Trials& starts, const Effort& effort);

/// Above this condition number, a fit is unidentified.
constexpr double worstCondition = 1e7;

/// Whether a fit on the normal equations must be redone: it failed, or JᵀJ has lost too many digits.
[[nodiscard]] inline bool needsCare(const FitOutcome& outcome)
{
    return outcome.state != SolverState::Converged || !(outcome.condition < 1e4);
}

} // namespace warpfit::curve_fit
