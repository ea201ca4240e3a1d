#pragma once

#include <vector>

namespace warpfit::localize {

/// The light that stays in a movie's frames, above its darkest level. It is empty if there is none to speak of.
struct StaticBackground {
    std::vector<double> frames;             ///< at which it was measured, rising
    std::vector<std::vector<float>> images; ///< in photons, without the hot pixels
    std::vector<float> hot;                 ///< what hot pixels add, whatever the laser does

    [[nodiscard]] bool isEmpty() const { return frames.empty(); }
    /// The image at this frame. It is linear in time between the measurements, and constant beyond them.
    [[nodiscard]] std::vector<float> at(double frame) const;
};

} // namespace warpfit::localize
