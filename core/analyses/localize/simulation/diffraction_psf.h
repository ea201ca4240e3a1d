#pragma once

#include "core/analyses/localize/simulation/simulator.h"

namespace warpfit::localize {

/// Each is the root mean square of its Zernike term, in waves.
struct Aberrations {
    double astigmatism = 0;
    double coma = 0;
    double spherical = 0;
};

/// The PSF of an oil objective of NA 1.45 at 680 nm, on pixels of 100 nm, within 800 nm of the focus.
class DiffractionPsf {
public:
    explicit DiffractionPsf(const Aberrations& aberrations);

    /// Adds a spot's photons to the pixels within 12 of it.
    void add(std::span<double> light, const ImageShape& shape, const TrueSpot& spot) const;

private:
    std::vector<float> m_shares; ///< of a pixel, by z and by the pixel's offset along y and x
};

} // namespace warpfit::localize
