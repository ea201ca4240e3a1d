#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/kernel/simd_routines.h"

namespace warpfit::localize {
namespace {

class CpuSpotKernels final : public SpotKernels {
public:
    explicit CpuSpotKernels(const SpotRoutines& routines) : m_routines(routines) {}

    void prepare(const SpotSetup& setup) override
    {
        m_fit = {.options = setup.fit, .camera = setup.camera.view()};
        m_detect = {.options = setup.detect, .camera = m_fit.camera};
        m_scratch.resize(m_fit.scratchLength());
    }

    std::span<const SpotRow> fitRegions(const ImageBatch& regions, std::span<const Site> sites) override
    {
        return fit(regions, false, sites, regions.count);
    }

    void refit() override { m_routines.fit(m_fit, m_scratch.data()); }

    FoundSpots fitFrames(const ImageBatch& frames, std::span<const float> thresholds) override
    {
        m_detect.frames = frames;
        m_detect.thresholds = thresholds.data();
        m_detect.planes = {.width = frames.width, .height = frames.height};
        m_planes.resize(m_detect.planes.length());
        m_detect.planes.values = m_planes.data();
        m_frameSites.resize(maxSpots(frames.width, frames.height));

        m_sites.clear();
        for (m_detect.frame = 0; m_detect.frame < frames.count; ++m_detect.frame) {
            const auto found = std::span(m_frameSites).first(m_routines.detect(m_detect, m_frameSites.data()));
            m_sites.insert(m_sites.end(), found.begin(), found.end());
        }
        return {m_sites, fit(frames, true, m_sites, static_cast<int>(m_sites.size()))};
    }

private:
    std::span<const SpotRow> fit(const ImageBatch& images, bool cutFromFrames, std::span<const Site> sites, int count)
    {
        m_rows.resize(count);
        m_fit.images = images;
        m_fit.cutFromFrames = cutFromFrames;
        m_fit.sites = sites.empty() ? nullptr : sites.data();
        m_fit.count = count;
        m_fit.rows = m_rows.data();
        refit();
        return m_rows;
    }

    const SpotRoutines& m_routines;
    FitTask m_fit;
    DetectTask m_detect;
    std::vector<LaneStorage> m_scratch;
    std::vector<float> m_planes;
    std::vector<Site> m_frameSites;
    std::vector<Site> m_sites;
    std::vector<SpotRow> m_rows;
};

} // namespace

std::unique_ptr<SpotKernels> makeCpuSpotKernels(SimdSet set)
{
    return std::make_unique<CpuSpotKernels>(WARPFIT_FOR_SIMD_SET(set, spotRoutines));
}

} // namespace warpfit::localize
