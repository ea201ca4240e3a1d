#pragma once

// Vectors and symmetric matrices of a few elements, on lanes.
//
// Linear systems are solved by the factorisation A = L·D·Lᵀ without pivoting, with L unit lower triangular and D
// diagonal. Each pivot is kept at or above 1e-6·|Aⱼⱼ| + 1e-30. The first term is about eight times a float's epsilon,
// and the second prevents division by zero. A matrix that needs this correction is reported as not positive definite.

#include "core/math/lanes.h"

namespace warpfit {

template <class V, int size>
struct SmallVector {
    V element[size];

    WARPFIT_HOST_DEVICE V& operator[](int i) { return element[i]; }
    WARPFIT_HOST_DEVICE const V& operator[](int i) const { return element[i]; }

    [[nodiscard]] WARPFIT_HOST_DEVICE static SmallVector filled(V value)
    {
        SmallVector vector;
        WARPFIT_UNROLL
        for (int i = 0; i < size; ++i)
            vector[i] = value;
        return vector;
    }
};

template <class V, int size>
WARPFIT_HOST_DEVICE V dot(const SmallVector<V, size>& a, const SmallVector<V, size>& b)
{
    V sum(0.0F);
    WARPFIT_UNROLL
    for (int i = 0; i < size; ++i)
        sum = fma(a[i], b[i], sum);
    return sum;
}

template <class V, int size>
WARPFIT_HOST_DEVICE SmallVector<V, size> select(MaskOf<V> mask, SmallVector<V, size> ifSet,
                                                const SmallVector<V, size>& ifClear)
{
    WARPFIT_UNROLL
    for (int i = 0; i < size; ++i)
        ifSet[i] = select(mask, ifSet[i], ifClear[i]);
    return ifSet;
}

/// Stores one triangle; (i, j) and (j, i) are the same element.
template <class V, int size>
struct SymmetricMatrix {
    using Triangle = SmallVector<V, (size + 1) * size / 2>;
    Triangle triangle;

    WARPFIT_HOST_DEVICE V& operator()(int i, int j) { return triangle[index(i, j)]; }
    WARPFIT_HOST_DEVICE const V& operator()(int i, int j) const { return triangle[index(i, j)]; }

    [[nodiscard]] WARPFIT_HOST_DEVICE static SymmetricMatrix zero() { return {Triangle::filled(V(0.0F))}; }
    [[nodiscard]] WARPFIT_HOST_DEVICE static constexpr int index(int i, int j)
    {
        return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
    }

    /// Where `mask` is set, replaces row and column `i` by those of the identity, which decouples that variable.
    WARPFIT_HOST_DEVICE void isolate(int i, MaskOf<V> mask)
    {
        WARPFIT_UNROLL
        for (int row = 0; row < size; ++row) {
            WARPFIT_UNROLL
            for (int column = 0; column <= row; ++column) {
                if (row == i || column == i)
                    (*this)(row, column) = select(mask, V(row == column ? 1.0F : 0.0F), (*this)(row, column));
            }
        }
    }
};

/// The Cholesky factorisation without square roots, A = L·D·Lᵀ.
template <class V, int size>
class Cholesky {
public:
    using Vector = SmallVector<V, size>;

    /// A pivot that is lost to rounding is raised to a small positive value, so that solving with a gradient always
    /// gives a finite ascent direction.
    WARPFIT_HOST_DEVICE explicit Cholesky(const SymmetricMatrix<V, size>& matrix)
        : m_lower(matrix), m_positive(everyLane<V>(true))
    {
        WARPFIT_UNROLL
        for (int j = 0; j < size; ++j) {
            const V least = fma(abs(matrix(j, j)), V(1e-6F), V(1e-30F));
            m_positive = m_positive && m_lower(j, j) > least;
            m_lower(j, j) = max(m_lower(j, j), least);
            m_inversePivot[j] = V(1.0F) / m_lower(j, j);
            WARPFIT_UNROLL
            for (int i = size - 1; i > j; --i) {
                const V factor = m_lower(i, j) * m_inversePivot[j];
                WARPFIT_UNROLL
                for (int k = j + 1; k <= i; ++k)
                    m_lower(i, k) = fma(-factor, m_lower(k, j), m_lower(i, k));
                m_lower(i, j) = factor;
            }
        }
    }

    /// Whether the matrix is positive definite to float precision.
    [[nodiscard]] WARPFIT_HOST_DEVICE MaskOf<V> isPositive() const { return m_positive; }
    /// Element `i` of D. Their product is the determinant.
    [[nodiscard]] WARPFIT_HOST_DEVICE V pivot(int i) const { return m_lower(i, i); }

    [[nodiscard]] WARPFIT_HOST_DEVICE Vector solve(Vector x) const
    {
        x = forward(x);
        WARPFIT_UNROLL
        for (int i = 0; i < size; ++i)
            x[i] = x[i] * m_inversePivot[i];
        return backward(x);
    }

    /// Column `i` of a matrix S with S·Sᵀ the inverse.
    [[nodiscard]] WARPFIT_HOST_DEVICE Vector inverseRootColumn(int i) const
    {
        Vector column = Vector::filled(V(0.0F));
        column[i] = sqrt(m_inversePivot[i]);
        return backward(column);
    }

    /// Element (i, i) of the inverse.
    [[nodiscard]] WARPFIT_HOST_DEVICE V inverseDiagonal(int i) const
    {
        Vector unit = Vector::filled(V(0.0F));
        unit[i] = V(1.0F);
        unit = forward(unit);
        V sum(0.0F);
        WARPFIT_UNROLL
        for (int k = 0; k < size; ++k)
            sum = fma(unit[k] * unit[k], m_inversePivot[k], sum);
        return sum;
    }

private:
    [[nodiscard]] WARPFIT_HOST_DEVICE Vector forward(Vector x) const
    {
        WARPFIT_UNROLL
        for (int i = 1; i < size; ++i) {
            WARPFIT_UNROLL
            for (int k = 0; k < i; ++k)
                x[i] = fma(-m_lower(i, k), x[k], x[i]);
        }
        return x;
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE Vector backward(Vector x) const
    {
        WARPFIT_UNROLL
        for (int i = size - 2; i >= 0; --i) {
            WARPFIT_UNROLL
            for (int k = i + 1; k < size; ++k)
                x[i] = fma(-m_lower(k, i), x[k], x[i]);
        }
        return x;
    }

    SymmetricMatrix<V, size> m_lower;
    Vector m_inversePivot;
    MaskOf<V> m_positive;
};

} // namespace warpfit
