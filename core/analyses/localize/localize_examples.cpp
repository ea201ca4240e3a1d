#include "core/analyses/localize/localize_examples.h"

#include "core/analyses/localize/fit_settings.h"
#include "core/analyses/localize/simulator.h"
#include "core/io/hdf5_images.h"
#include "core/io/npy.h"
#include "core/io/tiff.h"

namespace warpfit::localize {
namespace {

constexpr const char* movieJob =
#include "examples/storm_movie.inc"
    ;
constexpr const char* regionsJob =
#include "examples/spots_3d.inc"
    ;

/// What the job describes, but for any maps.
Optics opticsOf(const Settings& job)
{
    const auto number = [&job](const char* key) { return static_cast<float>(job.optionalNumber(key).value_or(0)); };
    return {.psf = psfOf(job),
            .camera = {.numbers = {.offsetAdu = {number("camera.offset_adu")},
                                   .photonsPerAdu = {number("camera.electrons_per_adu")},
                                   .variance = {square(number("camera.read_noise_e"))}}}};
}

void writeMovie(const std::filesystem::path& folder)
{
    const Settings job = localizeSettings(movieJob);
    constexpr int side = 64;
    const SimulatedImages movie =
        simulateMovie({3000, side, side, SampleType::U16}, opticsOf(job), blinkingFilaments(side, {6e-4, -3e-4}));
    PendingFile file(folder / job.text("input"));
    writeTiff(file, movie.shape, movie.samples, pixelSizeNm(job));
    file.publish();
}

void writeRegions(const std::filesystem::path& folder)
{
    const Settings job = localizeSettings(regionsJob);
    constexpr int side = 128;
    Optics optics = opticsOf(job);
    optics.camera.numbers.mapWidth = side;
    optics.camera.mapHeight = side;
    std::vector<float> readNoise(static_cast<std::size_t>(side) * side);
    for (std::size_t pixel = 0; pixel < readNoise.size(); ++pixel) {
        readNoise[pixel] = pixel % 61 == 0 ? 6 : 1.2F; // a few noisy pixels, as every sCMOS sensor has
        optics.camera.varianceMap.push_back(square(readNoise[pixel]));
    }
    writeNpy(folder / job.text("camera.read_noise_e"), {1, side, side}, std::as_bytes(std::span(readNoise)));
    const SimulatedImages regions =
        simulateRegions({20000, 13, 13, SampleType::U16}, optics, {.photons = 3000, .depthNm = 450, .fieldPx = side});
    writeHdf5Regions(folder / job.text("input"), regions.shape, regions.samples, regions.placements);
}

} // namespace

std::vector<Example> localizeExamples()
{
    return {{"storm_movie", "A STORM movie",
             "Find and fit blinking molecules in 3,000 simulated frames, and draw the super-resolved image.", movieJob,
             writeMovie},
            {"spots_3d", "Spots in 3-D",
             "Fit 20,000 astigmatic spots from a simulated sCMOS camera with noisy pixels, z included.", regionsJob,
             writeRegions}};
}

} // namespace warpfit::localize
