#pragma once

// A linear least-squares problem reduced to a triangle, for both devices.
//
// For residuals r and Jacobian J, minimising ‖r + J·s‖² over the step s is the same as minimising ‖R·s − c‖², where R
// is upper triangular, RᵀR = JᵀJ and Rᵀc = −Jᵀr. R comes from a Cholesky factorisation of JᵀJ here, or from a QR
// factorisation of J in householder.h. Damping an unknown or fixing it updates R by Givens rotations, so JᵀJ is never
// formed again.
//
// A Cholesky pivot of at most 1e-14 of its diagonal element is treated as 0. That is about 45 times a double's epsilon,
// and means that the column lies within an angle of 1e-7 of the span of the earlier columns.

#include "core/solvers/solver_storage.h"

namespace warpfit {

/// Minimise |R·step − c|², where R is upper triangular. For residuals r with Jacobian J, RᵀR = JᵀJ and Rᵀc = −Jᵀr.
/// Each lane of V is a system of its own.
template <int capacity, class SizeType = int, class V = double>
struct TriangularSystem : SquareStorage<capacity, SizeType, V> {
    using Size = SizeType;
    using Value = V;
    using Vector = SolverVector<capacity, V>;
    using SquareStorage<capacity, SizeType, V>::size;
    using SquareStorage<capacity, SizeType, V>::r;
    using SquareStorage<capacity, SizeType, V>::c;

    /// Copies a system. At the largest capacity only the part in use is copied, since it is seldom full and a GPU would
    /// copy all of it through its registers.
    WARPFIT_HOST_DEVICE void assign(const TriangularSystem& other)
    {
        if constexpr (capacity < maxUnknowns) {
            *this = other;
        } else {
            size = other.size;
            for (int i = 0; i < size; ++i) {
                c[i] = other.c[i];
                for (int j = i; j < size; ++j)
                    r[i][j] = other.r[i][j];
            }
        }
    }

    /// The same in some lanes. Unless that is all of them, the two must be of one size.
    WARPFIT_HOST_DEVICE void assignWhere(MaskOf<V> lanes, const TriangularSystem& other)
    {
        if (all(lanes))
            return assign(other);
        for (int i = 0; i < size && any(lanes); ++i) {
            setWhere(lanes, c[i], other.c[i]);
            for (int j = i; j < size; ++j)
                setWhere(lanes, r[i][j], other.r[i][j]);
        }
    }

    /// Builds the system by Cholesky's method, from the sums that a tape gives: rᵀr, Jᵀr, then the upper triangle of
    /// JᵀJ by rows. A row whose pivot is lost to rounding is set to zero.
    WARPFIT_HOST_DEVICE void factorise(int unknowns, const V* sums)
    {
        this->resize(unknowns);
        const V* product = sums + 1 + size;
        for (int i = 0; i < size; ++i) {
            const V whole = *product;
            c[i] = -sums[1 + i];
            for (int j = i; j < size; ++j)
                r[i][j] = *product++;
            for (int k = 0; k < i; ++k) {
                c[i] -= r[k][i] * c[k];
                for (int j = i; j < size; ++j)
                    r[i][j] -= r[k][i] * r[k][j];
            }
            const V factor = select(r[i][i] <= 1e-14 * whole && isFinite(whole), V(0.0), 1.0 / sqrt(r[i][i]));
            c[i] *= factor;
            for (int j = i; j < size; ++j)
                r[i][j] *= factor;
        }
    }

    /// The norm of a column of R, which equals the norm of that column of J.
    [[nodiscard]] WARPFIT_HOST_DEVICE V norm(int column) const
    {
        V sum(0.0);
        for (int i = 0; i <= column; ++i)
            sum += r[i][column] * r[i][column];
        return sqrt(sum);
    }

    /// An element of −Jᵀr, the negative gradient of ½‖r‖². It is positive if raising that unknown lowers the sum of
    /// squares.
    [[nodiscard]] WARPFIT_HOST_DEVICE V descent(int column) const
    {
        V sum(0.0);
        for (int i = 0; i <= column; ++i)
            sum += r[i][column] * c[i];
        return sum;
    }

    /// The fall in the sum of squares that the linear model predicts for `step`.
    [[nodiscard]] WARPFIT_HOST_DEVICE V gain(const V* step) const
    {
        V sum(0.0);
        for (int i = 0; i < size; ++i) {
            V change(0.0);
            for (int j = i; j < size; ++j)
                change += r[i][j] * step[j];
            sum += change * (2.0 * c[i] - change);
        }
        return sum;
    }

