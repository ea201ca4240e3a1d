#include "core/analyses/localize/calibrate/defocus_fit.h"

#include "core/math/statistics.h"
#include "core/solvers/levenberg_marquardt.h"

#include <algorithm>
#include <cmath>
#include <functional>

// Fits the astigmatic defocus curves (as in Smith et al. 2010) to the measured widths of beads:
//   σ(z) = σ₀·√(1 + u² + a·u³ + b·u⁴),   u = (z − γ)/depth along x, and (z + γ)/depth along y.
// Each axis has its own σ₀, a and b, and z is measured from each bead's own focus. Each of eight rounds runs weighted
// Levenberg-Marquardt on the curves and a common shift of the foci, and then takes one Gauss-Newton step for each
// bead's focus. The first round holds a and b near 0. Later rounds multiply the squared residuals r² by Cauchy weights
// 1/(1 + (r/c)²), where c is five times the median of |r|.
//
// The number of rounds, the factor five, the 0.5% that is added in quadrature to each width's error, the solver's
// bounds and the starting values are tuning choices. The floor of 0.01 under the root matches kernel/psf.h.

namespace warpfit::localize {
namespace {

/// Where the parts of `Defocus` begin. The solver has one more unknown, a shift of all the foci.
enum Unknown : std::uint8_t { Sigma = 0, Cubic = 2, Quartic = 4, Gamma = 6, Depth, FocusShift, Unknowns };

struct WidthAndSlopes {
    double value;
    std::array<double, Unknowns> slope; ///< the derivative with respect to each unknown
};

WidthAndSlopes widthOf(const double* curves, std::size_t axis, double zNm)
{
    const double side = axis == 0 ? -1 : 1;
    const double u = (zNm + side * curves[Gamma]) / curves[Depth];
    const double root =
        std::sqrt(std::max(1 + u * u * (1 + u * (curves[Cubic + axis] + u * curves[Quartic + axis])), 0.01));
    const double half = curves[Sigma + axis] / (2 * root);
    const double byZ = half * u * (2 + u * (3 * curves[Cubic + axis] + 4 * u * curves[Quartic + axis])) / curves[Depth];
    WidthAndSlopes width{curves[Sigma + axis] * root, {}};
    width.slope[Sigma + axis] = root;
    width.slope[Cubic + axis] = half * u * u * u;
    width.slope[Quartic + axis] = half * u * u * u * u;
    width.slope[Gamma] = side * byZ;
    width.slope[Depth] = -u * byZ;
    width.slope[FocusShift] = -byZ;
    return width;
}

struct Measurement {
    std::size_t bead;
    std::size_t axis;
    double zNm;
    double width;
    double weight; ///< multiplies the residual, before squaring
};

std::vector<Measurement> measurementsOf(const std::vector<Bead>& beads, double rangeNm)
{
    std::vector<Measurement> all;
    for (std::size_t bead = 0; bead < beads.size(); ++bead) {
        for (const BeadWidths& slice : beads[bead].slices) {
            const double z = slice.stageNm - beads[bead].focusNm;
            // Real beads differ by more than their photons allow, so none is trusted beyond half a per cent.
            for (std::size_t axis = 0; axis < 2 && std::abs(z) <= rangeNm; ++axis)
                all.push_back(
                    {bead, axis, z, slice.width[axis], 1 / std::hypot(slice.error[axis], 0.005 * slice.width[axis])});
        }
    }
    return all;
}

/// Down-weights outliers with Cauchy weights, whose scale is five times the median absolute residual.
void discountStrays(std::vector<Measurement>& all, const Defocus& curves)
{
    std::vector<double> misses(all.size());
    std::ranges::transform(all, misses.begin(), [&](const Measurement& one) {
        return one.weight * std::abs(one.width - defocusedWidth(curves, one.axis, one.zNm));
    });
    const double scale = 5 * median(misses) + 1e-9;
    for (std::size_t i = 0; i < all.size(); ++i)
        all[i].weight /= std::hypot(1, misses[i] / scale);
}

/// Fits the curves by Levenberg-Marquardt, with |a| and |b| at most `largestTerm`. Returns the common shift of the
/// foci.
double improveCurves(Defocus& curves, const std::vector<Measurement>& all, double largestTerm)
{
    const double term = largestTerm;
    const std::array<double, Unknowns> lower{1, 1, -term, -term, -term, -term, -1e5, 20, -1e5};
    const std::array<double, Unknowns> upper{1e5, 1e5, term, term, term, term, 1e5, 1e5, 1e5};
    std::array<double, Unknowns> start{};
    std::ranges::copy(curves, start.begin());
    LevenbergMarquardt<TriangularSystem<Unknowns>> solver(
        {Unknowns, lower.data(), upper.data(), 200 * std::sqrt(all.size()), 200}, start.data());
    while (solver.state() == SolverState::Running) {
        std::array<double, 1 + Unknowns + Unknowns*(Unknowns + 1) / 2> sums{};
        for (const Measurement& one : all) {
            const WidthAndSlopes model = widthOf(solver.trial(), one.axis, one.zNm - solver.trial()[FocusShift]);
            const double weight = square(one.weight);
            sums[0] += weight * square(model.value - one.width);
            for (std::size_t i = 0, at = 1 + Unknowns; i < Unknowns; ++i) {
                sums[1 + i] += weight * model.slope[i] * (model.value - one.width);
                for (std::size_t j = i; j < Unknowns; ++j)
                    sums[at++] += weight * model.slope[i] * model.slope[j];
            }
        }
        solver.take(sums.data());
    }
    std::copy_n(solver.point(), curves.size(), curves.begin());
    return solver.point()[FocusShift];
}

/// Starting values. Each σ₀ is the 15th percentile of that axis's widths, and γ is half the distance between the depths
/// at which the beads are narrowest along x and along y.
Defocus firstGuess(const std::vector<Measurement>& all, double rangeNm)
{
    Defocus curves{};
    curves[Depth] = 0.7 * rangeNm;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        std::vector<double> widths;
        widths.reserve(all.size());
        for (const Measurement& one : all)
            widths.push_back(one.axis == axis ? one.width : notANumber);
        curves[Sigma + axis] = quantile(widths, 0.15);
        std::vector<double> places;
        places.reserve(all.size());
        for (const Measurement& one : all)
            places.push_back(one.axis == axis && one.width <= curves[Sigma + axis] ? one.zNm : notANumber);
        curves[Gamma] += (axis == 0 ? 0.5 : -0.5) * median(places);
    }
    return curves;
}

} // namespace

