#include "core/analyses/localize/input/camera.h"

#include "core/base/errors.h"
#include "core/base/text.h"

namespace warpfit::localize {
namespace {

float valueAt(const std::vector<float>& map, const PixelProperty& property, std::ptrdiff_t index)
{
    return map.empty() ? property.constant : map[index];
}

} // namespace

std::size_t Camera::mapBytes() const
{
    return (offsetMap.size() + gainMap.size() + varianceMap.size()) * sizeof(float);
}

CameraView Camera::view() const
{
    const auto pointer = [](const std::vector<float>& map) { return map.empty() ? nullptr : map.data(); };
    CameraView view = numbers;
    view.offsetAdu.map = pointer(offsetMap);
    view.photonsPerAdu.map = pointer(gainMap);
    view.variance.map = pointer(varianceMap);
    return view;
}

Camera Camera::without(const std::vector<float>& light, int width, int height) const
{
    Camera rest{.numbers = numbers, .offsetMap = light, .varianceMap = light, .mapHeight = height};
    rest.numbers.mapWidth = width;
    rest.numbers.originX = rest.numbers.originY = 0;
    rest.gainMap.resize(gainMap.empty() ? 0 : light.size());
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const std::ptrdiff_t from = numbers.mapIndex(x, y);
            const std::ptrdiff_t to = rest.numbers.mapIndex(x, y);
            const float gain = valueAt(gainMap, numbers.photonsPerAdu, from);
            rest.offsetMap[to] = valueAt(offsetMap, numbers.offsetAdu, from) + light[to] / gain;
            rest.varianceMap[to] += valueAt(varianceMap, numbers.variance, from);
            if (!gainMap.empty())
                rest.gainMap[to] = gain;
        }
    }
    return rest;
}

void Camera::requireCovers(int x, int y, int width, int height) const
{
    const std::int64_t left = std::int64_t{x} + numbers.originX;
    const std::int64_t top = std::int64_t{y} + numbers.originY;
    const bool wideEnough = left >= 0 && left + width <= numbers.mapWidth;
    if (!hasMaps() || (wideEnough && top >= 0 && top + height <= mapHeight))
        return;
    throw InputError({wideEnough ? shortestMap : narrowestMap},
                     concat("this map does not cover the data: it has ", numbers.mapWidth, " × ", mapHeight,
                            " pixels, but x ", left, " to ", left + width - 1, " and y ", top, " to ", top + height - 1,
                            " are needed. Check camera.origin and camera.transpose_maps."));
}

float Camera::photons(float adu, int x, int y) const
{
    const std::ptrdiff_t index = numbers.mapIndex(x, y);
    return (adu - valueAt(offsetMap, numbers.offsetAdu, index)) * valueAt(gainMap, numbers.photonsPerAdu, index);
}

double Camera::adu(double photons, int x, int y) const
{
    const std::ptrdiff_t index = numbers.mapIndex(x, y);
    return photons / valueAt(gainMap, numbers.photonsPerAdu, index) + valueAt(offsetMap, numbers.offsetAdu, index);
}

float Camera::variance(int x, int y) const
{
    return valueAt(varianceMap, numbers.variance, numbers.mapIndex(x, y));
}

} // namespace warpfit::localize
