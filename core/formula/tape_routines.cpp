// Compiled once for each instruction set.

#include "core/formula/tape_routines.h"

#include "core/formula/tape_kernel.h"
#include "core/math/simd_lanes.h"

namespace warpfit::formula::WARPFIT_SIMD_SET {
namespace {

using warpfit::WARPFIT_SIMD_SET::Doubles;
using LaneInterpreter = Interpreter<Doubles, cpuTilePoints / Doubles::size>;

[[gnu::flatten]] void evaluate(const TapeView& tape, const double* parameters, const Points& points,
                               double* const* outputs, LaneStorage* scratch)
{
    LaneInterpreter(tape, parameters, {reinterpret_cast<Doubles*>(scratch)}).evaluate(points, outputs);
}

[[gnu::flatten]] void sumProducts(const TapeView& tape, const double* parameters, const Points& points, int rows,
                                  double* sums, LaneStorage* scratch)
{
    LaneInterpreter(tape, parameters, {reinterpret_cast<Doubles*>(scratch)}).sumProducts(points, rows, sums);
}

} // namespace

const TapeRoutines tapeRoutines{evaluate, sumProducts};

} // namespace warpfit::formula::WARPFIT_SIMD_SET