double defocusedWidth(const Defocus& curves, std::size_t axis, double zNm)
{
    return widthOf(curves.data(), axis, zNm).value;
}

Defocus fitDefocus(std::vector<Bead>& beads, double rangeNm)
{
    Defocus curves = firstGuess(measurementsOf(beads, rangeNm), rangeNm);
    for (int round = 0; round < 8; ++round) {
        std::vector<Measurement> all = measurementsOf(beads, rangeNm);
        if (round > 0)
            discountStrays(all, curves);
        const double shift = improveCurves(curves, all, round == 0 ? 1e-6 : 100); // a = b = 0 at first
        std::vector<std::array<double, 2>> steps(
            beads.size()); // the numerator and denominator of each focus's Gauss-Newton step
        for (const Measurement& one : all) {
            const WidthAndSlopes model = widthOf(curves.data(), one.axis, one.zNm - shift);
            steps[one.bead][0] += square(one.weight) * model.slope[FocusShift] * (one.width - model.value);
            steps[one.bead][1] += square(one.weight * model.slope[FocusShift]);
        }
        for (std::size_t bead = 0; bead < beads.size(); ++bead)
            beads[bead].focusNm += shift + (steps[bead][1] > 0 ? steps[bead][0] / steps[bead][1] : 0);
    }
    return curves;
}

} // namespace warpfit::localize
