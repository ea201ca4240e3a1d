#pragma once

#include "core/engine/simd.h"
#include "core/signal/kernel/types.h"

namespace warpfit::dsp {

/// A pass's operations on one instruction set's lanes. Arrays must have room for `lanePadding` more values.
struct PassRoutines {
    /// Applies any action before Formula, from index `from` up to `to`. `scratch` must have room for the filter's
    /// window.
    void (*apply)(const Operation&, const Window&, int from, int to, double* out, double* scratch);
    void (*reduce)(const Operation&, const Window&, double* tiles);
    // These two convert between float and double, and need no padding.
    void (*widen)(const float* from, int count, double* to);
    void (*narrow)(const double* from, int count, float* to);
};

constexpr int lanePadding = 40;

WARPFIT_DECLARE_FOR_EACH_SIMD_SET(PassRoutines, passRoutines)

} // namespace warpfit::dsp
