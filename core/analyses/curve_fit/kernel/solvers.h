#pragma once

// How one thread fits a curve or samples its posterior, for both devices. `sum(parameters, rows, sums)` is the tape's
// sumProducts over the curve's points.
//
// A fit runs LevenbergMarquardt on the sums rᵀr, Jᵀr and JᵀJ. With p parameters and Jⱼ the columns of the Jacobian,
// √(p·Σ ‖Jⱼ‖²·(JᵀJ)⁻¹ⱼⱼ) is reported as an upper bound on the condition number of J with unit columns. It is the
// product of the Frobenius norms of that matrix and its pseudoinverse.
//
// For n points with normal errors of standard deviation s, the log posterior is, up to a constant,
//       L = Σ ln prior − n·ln s − rᵀr/(2s²).
//
// The likelihood's gradient is −Jᵀr/s² for the model's parameters and (rᵀr/s² − n)/s for s. The chain rule converts it
// to the unconstrained ("free") scales of core/solvers/prior.h, whose priors include the Jacobian of that
// transformation.

#include "core/analyses/curve_fit/kernel/types.h"

namespace warpfit::curve_fit {

/// Writes (JᵀJ)⁻¹ at the solver's best point. Returns the bound on the condition number.
template <class System, class V>
WARPFIT_HOST_DEVICE V findInverse(const LevenbergMarquardt<System>& solver, int size, V* inverse)
{
    System system;
    solver.findFreeSystem(system);
    system.invertProduct(inverse);
    V spread(0.0);
    for (int i = 0; i < size; ++i)
        spread += inverse[i * size + i] * square(system.norm(i));
    return sqrt(V(size) * spread);
}

/// Writes the solver's best point, and (JᵀJ)⁻¹ there.
template <class System>
WARPFIT_HOST_DEVICE FitOutcome report(const LevenbergMarquardt<System>& solver, int size, double* point,
                                      double* inverse)
{
    if (solver.state() == SolverState::BadStart)
        return {};
    for (int i = 0; i < size; ++i)
        point[i] = solver.point()[i];
    return {solver.state(), solver.iterations(), solver.rss(), findInverse(solver, size, inverse)};
}

template <class System>
WARPFIT_HOST_DEVICE void fixHeld(const ModelView& model, LevenbergMarquardt<System>& solver)
{
    for (int i = 0; i < model.size; ++i) {
        if ((model.held >> i & 1U) != 0)
            solver.fix(i);
    }
}

template <int capacity>
WARPFIT_HOST_DEVICE Solver<capacity> startFit(const ModelView& model, const Piece& piece, const double* start)
{
    Solver<capacity> solver(model.problem(piece.dataNorm), start);
    fixHeld(model, solver);
    return solver;
}

/// Runs the solver. Returns true when it has finished, or false if it has paused and must be called again.
template <int capacity, class Sum>
WARPFIT_HOST_DEVICE bool advanceFit(Solver<capacity>& solver, int size, const Sum& sum)
{
    double sums[(capacity + 1) * (capacity + 2) / 2];
    do {
        sum(solver.trial(), size + 1, sums);
        solver.take(sums);
    } while (solver.state() == SolverState::Running && !shouldPause());
    return solver.state() != SolverState::Running;
}

/// A curve's posterior on the free scales of its parameters and then, if that is unknown, of its noise.
struct Posterior {
    const ModelView& model;
    const BoundedPrior* priors;
    double points;

    /// The working values of one evaluation of the log density. The evaluation is split into steps, so that a processor
    /// can overlap those of several chains.
    template <int capacity>
    struct Evaluation {
        double values[capacity];
        double slopes[capacity];
        double sums[capacity + 1];
        double gradient[capacity];
        double logDensity; ///< up to a constant; not finite where the model is not
    };

    template <int capacity>
    WARPFIT_HOST_DEVICE void takePriors(const double* free, Evaluation<capacity>& at) const
    {
        at.logDensity = 0;
        for (int i = 0; i < model.unknowns(); ++i) {
            const BoundedPrior::Freed freed = priors[i].at(free[i]);
            at.values[i] = freed.parameter.value;
            at.slopes[i] = freed.parameter.slope;
            at.gradient[i] = freed.logDensity.slope;
            at.logDensity += freed.logDensity.value;
        }
        const bool hasLog = model.noiseSd == 0 && priors[model.size].isLogarithmic();
        at.logDensity -= points * (hasLog ? free[model.size] : ::log(noiseSd(at)));
    }

    /// Adds the residuals' terms to the log density and the gradient. `at.sums` must have been computed at `at.values`.
    template <int capacity>
    WARPFIT_HOST_DEVICE void takeSums(Evaluation<capacity>& at) const
    {
        const double inverse = 1 / noiseSd(at);
        const double precision = inverse * inverse;
        for (int i = 0; i + 1 < model.tape.outputCount; ++i) // the residuals of robust noise depend on its scale too
            at.gradient[i] -= at.sums[1 + i] * (precision * at.slopes[i]);
        if (model.noiseSd == 0)
            at.gradient[model.size] += (at.sums[0] * precision - points) * (at.slopes[model.size] * inverse);
        at.logDensity -= 0.5 * precision * at.sums[0];
    }

    template <int capacity, class Sum>
    WARPFIT_HOST_DEVICE void evaluate(const double* free, const Sum& sum, Evaluation<capacity>& at) const
    {
        takePriors(free, at);
        sum(at.values, 1, at.sums);
        takeSums(at);
    }

    /// Writes the chain's latest draw, converted back from the free scales. `draws` holds `drawCount` values of each
    /// unknown in turn.
    template <int capacity>
    WARPFIT_HOST_DEVICE void keepDraw(const Nuts<capacity>& chain, double* draws, std::int64_t drawCount) const
    {
        double free[capacity];
        chain.draw(free);
        for (int i = 0; i < model.unknowns(); ++i)
            draws[i * drawCount + chain.drawsMade() - 1] = priors[i].at(free[i]).parameter.value;
    }

private:
    template <int capacity>
    [[nodiscard]] WARPFIT_HOST_DEVICE double noiseSd(const Evaluation<capacity>& at) const
    {
        return model.noiseSd > 0 ? model.noiseSd : at.values[model.size];
    }
};

template <int capacity>
WARPFIT_HOST_DEVICE Nuts<capacity> startChain(int unknowns, const double* approximation, const SamplerOptions& options,
                                              std::uint64_t seed, const ChainTask& task)
{
    return {{unknowns, approximation + 1, approximation + 1 + unknowns, approximation[0]},
            options,
            {seed, task.curve, task.chain}};
}

} // namespace warpfit::curve_fit
