#include "core/io/images/tiff/micro_manager.h"

#include "core/base/text.h"
#include "core/io/images/tiff/json_members.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>
#include <re2/re2.h>
#include <set>
#include <unordered_map>

namespace warpfit {
namespace {

constexpr std::uint16_t pageMetadataTag = 51123;
// The numbers that mark the parts of the header.
constexpr std::uint32_t indexOffsetMark = 54773648;
constexpr std::uint32_t indexMapMark = 3453623;
constexpr std::uint32_t summaryMark = 2355492;
constexpr std::uint32_t ndTiffMark = 483729;

/// The summary follows its mark and its length, at byte 32 of a stack, 16 of NDTiff 2 and 20 of NDTiff 3.
std::string summaryText(TiffStructure& tiff)
{
    for (const std::uint64_t at : {32, 16, 20}) {
        if (tiff.wordAt(at) == summaryMark)
            return std::string(tiff.bytesAt(at + 8, tiff.wordAt(at + 4)));
    }
    return {};
}

std::string_view pageMetadataText(TiffStructure& tiff, const TiffDirectory& directory)
{
    const TiffEntry* entry = directory.find(pageMetadataTag);
    return entry ? tiff.textOf(*entry) : std::string_view();
}

std::int32_t asPlaneNumber(std::int64_t number)
{
    return static_cast<std::int32_t>(std::clamp(number, -maxAlongAnAxis, maxAlongAnAxis));
}

/// The plane of each directory's offset. Until the file is closed, the map's count is too high and zeros end it.
std::unordered_map<std::uint64_t, Plane> readIndexMap(TiffStructure& tiff)
{
    std::unordered_map<std::uint64_t, Plane> planes;
    const std::uint64_t start = tiff.wordAt(12);
    if (tiff.wordAt(8) != indexOffsetMark || tiff.wordAt(start) != indexMapMark)
        return planes;
    const std::uint64_t count = tiff.wordAt(start + 4);
    for (std::uint64_t at = start + 8; at < start + 8 + 20 * count; at += 20) {
        Plane plane;
        std::uint64_t word = at;
        for (const PlaneAxis axis : {PlaneAxis::Channel, PlaneAxis::Slice, PlaneAxis::Time, PlaneAxis::Position}) {
            plane[axis] = asPlaneNumber(static_cast<std::int32_t>(tiff.wordAt(word)));
            word += 4;
        }
        const std::uint64_t directory = tiff.wordAt(word);
        if (directory == 0)
            break;
        planes[directory] = plane;
    }
    return planes;
}

std::optional<Plane> planeByIndices(const JsonMembers& page)
{
    std::optional<Plane> plane;
    for (const auto& [name, axis] : {std::pair("FrameIndex", PlaneAxis::Time),
                                     {"SliceIndex", PlaneAxis::Slice},
                                     {"ChannelIndex", PlaneAxis::Channel},
                                     {"PositionIndex", PlaneAxis::Position}}) {
        if (const std::optional<std::int64_t> number = parseInteger(page.unquoted(name))) {
            plane = plane.value_or(Plane());
            (*plane)[axis] = asPlaneNumber(*number);
        }
    }
    return plane;
}

/// Reads NDTiff's `Axes`, whose values are whole numbers or names, and to which a script may add axes of its own.
class NdTiffAxes {
public:
    explicit NdTiffAxes(PlaneLayout& layout) : m_layout(layout) {}

    std::optional<Plane> planeOf(const JsonMembers& page)
    {
        static const std::map<std::string_view, PlaneAxis> known{{"time", PlaneAxis::Time},
                                                                 {"z", PlaneAxis::Slice},
                                                                 {"channel", PlaneAxis::Channel},
                                                                 {"position", PlaneAxis::Position}};
        if (!page.text("Axes").starts_with('{'))
            return std::nullopt;
        const JsonMembers axes(page.text("Axes"));
        Plane plane;
        for (const auto& [name, value] : axes.all()) {
            const std::optional<std::int64_t> number = parseInteger(value);
            const auto axis = known.find(name);
            if (axis != known.end() && number && *number == asPlaneNumber(*number))
                plane[axis->second] = asPlaneNumber(*number);
            else if (axis != known.end() && value.starts_with('"'))
                plane[axis->second] = numberOfName(concat(name, value));
            else if (name != "row" && name != "column")
                requireConstant(name, value);
        }
        if (!axes.text("row").empty() || !axes.text("column").empty()) { // of a tile in a grid
            plane[PlaneAxis::Position] = numberOfName(
                concat("position", axes.text("position"), ",", axes.text("row"), ",", axes.text("column")));
        }
        return plane;
    }

private:
    std::int32_t numberOfName(const std::string& name)
    {
        const auto [entry, isNew] = m_numbers.try_emplace(name, static_cast<std::int32_t>(m_numbers.size()));
        if (isNew)
            m_layout.names.push_back(name);
        return Plane::firstName + entry->second;
    }

