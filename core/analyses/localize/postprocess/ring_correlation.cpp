#include "core/analyses/localize/postprocess/ring_correlation.h"

#include "core/analyses/localize/postprocess/blinks.h"
#include "core/engine/pipeline.h"
#include "core/engine/progress.h"
#include "core/math/lanes.h"

#include <algorithm>
#include <complex>
#include <map>
#include <numbers>
#include <unsupported/Eigen/FFT>

// Fourier ring correlation (Nieuwenhuizen et al. 2013, doi:10.1038/nmeth.2448). The blinks are dealt at random into two
// halves, whose images have the transforms A and B. Over each ring of spatial frequency,
//   FRC = Σ Re(A·B̄) / √(Σ|A|²·Σ|B|²),
// and the resolution is the period at which its running mean over five rings first falls below 1/7. A blink that was
// split between the halves would correlate with itself, and a bead would swamp one half, so beads are left out.
//
// The sums are pooled over tiles of 512 pixels with Tukey windows, of which at most 32 are taken, so that the time does
// not grow with the field. The pixels start at 20 nm, and shrink until the resolution spans five of them.

namespace warpfit::localize {
namespace {

constexpr int frcTile = 512;
constexpr int frcRings = frcTile / 2;

struct HalvedSpot {
    float x;
    float y;
    bool isSecond;
};

/// Σ Re(A·B̄), Σ|A|² and Σ|B|² of each ring.
using RingSums = Eigen::Array<double, 3, Eigen::Dynamic>;

/// The spots' places are in pixels from the tile's corner.
RingSums ringSumsOf(const std::vector<HalvedSpot>& spots)
{
    const auto window = [](float at) {
        const float fromEdge = std::min(at, frcTile - at) / (0.125F * frcTile);
        return fromEdge < 1 ? square(std::sin(std::numbers::pi_v<float> / 2 * fromEdge)) : 1;
    };
    // One complex transform serves both halves, as its real and imaginary parts.
    Eigen::MatrixXcf image = Eigen::MatrixXcf::Zero(frcTile, frcTile);
    for (const HalvedSpot& spot : spots) {
        const float weight = window(spot.x) * window(spot.y);
        image(std::min(static_cast<int>(spot.x), frcTile - 1), std::min(static_cast<int>(spot.y), frcTile - 1)) +=
            spot.isSecond ? std::complex(0.0F, weight) : std::complex(weight, 0.0F);
    }
    Eigen::FFT<float> fft;
    Eigen::MatrixXcf transformed(frcTile, frcTile);
    for (int pass = 0; pass < 2; ++pass) {
        for (int i = 0; i < frcTile; ++i)
            fft.fwd(transformed.col(i).data(), image.col(i).data(), frcTile);
        image = transformed.transpose();
    }
    RingSums sums = RingSums::Zero(3, frcRings);
    for (int v = 0; v < frcRings; ++v) {
        for (int u = 1 - frcRings; u < frcRings; ++u) {
            const auto ring = static_cast<int>(1 + 2 * std::sqrt(static_cast<float>(u * u + v * v))) / 2;
            if (ring >= frcRings || (v == 0 && u < 0))
                continue;
            const std::complex<double> here = image((u + frcTile) % frcTile, v);
            const std::complex<double> opposite = std::conj(image((frcTile - u) % frcTile, (frcTile - v) % frcTile));
            const std::complex<double> a = here + opposite;
            const std::complex<double> b((here - opposite).imag(), (opposite - here).real());
            sums.col(ring) += Eigen::Array3d(a.real() * b.real() + a.imag() * b.imag(), std::norm(a), std::norm(b));
        }
    }
    return sums;
}

/// Tiles of all degrees of fullness.
std::vector<std::vector<HalvedSpot>> tilesOf(const std::vector<SpotPlace>& spots, const std::vector<bool>& isSecond,
                                             double pixelNm)
{
    constexpr std::size_t maxTiles = 32;
    std::map<std::array<double, 2>, std::vector<HalvedSpot>> all;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        const std::array at{spots[i].place[0] / pixelNm + frcTile / 8.0, spots[i].place[1] / pixelNm + frcTile / 8.0};
        const std::array corner{frcTile * std::floor(at[0] / frcTile), frcTile * std::floor(at[1] / frcTile)};
        all[corner].push_back(
            {static_cast<float>(at[0] - corner[0]), static_cast<float>(at[1] - corner[1]), isSecond[i]});
    }
    std::vector<std::vector<HalvedSpot>> tiles;
    tiles.reserve(all.size());
    for (auto& [corner, tile] : all)
        tiles.push_back(std::move(tile));
    std::ranges::stable_sort(tiles, {}, &std::vector<HalvedSpot>::size);
    // The tiles that hold the last 2% of the spots would only cost time.
    auto first = tiles.begin();
    for (std::size_t skipped = 0; first != tiles.end() && 50 * (skipped + first->size()) < spots.size(); ++first)
        skipped += first->size();
    const auto left = static_cast<std::size_t>(tiles.end() - first);
    std::vector<std::vector<HalvedSpot>> chosen(std::min(left, maxTiles));
    for (std::size_t i = 0; i < chosen.size(); ++i)
        chosen[i] = std::move(first[static_cast<std::ptrdiff_t>((2 * i + 1) * left / (2 * chosen.size()))]);
    return chosen;
}

RingCorrelation correlationOf(const RingSums& sums, double pixelNm)
{
    const Eigen::ArrayXd curve = sums.row(0) / (sums.row(1) * sums.row(2)).sqrt();
    const Eigen::ArrayXd frequencies = Eigen::ArrayXd::LinSpaced(frcRings, 0, frcRings - 1) / (frcTile * pixelNm);
    RingCorrelation found{{{{"frequency_per_nm", "1/nm", Numbers(frequencies.begin(), frequencies.end())},
                            {"frc", "", Numbers(curve.begin(), curve.end())}}}};
    constexpr double threshold = 1.0 / 7;
    double before = notANumber;
    for (int ring = 2; ring + 2 < frcRings && std::isnan(found.resolutionNm); ++ring) {
        const double smooth = curve.segment(ring - 2, 5).mean();
        // The first rings show only the window.
        if (smooth < threshold)
            found.resolutionNm =
                ring < 8 ? HUGE_VAL : frcTile * pixelNm / (ring - (threshold - smooth) / (before - smooth));
        before = smooth;
    }
    return found;
}

} // namespace

