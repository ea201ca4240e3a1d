#include "core/signal/filters.h"

#include "core/engine/progress.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <numeric>

// The weights of the smoothing filters, and the fits of baselines.
//
// A Gaussian filter has weights proportional to exp(−k²/(2σ²)), and a moving average has equal weights. Both sum to 1.
// The filter of Savitzky and Golay (1964) fits a polynomial to each window by least squares. If the columns of Q are
// polynomials that are orthonormal over the window, its weights are the middle row of Q·Qᵀ.
//
// A polynomial baseline solves the normal equations in Chebyshev polynomials. Since TᵢTⱼ = (Tᵢ₊ⱼ + T|ᵢ₋ⱼ|)/2, their
// matrix follows from the sums of T₀ to T₂ₙ over the points. A pivot of at most 1e-14 times the number of points counts
// as singular; that threshold is a tuning choice.
//
// The asymmetric least-squares baseline z (Eilers and Boelens 2005) minimises Σwᵢ(yᵢ − zᵢ)² + λΣ(Δ²zᵢ)², where Δ² is
// the second difference by index. The weights start at 1. After each solution they become p where y lies above z, and 1
// − p elsewhere. The system is pentadiagonal, so each iteration takes time in proportion to the points.
//
// The default λ is 1e5·(n/500)⁴ for n points, which makes the baseline as stiff along x whatever the sampling. That
// system is singular in double precision from about 50,000 points. So it is solved for the weighted means of at most
// 2,000 blocks and interpolated, while each point keeps its own weight.

namespace warpfit::dsp {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Polynomials that are orthonormal over the window, by Gram-Schmidt. Each starts as x times the previous one, since
/// plain powers of x are too ill-conditioned.
RowMajor orthonormalBasis(int radius, int order)
{
    const int width = 2 * radius + 1;
    const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(width, -1, 1);
    RowMajor basis(width, order + 1);
    Eigen::VectorXd next = Eigen::VectorXd::Ones(width);
    for (int k = 0; k <= order; ++k) {
        for (int earlier = 0; earlier < 2 * k; ++earlier) // two sweeps, to remove rounding errors
            next -= next.dot(basis.col(earlier % k)) * basis.col(earlier % k);
        basis.col(k) = next.normalized();
        next = basis.col(k).cwiseProduct(x);
    }
    return basis;
}

/// Solves (W + λDᵀD)z = b by LDLᵀ, for D the second difference.
class WhittakerSolver {
public:
    WhittakerSolver(std::size_t size, double lambda) : m_lambda(lambda), m_pivots(size), m_first(size), m_second(size)
    {
    }

    void factorise(const Numbers& weights)
    {
        const std::size_t size = weights.size();
        const auto hasRow = [size](std::size_t row) {
            return row < size - 2 ? 1.0 : 0.0;
        }; // whether D has this row; a negative index wraps round and fails
        for (std::size_t i = 0; i < size; ++i) {
            double pivot = weights[i] + m_lambda * (hasRow(i) + 4 * hasRow(i - 1) + hasRow(i - 2));
            double beside = -2 * m_lambda * (hasRow(i) + hasRow(i - 1));
            if (i >= 1) {
                pivot -= square(m_first[i - 1]) * m_pivots[i - 1];
                beside -= m_first[i - 1] * m_second[i - 1] * m_pivots[i - 1];
            }
            m_pivots[i] = pivot - (i >= 2 ? square(m_second[i - 2]) * m_pivots[i - 2] : 0);
            m_first[i] = beside / m_pivots[i];
            m_second[i] = m_lambda * hasRow(i) / m_pivots[i];
        }
    }

    void solve(Numbers& b) const
    {
        const std::size_t size = b.size();
        for (std::size_t i = 1; i < size; ++i)
            b[i] -= m_first[i - 1] * b[i - 1] + (i >= 2 ? m_second[i - 2] * b[i - 2] : 0);
        for (std::size_t i = size; i-- > 0;)
            b[i] = b[i] / m_pivots[i] - (i + 1 < size ? m_first[i] * b[i + 1] : 0) -
                   (i + 2 < size ? m_second[i] * b[i + 2] : 0);
    }

private:
    double m_lambda;
    Numbers m_pivots;
    Numbers m_first; ///< L's first and second subdiagonal
    Numbers m_second;
};

} // namespace

