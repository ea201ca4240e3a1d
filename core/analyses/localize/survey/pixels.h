#pragma once

// Whole images on the host, for the measurements that come before the fit.

#include "core/analyses/localize/input/localize_input.h"
#include "core/analyses/localize/input/photon_image.h"

namespace warpfit::localize {

/// One image of the input, as it is read.
class SampledImage {
public:
    SampledImage(const LocalizeInput& input, std::int64_t index);

    [[nodiscard]] ImageBatch batch() const;
    /// Where it lies on the camera's maps.
    [[nodiscard]] const Placement& onMaps() const { return m_onMaps; }
    [[nodiscard]] Pixels photons(const Camera& camera) const;

private:
    ImageShape m_shape;
    std::vector<std::byte> m_samples;
    Placement m_onMaps;
};

/// Number `turn` of an order of 0 to `count` − 1 in which any first few are spread over all.
[[nodiscard]] std::int64_t spreadOut(std::int64_t turn, std::int64_t count);

/// A Gaussian blur. The edge's pixels stand in for those beyond it.
[[nodiscard]] Pixels blurred(const Pixels& image, float sigma);

/// The quantile of the pixels that are not NaN, from a sample of some thousands.
[[nodiscard]] float pixelQuantile(const Pixels& image, double share);

} // namespace warpfit::localize
