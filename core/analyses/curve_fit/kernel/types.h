#pragma once

// The plain structs that pass between the host and either device's kernels.

#include "core/formula/tape_view.h"
#include "core/solvers/levenberg_marquardt.h"
#include "core/solvers/nuts.h"
#include "core/solvers/prior.h"

namespace warpfit::curve_fit {

/// The most points that one thread fits. A longer curve is thinned to this, and then refined as one large sum.
constexpr std::int64_t longestBatchCurve = 16384;

/// The points that a GPU thread takes through each instruction of a tape.
constexpr int gpuTile = 4;

template <int capacity, class Size = int, class V = double>
using Solver = LevenbergMarquardt<TriangularSystem<capacity, Size, V>>;

struct ModelView {
    formula::TapeView tape; ///< its outputs are the residual and its derivative by each free parameter
    int size = 0;           ///< the number of free parameters
    double lower[maxUnknowns] = {};
    double upper[maxUnknowns] = {};
    double noiseSd = 0;      ///< 0 if the noise is to be estimated
    int maxIterations = 100; ///< this and the next are those of LeastSquaresProblem
    double tolerance = 1e-9;
    std::uint64_t held = 0; ///< a bit for each parameter that keeps its start

    [[nodiscard]] WARPFIT_HOST_DEVICE int unknowns() const { return noiseSd > 0 ? size : size + 1; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int sumCount() const { return tape.productCount(tape.outputCount); }
    [[nodiscard]] WARPFIT_HOST_DEVICE LeastSquaresProblem problem(double dataNorm) const
    {
        return {size, lower, upper, dataNorm, maxIterations, tolerance};
    }
};

/// Some of a batch's points: a curve, or part of a long one.
struct Piece {
    std::int64_t first = 0;
    std::int64_t count = 0;
    double dataNorm = 0; ///< see LeastSquaresProblem
};

struct FitOutcome {
    SolverState state = SolverState::BadStart;
    int iterations = 0;
    double rss = notANumber;
    /// The condition number of J with its columns scaled to unit norm. A kernel gives only an upper bound.
    double condition = notANumber;
};

struct ChainTask {
    int piece = 0;
    std::uint32_t curve = 0;
    std::uint32_t chain = 0;
};

/// The number of doubles in a posterior's normal approximation: the log density at the mode, the mode, and the shape
/// (see Approximation).
WARPFIT_HOST_DEVICE int approximationLength(int unknowns)
{
    return 1 + unknowns + unknowns * unknowns;
}

} // namespace warpfit::curve_fit
