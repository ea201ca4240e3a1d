#pragma once

#include "core/analyses/curve_fit/kernel/types.h"
#include "core/formula/tape_routines.h"

namespace warpfit::curve_fit {

/// The most points of a curve that goes through a tape beside others, with one lane to itself.
constexpr int longestCurveInOneLane = 96;

/// A tape to run over some pieces, each with its own parameters.
struct Passes {
    const ModelView& model;
    const double* values = nullptr; ///< this and the next are those of formula::Points
    const std::int64_t* starts = nullptr;
    int columns = 0;
    const Piece* pieces = nullptr;
    std::int64_t count = 0;
    const double* parameters = nullptr;
    LaneStorage* scratch = nullptr;

    [[nodiscard]] std::size_t scratchLength() const
    {
        return model.tape.scratchLength(formula::cpuTilePoints / formula::pointsPadding) + model.sumCount() +
               model.size + std::size_t{1} * columns * (longestCurveInOneLane + 1);
    }
};

/// CurveKernels' functions of the same names, on one instruction set's lanes.
struct CurveRoutines {
    /// Writes nothing for a piece that has no points or a bad start.
    void (*fit)(const Passes& passes, FitOutcome* outcomes, double* points, double* inverses);
    void (*sum)(const Passes& passes, double* sums);
};

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(CurveRoutines, curveRoutines)

} // namespace warpfit::curve_fit
