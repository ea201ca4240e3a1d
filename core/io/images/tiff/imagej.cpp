#include "core/io/images/tiff/imagej.h"

#include "core/base/text.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

constexpr std::uint16_t imageJMetadataTag = 50839;

/// The value of a key; empty if there is none.
std::string_view imageJValue(std::string_view text, std::string_view key)
{
    const std::size_t line = text.find(concat("\n", key, "="));
    if (line == std::string_view::npos)
        return {};
    text.remove_prefix(line + key.size() + 2);
    return trimmed(text.substr(0, text.find_first_of("\r\n")));
}

CameraMetadata imageJCamera(const DescribedPage& page)
{
    const std::string_view unit = imageJValue(page.text, "unit");
    const std::optional<double> unitNm = nanometresIn(unit);
    if (!unitNm)
        return {};
    // With these two together, ImageJ takes the resolution to be per centimetre and only shows it in µm.
    const double xUnitNm = page.isPerCentimetre && unit == "um" ? 1e7 : *unitNm;
    const double yUnitNm = nanometresIn(imageJValue(page.text, "yunit")).value_or(xUnitNm);
    const double widthNm = xUnitNm / page.pixelsPerUnit[0];
    // ImageJ carries a printer's resolution over from the file that it opened, in cm or inches.
    const double largestNm = unit == "cm" || unit.starts_with("inch") ? largestPixelByResolutionNm : 1e6;
    CameraMetadata camera;
    if (widthNm >= 1 && widthNm <= largestNm)
        camera.setPixelSize(widthNm, yUnitNm / page.pixelsPerUnit[1], resolutionDigits);
    return camera;
}

/// ImageJ calls the images of any plain stack slices, so only their spacing shows that they are depths. Its Set Scale
/// also makes the spacing equal to the pixel's width, which shows nothing.
bool hasImageJDepths(const DescribedPage& page)
{
    const double spacing = std::abs(parseNumber(imageJValue(page.text, "spacing")).value_or(0));
    const bool isPixelWidth = std::abs(spacing * page.pixelsPerUnit[0] - 1) < 1e-4;
    return spacing > 0 && spacing != 1 && !isPixelWidth;
}

/// The items of one kind in ImageJ's binary metadata, each as its offset among them and its size.
std::vector<std::pair<std::uint64_t, std::uint64_t>> imageJItems(TiffStructure& tiff, const TiffDirectory& first,
                                                                 std::uint64_t kind)
{
    // The metadata are a header and then items, whose sizes are in the other tag. After its magic number, the header
    // has the kind and the count of each run of items.
    constexpr std::uint16_t sizesTag = 50838;
    constexpr std::uint64_t longestHeader = 804; // as in ImageJ
    constexpr std::uint64_t maxItems = 1 << 20;
    const TiffEntry* metadata = first.find(imageJMetadataTag);
    const std::vector<std::uint64_t> sizes = tiff.integers(first, sizesTag, maxItems);
    if (!metadata || sizes.empty())
        return {};
    const std::string_view header = tiff.valuesOf(*metadata, std::min(sizes.front(), longestHeader));
    std::vector<std::pair<std::uint64_t, std::uint64_t>> items;
    std::uint64_t item = 1;
    std::uint64_t offset = sizes.front();
    for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
        const std::uint64_t end = std::min<std::uint64_t>(item + tiff.numberIn(header.substr(at + 4, 4)), sizes.size());
        for (; item < end; offset += sizes[item++]) {
            if (tiff.numberIn(header.substr(at, 4)) == kind && sizes[item] > 0)
                items.emplace_back(offset, sizes[item]);
        }
    }
    return items;
}

} // namespace

TiffDescription describeImageJ(const DescribedPage& page)
{
    const auto value = [&page](std::string_view key) { return imageJValue(page.text, key); };
    const std::string_view given = value("order");
    PlaneLayout layout{.slicesAreDepths = hasImageJDepths(page)};
    for (const char axis : std::ranges::is_permutation(given, std::string_view("czt")) ? given : "czt") {
        if (axis == 'c')
            layout.loops.push_back({PlaneAxis::Channel, axisCountIn(value("channels"), 1)});
        else if (axis == 'z')
            layout.loops.push_back({PlaneAxis::Slice, axisCountIn(value("slices"), 1)});
        else
            layout.loops.push_back({PlaneAxis::Time, axisCountIn(value("frames"), 1)});
    }
    const std::int64_t images = axisCountIn(value("images"), 1);
    if (!page.hasLabels && value("mode") != "composite" && images <= planeCount(layout.loops))
        takeManyChannelsForTimes(layout.loops);
    TiffDescription found{.format = "ImageJ TIFF",
                          .images = images,
                          .camera = imageJCamera(page),
                          .isOffsetSigned = parseNumber(value("cf")) == 0.0 && parseNumber(value("c0")) == -32768.0 &&
                                            parseNumber(value("c1")) == 1.0};
    if (countAlong(layout.loops, PlaneAxis::Time) < planeCount(layout.loops))
        found.layout = std::move(layout);
    return found;
}

bool hasImageJLabels(TiffStructure& tiff, const TiffDirectory& first)
{
    constexpr std::uint64_t labelKind = 0x6c61626c; // "labl"
    return !imageJItems(tiff, first, labelKind).empty();
}

std::string imageJInfo(TiffStructure& tiff, const TiffDirectory& first)
{
    constexpr std::uint64_t infoKind = 0x696e666f; // "info"
    const auto items = imageJItems(tiff, first, infoKind);
    if (items.empty())
        return {};
    const std::string_view units = tiff.bytesAt(tiff.offsetOf(*first.find(imageJMetadataTag)) + items.front().first,
                                                std::min(items.front().second, TiffStructure::maxTextBytes));
    std::string text;
    for (std::size_t at = 0; at + 2 <= units.size(); at += 2) {
        const std::uint64_t unit = tiff.numberIn(units.substr(at, 2));
        text += unit < 128 ? static_cast<char>(unit) : '?';
    }
    return text;
}

} // namespace warpfit
