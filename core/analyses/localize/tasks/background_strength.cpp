#include "core/analyses/localize/tasks/background_strength.h"

#include "core/math/statistics.h"

#include <algorithm>

// A frame's strength is the median ratio of its differences between pixels four apart to those of the measured
// background. It takes the 400 pairs of a sample that stand out most from the noise, and needs 30. A run of frames ends
// where the strength changes by 5% and by three standard errors, and a strength that is no further from 1 counts as 1.
// These numbers are tuning choices.

namespace warpfit::localize {
namespace {

constexpr int apart = 4;

struct PixelPair {
    int x; ///< of the left pixel
    int y;
    float contrast;
    float significance;
};

std::vector<PixelPair> clearestPairs(const ImageBatch& frames, float excessNoise, std::span<const float> light,
                                     std::span<const float> hot)
{
    const int stride = 1 + static_cast<int>(std::sqrt(static_cast<double>(light.size())) / 100);
    std::vector<PixelPair> pairs;
    for (int y = 0; y < frames.height; y += stride) {
        for (int x = 0; x + apart < frames.width; x += stride) {
            const std::ptrdiff_t left = frames.index(0, x, y);
            const float contrast = light[left + apart] - light[left];
            const float significance = square(contrast) / (excessNoise * (light[left] + light[left + apart] + 20));
            if (significance > 1 && hot[left] + hot[left + apart] == 0)
                pairs.push_back({x, y, contrast, significance});
        }
    }
    if (constexpr std::ptrdiff_t most = 400; std::ssize(pairs) > most) {
        std::ranges::nth_element(pairs, pairs.begin() + most, std::greater(), &PixelPair::significance);
        pairs.resize(most);
    }
    return pairs;
}

} // namespace

std::vector<SteadyRun> steadyRunsOf(const ImageBatch& frames, const Camera& camera, std::span<const float> light,
                                    std::span<const float> hot)
{
    const std::vector<PixelPair> pairs = clearestPairs(frames, camera.numbers.excessNoise, light, hot);
    if (pairs.size() < 30)
        return {{{0, frames.count}}};
    std::vector<SteadyRun> runs;
    std::vector<float> ratios(pairs.size());
    double sum = 0; // of the last run's strengths
    for (int frame = 0; frame < frames.count; ++frame) {
        const auto photonsAt = [&](int x, int y) {
            return camera.photons(frames.aduAt(frames.index(frame, x, y)), x, y);
        };
        std::ranges::transform(pairs, ratios.begin(), [&](const PixelPair& pair) {
            return (photonsAt(pair.x + apart, pair.y) - photonsAt(pair.x, pair.y)) / pair.contrast;
        });
        const double strength = std::fmin(std::fmax(median(ratios), 0), 100);
        const double error = (quantile(ratios, 0.75) - quantile(ratios, 0.25)) / std::sqrt(ratios.size());
        const auto differ = [error](double a, double b, double count) {
            return std::abs(a - b) > std::max(0.05 * b, 3 * error / std::sqrt(count));
        };
        if (runs.empty() || differ(strength, sum / static_cast<double>(runs.back().frames.count), 1)) {
            runs.push_back({{frame, 0}});
            sum = 0;
        }
        sum += strength;
        const auto count = static_cast<double>(++runs.back().frames.count);
        runs.back().strength = differ(sum / count, 1, count) ? static_cast<float>(sum / count) : 1;
    }
    return runs;
}

} // namespace warpfit::localize