PlannedOperation smoothingOperation(const Smoothing& smoothing)
{
    using enum Smoothing::Kind;
    const int radius = smoothing.radius;
    PlannedOperation planned{
        {smoothing.kind == Median ? Action::Median : Action::Convolve, radius, smoothing.order, smoothing.edges}};
    Numbers& numbers = planned.numbers;
    if (smoothing.kind == Savgol) {
        const RowMajor basis = orthonormalBasis(radius, smoothing.order);
        for (int k = 0; k <= radius; ++k)
            numbers.push_back(basis.row(radius).dot(basis.row(radius + k)));
        numbers.insert(numbers.end(), basis.data(), basis.data() + basis.size());
    } else if (smoothing.kind != Median) {
        for (int k = 0; k <= radius; ++k)
            numbers.push_back(smoothing.kind == Gaussian ? std::exp(-0.5 * square(k / smoothing.sigma)) : 1);
        const double total = 2 * std::accumulate(numbers.begin(), numbers.end(), 0.0) - numbers.front();
        for (double& weight : numbers)
            weight /= total;
    }
    return planned;
}

Numbers fitChebyshev(int degree, std::span<const double> sums)
{
    const int size = degree + 1;
    Eigen::MatrixXd products(size, size);
    for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j)
            products(i, j) = 0.5 * (sums[i + j] + sums[std::abs(i - j)]);
    }
    const Eigen::LDLT<Eigen::MatrixXd> factors(products);
    if (sums[0] < size || !(factors.vectorD().minCoeff() > 1e-14 * sums[0]))
        return {};
    const Eigen::VectorXd coefficients = factors.solve(Eigen::Map<const Eigen::VectorXd>(&sums[2 * degree + 1], size));
    return {coefficients.begin(), coefficients.end()};
}

Numbers alsBaseline(const Numbers& y, const Baseline& options, const std::stop_token& stop)
{
    const std::size_t size = options.lambda ? y.size() : std::min<std::size_t>(y.size(), 2000);
    const double lambda = options.lambda.value_or(1e5 * std::pow(static_cast<double>(size) / 500, 4));
    const double perBlock = static_cast<double>(y.size()) / static_cast<double>(size);
    // A point's place among the blocks' centres is the block before it, and its share of the way to the next.
    const auto placeOf = [&](std::size_t point) {
        const double place = (static_cast<double>(point) + 0.5) / perBlock - 0.5;
        const auto block = std::min(static_cast<std::size_t>(std::max(place, 0.0)), size - 2);
        return std::pair(block, place - static_cast<double>(block));
    };
    WhittakerSolver solver(size, lambda);
    Numbers nodes(size, y.front());
    Numbers baseline(y.size(), y.front());
    Numbers weights(size);
    Numbers change(size);
    for (int iteration = 0; iteration < options.iterations; ++iteration) {
        throwIfStopped(stop);
        Numbers pointWeights(y.size(), 1 / perBlock);
        std::ranges::fill(weights, 0);
        for (std::size_t i = 0; i < y.size(); ++i) {
            pointWeights[i] *= iteration == 0 ? 1 : (y[i] > baseline[i] ? options.p : 1 - options.p);
            weights[i * size / y.size()] += pointWeights[i];
        }
        solver.factorise(weights);
        // The system loses as many digits as λ/p has, so each solution is refined once.
        for (int round = 0; round < 2; ++round) {
            const auto bend = [&](std::size_t row) {
                return row < size - 2 ? (nodes[row + 2] - nodes[row + 1]) - (nodes[row + 1] - nodes[row]) : 0;
            };
            for (std::size_t i = 0; i < size; ++i)
                change[i] = -lambda * (bend(i) - 2 * bend(i - 1) + bend(i - 2));
            for (std::size_t i = 0; i < y.size(); ++i)
                change[i * size / y.size()] += pointWeights[i] * (y[i] - baseline[i]);
            solver.solve(change);
            std::ranges::transform(nodes, change, nodes.begin(), std::plus{});
            for (std::size_t i = 0; i < y.size(); ++i) {
                const auto [block, share] = placeOf(i);
                baseline[i] = std::lerp(nodes[block], nodes[block + 1], share);
            }
        }
    }
    return baseline;
}

} // namespace warpfit::dsp
