#pragma once

#include "core/analyses/xpcs/correlate/q_map.h"
#include "core/solvers/random_stream.h"

namespace warpfit::xpcs {

/// How the light of one bin is scattered and counted.
struct Speckle {
    /// The field's correlation between two frames, which is 1 for a frame with itself.
    std::function<double(int first, int second)> field;
    int frames = 0;
    int pixels = 0;
    int modes = 1;      ///< independent speckle patterns in each pixel; the contrast is one over this
    double photons = 1; ///< the mean count of a pixel

    /// By frame and pixel.
    [[nodiscard]] std::vector<std::uint16_t> counts(RandomStream& random) const;
};

/// A Poisson draw.
[[nodiscard]] std::uint16_t photonCount(double mean, RandomStream& random);

/// A square detector whose pixels are dealt into rings of equal area, by their distance from its centre. Each ring has
/// `statics` static bins.
[[nodiscard]] QMap concentricRings(int side, const Numbers& qs, int statics);

/// The first writes frames of Brownian speckle as HDF5, where `spreadPerFrame` is D·dt. The second writes a q-map as
/// pySimpleMask does. Both throw OutputError.
void writeBrownianFrames(const std::filesystem::path& path, const QMap& qmap, int frames, double spreadPerFrame);
void writeQMapFile(const std::filesystem::path& path, const QMap& qmap);

} // namespace warpfit::xpcs
