#pragma once

#include "core/analyses/localize/input/camera.h"
#include "core/analyses/localize/kernel/joint/molecule.h"
#include "core/engine/engine.h"
#include "core/engine/simd.h"

#include <algorithm>

namespace warpfit::localize {

/// What stays the same throughout a run.
struct SpotSetup {
    FitOptions fit;
    DetectOptions detect;
    float detectThreshold = 5;
    Camera camera;
    bool fitsJointly = false;                              ///< whether a movie's neighbours are fitted together
    std::optional<float> searchSigma;                      ///< the measured width, where the job gives another
    std::shared_ptr<const std::vector<float>> splineKnots; ///< what `fit.psf.spline` points into
};

/// Molecules are counted at the width that they have, since a narrower one would split them.
[[nodiscard]] inline JointTask searchTaskOf(JointTask task, std::optional<float> searchSigma)
{
    task.fit.options.psf.sigma = searchSigma.value_or(task.fit.options.psf.sigma);
    return task;
}

/// The spots of some frames, in no particular order.
struct FoundSpots {
    std::span<const Site> sites;
    std::span<const SpotRow> rows;
};

/// Spot fitting on one slot of a device. Images must lie in the buffer that the slot lent. What a call returns is valid
/// until the next.
class SpotKernels {
public:
    virtual ~SpotKernels() = default;

    /// Must be called before the other functions. `setup` must outlive this object.
    virtual void prepare(const SpotSetup& setup) = 0;
    /// `sites` is empty, or places each region on the camera's maps.
    [[nodiscard]] virtual std::span<const SpotRow> fitRegions(const ImageBatch& regions,
                                                              std::span<const Site> sites) = 0;
    /// Does the last `fitRegions` again on the data that are already on the device, and fetches nothing.
    virtual void refit() = 0;
    /// `thresholds` has a value for each noise tile.
    [[nodiscard]] virtual FoundSpots fitFrames(const ImageBatch& frames, std::span<const float> thresholds) = 0;
    /// Fits the frames of the last `fitFrames` again, with neighbours together. `seeds` are a copy of what that call
    /// found, in order of their frames.
    [[nodiscard]] virtual FoundSpots fitJointly(FoundSpots seeds) = 0;
};

/// Where the sites of each frame begin, and then where the last frame's end. They must be in order of their frames.
[[nodiscard]] inline std::vector<int> frameStarts(std::span<const Site> sites, int frames)
{
    std::vector<int> starts(frames + 1);
    for (int frame = 0; frame <= frames; ++frame)
        starts[frame] = static_cast<int>(std::ranges::lower_bound(sites, frame, {}, &Site::image) - sites.begin());
    return starts;
}

using SpotFactories = KernelFactories<SpotKernels>;

[[nodiscard]] std::unique_ptr<SpotKernels> makeCpuSpotKernels(SimdSet set);

/// The factory for a CPU's slots.
[[nodiscard]] inline std::unique_ptr<SpotKernels> cpuSpotKernels(Slot& /*slot*/)
{
    return makeCpuSpotKernels(chosenSimdSet());
}

} // namespace warpfit::localize
