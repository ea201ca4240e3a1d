#include "core/analyses/localize/input/camera_input.h"

#include "core/base/text.h"
#include "core/io/images/image_series.h"

#include <algorithm>

namespace warpfit::localize {
namespace {

/// A camera key's value: one number, or a map.
struct Given {
    double constant = 0;
    std::vector<float> map;
    int width = 0;
    int height = 0;
    std::string file;

    [[nodiscard]] bool isMap() const { return !map.empty(); }
    [[nodiscard]] double at(int x, int y) const
    {
        return isMap() ? map[static_cast<std::size_t>(y) * width + x] : constant;
    }
};

Given readMap(const Settings& settings, const std::string& key, std::vector<InputRecord>& inputs)
{
    const std::vector<std::filesystem::path> paths = settings.files(key);
    const ImageSeries series = ImageSeries::open(paths, "");
    const ImageShape shape = series.shape();
    const std::string file = paths.front().string();
    if (shape.count != 1)
        throw InputError({file}, concat("it holds ", shape.count, " images, but a map for ", key, " must be one."),
                         key);
    std::vector<std::byte> samples(shape.imageBytes());
    std::vector<ChecksumPart> checksum;
    series.read({0, 1}, samples, &checksum);
    inputs.push_back({std::filesystem::absolute(paths.front()).string(), checksumText(checksum.front().sum)});
    std::vector<float> stored(shape.pixels());
    convertSamples(samples, shape.type, std::as_writable_bytes(std::span(stored)), SampleType::F32);

    const bool transposed = settings.flag("camera.transpose_maps");
    const Range& range = settings.schema().find(key)->range;
    Given given{.map = stored,
                .width = transposed ? shape.height : shape.width,
                .height = transposed ? shape.width : shape.height,
                .file = file};
    for (std::size_t i = 0; i < stored.size(); ++i) {
        const std::size_t row = i / shape.width;
        const std::size_t column = i % shape.width;
        if (!std::isfinite(stored[i]) || !range.holds(stored[i])) {
            throw InputError({file},
                             concat("the value in row ", row, ", column ", column, " is ", stored[i], ", but ", key,
                                    " must be a finite number", range.text().empty() ? "" : ", ", range.text(), "."),
                             key);
        }
        if (transposed)
            given.map[column * shape.height + row] = stored[i];
    }
    return given;
}

Given readGiven(const Settings& settings, const std::string& key, double defaultValue, std::vector<InputRecord>& inputs)
{
    if (!settings.has(key))
        return {defaultValue};
    const auto number = settings.optionalNumber(key);
    return number ? Given{*number} : readMap(settings, key, inputs);
}

/// Crops the camera's maps to what all the given ones cover.
void setMapSize(Camera& camera, std::initializer_list<const Given*> all)
{
    for (const Given* given : all) {
        if (given->isMap() && (camera.numbers.mapWidth == 0 || given->width < camera.numbers.mapWidth)) {
            camera.numbers.mapWidth = given->width;
            camera.narrowestMap = given->file;
        }
        if (given->isMap() && (camera.mapHeight == 0 || given->height < camera.mapHeight)) {
            camera.mapHeight = given->height;
            camera.shortestMap = given->file;
        }
    }
}

} // namespace

void checkCamera(const Settings& settings)
{
    for (const auto& [first, second] : {std::pair{"camera.electrons_per_adu", "camera.adu_per_electron"},
                                        std::pair{"camera.read_noise_e", "camera.variance_adu2"}}) {
        if (settings.has(first) && settings.has(second))
            settings.fail(second, concat("and ", first, " are two forms of one thing. Give only one."));
    }
    if (settings.number("camera.em_gain") != 1 && settings.text("camera.type") != "emccd") {
        settings.fail("camera.em_gain", concat("is ", settings.text("camera.em_gain"),
                                               ", which needs camera.type emccd. "
                                               "Taken as a plain gain, it would make every error √2 too small."));
    }
}

Camera loadCamera(const Settings& settings, SampleType stored, std::vector<InputRecord>& inputs)
{
    const bool inverseGain = settings.has("camera.adu_per_electron");
    const bool darkVariance = settings.has("camera.variance_adu2");
    const Given offset = readGiven(settings, "camera.offset_adu", 0, inputs);
    const Given gain =
        readGiven(settings, inverseGain ? "camera.adu_per_electron" : "camera.electrons_per_adu", 1, inputs);
    const Given noise = readGiven(settings, darkVariance ? "camera.variance_adu2" : "camera.read_noise_e", 0, inputs);
    const double emGain = settings.number("camera.em_gain");
    const std::vector<double> origin = settings.numbers("camera.origin");

    Camera camera;
    CameraView& numbers = camera.numbers;
    numbers.originX = static_cast<int>(origin[0]);
    numbers.originY = static_cast<int>(origin[1]);
    numbers.excessNoise = settings.text("camera.type") == "emccd" ? 2 : 1;
    numbers.saturationAdu =
        static_cast<float>(settings.optionalNumber("camera.saturation_adu").value_or(largestSample(stored)));
    setMapSize(camera, {&offset, &gain, &noise});

    const auto fill = [&](PixelProperty& property, std::vector<float>& map, bool varies, const auto& valueAt) {
        property.constant = static_cast<float>(valueAt(0, 0));
        for (int y = 0; varies && y < camera.mapHeight; ++y) {
            for (int x = 0; x < numbers.mapWidth; ++x)
                map.push_back(static_cast<float>(valueAt(x, y)));
        }
    };
    const auto photonsPerAdu = [&](int x, int y) { return (inverseGain ? 1 / gain.at(x, y) : gain.at(x, y)) / emGain; };
    const auto variance = [&](int x, int y) {
        const double given = noise.at(x, y);
        return (darkVariance ? given * square(photonsPerAdu(x, y)) : square(given / emGain)) / numbers.excessNoise;
    };
    fill(numbers.offsetAdu, camera.offsetMap, offset.isMap(), [&](int x, int y) { return offset.at(x, y); });
    fill(numbers.photonsPerAdu, camera.gainMap, gain.isMap(), photonsPerAdu);
    fill(numbers.variance, camera.varianceMap, noise.isMap() || (darkVariance && gain.isMap()), variance);
    return camera;
}

} // namespace warpfit::localize
