#pragma once

#include "core/analyses/localize/input/static_background.h"
#include "core/analyses/localize/kernel/interface.h"
#include "core/io/images/image_file.h"

namespace warpfit::localize {

/// The spots of some frames, by frame, row and column. The frames count from 0.
struct FrameSpots {
    float noiseRatio = NAN; ///< of the first frame that is not blank
    std::vector<Placement> corners;
    std::vector<SpotRow> rows;
};

/// Takes batches of a movie's frames through all the steps of finding and fitting their spots.
class FrameFitter {
public:
    /// All three must outlive this.
    FrameFitter(SpotKernels& kernels, const SpotSetup& setup, const StaticBackground& background);

    /// The static background is that of the frame numbered `time`.
    [[nodiscard]] FrameSpots fit(const ImageBatch& frames, double time);

private:
    void useBackground(const ImageBatch& frames, const std::vector<float>& light, float strength);
    /// These frames all have the background that is in use.
    [[nodiscard]] FrameSpots fitRun(const ImageBatch& frames);

    SpotKernels& m_kernels;
    const SpotSetup& m_setup;
    const StaticBackground& m_background;
    std::vector<float> m_light; ///< the static background that is in use
    float m_strength = NAN;     ///< of that, against the one that was measured
    SpotSetup m_withoutLight;
};

} // namespace warpfit::localize
