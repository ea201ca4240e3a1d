#include "core/analyses/localize/tasks/noise.h"

#include "core/analyses/localize/kernel/detection.h"
#include "core/math/statistics.h"

#include <array>

// Checks the camera's noise model against a frame. The photon counts are filtered with the second-difference stencil [1
// −2 1]ᵀ·[1 −2 1] (Immerkær 1996), which cancels smooth backgrounds. The model predicts the result's variance as
//   F·(36·(mean of the 3 × 3 pixels) + Σ stencil²·v),
// where 36 is the sum of the stencil's squares, F the excess noise factor and v the read-noise variance over F. If the
// model is right, the squared result over that variance is roughly χ² with one degree of freedom, whose median is
// 0.454936. A tile's noise ratio is its own median divided by that number. The floor of 1 on the bracket is a tuning
// choice that keeps the ratio finite in the dark.

namespace warpfit::localize {

std::vector<float> noiseRatios(const ImageBatch& frames, int frame, const Camera& camera)
{
    constexpr float medianOfChi2 = 0.454936F; // with one degree of freedom
    const int width = frames.width;
    const int height = frames.height;
    std::vector<float> photons;
    std::vector<float> variances;
    photons.reserve(static_cast<std::size_t>(width) * height);
    variances.reserve(photons.capacity());
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const float adu = frames.aduAt(frames.index(frame, x, y));
            photons.push_back(camera.photons(adu, x, y));
            variances.push_back(camera.variance(x, y));
        }
    }

    constexpr std::array<float, 9> stencil{1, -2, 1, -2, 4, -2, 1, -2, 1};
    std::vector<std::vector<float>> tiles(static_cast<std::size_t>(tilesAlong(width)) * tilesAlong(height));
    for (std::vector<float>& tile : tiles)
        tile.reserve(std::size_t{noiseTile} * noiseTile);
    for (int y = 1; y + 1 < height; ++y) {
        for (int x = 1; x + 1 < width; ++x) {
            float difference = 0;
            float mean = 0;
            float readVariance = 0;
            WARPFIT_UNROLL
            for (int k = 0; k < 9; ++k) {
                const int at = (y + k / 3 - 1) * width + x + k % 3 - 1;
                difference += stencil[k] * photons[at];
                mean += photons[at] * (1.0F / 9);
                readVariance += stencil[k] * stencil[k] * variances[at];
            }
            const float expected =
                camera.numbers.excessNoise * std::max(36 * std::max(mean, 0.0F) + readVariance, 1.0F);
            tiles[tileOf(y, height) * tilesAlong(width) + tileOf(x, width)].push_back(difference * difference /
                                                                                      expected);
        }
    }

    std::vector<float> ratios;
    ratios.reserve(tiles.size());
    for (std::vector<float>& tile : tiles)
        ratios.push_back(static_cast<float>(median(std::move(tile))) / medianOfChi2);
    return ratios;
}

} // namespace warpfit::localize
