#include "core/io/images/tiff_description.h"

#include "core/base/text.h"
#include "core/io/data/json.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <pugixml.hpp>

namespace warpfit {
namespace {

constexpr std::int64_t maxAlongAnAxis = 1'000'000'000;

std::int64_t countIn(std::string_view text, std::int64_t least)
{
    return std::clamp(parseInteger(trimmed(text)).value_or(least), least, maxAlongAnAxis);
}

/// Sets the pixel size, if `unit` is a length.
void setPixelSize(TiffDescription& found, const DescribedPage& page, std::array<double, 2> sides, std::string_view unit)
{
    // ImageJ escapes µ, or leaves it in Latin-1.
    static const std::map<std::string_view, double> nanometres{
        {"Å", 0.1},          {"nm", 1},      {"nanometer", 1},  {"nanometers", 1}, {"µm", 1e3},     {"μm", 1e3},
        {"um", 1e3},         {"\xb5m", 1e3}, {"\\u00B5m", 1e3}, {"\\u00b5m", 1e3}, {"micron", 1e3}, {"microns", 1e3},
        {"micrometer", 1e3}, {"mm", 1e6},    {"cm", 1e7},       {"m", 1e9}};
    const auto scale = nanometres.find(unit);
    const double width = scale == nanometres.end() ? 0 : sides[0] * scale->second;
    if (std::isnan(width) || width < 1 || width > 1e6)
        return;
    found.pixelNm = parseNumber(roundedNumber(width, 5)); // ImageJ stores the reciprocal, to about six digits
    if (std::isfinite(sides[1]) && sides[1] > 0 && std::abs(sides[1] / sides[0] - 1) > 1e-3) {
        found.warnings.push_back(concat(page.file.string(), " has pixels of ", roundedNumber(width, 5), " × ",
                                        roundedNumber(sides[1] * scale->second, 5),
                                        " nm, but they are taken to be square."));
    }
}

TiffDescription describeImageJ(const DescribedPage& page)
{
    const std::vector<std::string> lines = split(page.text, '\n');
    const auto value = [&lines](std::string_view key) {
        const auto line = std::ranges::find_if(lines, [key](const std::string& one) { return one.starts_with(key); });
        return line == lines.end() ? std::string_view() : trimmed(std::string_view(*line).substr(key.size()));
    };
    TiffDescription found{.format = "ImageJ TIFF",
                          .images = countIn(value("images="), 1),
                          .channels = {.count = static_cast<int>(countIn(value("channels="), 1))}};
    setPixelSize(found, page, {1 / page.pixelsPerUnit[0], 1 / page.pixelsPerUnit[1]}, value("unit="));
    return found;
}

TiffDescription describeShaped(const DescribedPage& page, const Json& json)
{
    const Json& shape = json.at("shape");
    const std::string axes = json.value("axes", Json()).is_string() ? json.at("axes") : "";
    TiffDescription found;
    double images = 1 / static_cast<double>(page.shape.pixels());
    int longAxes = 0;
    for (std::size_t axis = shape.is_array() ? shape.size() : 0; axis-- > 0;) {
        const std::int64_t length = countIn(shape[axis].dump(), 0);
        if (axes.size() == shape.size() && axes[axis] == 'C' && axis + 2 < axes.size())
            found.channels = {static_cast<int>(length), std::llround(std::clamp(images, 1.0, 1e15))};
        else
            longAxes += length > 1 ? 1 : 0;
        images *= static_cast<double>(length);
    }
    if (longAxes > 3 && found.channels.count == 0) {
        throw InputError({page.file.string()},
                         concat("its shape is ", shape.dump(),
                                ", but a movie is [frame, row, column], and no axis is named C for data.channel to "
                                "choose from. Save it as an ImageJ or OME file, or one channel alone."));
    }
    found.images = std::llround(std::fmin(images, 1e15));
    return found;
}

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

/// The order of an OME image's planes.
class PlaneOrder {
public:
    explicit PlaneOrder(const pugi::xml_node& pixels)
    {
        const std::string order = pixels.attribute("DimensionOrder").value();
        const bool isValid = order.size() == 5 && std::ranges::is_permutation(order.substr(2), std::string_view("CZT"));
        for (const char axis : isValid ? order.substr(2) : "CZT") {
            const std::int64_t size = countIn(pixels.attribute(concat("Size", axis).c_str()).value(), 1);
            m_strides[axis] = m_layout.setImages;
            if (axis == 'C') {
                m_layout.count = static_cast<int>(size);
                m_layout.run = m_layout.setImages;
            }
            m_layout.setImages = std::min(m_layout.setImages * size, maxAlongAnAxis);
        }
    }

    [[nodiscard]] const ChannelLayout& layout() const { return m_layout; }

