#pragma once

#include "core/analyses/localize/kernel/types.h"

#include <optional>
#include <string>
#include <vector>

namespace warpfit::localize {

/// A camera with the maps that its view points into. All maps have one size.
struct Camera {
    CameraView numbers; ///< without the maps' pointers
    std::vector<float> offsetMap;
    std::vector<float> gainMap;
    std::vector<float> varianceMap;
    int mapHeight = 0;
    std::string narrowestMap; ///< the files to blame when the maps do not cover the data
    std::string shortestMap;

    [[nodiscard]] bool hasMaps() const { return mapHeight > 0; }
    [[nodiscard]] std::size_t mapBytes() const;
    [[nodiscard]] CameraView view() const;

    /// The camera that gives a frame's photons less `light`, which is an image of the frame, but still has its noise.
    [[nodiscard]] Camera without(const std::vector<float>& light, int width, int height) const;

    /// Throws InputError if the maps lack any of this rectangle of frame pixels.
    void requireCovers(int x, int y, int width, int height) const;
    [[nodiscard]] float photons(float adu, int x, int y) const;
    [[nodiscard]] double adu(double photons, int x, int y) const;
    /// The read noise's variance at a frame pixel, in the units of CameraView::variance.
    [[nodiscard]] float variance(int x, int y) const;
};

} // namespace warpfit::localize
