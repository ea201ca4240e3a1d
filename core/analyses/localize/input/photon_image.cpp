#include "core/analyses/localize/input/photon_image.h"

namespace warpfit::localize {

Pixels photonsOf(const ImageBatch& images, int image, const Camera& camera, Placement onMaps)
{
    Pixels photons(images.height, images.width);
    const ImageShape shape{1, images.height, images.width, images.isFloat ? SampleType::F32 : SampleType::U16};
    convertSamples({static_cast<const std::byte*>(images.pixels) + image * shape.imageBytes(), shape.imageBytes()},
                   shape.type, std::as_writable_bytes(valuesOf(photons)), SampleType::F32);
    const CameraView view = camera.view();
    if (!(photons.abs().maxCoeff() < view.saturationAdu))
        photons = (photons < view.saturationAdu && photons.isFinite()).select(photons, NAN);
    if (view.offsetAdu.map)
        photons -= mapUnder(photons, view, view.offsetAdu, onMaps);
    else
        photons -= view.offsetAdu.constant;
    if (view.photonsPerAdu.map)
        photons *= mapUnder(photons, view, view.photonsPerAdu, onMaps);
    else
        photons *= view.photonsPerAdu.constant;
    return photons;
}

} // namespace warpfit::localize
