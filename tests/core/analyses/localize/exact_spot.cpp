#include "tests/core/analyses/localize/exact_spot.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace warpfit::test {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

Vector shares(int pixels, double centre, double sigma)
{
    const auto below = [&](int edge) { return 0.5 * std::erf((edge - centre) / (sigma * std::numbers::sqrt2)); };
    Vector values(pixels);
    for (int i = 0; i < pixels; ++i)
        values[i] = below(i + 1) - below(i);
    return values;
}

/// Gauss-Jordan, of a positive definite matrix.
Matrix inverse(Matrix a)
{
    for (std::size_t k = 0; k < a.size(); ++k) {
        const double pivot = std::exchange(a[k][k], 1);
        for (double& value : a[k])
            value /= pivot;
        for (std::size_t i = 0; i < a.size(); ++i) {
            const double factor = i == k ? 0 : std::exchange(a[i][k], 0);
            for (std::size_t j = 0; j < a.size(); ++j)
                a[i][j] -= factor * a[k][j];
        }
    }
    return a;
}

Matrix slopesOf(const ExactSpot& spot, const Vector& theta)
{
    constexpr double step = 1e-4;
    Matrix slopes;
    for (std::size_t k = 0; k < theta.size(); ++k) {
        Vector moved = theta;
        moved[k] += step;
        Vector& slope = slopes.emplace_back(spot.expected(moved));
        moved[k] -= 2 * step;
        std::ranges::transform(slope, spot.expected(moved), slope.begin(),
                               [](double up, double down) { return (up - down) / (2 * step); });
    }
    return slopes;
}

} // namespace

Vector ExactSpot::expected(const Vector& theta) const
{
    const auto sigma = [&](int axis) {
        if (model == "astigmatic")
            return 1.3 * std::hypot(1, (theta[4] + (axis == 0 ? -200 : 200)) / 400);
        return model == "fixed" ? 1.3 : theta[model == "sigma_xy" ? 4 + axis : 4];
    };
    const Vector across = shares(width, theta[0], sigma(0));
    Vector pixels;
    for (const double down : shares(height, theta[1], sigma(1))) {
        for (const double share : across)
            pixels.push_back(theta[3] + theta[2] * down * share);
    }
    return pixels;
}

ExactSpot::Optimum ExactSpot::maximise(const Vector& photons, const Vector& variance, Vector start) const
{
    const std::size_t count = start.size();
    Optimum optimum{std::move(start)};
    for (int step = 0; step < 400; ++step) {
        const Vector mean = expected(optimum.value);
        const Matrix slopes = slopesOf(*this, optimum.value);
        Vector gradient(count);
        Matrix information(count, Vector(count));
        optimum = {optimum.value};
        for (std::size_t pixel = 0; pixel < mean.size(); ++pixel) {
            const double d = std::max(photons[pixel] + variance[pixel], 0.0);
            const double m = mean[pixel] + variance[pixel];
            optimum.deviance += 2 / excessNoise * (m - d + (d > 0 ? d * std::log(d / m) : 0));
            optimum.chi2 += (d - m) * (d - m) / (excessNoise * m);
            for (std::size_t i = 0; i < count; ++i) {
                gradient[i] += (d / m - 1) * slopes[i][pixel];
                for (std::size_t j = 0; j < count; ++j)
                    information[i][j] += slopes[i][pixel] * slopes[j][pixel] / m;
            }
        }
        const Matrix covariance = inverse(information);
        if (optimum.value[3] <= 0.01 && gradient[3] < 0) // the background is held on its bound
            information[3][3] = 1e30;
        const Matrix stepper = inverse(information);
        double longest = 0;
        for (std::size_t i = 0; i < count; ++i) {
            double move = 0;
            for (std::size_t j = 0; j < count; ++j)
                move += stepper[i][j] * gradient[j];
            optimum.error.push_back(std::sqrt(excessNoise * covariance[i][i]));
            optimum.value[i] += 0.6 * move;
            longest = std::max(longest, std::abs(move) / optimum.error[i]);
        }
        optimum.value[3] = std::max(optimum.value[3], 0.01);
        if (longest < 2e-4)
            break;
    }
    return optimum;
}

} // namespace warpfit::test
