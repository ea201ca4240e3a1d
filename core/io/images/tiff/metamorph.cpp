#include "core/io/images/tiff/metamorph.h"

#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>
#include <tiff.h>

namespace warpfit {
namespace {

constexpr std::uint16_t stkSettingsTag = 33628;    ///< UIC1: pairs of an id, and a value or its offset
constexpr std::uint16_t stkPlanesTag = 33629;      ///< UIC2, whose count is the number of planes
constexpr std::uint16_t stkWavelengthsTag = 33630; ///< UIC3: a fraction for each plane

double stkFractionAt(TiffStructure& tiff, std::uint64_t offset)
{
    const double numerator = tiff.wordAt(offset);
    return numerator / tiff.wordAt(offset + 4);
}

CameraMetadata stkCamera(TiffStructure& tiff, const TiffDirectory& first)
{
    enum SettingId : std::uint8_t { IsCalibrated = 3, Width, Height, Unit };
    constexpr std::uint64_t maxSettings = 4096;
    const TiffEntry* entry = first.find(stkSettingsTag);
    std::map<std::uint32_t, std::uint32_t> settings;
    for (std::uint64_t i = 0; entry && entry->type == TIFF_LONG && i < std::min(entry->count, maxSettings); ++i) {
        const std::uint32_t id = tiff.wordAt(tiff.offsetOf(*entry) + 8 * i);
        settings.emplace(id, tiff.wordAt(tiff.offsetOf(*entry) + 8 * i + 4));
    }
    CameraMetadata camera;
    if (settings[IsCalibrated] == 0 || settings[Width] == 0 || settings[Unit] == 0)
        return camera;
    const std::uint32_t unitLength = std::min(tiff.wordAt(settings[Unit]), 32U);
    const std::string_view unit = tiff.bytesAt(std::uint64_t{settings[Unit]} + 4, unitLength);
    if (const std::optional<double> unitNm = nanometresIn(unit.substr(0, unit.find('\0')))) {
        const double width = stkFractionAt(tiff, settings[Width]);
        camera.setPixelSize(*unitNm * width,
                            *unitNm * (settings[Height] ? stkFractionAt(tiff, settings[Height]) : width));
    }
    return camera;
}

/// Nothing unless the planes were taken at several wavelengths.
std::optional<PlaneLayout> stkChannels(TiffStructure& tiff, const TiffDirectory& first, std::uint64_t planes)
{
    const TiffEntry* entry = first.find(stkWavelengthsTag);
    if (!entry || entry->type != TIFF_RATIONAL || planes < 2 || tiff.valuesOf(*entry, planes).size() != 8 * planes)
        return std::nullopt;
    PlaneLayout layout{.planes = std::vector<Plane>(planes)};
    bool hasSeveral = false;
    for (std::uint64_t i = 0; i < planes; ++i) {
        const double nm = stkFractionAt(tiff, tiff.offsetOf(*entry) + 8 * i);
        Plane& plane = layout.planes[i];
        plane[PlaneAxis::Time] = static_cast<std::int32_t>(i);
        plane[PlaneAxis::Channel] = nm < 1e6 ? static_cast<std::int32_t>(std::lround(10 * nm)) : 0;
        hasSeveral = hasSeveral || plane[PlaneAxis::Channel] != layout.planes[0][PlaneAxis::Channel];
    }
    return hasSeveral ? std::optional(std::move(layout)) : std::nullopt;
}

} // namespace

bool isMetaMorphStack(const TiffDirectory& first)
{
    return first.find(stkPlanesTag) != nullptr;
}

TiffDescription describeMetaMorph(TiffStructure& tiff, const TiffDirectory& first)
{
    const std::uint64_t planes = std::clamp<std::uint64_t>(first.find(stkPlanesTag)->count, 1, maxAlongAnAxis);
    return {.format = "MetaMorph STK",
            .images = static_cast<std::int64_t>(planes),
            .layout = stkChannels(tiff, first, planes),
            .camera = stkCamera(tiff, first)};
}

} // namespace warpfit
