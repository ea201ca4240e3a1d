#include "core/analyses/localize/kernel/fit.h"
#include "gpu/bounded_launch.cuh"
#include "gpu/joint_fit.h"
#include "gpu/kernels.h"

// Spot detection and fitting on a CUDA card. The numerics are those of core/analyses/localize/kernel, compiled for
// single floats: detection uses one thread per pixel, and fitting one thread per spot. A fit that would take too long
// for one launch is done on the CPU instead; in a movie, its whole batch of frames is. Joint fits and spline
// fits are in joint_fit.cu.

namespace warpfit::gpu {
namespace {

using namespace localize;

/// A thread for each fit. Scratch is interleaved, so a warp reads one pixel of its 32 regions in one go.
template <PsfModel model>
struct FitOne {
    FitTask task;
    float* scratch;
    std::ptrdiff_t stride;

    __device__ bool operator()(std::int64_t index, bool /*isNew*/) const
    {
        fitRegions<model>(task, static_cast<int>(index), Strided<float>{scratch + index, stride});
        return true;
    }
};

template <DetectPass pass>
struct DetectAtPixel {
    DetectTask task;

    __device__ void operator()(std::int64_t index) const
    {
        const auto pixel = static_cast<int>(index);
        runDetectPass<pass, float>(task, pixel % task.frames.width, pixel / task.frames.width);
    }
};

struct ListSpotAtPixel {
    DetectTask task;
    Site* sites;
    unsigned* count;

    __device__ void operator()(std::int64_t index) const
    {
        const auto pixel = static_cast<int>(index);
        findSpots<float>(task, pixel % task.frames.width, pixel / task.frames.width,
                         [this](Site site) { sites[takeNext(count)] = site; });
    }
};

class CudaSpotKernels final : public SpotKernels {
public:
    CudaSpotKernels(CudaSlot& slot, std::unique_ptr<SpotKernels> onCpu) : m_slot(slot), m_onCpu(std::move(onCpu)) {}

    void prepare(const SpotSetup& setup) override
    {
        m_onCpu->prepare(setup);
        CameraView camera = setup.camera.numbers;
        camera.offsetAdu.map = m_slot.upload(OffsetMap, std::span(setup.camera.offsetMap));
        camera.photonsPerAdu.map = m_slot.upload(GainMap, std::span(setup.camera.gainMap));
        camera.variance.map = m_slot.upload(VarianceMap, std::span(setup.camera.varianceMap));
        m_fit = {.options = setup.fit, .camera = camera};
        if (setup.splineKnots)
            m_fit.options.psf.spline.knots = m_slot.upload(SplineKnots, std::span(*setup.splineKnots));
        m_threshold = setup.detectThreshold;
        m_searchSigma = setup.searchSigma;
        m_detect = {.options = setup.detect, .camera = camera};
    }

    std::span<const SpotRow> fitRegions(const ImageBatch& regions, std::span<const Site> sites) override
    {
        const std::vector<std::int64_t> tooLong =
            fit(uploaded(regions), false, m_slot.upload(Sites, sites), regions.count);
        const std::span<const SpotRow> rows = m_slot.download(m_fit.rows, regions.count);
        if (tooLong.empty())
            return rows;
        m_mixedRows.assign(rows.begin(), rows.end());
        ImageBatch one = regions;
        one.count = 1;
        for (const std::int64_t i : tooLong) {
            one.pixels = static_cast<const std::byte*>(regions.pixels) + i * one.bytes();
            m_mixedRows[i] = m_onCpu->fitRegions(one, sites.empty() ? sites : sites.subspan(i, 1)).front();
        }
        return m_mixedRows;
    }

    void refit() override { static_cast<void>(launchFits()); }

    FoundSpots fitFrames(const ImageBatch& frames, std::span<const float> thresholds) override
    {
        m_detect.frames = uploaded(frames);
        m_detect.thresholds = m_slot.upload(Thresholds, thresholds);
        m_detect.planes = {.width = frames.width, .height = frames.height};
        m_detect.planes.values = m_slot.zeros<float>(DetectPlanes, m_detect.planes.length());
        Site* sites = m_slot.allocate<Site>(Sites, maxSpots(frames.width, frames.height) * frames.count);
        auto* found = m_slot.zeros<unsigned>(SpotCounter, 1);

        const std::int64_t pixels = std::int64_t{frames.width} * frames.height;
        for (m_detect.frame = 0; m_detect.frame < frames.count; ++m_detect.frame) {
            forEachDetectPass([&]<DetectPass pass>() { launch(m_slot, pixels, DetectAtPixel<pass>{m_detect}); });
            launch(m_slot, pixels, ListSpotAtPixel{m_detect, sites, found});
        }
        const unsigned count = m_slot.download(found, 1).front();
        if (!fit(m_detect.frames, true, sites, static_cast<int>(count)).empty())
            return m_onCpu->fitFrames(frames, thresholds);
        return {m_slot.download(sites, count, 1), m_slot.download(m_fit.rows, count)};
    }

    FoundSpots fitJointly(FoundSpots seeds) override
    {
        const JointTask task{m_fit, m_slot.upload(Sites, seeds.sites), m_slot.upload(SpotRows, seeds.rows),
                             m_detect.thresholds, m_threshold};
        return fitJointlyOnCard(m_slot, task, searchTaskOf(task, m_searchSigma),
                                frameStarts(seeds.sites, m_fit.images.count));
    }

private:
    ImageBatch uploaded(ImageBatch images)
    {
        images.pixels =
            m_slot.upload(SpotPixels, std::span(static_cast<const std::byte*>(images.pixels), images.bytes()));
        return images;
    }

    /// `fit` and `launchFits` return the indices of the fits that take too long for the card.
    std::vector<std::int64_t> fit(const ImageBatch& images, bool cutFromFrames, const Site* sites, int count)
    {
        m_fit.images = images;
        m_fit.cutFromFrames = cutFromFrames;
        m_fit.sites = sites;
        m_fit.count = count;
        m_fit.rows = m_slot.allocate<SpotRow>(SpotRows, count);
        return launchFits();
    }

    std::vector<std::int64_t> launchFits()
    {
        if (m_fit.options.psf.model == PsfModel::Spline) {
            launchSplineFits(m_slot, m_fit);
            return {};
        }
        const int warps = (m_fit.count + threadsPerWarp - 1) / threadsPerWarp;
        const std::ptrdiff_t stride = std::ptrdiff_t{warps} * threadsPerWarp;
        auto* scratch = m_slot.allocate<float>(SpotScratch, stride * m_fit.scratchLength());
        std::vector<std::int64_t> tooLong;
        withModel(m_fit.options.psf.model, [&]<PsfModel model>() {
            tooLong = launchBounded(m_slot, m_fit.count, FitOne<model>{m_fit, scratch, stride});
        });
        return tooLong;
    }

    CudaSlot& m_slot;
    std::unique_ptr<SpotKernels> m_onCpu;
    std::vector<SpotRow> m_mixedRows;
    float m_threshold = 0;
    std::optional<float> m_searchSigma;
    FitTask m_fit;
    DetectTask m_detect;
};

} // namespace

std::unique_ptr<SpotKernels> makeSpotKernels(Slot& slot, std::unique_ptr<SpotKernels> onCpu)
{
    return std::make_unique<CudaSpotKernels>(dynamic_cast<CudaSlot&>(slot), std::move(onCpu));
}

} // namespace warpfit::gpu
