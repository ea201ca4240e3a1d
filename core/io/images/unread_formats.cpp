#include "core/io/images/unread_formats.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/images/image_file.h"

#include <algorithm>

namespace warpfit {
namespace {

using namespace std::string_view_literals;

struct UnreadFormat {
    std::string_view name;
    std::string_view ending;
    std::string_view magic;
    std::size_t magicOffset = 0;
};

constexpr std::string_view daxName = "DAX";

constexpr std::array unreadFormats{
    UnreadFormat{"JPEG 2000 or early Nikon ND2", ".jp2", "\0\0\0\x0cjP  "sv},
    UnreadFormat{"Zeiss CZI", ".czi", "ZISRAWFILE"},
    UnreadFormat{"Hamamatsu DCIMG", ".dcimg", "DCIMG"},
    UnreadFormat{"Princeton Instruments SPE", ".spe", "\x67\x45\x23\x01", 2996},
    UnreadFormat{"Andor SIF", ".sif", "Andor Technology Multi-Channel File"},
};

} // namespace

std::optional<std::string_view> unreadFormatOf(const std::filesystem::path& path)
{
    if (const FileFormat format = sniffFormat(path); format != FileFormat::Text && format != FileFormat::Unknown)
        return std::nullopt;
    const std::string head = InputFile(path).head(4100);
    std::string ending = path.extension().string();
    std::ranges::transform(ending, ending.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    // Other programs write text with some of these endings.
    const bool isBinary = head.find("\0\0"sv) != std::string::npos;
    for (const UnreadFormat& format : unreadFormats) {
        if (format.magicOffset < head.size() &&
            std::string_view(head).substr(format.magicOffset).starts_with(format.magic))
            return format.name;
    }
    // The length of a LIF file's first block stands between its two marks.
    if ((head.starts_with("p\0\0\0"sv) && head.size() > 8 && head[8] == '*') || (isBinary && ending == ".lif"))
        return "Leica LIF";
    if (const auto* format = std::ranges::find(unreadFormats, ending, &UnreadFormat::ending);
        isBinary && format != unreadFormats.end())
        return format->name;
    // A DAX file is nothing but pixels.
    return ending == ".dax" ? std::optional(daxName) : std::nullopt;
}

void refuseUnreadFormat(const std::filesystem::path& path, std::string_view format)
{
    const char* how = format == daxName
                          ? "Convert it to TIFF with Fiji (File > Import > Raw), with the size and byte order that its "
                            ".inf file gives."
                          : "Convert it to OME-TIFF, with the camera's own program, with Fiji (Plugins > Bio-Formats), "
                            "or with Bio-Formats' bfconvert -bigtiff FILE movie.ome.tif.";
    throw InputError({path.string()}, concat("this is a ", format, " file, which Warpfit does not read. ", how));
}

} // namespace warpfit
