#include "core/analyses/localize/input/localize_input.h"

#include "core/analyses/localize/input/camera_checks.h"
#include "core/analyses/localize/input/camera_input.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include <algorithm>

namespace warpfit::localize {
namespace {

void checkSize(const LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    const Place file{input.series.files().front().path.string()};
    const int shortSide = std::min(shape.width, shape.height);
    if (input.isMovie && shortSide < input.setup.detect.regionSize) {
        throw InputError(file,
                         concat("its frames are ", shape.sizeText(), " pixels, too small for a detect.roi_size of ",
                                input.setup.detect.regionSize, ". Images must be [image, row, column]."),
                         "detect.roi_size");
    }
    if (!input.isMovie && (shortSide < smallestRegion || looksLikeMovie(shape))) {
        throw InputError(file,
                         concat("its images are ", shape.sizeText(), " pixels, but regions (data.kind rois) must be ",
                                smallestRegion, " to ", largestRegion, " a side."),
                         "data.kind");
    }
}

/// Only a movie can have been cut short by the end of an acquisition.
void requireAllRegions(const ImageSeries& series)
{
    for (const ImageFileInfo& file : series.files()) {
        if (file.promisedCount) {
            throw InputError({file.path.string()},
                             concat("the header promises ", counted(*file.promisedCount, "region"),
                                    ", but the file's size would limit it to ", file.shape.count,
                                    ". It may have been cut short."));
        }
        if (file.isCutShort())
            throw InputError({file.path.string()}, concat("the file was cut short after ",
                                                          counted(file.shape.count, "region"), ". Copy it again."));
    }
}

} // namespace

LocalizeInput openInput(SpotSpec spec, const Performance& performance)
{
    const Stopwatch clock;
    std::vector<std::string> warnings;
    std::vector<InputRecord> otherFiles;
    ImageSeries series = openSeries(spec.images, spec.images.input.resolve(), !spec.images.input.isPlural, warnings);
    const bool holdsFrames = isMovie(spec.images.kind, series.storedShape());
    if (!holdsFrames)
        requireAllRegions(series);
    if (!spec.camera.pixelNm)
        spec.camera.pixelNm = pixelSizeOf(series);
    if (!spec.camera.saturationAdu)
        spec.camera.saturationAdu = saturationOf(series);
    if (spec.psf.calibration)
        spec.psf.astigmatism = readAstigmatism(*spec.psf.calibration, otherFiles);
    LocalizeInput input{.spec = spec, .series = std::move(series), .otherFiles = otherFiles, .warnings = warnings};
    const ImageShape& shape = input.series.storedShape();
    input.images = chosenImages(spec.images, shape.count, input.warnings);
    input.isMovie = holdsFrames;

    SpotSetup& setup = input.setup;
    setup.detect = detectOptionsOf(spec);
    setup.detectThreshold = static_cast<float>(spec.detectThreshold);
    checkSize(input);
    performance.requireMemory(static_cast<double>(shape.pixels()) * 4 * sizeof(float),
                              concat("one image of ", shape.sizeText(), " pixels"),
                              {input.series.files().front().path.string()});
    setup.fit = input.isMovie ? fitOptionsOf(spec, setup.detect.regionSize, setup.detect.regionSize)
                              : fitOptionsOf(spec, shape.width, shape.height);
    setup.camera = loadCamera(spec.camera, shape.type, input.otherFiles);
    std::ranges::copy(cameraWarnings(input), std::back_inserter(input.warnings));
    input.openSeconds = clock.seconds();
    return input;
}

IndexRange chosenImages(const ImageSpec& spec, std::int64_t count, std::vector<std::string>& warnings)
{
    const auto range = endsOf(spec.frames, {0, static_cast<double>(count)});
    const auto first = static_cast<std::int64_t>(std::min(range[0], 1e18));
    const auto end = static_cast<std::int64_t>(std::min(range[1], 1e18));
    if (spec.frames.value && first >= count)
        spec.frames.fail(
            concat("starts at ", first, ", but the input has only ", counted(count, "image"), ", numbered from 0."));
    if (end <= first && count > 0)
        spec.frames.fail("holds no image: its second number is the one after the last.");
    if (end > count)
        warnings.push_back(
            concat("data.frames ends at ", end, ", but the input has only ", counted(count, "image"), "."));
    return {first, std::min(end, count) - first};
}

std::vector<InputRecord> recordsOf(const ImageSeries& series, std::vector<std::uint64_t> checksums)
{
    const std::vector<ImageFileInfo> files = series.files();
    checksums.resize(files.size());
    std::vector<InputRecord> records(files.size());
    for (std::size_t i = 0; i < files.size(); ++i)
        records[i] = {files[i].isArray ? files[i].path : std::filesystem::absolute(files[i].path),
                      checksumText(checksums[i])};
    return records;
}

} // namespace warpfit::localize
