#pragma once

// Simulated data with known truth, for examples, benchmarks and tests. An image depends only on the seed and its
// number.

#include "core/analyses/localize/input/camera.h"
#include "core/io/images/image_file.h"

#include <array>
#include <functional>
#include <stop_token>

namespace warpfit::localize {

/// A spot's truth, in pixels from the first pixel of its image.
struct TrueSpot {
    double x = 0;
    double y = 0;
    double zNm = 0;
    double photons = 0;
};

class DiffractionPsf;

/// The microscope. Pixels are float, or rounded to uint16.
struct Optics {
    Psf psf;
    Camera camera;
    double background = 10;
    std::uint64_t seed = 1;
    std::shared_ptr<const DiffractionPsf> diffraction; ///< in the place of `psf`
    std::vector<double> staticLight;                   ///< an image that is added to the background
};

struct RegionScene {
    double photons = 1000;
    double offCentrePx = 1; ///< spots lie uniformly within this of the region's centre
    double depthNm = 0;     ///< and within this of the focus
    int fieldPx = 0;        ///< regions lie anywhere on a square frame of this side, or at (0, 0)
};

struct SimulatedImages {
    ImageShape shape;
    std::vector<std::byte> samples;
    std::vector<std::vector<TrueSpot>> spots; ///< of each image
    std::vector<Placement> placements;        ///< where each region lies on the frame
};

[[nodiscard]] SimulatedImages simulateRegions(const ImageShape& shape, const Optics& optics, const RegionScene& scene,
                                              const std::stop_token& stop = {});

/// Uniform numbers on (0, 1), of one image's own sequence.
using UniformSource = std::function<double()>;
using MovieScene = std::function<std::vector<TrueSpot>(std::int64_t frame, const UniformSource& random)>;

[[nodiscard]] SimulatedImages simulateMovie(const ImageShape& shape, const Optics& optics, const MovieScene& scene,
                                            const std::stop_token& stop = {});

/// `perSide`² spots a frame, each somewhere in its own cell of a grid, at least 12 pixels from the next.
[[nodiscard]] MovieScene scatteredSpots(int fieldPx, int perSide, double photons);

} // namespace warpfit::localize
