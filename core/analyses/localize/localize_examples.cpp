#include "core/analyses/localize/localize_examples.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/simulator.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/npy.h"
#include "core/io/images/tiff.h"

namespace warpfit::localize {
namespace {

constexpr const char* movieJob =
#include "examples/storm_movie.inc"
    ;
constexpr const char* regionsJob =
#include "examples/spots_3d.inc"
    ;

/// The optics that the job describes, without any camera maps.
Optics opticsOf(const SpotSpec& job)
{
    const auto number = [](const PixelSpec& property) { return static_cast<float>(property.constant); };
    return {.psf = psfOf(job),
            .camera = {.numbers = {.offsetAdu = {number(job.camera.offsetAdu)},
                                   .photonsPerAdu = {number(job.camera.gain)},
                                   .variance = {square(number(job.camera.noise))}}}};
}

void writeMovie(const std::filesystem::path& path)
{
    const SpotSpec job = spotSpecOf(localizeSettings(movieJob));
    constexpr int side = 64;
    const SimulatedImages movie =
        simulateMovie({3000, side, side, SampleType::U16}, opticsOf(job), blinkingFilaments(side, {6e-4, -3e-4}));
    PendingFile file(path);
    writeTiff(file, movie.shape, movie.samples, job.camera.pixelSizeNm());
    file.publish();
}

constexpr int sensorSide = 128;

/// A few pixels are noisy, as on every sCMOS sensor.
std::vector<float> readNoiseMap()
{
    std::vector<float> electrons(static_cast<std::size_t>(sensorSide) * sensorSide);
    for (std::size_t pixel = 0; pixel < electrons.size(); ++pixel)
        electrons[pixel] = pixel % 61 == 0 ? 6 : 1.2F;
    return electrons;
}

void writeReadNoise(const std::filesystem::path& path)
{
    const std::vector<float> electrons = readNoiseMap();
    writeNpy(path, {1, sensorSide, sensorSide}, std::as_bytes(std::span(electrons)));
}

void writeRegions(const std::filesystem::path& path)
{
    Optics optics = opticsOf(spotSpecOf(localizeSettings(regionsJob)));
    optics.camera.numbers.mapWidth = sensorSide;
    optics.camera.mapHeight = sensorSide;
    for (const float electrons : readNoiseMap())
        optics.camera.varianceMap.push_back(square(electrons));
    const SimulatedImages regions = simulateRegions({20000, 13, 13, SampleType::U16}, optics,
                                                    {.photons = 3000, .depthNm = 450, .fieldPx = sensorSide});
    writeHdf5Regions(path, regions.shape, regions.samples, regions.placements);
}

} // namespace

std::vector<Example> localizeExamples()
{
    return {{"storm_movie",
             "A STORM movie",
             "Find and fit blinking molecules in 3,000 simulated frames, and draw the super-resolved image.",
             movieJob,
             {{"movie.tif", writeMovie}}},
            {"spots_3d",
             "Spots in 3-D",
             "Fit 20,000 astigmatic spots from a simulated sCMOS camera with noisy pixels, z included.",
             regionsJob,
             {{"regions.h5", writeRegions}, {"read_noise.npy", writeReadNoise}}}};
}

} // namespace warpfit::localize
