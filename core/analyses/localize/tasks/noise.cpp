#include "core/analyses/localize/tasks/noise.h"

#include "core/analyses/localize/input/photon_image.h"
#include "core/analyses/localize/kernel/detection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

// Checks the camera's noise model against a frame. The photon counts are filtered with the second-difference stencil [1
// −2 1]ᵀ·[1 −2 1] (Immerkær 1996), which cancels smooth backgrounds. The model predicts the result's variance as
//   F·(36·(mean of the 3 × 3 pixels) + Σ stencil²·v),
// where 36 is the sum of the stencil's squares, F the excess noise factor and v the read-noise variance over F. If the
// model is right, the squared result over that variance is roughly χ² with one degree of freedom, whose median is
// 0.454936. A tile's noise ratio is its own median divided by that number. The floor of 1 on the bracket is a tuning
// choice that keeps the ratio finite in the dark.

namespace warpfit::localize {
namespace {

/// The median of positive numbers, from a histogram of their floats' leading bits. It has 32 bins to an octave, and
/// numbers below 2⁻¹⁰ count as 0.
class BinnedMedian {
public:
    void add(float value)
    {
        if (std::isnan(value))
            return;
        ++m_counts[std::clamp(std::bit_cast<std::int32_t>(value) / binWidth - firstBin, 0, bins - 1)];
        ++m_total;
    }

    [[nodiscard]] float value() const
    {
        int below = 0;
        for (int bin = 0; bin < bins && m_total > 0; below += m_counts[bin++]) {
            if (2 * (below + m_counts[bin]) >= m_total) {
                const double within = (0.5 * m_total - below) / m_counts[bin];
                return bin == 0 ? 0
                                : std::bit_cast<float>(static_cast<std::int32_t>((firstBin + bin + within) * binWidth));
            }
        }
        return NAN;
    }

private:
    static constexpr std::int32_t binWidth = 1 << 18;
    static constexpr std::int32_t firstBin = std::bit_cast<std::int32_t>(0x1p-10F) / binWidth;
    static constexpr int bins = 32 * 40;

    std::array<std::uint16_t, bins> m_counts{};
    int m_total = 0;
};

using PixelRow = Eigen::Array<float, 1, Eigen::Dynamic>;

/// Filters with [1 `middle` 1] along both axes, and gives row `y` without its first and last pixels.
template <class Image>
PixelRow filteredRow(const Image& image, int y, float middle)
{
    const PixelRow down = image.row(y - 1) + middle * image.row(y) + image.row(y + 1);
    const Eigen::Index length = down.size() - 2;
    return down.head(length) + middle * down.segment(1, length) + down.tail(length);
}

} // namespace

std::vector<float> noiseRatios(const ImageBatch& frames, int frame, const Camera& camera)
{
    constexpr float medianOfChi2 = 0.454936F; // with one degree of freedom
    const Pixels photons = photonsOf(frames, frame, camera);
    const CameraView view = camera.view();
    std::vector<float> ratios;
    std::vector<BinnedMedian> tiles(tilesAlong(frames.width));
    for (int y = 1; y + 1 < frames.height; ++y) {
        PixelRow expected = 4 * filteredRow(photons, y, 1).max(0.0F);
        if (view.variance.map)
            expected += filteredRow(mapUnder(photons, view, view.variance), y, 4);
        else
            expected += 36 * view.variance.constant;
        const PixelRow squares = filteredRow(photons, y, -2).square() / (view.excessNoise * expected.max(1.0F));
        for (int x = 1; x + 1 < frames.width; ++x)
            tiles[tileOf(x, frames.width)].add(squares[x - 1]);
        if (y + 2 == frames.height || tileOf(y + 1, frames.height) > tileOf(y, frames.height)) {
            for (BinnedMedian& tile : tiles)
                ratios.push_back(std::exchange(tile, {}).value() / medianOfChi2);
        }
    }
    return ratios;
}

} // namespace warpfit::localize
