#include "core/analyses/curve_fit/fitting/objective.h"

#include "core/analyses/curve_fit/kernel/solvers.h"

namespace warpfit::curve_fit {
namespace {

template <int capacity>
Solver<capacity> startSolver(const Objective& objective, int number, const double* start, const Effort& effort)
{
    LeastSquaresProblem problem = objective.problem(number);
    problem.maxIterations = effort.maxIterations;
    problem.tolerance = effort.tolerance;
    Solver<capacity> solver(problem, start);
    for (int i = 0; i < std::min(problem.size, formula::maxLeaves); ++i) {
        if (effort.held[i])
            solver.fix(i);
    }
    return solver;
}

/// One problem in other coordinates: u stands for the unknown start·eᵘ⁻¹.
class InLogarithms final : public Objective {
public:
    InLogarithms(Objective& plain, int problem, const double* start, const Penalty& penalty)
        : m_plain(plain), m_number(problem), m_problem(plain.problem(problem)), m_start(start, start + size()),
          m_penalty(penalty)
    {
        for (int i = 0; i < size(); ++i) {
            m_start[i] = clamp(m_start[i], m_problem.lower[i], m_problem.upper[i]);
            const auto [low, high] = std::minmax({m_problem.lower[i] / m_start[i], m_problem.upper[i] / m_start[i]});
            m_lower.push_back(m_start[i] == 0 ? 1 : 1 + std::log(std::max(low, 0.0)));
            m_upper.push_back(m_start[i] == 0 ? 1 : 1 + std::log(high));
        }
    }

    [[nodiscard]] Numbers valuesAt(const double* point) const
    {
        Numbers values(size());
        for (int i = 0; i < size(); ++i)
            values[i] = clamp(m_start[i] * std::exp(point[i] - 1), m_problem.lower[i], m_problem.upper[i]);
        return values;
    }

    [[nodiscard]] int size() const override { return m_problem.size; }
    [[nodiscard]] LeastSquaresProblem problem(int /*number*/) const override
    {
        return {size(), m_lower.data(), m_upper.data(), m_problem.dataNorm};
    }
    double derivedAt(int /*problem*/, int which, const double* point, double* gradient) override
    {
        const Numbers values = valuesAt(point);
        const double value = m_plain.derivedAt(m_number, which, values.data(), gradient);
        std::ranges::transform(values, std::span(gradient, values.size()), gradient, std::multiplies{});
        return value;
    }

    [[nodiscard]] Numbers sums(const Trials& trials) override
    {
        Numbers all(trials.count() * sumCount(size()));
        double* next = all.data();
        for (std::size_t trial = 0; trial < trials.count(); ++trial) {
            Numbers slopes = valuesAt(trials.point(trial));
            m_plain.sumsAt(m_number, slopes.data(), next);
            if (m_penalty)
                m_penalty(slopes.data(), next);
            slopes.insert(slopes.begin(), 1);
            for (int i = 0; i <= size(); ++i) {
                for (int j = i; j <= size(); ++j)
                    *next++ *= slopes[i] * slopes[j];
            }
        }
        return all;
    }

private:
    Objective& m_plain;
    int m_number;
    LeastSquaresProblem m_problem;
    Numbers m_start;
    const Penalty& m_penalty;
    Numbers m_lower;
    Numbers m_upper;
};

} // namespace

void Objective::sumsAt(int problem, const double* point, double* sums)
{
    std::ranges::copy(this->sums({size(), {problem}, {point, point + size()}}), sums);
}

double Objective::quantityAt(int problem, int which, const double* point, double* gradient)
{
    if (which >= size())
        return derivedAt(problem, which - size(), point, gradient);
    std::fill_n(gradient, size(), 0);
    gradient[which] = 1;
    return point[which];
}

Fits fitOnHost(Objective& objective, int problem, const double* start, const Effort& effort, const Penalty& penalty)
{
    Fits fit(objective.size(), 1);
    Numbers sums(sumCount(fit.size));
    withAnyCapacity(fit.size, [&]<int capacity>() {
        Solver<capacity> solver = startSolver<capacity>(objective, problem, start, effort);
        while (solver.state() == SolverState::Running) {
            objective.sumsAt(problem, solver.trial(), sums.data());
            if (penalty)
                penalty(solver.trial(), sums.data());
            solver.take(sums.data());
        }
        fit.outcomes.front() = report(solver, fit.size, fit.point(0), fit.inverse(0));
    });
    return fit;
}

Fits fitInLogarithms(Objective& objective, int problem, const double* start, const Effort& effort,
                     const Penalty& penalty)
{
    InLogarithms logarithms(objective, problem, start, penalty);
    Fits fit = fitOnHost(logarithms, 0, Numbers(objective.size(), 1).data(), effort);
    fit.points = logarithms.valuesAt(fit.point(0));
    std::ranges::fill(fit.inverses, notANumber);
    return fit;
}

Fits fitInStep(Objective& objective, const Trials& starts, const Effort& effort)
{
    Fits fits(objective.size(), starts.count());
    std::vector<Solver<anySize>> solvers;
    solvers.reserve(starts.count());
    for (std::size_t i = 0; i < starts.count(); ++i)
        solvers.push_back(startSolver<anySize>(objective, starts.problems[i], starts.point(i), effort));
    for (;;) {
        Trials trials{fits.size};
        std::vector<std::size_t> running;
        for (std::size_t i = 0; i < solvers.size(); ++i) {
            if (solvers[i].state() == SolverState::Running) {
                trials.add(starts.problems[i], solvers[i].trial());
                running.push_back(i);
            }
        }
        if (running.empty())
            break;
        const Numbers sums = objective.sums(trials);
        for (std::size_t k = 0; k < running.size(); ++k)
            solvers[running[k]].take(&sums[k * sumCount(fits.size)]);
    }
    for (std::size_t i = 0; i < solvers.size(); ++i)
        fits.outcomes[i] = report(solvers[i], fits.size, fits.point(i), fits.inverse(i));
    return fits;
}

} // namespace warpfit::curve_fit
