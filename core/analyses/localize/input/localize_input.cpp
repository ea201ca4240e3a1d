#include "core/analyses/localize/input/localize_input.h"

#include "core/analyses/localize/input/camera_input.h"
#include "core/analyses/localize/input/psf_file.h"
#include "core/analyses/localize/settings/kernel_options.h"
#include "core/base/text.h"
#include <algorithm>

namespace warpfit::localize {
namespace {

void checkSize(const LocalizeInput& input, int regionSize)
{
    const ImageShape shape = input.series.shape();
    const Place file{input.series.files().front().path.string()};
    const int shortSide = std::min(shape.width, shape.height);
    if (input.isMovie && shortSide < regionSize) {
        throw InputError(file,
                         concat("its frames are ", shape.sizeText(), " pixels, too small for a detect.roi_size of ",
                                regionSize, ". Images must be [image, row, column]."),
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

/// Takes the gain and offset that the job leaves out from the files' metadata, where those have them.
void takeCameraOfFiles(LocalizeInput& input)
{
    const std::vector<ImageFileInfo> files = input.series.files();
    const auto take = [&](PixelSpec& spec, std::optional<double> CameraMetadata::*value, const char* key) {
        if (spec.isGiven)
            return;
        for (const ImageFileInfo& file : files) {
            const std::optional<double>& its = file.camera.*value;
            if (its && spec.isGiven && *its != spec.constant) {
                throw InputError({file.path.string()},
                                 concat("its metadata give ", *its, " for ", key,
                                        ", but those of an earlier file give ", spec.constant, ". Give ", key,
                                        ", or set data.separate."),
                                 key);
            }
            if (its) {
                spec = {*its, true};
                input.cameraSource = CameraSource::File;
            }
        }
    };
    take(input.spec.camera.gain, &CameraMetadata::electronsPerAdu, "camera.electrons_per_adu");
    take(input.spec.camera.offsetAdu, &CameraMetadata::offsetAdu, "camera.offset_adu");
}

void requireCalibrationsLimits(const SpotSpec& spec)
{
    const CalibrationLimits& limits = *spec.psf.limits;
    const Place file{spec.psf.calibration->oneFile("file").string()};
    if (std::abs(spec.camera.pixelSizeNm() / limits.pixelNm - 1) > 0.002) {
        throw InputError(file,
                         concat("it was made with pixels of ", limits.pixelNm, " nm, but ", pixelSizeKey, " is ",
                                spec.camera.pixelSizeNm(), ". Calibrate with the same optics and binning as the data."),
                         pixelSizeKey);
    }
    if (spec.psf.model == PsfModel::Astigmatic ? spec.regionSize.value_or(limits.regionSize) != limits.regionSize
                                               : spec.regionSize > limits.regionSize) {
        throw InputError(file,
                         concat("it was made with a box of ", limits.regionSize, " pixels, but detect.roi_size is ",
                                *spec.regionSize, ". Leave that out, or calibrate with it."),
                         "detect.roi_size");
    }
}

/// Crops a movie to the job's region, and a stack's regions to the calibration's box.
void cropImages(LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    const auto& region = input.spec.images.region;
    if (region.value && !input.isMovie)
        region.fail("chooses part of a movie's frames, but the input is a stack of regions.");
    if (region.value) {
        if (region.value->left + region.value->width > shape.width ||
            region.value->top + region.value->height > shape.height)
            region.fail(concat("reaches beyond the frames, which are ", shape.sizeText(), " pixels."));
        if (std::min(region.value->width, region.value->height) < 7)
            region.fail("must be at least 7 pixels a side.");
        input.series.crop(*region.value);
    }
    const int box = input.spec.psf.limits ? input.spec.psf.limits->regionSize : largestRegion;
    if (!input.isMovie && !looksLikeMovie(shape) && std::max(shape.width, shape.height) > box) {
        const int width = std::min(shape.width, box);
        const int height = std::min(shape.height, box);
        input.series.crop({(shape.width - width) / 2, (shape.height - height) / 2, width, height});
    }
}

} // namespace

Placement LocalizeInput::origin() const
{
    const Crop region = spec.images.region.value.value_or(Crop());
    return {region.left, region.top};
}

LocalizeInput openInput(SpotSpec spec, const Performance& performance)
{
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
        readCalibration(spec.psf, otherFiles);
    if (spec.psf.limits)
        requireCalibrationsLimits(spec);
    LocalizeInput input{.spec = spec, .series = std::move(series), .otherFiles = otherFiles, .warnings = warnings};
    const ImageShape shape = input.series.storedShape();
    input.images = chosenImages(spec.images, shape.count, input.warnings);
    input.isMovie = holdsFrames;
    cropImages(input);
    applySpec(input);
    performance.requireMemory(static_cast<double>(shape.pixels()) * 4 * sizeof(float),
                              concat("one image of ", shape.sizeText(), " pixels"),
                              {input.series.files().front().path.string()});
    takeCameraOfFiles(input);
    input.spec.camera.origin[0] += input.origin().x;
    input.spec.camera.origin[1] += input.origin().y;
    input.setup.camera = loadCamera(input.spec.camera, shape.type, input.otherFiles);
    return input;
}

void applySpec(LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    SpotSpec spec = input.spec;
    const int regionSize = detectOptionsOf(spec).regionSize;
    // The box for a measured width is no larger than the frames.
    if (!spec.regionSize && !hasDepth(spec.psf.model) && !spec.psf.isSigmaGiven)
        spec.regionSize = std::min(regionSize, std::max(std::min(shape.width, shape.height), 7));
    checkSize(input, spec.regionSize.value_or(regionSize));
    Camera camera = std::move(input.setup.camera);
    input.setup = setupOf(spec, shape, input.isMovie);
    input.setup.camera = std::move(camera);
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