RingCorrelation ringCorrelation(const Table& spots, const Integers& good, const Integers& kept, int threads,
                                const std::stop_token& stop)
{
    const std::vector<SpotPlace> all = placesOf(TableRows(spots, &good), 2);
    const Blinks blinks = blinksOf(all, 2);
    std::vector<SpotPlace> used;
    std::vector<bool> isSecond;
    for (std::size_t i = 0, next = 0; i < good.size() && next < kept.size(); ++i) {
        if (good[i] != kept[next])
            continue;
        ++next;
        if (!blinks.isBead(blinks.ofSpot[i])) {
            used.push_back(all[i]);
            isSecond.push_back(scrambled(blinks.ofSpot[i]) < 0.5);
        }
    }
    constexpr std::size_t minSpots = 50;
    for (double pixelNm = 20;;) {
        const std::vector<std::vector<HalvedSpot>> tiles = tilesOf(used, isSecond, pixelNm);
        std::vector<RingSums> sums(tiles.size());
        parallelFor(std::ssize(tiles), threads, [&](std::int64_t i) {
            throwIfStopped(stop);
            sums[i] = ringSumsOf(tiles[i]);
        });
        RingSums total = RingSums::Zero(3, frcRings);
        for (const RingSums& one : sums)
            total += one;
        RingCorrelation found = correlationOf(total, pixelNm);
        if (found.resolutionNm >= 5 * pixelNm || pixelNm < 0.3 || used.size() < minSpots) {
            if (std::isinf(found.resolutionNm) || used.size() < minSpots)
                found.resolutionNm = notANumber;
            return found;
        }
        pixelNm = std::isnan(found.resolutionNm) ? pixelNm / 4 : found.resolutionNm / 6.5;
    }
}

} // namespace warpfit::localize
