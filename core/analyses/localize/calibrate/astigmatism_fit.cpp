#include "core/analyses/localize/calibrate/astigmatism_fit.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/math/statistics.h"

#include <algorithm>

// A real PSF is no Gaussian, so its fitted widths depend on the box, and on how much weight the background leaves to
// its tails. The beads are therefore fitted as molecules are: in their box, and with 1/125 of a bead's photons added to
// each pixel, which is the usual ratio of a molecule's background to its photons.
//
// What bias remains goes into a curve from fitted to true z. At each 25 nm it is a local linear regression with
// Gaussian weights, of the slices that are within 80 nm of the local median. It ends where its slope falls below a
// quarter.

namespace warpfit::localize {
namespace {

std::vector<SpotRow> fitsAsMolecule(const BeadImages& bead, SpotSpec spec, int regionSize)
{
    spec.maxIterations = 100;
    spec.tolerance = 0.05;
    const ImageShape shape{std::ssize(bead.slices), regionSize, regionSize};
    std::vector<float> pixels;
    for (const BeadSlice& slice : bead.slices) {
        const Eigen::Index corner = slice.photons.rows() / 2 - regionSize / 2;
        const Pixels region =
            slice.photons.block(corner, corner, regionSize, regionSize) + static_cast<float>(bead.photons / 125);
        pixels.insert(pixels.end(), region.data(), region.data() + region.size());
    }
    const SpotSetup setup = setupOf(spec, shape, false);
    const std::unique_ptr<SpotKernels> kernels = makeCpuSpotKernels(chosenSimdSet());
    kernels->prepare(setup);
    const std::span rows =
        kernels->fitRegions({pixels.data(), true, static_cast<int>(shape.count), regionSize, regionSize}, {});
    return {rows.begin(), rows.end()};
}

struct DepthPair {
    double trueNm;
    double fittedNm;
};

/// NaN if there are too few pairs near `trueNm`.
double fittedDepthAt(const std::vector<DepthPair>& pairs, double trueNm, double widthNm)
{
    Numbers biases;
    for (const DepthPair& pair : pairs) {
        if (std::abs(pair.trueNm - trueNm) <= 2 * widthNm)
            biases.push_back(pair.fittedNm - pair.trueNm);
    }
    const double typical = median(biases);
    std::array<double, 5> sums{}; // of w, w·d, w·d², w·b and w·d·b, for the distance d and the bias b
    for (const DepthPair& pair : pairs) {
        const double distance = pair.trueNm - trueNm;
        const double bias = pair.fittedNm - pair.trueNm;
        const double weight = std::abs(bias - typical) < 80 ? std::exp(-0.5 * square(distance / widthNm)) : 0;
        const std::array terms{1.0, distance, square(distance), bias, distance * bias};
        for (std::size_t i = 0; i < sums.size(); ++i)
            sums[i] += weight * terms[i];
    }
    return trueNm + (sums[2] * sums[3] - sums[1] * sums[4]) / (sums[0] * sums[2] - square(sums[1]));
}

} // namespace

AstigmatismSpec astigmatismOf(const Defocus& curves)
{
    return {{{{.value = curves[0]}, {.value = curves[1]}}},
            {curves[2], curves[3]},
            {curves[4], curves[5]},
            curves[6],
            curves[7]};
}

Bead widthsOfBead(const BeadImages& bead, const SpotSpec& spec, int regionSize)
{
    SpotSpec freeWidths = spec;
    freeWidths.bounds = {};
    const double pixelNm = spec.camera.pixelSizeNm();
    Bead widths{.focusNm = bead.focusNm};
    for (std::size_t i = 0; const SpotRow& fit : fitsAsMolecule(bead, freeWidths, regionSize)) {
        const BeadSlice& slice = bead.slices[i++];
        if (fit.status == SpotStatus::Ok) {
            widths.slices.push_back({slice.frame,
                                     slice.stageNm,
                                     {pixelNm * fit.value[Shape], pixelNm * fit.value[ShapeY]},
                                     {pixelNm * fit.error[Shape], pixelNm * fit.error[ShapeY]}});
        }
    }
    return widths;
}

DepthCurve depthCurveOf(const std::vector<BeadImages>& beads, const Defocus& curves, const SpotSpec& spec,
                        const CalibrationLimits& limits)
{
    const auto [lowest, highest] = limits.rangeNm;
    SpotSpec astigmatic = spec;
    astigmatic.psf = {.model = PsfModel::Astigmatic, .astigmatism = astigmatismOf(curves)};
    astigmatic.bounds = {.z = {.value = std::array{lowest - 200, highest + 200}}};
    std::vector<DepthPair> pairs;
    double stepNm = 0;
    for (const BeadImages& bead : beads) {
        for (std::size_t i = 0; const SpotRow& fit : fitsAsMolecule(bead, astigmatic, limits.regionSize)) {
            if (fit.status == SpotStatus::Ok)
                pairs.push_back({bead.slices[i].stageNm - bead.focusNm, fit.value[Shape]});
            ++i;
        }
        stepNm = std::abs(bead.slices.back().stageNm - bead.slices.front().stageNm) /
                 static_cast<double>(bead.slices.size());
    }

    const int pieces = std::clamp(static_cast<int>(std::ceil((highest - lowest) / 25)), 2, 400);
    DepthCurve curve;
    for (int i = 0; i <= pieces; ++i) {
        curve.trueNm.push_back(std::lerp(lowest, highest, 1.0 * i / pieces));
        curve.fittedNm.push_back(fittedDepthAt(pairs, curve.trueNm.back(), std::max(30.0, stepNm)));
    }
    const auto rises = [&](int i) {
        return curve.fittedNm[i + 1] - curve.fittedNm[i] > 0.25 * (highest - lowest) / pieces;
    };
    int first = std::clamp(static_cast<int>(-lowest / (highest - lowest) * pieces), 0, pieces);
    int last = first;
    while (first > 0 && rises(first - 1))
        --first;
    while (last < pieces && rises(last))
        ++last;
    if (last - first < 2)
        return {};
    return {{curve.fittedNm.begin() + first, curve.fittedNm.begin() + last + 1},
            {curve.trueNm.begin() + first, curve.trueNm.begin() + last + 1}};
}

} // namespace warpfit::localize
