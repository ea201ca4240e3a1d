#include "core/analyses/localize/simulator.h"

#include "core/analyses/localize/kernel/psf.h"
#include "core/base/system.h"
#include "core/engine/pipeline.h"
#include "core/math/random.h"

#include <algorithm>
#include <numbers>
#include <random>

// Simulates camera images of spots. The expected photons in a pixel are the background plus the integrated Gaussians of
// kernel/psf.h, each drawn over at most 25 × 25 pixels. The camera then applies, in order:
//   shot noise     k ~ Poisson(expected photons)
//   EM gain        k ← Gamma(shape k, scale 1), for an EMCCD only; this doubles the variance
//   read noise     k ← k + Normal(0, the pixel's read-noise variance)
//   digitisation   ADU = offset + k/(photons per ADU), rounded and clipped if the pixels are uint16
// The read noise is truly normal here, whereas the fit approximates it as Poisson noise. The numbers in
// `blinkingFilaments` only shape the example picture, and have no physical source.

namespace warpfit::localize {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

/// One image's random numbers, for the standard library's distributions.
class ImageRandom {
public:
    using result_type = std::uint32_t;

    ImageRandom(std::uint64_t seed, std::int64_t image) : m_items{seed, static_cast<std::uint64_t>(image)} {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
    result_type operator()()
    {
        if (m_drawn % 4 == 0)
            m_words = m_items.words(0, m_drawn / 4);
        return m_words.word[m_drawn++ % 4];
    }

    double uniform() { return ((*this)() + 0.5) * 0x1p-32; }

    /// Draws a Poisson count by inverting the distribution function, which for a camera's usual counts is several times
    /// as fast as std::poisson_distribution.
    int poisson(double mean)
    {
        constexpr double maxAtOnce = 500; // where exp(−mean) is still far from underflow
        if (mean > maxAtOnce)
            return poisson(mean / 2) + poisson(mean / 2);
        double term = std::exp(-mean);
        double left = uniform() - term;
        int count = 0;
        while (left > 0 && term > 0) {
            term *= mean / ++count;
            left -= term;
        }
        return count;
    }

private:
    RandomItems<float> m_items;
    RandomWords<float> m_words{};
    std::uint32_t m_drawn = 0;
};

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
    for (const TrueSpot& spot : images.spots[index])
        addSpot(light, shape, optics.psf, spot);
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

MovieScene blinkingFilaments(int fieldPx, std::array<double, 2> driftPx)
{
    return [=](std::int64_t frame, const UniformSource& random) {
        std::vector<TrueSpot> spots;
        for (int tries = 0; tries < fieldPx / 3; ++tries) {
            const double along = random();
            const double which = std::floor(random() * 20);
            TrueSpot spot{.photons = 900 - 900 * std::log(random())};
            if (which < 16) { // two families of filaments that cross
                const double lane = std::fmod(which, 8);
                const double across = 0.12 + 0.105 * lane + 0.09 * std::sin(along * (3 + 0.6 * lane) + 1.7 * which);
                spot.x = fieldPx * (which < 8 ? along : 0.8 * across + 0.2 * along);
                spot.y = fieldPx * (which < 8 ? across : along);
            } else { // rings too small for the microscope to resolve
                const double ring = 1 + std::floor(random() * 30);
                spot.x = fieldPx * (0.08 + 0.84 * std::fmod(ring * 0.7549, 1)) + 0.8 * std::cos(fullTurn * along);
                spot.y = fieldPx * (0.08 + 0.84 * std::fmod(ring * 0.5698, 1)) + 0.8 * std::sin(fullTurn * along);
            }
            spot.x += driftPx[0] * static_cast<double>(frame);
            spot.y += driftPx[1] * static_cast<double>(frame);
            if (std::ranges::none_of(
                    spots, [&](const TrueSpot& lit) { return std::hypot(lit.x - spot.x, lit.y - spot.y) < 7; }))
                spots.push_back(spot);
        }
        return spots;
    };
}

} // namespace warpfit::localize
