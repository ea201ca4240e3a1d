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

Given readGiven(const PixelSpec& spec, bool transposed, std::vector<InputRecord>& inputs)
{
    if (!spec.map)
        return {spec.constant};
    const std::string& key = spec.map->key;
    const std::vector<Input> sources = spec.map->resolve();
    const ImageSeries series = ImageSeries::open(sources, "");
    const ImageShape shape = series.shape();
    const std::string file = sources.front().path;
    if (shape.count != 1)
        throw InputError({file}, concat("it holds ", shape.count, " images, but a map for ", key, " must be one."),
                         key);
    std::vector<std::byte> samples(shape.imageBytes());
    std::vector<ChecksumPart> checksum;
    series.read({0, 1}, samples, &checksum);
    inputs.push_back({sources.front().fullName(), checksumText(checksum.front().sum)});
    std::vector<float> stored(shape.pixels());
    convertSamples(samples, shape.type, std::as_writable_bytes(std::span(stored)), SampleType::F32);

    const Range& range = spec.range;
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

Camera loadCamera(const CameraSpec& spec, SampleType stored, std::vector<InputRecord>& inputs)
{
    const Given offset = readGiven(spec.offsetAdu, spec.transposesMaps, inputs);
    const Given gain = readGiven(spec.gain, spec.transposesMaps, inputs);
    const Given noise = readGiven(spec.noise, spec.transposesMaps, inputs);

    Camera camera;
    CameraView& numbers = camera.numbers;
    numbers.originX = spec.origin[0];
    numbers.originY = spec.origin[1];
    numbers.excessNoise = spec.isEmccd ? 2 : 1;
    numbers.saturationAdu = static_cast<float>(spec.saturationAdu.value_or(largestSample(stored)));
    setMapSize(camera, {&offset, &gain, &noise});

    const auto fill = [&](PixelProperty& property, std::vector<float>& map, bool varies, const auto& valueAt) {
        property.constant = static_cast<float>(valueAt(0, 0));
        for (int y = 0; varies && y < camera.mapHeight; ++y) {
            for (int x = 0; x < numbers.mapWidth; ++x)
                map.push_back(static_cast<float>(valueAt(x, y)));
        }
    };
    const auto photonsPerAdu = [&](int x, int y) {
        return (spec.isGainInverse ? 1 / gain.at(x, y) : gain.at(x, y)) / spec.emGain;
    };
    const auto variance = [&](int x, int y) {
        const double given = noise.at(x, y);
        return (spec.isNoiseVariance ? given * square(photonsPerAdu(x, y)) : square(given / spec.emGain)) /
               numbers.excessNoise;
    };
    fill(numbers.offsetAdu, camera.offsetMap, offset.isMap(), [&](int x, int y) { return offset.at(x, y); });
    fill(numbers.photonsPerAdu, camera.gainMap, gain.isMap(), photonsPerAdu);
    fill(numbers.variance, camera.varianceMap, noise.isMap() || (spec.isNoiseVariance && gain.isMap()), variance);
    return camera;
}

} // namespace warpfit::localize
