#include "core/analyses/localize/kernel/joint/spot_light.h"

#include "core/analyses/localize/kernel/joint/psf_types.h"

#include <algorithm>
#include <array>

namespace warpfit::localize {

void addSpotLight(std::span<float> image, const PixelBox& area, const Psf& psf, const SpotRow& fit, int cornerX,
                  int cornerY)
{
    const float shape = isFinite(fit.value[Shape]) ? fit.value[Shape] : psf.sigma;
    const Molecule molecule{{static_cast<float>(cornerX) + fit.value[X], static_cast<float>(cornerY) + fit.value[Y],
                             fit.value[Photons], 0, shape, isFinite(fit.value[ShapeY]) ? fit.value[ShapeY] : shape}};
    if (!isFinite(molecule.value[X] + molecule.value[Y] + molecule.value[Photons]))
        return;
    withPsfType(psf.model, [&]<class PsfType>() {
        const PixelBox box = PsfType::footprint(psf, molecule)
                                 .within(boxAround(molecule, 0.5F * maxWindow - 1, 0.5F * maxWindow - 1))
                                 .within(area);
        if (box.isEmpty())
            return;
        std::array<float, Window<float>::spareLength + maxWindow * maxWindow> scratch;
        Window<float> window(scratch.data());
        window.place(box);
        std::fill_n(window.plane(0), window.length(), 0.0F);
        PsfType::draw(psf, molecule, window, {0});
        for (int row = 0; row < box.height(); ++row) {
            const auto pixels = image.subspan(
                static_cast<std::size_t>(box.top - area.top + row) * area.width() + box.left - area.left, box.width());
            std::transform(pixels.begin(), pixels.end(), window.plane(0) + row * window.pitch(), pixels.begin(),
                           std::plus());
        }
    });
}

} // namespace warpfit::localize
