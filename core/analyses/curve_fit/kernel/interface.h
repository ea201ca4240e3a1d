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
    std::uint64_t identity = 0; ///< of the values, so that a card is sent them only once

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
    std::vector<double> inverses; ///< (JᵀJ)⁻¹ for each fit

    Fits(int parameters, std::size_t count)
        : size(parameters), outcomes(count), points(count * size, notANumber), inverses(count * size * size, notANumber)
    {
    }

    [[nodiscard]] double* point(std::size_t fit) { return points.data() + fit * size; }
    [[nodiscard]] const double* point(std::size_t fit) const { return points.data() + fit * size; }
    [[nodiscard]] double* inverse(std::size_t fit) { return inverses.data() + fit * size * size; }
    [[nodiscard]] const double* inverse(std::size_t fit) const { return inverses.data() + fit * size * size; }

    /// Copies the fits of `others` into the places from number `fit` on.
    void assign(std::size_t fit, const Fits& others)
    {
        std::ranges::copy(others.outcomes, outcomes.data() + fit);
        std::ranges::copy(others.points, point(fit));
        std::ranges::copy(others.inverses, inverse(fit));
    }

    /// Copies fit number `which` of `others` into place number `fit`.
    void assign(std::size_t fit, const Fits& others, std::size_t which)
    {
        outcomes[fit] = others.outcomes[which];
        std::copy_n(others.point(which), size, point(fit));
        std::copy_n(others.inverse(which), size * size, inverse(fit));
    }
};

/// How many chains a CPU thread runs together.
constexpr int chainsAbreast = 4;

struct ChainBatch {
    SamplerOptions options;
    std::uint64_t seed = 1;
    std::vector<ChainTask> tasks;
    std::span<const BoundedPrior> priors;   ///< for each piece, one per unknown
    std::span<const double> approximations; ///< for each piece; see approximationLength
    std::stop_token stop;
};

struct Chains {
    std::vector<double> draws; ///< by task, then by unknown
    std::vector<int> divergences;
};

/// Curve fitting on one slot of a device. The points must lie in the buffer that the slot lent, and there must be at
/// least one piece.
class CurveKernels {
public:
    virtual ~CurveKernels() = default;

    /// Fits each piece from its start.
    [[nodiscard]] virtual Fits fit(const ModelView& model, const PackedPoints& points,
                                   std::span<const double> starts) = 0;
    /// For each piece, the sums of all products of the tape's outputs, at that piece's parameters.
    [[nodiscard]] virtual std::vector<double> sum(const ModelView& model, const PackedPoints& points,
                                                  std::span<const double> parameters) = 0;
    /// Runs the batch's chains. Throws Cancelled soon after a stop is requested.
    [[nodiscard]] virtual Chains sample(const ModelView& model, const PackedPoints& points,
                                        const ChainBatch& batch) = 0;
};

using CurveFactories = KernelFactories<CurveKernels>;

[[nodiscard]] std::unique_ptr<CurveKernels> makeCpuCurveKernels(SimdSet set = chosenSimdSet());
/// The factory for a CPU's slots.
[[nodiscard]] std::unique_ptr<CurveKernels> cpuCurveKernels(Slot& slot);

} // namespace warpfit::curve_fit
