#include "core/io/images/tiff/ome.h"

#include "core/base/text.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <set>

namespace warpfit {
namespace {

/// The file that the XML in `from` means by a name, which may have the folders of another computer.
std::filesystem::path omePathOf(const std::filesystem::path& from, std::string name)
{
    std::ranges::replace(name, '\\', '/');
    const std::filesystem::path given = name;
    std::error_code ignored;
    const bool isBeside = given.is_relative() && std::filesystem::is_regular_file(from.parent_path() / given, ignored);
    return from.parent_path() / (isBeside ? given : given.filename());
}

/// One TIFF file's place in a data set.
struct OmeMember {
    std::shared_ptr<const OmeXml> xml; ///< of the whole set; null if that is in a file that is missing
    const OmeFile* entry = nullptr;    ///< where the XML names this file
    std::vector<OmeBlock> blocks;
};

/// A file is known by its UUID, since it may have been renamed.
const OmeFile* entryOfFile(const OmeXml& xml, const std::filesystem::path& file, const std::string& uuid)
{
    const auto lookUp = [&xml](const std::map<std::string, std::size_t>& index, const std::string& key) {
        const auto found = index.find(key);
        return found == index.end() ? nullptr : &xml.files[found->second];
    };
    const OmeFile* byName = lookUp(xml.fileByName, file.filename().string());
    const OmeFile* byUuid = lookUp(xml.fileByUuid, uuid);
    // Some writers copy one file's XML, with its UUID, into all the others.
    if (byName && byUuid && byName != byUuid && omeUuidOf(omePathOf(file, byUuid->name)) == uuid)
        return byName;
    if (byUuid || byName)
        return byUuid ? byUuid : byName;
    return xml.files.size() == 1 && xml.ownBlocks.empty() ? &xml.files.front() : nullptr;
}

OmeMember memberOfSet(const std::filesystem::path& file, const std::shared_ptr<const OmeXml>& own,
                      OmeCompanions& companions)
{
    OmeMember member{own->metadataFile ? companions.xmlIn(omePathOf(file, *own->metadataFile)) : own};
    if (!member.xml || member.xml->metadataFile)
        return {};
    member.entry = entryOfFile(*member.xml, file, own->uuid);
    member.blocks = own->ownBlocks;
    if (member.entry)
        member.blocks.insert(member.blocks.end(), member.entry->blocks.begin(), member.entry->blocks.end());
    return member;
}

Plane omePlane(const OmeXml& xml, std::int32_t image, std::int64_t number)
{
    Plane plane = planeAt(xml.images[image].loops, number);
    plane[PlaneAxis::Position] = image;
    return plane;
}

/// With no TiffData, the images follow each other.
std::vector<OmeBlock> consecutiveBlocks(const OmeXml& xml)
{
    std::vector<OmeBlock> blocks;
    std::int64_t next = 0;
    for (const OmeImage& image : xml.images) {
        const std::int64_t count = std::min(planeCount(image.loops), maxAlongAnAxis);
        blocks.push_back({static_cast<std::int32_t>(blocks.size()), next, 0, count});
        next += count;
    }
    return blocks;
}

/// Lists the plane of each page, and notes how many pages the blocks promise.
void placeBlocks(TiffDescription& found, const OmeXml& xml, const std::vector<OmeBlock>& blocks, const TiffPages& pages)
{
    PlaneLayout& layout = *found.layout;
    layout.planes.assign(pages.shape.count, Plane::none());
    const std::int64_t directories = pages.shape.count + std::ssize(pages.thumbnails);
    for (const OmeBlock& block : blocks) {
        const std::int64_t planesLeft = planeCount(xml.images[block.image].loops) - block.firstPlane;
        const std::int64_t end =
            block.firstDirectory + block.count.value_or(std::clamp<std::int64_t>(planesLeft, 0, directories));
        found.images = std::max(found.images, end - std::ssize(pages.thumbnails));
        for (std::int64_t directory = block.firstDirectory; directory < std::min(end, directories); ++directory) {
            const auto thumbnail = std::ranges::lower_bound(pages.thumbnails, directory);
            if (thumbnail != pages.thumbnails.end() && *thumbnail == directory)
                continue;
            const std::int64_t page = directory - (thumbnail - pages.thumbnails.begin());
            if (layout.planes[page] != Plane::none()) {
                layout.ambiguity = concat("its OME metadata place two planes on page ", page, ".");
                return;
            }
            layout.planes[page] = omePlane(xml, block.image, block.firstPlane + directory - block.firstDirectory);
        }
    }
}

/// A list that was never finished is completed by the DimensionOrder, if its pages follow that. Otherwise the pages
/// that it lacks are no part of any image.
void settleUnlistedPages(TiffDescription& found, const OmeXml& xml, const std::filesystem::path& file)
{
    std::vector<Plane>& planes = found.layout->planes;
    const std::int64_t unlisted = std::ranges::count(planes, Plane::none());
    if (unlisted == 0 || !found.layout->ambiguity.empty())
        return;
    if (unlisted == std::ssize(planes)) {
        found.layout->ambiguity = "its OME metadata place no plane on any of its pages.";
        return;
    }
    bool followsOrder = xml.images.size() == 1;
    for (std::int64_t page = 0; followsOrder && page < std::ssize(planes); ++page)
        followsOrder = planes[page] == Plane::none() || planes[page] == omePlane(xml, 0, page);
    for (std::int64_t page = 0; followsOrder && page < std::ssize(planes); ++page)
        planes[page] = omePlane(xml, 0, page);
    found.warnings.push_back(concat("The OME metadata of ", file.string(), " leave out ", counted(unlisted, "page"),
                                    followsOrder ? ". Such pages are taken to go on in the same order."
                                                 : ". Such pages are not read, unless data.pages_as_frames is true."));
}

void noteImages(TiffDescription& found, const OmeXml& xml, const std::vector<OmeBlock>& blocks)
{
    PlaneLayout& layout = *found.layout;
    const OmeImage& first = xml.images[blocks.empty() ? 0 : blocks.front().image];
    layout.loops = first.loops;
    layout.channelNames = first.channelNames;
    layout.slicesAreDepths = true;
    if (!xml.foldedAxis.empty()) {
        layout.ambiguity = concat("its OME metadata fold an axis of the type ", inQuotes(xml.foldedAxis),
                                  " into its times or slices (Modulo), and no key chooses along such an axis.");
    }
    layout.loopsSpanFiles = xml.images.size() == 1;
    layout.isPartOfSet = xml.files.size() + (xml.ownBlocks.empty() ? 0 : 1) > 1;
    for (const PlaneAxis axis : {PlaneAxis::Channel, PlaneAxis::Slice})
        layout.declared[axis] = static_cast<std::int32_t>(countAlong(first.loops, axis));
    layout.declared[PlaneAxis::Position] = static_cast<std::int32_t>(xml.images.size());
    found.camera = first.camera;
    if (xml.images.size() == 1)
        return;
    for (const OmeBlock& block : blocks) {
        const CameraMetadata& camera = xml.images[block.image].camera;
        layout.cameraAtPosition.try_emplace(block.image, camera);
        if (camera.pixelNm != first.camera.pixelNm) {
            found.camera.pixelNm.reset();
            found.camera.pixelFault = "its positions differ in pixel size";
        }
    }
}

} // namespace

std::shared_ptr<const OmeXml> OmeCompanions::xmlIn(const std::filesystem::path& path)
{
    if (path != m_path) {
        m_xml = parseOmeXml(omeTextIn(path, TiffStructure::maxTextBytes));
        m_path = path;
    }
    return m_xml;
}

TiffDescription describeOme(const DescribedPage& page, const TiffPages& pages, OmeCompanions& companions)
{
    const std::shared_ptr<const OmeXml> own = parseOmeXml(page.text);
    if (!own)
        return {
            .warnings = {concat("The OME metadata of ", page.file.string(), " are broken, so each page is a frame.")}};
    TiffDescription found{.format = "OME-TIFF"};
    OmeMember member = memberOfSet(page.file, own, companions);
    if (!member.xml) {
        found.layout = {.ambiguity = concat("its OME metadata are in ", inQuotes(own->metadataFile.value_or("")),
                                            ", which is missing or broken, so its channels are unknown.")};
        return found;
    }
    const OmeXml& xml = *member.xml;
    if (xml.images.empty())
        return found;
    const bool hasTiffData = !xml.files.empty() || !xml.ownBlocks.empty();
    if (!hasTiffData && xml.images.size() > 1)
        member.blocks = consecutiveBlocks(xml);
    found.layout.emplace();
    noteImages(found, xml, member.blocks);
    if (!member.blocks.empty()) {
        placeBlocks(found, xml, member.blocks, pages);
        settleUnlistedPages(found, xml, page.file);
    } else if (const auto& loops = found.layout->loops;
               hasTiffData && (xml.images.size() > 1 || countAlong(loops, PlaneAxis::Time) < planeCount(loops))) {
        found.layout->ambiguity = "its OME metadata name only other files, so its own planes are unknown.";
    }
    return found;
}

std::vector<MoviePart> omePartsWith(const std::filesystem::path& file, bool ofAllPositions)
{
    const std::shared_ptr<const OmeXml> own = parseOmeXml(omeTextIn(file, TiffStructure::maxTextBytes));
    OmeCompanions companions;
    const OmeMember member = own ? memberOfSet(file, own, companions) : OmeMember();
    if (member.blocks.empty())
        return {};
    const OmeXml& xml = *member.xml;
    std::set<std::int32_t> images;
    for (const OmeBlock& block : member.blocks)
        images.insert(block.image);
    const auto isWanted = [&](const OmeBlock& block) { return ofAllPositions || images.contains(block.image); };
    const auto startOf = [](const std::vector<OmeBlock>& blocks) {
        const auto start = [](const OmeBlock& block) { return std::pair(block.image, block.firstPlane); };
        return start(std::ranges::min(blocks, {}, start));
    };
    std::multimap<std::pair<std::int32_t, std::int64_t>, MoviePart> ordered{{startOf(member.blocks), {file}}};
    for (const OmeFile& other : xml.files) {
        if (&other == member.entry || other.name.empty() || std::ranges::none_of(other.blocks, isWanted))
            continue;
        MoviePart part{omePathOf(file, other.name)};
        std::error_code ignored;
        const std::string uuid = omeUuidOf(part.path);
        part.isPresent = std::filesystem::is_regular_file(part.path, ignored) &&
                         (uuid.empty() || uuid == own->uuid || xml.fileByUuid.empty() || xml.fileByUuid.contains(uuid));
        ordered.emplace(startOf(other.blocks), std::move(part));
    }
    // The file with the XML need not name itself.
    if (own->metadataFile && !xml.ownBlocks.empty() && std::ranges::any_of(xml.ownBlocks, isWanted))
        ordered.emplace(startOf(xml.ownBlocks), MoviePart{omePathOf(file, *own->metadataFile)});
    std::vector<MoviePart> parts;
    parts.reserve(ordered.size());
    for (auto& [start, part] : ordered)
        parts.push_back(std::move(part));
    return parts;
}

} // namespace warpfit
