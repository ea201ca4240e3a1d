#include "core/analyses/localize/fit_kernel.h"
#include "gpu/gpu.h"
#include "gpu/launch.cuh"

namespace warpfit::gpu {
namespace {

using namespace localize;

/// A thread for each fit. Scratch is interleaved, so a warp reads one pixel of its 32 regions in one go.
template <PsfModel model>
struct FitOne {
    FitTask task;
    float* scratch;
    std::ptrdiff_t stride;

    WARPFIT_DEVICE void operator()(std::int64_t index) const
    {
        fitRegions<model>(task, static_cast<int>(index), Strided<float>{scratch + index, stride});
    }
};

template <DetectPass pass>
struct DetectAtPixel {
    DetectTask task;

    WARPFIT_DEVICE void operator()(std::int64_t index) const
    {
        const auto pixel = static_cast<int>(index);
        runDetectPass<pass, float>(task, pixel % task.frames.width, pixel / task.frames.width);
    }
};

struct ListSpotAtPixel {
    DetectTask task;
    Site* sites;
    unsigned* count;

    WARPFIT_DEVICE void operator()(std::int64_t index) const
    {
        const auto pixel = static_cast<int>(index);
        findSpots<float>(task, pixel % task.frames.width, pixel / task.frames.width,
                         [this](Site site) { sites[takeNext(count)] = site; });
    }
};

class CudaSpotKernels final : public SpotKernels {
public:
    explicit CudaSpotKernels(CudaSlot& slot) : m_slot(slot) {}

    void prepare(const SpotSetup& setup) override
    {
        m_slot.card().select();
        CameraView camera = setup.camera.numbers;
        camera.offsetAdu.map = m_slot.upload(OffsetMap, std::span(setup.camera.offsetMap));
        camera.photonsPerAdu.map = m_slot.upload(GainMap, std::span(setup.camera.gainMap));
        camera.variance.map = m_slot.upload(VarianceMap, std::span(setup.camera.varianceMap));
        m_fit = {.options = setup.fit, .camera = camera};
        m_detect = {.options = setup.detect, .camera = camera};
    }

    std::span<const SpotRow> fitRegions(const ImageBatch& regions, std::span<const Site> sites) override
    {
        return fit(uploaded(regions), false, m_slot.upload(Sites, sites), regions.count);
    }

    void refit() override
    {
        launchFits();
        m_slot.wait();
    }

    FoundSpots fitFrames(const ImageBatch& frames, std::span<const float> thresholds) override
    {
        m_detect.frames = uploaded(frames);
        m_detect.thresholds = m_slot.upload(Thresholds, thresholds);
        m_detect.planes = {.width = frames.width, .height = frames.height};
        m_detect.planes.values = m_slot.zeros<float>(DetectPlanes, m_detect.planes.length());
        Site* sites = m_slot.allocate<Site>(Sites, mostSpots(frames.width, frames.height) * frames.count);
        auto* found = m_slot.zeros<unsigned>(SiteCount, 1);

        const std::int64_t pixels = std::int64_t{frames.width} * frames.height;
        for (m_detect.frame = 0; m_detect.frame < frames.count; ++m_detect.frame) {
            forEachDetectPass([&]<DetectPass pass>() { launch(m_slot, pixels, DetectAtPixel<pass>{m_detect}); });
            launch(m_slot, pixels, ListSpotAtPixel{m_detect, sites, found});
        }
        const unsigned count = m_slot.download(found, 1).front();
        const std::span<const SpotRow> rows = fit(m_detect.frames, true, sites, static_cast<int>(count));
        return {m_slot.download(sites, count, 1), rows};
    }

private:
    enum BufferName : std::uint8_t {
        OffsetMap,
        GainMap,
        VarianceMap,
        Pixels,
        Sites,
        SiteCount,
        Thresholds,
        DetectPlanes,
        Scratch,
        Rows
    };

    ImageBatch uploaded(ImageBatch images)
    {
        images.pixels = m_slot.upload(Pixels, std::span(static_cast<const std::byte*>(images.pixels), images.bytes()));
        return images;
    }

    std::span<const SpotRow> fit(const ImageBatch& images, bool cutFromFrames, const Site* sites, int count)
    {
        m_fit.images = images;
        m_fit.cutFromFrames = cutFromFrames;
        m_fit.sites = sites;
        m_fit.count = count;
        m_fit.rows = m_slot.allocate<SpotRow>(Rows, count);
        launchFits();
        return m_slot.download(m_fit.rows, count);
    }

    void launchFits()
    {
        const int warps = (m_fit.count + threadsPerWarp - 1) / threadsPerWarp;
        const std::ptrdiff_t stride = std::ptrdiff_t{warps} * threadsPerWarp;
        auto* scratch = m_slot.allocate<float>(Scratch, stride * m_fit.scratchLength());
        withModel(m_fit.options.psf.model, [&]<PsfModel model>() {
            launch(m_slot, m_fit.count, FitOne<model>{m_fit, scratch, stride});
        });
    }

    CudaSlot& m_slot;
    FitTask m_fit;
    DetectTask m_detect;
};

} // namespace

std::unique_ptr<SpotKernels> makeSpotKernels(Slot& slot)
{
    return std::make_unique<CudaSpotKernels>(dynamic_cast<CudaSlot&>(slot));
}

} // namespace warpfit::gpu
