#pragma once

// What a simulated microscope looks at.

#include "core/analyses/localize/simulation/simulator.h"

namespace warpfit::localize {

/// A Poisson number of molecules anywhere on the field, whose photons are lognormal with a spread of 0.4.
[[nodiscard]] MovieScene evenField(int fieldPx, double meanCount, double medianPhotons);

struct BlinkingSample {
    int fieldPx = 64;
    double spotsPerFrame = 10;
    double blinkFrames = 3; ///< the mean of their geometric distribution
    double medianPhotons = 2000;
    double depthNm = 0;              ///< the structure rises and falls by this much
    std::array<double, 2> driftPx{}; ///< in each frame
    std::vector<TrueSpot> beads;     ///< which never go dark
};

/// Molecules that blink along curved filaments and on rings 160 nm wide, and overlap as they happen to.
[[nodiscard]] MovieScene blinkingFilaments(const BlinkingSample& sample);

/// Blotches a few pixels wide with this mean and 40% of it as their spread, and one hot pixel in 500.
[[nodiscard]] std::vector<double> blotchesAndHotPixels(const ImageShape& frame, double meanPhotons);

/// Four beads of 40,000 photons on a slightly tilted coverslip, in 151 slices 10 nm apart.
[[nodiscard]] SimulatedImages beadStack(const Optics& optics, const std::stop_token& stop = {});

} // namespace warpfit::localize
