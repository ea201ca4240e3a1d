#pragma once

#include <vector>

namespace warpfit::localize {

/// The light that stays in a movie's frames, above its darkest level. It is empty if there is none to speak of.
struct StaticBackground {
    std::vector<double> frames;             ///< at which it was measured, rising
    std::vector<std::vector<float>> images; ///< in photons

    [[nodiscard]] bool isEmpty() const { return frames.empty(); }
    /// It is linear in time between the measurements, and beyond them.
    [[nodiscard]] std::vector<float> at(double frame) const;
};

} // namespace warpfit::localize