    void requireConstant(std::string_view name, std::string_view value)
    {
        const bool changes = m_otherAxes.try_emplace(std::string(name), value).first->second != value;
        if ((changes || name == "z" || name == "time") && m_layout.ambiguity.empty()) {
            m_layout.ambiguity = concat("its pages differ along the axis ", inQuotes(name),
                                        ", but only time, z, channel, position, row and column are understood, with "
                                        "whole numbers or names.");
        }
    }

    PlaneLayout& m_layout;
    std::map<std::string, std::int32_t> m_numbers;
    std::map<std::string, std::string> m_otherAxes;
};

/// A property of the camera that took the page. If the page does not say which that is, only one device may have it.
std::optional<double> cameraProperty(const JsonMembers& page, std::string_view property)
{
    const std::string ending = concat("-", property);
    for (const char* key : {"Camera", "Core-Camera"}) {
        if (const std::optional<double> value = page.number(concat(page.unquoted(key), ending)))
            return value;
    }
    const auto hasIt = [&ending](const auto& member) { return member.first.ends_with(ending); };
    if (!page.unquoted("Camera").empty() || std::ranges::count_if(page.all(), hasIt) != 1)
        return std::nullopt;
    return page.number(std::ranges::find_if(page.all(), hasIt)->first);
}

CameraMetadata microManagerCamera(const JsonMembers& page, const JsonMembers& summary)
{
    CameraMetadata camera;
    const double aspect = summary.number("PixelAspect").value_or(0);
    for (const JsonMembers* source : {&page, &summary}) {
        for (const char* name : {"PixelSizeUm", "PixelSize_um"}) {
            if (const std::optional<double> um = source->number(name); um && !camera.pixelNm)
                camera.setPixelSize(1000 * *um, 1000 * *um * (aspect > 0 ? aspect : 1));
        }
        if (!camera.bitDepth)
            camera.setBitDepth(parseInteger(source->unquoted("BitDepth")));
    }
    if (const std::optional<double> gain = cameraProperty(page, "CONVERSION FACTOR COEFF"); gain > 0.0) {
        camera.electronsPerAdu = gain;
        camera.offsetAdu = cameraProperty(page, "CONVERSION FACTOR OFFSET");
        if (!camera.offsetAdu)
            camera.offsetAdu = cameraProperty(page, "OFFSET");
    }
    return camera;
}

/// Each channel may have its own camera, and each position its own objective. The first page of each speaks for it.
void noteCameras(TiffStructure& tiff, const TiffPages& pages, const JsonMembers& summary, PlaneLayout& layout,
                 CameraMetadata& common)
{
    auto& cameras = layout.cameraAtPositionAndChannel;
    for (std::size_t page = 0; page < layout.planes.size(); ++page) {
        const Plane& plane = layout.planes[page];
        const std::pair key(plane[PlaneAxis::Position], plane[PlaneAxis::Channel]);
        if (plane == Plane::none() || cameras.contains(key))
            continue;
        const TiffDirectory directory = tiff.directoryAt(pages.directories[page]).value_or(TiffDirectory());
        cameras[key] = microManagerCamera(JsonMembers(pageMetadataText(tiff, directory)), summary);
    }
    const CameraMetadata first = common;
    bool differ = false;
    for (const auto& [key, camera] : cameras) {
        differ = differ || camera.pixelNm != first.pixelNm || camera.bitDepth != first.bitDepth ||
                 camera.electronsPerAdu != first.electronsPerAdu || camera.offsetAdu != first.offsetAdu;
        common.bitDepth = std::max(common.bitDepth, camera.bitDepth);
        if (camera.mentionsPixelSize() && camera.pixelNm != first.pixelNm) {
            common.pixelNm.reset();
            common.pixelFault = "its channels or positions differ in pixel size";
        }
    }
    if (!differ)
        cameras.clear();
}

std::vector<std::string> plannedChannelNames(const JsonMembers& summary)
{
    static const RE2 quoted(R"re("((?:[^"\\]|\\.)*)")re", RE2::Latin1);
    const std::string list(summary.text("ChNames"));
    std::vector<std::string> names;
    re2::StringPiece rest(list);
    for (std::string name; list.starts_with('[') && RE2::FindAndConsume(&rest, quoted, &name);)
        names.push_back(name);
    return std::ranges::all_of(names, &std::string::empty) ? std::vector<std::string>() : names;
}

/// The loops that the acquisition was set up with; none if the summary does not give them.
std::vector<PlaneLoop> plannedLoops(const JsonMembers& summary, const std::filesystem::path& file)
{
    if (summary.text("Channels").empty() && summary.text("Frames").empty() && summary.text("Slices").empty())
        return {};
    const auto loop = [&summary](PlaneAxis axis, const char* name) {
        return PlaneLoop{axis, axisCountIn(summary.unquoted(name), 1)};
    };
    std::vector loops{loop(PlaneAxis::Channel, "Channels"), loop(PlaneAxis::Slice, "Slices"),
                      loop(PlaneAxis::Position, "Positions"), loop(PlaneAxis::Time, "Frames")};
    // Only a file's name tells whether each position has files of its own.
    if (file.filename().string().find("MMStack_Pos") != std::string::npos)
        loops[2].count = 1;
    if (summary.unquoted("SlicesFirst") == "true")
        std::swap(loops[0], loops[1]);
    if (summary.unquoted("TimeFirst") == "true")
        std::swap(loops[2], loops[3]);
    return loops;
}

/// Lists the plane of each page in the layout, and returns the numbers of the pages that do not tell theirs.
std::vector<std::size_t> listPlanes(TiffStructure& tiff, const TiffPages& pages, bool isNdTiff, PlaneLayout& layout)
{
    const auto indexMap = isNdTiff ? std::unordered_map<std::uint64_t, Plane>() : readIndexMap(tiff);
    NdTiffAxes axes(layout);
    std::vector<std::size_t> untold;
    layout.planes.assign(pages.directories.size(), Plane::none());
    for (std::size_t page = 0; page < pages.directories.size(); ++page) {
        if (const auto listed = indexMap.find(pages.directories[page]); listed != indexMap.end()) {
            layout.planes[page] = listed->second;
            continue;
        }
        const TiffDirectory directory = tiff.directoryAt(pages.directories[page]).value_or(TiffDirectory());
        const std::string_view text = pageMetadataText(tiff, directory);
        const JsonMembers members(text);
        const std::optional<Plane> plane = isNdTiff ? axes.planeOf(members) : planeByIndices(members);
        // A page's metadata are written after its pixels, so a crash can leave the last page without them. The blank
        // pages that fill up an aborted acquisition have none either.
        const bool isLast = page > 0 && page + 1 == pages.directories.size() && untold.empty();
        const bool isUnfinished = isLast && directory.find(pageMetadataTag) && !trimmed(text).ends_with('}');
        if (plane && !isUnfinished)
            layout.planes[page] = *plane;
        else if (!isUnfinished && !text.starts_with("NULL"))
            untold.push_back(page);
    }
    return untold;
}

/// Gives the untold pages their planes by the loops, if all the other pages follow those.
void inferPlanes(PlaneLayout& layout, const std::vector<std::size_t>& untold)
{
    std::optional<std::int32_t> positionShift;
    for (std::size_t page = 0; page < layout.planes.size(); ++page) {
        if (layout.planes[page] == Plane::none())
            continue;
        Plane expected = planeAt(layout.loops, static_cast<std::int64_t>(page));
        if (!positionShift)
            positionShift = page == 0 ? layout.planes[page][PlaneAxis::Position] : 0;
        expected[PlaneAxis::Position] = asPlaneNumber(std::int64_t{expected[PlaneAxis::Position]} + *positionShift);
        if (expected != layout.planes[page]) {
            layout.ambiguity =
                concat("Micro-Manager's metadata do not give the channel and time of page ", untold.front(), ".");
            return;
        }
    }
    for (const std::size_t page : untold) {
        Plane& plane = layout.planes[page] = planeAt(layout.loops, static_cast<std::int64_t>(page));
        plane[PlaneAxis::Position] =
            asPlaneNumber(std::int64_t{plane[PlaneAxis::Position]} + positionShift.value_or(0));
    }
}

} // namespace

bool hasNdTiffHeader(TiffStructure& tiff)
{
    return tiff.wordAt(8) == ndTiffMark;
}

std::optional<MicroManagerMetadata> readMicroManager(TiffStructure& tiff, const TiffDirectory& first,
                                                     const TiffPages& pages)
{
    const std::string wholeSummary = summaryText(tiff);
    if (wholeSummary.empty() && !first.find(pageMetadataTag) && tiff.wordAt(8) != indexOffsetMark)
        return std::nullopt;
    const std::string firstText(pageMetadataText(tiff, first));
    const JsonMembers summary(wholeSummary);
    const JsonMembers firstPage(firstText);
    // NDTiff 1 has the header of a stack, but for a mark in the place of the comments.
    const bool isStack = tiff.wordAt(8) == indexOffsetMark && tiff.wordAt(24) != ndTiffMark;
    MicroManagerMetadata found{.isNdTiff =
                                   hasNdTiffHeader(tiff) || (!isStack && firstPage.text("Axes").starts_with('{')),
                               .camera = microManagerCamera(firstPage, summary)};

    PlaneLayout layout{.loops = plannedLoops(summary, tiff.path()), .isPartOfSet = true, .slicesAreDepths = true};
    if (!found.isNdTiff)
        layout.channelNames = plannedChannelNames(summary);
    const std::vector<std::size_t> untold = listPlanes(tiff, pages, found.isNdTiff, layout);
    found.listsEveryPage = untold.empty();
    if (found.isNdTiff && !untold.empty()) {
        layout.ambiguity =
            concat("page ", untold.front(), " of this NDTiff file has no Axes to give its channel and time.");
    } else if (untold.size() == layout.planes.size()) {
        if (layout.loops.empty())
            return found;
        layout.planes.clear();
        layout.loopsSpanFiles = true;
    } else if (!untold.empty()) {
        inferPlanes(layout, untold);
    }
    if (const auto left = std::ranges::count(layout.planes, Plane::none()); left > 0 && layout.ambiguity.empty()) {
        found.warnings.push_back(concat(tiff.path().string(), " has ", counted(left, "page"),
                                        " that the acquisition did not finish. No frame is taken from such a page."));
    }
    noteCameras(tiff, pages, summary, layout, found.camera);
    found.layout = std::move(layout);
    return found;
}

std::optional<MicroManagerMetadata> readMicroManagerInfo(std::string_view info)
{
    const JsonMembers page(info);
    const std::optional<Plane> plane = planeByIndices(page);
    if (!plane)
        return std::nullopt;
    return MicroManagerMetadata{.listsEveryPage = true,
                                .layout = PlaneLayout{.planes = {*plane}, .isPartOfSet = true, .slicesAreDepths = true},
                                .camera = microManagerCamera(page, JsonMembers(page.text("Summary")))};
}

std::optional<std::int32_t> onlyPositionOfStack(TiffStructure& tiff)
{
    std::set<std::int32_t> positions;
    for (const auto& [directory, plane] : readIndexMap(tiff))
        positions.insert(plane[PlaneAxis::Position]);
    if (!positions.empty())
        return positions.size() == 1 ? std::optional(*positions.begin()) : std::nullopt;
    const TiffDirectory first = tiff.directoryAt(tiff.firstOffset()).value_or(TiffDirectory());
    const std::optional<Plane> plane = planeByIndices(JsonMembers(pageMetadataText(tiff, first)));
    return plane ? std::optional((*plane)[PlaneAxis::Position]) : std::nullopt;
}

} // namespace warpfit
