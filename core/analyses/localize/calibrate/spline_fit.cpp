#include "core/analyses/localize/calibrate/spline_fit.h"

#include "core/analyses/localize/input/psf_file.h"
#include "core/analyses/localize/kernel/joint/psf_types.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <numbers>

// Averages beads into a cubic B-spline (after Li et al. 2018, doi:10.1038/nmeth.4661). Each slice is moved by a Lanczos
// filter so that its bead is at a pixel's centre, and divided by the bead's photons. Along z the spline is fitted to
// all beads' slices by least squares, each at its own distance from its focus. Knots 80 nm apart follow a diffraction
// PSF, whose finest period along z is about 600 nm, and smooth the beads' noise. Without that smoothing the noise reads
// as information, and the errors of z come out too small. Along x and y the spline passes through every pixel.
//
// The spline reaches 4 pixels beyond the box on each side, and its brightest plane sums to 1.

namespace warpfit::localize {
namespace {

constexpr int splineMargin = 4;
constexpr int lanczosRadius = 6;

/// The matrix that takes the middle `side` of a line of pixels, moved by −`offset`.
Eigen::MatrixXd shiftMatrix(int side, double offset)
{
    const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); };
    Eigen::MatrixXd matrix =
        Eigen::MatrixXd::NullaryExpr(side, side + 2 * lanczosRadius, [&](Eigen::Index to, Eigen::Index from) {
            const double distance = static_cast<double>(from - lanczosRadius - to) - offset;
            return std::abs(distance) < lanczosRadius ? sinc(distance) * sinc(distance / lanczosRadius) : 0;
        });
    return matrix / matrix.row(0).sum();
}

} // namespace

int beadSideFor(int regionSize)
{
    return (regionSize | 1) + 2 * (splineMargin + lanczosRadius);
}

SplineTable splineOfBeads(const std::vector<BeadImages>& beads, const CalibrationLimits& limits, double stepNm)
{
    const int side = beadSideFor(limits.regionSize) - 2 * lanczosRadius;
    const double depthNm = limits.rangeNm[1] - limits.rangeNm[0];
    const int pieces = std::max(static_cast<int>(depthNm / std::max(80.0, 1.2 * std::abs(stepNm))), 1);
    const double spacingNm = depthNm / pieces;
    const int depths = pieces + 3;

    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(depths, depths);
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(Eigen::Index{side} * side, depths);
    for (const BeadImages& bead : beads) {
        const Eigen::MatrixXd across = shiftMatrix(side, bead.offsetPx[0]);
        const Eigen::MatrixXd down = shiftMatrix(side, bead.offsetPx[1]);
        for (const BeadSlice& slice : bead.slices) {
            const double at = 1 + (slice.stageNm - bead.focusNm - limits.rangeNm[0]) / spacingNm;
            if (at < 0.7 || at > pieces + 1.3)
                continue;
            const SplineWeights<double> weights(at, std::clamp(static_cast<int>(at), 1, pieces));
            const Eigen::Map<const Eigen::Vector4d> basis(weights.value);
            const Eigen::MatrixXd light = (slice.photons.cast<double>() - bead.background).matrix();
            // The weight is the bead's photons, which cancels the division by them.
            normal.block<4, 4>(weights.first, weights.first) += bead.photons * basis * basis.transpose();
            sums.middleCols<4>(weights.first) +=
                (across * light.transpose() * down.transpose()).reshaped() * basis.transpose();
        }
    }
    // A slight penalty on bending bridges slices that are missing.
    const Eigen::Vector3d bend(1, -2, 1);
    const double stiffness = 1e-4 * normal.diagonal().mean();
    for (int k = 0; k + 3 <= depths; ++k)
        normal.block<3, 3>(k, k) += stiffness * bend * bend.transpose();
    const Eigen::MatrixXd planes = normal.ldlt().solve(sums.transpose()).transpose();

    const Eigen::VectorXd totals = planes.colwise().sum();
    const double brightest =
        (totals.head(pieces + 1) + 4 * totals.segment(1, pieces + 1) + totals.tail(pieces + 1)).maxCoeff() / 6;
    const Eigen::MatrixXd toKnots = Eigen::MatrixXd::NullaryExpr(side, side, [](Eigen::Index i, Eigen::Index j) {
                                        return std::abs(i - j) > 1 ? 0 : (i == j ? 4.0 : 1.0) / 6;
                                    }).inverse();
    Eigen::MatrixXf knots(planes.rows(), depths);
    for (int k = 0; k < depths; ++k)
        knots.col(k) = (toKnots * planes.col(k).reshaped(side, side) * toKnots / brightest).reshaped().cast<float>();
    return splineTableOf(
        {nullptr, side, depths, static_cast<float>(limits.rangeNm[0] - spacingNm), static_cast<float>(spacingNm)},
        {knots.data(), static_cast<std::size_t>(knots.size())});
}

} // namespace warpfit::localize
