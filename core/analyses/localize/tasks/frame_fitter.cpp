#include "core/analyses/localize/tasks/frame_fitter.h"

#include "core/analyses/localize/tasks/noise.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <numeric>

namespace warpfit::localize {
namespace {

struct OrderedSpots {
    explicit OrderedSpots(FoundSpots found)
    {
        std::vector<std::size_t> order(found.sites.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t i) {
            return std::tuple(found.sites[i].image, found.sites[i].peakY, found.sites[i].peakX);
        });
        for (const std::size_t i : order) {
            sites.push_back(found.sites[i]);
            rows.push_back(found.rows[i]);
        }
    }

    std::vector<Site> sites;
    std::vector<SpotRow> rows;
};

/// How many times as strong the structure of `light` is in these frames, as it bleaches or the laser changes. It is the
/// median ratio of the differences between pixels four apart, where those stand clear of the noise. It is 1 unless it
/// differs from that by 5% and by three standard errors.
float strengthIn(const ImageBatch& frames, const Camera& camera, const std::vector<float>& light)
{
    constexpr int apart = 4;
    const int stride = 1 + static_cast<int>(std::sqrt(static_cast<double>(light.size())) / 100);
    const auto photonsAt = [&](int frame, int x, int y) {
        return camera.photons(frames.aduAt(frames.index(frame, x, y)), x, y);
    };
    std::vector<float> ratios;
    for (int y = 0; y < frames.height; y += stride) {
        for (int x = 0; x + apart < frames.width; x += stride) {
            const float* const expected = &light[frames.index(0, x, y)];
            const float contrast = expected[apart] - expected[0];
            const int frame = (x + y) / stride % frames.count;
            if (square(contrast) > camera.numbers.excessNoise * (expected[0] + expected[apart] + 20))
                ratios.push_back((photonsAt(frame, x + apart, y) - photonsAt(frame, x, y)) / contrast);
        }
    }
    if (ratios.size() < 30)
        return 1;
    const double error = (quantile(ratios, 0.75) - quantile(ratios, 0.25)) / std::sqrt(ratios.size());
    const double strength = median(ratios);
    return std::abs(strength - 1) > std::max(0.05, 3 * error) ? static_cast<float>(std::clamp(strength, 0.0, 10.0)) : 1;
}

} // namespace

FrameFitter::FrameFitter(SpotKernels& kernels, const SpotSetup& setup, const StaticBackground& background)
    : m_kernels(kernels), m_setup(setup), m_background(background)
{
    if (background.isEmpty())
        kernels.prepare(setup);
    else
        m_withoutLight = setup;
}

void FrameFitter::followBackground(const ImageBatch& frames, double time)
{
    if (m_background.isEmpty())
        return;
    std::vector<float> light = m_background.at(time);
    const float strength = strengthIn(frames, m_setup.camera, light);
    if (m_background.frames.size() == 1 && std::exchange(m_strength, strength) == strength)
        return;
    m_light = std::move(light);
    for (float& pixel : m_light)
        pixel *= strength;
    m_withoutLight.camera = m_setup.camera.without(m_light, frames.width, frames.height);
    m_kernels.prepare(m_withoutLight);
}

FrameSpots FrameFitter::fit(const ImageBatch& frames, double time)
{
    followBackground(frames, time);
    FrameSpots result;
    std::vector<float> thresholds;
    for (int frame = 0; frame < frames.count && std::isnan(result.noiseRatio); ++frame) {
        thresholds = noiseRatios(frames, frame, (m_light.empty() ? m_setup : m_withoutLight).camera);
        if (const double ratio = median(thresholds); ratio > 0) // a blank frame says nothing of the others
            result.noiseRatio = static_cast<float>(ratio);
    }
    for (float& tile : thresholds)
        tile = m_setup.detectThreshold * std::sqrt(std::fmax(tile, 1.0F));

    OrderedSpots spots(m_kernels.fitFrames(frames, thresholds));
    if (m_setup.fitsJointly && !spots.sites.empty())
        spots = OrderedSpots(m_kernels.fitJointly({spots.sites, spots.rows}));
    result.rows = std::move(spots.rows);
    for (std::size_t i = 0; const Site& site : spots.sites) {
        result.corners.push_back({site.cornerX, site.cornerY, site.image});
        const int x = std::clamp<int>(site.peakX, 0, frames.width - 1);
        const int y = std::clamp<int>(site.peakY, 0, frames.height - 1);
        result.rows[i++].value[Background] +=
            m_light.empty() ? 0 : m_light[static_cast<std::size_t>(y) * frames.width + x];
    }
    return result;
}

} // namespace warpfit::localize
