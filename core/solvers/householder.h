#pragma once

// Least squares by Householder QR, for Jacobians that are too ill-conditioned for the normal equations. Each new block
// of rows of [J r] is stacked under the triangle found so far, and the stack is factorised again, so J is never held
// whole. The last column of the triangle is Qᵀr, whose squared norm is the residual sum of squares. The factorisation
// and the singular values for the condition number are computed by Eigen.

#include "core/solvers/triangular_system.h"

#include <span>
#include <vector>

namespace warpfit {

/// The QR factorisation of [J r], built up a few rows at a time. It loses half as many digits as JᵀJ does.
class RunningQr {
public:
    explicit RunningQr(int unknowns);

    /// `columns` are the residuals and then J's columns, each of `rows` values.
    void add(const double* const* columns, std::int64_t rows);

    [[nodiscard]] double rss() const;

    template <int capacity>
    [[nodiscard]] TriangularSystem<capacity> system() const
    {
        TriangularSystem<capacity> result{};
        result.resize(m_size);
        for (int i = 0; i < m_size; ++i) {
            result.c[i] = -at(i, m_size);
            for (int j = i; j < m_size; ++j)
                result.r[i][j] = at(i, j);
        }
        return result;
    }

private:
    [[nodiscard]] double at(int row, int column) const { return m_triangle[column * (m_size + 1) + row]; }

    int m_size;
    std::vector<double> m_triangle; ///< stored column by column
};

/// The ratio of the largest singular value to the smallest, for a square matrix; infinite if it is singular.
[[nodiscard]] double conditionNumber(std::span<const double> matrix, int size);

} // namespace warpfit
