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
template <int capacity, class SizeType = int>
struct TriangularSystem : SquareStorage<capacity, SizeType> {
    using Size = SizeType;
    using Vector = SolverVector<capacity>;
    using SquareStorage<capacity, SizeType>::size;
    using SquareStorage<capacity, SizeType>::r;
    using SquareStorage<capacity, SizeType>::c;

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

    /// Builds the system by Cholesky's method, from the sums that a tape gives: rᵀr, Jᵀr, then the upper triangle of
    /// JᵀJ by rows. A row whose pivot is lost to rounding is set to zero.
    WARPFIT_HOST_DEVICE void factorise(int unknowns, const double* sums)
    {
        this->resize(unknowns);
        const double* product = sums + 1 + size;
        for (int i = 0; i < size; ++i) {
            const double whole = *product;
            c[i] = -sums[1 + i];
            for (int j = i; j < size; ++j)
                r[i][j] = *product++;
            for (int k = 0; k < i; ++k) {
                c[i] -= r[k][i] * c[k];
                for (int j = i; j < size; ++j)
                    r[i][j] -= r[k][i] * r[k][j];
            }
            const double factor = r[i][i] <= 1e-14 * whole && isFinite(whole) ? 0 : 1 / ::sqrt(r[i][i]);
            c[i] *= factor;
            for (int j = i; j < size; ++j)
                r[i][j] *= factor;
        }
    }

    /// The norm of a column of R, which equals the norm of that column of J.
    [[nodiscard]] WARPFIT_HOST_DEVICE double norm(int column) const
    {
        double sum = 0;
        for (int i = 0; i <= column; ++i)
            sum += r[i][column] * r[i][column];
        return ::sqrt(sum);
    }

    /// An element of −Jᵀr, the negative gradient of ½‖r‖². It is positive if raising that unknown lowers the sum of
    /// squares.
    [[nodiscard]] WARPFIT_HOST_DEVICE double descent(int column) const
    {
        double sum = 0;
        for (int i = 0; i <= column; ++i)
            sum += r[i][column] * c[i];
        return sum;
    }

    /// The fall in the sum of squares that the linear model predicts for `step`.
    [[nodiscard]] WARPFIT_HOST_DEVICE double gain(const double* step) const
    {
        double sum = 0;
        for (int i = 0; i < size; ++i) {
            double change = 0;
            for (int j = i; j < size; ++j)
                change += r[i][j] * step[j];
            sum += change * (2 * c[i] - change);
        }
        return sum;
    }

    /// Adds the equation `weight`·step[unknown] = 0.
    WARPFIT_HOST_DEVICE void damp(int unknown, double weight)
    {
        Vector row(size);
        row[unknown] = weight;
        absorb(row.data(), 0, unknown);
    }

    /// Fixes one unknown at `value`, so that `solve` minimises over the others.
    WARPFIT_HOST_DEVICE void hold(int unknown, double value = 0)
    {
        for (int i = 0; i <= unknown; ++i) {
            c[i] -= r[i][unknown] * value;
            r[i][unknown] = 0;
        }
        Vector row(size);
        for (int j = unknown + 1; j < size; ++j) {
            row[j] = r[unknown][j];
            r[unknown][j] = 0;
        }
        absorb(row.data(), c[unknown], unknown + 1);
        r[unknown][unknown] = 1;
        c[unknown] = value;
    }

    WARPFIT_HOST_DEVICE void solve(double* step) const
    {
        for (int i = 0; i < size; ++i)
            step[i] = c[i];
        divide(step);
    }

    /// Replaces `vector` by R⁻¹·vector.
    WARPFIT_HOST_DEVICE void divide(double* vector) const
    {
        for (int i = size - 1; i >= 0; --i) {
            double sum = vector[i];
            for (int j = i + 1; j < size; ++j)
                sum -= r[i][j] * vector[j];
            vector[i] = sum * (1 / r[i][i]);
        }
    }

    /// Replaces `vector` by R⁻ᵀ·vector.
    WARPFIT_HOST_DEVICE void solveTransposed(double* vector) const
    {
        for (int i = 0; i < size; ++i) {
            for (int k = 0; k < i; ++k)
                vector[i] -= r[k][i] * vector[k];
            vector[i] *= 1 / r[i][i];
        }
    }

    /// Writes (RᵀR)⁻¹ as a row-major matrix of `size` × `size`.
    WARPFIT_HOST_DEVICE void invertProduct(double* inverse) const
    {
        for (int i = 0; i < size; ++i) {
            Vector column(size);
            column[i] = 1;
            solveTransposed(column.data());
            divide(column.data());
            for (int j = 0; j <= i; ++j)
                inverse[i * size + j] = inverse[j * size + i] = column[j];
        }
    }

private:
    /// Rotates in one more equation, whose elements before `first` are 0 (Givens).
    WARPFIT_HOST_DEVICE void absorb(double* row, double target, int first)
    {
        for (int i = first; i < size; ++i) {
            const double length = row[i] == 0 ? 0 : ::sqrt(r[i][i] * r[i][i] + row[i] * row[i]);
            if (length == 0)
                continue;
            const double cosine = r[i][i] / length;
            const double sine = row[i] / length;
            for (int j = i; j < size; ++j) {
                const double upper = r[i][j];
                r[i][j] = cosine * upper + sine * row[j];
                row[j] = cosine * row[j] - sine * upper;
            }
            const double upper = c[i];
            c[i] = cosine * upper + sine * target;
            target = cosine * target - sine * upper;
        }
    }
};

} // namespace warpfit
