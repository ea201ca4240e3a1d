#include "core/io/images/tiff/scanimage.h"

#include "core/io/images/tiff/tiff_structure.h"

#include <re2/re2.h>
#include <tiff.h>

namespace warpfit {

std::optional<PlaneLayout> scanImageLayout(TiffStructure& tiff, const TiffDirectory& first)
{
    // The setting is one number or a MATLAB array, such as [1;2]. Older versions keep it in the description.
    static const RE2 setting(R"(\bSI\d?\.(?:hChannels\.)?channels?Save *= *\[?([\d;, ]{1,200}))", RE2::Latin1);
    static const RE2 number(R"((\d+))");
    for (const std::uint16_t tag : {TIFFTAG_SOFTWARE, TIFFTAG_IMAGEDESCRIPTION}) {
        const TiffEntry* entry = first.find(tag);
        std::string saved;
        if (!entry || !RE2::PartialMatch(std::string(tiff.textOf(*entry)), setting, &saved))
            continue;
        PlaneLayout layout;
        re2::StringPiece rest(saved);
        for (std::string name; RE2::FindAndConsume(&rest, number, &name);)
            layout.channelNames.push_back(name);
        if (layout.channelNames.empty())
            continue;
        layout.loops = {{PlaneAxis::Channel, std::ssize(layout.channelNames)}};
        return layout;
    }
    return std::nullopt;
}

} // namespace warpfit
