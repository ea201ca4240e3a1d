#pragma once

#include "tests/support/workspace.h"

namespace warpfit::test {

/// A ring of speckle from first principles, at q = 0.005 with dt = 1 and a gap of 2e6. Each map has its own pixels.
struct SpeckleRing {
    static constexpr double q = 0.005;
    static constexpr double phi0 = 17;

    int frames = 80;
    double decays = 8; ///< q²·∫D over the frames, if D were steady
    double alpha = 0;  ///< of D, which is scaled to keep that mean roughly
    double shearRate = 0;
    double exponent = 1; ///< of a stretched decay
    int angles = 1;
    int pixels = 400;
    int modes = 2;
    double photons = 2;

    [[nodiscard]] double transportAt(int frame) const;
    /// Over the fitted frames.
    [[nodiscard]] double meanTransport() const;
    /// By frame and pixel.
    [[nodiscard]] std::vector<std::uint16_t> counts(int angle, std::uint64_t seed) const;

    /// Writes `files` files of maps, with different noise, and returns a job for them that has no model.
    [[nodiscard]] std::string writeMaps(const Workspace& space, int files) const;
};

/// The two-time map of counts, by its definition, for a bin that is one static bin.
[[nodiscard]] Numbers plainTwoTime(const std::vector<std::uint16_t>& counts, int frames);

/// How the rows of one name compare with the truth.
struct Coverage {
    double share = 0;      ///< of the intervals that hold it
    double errorRatio = 0; ///< the median error over the scatter, which is half the range of the central 68%

    Coverage(const Result& result, const std::string& name, double truth);
};

} // namespace warpfit::test
