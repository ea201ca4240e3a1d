#include "core/solvers/householder.h"

#include <Eigen/QR>
#include <Eigen/SVD>

namespace warpfit {

RunningQr::RunningQr(int unknowns) : m_size(unknowns), m_triangle(static_cast<std::size_t>(square(unknowns + 1))) {}

void RunningQr::add(const double* const* columns, std::int64_t rows)
{
    const int width = m_size + 1;
    Eigen::Map<Eigen::MatrixXd> triangle(m_triangle.data(), width, width);
    Eigen::MatrixXd stack(width + rows, width);
    stack.topRows(width) = triangle;
    for (int j = 0; j < width; ++j)
        stack.col(j).tail(rows) = Eigen::Map<const Eigen::VectorXd>(columns[(j + 1) % width], rows);
    const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> inPlace(stack);
    triangle = stack.topRows(width).triangularView<Eigen::Upper>();
}

double RunningQr::rss() const
{
    double sum = 0;
    for (int i = 0; i <= m_size; ++i)
        sum += square(at(i, m_size));
    return sum;
}

double conditionNumber(std::span<const double> matrix, int size)
{
    const Eigen::Map<const Eigen::MatrixXd> mapped(matrix.data(), size, size);
    if (size == 0 || !mapped.allFinite())
        return size == 0 ? 1 : unbounded;
    const Eigen::VectorXd values =
        Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner>(mapped).singularValues();
    return values(size - 1) > 0 ? values(0) / values(size - 1) : unbounded;
}

} // namespace warpfit
