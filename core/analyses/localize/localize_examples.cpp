#include "core/analyses/localize/localize_examples.h"

#include "core/analyses/localize/input/psf_file.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/analyses/localize/simulation/diffraction_psf.h"
#include "core/analyses/localize/simulation/scenes.h"
#include "core/analyses/localize/simulation/simulated_calibration.h"
#include "core/analyses/localize/simulation/simulator.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/npy.h"
#include "core/io/images/tiff.h"

namespace warpfit::localize {
namespace {

constexpr const char* movieJob =
#include "examples/storm_movie.inc"
    ;
constexpr const char* denseJob =
#include "examples/dense_movie.inc"
    ;
constexpr const char* deepJob =
#include "examples/storm_3d.inc"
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

constexpr int exampleSide = 64;

void writeMovieOf(const std::filesystem::path& path, std::int64_t frames, const Optics& optics,
                  const BlinkingSample& sample)
{
    const SimulatedImages movie =
        simulateMovie({frames, exampleSide, exampleSide, SampleType::U16}, optics, blinkingFilaments(sample));
    PendingFile file(path);
    writeTiff(file, movie.shape, movie.samples, 100);
    file.publish();
}

void writeStormMovie(const std::filesystem::path& path)
{
    writeMovieOf(path, 3000, opticsOf(spotSpecOf(localizeSettings(movieJob))),
                 {.spotsPerFrame = 14, .blinkFrames = 2, .medianPhotons = 1600, .driftPx = {6e-4, -3e-4}});
}

/// The camera of the STORM movie, with a real PSF and a background that is not flat.
Optics realOptics(const Aberrations& aberrations)
{
    Optics optics = opticsOf(spotSpecOf(localizeSettings(movieJob)));
    optics.diffraction = std::make_shared<const DiffractionPsf>(aberrations);
    optics.staticLight = blotchesAndHotPixels({1, exampleSide, exampleSide}, 20);
    return optics;
}

void writeDenseMovie(const std::filesystem::path& path)
{
    writeMovieOf(path, 1200, realOptics({.coma = 0.02}),
                 {.spotsPerFrame = 41,
                  .medianPhotons = 2500,
                  .depthNm = 100,
                  .driftPx = {-1e-3, 5e-4},
                  .beads = {{59.5, 3.5, 0, 12'000}}});
}

constexpr Aberrations cylindricalLens{.astigmatism = 0.1, .coma = 0.02, .spherical = 0.02};

void writeDeepMovie(const std::filesystem::path& path)
{
    writeMovieOf(path, 2500, realOptics(cylindricalLens),
                 {.spotsPerFrame = 6, .blinkFrames = 1.5, .medianPhotons = 5000, .depthNm = 350});
}

void writeSplinePsf(const std::filesystem::path& path)
{
    const Result result =
        simulatedCalibration({.diffraction = std::make_shared<const DiffractionPsf>(cylindricalLens)}).output.result;
    PendingFile file(path);
    result.files.at(psfFileName)({file, result});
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
    return {
        {"storm_movie",
         "A STORM movie",
         "Find and fit blinking molecules in 3,000 simulated frames, and draw the super-resolved image.",
         movieJob,
         {{"movie.tif", writeStormMovie}}},
        {"dense_movie",
         "A dense movie",
         "Separate overlapping molecules on a blotchy background, with no numbers given for the camera or the spots.",
         denseJob,
         {{"movie.tif", writeDenseMovie}}},
        {"storm_3d",
         "A 3-D movie",
         "Fit x, y and z with a PSF that was measured on beads, and colour the image by depth.",
         deepJob,
         {{"movie.tif", writeDeepMovie}, {psfFileName, writeSplinePsf}}},
        {"spots_3d",
         "Spots in 3-D",
         "Fit 20,000 astigmatic spots from a simulated sCMOS camera with noisy pixels, z included.",
         regionsJob,
         {{"regions.h5", writeRegions}, {"read_noise.npy", writeReadNoise}}}};
}

} // namespace warpfit::localize
