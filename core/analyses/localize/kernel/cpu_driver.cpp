#include "core/analyses/localize/kernel/interface.h"
#include "core/analyses/localize/kernel/joint/joint_routines.h"
#include "core/analyses/localize/kernel/simd_routines.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <numeric>

namespace warpfit::localize {
namespace {

class CpuSpotKernels final : public SpotKernels {
public:
    CpuSpotKernels(const SpotRoutines& routines, const JointRoutines& joint) : m_routines(routines), m_joint(joint) {}

    void prepare(const SpotSetup& setup) override
    {
        m_fit = {.options = setup.fit, .camera = setup.camera.view()};
        m_detect = {.options = setup.detect, .camera = m_fit.camera};
        m_threshold = setup.detectThreshold;
        m_searchSigma = setup.searchSigma;
        const bool fitsGroups = setup.fitsJointly || setup.fit.psf.model == PsfModel::Spline;
        m_scratch.resize(std::max<std::size_t>(
            m_fit.scratchLength(), fitsGroups ? jointScratchLength() * sizeof(float) / sizeof(LaneStorage) : 0));
    }

    std::span<const SpotRow> fitRegions(const ImageBatch& regions, std::span<const Site> sites) override
    {
        return fit(regions, false, sites, regions.count);
    }

    void refit() override
    {
        if (m_fit.options.psf.model == PsfModel::Spline)
            m_joint.fitSplineRegions(m_fit, jointScratch());
        else
            m_routines.fit(m_fit, m_scratch.data());
    }

    FoundSpots fitFrames(const ImageBatch& frames, std::span<const float> thresholds) override
    {
        m_detect.frames = frames;
        m_detect.thresholds = thresholds.data();
        m_detect.planes = {.width = frames.width, .height = frames.height};
        m_planes.resize(divideUp(m_detect.planes.length() * sizeof(float), sizeof(LaneStorage)));
        m_detect.planes.values = reinterpret_cast<float*>(m_planes.data());
        m_frameSites.resize(maxSpots(frames.width, frames.height));

        m_sites.clear();
        for (m_detect.frame = 0; m_detect.frame < frames.count; ++m_detect.frame) {
            const auto found = std::span(m_frameSites).first(m_routines.detect(m_detect, m_frameSites.data()));
            m_sites.insert(m_sites.end(), found.begin(), found.end());
        }
        return {m_sites, fit(frames, true, m_sites, static_cast<int>(m_sites.size()))};
    }

    FoundSpots fitJointly(FoundSpots seeds) override
    {
        const JointTask task{m_fit, seeds.sites.data(), seeds.rows.data(), m_detect.thresholds, m_threshold};
        const JointTask search = searchTaskOf(task, m_searchSigma);
        Cells cells = search.emptyCells();
        m_molecules.resize(std::size_t{Cells::capacity} * cells.perFrame());
        m_counts.resize(cells.perFrame());
        cells.molecules = m_molecules.data();
        cells.counts = m_counts.data();
        m_sites.clear();
        m_rows.clear();
        const std::vector<int> starts = frameStarts(seeds.sites, m_fit.images.count);
        for (int frame = 0; frame < m_fit.images.count; ++frame) {
            if (starts[frame] == starts[frame + 1])
                continue;
            m_joint.search(search, starts[frame], starts[frame + 1], cells, jointScratch());
            const std::size_t before = m_sites.size();
            m_sites.resize(std::accumulate(m_counts.begin(), m_counts.end(), before));
            m_rows.resize(m_sites.size());
            m_joint.measure(task, frame, cells, jointScratch(), m_sites.data() + before, m_rows.data() + before);
        }
        return {m_sites, m_rows};
    }

private:
    [[nodiscard]] float* jointScratch() { return reinterpret_cast<float*>(m_scratch.data()); }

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
    const JointRoutines& m_joint;
    float m_threshold = 0;
    std::optional<float> m_searchSigma;
    FitTask m_fit;
    DetectTask m_detect;
    std::vector<LaneStorage> m_scratch;
    std::vector<LaneStorage> m_planes;
    std::vector<Site> m_frameSites;
    std::vector<Site> m_sites;
    std::vector<SpotRow> m_rows;
    std::vector<Molecule> m_molecules;
    std::vector<int> m_counts;
};

} // namespace

std::unique_ptr<SpotKernels> makeCpuSpotKernels(SimdSet set)
{
    return std::make_unique<CpuSpotKernels>(WARPFIT_FOR_SIMD_SET(set, spotRoutines),
                                            WARPFIT_FOR_SIMD_SET(set, jointRoutines));
}

} // namespace warpfit::localize
