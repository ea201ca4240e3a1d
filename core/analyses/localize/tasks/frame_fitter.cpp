#include "core/analyses/localize/tasks/frame_fitter.h"

#include "core/analyses/localize/tasks/background_strength.h"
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

} // namespace

FrameFitter::FrameFitter(SpotKernels& kernels, const SpotSetup& setup, const StaticBackground& background)
    : m_kernels(kernels), m_setup(setup), m_background(background)
{
    if (background.isEmpty())
        kernels.prepare(setup);
    else
        m_withoutLight = setup;
}

void FrameFitter::useBackground(const ImageBatch& frames, const std::vector<float>& light, float strength)
{
    if (m_background.frames.size() == 1 && std::exchange(m_strength, strength) == strength)
        return;
    m_light.resize(light.size());
    std::ranges::transform(light, m_background.hot, m_light.begin(),
                           [strength](float lit, float hot) { return strength * lit + hot; });
    m_withoutLight.camera = m_setup.camera.without(m_light, frames.width, frames.height);
    m_kernels.prepare(m_withoutLight);
}

FrameSpots FrameFitter::fit(const ImageBatch& frames, double time)
{
    if (m_background.isEmpty())
        return fitRun(frames);
    const std::vector<float> light = m_background.at(time);
    FrameSpots all;
    for (const auto& [range, strength] : steadyRunsOf(frames, m_setup.camera, light, m_background.hot)) {
        useBackground(frames, light, strength);
        ImageBatch some = frames;
        some.count = static_cast<int>(range.count);
        some.pixels =
            static_cast<const std::byte*>(frames.pixels) + frames.index(static_cast<int>(range.first), 0, 0) *
                                                               (frames.isFloat ? sizeof(float) : sizeof(std::uint16_t));
        const FrameSpots spots = fitRun(some);
        all.noiseRatio = std::isnan(all.noiseRatio) ? spots.noiseRatio : all.noiseRatio;
        all.rows.insert(all.rows.end(), spots.rows.begin(), spots.rows.end());
        for (const Placement& corner : spots.corners)
            all.corners.push_back({corner.x, corner.y, corner.frame + range.first});
    }
    return all;
}

FrameSpots FrameFitter::fitRun(const ImageBatch& frames)
{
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
