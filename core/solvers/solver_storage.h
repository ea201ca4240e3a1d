#pragma once

// The vectors and matrices of the solvers. With a fixed capacity they are plain arrays, which both devices can use.

#include "core/math/double_lanes.h"

#include <vector>

namespace warpfit {

/// The capacity of a solver on the host that takes any number of unknowns.
constexpr int anySize = 0;

/// The most unknowns of a solver on a GPU: 32 parameters, and the noise.
constexpr int maxUnknowns = 33;

/// Solvers are compiled for a few capacities. Calls `visit.template operator()<capacity>()` with the least that fits.
template <class Visit>
decltype(auto) withCapacity(int unknowns, const Visit& visit)
{
    if (unknowns <= 4)
        return visit.template operator()<4>();
    if (unknowns <= 8)
        return visit.template operator()<8>();
    return visit.template operator()<maxUnknowns>();
}

/// The same for the host, where there is no limit.
template <class Visit>
decltype(auto) withAnyCapacity(int unknowns, const Visit& visit)
{
    if (unknowns <= 4)
        return visit.template operator()<4>();
    if (unknowns <= 8)
        return visit.template operator()<8>();
    return visit.template operator()<anySize>();
}

/// A number of unknowns that the compiler knows, which lets it unroll a solver's loops.
template <int count>
struct ExactSize {
    WARPFIT_HOST_DEVICE ExactSize(int /*unknowns*/ = count) {}
    WARPFIT_HOST_DEVICE constexpr operator int() const { return count; }
};

/// It starts as zeros.
template <int capacity, class V = double>
class SolverVector {
public:
    WARPFIT_HOST_DEVICE explicit SolverVector(int /*size*/) {}

    WARPFIT_HOST_DEVICE V& operator[](int i) { return m_values[i]; }
    WARPFIT_HOST_DEVICE V operator[](int i) const { return m_values[i]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE V* data() { return m_values; }
    [[nodiscard]] WARPFIT_HOST_DEVICE const V* data() const { return m_values; }

private:
    V m_values[capacity] = {};
};

template <>
class SolverVector<anySize> : public std::vector<double> {
public:
    explicit SolverVector(int size) : std::vector<double>(size) {}
};

/// A square matrix and a vector, whose elements start with no value.
template <int capacity, class Size, class V>
struct SquareStorage {
    Size size = 0;
    V r[capacity][capacity];
    V c[capacity];

    WARPFIT_HOST_DEVICE void resize(int unknowns) { size = unknowns; }
};

template <>
struct SquareStorage<anySize, int, double> {
    struct Rows {
        std::vector<double> values;
        std::ptrdiff_t length = 0;

        double* operator[](int row) { return values.data() + row * length; }
        const double* operator[](int row) const { return values.data() + row * length; }
    };

    int size = 0;
    Rows r;
    std::vector<double> c;

    void resize(int unknowns)
    {
        r.length = size = unknowns;
        r.values.resize(r.length * r.length);
        c.resize(size);
    }
};

} // namespace warpfit
