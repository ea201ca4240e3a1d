#pragma once

#include "core/analyses/localize/input/camera.h"
#include "core/io/images/image_series.h"

#include <Eigen/Core>

namespace warpfit::localize {

using Pixels = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One image of a batch on the host, in photons. A pixel that is saturated or not finite is NaN.
[[nodiscard]] Pixels photonsOf(const ImageBatch& images, int image, const Camera& camera, Placement onMaps = {});

/// The part of a camera's map that lies under an image. The property must have a map.
[[nodiscard]] inline auto mapUnder(const Pixels& image, const CameraView& camera, const PixelProperty& property,
                                   Placement onMaps = {})
{
    return Eigen::Map<const Pixels, 0, Eigen::OuterStride<>>(property.map + camera.mapIndex(onMaps.x, onMaps.y),
                                                             image.rows(), image.cols(),
                                                             Eigen::OuterStride<>(camera.mapWidth));
}

[[nodiscard]] inline std::span<float> valuesOf(Pixels& image)
{
    return {image.data(), static_cast<std::size_t>(image.size())};
}

} // namespace warpfit::localize
