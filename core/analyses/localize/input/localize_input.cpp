#include "core/analyses/localize/input/localize_input.h"

#include "core/analyses/localize/input/camera_checks.h"
#include "core/analyses/localize/input/camera_input.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/io/files/numbered_files.h"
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

bool isMovie(ImageKind kind, const ImageShape& shape)
{
    return kind == ImageKind::Auto ? looksLikeMovie(shape) : kind == ImageKind::Movie;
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

/// Gives the camera the pixel size of the files' metadata, if the job gives none.
void takePixelSize(CameraSpec& camera, const ImageSeries& series, std::vector<std::string>& warnings)
{
    if (camera.pixelNm)
        return;
    const std::string key = "camera.pixel_size_nm";
    std::optional<double>& pixelNm = camera.pixelNm;
    for (const ImageFileInfo& file : series.files()) {
        if (pixelNm && file.pixelNm && *file.pixelNm != *pixelNm) {
            throw InputError({file.path.string()},
                             concat("its pixels are ", *file.pixelNm, " nm, but those of an earlier file are ",
                                    *pixelNm, " nm. Give ", key, "."),
                             key);
        }
        pixelNm = pixelNm ? pixelNm : file.pixelNm;
    }
    if (!pixelNm)
        warnings.push_back(concat(key, " is not given, so pixels are taken to be ", camera.pixelSizeNm(), " nm."));
}

void warnOfRestOfSet(const std::filesystem::path& file, std::vector<std::string>& warnings)
{
    std::vector<std::filesystem::path> rest = restOfNumberedSet(file);
    std::ranges::sort(rest, inNaturalOrder);
    constexpr std::size_t maxNamed = 20;
    std::vector<std::string> names(std::min(rest.size(), maxNamed));
    for (std::size_t i = 0; i < names.size(); ++i)
        names[i] = rest[i].filename().string();
    if (!rest.empty()) {
        warnings.push_back(concat(file.filename().string(),
                                  " seems to be one of a numbered set. Not read: ", join(names, ", "),
                                  rest.size() > maxNamed ? concat(" and ", rest.size() - maxNamed, " more") : "",
                                  ". To read them as one movie, give input a list or a pattern with *."));
    }
}

} // namespace

bool looksLikeMovie(const ImageShape& shape)
{
    return std::max(shape.width, shape.height) > largestRegion;
}

LocalizeInput openInput(SpotSpec spec, const Performance& performance)
{
    const Stopwatch clock;
    std::vector<std::string> warnings;
    std::vector<InputRecord> otherFiles;
    const std::vector<Input> inputs = spec.images.input.resolve();
    ImageSeries series = openSeries(spec.images, inputs, warnings);
    if (inputs.size() == 1 && !inputs.front().array)
        warnOfRestOfSet(inputs.front().path, warnings);
    takePixelSize(spec.camera, series, warnings);
    if (spec.psf.calibration)
        spec.psf.astigmatism = readAstigmatism(*spec.psf.calibration, otherFiles);
    LocalizeInput input{.spec = spec, .series = std::move(series), .otherFiles = otherFiles, .warnings = warnings};
    const ImageShape& shape = input.series.storedShape();
    input.images = chosenImages(spec.images, shape.count, input.warnings);
    input.isMovie = isMovie(spec.images.kind, shape);

    SpotSetup& setup = input.setup;
    setup.detect = detectOptionsOf(spec);
    setup.detectThreshold = static_cast<float>(spec.detectThreshold);
    checkSize(input);
    if (!input.isMovie)
        requireAllRegions(input.series);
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

ImageSeries openSeries(const ImageSpec& spec, const std::vector<Input>& inputs, std::vector<std::string>& warnings)
{
    ImageSeries series = ImageSeries::open(inputs, spec.dataset, spec.channel, std::bind_front(isMovie, spec.kind));
    for (const ImageFileInfo& file : series.files())
        warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
    return series;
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
