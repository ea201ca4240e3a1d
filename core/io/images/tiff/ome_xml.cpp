#include "core/io/images/tiff/ome_xml.h"

#include "core/base/text.h"
#include "core/io/images/image_file.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <re2/re2.h>
#include <tiff.h>

namespace warpfit {
namespace {

/// The children of this name, with whatever namespace prefix.
std::vector<pugi::xml_node> childrenOf(const pugi::xml_node& parent, std::string_view name)
{
    std::vector<pugi::xml_node> children;
    for (const pugi::xml_node& child : parent) {
        if (const std::string_view whole = child.name(); whole.substr(whole.find(':') + 1) == name)
            children.push_back(child);
    }
    return children;
}

/// The letters of the axes, innermost first.
std::string omeAxisOrder(const pugi::xml_node& pixels)
{
    const std::string order = pixels.attribute("DimensionOrder").value();
    return order.size() == 5 && std::ranges::is_permutation(order.substr(2), std::string_view("CZT")) ? order.substr(2)
                                                                                                      : "CZT";
}

CameraMetadata omeCamera(const pugi::xml_node& pixels)
{
    const auto sideNm = [&pixels](const std::string& name) {
        const std::optional<double> size = parseNumber(trimmed(pixels.attribute(name.c_str()).value()));
        const std::optional<double> unitNm = nanometresIn(pixels.attribute((name + "Unit").c_str()).as_string("µm"));
        return size && unitNm ? std::optional(*size * *unitNm) : std::nullopt;
    };
    CameraMetadata camera;
    if (const std::optional<double> widthNm = sideNm("PhysicalSizeX"))
        camera.setPixelSize(*widthNm, sideNm("PhysicalSizeY").value_or(*widthNm));
    camera.setBitDepth(parseInteger(pixels.attribute("SignificantBits").value()));
    return camera;
}

/// The list that a TiffData belongs in, by the file that it names.
std::vector<OmeBlock>& blocksNamedBy(OmeXml& ome, const pugi::xml_node& tiffData)
{
    const std::vector<pugi::xml_node> references = childrenOf(tiffData, "UUID");
    const pugi::xml_node reference = references.empty() ? pugi::xml_node() : references.front();
    const std::string name = reference.attribute("FileName").value();
    const std::string uuid(trimmed(reference.child_value()));
    if (name.empty() && uuid.empty())
        return ome.ownBlocks;
    const auto [entry, isNew] = name.empty() ? ome.fileByUuid.try_emplace(uuid, ome.files.size())
                                             : ome.fileByName.try_emplace(name, ome.files.size());
    if (isNew)
        ome.files.push_back({name});
    if (!uuid.empty())
        ome.fileByUuid.try_emplace(uuid, entry->second);
    return ome.files[entry->second].blocks;
}

std::vector<std::string> omeChannelNames(const pugi::xml_node& pixels)
{
    std::vector<std::string> names;
    for (const pugi::xml_node& channel : childrenOf(pixels, "Channel")) {
        std::string& name = names.emplace_back(channel.attribute("Name").value());
        const std::optional<double> emission = parseNumber(trimmed(channel.attribute("EmissionWavelength").value()));
        if (emission > 0.0)
            name += concat(" at ", *emission);
    }
    return std::ranges::all_of(names, &std::string::empty) ? std::vector<std::string>() : names;
}

/// The elements `ModuloAlongT`, `ModuloAlongZ` or `ModuloAlongC`, each of which folds a further axis into that one.
std::vector<pugi::xml_node> omeModulosAlong(const pugi::xml_node& root, char axis)
{
    std::vector<pugi::xml_node> found{root};
    for (const std::string& name : std::array<std::string, 5>{"StructuredAnnotations", "XMLAnnotation", "Value",
                                                              "Modulo", concat("ModuloAlong", axis)}) {
        std::vector<pugi::xml_node> inner;
        for (const pugi::xml_node& parent : found)
            std::ranges::copy(childrenOf(parent, name), std::back_inserter(inner));
        found = std::move(inner);
    }
    return found;
}

double omeModuloLength(const pugi::xml_node& modulo)
{
    if (const std::size_t labels = childrenOf(modulo, "Label").size(); labels > 0)
        return static_cast<double>(labels);
    const auto number = [&modulo](const char* name) { return parseNumber(trimmed(modulo.attribute(name).value())); };
    return 1 + std::round((number("End").value_or(0) - number("Start").value_or(0)) / number("Step").value_or(1));
}

std::string omeFoldedAxis(const pugi::xml_node& root, const std::vector<OmeImage>& images)
{
    for (const char axis : {'T', 'Z'}) {
        for (const pugi::xml_node& modulo : omeModulosAlong(root, axis)) {
            const std::string_view given = modulo.attribute("Type").value();
            const std::string type(given.empty() ? "other" : given);
            const double length = omeModuloLength(modulo);
            // An array's only axis may have no name, and then it is the movie's.
            const auto isAll = [&](const OmeImage& one) {
                return static_cast<double>(planeCount(one.loops)) <= length;
            };
            if (length > 1 && (type != "other" || !std::ranges::all_of(images, isAll)))
                return type;
        }
    }
    return {};
}

void addOmeImage(OmeXml& ome, const pugi::xml_node& pixels, bool hasFoldedChannels)
{
    const std::string order = omeAxisOrder(pixels);
    OmeImage image{.camera = omeCamera(pixels), .channelNames = omeChannelNames(pixels)};
    for (const char axis : order) {
        image.loops.push_back({axis == 'C' ? PlaneAxis::Channel : (axis == 'Z' ? PlaneAxis::Slice : PlaneAxis::Time),
                               axisCountIn(pixels.attribute(concat("Size", axis).c_str()).value(), 1)});
    }
    for (const pugi::xml_node& data : childrenOf(pixels, "TiffData")) {
        OmeBlock block{static_cast<std::int32_t>(ome.images.size()), axisCountIn(data.attribute("IFD").value(), 0)};
        for (std::size_t i = order.size(); i-- > 0;) {
            block.firstPlane = std::min(block.firstPlane, maxAlongAnAxis) * image.loops[i].count +
                               axisCountIn(data.attribute(concat("First", order[i]).c_str()).value(), 0);
        }
        const pugi::xml_attribute count =
            data.attribute("PlaneCount").empty() ? data.attribute("NumPlanes") : data.attribute("PlaneCount");
        if (!count.empty())
            block.count = axisCountIn(count.value(), 0);
        else if (!data.attribute("IFD").empty())
            block.count = 1;
        blocksNamedBy(ome, data).push_back(block);
    }
    const auto hasName = [](const pugi::xml_node& channel) { return *channel.attribute("Name").value() != '\0'; };
    const bool differ = std::ranges::adjacent_find(image.channelNames, std::not_equal_to()) != image.channelNames.end();
    if (!hasFoldedChannels && !differ && std::ranges::none_of(childrenOf(pixels, "Channel"), hasName))
        takeManyChannelsForTimes(image.loops);
    if (std::ssize(image.channelNames) > countAlong(image.loops, PlaneAxis::Channel))
        image.channelNames.resize(countAlong(image.loops, PlaneAxis::Channel));
    ome.images.push_back(std::move(image));
}

} // namespace

bool isOmeXml(std::string_view text)
{
    return text.find("<OME") != std::string_view::npos || text.find(":OME ") != std::string_view::npos;
}

std::shared_ptr<const OmeXml> parseOmeXml(std::string_view text)
{
    pugi::xml_document xml;
    if (xml.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8).status != pugi::status_ok)
        return nullptr;
    const pugi::xml_node root = xml.document_element();
    auto ome = std::make_shared<OmeXml>();
    ome->uuid = root.attribute("UUID").value();
    if (const auto elsewhere = childrenOf(root, "BinaryOnly"); !elsewhere.empty())
        ome->metadataFile = elsewhere.front().attribute("MetadataFile").value();
    const bool hasFoldedChannels = std::ranges::any_of(omeModulosAlong(root, 'C'), [](const pugi::xml_node& modulo) {
        return omeModuloLength(modulo) > 1 && std::string_view(modulo.attribute("Type").value()) != "other";
    });
    for (const pugi::xml_node& image : childrenOf(root, "Image")) {
        for (const pugi::xml_node& pixels : childrenOf(image, "Pixels"))
            addOmeImage(*ome, pixels, hasFoldedChannels);
    }
    ome->foldedAxis = omeFoldedAxis(root, ome->images);
    return ome;
}

std::string omeTextIn(const std::filesystem::path& path, std::size_t maxBytes)
{
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return {};
    if (const FileFormat format = sniffFormat(path); format != FileFormat::Tiff)
        return format == FileFormat::Text ? InputFile(path).head(maxBytes) : "";
    TiffStructure tiff(path);
    const TiffDirectory first = tiff.directoryAt(tiff.firstOffset()).value_or(TiffDirectory());
    for (const TiffEntry& entry : first.entries) {
        if (entry.tag != TIFFTAG_IMAGEDESCRIPTION)
            continue;
        if (const std::string_view text = tiff.valuesOf(entry, maxBytes); isOmeXml(text))
            return std::string(text.substr(0, text.find('\0')));
    }
    return {};
}

std::string omeUuidOf(const std::filesystem::path& path)
{
    static const RE2 root(R"(<(?:\w+:)?OME\b[^>]*\sUUID\s*=\s*["']([^"']*)["'])", RE2::Latin1);
    std::string uuid;
    RE2::PartialMatch(omeTextIn(path, 1 << 14), root, &uuid);
    return uuid;
}

} // namespace warpfit
