#include "core/analyses/localize/survey/steady_spots.h"

#include "core/analyses/localize/kernel/joint/spot_light.h"

#include <algorithm>

// A steady spot is told from a blotch by being sharper at its own scale than at 2.2 times that, and five robust
// standard deviations sharper than the rest of the image. It is told from a hot pixel by its width. It is fitted and
// subtracted, which keeps the structure under it. If what is left stands out too, as it does for a close pair or a very
// bright bead, its pixels are filled in from those around them. In 3-D the search is first made at 1.8 times the width,
// for beads that are out of focus. All these numbers are tuning choices.

namespace warpfit::localize {
namespace {

/// Calls `visit(x, y, the 3 × 3 pixels around them)`. At an edge those are shifted inward.
template <class Visit>
void forEachSquare(const Pixels& image, const Visit& visit)
{
    for (Eigen::Index y = 0; y < image.rows(); ++y) {
        for (Eigen::Index x = 0; x < image.cols(); ++x) {
            visit(x, y,
                  image.block<3, 3>(std::clamp<Eigen::Index>(y - 1, 0, image.rows() - 3),
                                    std::clamp<Eigen::Index>(x - 1, 0, image.cols() - 3)));
        }
    }
}

/// A difference of Gaussians, which for a spot of this width is about 0.13 of its height.
Pixels sharpnessAt(const Pixels& image, float scale)
{
    return blurred(image, 0.88F * scale) - blurred(image, 1.14F * scale);
}

struct SteadySpot {
    int x;
    int y;
    int reach; ///< beyond which its light is far below the noise

    [[nodiscard]] auto pixelsIn(Pixels& image) const
    {
        const int left = std::max(x - reach, 0);
        const int top = std::max(y - reach, 0);
        return image.block(top, left, std::min<Eigen::Index>(y + reach + 1, image.rows()) - top,
                           std::min<Eigen::Index>(x + reach + 1, image.cols()) - left);
    }
};

std::vector<SteadySpot> steadySpotsIn(const Pixels& image, const Pixels& sharp, float outstanding,
                                      const SpotSetup& setup, float sigma)
{
    const Pixels broad = sharpnessAt(image, 2.2F * sigma);
    std::vector<SteadySpot> spots;
    forEachSquare(sharp, [&](Eigen::Index x, Eigen::Index y, const auto& square) {
        const float own = sharp(y, x);
        if (own <= outstanding || own <= broad(y, x) || own < square.maxCoeff())
            return;
        const float height = own / 0.13F;
        const float noise = std::sqrt(setup.camera.numbers.excessNoise * std::max(image(y, x) - height, 0.5F));
        if (height >= 2 * noise / sigma) {
            spots.push_back(
                {static_cast<int>(x), static_cast<int>(y),
                 static_cast<int>(1 + sigma * std::sqrt(2 * std::log(std::max(10 * height / noise, 20.0F))))});
        }
    });
    return spots;
}

void subtractFits(Pixels& image, const std::vector<SteadySpot>& spots, SpotSetup setup)
{
    setup.camera = {};
    const std::unique_ptr<SpotKernels> kernels = makeCpuSpotKernels(chosenSimdSet());
    kernels->prepare(setup);
    const int side = setup.fit.width;
    const PixelBox whole{0, 0, static_cast<int>(image.cols()), static_cast<int>(image.rows())};
    Pixels light = Pixels::Zero(image.rows(), image.cols());
    for (const SteadySpot& spot : spots) {
        const int left = std::clamp(spot.x - side / 2, 0, whole.right - side);
        const int top = std::clamp(spot.y - side / 2, 0, whole.bottom - side);
        const Pixels region = image.block(top, left, side, side);
        const ImageBatch batch{.pixels = region.data(), .isFloat = true, .count = 1, .width = side, .height = side};
        addSpotLight(valuesOf(light), whole, setup.fit.psf, kernels->fitRegions(batch, {}).front(), left, top);
    }
    image -= light;
}

Pixels withoutSpotsOfWidth(const Pixels& image, const SpotSetup& setup, float sigma)
{
    const Pixels sharp = sharpnessAt(image, sigma);
    const float outstanding = 5 * 1.48F * pixelQuantile(sharp.abs(), 0.5);
    const std::vector<SteadySpot> spots = steadySpotsIn(image, sharp, outstanding, setup, sigma);
    if (spots.empty())
        return image;

    Pixels rest = image;
    subtractFits(rest, spots, setup);
    Pixels leftOver = sharpnessAt(rest, sigma).abs();
    Pixels clear = Pixels::Ones(image.rows(), image.cols());
    for (const SteadySpot& spot : spots) {
        if (!(spot.pixelsIn(leftOver) < outstanding).all())
            spot.pixelsIn(clear) = 0;
    }
    Pixels filling = Pixels::Constant(image.rows(), image.cols(), pixelQuantile(image, 0.3));
    for (const float scale : {6 * sigma, 2 * sigma})
        filling = (blurred(clear * rest, scale) + 0.01F * filling) / (blurred(clear, scale) + 0.01F);
    return (clear > 0).select(rest, filling);
}

} // namespace

Pixels hotExcess(const Pixels& image, float sigma, float excessNoise)
{
    Pixels excess = Pixels::Zero(image.rows(), image.cols());
    const Pixels wide = blurred(image, 2.5F * sigma);
    // A spot's eight neighbours have at least this share of its height.
    const float share = 0.5F * std::exp(-1 / square(sigma));
    forEachSquare(image, [&](Eigen::Index x, Eigen::Index y, const auto& square) {
        const float others = (square.sum() - image(y, x)) / 8;
        const float above = image(y, x) - others;
        if (above > 2 * std::sqrt(excessNoise * std::max(others, 1.0F)) &&
            others - wide(y, x) < share * (image(y, x) - wide(y, x)))
            excess(y, x) = above;
    });
    return excess;
}

Pixels withoutSteadySpots(Pixels image, const SpotSetup& setup)
{
    const float sigma = setup.fit.psf.sigma;
    const Pixels hot = hotExcess(image, sigma, setup.camera.numbers.excessNoise);
    image -= hot;
    if (hasDepth(setup.fit.psf.model))
        image = withoutSpotsOfWidth(image, setup, 1.8F * sigma);
    return withoutSpotsOfWidth(image, setup, sigma) + hot;
}

} // namespace warpfit::localize
