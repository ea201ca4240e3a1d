#include "core/io/images/planes.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

std::int64_t cappedProduct(std::int64_t a, std::int64_t b)
{
    constexpr std::int64_t most = 1'000'000'000'000'000;
    return a > most / b ? most : a * b;
}

} // namespace

void CameraMetadata::setPixelSize(double widthNm, double heightNm, int digits)
{
    pixelNm.reset();
    pixelFault.clear();
    if (std::isnan(widthNm) || widthNm < 1 || widthNm > 1e6)
        pixelFault = concat("its metadata give a pixel size of ", roundedNumber(widthNm, 5), " nm");
    else if (std::abs(heightNm - widthNm) > (0.01 + 1e-9) * widthNm)
        pixelFault = concat("its pixels are ", roundedNumber(widthNm, 5), " × ", roundedNumber(heightNm, 5),
                            " nm, which is over 1% from square");
    else
        pixelNm = parseNumber(roundedNumber(widthNm, digits));
}

void CameraMetadata::setBitDepth(std::optional<std::int64_t> bits)
{
    if (bits && *bits >= 1 && *bits <= 32)
        bitDepth = static_cast<int>(*bits);
}

void CameraMetadata::completeWith(const CameraMetadata& other)
{
    if (!mentionsPixelSize()) {
        pixelNm = other.pixelNm;
        pixelFault = other.pixelFault;
    }
    if (!bitDepth)
        bitDepth = other.bitDepth;
    if (!electronsPerAdu)
        electronsPerAdu = other.electronsPerAdu;
    if (!offsetAdu)
        offsetAdu = other.offsetAdu;
}

std::optional<double> nanometresIn(std::string_view unit)
{
    std::string name(unit);
    // The micro sign and the Greek letter may each be in UTF-8 or escaped as Java does, and the first in Latin-1.
    for (const std::string_view micro : {"µ", "μ", "\xb5", "\\u00B5", "\\u00b5", "\\u03BC", "\\u03bc"}) {
        if (name.starts_with(micro))
            name = concat("u", std::string_view(name).substr(micro.size()));
    }
    if (name.size() > 3 && name.ends_with('s'))
        name.pop_back();
    static const std::map<std::string_view, double> units{
        {"pm", 1e-3}, {"Å", 0.1},  {"nm", 1},       {"nanometer", 1},    {"nanometre", 1},
        {"um", 1e3},  {"mm", 1e6}, {"micron", 1e3}, {"micrometer", 1e3}, {"micrometre", 1e3},
        {"cm", 1e7},  {"m", 1e9},  {"inch", 2.54e7}};
    const auto found = units.find(name);
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

std::int64_t axisCountIn(std::string_view text, std::int64_t least)
{
    return std::clamp(parseInteger(trimmed(text)).value_or(least), least, maxAlongAnAxis);
}

std::int64_t planeCount(std::span<const PlaneLoop> loops)
{
    std::int64_t count = 1;
    for (const PlaneLoop& loop : loops)
        count = cappedProduct(count, loop.count);
    return count;
}

std::int64_t countAlong(std::span<const PlaneLoop> loops, PlaneAxis axis)
{
    std::int64_t count = 1;
    for (const PlaneLoop& loop : loops)
        count = cappedProduct(count, loop.axis == axis ? loop.count : 1);
    return count;
}

Plane planeAt(std::span<const PlaneLoop> loops, std::int64_t image)
{
    Plane plane;
    std::array<std::int64_t, 4> steps{1, 1, 1, 1};
    const auto advance = [&](PlaneAxis axis, std::int64_t turns, std::int64_t count) {
        std::int64_t& step = steps[static_cast<std::size_t>(axis)];
        plane[axis] = static_cast<std::int32_t>(std::min(plane[axis] + turns * step, maxAlongAnAxis));
        step = cappedProduct(step, count);
    };
    for (const PlaneLoop& loop : loops) {
        advance(loop.axis, image % loop.count, loop.count);
        image /= loop.count;
    }
    if (image > 0) {
        const std::int64_t slices = countAlong(loops, PlaneAxis::Slice);
        advance(slices > 1 && slices == planeCount(loops) ? PlaneAxis::Slice : PlaneAxis::Time, image, 1);
    }
    return plane;
}

void takeManyChannelsForTimes(std::vector<PlaneLoop>& loops)
{
    const std::int64_t channels = countAlong(loops, PlaneAxis::Channel);
    if (channels >= 5 && channels == planeCount(loops))
        loops = {{PlaneAxis::Time, channels}};
}

} // namespace warpfit
