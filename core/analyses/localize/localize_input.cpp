#include "core/analyses/localize/localize_input.h"

#include "core/analyses/localize/camera_settings.h"
#include "core/analyses/localize/fit_settings.h"
#include "core/base/text.h"
#include "core/job/common_settings.h"
#include "core/math/statistics.h"

namespace warpfit::localize {
namespace {

IndexRange chosenImages(const Settings& settings, std::int64_t count, std::vector<std::string>& warnings)
{
    const auto range = settings.interval("data.frames", {0, static_cast<double>(count)});
    const auto first = static_cast<std::int64_t>(std::min(range[0], 1e18));
    const auto end = static_cast<std::int64_t>(std::min(range[1], 1e18));
    if (settings.has("data.frames") && first >= count)
        settings.fail("data.frames", concat("starts at ", first, ", but the input has only ", counted(count, "image"),
                                            ", numbered from 0."));
    if (end <= first && count > 0)
        settings.fail("data.frames", "holds no image: its second number is the one after the last.");
    if (end > count)
        warnings.push_back(
            concat("data.frames ends at ", end, ", but the input has only ", counted(count, "image"), "."));
    return {first, std::min(end, count) - first};
}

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

/// The median pixel of a few images from all through the input, in photons.
double medianPhotons(const LocalizeInput& input)
{
    const ImageShape shape = input.series.shape();
    const std::int64_t samples = std::min<std::int64_t>(input.images.count, input.isMovie ? 1 : 32);
    std::vector<float> photons;
    for (std::int64_t sample = 0; sample < samples; ++sample) {
        const std::int64_t index = input.images.first + sample * input.images.count / samples;
        const Placement at = input.isMovie ? Placement{} : input.series.placements({index, 1}).front();
        input.setup.camera.requireCovers(at.x, at.y, shape.width, shape.height);
        const std::vector<float> pixels = input.series.image(index);
        for (int pixel = 0; pixel < std::ssize(pixels); ++pixel)
            photons.push_back(
                input.setup.camera.photons(pixels[pixel], at.x + pixel % shape.width, at.y + pixel / shape.width));
    }
    return median(std::move(photons));
}

} // namespace

bool looksLikeMovie(const ImageShape& shape)
{
    return std::max(shape.width, shape.height) > largestRegion;
}

LocalizeInput openInput(const Settings& settings)
{
    LocalizeInput input{ImageSeries::open(settings.files("input"), settings.text("data.dataset"))};
    const ImageShape& shape = input.series.storedShape();
    for (const ImageFileInfo& file : input.series.files())
        input.warnings.insert(input.warnings.end(), file.warnings.begin(), file.warnings.end());
    input.images = chosenImages(settings, shape.count, input.warnings);
    const std::string kind = settings.text("data.kind");
    input.isMovie = kind == "auto" ? looksLikeMovie(shape) : kind == "movie";

    SpotSetup& setup = input.setup;
    setup.detect = detectOptionsOf(settings);
    setup.detectThreshold = static_cast<float>(settings.number("detect.threshold"));
    checkSize(input);
    performanceOf(settings).requireMemory(static_cast<double>(shape.pixels()) * 4 * sizeof(float),
                                          concat("one image of ", shape.sizeText(), " pixels"),
                                          {input.series.files().front().path.string()});
    setup.fit = input.isMovie ? fitOptionsOf(settings, setup.detect.regionSize, setup.detect.regionSize)
                              : fitOptionsOf(settings, shape.width, shape.height);
    setup.camera = loadCamera(settings, shape.type, input.maps);

    if (!settings.has("camera.pixel_size_nm"))
        input.warnings.push_back(
            concat("camera.pixel_size_nm is not given, so pixels are taken to be ", pixelSizeNm(settings), " nm."));
    if (const double photons = medianPhotons(input); photons < -1) {
        input.warnings.push_back(concat("The median pixel is ", roundedNumber(-photons),
                                        " photons below the offset. camera.offset_adu is probably too high."));
    }
    return input;
}

} // namespace warpfit::localize