    [[nodiscard]] std::int64_t firstPlaneOf(const pugi::xml_node& tiffData) const
    {
        std::int64_t plane = 0;
        for (const auto& [axis, stride] : m_strides)
            plane += stride * countIn(tiffData.attribute(concat("First", axis).c_str()).value(), 0);
        return plane;
    }

private:
    ChannelLayout m_layout{.setImages = 1};
    std::map<char, std::int64_t> m_strides;
};

/// Notes the channel of each page that the image's TiffData place in this file. Returns whether there are any.
bool listPages(TiffDescription& found, const DescribedPage& page, const pugi::xml_node& pixels, std::string_view uuid)
{
    const PlaneOrder order(pixels);
    bool any = false;
    for (const pugi::xml_node& data : childrenOf(pixels, "TiffData")) {
        const std::vector<pugi::xml_node> names = childrenOf(data, "UUID");
        const bool isHere =
            names.empty() || (uuid.empty() ? page.file.filename() == names[0].attribute("FileName").value()
                                           : uuid == trimmed(names[0].child_value()));
        if (!isHere)
            continue;
        any = true;
        const std::int64_t first = countIn(data.attribute("IFD").value(), 0);
        const pugi::xml_attribute given =
            data.attribute("PlaneCount").empty() ? data.attribute("NumPlanes") : data.attribute("PlaneCount");
        const std::int64_t unsaid = data.attribute("IFD").empty() ? page.shape.count : 1;
        const std::int64_t end = first + (given.empty() ? unsaid : countIn(given.value(), 0));
        found.images = std::max(found.images, end);
        found.channels.ofEachImage.resize(page.shape.count, -1);
        const std::int64_t ahead = order.firstPlaneOf(data) - first;
        for (std::int64_t i = first; i < std::min(end, page.shape.count); ++i)
            found.channels.ofEachImage[i] = static_cast<int>((i + ahead) / order.layout().run % order.layout().count);
    }
    return any;
}

TiffDescription describeOme(const DescribedPage& page,
                            const std::function<std::string(const std::filesystem::path&)>& textOf)
{
    pugi::xml_document xml;
    const auto load = [&xml](const std::string& text) {
        return xml.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8).status ==
               pugi::status_ok;
    };
    if (!load(page.text))
        return {
            .warnings = {concat("The OME metadata of ", page.file.string(), " are broken, so each page is a frame.")}};
    const std::string uuid = xml.document_element().attribute("UUID").value();
    if (const auto elsewhere = childrenOf(xml.document_element(), "BinaryOnly"); !elsewhere.empty()) {
        const std::filesystem::path name = elsewhere[0].attribute("MetadataFile").value();
        if (!load(textOf(page.file.parent_path() / name.filename())))
            return {};
    }
    TiffDescription found{.format = "OME-TIFF"};
    std::vector<pugi::xml_node> all;
    std::vector<pugi::xml_node> here;
    for (const pugi::xml_node& image : childrenOf(xml.document_element(), "Image")) {
        for (const pugi::xml_node& pixels : childrenOf(image, "Pixels")) {
            all.push_back(pixels);
            if (listPages(found, page, pixels, uuid))
                here.push_back(pixels);
        }
    }
    if (all.empty())
        return found;
    if (here.size() > 1)
        found.warnings.push_back(concat(page.file.string(), " holds ", here.size(),
                                        " OME images, such as stage positions. They are read as one movie."));
    const pugi::xml_node pixels = here.empty() ? all.front() : here.front();
    std::vector<int> listed = std::move(found.channels.ofEachImage);
    found.channels = PlaneOrder(pixels).layout();
    if (std::ranges::count(listed, -1) == 0) // else the list was never finished, and the pattern is all there is
        found.channels.ofEachImage = std::move(listed);
    const auto side = [&pixels](const char* name) { return parseNumber(pixels.attribute(name).value()).value_or(0); };
    const std::string_view unit = pixels.attribute("PhysicalSizeXUnit").as_string("µm");
    const bool unitsAgree = unit == pixels.attribute("PhysicalSizeYUnit").as_string("µm");
    setPixelSize(found, page, {side("PhysicalSizeX"), unitsAgree ? side("PhysicalSizeY") : 0}, unit);
    return found;
}

} // namespace

TiffDescription describeTiff(const DescribedPage& page,
                             const std::function<std::string(const std::filesystem::path&)>& textOf)
{
    if (page.text.starts_with("ImageJ="))
        return describeImageJ(page);
    if (page.text.find("<OME") != std::string::npos || page.text.find(":OME ") != std::string::npos)
        return describeOme(page, textOf);
    constexpr std::ptrdiff_t deepest = 64; // writing JSON out recurses
    const bool isShaped = page.text.starts_with(R"({"shape")") &&
                          std::ranges::count(page.text.substr(0, page.text.find(']')), '[') < deepest;
    const Json json = isShaped ? Json::parse(page.text, nullptr, false) : Json();
    return json.is_object() ? describeShaped(page, json) : TiffDescription();
}

} // namespace warpfit
