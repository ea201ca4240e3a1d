#include "core/analyses/localize/simulation/simulator.h"

#include "core/analyses/localize/kernel/psf.h"
#include "core/analyses/localize/simulation/diffraction_psf.h"
#include "core/analyses/localize/simulation/image_random.h"
#include "core/base/system.h"
#include "core/engine/pipeline.h"

#include <algorithm>
#include <random>

// Simulates camera images of spots. The expected photons in a pixel are the background plus the spots, which are the
// integrated Gaussians of kernel/psf.h or a diffraction PSF, each drawn over at most 25 × 25 pixels. The camera then
// applies, in order:
//   shot noise     k ~ Poisson(expected photons)
//   EM gain        k ← Gamma(shape k, scale 1), for an EMCCD only; this doubles the variance
//   read noise     k ← k + Normal(0, the pixel's read-noise variance)
//   digitisation   ADU = offset + k/(photons per ADU), rounded and clipped if the pixels are uint16
// The read noise is truly normal here, whereas the fit approximates it as Poisson noise.

namespace warpfit::localize {
namespace {

void addSpot(std::vector<double>& light, const ImageShape& shape, const Psf& psf, const TrueSpot& spot)
{
    const auto profile = [&](double centre, const DefocusCurve& curve, int length) {
        const int pixels = std::min(length, largestRegion);
        const int first = std::clamp(static_cast<int>(centre) - pixels / 2, 0, length - pixels);
        const Width<float> width = psf.model == PsfModel::Astigmatic ? widthAt(curve, static_cast<float>(spot.zNm))
                                                                     : Width<float>{psf.sigma, 1};
        return std::tuple(first, pixels, Profile<float>(pixels, static_cast<float>(centre - first), width));
    };
    const auto [left, columns, across] = profile(spot.x, psf.alongX, shape.width);
    const auto [top, rows, down] = profile(spot.y, psf.alongY, shape.height);
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column)
            light[(top + row) * shape.width + left + column] += spot.photons * down.share[row] * across.share[column];
    }
}

/// Turns expected photons into ADU by applying shot noise, an EMCCD's multiplication, read noise, gain and offset.
double readOut(double light, const Camera& camera, int x, int y, ImageRandom& random)
{
    double photons = random.poisson(light);
    if (camera.numbers.excessNoise > 1 && photons > 0)
        photons = std::gamma_distribution<double>(photons)(random);
    if (const double variance = camera.variance(x, y) * camera.numbers.excessNoise; variance > 0)
        photons += std::normal_distribution<double>(0, std::sqrt(variance))(random);
    return camera.adu(photons, x, y);
}

void expose(SimulatedImages& images, std::int64_t index, const Optics& optics, Placement placement, ImageRandom& random)
{
    const ImageShape& shape = images.shape;
    std::vector<double> light(shape.pixels(), optics.background);
    if (!optics.staticLight.empty())
        std::ranges::transform(light, optics.staticLight, light.begin(), std::plus());
    for (const TrueSpot& spot : images.spots[index]) {
        if (optics.diffraction)
            optics.diffraction->add(light, shape, spot);
        else
            addSpot(light, shape, optics.psf, spot);
    }
    std::byte* out = &images.samples[index * shape.imageBytes()];
    const auto put = [&out](auto sample) {
        std::memcpy(out, &sample, sizeof sample);
        out += sizeof sample;
    };
    for (int y = 0; y < shape.height; ++y) {
        for (int x = 0; x < shape.width; ++x) {
            const double adu =
                readOut(light[y * shape.width + x], optics.camera, placement.x + x, placement.y + y, random);
            if (shape.type == SampleType::F32)
                put(static_cast<float>(adu));
            else
                put(static_cast<std::uint16_t>(std::clamp(std::round(adu), 0.0, 65535.0)));
        }
    }
}

SimulatedImages blankImages(const ImageShape& shape)
{
    return {shape, std::vector<std::byte>(shape.count * shape.imageBytes()),
            std::vector<std::vector<TrueSpot>>(shape.count)};
}

} // namespace

SimulatedImages simulateRegions(const ImageShape& shape, const Optics& optics, const RegionScene& scene,
                                const std::stop_token& stop)
{
    SimulatedImages images = blankImages(shape);
    images.placements.resize(shape.count);
    parallelFor(shape.count, availableThreads(), [&](std::int64_t index) {
        throwIfStopped(stop);
        ImageRandom random(optics.seed, index);
        const auto within = [&random](double reach) { return reach * (2 * random.uniform() - 1); };
        const auto corner = [&](int length) {
            return static_cast<int>(random.uniform() * std::max(scene.fieldPx - length + 1, 0));
        };
        images.spots[index] = {{0.5 * shape.width + within(scene.offCentrePx),
                                0.5 * shape.height + within(scene.offCentrePx), within(scene.depthNm), scene.photons}};
        images.placements[index] = {corner(shape.width), corner(shape.height), index};
        expose(images, index, optics, images.placements[index], random);
    });
    return images;
}

SimulatedImages simulateMovie(const ImageShape& shape, const Optics& optics, const MovieScene& scene,
                              const std::stop_token& stop)
{
    SimulatedImages images = blankImages(shape);
    parallelFor(shape.count, availableThreads(), [&](std::int64_t frame) {
        throwIfStopped(stop);
        ImageRandom random(optics.seed, frame);
        images.spots[frame] = scene(frame, [&random] { return random.uniform(); });
        expose(images, frame, optics, {}, random);
    });
    return images;
}

MovieScene scatteredSpots(int fieldPx, int perSide, double photons)
{
    return [=](std::int64_t /*frame*/, const UniformSource& random) {
        constexpr double margin = 6;
        const double cell = static_cast<double>(fieldPx) / perSide;
        const auto inCell = [&](int index) { return index * cell + margin + random() * (cell - 2 * margin); };
        std::vector<TrueSpot> spots(static_cast<std::size_t>(perSide) * perSide);
        for (int i = 0; i < perSide * perSide; ++i)
            spots[i] = {inCell(i % perSide), inCell(i / perSide), 0, photons};
        return spots;
    };
}

} // namespace warpfit::localize
