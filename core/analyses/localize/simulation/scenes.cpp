#include "core/analyses/localize/simulation/scenes.h"

#include "core/analyses/localize/simulation/image_random.h"

// The numbers that shape the filaments and blotches only make a picture, and have no physical source.

namespace warpfit::localize {
namespace {

double lognormalPhotons(double median, const UniformSource& random)
{
    const double radius = std::sqrt(-2 * std::log(random()));
    return median * std::exp(0.4 * radius * std::cos(fullTurn * random()));
}

TrueSpot placeOnStructure(const BlinkingSample& sample, ImageRandom& random)
{
    const double along = random.uniform();
    const double which = std::floor(random.uniform() * 20);
    if (which < 16) { // two families of filaments that cross
        const double lane = std::fmod(which, 8);
        const double across = 0.12 + 0.105 * lane + 0.09 * std::sin(along * (3 + 0.6 * lane) + 1.7 * which);
        return {sample.fieldPx * (which < 8 ? along : 0.8 * across + 0.2 * along),
                sample.fieldPx * (which < 8 ? across : along), sample.depthNm * std::sin(2.5 * along + 2.4 * which)};
    }
    const double ring = 1 + std::floor(random.uniform() * 30); // too small for the microscope to resolve
    return {sample.fieldPx * (0.08 + 0.84 * std::fmod(ring * 0.7549, 1)) + 0.8 * std::cos(fullTurn * along),
            sample.fieldPx * (0.08 + 0.84 * std::fmod(ring * 0.5698, 1)) + 0.8 * std::sin(fullTurn * along),
            sample.depthNm * std::sin(ring)};
}

} // namespace

MovieScene evenField(int fieldPx, double meanCount, double medianPhotons)
{
    return [=](std::int64_t /*frame*/, const UniformSource& random) {
        std::vector<TrueSpot> spots;
        for (double time = -std::log(random()); time < meanCount; time -= std::log(random()))
            spots.push_back({fieldPx * random(), fieldPx * random(), 0, lognormalPhotons(medianPhotons, random)});
        return spots;
    };
}

MovieScene blinkingFilaments(const BlinkingSample& sample)
{
    return [=](std::int64_t frame, const UniformSource& /*random*/) {
        constexpr std::uint64_t seedOfBlinks = 0x5ca1e;
        std::vector<TrueSpot> spots = sample.beads;
        // The blinks that begin in a frame depend only on its number, so each later frame can find them again.
        for (int age = 0; age < 10 * sample.blinkFrames; ++age) {
            ImageRandom random(seedOfBlinks, frame - age);
            for (int left = random.poisson(sample.spotsPerFrame / sample.blinkFrames); left > 0; --left) {
                TrueSpot spot = placeOnStructure(sample, random);
                spot.photons = lognormalPhotons(sample.medianPhotons, [&random] { return random.uniform(); });
                if (random.uniform() < std::pow(1 - 1 / sample.blinkFrames, age))
                    spots.push_back(spot);
            }
        }
        for (TrueSpot& spot : spots) {
            spot.x += sample.driftPx[0] * static_cast<double>(frame);
            spot.y += sample.driftPx[1] * static_cast<double>(frame);
        }
        return spots;
    };
}

std::vector<double> blotchesAndHotPixels(const ImageShape& frame, double meanPhotons)
{
    constexpr int waves = 40;
    ImageRandom random(0xb107c4, 0);
    std::vector<double> light(frame.pixels(), meanPhotons);
    for (int wave = 0; wave < waves; ++wave) {
        const std::array<double, 3> terms{random.uniform() - 0.5, random.uniform() - 0.5, fullTurn * random.uniform()};
        for (int y = 0; y < frame.height; ++y) {
            for (int x = 0; x < frame.width; ++x)
                light[y * frame.width + x] +=
                    0.4 * meanPhotons * std::sqrt(2.0 / waves) * std::cos(terms[0] * x + terms[1] * y + terms[2]);
        }
    }
    for (double& pixel : light)
        pixel = std::max(pixel, 0.0) + (random.uniform() < 1.0 / 500 ? 150 : 0);
    return light;
}

SimulatedImages beadStack(const Optics& optics, const std::stop_token& stop)
{
    const auto scene = [](std::int64_t slice, const UniformSource& /*random*/) {
        const double zNm = 10 * static_cast<double>(slice - 75);
        return std::vector<TrueSpot>{{16.3, 15.8, zNm - 15, 40'000},
                                     {47.6, 16.4, zNm - 5, 40'000},
                                     {15.9, 48.1, zNm + 5, 40'000},
                                     {48.2, 47.5, zNm + 15, 40'000}};
    };
    return simulateMovie({151, 64, 64, SampleType::U16}, optics, scene, stop);
}

} // namespace warpfit::localize
