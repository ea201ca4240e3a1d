#pragma once

// How one thread fits a curve or samples its posterior, for both devices. `sum(parameters, rows, sums)` is the tape's
// sumProducts over the curve's points.

#include "core/analyses/curve_fit/curve_types.h"

namespace warpfit::curve_fit {

/// Writes the solver's best point, and (JᵀJ)⁻¹ there.
template <int capacity>
WARPFIT_KERNEL FitOutcome report(const LevenbergMarquardt<capacity>& solver, int size, double* point, double* inverse)
{
    if (solver.state() == SolverState::BadStart)
        return {};
    const TriangularSystem<capacity> system = solver.freeSystem();
    system.invertProduct(inverse);
    double spread = 0;
    for (int i = 0; i < size; ++i) {
        point[i] = solver.point()[i];
        spread += inverse[i * size + i] * square(system.norm(i));
    }
    return {solver.state(), solver.iterations(), solver.rss(), ::sqrt(size * spread)};
}

template <int capacity, class Sum>
WARPFIT_KERNEL FitOutcome fitCurve(const ModelView& model, const Piece& piece, const Sum& sum, const double* start,
                                   double* point, double* inverse)
{
    for (int i = 0; i < model.size; ++i)
        point[i] = noNumber;
    if (piece.count <= model.size)
        return {};
    LevenbergMarquardt<capacity> solver({model.size, model.lower, model.upper, piece.dataNorm}, start);
    double sums[(capacity + 1) * (capacity + 2) / 2];
    while (solver.state() == SolverState::Running) {
        sum(solver.trial(), model.size + 1, sums);
        solver.take(sums);
    }
    return report(solver, model.size, point, inverse);
}

/// A curve's posterior on the free scales of its parameters and then, if that is unknown, of its noise.
struct Posterior {
    const ModelView& model;
    const BoundedPrior* priors;
    double points;

    /// Up to a constant; not finite where the model is not.
    template <int capacity, class Sum>
    WARPFIT_KERNEL double logDensity(const double* free, const Sum& sum, double* gradient) const
    {
        double values[capacity] = {};
        double slopes[capacity] = {};
        double density = 0;
        for (int i = 0; i < model.unknowns(); ++i) {
            const BoundedPrior::Freed freed = priors[i].at(free[i]);
            values[i] = freed.parameter.value;
            slopes[i] = freed.parameter.slope;
            gradient[i] = freed.logDensity.slope;
            density += freed.logDensity.value;
        }
        double sums[capacity + 1];
        sum(values, 1, sums);
        const double sd = model.noiseSd > 0 ? model.noiseSd : values[model.size];
        const double precision = 1 / (sd * sd);
        for (int i = 0; i < model.size; ++i)
            gradient[i] -= sums[1 + i] * precision * slopes[i];
        if (model.noiseSd == 0)
            gradient[model.size] += (sums[0] * precision - points) * (slopes[model.size] / sd);
        return density - 0.5 * sums[0] * precision - points * ::log(sd);
    }
};

template <int capacity>
WARPFIT_KERNEL Nuts<capacity> startChain(int unknowns, const double* approximation, const SamplerOptions& options,
                                         std::uint64_t seed, const ChainTask& task)
{
    return {{unknowns, approximation + 1, approximation + 1 + unknowns, approximation[0]},
            options,
            {seed, task.curve, task.chain}};
}

/// Takes up to `steps` leapfrog steps. `draws` are by unknown, `drawCount` of each, on their own scales.
template <int capacity, class Sum>
WARPFIT_KERNEL void advanceChain(Nuts<capacity>& chain, const Posterior& posterior, const Sum& sum, std::int64_t steps,
                                 double* draws, std::int64_t drawCount)
{
    double values[capacity] = {};
    for (; steps > 0 && !chain.isDone(); --steps) {
        const double density = posterior.logDensity<capacity>(chain.point(), sum, values);
        if (!chain.take(density, values))
            continue;
        chain.draw(values);
        for (int i = 0; i < posterior.model.unknowns(); ++i)
            draws[i * drawCount + chain.drawsMade() - 1] = posterior.priors[i].at(values[i]).parameter.value;
    }
}

} // namespace warpfit::curve_fit
