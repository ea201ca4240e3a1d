#pragma once

// Lanes of doubles, for models that are run over many points at a time. A GPU thread has one lane; the CPU's batch is
// in simd_lanes.h.

#include "core/math/lanes.h"

namespace warpfit {

constexpr double noNumber = std::numeric_limits<double>::quiet_NaN();
constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double pi = 3.14159265358979323846;

template <class V>
struct DoubleLanes;

template <>
struct DoubleLanes<double> {
    static constexpr int width = 1;

    // clang-format off
    WARPFIT_HOST_DEVICE static double load(const double* from) { return *from; }
    WARPFIT_HOST_DEVICE static void store(double* to, double value) { *to = value; }
    WARPFIT_HOST_DEVICE static double choose(bool mask, double ifSet, double ifClear) { return mask ? ifSet : ifClear; }
    WARPFIT_HOST_DEVICE static bool anyOf(bool mask) { return mask; }
    WARPFIT_HOST_DEVICE static double total(double value) { return value; }
    WARPFIT_HOST_DEVICE static double multiplyAdd(double a, double b, double c) { return ::fma(a, b, c); }
    WARPFIT_HOST_DEVICE static double least(double a, double b) { return a < b ? a : b; }
    WARPFIT_HOST_DEVICE static double greatest(double a, double b) { return a > b ? a : b; }
    WARPFIT_HOST_DEVICE static double abs(double x) { return ::fabs(x); }
    WARPFIT_HOST_DEVICE static double sqrt(double x) { return ::sqrt(x); }
    WARPFIT_HOST_DEVICE static double exp(double x) { return ::exp(x); }
    WARPFIT_HOST_DEVICE static double log(double x) { return ::log(x); }
    // clang-format on

    /// `value` in the first `count` lanes, and 0 in the others.
    WARPFIT_HOST_DEVICE static double firstLanes(double value, int count) { return count > 0 ? value : 0; }

    /// Calls a function of two doubles for each lane.
    template <class Function>
    WARPFIT_HOST_DEVICE static double laneByLane(double a, double b, const Function& function)
    {
        return function(a, b);
    }
};

WARPFIT_HOST_DEVICE bool isNumber(double x)
{
    return ::fabs(x) < unbounded;
}

/// Unlike fmin and fmax, these compile to one instruction. They give `b` if either is NaN.
WARPFIT_HOST_DEVICE double lesser(double a, double b)
{
    return a < b ? a : b;
}

WARPFIT_HOST_DEVICE double greater(double a, double b)
{
    return a > b ? a : b;
}

WARPFIT_HOST_DEVICE double within(double x, double low, double high)
{
    return lesser(high, greater(low, x));
}

} // namespace warpfit