    /// Adds the equation `weight`·step[unknown] = 0.
    WARPFIT_HOST_DEVICE void damp(int unknown, V weight)
    {
        Vector row(size);
        row[unknown] = weight;
        absorb(row.data(), V(0.0), unknown);
    }

    /// Fixes one unknown at `value`, so that `solve` minimises over the others.
    WARPFIT_HOST_DEVICE void hold(int unknown, V value = V(0.0))
    {
        for (int i = 0; i <= unknown; ++i) {
            c[i] -= r[i][unknown] * value;
            r[i][unknown] = V(0.0);
        }
        Vector row(size);
        for (int j = unknown + 1; j < size; ++j) {
            row[j] = r[unknown][j];
            r[unknown][j] = V(0.0);
        }
        absorb(row.data(), c[unknown], unknown + 1);
        r[unknown][unknown] = V(1.0);
        c[unknown] = value;
    }

    WARPFIT_HOST_DEVICE void holdWhere(MaskOf<V> lanes, int unknown, V value = V(0.0))
    {
        if (all(lanes)) {
            hold(unknown, value);
        } else if (any(lanes)) {
            TriangularSystem held;
            held.assign(*this);
            held.hold(unknown, value);
            assignWhere(lanes, held);
        }
    }

    WARPFIT_HOST_DEVICE void solve(V* step) const
    {
        for (int i = 0; i < size; ++i)
            step[i] = c[i];
        divide(step);
    }

    /// Replaces `vector` by R⁻¹·vector.
    WARPFIT_HOST_DEVICE void divide(V* vector) const
    {
        for (int i = size - 1; i >= 0; --i) {
            V sum = vector[i];
            for (int j = i + 1; j < size; ++j)
                sum -= r[i][j] * vector[j];
            vector[i] = sum * (1.0 / r[i][i]);
        }
    }

    /// Replaces `vector` by R⁻ᵀ·vector.
    WARPFIT_HOST_DEVICE void solveTransposed(V* vector) const
    {
        for (int i = 0; i < size; ++i) {
            for (int k = 0; k < i; ++k)
                vector[i] -= r[k][i] * vector[k];
            vector[i] *= 1.0 / r[i][i];
        }
    }

    /// Writes (RᵀR)⁻¹ as a row-major matrix of `size` × `size`.
    WARPFIT_HOST_DEVICE void invertProduct(V* inverse) const
    {
        for (int i = 0; i < size; ++i) {
            Vector column(size);
            column[i] = V(1.0);
            solveTransposed(column.data());
            divide(column.data());
            for (int j = 0; j <= i; ++j)
                inverse[i * size + j] = inverse[j * size + i] = column[j];
        }
    }

private:
    /// Rotates in one more equation, whose elements before `first` are 0 (Givens).
    WARPFIT_HOST_DEVICE void absorb(V* row, V target, int first)
    {
        for (int i = first; i < size; ++i) {
            if (all(row[i] == V(0.0)))
                continue;
            const V length = sqrt(r[i][i] * r[i][i] + row[i] * row[i]);
            const MaskOf<V> stays = row[i] == V(0.0) || length == V(0.0);
            const V cosine = select(stays, V(1.0), r[i][i] / length);
            const V sine = select(stays, V(0.0), row[i] / length);
            for (int j = i; j < size; ++j) {
                const V upper = r[i][j];
                r[i][j] = cosine * upper + sine * row[j];
                row[j] = cosine * row[j] - sine * upper;
            }
            const V upper = c[i];
            c[i] = cosine * upper + sine * target;
            target = cosine * target - sine * upper;
        }
    }
};

/// Calls `visit.template operator()<System>()` with the host's quickest system of so many unknowns.
template <class Visit>
decltype(auto) withSystemOf(int unknowns, const Visit& visit)
{
    if (unknowns == 2)
        return visit.template operator()<TriangularSystem<2, ExactSize<2>>>();
    if (unknowns == 3)
        return visit.template operator()<TriangularSystem<3, ExactSize<3>>>();
    if (unknowns == 4)
        return visit.template operator()<TriangularSystem<4, ExactSize<4>>>();
    if (unknowns <= 8)
        return visit.template operator()<TriangularSystem<8>>();
    return visit.template operator()<TriangularSystem<anySize>>();
}

} // namespace warpfit
