#include "core/io/images/tiff/tiff_description.h"

#include "core/base/text.h"
#include "core/io/images/tiff/imagej.h"
#include "core/io/images/tiff/json_members.h"
#include "core/io/images/tiff/metamorph.h"
#include "core/io/images/tiff/micro_manager.h"
#include "core/io/images/tiff/ome.h"
#include "core/io/images/tiff/scanimage.h"
#include "core/io/images/tiff/tiff_structure.h"

#include <algorithm>
#include <cmath>
#include <tiff.h>
#include <utility>

namespace warpfit {
namespace {

TiffDescription describeShaped(const TiffPages& pages, const JsonMembers& json)
{
    constexpr std::size_t longestShape = 1000;
    const std::string_view shapeText = json.text("shape");
    if (shapeText.size() > longestShape || !shapeText.starts_with('[') || !shapeText.ends_with(']'))
        return {};
    const std::vector<std::string> shape = split(shapeText.substr(1, shapeText.size() - 2), ',');
    std::string axes(json.unquoted("axes"));
    if (axes.size() != shape.size())
        axes.assign(shape.size(), 'Q');
    PlaneLayout layout{.slicesAreDepths = true};
    std::int64_t pixels = 1;
    int timeLike = 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const std::int64_t length = axisCountIn(shape[axis], 1);
        if (std::cmp_less(pixels, pages.shape.pixels())) { // the last axes are those of a page
            pixels *= length;
        } else if (length > 1) {
            const char name = axes[axis];
            timeLike += name != 'C' && name != 'Z' ? 1 : 0;
            layout.loops.push_back(
                {name == 'C' ? PlaneAxis::Channel : (name == 'Z' ? PlaneAxis::Slice : PlaneAxis::Time), length});
        }
    }
    if (timeLike > 1) {
        layout.ambiguity = concat("its shape is ", shapeText,
                                  ", but a movie is [frame, row, column], and the other axes are not named C or Z for "
                                  "data.channel or data.slice to choose from. Save it as an ImageJ or OME file, or one "
                                  "channel alone.");
    }
    TiffDescription found{.images = planeCount(layout.loops)};
    if (timeLike > 1 || countAlong(layout.loops, PlaneAxis::Time) < found.images)
        found.layout = std::move(layout);
    return found;
}

/// Micro-Manager writes OME's description and then ImageJ's. The second serves where the first says nothing.
TiffDescription describeTexts(TiffStructure& tiff, const TiffDirectory& first, const TiffPages& pages,
                              OmeCompanions& companions)
{
    DescribedPage page{tiff.path(),
                       {},
                       {tiff.real(first, TIFFTAG_XRESOLUTION), tiff.real(first, TIFFTAG_YRESOLUTION)},
                       tiff.integer(first, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH) == RESUNIT_CENTIMETER,
                       hasImageJLabels(tiff, first)};
    std::vector<TiffDescription> all;
    for (const TiffEntry& entry : first.entries) {
        if (entry.tag == TIFFTAG_IMAGEDESCRIPTION && all.size() < 2) {
            page.text = tiff.textOf(entry);
            all.push_back(describeText(page, pages, companions));
        }
    }
    all.resize(2);
    const auto tellsPlanes = [](const TiffDescription& one) { return one.layout && one.layout->ambiguity.empty(); };
    if (all[0].format == "TIFF" && !all[0].layout ? all[1].format != "TIFF"
                                                  : !tellsPlanes(all[0]) && tellsPlanes(all[1]))
        std::swap(all[0], all[1]);
    all[0].camera.completeWith(all[1].camera);
    return std::move(all[0]);
}

/// Most programs write a printer's resolution, such as 72 dpi, so only a microscope's pixels are believed.
CameraMetadata cameraByResolution(TiffStructure& tiff, const TiffDirectory& first)
{
    // TIFF has none, inches and centimetres. DNG adds millimetres and micrometres, which tifffile also writes.
    constexpr std::array unitsNm{0.0, 0.0, 2.54e7, 1e7, 1e6, 1e3};
    const std::uint64_t unit = tiff.integer(first, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    const double unitNm = unit < unitsNm.size() ? unitsNm[unit] : 0;
    const double widthNm = unitNm / tiff.real(first, TIFFTAG_XRESOLUTION);
    CameraMetadata camera;
    if (widthNm >= 1 && widthNm < largestPixelByResolutionNm)
        camera.setPixelSize(widthNm, unitNm / tiff.real(first, TIFFTAG_YRESOLUTION), resolutionDigits);
    return camera;
}

void addMicroManager(TiffDescription& found, MicroManagerMetadata own)
{
    const bool isTold = found.layout && found.layout->ambiguity.empty();
    if (own.listsEveryPage || own.isNdTiff || (!isTold && own.layout)) {
        found.layout = std::move(own.layout);
        found.images = 1;
        found.warnings = std::move(own.warnings);
    }
    found.format = own.isNdTiff ? "NDTiff" : "Micro-Manager TIFF";
    own.camera.completeWith(found.camera);
    found.camera = own.camera;
}

} // namespace

TiffDescription describeText(const DescribedPage& page, const TiffPages& pages, OmeCompanions& companions)
{
    if (page.text.starts_with("ImageJ="))
        return describeImageJ(page);
    if (isOmeXml(page.text))
        return describeOme(page, pages, companions);
    return page.text.starts_with(R"({"shape")") ? describeShaped(pages, JsonMembers(page.text)) : TiffDescription();
}

TiffDescription describeTiff(TiffStructure& tiff, const TiffDirectory& first, const TiffPages& pages,
                             OmeCompanions& companions)
{
    std::optional<MicroManagerMetadata> microManager = readMicroManager(tiff, first, pages);
    // Micro-Manager's XML lists every plane of every file, and can take longer to read than all the rest.
    const bool needsTexts = !microManager || !microManager->listsEveryPage ||
                            !microManager->camera.mentionsPixelSize() || !microManager->camera.bitDepth;
    TiffDescription found = needsTexts ? describeTexts(tiff, first, pages, companions) : TiffDescription();
    // Micro-Manager may save each image as a file. A stack that ImageJ made of those keeps the first one's Info.
    if (!microManager && found.images == 1 && pages.directories.size() == 1)
        microManager = readMicroManagerInfo(imageJInfo(tiff, first));
    // Micro-Manager writes a resolution of 1 µm when it knows none, and ImageJ's description repeats that.
    const bool mayBeUnknown = microManager && !microManager->camera.mentionsPixelSize();
    if (microManager)
        addMicroManager(found, std::move(*microManager));
    else if (found.format == "TIFF" && isMetaMorphStack(first))
        found = describeMetaMorph(tiff, first, pages);
    else if (found.format == "TIFF" && !found.layout)
        found.layout = scanImageLayout(tiff, first);

    const CameraMetadata byResolution = cameraByResolution(tiff, first);
    found.camera.completeWith(byResolution);
    if (mayBeUnknown && found.camera.pixelNm == 1000.0)
        found.camera.pixelNm.reset();
    if (found.layout) {
        for (auto& [position, camera] : found.layout->cameraAtPosition)
            camera.completeWith(byResolution);
    }
    return found;
}

} // namespace warpfit
