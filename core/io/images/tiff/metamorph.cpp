#include "core/io/images/tiff/metamorph.h"

#include "core/base/text.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>
#include <tiff.h>

namespace warpfit {
namespace {

constexpr std::uint16_t stkSettingsTag = 33628;    ///< UIC1: pairs of an id, and a value or its offset
constexpr std::uint16_t stkPlanesTag = 33629;      ///< UIC2, whose count is the number of planes
constexpr std::uint16_t stkWavelengthsTag = 33630; ///< UIC3: a fraction for each plane
constexpr std::uint16_t stkListsTag = 33631;       ///< UIC4: ids of two bytes, each followed by a value for each plane
constexpr std::uint64_t stkPlaneBytes = 24;        ///< in UIC2: the z distance as a fraction, and two dates and times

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

/// Numbers each channel by its wavelength in tenths of a nanometre. A wavelength of 0 is unknown.
void noteStkWavelengths(TiffStructure& tiff, const TiffDirectory& first, PlaneLayout& layout)
{
    const std::uint64_t planes = layout.planes.size();
    const TiffEntry* entry = first.find(stkWavelengthsTag);
    if (!entry || entry->type != TIFF_RATIONAL || tiff.valuesOf(*entry, planes).size() != 8 * planes)
        return;
    for (std::uint64_t i = 0; i < planes; ++i) {
        const double nm = stkFractionAt(tiff, tiff.offsetOf(*entry) + 8 * i);
        layout.planes[i][PlaneAxis::Channel] = nm < 1e6 ? static_cast<std::int32_t>(std::lround(10 * nm)) : 0;
        layout.channelsAreWavelengths = layout.channelsAreWavelengths || layout.planes[i][PlaneAxis::Channel] != 0;
    }
}

/// Makes a position of each of the stage's labels at `offset`, if they differ. Returns the offset after them.
std::uint64_t noteStkLabels(TiffStructure& tiff, std::uint64_t offset, PlaneLayout& layout)
{
    constexpr std::uint32_t longestLabel = 1024;
    std::map<std::string, std::int32_t> numbers;
    std::vector<std::string> names;
    std::vector<std::int32_t> positions(layout.planes.size());
    for (std::int32_t& position : positions) {
        const std::uint32_t length = tiff.wordAt(offset);
        if (length > longestLabel)
            return tiff.size();
        const std::string_view label = tiff.bytesAt(offset + 4, length);
        const auto [entry, isNew] = numbers.try_emplace(concat("position", label.substr(0, label.find('\0'))),
                                                        Plane::firstName + static_cast<std::int32_t>(names.size()));
        if (isNew)
            names.push_back(entry->first);
        position = entry->second;
        offset += 4 + length;
    }
    if (names.size() > 1) {
        layout.names = std::move(names);
        for (std::size_t i = 0; i < positions.size(); ++i)
            layout.planes[i][PlaneAxis::Position] = positions[i];
    }
    return offset;
}

/// Whether the stage is far from its first place in any plane. Each has x and y in µm, as signed fractions.
bool stkStageMoves(TiffStructure& tiff, std::uint64_t offset, std::uint64_t planes)
{
    constexpr double largestDriftUm = 5; // more than a stage at rest reports, and less than any field of view
    const auto at = [&](std::uint64_t number) {
        const double numerator = static_cast<std::int32_t>(tiff.wordAt(offset + 8 * number));
        return numerator / static_cast<std::int32_t>(tiff.wordAt(offset + 8 * number + 4));
    };
    const std::array start{at(0), at(1)};
    for (std::uint64_t i = 2; i < 2 * planes; ++i) {
        if (const double distance = std::abs(at(i) - start[i % 2]);
            std::isfinite(distance) && distance > largestDriftUm)
            return true;
    }
    return false;
}

void noteStkPositions(TiffStructure& tiff, const TiffDirectory& first, PlaneLayout& layout)
{
    enum ListId : std::uint8_t { StagePosition = 28, ChipOffset, StageLabel = 37, AbsoluteZ = 40, IsAbsoluteZValid };
    const TiffEntry* entry = first.find(stkListsTag);
    const std::uint64_t planes = layout.planes.size();
    if (!entry || planes < 2)
        return;
    // Each list comes once. One of unknown length hides those after it.
    std::map<std::uint64_t, std::uint64_t> bytesPerPlane{
        {StagePosition, 16}, {ChipOffset, 16}, {StageLabel, 0}, {AbsoluteZ, 8}, {IsAbsoluteZValid, 4}};
    bool moves = false;
    std::uint64_t at = tiff.offsetOf(*entry);
    while (const auto list = bytesPerPlane.extract(tiff.numberIn(tiff.bytesAt(at, 2)))) {
        at += 2;
        if (list.key() == StagePosition)
            moves = stkStageMoves(tiff, at, planes);
        at = list.key() == StageLabel ? noteStkLabels(tiff, at, layout) : at + list.mapped() * planes;
    }
    if (moves && layout.names.empty())
        layout.ambiguity = "the stage moved between its planes, but their positions have no labels to choose by.";
}

/// Whether each plane after the first is at some distance in z from the one before.
bool stkHasDepths(TiffStructure& tiff, const TiffDirectory& first, std::uint64_t planes)
{
    const std::uint64_t offset = tiff.offsetOf(*first.find(stkPlanesTag));
    for (std::uint64_t i = 1; i < planes; ++i) {
        if (tiff.wordAt(offset + stkPlaneBytes * i) == 0)
            return false;
    }
    return planes > 1;
}

/// Nothing if the planes are only times.
std::optional<PlaneLayout> stkLayout(TiffStructure& tiff, const TiffDirectory& first, std::uint64_t planes)
{
    if (planes > tiff.size() / 8) // too few bytes even for their wavelengths
        return std::nullopt;
    PlaneLayout layout{.planes = std::vector<Plane>(planes), .slicesAreDepths = stkHasDepths(tiff, first, planes)};
    noteStkWavelengths(tiff, first, layout);
    noteStkPositions(tiff, first, layout);
    std::map<std::array<std::int32_t, 4>, std::int32_t> taken; // of each channel at each position
    for (Plane& plane : layout.planes) {
        const std::int32_t number = taken[plane.numbers]++;
        plane[layout.slicesAreDepths ? PlaneAxis::Slice : PlaneAxis::Time] = number;
    }
    const bool hasAxes = layout.slicesAreDepths || layout.channelsAreWavelengths || !layout.names.empty();
    return hasAxes || !layout.ambiguity.empty() ? std::optional(std::move(layout)) : std::nullopt;
}

} // namespace

bool isMetaMorphStack(const TiffDirectory& first)
{
    return first.find(stkPlanesTag) != nullptr;
}

TiffDescription describeMetaMorph(TiffStructure& tiff, const TiffDirectory& first, const TiffPages& pages)
{
    const std::uint64_t planes = std::clamp<std::uint64_t>(first.find(stkPlanesTag)->count, 1, maxAlongAnAxis);
    return {.format = "MetaMorph STK",
            .images = static_cast<std::int64_t>(planes),
            .layout = planes < pages.directories.size() ? std::nullopt : stkLayout(tiff, first, planes),
            .camera = stkCamera(tiff, first)};
}

} // namespace warpfit
