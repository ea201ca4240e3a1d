#pragma once

#include "core/analyses/curve_fit/kernel/types.h"
#include "core/engine/engine.h"
#include "core/engine/simd.h"

#include <algorithm>
#include <stop_token>
#include <vector>

namespace warpfit::curve_fit {

/// The columns that a model's tape reads, for some pieces end to end.
struct PackedPoints {
    std::span<const double> values;
    std::vector<std::int64_t> starts;
    std::vector<Piece> pieces;

    [[nodiscard]] formula::Points of(std::size_t piece) const
    {
        return {values.data(), starts.data(), pieces[piece].first, pieces[piece].count};
    }
};

/// Least-squares fits of some curves, with `size` free parameters.
struct Fits {
    int size = 0;
    std::vector<FitOutcome> outcomes;
    std::vector<double> points;
    std::vector<double> inverses; ///< of JᵀJ

    Fits(int parameters, std::size_t count)
        : size(parameters), outcomes(count), points(count * size, notANumber), inverses(count * size * size, notANumber)
    {
    }

    [[nodiscard]] double* point(std::size_t fit) { return points.data() + fit * size; }
    [[nodiscard]] const double* point(std::size_t fit) const { return points.data() + fit * size; }
    [[nodiscard]] double* inverse(std::size_t fit) { return inverses.data() + fit * size * size; }
    [[nodiscard]] const double* inverse(std::size_t fit) const { return inverses.data() + fit * size * size; }

    /// Takes the only fit of `single`.
    void assign(std::size_t fit, const Fits& single)
    {
        outcomes[fit] = single.outcomes.front();
        std::ranges::copy(single.points, point(fit));
        std::ranges::copy(single.inverses, inverse(fit));
    }
};

/// How many chains a CPU thread runs together.
constexpr int chainsAbreast = 4;

struct ChainBatch {
    SamplerOptions options;
    std::uint64_t seed = 1;
    std::vector<ChainTask> tasks;
    std::span<const BoundedPrior> priors;   ///< by piece
    std::span<const double> approximations; ///< likewise
    std::stop_token stop;
};

struct Chains {
    std::vector<double> draws; ///< by task, then by unknown
    std::vector<int> divergences;
};

/// Curve fitting on one slot of a device. The points lie in the buffer that the slot lent, and there is a piece at
/// least.
class CurveKernels {
public:
    virtual ~CurveKernels() = default;

    /// Fits each piece from its start.
    [[nodiscard]] virtual Fits fit(const ModelView& model, const PackedPoints& points,
                                   std::span<const double> starts) = 0;
    /// For each piece, the sums that LevenbergMarquardt takes, at that piece's parameters.
    [[nodiscard]] virtual std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                                                  std::span<const double> parameters) = 0;
    /// Throws Cancelled soon after a stop is asked for.
    [[nodiscard]] virtual Chains sample(const ModelView& model, const PackedPoints& points,
                                        const ChainBatch& batch) = 0;
};

using CurveFactories = KernelFactories<CurveKernels>;

/// The factory for a CPU's slots.
[[nodiscard]] std::unique_ptr<CurveKernels> cpuCurveKernels(Slot& slot);

} // namespace warpfit::curve_fit
